package api

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

const healthPath = "/healthz"

// addOperations adds the routes that are about the server itself.
func (r router) addOperations() {
	ok := func(mediaType string) map[string]*huma.Response {
		return map[string]*huma.Response{"200": {Description: "OK", Content: map[string]*huma.MediaType{mediaType: {}}}}
	}
	r.plain(anyone, huma.Operation{
		OperationID: "health", Path: healthPath, Summary: "Tell that the server is up", Responses: ok("text/plain"),
	}, r.health)
	r.plain(anyone, huma.Operation{
		OperationID: "openapi", Path: "/openapi.json", Summary: "Describe the API", Responses: ok("application/json"),
	}, r.openAPI)
	metrics := promhttp.HandlerFor(r.metrics.registry, promhttp.HandlerOpts{DisableCompression: true})
	r.plain(reader, huma.Operation{
		OperationID: "metrics", Path: "/metrics", Summary: "Report Prometheus metrics", Responses: ok("text/plain"),
	}, echo.WrapHandler(metrics))
}

func (s *Server) health(c echo.Context) error {
	if s.cluster != nil && !s.cluster.Term().Held() {
		askToRetry(c)
		return problem(http.StatusServiceUnavailable, "this server is cut off from its cluster; its log says why")
	}
	return c.String(http.StatusOK, "ok\n")
}

func (r router) openAPI(c echo.Context) error {
	document := *r.api.OpenAPI()
	if prefix := prefixOf(c); prefix != "" {
		document.Servers = []*huma.Server{{URL: prefix}}
	}
	return c.JSON(http.StatusOK, &document)
}
