package swarm

import (
	"encoding/json"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"

	"swarm/swarm/yamlfile"
)

// FileSchema is the JSON Schema of a task file, for editors.
func FileSchema() ([]byte, error) {
	scalar := []string{"string", "number", "boolean"}
	options := &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[yamlfile.Duration](): {Type: "string", Pattern: `^([0-9.]+ ?(ms|s|m|h) ?)+$`},
		reflect.TypeFor[[]string]():          {Types: append([]string{"array", "null"}, scalar...), Items: &jsonschema.Schema{Types: scalar}},
	}}
	schema, err := jsonschema.For[File](options)
	if err != nil {
		return nil, err
	}
	schema.Schema, schema.Title = "https://json-schema.org/draft/2020-12/schema", "swarm task file"
	criterion := schema.Properties["goal"].Properties["criteria"].Items
	criterion.Type, criterion.Types = "", []string{"string", "object"}
	for _, mode := range figureModes {
		schema.Properties["figures"].Enum = append(schema.Properties["figures"].Enum, mode)
	}
	schema.Properties["tasks"].Items.OneOf = []*jsonschema.Schema{
		{Required: []string{"agent_id", "prompt_template"}}, {Required: []string{"command"}},
	}
	return json.MarshalIndent(schema, "", "  ")
}
