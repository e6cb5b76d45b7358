package model

import (
	"encoding/json/jsontext"

	"swarm/events"
)

// The ways in which reasoning arrives, besides the fields of that name.
const (
	inTags  = "think"
	inParts = "parts"
)

// chatReplay is the Replay of a Chat Completions turn.
type chatReplay struct {
	Field   string           `json:"field,omitzero"` // that the reasoning came in, and goes back in
	Details []*detail        `json:"reasoning_details,omitempty"`
	Extra   jsontext.Value   `json:"extra_content,omitzero"`
	Calls   []jsontext.Value `json:"calls,omitempty"` // the extra_content of each
}

func chatBody(req *Request, history []Message, q quirk) object {
	messages := append(make([]object, 0, 1+len(history)), object{"role": "system", "content": req.System})
	for i := range history {
		switch m := &history[i]; m.Role {
		case Assistant:
			messages = append(messages, chatAssistant(m, q))
		case Tool:
			messages = append(messages, object{"role": Tool, "tool_call_id": m.CallID, "content": m.Text})
		default:
			if q.has(noUserAfterTool) && i > 0 && history[i-1].Role == Tool {
				messages = append(messages, object{"role": Assistant, "content": "I have the results."})
			}
			messages = append(messages, object{"role": User, "content": m.Text})
		}
	}
	body := object{"messages": messages}
	if q.has(completionTokens) {
		body["max_completion_tokens"] = req.MaxOutputTokens
	} else {
		body["max_tokens"] = req.MaxOutputTokens
	}
	if !q.has(noStreamOptions) {
		body["stream_options"] = object{"include_usage": true}
	}
	if !req.NoTools || q.has(toolChoice) {
		addTools(body, req, "none", func(t ToolSpec) object {
			return object{"type": "function", "function": object{"name": t.Name, "description": t.Description, "parameters": t.Schema}}
		})
	}
	if req.Temperature != nil {
		body["temperature"] = *req.Temperature
	}
	if effort := req.ReasoningEffort; effort != "" && q.has(nestedEffort) {
		body["reasoning"] = object{"effort": effort}
	} else if effort != "" {
		body["reasoning_effort"] = effort
	}
	if req.Schema != nil && q.has(jsonMode) {
		body["response_format"] = object{"type": "json_object"}
	} else if req.Schema != nil {
		body["response_format"] = object{"type": "json_schema", "json_schema": schemaFormat(req.Schema)}
	}
	if q.has(nativeCache) {
		addAutoCache(body, req, q)
	}
	return body
}

// addTools declares the tools. none is the protocol's tool_choice for a turn in which they may not be called.
func addTools(body object, req *Request, none any, declare func(ToolSpec) object) {
	if len(req.Tools) == 0 {
		return
	}
	tools := make([]object, len(req.Tools))
	for i, t := range req.Tools {
		tools[i] = declare(t)
	}
	if body["tools"] = tools; req.NoTools {
		body["tool_choice"] = none
	}
}

func chatAssistant(m *Message, q quirk) object {
	message := object{"role": Assistant, "content": m.Text}
	var replay chatReplay
	if len(m.Replay) > 0 {
		_ = events.Decode(m.Replay, &replay) // one written in another protocol has nothing for us
	}
	switch replay.Field {
	case "":
	case inTags:
		if len(m.Calls) > 0 {
			message["content"] = thinkOpen + m.Reasoning + thinkClose + m.Text
		}
	case inParts:
		message["content"] = []object{{"type": "thinking", "thinking": []object{textPart(m.Reasoning)}}, textPart(m.Text)}
	default:
		message[replay.Field] = m.Reasoning
	}
	if q.has(needsReasoning) && (len(m.Calls) > 0 || m.Reasoning != "") {
		message["reasoning_content"] = m.Reasoning
	}
	if replay.Details != nil {
		message["reasoning_details"] = replay.Details
	}
	if replay.Extra != nil {
		message["extra_content"] = replay.Extra
	}
	calls := make([]object, len(m.Calls))
	for i, call := range m.Calls {
		calls[i] = object{"id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": call.Arguments}}
		if i < len(replay.Calls) && replay.Calls[i].Kind() == '{' {
			calls[i]["extra_content"] = replay.Calls[i]
		} else if i == 0 && q.has(signedCalls) {
			calls[i]["extra_content"] = object{"google": object{"thought_signature": "skip_thought_signature_validator"}}
		}
	}
	if len(calls) > 0 {
		message["tool_calls"] = calls
	}
	return message
}

func textPart(text string) object { return object{"type": "text", "text": text} }
