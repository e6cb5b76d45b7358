package swarmtest

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"swarm/events"
)

// Model is a streaming Chat Completions server on loopback.
type Model struct {
	*httptest.Server
	mu    sync.Mutex
	calls []*Call
}

// Call is a request that the server got.
type Call struct {
	Model    string `json:"model"`
	Messages []struct {
		Role    string `json:"role"`
		Content string `json:"content"`
	} `json:"messages"`
	Tools []struct {
		Function struct {
			Name string `json:"name"`
		} `json:"function"`
	} `json:"tools"`
	MaxTokens           int `json:"max_tokens"`
	MaxCompletionTokens int `json:"max_completion_tokens"`

	Raw     string          `json:"-"`
	Header  http.Header     `json:"-"`
	Context context.Context `json:"-"` // ends when the client goes away
}

// Prompt is the last line of the first user message: the task's own words.
func (c *Call) Prompt() string {
	text := c.Messages[1].Content
	return text[strings.LastIndexByte(text, '\n')+1:]
}

// Last is the newest message.
func (c *Call) Last() string { return c.Messages[len(c.Messages)-1].Content }

// Turn counts from 0.
func (c *Call) Turn() int {
	turn := 0
	for _, m := range c.Messages {
		if m.Role == "assistant" {
			turn++
		}
	}
	return turn
}

// Limit is the most output that the call allows.
func (c *Call) Limit() int { return cmp.Or(c.MaxCompletionTokens, c.MaxTokens) }

// Reply is what the server answers.
type Reply struct {
	Text          string
	Calls         []events.Call
	Finish        string // default: stop, or tool_calls
	Cut           bool   // end the stream without a finish reason
	Input, Output int    // tokens reported; default 10 and 5

	Status int // if set, Text is the body of an HTTP error
	Header http.Header
}

// Tool is a reply that makes one call. Arguments are key, value, key, value.
func Tool(name string, arguments ...any) Reply { return Reply{}.And(name, arguments...) }

// And adds a tool call.
func (r Reply) And(name string, arguments ...any) Reply {
	fields := map[string]any{}
	for pair := range slices.Chunk(arguments, 2) {
		fields[pair[0].(string)] = pair[1]
	}
	r.Calls = append(r.Calls, events.Call{ID: fmt.Sprintf("call_%d", len(r.Calls)+1), Name: name, Arguments: string(events.Encode(fields))})
	return r
}

// Play gives each conversation these turns, and from then on what last makes of the call.
func Play(turns []Reply, last func(*Call) string) func(*Call) Reply {
	return func(c *Call) Reply {
		if c.Turn() < len(turns) {
			return turns[c.Turn()]
		}
		return Reply{Text: last(c)}
	}
}

// NewModel serves answer until the test ends. answer may block on Call.Context.
func NewModel(t testing.TB, answer func(*Call) Reply) *Model {
	m := &Model{}
	m.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		call := &Call{Raw: string(body), Header: r.Header, Context: r.Context()}
		if err != nil || events.Decode(body, call) != nil {
			http.Error(w, "bad request", http.StatusBadRequest)
			return
		}
		m.mu.Lock()
		m.calls = append(m.calls, call)
		m.mu.Unlock()
		answer(call).write(w)
	}))
	t.Cleanup(func() {
		m.CloseClientConnections()
		m.Close()
	})
	return m
}

// Calls lists the requests so far.
func (m *Model) Calls() []*Call {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.calls)
}

// Forget drops the requests so far, for a test that watches memory.
func (m *Model) Forget() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.calls = nil
}

func (r Reply) write(w http.ResponseWriter) {
	maps.Copy(w.Header(), r.Header)
	if r.Status != 0 {
		http.Error(w, r.Text, r.Status)
		return
	}
	type object = map[string]any
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(choice object) {
		fmt.Fprintf(w, "data: %s\n\n", events.Encode(object{"choices": []object{choice}}))
	}
	send(object{"delta": object{"role": "assistant", "content": r.Text}})
	finish := "stop"
	for i, call := range r.Calls {
		finish = "tool_calls"
		send(object{"delta": object{"tool_calls": []object{{"index": i, "id": call.ID, "function": object{"name": call.Name, "arguments": call.Arguments}}}}})
	}
	if r.Cut {
		return
	}
	send(object{"delta": object{}, "finish_reason": cmp.Or(r.Finish, finish)})
	usage := object{"prompt_tokens": cmp.Or(r.Input, 10), "completion_tokens": cmp.Or(r.Output, 5)}
	fmt.Fprintf(w, "data: %s\n\ndata: [DONE]\n\n", events.Encode(object{"choices": []object{}, "usage": usage}))
}
