package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"
)

const (
	orderStart = "ORDER "
	orderForm  = orderStart + "%s delay %d chunks %d gap %d inputs %d ."
	answerMark = "ANSWER-"
	chunkForm  = `data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"bench","choices":[%s]%s}` + "\n\n"
)

// server streams Chat Completions. It counts only the calls that carry their
// upstream results, so that no contender can win by skipping work.
type server struct{ calls atomic.Int64 }

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var id string
	var delay, chunks, gap, inputs int
	order := body[max(0, bytes.LastIndex(body, []byte(orderStart))):]
	if _, err := fmt.Sscanf(string(order), orderForm, &id, &delay, &chunks, &gap, &inputs); err != nil || bytes.Count(body, []byte(answerMark)) != inputs {
		http.Error(w, "the call lacks its order or its upstream results", http.StatusBadRequest)
		return
	}
	s.calls.Add(1)
	time.Sleep(time.Duration(delay) * time.Millisecond)
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, chunkForm, `{"index":0,"delta":{"role":"assistant","content":"`+answerMark+id+`"},"finish_reason":null}`, "")
	word := fmt.Appendf(nil, chunkForm, `{"index":0,"delta":{"content":" word"},"finish_reason":null}`, "")
	for range chunks - 1 {
		w.(http.Flusher).Flush()
		time.Sleep(time.Duration(gap) * time.Millisecond)
		_, _ = w.Write(word) // a client that left is caught by its exit status
	}
	fmt.Fprintf(w, chunkForm, `{"index":0,"delta":{},"finish_reason":"stop"}`, "")
	fmt.Fprintf(w, chunkForm, "", fmt.Sprintf(`,"usage":{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d}`, len(body)/4, chunks, len(body)/4+chunks))
	fmt.Fprint(w, "data: [DONE]\n\n")
}
