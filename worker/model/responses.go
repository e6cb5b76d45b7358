package model

import (
	"cmp"
	"encoding/json/jsontext"
	"slices"

	"swarm/events"
)

func responsesBody(req *Request, history []Message, q quirk) object {
	input := make([]object, 0, len(history))
	for i := range history {
		switch m := &history[i]; m.Role {
		case Assistant:
			input = append(input, replayed(m, object{"role": Assistant, "content": m.Text}, "function_call", func(item object, call events.Call) {
				item["call_id"], item["name"], item["arguments"] = call.ID, call.Name, call.Arguments
			})...)
		case Tool:
			input = append(input, object{"type": "function_call_output", "call_id": m.CallID, "output": m.Text})
		default:
			input = append(input, object{"role": User, "content": m.Text})
		}
	}
	body := object{"instructions": req.System, "input": input, "max_output_tokens": req.MaxOutputTokens, "store": false}
	if !q.has(noEncrypted) {
		body["include"] = []string{"reasoning.encrypted_content"}
	}
	addTools(body, req, "none", func(t ToolSpec) object {
		// Strict is the default here, and would make every optional argument required.
		return object{"type": "function", "name": t.Name, "description": t.Description, "parameters": t.Schema, "strict": false}
	})
	if req.Temperature != nil {
		body["temperature"] = *req.Temperature
	}
	if req.ReasoningEffort != "" {
		body["reasoning"] = object{"effort": req.ReasoningEffort}
	}
	if req.Schema != nil {
		format := schemaFormat(req.Schema)
		format["type"] = "json_schema"
		body["text"] = object{"format": format}
	}
	return body
}

type responsesEvent struct {
	Type     string             `json:"type"`
	Index    int                `json:"output_index"`
	Delta    string             `json:"delta"`
	Item     object             `json:"item"`
	Response *responsesResponse `json:"response"`
	Error    any                `json:"error"`
}

type responsesResponse struct {
	Output     []object       `json:"output"`
	Error      jsontext.Value `json:"error"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
	Usage struct {
		Input        int64 `json:"input_tokens"`
		Output       int64 `json:"output_tokens"`
		InputDetails struct {
			Cached  int64 `json:"cached_tokens"`
			Written int64 `json:"cache_write_tokens"`
		} `json:"input_tokens_details"`
		OutputDetails struct {
			Reasoning int64 `json:"reasoning_tokens"`
		} `json:"output_tokens_details"`
	} `json:"usage"`
}

type responsesDecoder struct {
	*draft
	e       responsesEvent // reused
	items   []object       // those that are done
	refused bool
}

func newResponsesDecoder(d *draft) decoder { return &responsesDecoder{draft: d} }

func (r *responsesDecoder) event(data []byte) error {
	e := &r.e
	*e = responsesEvent{}
	if err := events.Decode(data, e); err != nil {
		return err
	}
	switch e.Type {
	case "response.output_text.delta":
		r.addText(e.Delta)
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		r.addReasoning(e.Delta)
	case "response.function_call_arguments.delta":
		if call := r.callAt(e.Index); call != nil {
			r.addArguments(call, e.Delta)
		}
	case "response.output_item.added":
		if r.thinking = e.Item["type"] == "reasoning"; e.Item["type"] == "function_call" {
			r.addCall(e.Index, field(e.Item, "call_id"), field(e.Item, "name"))
		}
	case "response.output_item.done":
		r.items, r.thinking = append(r.items, e.Item), false
		r.size += 256 + len(field(e.Item, "encrypted_content"))
		r.keepWhole(data)
	case "response.completed", "response.incomplete", "response.failed":
		r.end(e.Type, cmp.Or(e.Response, &responsesResponse{}))
	default:
		if e.Type == "error" || e.Error != nil {
			r.fail(data)
		}
	}
	return nil
}

func field(item object, name string) string {
	text, _ := item[name].(string)
	return text
}

func (r *responsesDecoder) end(kind string, response *responsesResponse) {
	u := response.Usage
	r.ended, r.usage = true, events.Usage{
		InputTokens: u.Input, OutputTokens: u.Output, ReasoningTokens: u.OutputDetails.Reasoning,
		CachedTokens: u.InputDetails.Cached, CacheWriteTokens: u.InputDetails.Written,
	}
	if len(response.Output) > 0 {
		r.items = response.Output
	}
	r.takeItems()
	switch {
	case kind == "response.failed":
		r.fail(response.Error)
	case kind == "response.incomplete":
		r.setFinish(cmp.Or(response.Incomplete.Reason, "incomplete"))
	case r.refused:
		r.setFinish("refusal")
	default:
		r.setFinish("completed")
	}
}

// takeItems trusts whole items over deltas, which not every server sends.
func (r *responsesDecoder) takeItems() {
	streamed := r.content.Len() > 0
	if slices.ContainsFunc(r.items, func(item object) bool { return item["type"] == "function_call" }) {
		r.calls = nil
	}
	for i, item := range r.items {
		if item["type"] == "function_call" {
			r.addCall(i, field(item, "call_id"), field(item, "name")).arguments = []byte(field(item, "arguments"))
			delete(item, "arguments")
		}
		parts, _ := item["content"].([]any)
		for _, value := range parts {
			part, _ := value.(object)
			if r.refused = r.refused || part["type"] == "refusal"; !streamed && item["type"] == "message" {
				r.addText(field(part, "text") + field(part, "refusal"))
			}
		}
	}
}

// replay is the output as it came. The server stores nothing, so reasoning can only go back encrypted.
func (r *responsesDecoder) replay() any {
	sealed := func(item object) bool { return field(item, "encrypted_content") != "" }
	if !slices.ContainsFunc(r.items, sealed) {
		return nil
	}
	return slices.DeleteFunc(r.items, func(item object) bool { return item == nil || item["type"] == "reasoning" && !sealed(item) })
}
