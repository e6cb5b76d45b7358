package tool

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"swarm/events"
	"swarm/swarm"
)

// schemaOf panics on a type that JSON cannot describe, which is a programming error.
func schemaOf[In any]() *jsonschema.Resolved {
	s, err := jsonschema.For[In](nil)
	if err != nil {
		panic(err)
	}
	// The library takes the field of an embedded Offset to be hidden by the type's own name.
	if _, paged := any(*new(In)).(interface{ paged() }); paged && s.Properties["offset"] == nil {
		if s.Properties == nil {
			s.Properties = map[string]*jsonschema.Schema{}
		}
		s.Properties["offset"], s.PropertyOrder = schemaOf[Offset]().Schema().Properties["offset"], append(s.PropertyOrder, "offset")
	}
	simplify(s)
	resolved, err := s.Resolve(nil)
	if err != nil {
		panic(err)
	}
	return resolved
}

// simplify keeps to what every provider accepts: one type a value, and properties on each object.
func simplify(s *jsonschema.Schema) {
	if s == nil {
		return
	}
	if s.Types = slices.DeleteFunc(s.Types, func(t string) bool { return t == "null" }); len(s.Types) == 1 {
		s.Type, s.Types = s.Types[0], nil
	}
	if s.Type == "object" && s.Properties == nil {
		s.Properties = map[string]*jsonschema.Schema{}
	}
	for _, property := range s.Properties {
		simplify(property)
	}
	simplify(s.Items)
	simplify(s.AdditionalProperties)
}

// Object reads a call's arguments into a map. No arguments are an empty object.
func Object[V any](arguments []byte) (map[string]V, error) {
	var fields map[string]V
	if len(bytes.TrimSpace(arguments)) > 0 {
		if err := events.Decode(arguments, &fields); err != nil {
			return nil, Errorf("bad_arguments", "the arguments are not a JSON object: %w", err)
		}
	}
	if fields == nil {
		fields = map[string]V{}
	}
	return fields, nil
}

func decodeArguments(arguments []byte, schema *jsonschema.Resolved, in any) error {
	fields, err := Object[any](arguments)
	if err != nil {
		return err
	}
	mend(fields, schema.Schema())
	if err := swarm.ValidateJSON(schema, fields); err != nil {
		return fmt.Errorf("%w; the arguments are %s", err, strings.Join(schema.Schema().PropertyOrder, ", "))
	}
	if err := events.Decode(events.Encode(fields), in); err != nil {
		return fmt.Errorf("a value does not fit: %w", err)
	}
	return nil
}

// mend corrects the slips of small models that can mean only one thing.
func mend(value any, s *jsonschema.Schema) any {
	if s == nil {
		return value
	}
	if text, ok := value.(string); ok && s.Type != "string" && s.Type != "" {
		value = unquote(text, s.Type)
	}
	switch s.Type {
	case "string":
		if number, ok := value.(float64); ok && number == math.Trunc(number) && math.Abs(number) < 1<<53 {
			return strconv.FormatFloat(number, 'f', 0, 64)
		}
	case "array":
		items, ok := value.([]any)
		if !ok {
			items = []any{value}
		}
		for i := range items {
			items[i] = mend(items[i], s.Items)
		}
		return items
	case "object":
		fields, _ := value.(map[string]any)
		for name, field := range fields {
			if field == nil { // models send null for what they mean to leave out
				delete(fields, name)
			} else {
				fields[name] = mend(field, s.Properties[name])
			}
		}
	}
	return value
}

// unquote reads a number, truth value, list or object that was sent as a string.
func unquote(text, wanted string) any {
	source := text
	if wanted == "boolean" {
		source = strings.ToLower(text)
	}
	var value any
	if events.Decode([]byte(source), &value) != nil || value == nil {
		return text
	}
	if _, list := value.([]any); wanted == "array" && !list {
		return text
	}
	return value
}
