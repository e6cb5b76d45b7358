package swarm

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"swarm/events"
	"swarm/swarm/yamlfile"
)

// maxSchemaBytes bounds an output_schema as JSON. All of it goes into the prompt.
const maxSchemaBytes = 256 << 10

// OutputSchema checks answers against a task's output_schema.
type OutputSchema struct{ resolved *jsonschema.Resolved }

// CompileSchema never loads a remote reference.
func CompileSchema(source map[string]any) (OutputSchema, error) {
	var schema jsonschema.Schema
	text := events.Encode(source)
	if len(text) > maxSchemaBytes {
		return OutputSchema{}, fmt.Errorf("it is larger than the limit of %d KB", maxSchemaBytes>>10)
	}
	if err := json.Unmarshal(text, &schema); err != nil {
		return OutputSchema{}, err
	}
	if err := checkKeywords(&schema); err != nil {
		return OutputSchema{}, err
	}
	resolved, err := schema.Resolve(nil)
	return OutputSchema{resolved}, err
}

// checkKeywords catches slips that JSON Schema ignores, and that would let
// every answer pass or none.
func checkKeywords(s *jsonschema.Schema) error {
	if s == nil {
		return nil
	}
	for key := range s.Extra {
		if !strings.HasPrefix(key, "x-") {
			return fmt.Errorf("unknown keyword %q; fields belong under properties", key)
		}
	}
	types := []string{"object", "array", "string", "number", "integer", "boolean", "null"}
	for _, name := range append([]string{s.Type}, s.Types...) {
		if name != "" && !slices.Contains(types, name) {
			return fmt.Errorf("unknown type %q%s", name, yamlfile.Closest(name, types))
		}
	}
	for _, property := range s.Properties {
		if err := checkKeywords(property); err != nil {
			return err
		}
	}
	return checkKeywords(s.Items)
}

// Check returns the JSON in answer, without any code fence, if it is valid.
func (s OutputSchema) Check(answer string) (string, error) {
	text := Unfence(answer)
	var value any
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		return "", fmt.Errorf("it is not JSON: %w", err)
	}
	return text, ValidateJSON(s.resolved, value)
}

// ValidateJSON checks a decoded value, and words the problem without the library's Go terms.
func ValidateJSON(schema *jsonschema.Resolved, value any) error {
	err := schema.Validate(value)
	if err == nil {
		return nil
	}
	// It names every schema on the way to the fault, and writes a number as an exact fraction.
	text := regexp.MustCompile(`(?:validating (?:root|/(?:properties/)?([^:]*)): )+`).ReplaceAllString(err.Error(), "$1: ")
	text = regexp.MustCompile(`-?\d+/\d+ is `).ReplaceAllStringFunc(text, func(found string) string {
		if exact, ok := new(big.Rat).SetString(strings.TrimSuffix(found, " is ")); ok {
			number, _ := exact.Float64()
			return Text(number) + " is "
		}
		return found
	})
	terms := strings.NewReplacer("<invalid reflect.Value>", "null", "<nil>", "null", "<anonymous schema>", "{…}")
	return errors.New(terms.Replace(strings.TrimPrefix(text, ": ")))
}

// Unfence returns what is inside the one code fence of text, or else text.
func Unfence(text string) string {
	text = strings.TrimSpace(text)
	if json.Valid([]byte(text)) {
		return text
	}
	start, end := strings.Index(text, "```"), strings.LastIndex(text, "```")
	if end < start+3 {
		return text
	}
	return strings.TrimSpace(strings.TrimPrefix(strings.TrimPrefix(text[start+3:end], "json"), "JSON"))
}
