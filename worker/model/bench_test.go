package model

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"swarm/swarm/config"
)

func cpuTime() time.Duration {
	var u syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &u) // it fails only for a bad argument
	return time.Duration(u.Utime.Nano() + u.Stime.Nano())
}

// BenchmarkStreams is 1,000 streams at once, of 100 chunks each, against the least
// that a client can do with the standard library. Both include the server's cost.
func BenchmarkStreams(b *testing.B) {
	const streams, chunks = 1000, 100
	chunk := []byte(sse(`{"id":"chatcmpl-123","object":"chat.completion.chunk","created":1700000000,"model":"m","choices":[{"index":0,"delta":{"content":"word "},"finish_reason":null}]}`))
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		for range chunks {
			_, _ = w.Write(chunk)
			w.(http.Flusher).Flush()
			time.Sleep(time.Millisecond)
		}
		_, _ = io.WriteString(w, sse(finish("stop"), "[DONE]"))
	}))
	defer s.Close()
	m, err := NewRegistry(&config.Config{Providers: map[string]config.Provider{"p": {BaseURL: s.URL}}}).Get("p/m")
	if err != nil {
		b.Fatal(err)
	}
	bare := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: streams}}
	run := func(name string, stream func() (string, error)) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			before := cpuTime()
			for b.Loop() {
				var all sync.WaitGroup
				for range streams {
					all.Go(func() {
						if text, err := stream(); err != nil || len(text) != 5*chunks {
							b.Error(text, err)
						}
					})
				}
				all.Wait()
			}
			b.ReportMetric(float64((cpuTime()-before).Milliseconds())/float64(b.N), "cpu-ms/op")
		})
	}
	run("bare", func() (string, error) { return bareStream(bare, s.URL) })
	run("swarm", func() (string, error) {
		turn, err := m.Stream(b.Context(), question(), func(string) {})
		return turn.Text, err
	})
}

func bareStream(client *http.Client, url string) (string, error) {
	res, err := client.Post(url, "application/json", strings.NewReader("{}"))
	if err != nil {
		return "", err
	}
	defer res.Body.Close()
	var text strings.Builder
	for lines := bufio.NewScanner(res.Body); lines.Scan(); {
		var chunk struct {
			Choices []struct{ Delta struct{ Content string } }
		}
		if data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data: ")); ok && json.Unmarshal(data, &chunk) == nil {
			text.WriteString(chunk.Choices[0].Delta.Content)
		}
	}
	return text.String(), nil
}

// BenchmarkFirstLookup is what prices and the table of providers add to a run.
func BenchmarkFirstLookup(b *testing.B) {
	for b.Loop() {
		NewRegistry(&config.Config{}).Facts("openrouter/openai/gpt-5")
	}
}

func TestConnectionsAreReused(t *testing.T) {
	var opened atomic.Int32
	s := &server{Server: httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, okStream(r.URL.Path))
		w.(http.Flusher).Flush() // the body ends after the last event
	}))}
	s.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			opened.Add(1)
		}
	}
	s.Start()
	defer s.Close()
	m := s.model(t, "other/m")
	for range 30 {
		answer(t, m, question())
	}
	if opened.Load() > 10 { // a busy machine may cost a few
		t.Errorf("30 calls opened %d connections", opened.Load())
	}
}
