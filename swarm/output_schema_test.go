package swarm

import (
	"testing"

	"swarm/events"
)

func TestASchemaFaultIsWordedInTermsOfJSON(t *testing.T) {
	for _, c := range []struct{ schema, answer, want string }{
		{`{"type": "object"}`, `null`, `type: null has type "null", want "object"`},
		{`{"properties": {"view": {"enum": ["up", null]}}}`, `{"view": "down"}`, `view: enum: down does not equal any of: [up null]`},
		{`{"properties": {"risks": {"items": {"type": "string"}}}}`, `{"risks": [null]}`, `risks/items: type: null has type "null", want "string"`},
		{`{"properties": {"odds": {"maximum": 1}}}`, `{"odds": 1.1}`, `odds: maximum: 1.1 is greater than 1.000000`},
	} {
		var source map[string]any
		if err := events.Decode([]byte(c.schema), &source); err != nil {
			t.Fatal(err)
		}
		schema, err := CompileSchema(source)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := schema.Check(c.answer); err == nil || err.Error() != c.want {
			t.Errorf("%s: got %v, want %s", c.answer, err, c.want)
		}
	}
}
