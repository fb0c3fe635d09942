package api

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/labstack/echo/v4"
)

func problem(status int, format string, args ...any) error {
	return echo.NewHTTPError(status, fmt.Sprintf(format, args...))
}

// writeProblem answers with an RFC 9457 problem document.
func writeProblem(err error, c echo.Context) {
	failure := echo.ErrInternalServerError
	errors.As(err, &failure)
	c.Response().Header().Set("Content-Type", "application/problem+json")
	_ = c.JSON(failure.Code, map[string]any{"status": failure.Code, "title": http.StatusText(failure.Code), "detail": failure.Message})
}
