package model

import (
	"cmp"
	"encoding/json/jsontext"
	"slices"
	"strings"

	"swarm/events"
)

// leastThinking is the smallest thinking budget that the API takes.
const leastThinking = 1024

func anthropicBody(req *Request, history []Message, q quirk) object {
	body := object{"messages": anthropicMessages(history), "max_tokens": req.MaxOutputTokens}
	if strings.TrimSpace(req.System) != "" {
		system := textPart(req.System)
		if !q.has(noCacheMarks) { // it covers the tools too, and all tasks of an agent share it
			system["cache_control"] = object{"type": "ephemeral"}
		}
		body["system"] = []object{system}
	}
	addAutoCache(body, req, q)
	addTools(body, req, object{"type": "none"}, func(t ToolSpec) object {
		return object{"name": t.Name, "description": t.Description, "input_schema": t.Schema}
	})
	output := object{}
	switch effort := req.ReasoningEffort; {
	case effort == "" || effort == "none":
	case !q.has(thinkingBudget):
		body["thinking"], output["effort"] = object{"type": "adaptive"}, strings.Replace(effort, "minimal", "low", 1)
	default:
		if budget := thinkingTokens(req, history); budget >= leastThinking {
			body["thinking"] = object{"type": "enabled", "budget_tokens": budget}
		}
	}
	if req.Temperature != nil && body["thinking"] == nil {
		body["temperature"] = *req.Temperature
	}
	if req.Schema != nil {
		var n narrowing
		if narrow := n.of(req.Schema); !n.impossible {
			output["format"] = object{"type": "json_schema", "schema": narrow}
		}
	}
	if len(output) > 0 {
		body["output_config"] = output
	}
	return body
}

// addAutoCache has the server mark the end of the conversation, which changes no
// message. Writing the cache costs extra, so a call that is likely the only one does without.
func addAutoCache(body object, req *Request, q quirk) {
	if !q.has(noAutoCache|noCacheMarks) && (len(req.Tools) > 0 || len(req.Messages) > 1) {
		body["cache_control"] = object{"type": "ephemeral"}
	}
}

// thinkingTokens leaves half the output for the answer. Thinking cannot start
// in a run of tool calls that began without it, as under another model.
func thinkingTokens(req *Request, history []Message) int64 {
	for i := len(history) - 1; i > 0 && history[i].Role != User; i-- {
		if m := history[i]; m.Role == Assistant && history[i-1].Role == User && len(m.Replay) == 0 {
			return 0
		}
	}
	wanted := map[string]int64{"minimal": leastThinking, "low": 2048, "medium": 6144, "high": 16384}[req.ReasoningEffort]
	return min(cmp.Or(wanted, 32768), req.MaxOutputTokens/2)
}

// anthropicMessages puts the results of a turn in one user message. A note after
// them gets its own, which the server joins, so that no earlier message changes.
func anthropicMessages(history []Message) []object {
	messages := make([]object, 0, len(history))
	for i := 0; i < len(history); i++ {
		role, blocks := User, []object(nil)
		switch m := &history[i]; m.Role {
		case Assistant:
			role, blocks = Assistant, replayed(m, textPart(m.Text), "tool_use", func(block object, call events.Call) {
				block["id"], block["name"], block["input"] = call.ID, call.Name, jsontext.Value(call.Arguments)
			})
		case Tool:
			for ; i < len(history) && history[i].Role == Tool; i++ {
				blocks = append(blocks, object{"type": "tool_result", "tool_use_id": history[i].CallID, "content": history[i].Text, "is_error": history[i].Failed})
			}
			i--
		default:
			blocks = []object{textPart(m.Text)}
		}
		if len(blocks) > 0 {
			messages = append(messages, object{"role": role, "content": blocks})
		}
	}
	return messages
}

type anthropicEvent struct {
	Type  string `json:"type"`
	Index int    `json:"index"`
	Block object `json:"content_block"`
	Delta struct {
		Text      string `json:"text"`
		Thinking  string `json:"thinking"`
		Signature string `json:"signature"`
		JSON      string `json:"partial_json"`
		Stop      string `json:"stop_reason"`
	} `json:"delta"`
	Message struct {
		Usage anthropicUsage `json:"usage"`
	} `json:"message"`
	Usage anthropicUsage `json:"usage"`
	Error any            `json:"error"`
}

type anthropicUsage struct {
	Input   int64 `json:"input_tokens"` // without the cache traffic
	Output  int64 `json:"output_tokens"`
	Read    int64 `json:"cache_read_input_tokens"`
	Written int64 `json:"cache_creation_input_tokens"`
}

type anthropicBlock struct {
	start           object
	text, signature []byte
	call            *draftCall
}

type anthropicDecoder struct {
	*draft
	e       anthropicEvent // reused
	blocks  []*anthropicBlock
	byIndex map[int]*anthropicBlock
	counts  anthropicUsage
	stop    string // it counts once message_stop has come
}

func newAnthropicDecoder(d *draft) decoder {
	return &anthropicDecoder{draft: d, byIndex: map[int]*anthropicBlock{}}
}

func (a *anthropicDecoder) event(data []byte) error {
	e := &a.e
	*e = anthropicEvent{}
	if err := events.Decode(data, e); err != nil {
		return err
	}
	switch block := a.byIndex[e.Index]; e.Type {
	case "message_start":
		a.count(e.Message.Usage)
	case "content_block_start":
		a.open(e.Index, e.Block)
		a.keepWhole(data)
	case "content_block_delta":
		if block == nil {
			block = a.open(e.Index, textPart(""))
		}
		a.grow(block, e.Delta.Text, e.Delta.Thinking, e.Delta.Signature)
		if block.call != nil {
			a.addArguments(block.call, e.Delta.JSON)
		}
	case "content_block_stop":
		if a.thinking = false; block != nil && block.call != nil && len(block.call.arguments) == 0 && block.start["input"] != nil {
			a.addArguments(block.call, string(events.Encode(block.start["input"])))
		}
	case "message_delta":
		a.stop = cmp.Or(e.Delta.Stop, a.stop)
		a.count(e.Usage)
	case "message_stop":
		a.ended = true
		a.setFinish(a.stop)
	default:
		if e.Type == "error" || e.Error != nil {
			a.fail(data)
		}
	}
	return nil
}

func (a *anthropicDecoder) open(index int, start object) *anthropicBlock {
	block := &anthropicBlock{start: start}
	a.blocks, a.byIndex[index] = append(a.blocks, block), block
	a.size, a.thinking = a.size+256+len(field(start, "data")), start["type"] == "thinking"
	if start["type"] == "tool_use" {
		block.call = a.addCall(index, field(start, "id"), field(start, "name"))
	}
	a.grow(block, field(start, "text"), field(start, "thinking"), field(start, "signature"))
	return block
}

func (a *anthropicDecoder) grow(block *anthropicBlock, text, thinking, signature string) {
	a.addText(text)
	a.addReasoning(thinking)
	a.size += len(signature)
	block.text, block.signature = append(append(block.text, text...), thinking...), append(block.signature, signature...)
}

// count takes running totals: each replaces the one before.
func (a *anthropicDecoder) count(u anthropicUsage) {
	c := &a.counts
	*c = anthropicUsage{cmp.Or(u.Input, c.Input), cmp.Or(u.Output, c.Output), cmp.Or(u.Read, c.Read), cmp.Or(u.Written, c.Written)}
	a.usage = events.Usage{InputTokens: c.Input + c.Read + c.Written, OutputTokens: c.Output, CachedTokens: c.Read, CacheWriteTokens: c.Written}
}

// replay lists the blocks in their order, if any of them is thinking.
func (a *anthropicDecoder) replay() any {
	if !slices.ContainsFunc(a.blocks, func(b *anthropicBlock) bool { return strings.HasSuffix(field(b.start, "type"), "thinking") }) {
		return nil
	}
	var blocks []object
	for _, b := range a.blocks {
		switch text := string(b.text); field(b.start, "type") {
		case "thinking":
			blocks = append(blocks, object{"type": "thinking", "thinking": text, "signature": string(b.signature)})
		case "redacted_thinking":
			blocks = append(blocks, b.start)
		case "tool_use":
			blocks = append(blocks, object{"type": "tool_use"})
		case "text":
			if strings.TrimSpace(text) != "" {
				blocks = append(blocks, textPart(text))
			}
		}
	}
	return blocks
}
