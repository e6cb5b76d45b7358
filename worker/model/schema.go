package model

import (
	"maps"
	"slices"
)

// narrowing turns a schema into the subset that strict modes take: every object
// closed, and no bounds. The worker checks answers against the user's own schema,
// which the prompt shows, so a dropped bound costs a repair turn at worst.
type narrowing struct {
	impossible bool // it allows something that the subset cannot say
	optional   bool // some property is not required
}

func (n *narrowing) of(value any) any {
	schema, _ := value.(object)
	out := object{}
	for key, v := range schema {
		switch key {
		case "type", "enum", "const", "required", "description", "title", "$ref":
			out[key] = v
		case "items":
			out[key] = n.of(v)
		case "properties", "$defs", "definitions":
			named, _ := v.(object)
			named = maps.Clone(named)
			for name := range named {
				named[name] = n.of(named[name])
			}
			out[key] = named
		case "anyOf":
			options, _ := v.([]any)
			options = slices.Clone(options)
			for i := range options {
				options[i] = n.of(options[i])
			}
			out[key] = options
		case "additionalProperties":
			n.impossible = n.impossible || v != false
		case "oneOf", "allOf", "if", "dependentSchemas": // on a closed object they only rule answers out, as a bound does
			n.impossible = n.impossible || schema["additionalProperties"] != false
		case "patternProperties", "prefixItems":
			n.impossible = true
		}
	}
	types, _ := schema["type"].([]any)
	is := func(name string) bool { return schema["type"] == name || slices.Contains(types, any(name)) }
	if is("object") {
		n.closeObject(out)
	}
	untyped := out["type"] == nil && out["enum"] == nil && out["const"] == nil && out["$ref"] == nil && out["anyOf"] == nil
	n.impossible = n.impossible || untyped || is("array") && out["items"] == nil
	return out
}

func (n *narrowing) closeObject(schema object) {
	properties, _ := schema["properties"].(object)
	required, _ := schema["required"].([]any)
	schema["additionalProperties"] = false
	n.optional = n.optional || len(required) < len(properties)
	n.impossible = n.impossible || len(properties) == 0 || slices.ContainsFunc(required, func(name any) bool {
		key, _ := name.(string)
		return properties[key] == nil
	})
}

// schemaFormat is the json_schema of both OpenAI protocols: strict where the schema allows it.
func schemaFormat(schema object) object {
	var n narrowing
	if narrow := n.of(schema); !n.impossible && !n.optional {
		return object{"name": "answer", "schema": narrow, "strict": true}
	}
	return object{"name": "answer", "schema": schema, "strict": false}
}
