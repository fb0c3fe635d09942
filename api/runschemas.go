package api

import (
	"maps"
	"reflect"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/setmeet/setmeet/bench"
)

// describeRequest returns the schema of a run's request. The names that this server accepts
// are schemas of their own, from which the page of runs also fills its form.
func (r router) describeRequest() *huma.Schema {
	schemas := r.api.OpenAPI().Components.Schemas
	names := func(schemaName, description string, values []string) *huma.Schema {
		schema := &huma.Schema{Type: huma.TypeString, Description: description}
		for _, value := range values {
			schema.Enum = append(schema.Enum, value)
		}
		schemas.Map()[schemaName] = schema
		return &huma.Schema{Ref: "#/components/schemas/" + schemaName}
	}
	// A workload is a string or an object in JSON, which its struct cannot express.
	schemas.RegisterTypeAlias(reflect.TypeFor[bench.Workload](), reflect.TypeFor[any]())
	reference := schemas.Schema(reflect.TypeFor[bench.Request](), true, "")
	request := schemas.SchemaFromRef(reference.Ref)

	// The status of a run has a request too. There, the names may be any that a run file holds.
	outline := *request
	outline.Properties = maps.Clone(request.Properties)
	schemas.Map()["NewRun"] = &outline
	list := func(description string, choices ...*huma.Schema) *huma.Schema {
		return &huma.Schema{Type: huma.TypeArray, Description: description, Items: &huma.Schema{AnyOf: choices}}
	}

	methods := []*huma.Schema{
		names("IntersectMethod", "A way to intersect", bench.MethodNames(bench.Intersect)),
		names("LockMethod", "A lock, for a run of that kind", bench.MethodNames(bench.Lock)),
	}
	if external := slices.Sorted(maps.Keys(r.config.External)); len(external) > 0 {
		methods = append(methods, names("ExternalMethod", "A program that the operator gave to the server", external))
	}
	outline.Properties["methods"] = list("By default all but the external ones", methods...)
	outline.Properties["links"] = list("By default the suite's, or loopback and wan",
		names("LinkName", "A link that has a name", bench.LinkNames()),
		&huma.Schema{Type: huma.TypeString, Pattern: ",", Description: "ROUNDTRIP,RATE", Examples: []any{"20ms,100Mbit"}})
	outline.Properties["workloads"] = list("By default the suite's",
		names("WorkloadName", "Two sets that the server makes", bench.WorkloadNames()),
		&huma.Schema{Type: huma.TypeString, Pattern: "^[0-9]+-(light|medium|saturated)$", Description: "A lock's peers and load"},
		sizesSchema(), storedSetsSchema())
	return &huma.Schema{Ref: "#/components/schemas/NewRun"}
}

func sizesSchema() *huma.Schema {
	count := &huma.Schema{Type: huma.TypeInteger, Minimum: new(0.0), Maximum: new(float64(runKeysMax))}
	return &huma.Schema{
		Type:                 huma.TypeObject,
		Description:          "The sizes of two sets to generate",
		Properties:           map[string]*huma.Schema{"mine": count, "theirs": count, "common": count, "key_bytes": {Type: huma.TypeInteger}},
		AdditionalProperties: false,
	}
}

func storedSetsSchema() *huma.Schema {
	pair := &huma.Schema{Type: huma.TypeArray, Items: &huma.Schema{Type: huma.TypeString}, MinItems: new(2), MaxItems: new(2)}
	return &huma.Schema{
		Type:                 huma.TypeObject,
		Description:          "Two sets that the server stores",
		Properties:           map[string]*huma.Schema{"sets": pair},
		Required:             []string{"sets"},
		AdditionalProperties: false,
	}
}

// runFileParts describes the run file and its parts, by the names that Huma gives their schemas.
// A reader takes any other field that is missing for zero, and ignores one that it does not know.
var runFileParts = map[string]struct {
	description string
	required    []string
}{
	"Run":        {"A run file: the raw samples of one benchmark, and all that is needed to repeat it", []string{"format", "kind", "started"}},
	"Machine":    {"Where a run was made", nil},
	"Link":       {"A network path: what the shaper was to add, and what its calibration found", []string{"name"}},
	"Workload":   {"Two sets that were measured, by their numbers of distinct keys", []string{"name"}},
	"Cell":       {"The trials of one method on one workload and link", []string{"workload", "method", "link", "peer", "samples"}},
	"Sample":     {"One session, from the client's side. A figure that was not measured is 0", nil},
	"LockCell":   {"The trials of one lock with a number of peers under a load", []string{"peers", "load", "method", "samples"}},
	"LockSample": {"The totals of one trial of a lock", []string{"seconds", "entries"}},
}

// describeRunFile returns the schema of a run file.
func (r router) describeRunFile() *huma.Schema {
	schemas := r.api.OpenAPI().Components.Schemas
	reference := schemas.Schema(reflect.TypeFor[bench.Run](), true, "")
	for name, part := range runFileParts {
		schema := schemas.Map()[name]
		schema.Description = part.description
		schema.Required = part.required
		schema.AdditionalProperties = true
	}
	return reference
}

// describeDocument returns the answers of a route that renders one of several formats.
func describeDocument(description string, asJSON *huma.Schema, formats ...bench.Format) map[string]*huma.Response {
	content := map[string]*huma.MediaType{bench.JSON.ContentType(): {Schema: asJSON}}
	for _, format := range formats {
		content[format.ContentType()] = &huma.MediaType{Schema: &huma.Schema{Type: huma.TypeString}}
	}
	return map[string]*huma.Response{"200": {Description: description, Content: content}}
}

// describeVerdict gives the field on which a gate depends. docs/reports.md has the others.
func describeVerdict() *huma.Schema {
	return &huma.Schema{
		Type:        huma.TypeObject,
		Description: "The verdict, beside what was judged and what was not",
		Properties:  map[string]*huma.Schema{"verdict": {Type: huma.TypeString, Enum: []any{"pass", "regression"}}},
		Required:    []string{"verdict"},
	}
}

func jsonBody(schema *huma.Schema) *huma.RequestBody {
	return &huma.RequestBody{Content: map[string]*huma.MediaType{"application/json": {Schema: schema}}}
}
