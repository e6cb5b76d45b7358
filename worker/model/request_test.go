package model

import (
	"encoding/json/jsontext"
	"io"
	"net/http"
	"strings"
	"testing"

	"swarm/events"
)

func verdictSchema(required ...any) object {
	return object{"type": "object", "required": required, "properties": object{"score": object{"type": "number", "minimum": 0.0}}}
}

func TestRequests(t *testing.T) {
	tools := func(r *Request) { withTools(r) }
	lastTurn := func(r *Request) { withTools(r).NoTools, r.Schema = true, verdictSchema("score") }
	schemaAndTools := func(r *Request) { withTools(r).Schema = verdictSchema("score") }
	effort := func(r *Request) { r.ReasoningEffort, r.Temperature = "high", new(0.2) }
	foreign := func(r *Request) {
		*r = *follow(t, r, "another/model", Turn{Reasoning: "secret plan", Calls: []events.Call{{ID: "functions.a:0", Name: "a b", Arguments: `{"x":`}}})
	}
	for name, c := range map[string]struct {
		ref    string
		change func(*Request)
		want   []string
	}{
		"a compatible server": {"other/m", effort, []string{`"max_tokens":8000`, "!max_completion_tokens", `"include_usage":true`, `"reasoning_effort":"high"`, `"temperature":0.2`, "!store"}},
		"azure":               {"azure/m", lastTurn, []string{`"max_completion_tokens":8000`, `"tool_choice":"none"`, `"tools"`}},
		"openrouter":          {"openrouter/anthropic/claude", func(r *Request) { effort(withTools(r)) }, []string{`"reasoning":{"effort":"high"}`, "cache_control"}},
		"tools stay callable": {"other/m", schemaAndTools, []string{`"tools"`, "!response_format"}},
		"a last turn":         {"other/m", lastTurn, []string{`!"tools"`, `"strict":true`, `"additionalProperties":false`}},
		"a condition": {"other/m", func(r *Request) {
			r.Schema = object{"type": "object", "properties": object{"a": object{"type": "string"}}, "required": []any{"a"}, "additionalProperties": false, "if": object{}}
		}, []string{`"strict":true`, `!"if"`}},
		"an optional property": {"other/m", func(r *Request) { r.Schema = verdictSchema() }, []string{`"strict":false`, `"minimum":0`}},
		"a list":               {"other/m", func(r *Request) { r.Schema = object{"type": "array"} }, []string{"!response_format"}},
		"json mode":            {"deepseek/m", lastTurn, []string{`"response_format":{"type":"json_object"}`}},

		"responses": {"openai/gpt-5", schemaAndTools, []string{
			`"max_output_tokens":8000`, `"store":false`, "reasoning.encrypted_content", `"name":"weather","parameters":{"type":"object"},"strict":false`, `"text":{"format":{"name":"answer"`,
		}},
		"no reasoning model": {"openai/gpt-4.1", tools, []string{"!include"}},

		"cache marks":       {"anthropic/m", tools, []string{`{"cache_control":{"type":"ephemeral"},"max_tokens"`, `"system":[{"cache_control"`}},
		"a single call":     {"anthropic/m", func(*Request) {}, []string{`{"max_tokens":8000`, `"system":[{"cache_control"`}},
		"anthropic schema":  {"anthropic/m", schemaAndTools, []string{`"output_config":{"format":{"schema":{"additionalProperties":false`, "!minimum", `"input_schema"`}},
		"an open object":    {"anthropic/m", func(r *Request) { r.Schema = object{"type": "object"} }, []string{"!output_config"}},
		"adaptive thinking": {"anthropic/claude-opus-4-8", effort, []string{`"thinking":{"type":"adaptive"}`, `"effort":"high"`, "!temperature"}},
		"a thinking budget": {"anthropic/claude-sonnet-4-5", effort, []string{`"budget_tokens":4000`, "!temperature"}},

		"taking over, anthropic": {"anthropic/claude-sonnet-4-5", func(r *Request) { foreign(r); effort(r) }, []string{
			`"id":"c00001000","input":{"invalid_arguments":"{\"x\":"},"name":"a_b"`, `"tool_use_id":"c00001000"`, "!thinking", "!secret plan",
		}},
		"taking over, deepseek": {"deepseek/m", foreign, []string{`"reasoning_content":""`, `"arguments":"{\"invalid_arguments\"`}},
		"taking over, gemini":   {"gemini/m", foreign, []string{"skip_thought_signature_validator"}},
		"a note after a result": {"mistral/m", func(r *Request) {
			foreign(r)
			r.Messages = append(r.Messages, Message{Role: User, Text: "Wrap up."})
		}, []string{`"role":"assistant"},{"content":"Wrap up."`, "!stream_options"}},
	} {
		t.Run(name, func(t *testing.T) {
			s, req := serveOK(t), question()
			c.change(req)
			before := string(events.Encode([]any{req.Messages, req.Schema}))
			answer(t, s.model(t, c.ref), req)
			holds(t, s.last(), c.want...)
			if after := string(events.Encode([]any{req.Messages, req.Schema})); after != before {
				t.Errorf("the request was changed to %s", after)
			}
		})
	}
}

func TestReasoningGoesBackAndEarlierMessagesStay(t *testing.T) {
	call := delta(`"tool_calls":[{"id":"1","function":{"name":"weather"}}]`)
	for name, c := range map[string]struct{ ref, stream, want string }{
		"reasoning_content": {"other/m", sse(delta(`"reasoning_content":"hm"`), call, finish("stop")), `"reasoning_content":"hm"`},
		"an empty one":      {"other/m", sse(delta(`"reasoning_content":""`), call, finish("stop")), `"reasoning_content":""`},
		"details": {"openrouter/m", sse(
			delta(`"reasoning_details":[{"type":"reasoning.text","index":0,"text":"h"}]`), delta(`"reasoning_details":[{"type":"reasoning.text","index":0,"text":"m","signature":"SIG"}]`), call, finish("stop"),
		), `"reasoning_details":[{"type":"reasoning.text","index":0,"text":"hm","signature":"SIG"}]`},
		"a signature of its own": {"gemini/m", sse(call, delta(`"tool_calls":[{"extra_content":{"google":{"thought_signature":"SIG"}}}]`), finish("stop")), `"thought_signature":"SIG"`},
		"blocks in order": {"anthropic/m", thinkingStream, `[{"signature":"SIG","thinking":"","type":"thinking"},{"id":"t1","input":{},"name":"weather","type":"tool_use"},` +
			`{"data":"SEALED","type":"redacted_thinking"},{"text":"Looking.","type":"text"}]`},
		"items": {"openai/m", sealedStream, `{"encrypted_content":"SEALED","id":"rs_1","summary":[],"type":"reasoning"},{"arguments":"{}","call_id":"c1","id":"fc_1"`},
	} {
		t.Run(name, func(t *testing.T) {
			s, req := play(t, c.stream), withTools(question())
			m := s.model(t, c.ref)
			var earlier string
			for i := range 3 {
				turn := answer(t, m, req)
				var body struct {
					Messages jsontext.Value `json:"messages"`
					Input    jsontext.Value `json:"input"`
				}
				if err := events.Decode([]byte(s.last()), &body); err != nil {
					t.Fatal(err)
				}
				now := string(body.Messages) + string(body.Input)
				if !strings.HasPrefix(now, earlier) || strings.Count(now, c.want) != i {
					t.Fatalf("turn %d sent %s\nafter %s", i, now, earlier)
				}
				earlier, req = strings.TrimSuffix(now, "]"), follow(t, req, c.ref, turn)
				req.Messages = append(req.Messages, Message{Role: User, Text: "Go on."})
			}
		})
	}
}

func TestRefusedFieldsAreGivenUpOnce(t *testing.T) {
	for _, c := range []struct{ ref, field, refusal string }{
		{"other/m", `"max_tokens"`, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."},
		{"other/m", "stream_options", "Unknown field stream_options"},
		{"other/m", "temperature", "Only the default temperature is supported"},
		{"other/m", "reasoning_effort", "reasoning_effort is not supported"},
		{"other/m", "response_format", "This format is unavailable now"},
		{"openai/m", "json_schema", "Invalid schema"},
		{"anthropic/m", "cache_control", "cache_control: Extra inputs are not permitted"},
		{"anthropic/m", "adaptive", "adaptive thinking is not supported on this model"},
	} {
		t.Run(c.field, func(t *testing.T) {
			s := serve(t, func(w http.ResponseWriter, r *http.Request, body string) {
				if strings.Contains(body, c.field) {
					http.Error(w, c.refusal, http.StatusBadRequest)
					return
				}
				_, _ = io.WriteString(w, okStream(r.URL.Path))
			})
			m, req := s.model(t, c.ref), question()
			req.Temperature, req.ReasoningEffort, req.Schema = new(0.2), "low", verdictSchema("score")
			first, second := answer(t, m, req), answer(t, m, req)
			if sent := s.sent(); len(sent) != 3 || sent[1] != sent[2] || first.Adapted == "" || second.Adapted != "" {
				t.Errorf("adapted %q, then %q, in %q", first.Adapted, second.Adapted, sent)
			}
		})
	}
}

func TestARefusedEffortIsNotHeldAgainstOthers(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, _ *http.Request, body string) {
		if strings.Contains(body, "xhigh") {
			http.Error(w, "reasoning_effort does not support xhigh", http.StatusBadRequest)
			return
		}
		_, _ = io.WriteString(w, okStream(""))
	})
	m, req := s.model(t, "other/m"), question()
	for _, req.ReasoningEffort = range []string{"xhigh", "high"} {
		answer(t, m, req)
	}
	holds(t, s.last(), `"reasoning_effort":"high"`)
}

func TestAnUnrelatedRefusalCostsNoSchema(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, _ *http.Request, _ string) { http.Error(w, "no", http.StatusBadRequest) })
	m, req := s.model(t, "other/m"), question()
	req.Schema = verdictSchema()
	for range 2 {
		if _, fault := ask(t, m, req); fault.Kind != Invalid {
			t.Fatal(fault)
		}
	}
	if sent := s.sent(); len(sent) != 4 || sent[2] != sent[0] {
		t.Errorf("sent %q", sent)
	}
}
