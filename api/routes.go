package api

import (
	"context"
	"net/http"
	"reflect"
	"runtime/debug"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"
	"github.com/labstack/echo/v4"
)

// A router adds each route to Echo, to the OpenAPI description and to the guard at once.
type router struct {
	*Server
	echo *echo.Echo
	api  huma.API
}

// newRouter returns the handler of all routes.
func (s *Server) newRouter() http.Handler {
	e := echo.New()
	e.HTTPErrorHandler = s.writeProblem
	e.Use(s.observe, s.guard.admit, prefixLocation)

	r := router{Server: s, echo: e, api: humaecho.NewV4(e, humaConfig())}
	r.addOperations()
	r.addAssets()
	r.addReads()
	r.addWrites()
	r.addSession()
	r.addRuns()
	r.addLocks()
	r.addRooms()
	return e
}

func humaConfig() huma.Config {
	config := huma.DefaultConfig("setmeet", "1")
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		config.Info.Version = build.Main.Version
	}
	config.Info.Description = "Stores sets, and finds exactly what they share with a client's. Members of its locks meet here."
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.RejectUnknownQueryParameters = true
	config.Transformers = []huma.Transformer{completeHumaProblem}

	// Huma must add no routes of its own, and no links to them, since the guard would not know them.
	config.CreateHooks = nil
	config.DocsPath = ""
	config.SchemasPath = ""
	config.OpenAPIPath = ""
	return config
}

// echoPath turns /v1/sets/{name} into /v1/sets/:name.
var echoPath = strings.NewReplacer("{", ":", "}", "").Replace

// restrict tells the guard and the description which role an operation needs.
func (r router) restrict(least role, op *huma.Operation) {
	r.guard.needs[op.Method+" "+echoPath(op.Path)] = least
	if least > anyone {
		op.Security = []map[string][]string{{"token": {}}}
	}
	if least == public {
		op.Security = append(op.Security, map[string][]string{}) // This makes the token optional.
	}
}

// describeProblems says that each failure of an operation is a problemDocument.
func (r router) describeProblems(op *huma.Operation) {
	content := r.content(problemType, reflect.TypeFor[problemDocument]())
	for name, response := range op.Responses {
		if status, _ := strconv.Atoi(name); status >= http.StatusBadRequest {
			response.Content = content
		}
	}
	op.Responses["default"] = &huma.Response{Description: "A problem document", Content: content}
}

// content describes a body of JSON by its Go type.
func (r router) content(mediaType string, t reflect.Type) map[string]*huma.MediaType {
	schema := r.api.OpenAPI().Components.Schemas.Schema(t, true, "")
	return map[string]*huma.MediaType{mediaType: {Schema: schema}}
}

// plain adds a GET route that has no parameters for huma to check.
func (r router) plain(least role, op huma.Operation, handler echo.HandlerFunc) {
	op.Method = http.MethodGet
	if op.Responses == nil {
		op.Responses = map[string]*huma.Response{}
	}
	r.restrict(least, &op)
	r.describeProblems(&op)
	r.api.OpenAPI().AddOperation(&op)
	r.echo.GET(echoPath(op.Path), handler)
}

// echoKey holds the echo.Context in the context that huma gives a handler.
type echoKey struct{}

func keepEchoContext(ctx huma.Context, next func(huma.Context)) {
	next(huma.WithValue(ctx, echoKey{}, humaecho.UnwrapV4(ctx)))
}

// route adds a handler whose input and output types describe it.
func route[I, O any](r router, least role, op huma.Operation, handler func(echo.Context, *I) (*O, error)) {
	r.restrict(least, &op)
	op.Middlewares = append(op.Middlewares, keepEchoContext)

	// Handlers read their own bodies. Huma would buffer a body that it knew of, so the body
	// is described only after the route has been registered.
	requestBody := op.RequestBody
	op.RequestBody = nil
	huma.Register(r.api, op, func(ctx context.Context, input *I) (*O, error) {
		c := ctx.Value(echoKey{}).(echo.Context)
		output, err := handler(c, input)
		if err != nil {
			return nil, r.explain(c, err)
		}
		return output, nil
	})
	path := r.api.OpenAPI().Paths[op.Path]
	for _, registered := range []*huma.Operation{path.Get, path.Put, path.Post, path.Patch, path.Delete} {
		if registered != nil && registered.OperationID == op.OperationID {
			registered.RequestBody = requestBody
			r.describeProblems(registered)
		}
	}
}
