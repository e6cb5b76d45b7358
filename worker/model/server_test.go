package model

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"swarm/events"
	"swarm/swarm/config"
)

const testKey = "sk-test-4f9Qz7Lm2Xw8Rt5Bv1Nc6Hy3"

// server stands in for a provider, and keeps what it was sent.
type server struct {
	*httptest.Server
	mu       sync.Mutex
	bodies   []string
	requests []*http.Request
}

func serve(t testing.TB, answer func(w http.ResponseWriter, r *http.Request, body string)) *server {
	s := &server{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		s.bodies, s.requests = append(s.bodies, string(body)), append(s.requests, r)
		s.mu.Unlock()
		answer(w, r, string(body))
	}))
	t.Cleanup(s.Close)
	return s
}

func play(t testing.TB, stream string) *server {
	return serve(t, func(w http.ResponseWriter, _ *http.Request, _ string) { _, _ = io.WriteString(w, stream) })
}

func (s *server) sent() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.bodies)
}

func (s *server) last() string { return s.sent()[len(s.sent())-1] }

// model is a built-in provider's, moved to the server. "other" is any compatible server.
func (s *server) model(t testing.TB, ref string) *Model {
	name, _, _ := strings.Cut(ref, "/")
	t.Setenv("TEST_KEY", testKey)
	t.Setenv("OPENAI_BASE_URL", "")
	t.Setenv("ANTHROPIC_BASE_URL", "")
	row := builtIn()[name]
	for _, variable := range row.urlEnv {
		t.Setenv(variable, "")
	}
	registry := NewRegistry(&config.Config{Providers: map[string]config.Provider{name: {BaseURL: s.URL, KeyEnv: "TEST_KEY", Protocol: row.protocol}}})
	t.Cleanup(registry.Close)
	m, err := registry.Get(ref)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func question() *Request {
	return &Request{System: "Be brief.", Messages: []Message{{Role: User, Text: "Weather?"}}, MaxOutputTokens: 8000, Idle: time.Minute}
}

func withTools(req *Request) *Request {
	req.Tools = []ToolSpec{{Name: "weather", Description: "Looks outside.", Schema: []byte(`{"type":"object"}`)}}
	return req
}

// ask also requires that the streamed text is the turn's.
func ask(t testing.TB, m *Model, req *Request) (Turn, *Error) {
	t.Helper()
	var streamed strings.Builder
	turn, err := m.Stream(t.Context(), req, func(text string) { streamed.WriteString(text) })
	if streamed.String() != turn.Text {
		t.Errorf("streamed %.200q, but the turn has %.200q", streamed.String(), turn.Text)
	}
	fault, ok := errors.AsType[*Error](err)
	if err != nil && !ok {
		t.Fatal(err)
	}
	return turn, fault
}

func answer(t testing.TB, m *Model, req *Request) Turn {
	t.Helper()
	turn, fault := ask(t, m, req)
	if fault != nil {
		t.Fatal(fault)
	}
	return turn
}

// follow adds a turn, as it comes back from the journal, and its results.
func follow(t testing.TB, req *Request, by string, turn Turn) *Request {
	var body events.Body
	if err := events.Decode(events.Encode(events.Body{Text: turn.Text, Reasoning: turn.Reasoning, Calls: turn.Calls, Replay: turn.Replay}), &body); err != nil {
		t.Fatal(err)
	}
	next := *req
	next.Messages = append(slices.Clone(req.Messages), Message{Role: Assistant, Model: by, Text: body.Text, Reasoning: body.Reasoning, Calls: body.Calls, Replay: body.Replay})
	for _, call := range turn.Calls {
		next.Messages = append(next.Messages, Message{Role: Tool, CallID: call.ID, Text: "sunny"})
	}
	return &next
}

func sse(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }

func delta(fields string) string { return `{"choices":[{"delta":{` + fields + `}}]}` }

func say(text string) string { return delta(`"content":` + string(events.Encode(text))) }

func finish(reason string) string { return `{"choices":[{"finish_reason":"` + reason + `"}]}` }

// okStream is a short answer in the protocol that a request's path asks for.
func okStream(path string) string {
	switch {
	case strings.HasSuffix(path, "/messages"):
		return sse(`{"type":"content_block_delta","index":0,"delta":{"text":"ok"}}`, `{"type":"message_delta","delta":{"stop_reason":"end_turn"}}`, `{"type":"message_stop"}`)
	case strings.HasSuffix(path, "/responses"):
		return sse(`{"type":"response.output_text.delta","delta":"ok"}`, `{"type":"response.completed","response":{}}`)
	}
	return sse(say("ok"), finish("stop"), "[DONE]")
}

func serveOK(t testing.TB) *server {
	return serve(t, func(w http.ResponseWriter, r *http.Request, _ string) { _, _ = io.WriteString(w, okStream(r.URL.Path)) })
}

// holds requires each piece in text, and of one that starts with ! its absence.
func holds(t testing.TB, text string, pieces ...string) {
	t.Helper()
	for _, piece := range pieces {
		if rest, absent := strings.CutPrefix(piece, "!"); strings.Contains(text, rest) == absent {
			t.Errorf("want %s in:\n%.3000s", piece, text)
		}
	}
}
