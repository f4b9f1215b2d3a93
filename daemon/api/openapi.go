package api

import (
	"encoding/json"
	"reflect"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"driftless/internal/stack"
)

const openAPIPath = Prefix + "openapi.json"

// object is a part of the OpenAPI document.
type object = map[string]any

// OpenAPI returns the API's description, in OpenAPI 3.1.
func OpenAPI() (json.RawMessage, error) {
	var d describer
	paths := object{}
	for _, route := range routes() {
		spec := route.describe()
		paths[Prefix+spec.name] = object{strings.ToLower(spec.method): d.operation(spec)}
	}
	document := object{
		"openapi":  "3.1.0",
		"info":     object{"title": "driftless", "version": "1"},
		"paths":    paths,
		"security": []object{{"token": []string{}}},
		"components": object{
			"securitySchemes": object{"token": object{"type": "http", "scheme": "bearer"}},
			"schemas":         object{"Error": d.schema(reflect.TypeFor[Error]()), "Event": d.schema(reflect.TypeFor[Event]())},
		},
	}
	if d.err != nil {
		return nil, d.err
	}
	return json.Marshal(document)
}

// describer keeps the first error, so that the document can be written as it reads.
type describer struct{ err error }

func (d *describer) operation(route spec) object {
	answer := object{}
	if route.answer != nil {
		answer["schema"] = d.schema(route.answer)
	}
	refusal := object{"schema": object{"$ref": "#/components/schemas/Error"}}
	operation := object{
		"operationId": strings.NewReplacer("/", "_", "-", "_").Replace(route.name),
		"summary":     route.summary,
		"responses": object{
			"200":     object{"description": "Done", "content": object{route.produces: answer}},
			"default": object{"description": "Refused", "content": object{mediaJSON: refusal}},
		},
	}
	if route.query != nil {
		operation["parameters"] = d.parameters(route.query)
	}
	if route.consumes != "" {
		body := object{}
		if route.body != nil {
			schema := d.schema(route.body)
			schema.Required = nil // Each field has a meaning when it is left out, or the daemon asks for it.
			schema.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
			body["schema"] = schema
		}
		operation["requestBody"] = object{"required": true, "content": object{route.consumes: body}}
	}
	return operation
}

func (d *describer) parameters(query reflect.Type) []object {
	schema := d.schema(query)
	parameters := []object{}
	for _, name := range schema.PropertyOrder {
		parameters = append(parameters, object{"name": name, "in": "query", "schema": schema.Properties[name]})
	}
	return parameters
}

func (d *describer) schema(t reflect.Type) *jsonschema.Schema {
	status := &jsonschema.Schema{Type: "string"}
	for _, value := range stack.Statuses() {
		status.Examples = append(status.Examples, value)
	}
	schema, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[json.RawMessage](): {Description: "Any JSON value"},
		reflect.TypeFor[time.Time]():       {Type: "string", Format: "date-time"},
		reflect.TypeFor[time.Duration]():   {Type: "integer", Description: "Nanoseconds"},
		reflect.TypeFor[stack.Status]():    status,
	}})
	if err != nil {
		d.err = err
		return &jsonschema.Schema{}
	}
	promise(schema)
	return schema
}

// promise makes an inferred schema say what the API promises: a list is never null, and an object
// may gain fields.
func promise(schema *jsonschema.Schema) {
	if schema.Items != nil {
		schema.Type, schema.Types = "array", nil
		promise(schema.Items)
	}
	if extra := schema.AdditionalProperties; extra != nil && extra.Not != nil {
		schema.AdditionalProperties = nil
	} else if extra != nil {
		promise(extra)
	}
	for _, property := range schema.Properties {
		promise(property)
	}
}
