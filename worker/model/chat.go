package model

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"strings"

	"swarm/events"
)

// chat speaks Chat Completions.
type chat struct {
	client         *http.Client
	url, key, name string
}

type object = map[string]any

func (c *chat) body(req *Request) []byte {
	messages := []object{{"role": "system", "content": req.System}}
	for _, m := range req.Messages {
		message := object{"role": m.Role, "content": m.Text}
		if m.Role == Tool {
			message["tool_call_id"] = m.CallID
		}
		var calls []object
		for _, call := range m.Calls {
			calls = append(calls, object{"id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": call.Arguments}})
			message["tool_calls"] = calls
		}
		messages = append(messages, message)
	}
	body := object{"model": c.name, "messages": messages, "stream": true, "stream_options": object{"include_usage": true}, "max_completion_tokens": req.MaxOutputTokens}
	var tools []object
	for _, t := range req.Tools {
		tools = append(tools, object{"type": "function", "function": object{"name": t.Name, "description": t.Description, "parameters": t.Schema}})
	}
	if tools != nil && !req.NoTools {
		body["tools"] = tools
	}
	if req.Temperature != nil {
		body["temperature"] = *req.Temperature
	}
	return events.Encode(body)
}

type chatChunk struct {
	Choices []struct {
		Delta struct {
			Content string `json:"content"`
			Calls   []struct {
				Index    int         `json:"index"`
				ID       string      `json:"id"`
				Function events.Call `json:"function"`
			} `json:"tool_calls"`
		} `json:"delta"`
		Finish string `json:"finish_reason"`
	} `json:"choices"`
	Usage *struct {
		Input  int64 `json:"prompt_tokens"`
		Output int64 `json:"completion_tokens"`
	} `json:"usage"`
	Error any `json:"error"`
}

func (c *chat) Stream(ctx context.Context, req *Request, onText func(string)) (turn Turn, err error) {
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url+"/chat/completions", bytes.NewReader(c.body(req)))
	if err != nil {
		return turn, errorf(Invalid, "%v", err)
	}
	post.Header.Set("Content-Type", "application/json")
	post.Header.Set("Authorization", "Bearer "+c.key)
	res, err := c.client.Do(post)
	if err != nil {
		return turn, errorf(Broken, "%v", err)
	}
	defer res.Body.Close()
	if res.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(io.LimitReader(res.Body, 2000))
		return turn, errorf(Invalid, "%s: %s", res.Status, text)
	}
	var text strings.Builder
	lines := bufio.NewScanner(res.Body)
	for lines.Buffer(nil, 64<<20); lines.Scan(); {
		data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:"))
		if !ok || string(bytes.TrimSpace(data)) == "[DONE]" {
			continue
		}
		var chunk chatChunk
		if err := events.Decode(data, &chunk); err != nil || chunk.Error != nil {
			return turn, errorf(Broken, "the stream failed: %.500s", data)
		}
		if chunk.Usage != nil {
			turn.Usage = events.Usage{InputTokens: chunk.Usage.Input, OutputTokens: chunk.Usage.Output}
		}
		for _, choice := range chunk.Choices {
			text.WriteString(choice.Delta.Content)
			onText(choice.Delta.Content)
			for _, part := range choice.Delta.Calls {
				if part.Index >= len(turn.Calls) {
					turn.Calls = append(turn.Calls, events.Call{ID: part.ID, Name: part.Function.Name})
				}
				turn.Calls[min(max(part.Index, 0), len(turn.Calls)-1)].Arguments += part.Function.Arguments
			}
			turn.Finish = cmp.Or(choice.Finish, turn.Finish)
		}
	}
	turn.Text = text.String()
	if turn.Finish == "" {
		return turn, errorf(Broken, "the stream ended without a finish reason")
	}
	turn.Finish = cmp.Or(map[string]string{"length": Length, "content_filter": Filter}[turn.Finish], Stop)
	return turn, nil
}
