package model

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"swarm/events"
	"swarm/swarm/config"
	"swarm/worker/remote"
)

func calls(fragments ...string) string {
	for i, f := range fragments {
		fragments[i] = delta(`"tool_calls":[` + f + `]`)
	}
	return sse(append(fragments, finish("stop"))...)
}

const (
	thinkingStream = `data: {"type":"message_start","message":{"usage":{"input_tokens":10,"cache_read_input_tokens":100,"cache_creation_input_tokens":20,"output_tokens":1}}}
data: {"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":"","signature":""}}
data: {"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"SIG"}}
data: {"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"t1","name":"weather","input":{}}}
data: {"type":"content_block_delta","index":1,"delta":{"type":"input_json_delta","partial_json":""}}
data: {"type":"content_block_stop","index":1}
data: {"type":"content_block_start","index":2,"content_block":{"type":"redacted_thinking","data":"SEALED"}}
data: {"type":"content_block_start","index":3,"content_block":{"type":"text","text":"Looking."}}
data: {"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":9}}
data: {"type":"message_stop"}
`
	sealedStream = `data: {"type":"response.completed","response":{"usage":{"input_tokens":7,"output_tokens":3,"input_tokens_details":{"cached_tokens":4}},"output":[
data: {"type":"reasoning","id":"rs_1","encrypted_content":"SEALED","summary":[]},
data: {"type":"function_call","id":"fc_1","call_id":"c1","name":"weather","arguments":"{}"}]}}

`
)

func TestStreams(t *testing.T) {
	type list = []events.Call
	two := list{{Name: "a", Arguments: `{"x":1}`}, {Name: "a", Arguments: `{"x":2}`}}
	for name, c := range map[string]struct {
		ref, stream string
		want        Turn
		kind        Kind
	}{
		"CRLF, a BOM and comments": {stream: "\ufeffdata:" + say("hi") + "\r\n\r\n: ping\r\n\r\ndata: " + finish("STOP"), want: Turn{Text: "hi", Finish: Stop}},
		"a whole reply": {
			stream: "{\n \"choices\": [{\"message\": {\"content\": \"hi\"}, \"finish_reason\": \"stop\"}]\n}", want: Turn{Text: "hi", Finish: Stop},
		},
		"think block":          {stream: sse(say("\n<thi"), say("nk>hm</th"), say("ink>\n\nYes <think>"), finish("stop")), want: Turn{Text: "Yes <think>", Reasoning: "hm", Finish: Stop}},
		"think block, cut off": {stream: sse(say("<think>hm"), finish("length")), want: Turn{Reasoning: "hm", Finish: Length}},
		"no think block":       {stream: sse(say(" <th"), finish("stop")), want: Turn{Text: " <th", Finish: Stop}},
		"thinking parts": {
			stream: sse(delta(`"content":[{"type":"thinking","thinking":[{"type":"text","text":"hm"}]},{"type":"text","text":"hi"}]`), finish("stop")),
			want:   Turn{Text: "hi", Reasoning: "hm", Finish: Stop},
		},
		"both reasoning fields": {stream: sse(delta(`"reasoning":"hm","reasoning_content":"hm"`), finish("stop")), want: Turn{Reasoning: "hm", Finish: Stop}},
		"calls without index or id": {
			stream: calls(`{"function":{"name":"a","arguments":"{\"x\""}}`, `{"function":{"arguments":":1}"}}`, `{}`, `{"function":{"name":"a","arguments":{"x":2}}}`),
			want:   Turn{Calls: two, Finish: Stop},
		},
		"calls all at index 0": {
			stream: calls(`{"index":0,"id":"1","function":{"name":"a"}}`, `{"index":0,"id":"2","function":{"name":"a","arguments":"{}"}}`),
			want:   Turn{Calls: list{{ID: "1", Name: "a", Arguments: "{}"}, {ID: "2", Name: "a", Arguments: "{}"}}, Finish: Stop},
		},
		"interleaved calls that repeat their name": {
			stream: calls(`{"index":7,"function":{"name":"a","arguments":"{\"x\""}}`, `{"index":2,"function":{"name":"a","arguments":"{\"x\":2}"}}`, `{"index":7,"function":{"name":"a","arguments":":1}"}}`),
			want:   Turn{Calls: two, Finish: Stop},
		},
		"usage is taken, not summed": {
			stream: sse(`{"usage":{"prompt_tokens":5,"completion_tokens":1}}`, finish("stop"), `{"usage":{"prompt_tokens":5,"completion_tokens":2,"total_tokens":9,"prompt_cache_hit_tokens":3,"cost":0.5}}`),
			want:   Turn{Finish: Stop, Usage: events.Usage{InputTokens: 5, OutputTokens: 4, CachedTokens: 3, USD: new(0.5)}},
		},
		"stop after length":       {stream: sse(finish("length"), finish("stop")), want: Turn{Finish: Length}},
		"safety":                  {stream: sse(finish("SAFETY")), want: Turn{Finish: Filter}},
		"refusal":                 {stream: sse(delta(`"refusal":"no"`), finish("stop")), want: Turn{Text: "no", Finish: Filter}},
		"cut in the usage":        {stream: sse(finish("stop")) + `data: {"usa`, want: Turn{Finish: Stop}},
		"cut":                     {stream: sse(say("hi"), "[DONE]"), want: Turn{Text: "hi"}, kind: Broken},
		"a lost piece":            {stream: sse(say("hi"), `{"choi`, finish("stop")), want: Turn{Text: "hi"}, kind: Broken},
		"an unknown reason":       {stream: sse(finish("abort")), kind: Broken},
		"no resources":            {stream: sse(finish("insufficient_system_resource")), kind: Overloaded},
		"error after the finish":  {stream: sse(finish("stop"), `{"error":{"code":502,"message":"gone"}}`), kind: Overloaded},
		"error line":              {stream: "error: {\"message\":\"oops\"}\n\n", kind: Broken},
		"error as the whole body": {stream: `{"error":{"code":429,"message":"slow"}}`, kind: RateLimited},
		"a web page":              {stream: "<html>\n<p>Welcome</p>\n", kind: Invalid},
		"too many calls":          {stream: strings.Repeat(sse(delta(`"tool_calls":[{"function":{"name":"a"}},{"function":{"name":"b"}}]`)), maxCalls), kind: Invalid},

		"anthropic": {ref: "anthropic/m", stream: thinkingStream, want: Turn{
			Text: "Looking.", Calls: list{{ID: "t1", Name: "weather", Arguments: "{}"}}, Finish: Stop,
			Usage: events.Usage{InputTokens: 130, OutputTokens: 9, CachedTokens: 100, CacheWriteTokens: 20},
		}},
		"anthropic, cut":        {ref: "anthropic/m", stream: sse(`{"type":"message_delta","delta":{"stop_reason":"end_turn"}}`), kind: Broken},
		"anthropic, overloaded": {ref: "anthropic/m", stream: sse(`{"type":"error","error":{"type":"overloaded_error"}}`), kind: Overloaded},
		"responses": {ref: "openai/m", stream: sealedStream, want: Turn{
			Calls: list{{ID: "c1", Name: "weather", Arguments: "{}"}}, Finish: Stop, Usage: events.Usage{InputTokens: 7, OutputTokens: 3, CachedTokens: 4},
		}},
		"responses, incomplete": {
			ref: "openai/m", stream: sse(`{"type":"response.incomplete","response":{"incomplete_details":{"reason":"max_output_tokens"}}}`), want: Turn{Finish: Length},
		},
		"responses, no credit": {ref: "openai/m", stream: sse(`{"type":"error","error":{"code":"insufficient_quota"}}`), kind: NoCredit},
		"responses, failed":    {ref: "openai/m", stream: sse(`{"type":"response.failed","response":{"error":{"code":"server_error"}}}`), kind: Overloaded},
	} {
		t.Run(name, func(t *testing.T) {
			if c.ref == "" {
				c.ref = "other/m"
			}
			turn, fault := ask(t, play(t, c.stream).model(t, c.ref), question())
			if (fault == nil) != (c.kind == "") || fault != nil && fault.Kind != c.kind {
				t.Fatalf("fault %#v, want kind %q", fault, c.kind)
			}
			if turn.Replay = nil; c.kind != Invalid && !reflect.DeepEqual(turn, c.want) {
				t.Errorf("got %s\nwant %s", events.Encode(turn), events.Encode(c.want))
			}
		})
	}
}

func TestEndlessRepliesAreRefused(t *testing.T) {
	for name, piece := range map[string]string{"line": strings.Repeat("x", 1<<20), "text": sse(say(strings.Repeat("x", 1<<20)))} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, func(w http.ResponseWriter, _ *http.Request, _ string) {
				for err := error(nil); err == nil; {
					_, err = io.WriteString(w, piece)
				}
			})
			_, fault := ask(t, s.model(t, "other/m"), question())
			holds(t, fault.Text, "passed a limit")
		})
	}
}

// piped answers every request from a pipe, so that a test can run on a fake clock.
type piped func(w io.Writer)

func (p piped) RoundTrip(r *http.Request) (*http.Response, error) {
	body, w := io.Pipe()
	go func() {
		p(w)
		<-r.Context().Done()
	}()
	go func() {
		<-r.Context().Done()
		w.CloseWithError(r.Context().Err())
	}()
	return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
}

func TestIdleLimit(t *testing.T) {
	pings := func(ping string, n int) piped {
		return func(w io.Writer) {
			for range n {
				time.Sleep(40 * time.Second)
				fmt.Fprint(w, ping)
			}
			fmt.Fprint(w, sse(finish("stop"), "[DONE]"))
		}
	}
	for name, c := range map[string]struct {
		effort string
		server piped
		after  time.Duration // when it is cut; zero if it is not
	}{
		"silence":                      {server: func(io.Writer) {}, after: time.Minute},
		"silent thinking":              {effort: "high", server: func(io.Writer) {}, after: 5 * time.Minute},
		"silence once the answer runs": {effort: "high", server: func(w io.Writer) { fmt.Fprint(w, sse(say("hi"))) }, after: time.Minute},
		"a queue":                      {server: pings(": keep-alive\n\n", 6)},
		"only comments":                {server: pings(": keep-alive\n\n", 20), after: 5 * time.Minute},
		"only empty deltas":            {server: pings(sse(say("")), 20), after: 5 * time.Minute},
		"a slow answer":                {server: pings(sse(say("a")), 20)},
		"no usage after the finish":    {server: func(w io.Writer) { fmt.Fprint(w, sse(finish("stop"))) }},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				registry := NewRegistry(&config.Config{Providers: map[string]config.Provider{"p": {BaseURL: "http://127.0.0.1"}}})
				registry.http.Transport = c.server
				m, _ := registry.Get("p/m")
				req, began := question(), time.Now()
				req.ReasoningEffort = c.effort
				_, fault := ask(t, m, req)
				if took := time.Since(began); (fault != nil) != (c.after > 0) || fault != nil && (fault.Kind != Broken || took != c.after) {
					t.Errorf("after %s: %v", took, fault)
				}
				time.Sleep(time.Hour) // until the server has ended
			})
		})
	}
}

func TestTextDoesNotDependOnHowItIsSplit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{" ", "\n", thinkOpen, thinkClose, "<", "s", "é", testKey, testKey[:9]})).Draw(t, "pieces"), "")
		var streamed strings.Builder
		hidden := remote.SecretsOf(testKey, &url.URL{})
		whole, split := &draft{secrets: hidden, onText: func(string) {}}, &draft{secrets: hidden, onText: func(s string) { streamed.WriteString(s) }}
		whole.addText(text)
		for text != "" {
			n := rapid.IntRange(1, len(text)).Draw(t, "bytes")
			split.addText(text[:n])
			text = text[n:]
		}
		want, got := whole.turn(nil), split.turn(nil)
		if !reflect.DeepEqual(got, want) || streamed.String() != want.Text || strings.Contains(got.Text+got.Reasoning, testKey) {
			t.Fatalf("got %+v, streamed %q, want %+v", got, streamed.String(), want)
		}
	})
}

// FuzzStream requires that whatever a server sends can be journaled and sent back.
func FuzzStream(f *testing.F) {
	f.Add(thinkingStream)
	f.Add(sealedStream)
	f.Add(calls(`{"id":"1","function":{"name":"a","arguments":"{"},"extra_content":{"google":{}}}`))
	f.Add(sse(delta(`"content":"<think>a</think>b","reasoning_details":[{"type":"reasoning.text","text":"a"}]`), `{"error":{"code":429,"details":[{"retryDelay":"1s"}]}}`))
	f.Fuzz(func(t *testing.T, stream string) {
		readReport([]byte(stream))
		for _, p := range protocols {
			d := &draft{onText: func(string) {}}
			dec := p.decoder(d)
			_ = readEvents(iotest.HalfReader(strings.NewReader(stream)), d, dec)
			req := follow(t, question(), "m", d.turn(dec.replay()))
			if _, err := events.Marshal(p.body(req, history(req.Messages, "m", 0), 0)); err != nil {
				t.Fatal(err)
			}
		}
	})
}
