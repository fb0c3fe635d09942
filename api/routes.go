package api

import (
	"context"
	"net/http"
	"reflect"
	"runtime/debug"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"
	"github.com/klauspost/compress/gzhttp"
	"github.com/labstack/echo/v4"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// A router adds each route to Echo, to the OpenAPI description and to the guard at once.
type router struct {
	*Server
	echo *echo.Echo
	api  huma.API
}

func (s *Server) handler() http.Handler {
	e := echo.New()
	e.HTTPErrorHandler = s.writeProblem
	e.Use(s.observe, s.guard.admit)

	config := huma.DefaultConfig("setmeet", "1")
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		config.Info.Version = build.Main.Version
	}
	config.Info.Description = "Stores sets, and finds exactly what they share with a client's. Members of its locks meet here."
	config.CreateHooks, config.DocsPath, config.SchemasPath, config.OpenAPIPath = nil, "", "", ""
	config.RejectUnknownQueryParameters = true
	config.Transformers = []huma.Transformer{spellOut}
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	r := router{s, e, humaecho.NewV4(e, config)}
	r.addOperations()
	r.addAssets()
	r.addReads()
	r.addWrites()
	r.addSession()
	r.addRuns()
	r.addLocks()

	compressing := gzhttp.GzipHandler(e)
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if !s.handlers.TryRLock() {
			panic(http.ErrAbortHandler) // its connection has been closed
		}
		defer s.handlers.RUnlock()
		if isHandshake(request) {
			e.ServeHTTP(w, request) // a link keeps its own time
			return
		}
		withIdleLimit(compressing, s.config.Timeout, w, normalize(request))
	})
}

// normalize answers HEAD as GET, whose body net/http then drops, and reads a
// bare ?flag as ?flag=true.
func normalize(r *http.Request) *http.Request {
	if r = r.Clone(r.Context()); r.Method == http.MethodHead {
		r.Method = http.MethodGet
	}
	parameters := strings.Split(r.URL.RawQuery, "&")
	for i, parameter := range parameters {
		if parameter != "" && !strings.Contains(parameter, "=") {
			parameters[i] += "=true"
		}
	}
	r.URL.RawQuery = strings.Join(parameters, "&")
	return r
}

func (r router) addOperations() {
	text := func(kind string) map[string]*huma.Response {
		return map[string]*huma.Response{"200": {Description: "OK", Content: map[string]*huma.MediaType{kind: {}}}}
	}
	r.plain(anyone, huma.Operation{OperationID: "health", Path: "/healthz", Summary: "Tell that the server is up", Responses: text("text/plain")},
		func(c echo.Context) error {
			if r.cluster != nil && !r.cluster.Term().Held() {
				return busy(c, http.StatusServiceUnavailable, "this server is cut off from its cluster; its log says why")
			}
			return c.String(http.StatusOK, "ok\n")
		})
	r.plain(anyone, huma.Operation{OperationID: "openapi", Path: "/openapi.json", Summary: "Describe the API", Responses: text("application/json")},
		func(c echo.Context) error { return c.JSON(http.StatusOK, r.api.OpenAPI()) })
	r.plain(reader, huma.Operation{OperationID: "metrics", Path: "/metrics", Summary: "Report Prometheus metrics", Responses: text("text/plain")},
		echo.WrapHandler(promhttp.HandlerFor(r.metrics.registry, promhttp.HandlerOpts{DisableCompression: true})))
}

var echoPath = strings.NewReplacer("{", ":", "}", "").Replace

func (r router) restrict(least role, op *huma.Operation) {
	r.guard.needs[op.Method+" "+echoPath(op.Path)] = least
	if op.Responses == nil {
		op.Responses = map[string]*huma.Response{}
	}
	op.Responses["default"] = &huma.Response{Description: "A problem document", Content: map[string]*huma.MediaType{
		"application/problem+json": {Schema: r.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[problemDocument](), true, "")},
	}}
	if least > anyone {
		op.Security = []map[string][]string{{"token": {}}}
	}
	if least == public {
		op.Security = append(op.Security, map[string][]string{})
	}
}

// plain adds a GET route that has no parameters for huma to check.
func (r router) plain(least role, op huma.Operation, handler echo.HandlerFunc) {
	op.Method = http.MethodGet
	r.restrict(least, &op)
	r.api.OpenAPI().AddOperation(&op)
	r.echo.GET(echoPath(op.Path), handler)
}

type echoKey struct{}

// route adds a handler whose input and output types describe it.
func route[I, O any](r router, least role, op huma.Operation, handler func(echo.Context, *I) (*O, error)) {
	r.restrict(least, &op)
	op.Middlewares = huma.Middlewares{func(ctx huma.Context, next func(huma.Context)) {
		next(huma.WithValue(ctx, echoKey{}, humaecho.UnwrapV4(ctx)))
	}}
	// Handlers read their own bodies: huma would buffer one that it knew of.
	requestBody := op.RequestBody
	op.RequestBody = nil
	defer func() {
		path := r.api.OpenAPI().Paths[op.Path]
		for _, added := range []*huma.Operation{path.Put, path.Post, path.Patch} {
			if added != nil && added.OperationID == op.OperationID {
				added.RequestBody = requestBody
			}
		}
	}()
	huma.Register(r.api, op, func(ctx context.Context, input *I) (*O, error) {
		c := ctx.Value(echoKey{}).(echo.Context)
		output, err := handler(c, input)
		if err != nil {
			return nil, r.explain(c, err)
		}
		return output, nil
	})
}
