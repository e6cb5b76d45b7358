package model

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestFaultKinds(t *testing.T) {
	for _, c := range []struct {
		provider string
		status   int
		body     string
		header   string
		kind     Kind
		wait     time.Duration
	}{
		{"openai", 429, `{"error":{"code":"rate_limit_exceeded"}}`, "Retry-After: 1.5|Retry-After-Ms: 0", RateLimited, 1500 * time.Millisecond},
		{"openai", 429, ``, "X-Ratelimit-Remaining-Tokens: 0|X-Ratelimit-Reset-Tokens: 12ms|X-Ratelimit-Reset-Requests: 9s", RateLimited, 12 * time.Millisecond},
		{"openai", 429, `{"error":{"message":"You exceeded your current quota","code":"insufficient_quota"}}`, "", NoCredit, 0},
		{"qwen", 429, `{"error":{"message":"You exceeded your current quota","code":"insufficient_quota"}}`, "", RateLimited, 0},
		{"qwen", 400, `{"error":{"code":"Arrearage"}}`, "", NoCredit, 0},
		{"gemini", 429, `[{"error":{"code":429,"details":[{"violations":[{"quotaId":"RequestsPerMinute"}]},{"retryDelay":"48.5s"}]}}]`, "", RateLimited, 48500 * time.Millisecond},
		{"gemini", 429, `[{"error":{"details":[{"violations":[{"quotaId":"RequestsPerDay"}]}]}}]`, "", NoAccess, 0},
		{"gemini", 400, `[{"error":{"message":"API key not valid."}}]`, "", BadKey, 0},
		{"other", 400, `{"error":"Incorrect API key provided"}`, "", BadKey, 0},
		{"anthropic", 529, `{"error":{"type":"overloaded_error"}}`, "", Overloaded, 0},
		{"anthropic", 429, `{"error":{"details":{"error_code":"enforced_spend_limit_reached"}}}`, "", NoCredit, 0},
		{"anthropic", 400, `{"error":{"message":"Your credit balance is too low"}}`, "", NoCredit, 0},
		{"anthropic", 400, `{"error":{"message":"prompt is too long: 9 > 8"}}`, "", TooLong, 0},
		{"glm", 429, `{"error":{"code":"1113"}}`, "", NoCredit, 0},
		{"deepseek", 402, ``, "", NoCredit, 0},
		{"openrouter", 402, ``, "Retry-After: 2", RateLimited, 2 * time.Second},
		{"openrouter", 403, `{"error":{"message":"Your input was flagged"}}`, "", Filtered, 0},
		{"azure", 400, `{"error":{"code":"content_filter"}}`, "", Filtered, 0},
		{"groq", 498, ``, "", Overloaded, 0},
		{"llamacpp", 500, `{"error":{"type":"exceed_context_size_error"}}`, "", TooLong, 0},
		{"other", 503, `<html>`, "Retry-After: Mon, 02 Jan 2006 15:04:05 GMT", Overloaded, 0},
		{"other", 500, ``, "X-Should-Retry: false", Invalid, 0},
		{"other", 404, ``, "", NoAccess, 0},
		{"other", 400, `{}`, "", Invalid, 0},
	} {
		s := serve(t, func(w http.ResponseWriter, _ *http.Request, _ string) {
			for line := range strings.SplitSeq(c.header, "|") {
				if name, value, ok := strings.Cut(line, ": "); ok {
					w.Header().Set(name, value)
				}
			}
			http.Error(w, c.body, c.status)
		})
		_, fault := ask(t, s.model(t, c.provider+"/m"), question())
		if fault.Kind != c.kind || fault.RetryAfter != c.wait || len(s.sent()) != 1 {
			t.Errorf("%v: got %#v after %d requests", c, fault, len(s.sent()))
		}
	}
}

func TestRetryAfterAsADate(t *testing.T) {
	if wait := retryAfter(http.Header{"Retry-After": {time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)}}); wait < 50*time.Minute || wait > time.Hour {
		t.Error(wait)
	}
}

func TestConnectionFaults(t *testing.T) {
	s := serve(t, func(http.ResponseWriter, *http.Request, string) { panic(http.ErrAbortHandler) })
	m := s.model(t, "other/m")
	if _, fault := ask(t, m, question()); fault.Kind != Reset {
		t.Errorf("%#v", fault)
	}
	s.URL = strings.Replace(s.URL, "http:", "https:", 1)
	if _, fault := ask(t, s.model(t, "other/m"), question()); fault.Kind != Unreachable {
		t.Errorf("%#v", fault)
	}
}

func TestARefusedConnectionIsUnreachable(t *testing.T) {
	// A port that is bound and does not listen refuses, and can be nobody else's.
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer syscall.Close(socket)
	if err := syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}); err != nil {
		t.Fatal(err)
	}
	bound, err := syscall.Getsockname(socket)
	if err != nil {
		t.Fatal(err)
	}
	s := &server{Server: &httptest.Server{URL: fmt.Sprintf("http://127.0.0.1:%d/v1?key=%s", bound.(*syscall.SockaddrInet4).Port, testKey)}}
	_, fault := ask(t, s.model(t, "other/m"), question())
	if holds(t, fault.Text, "cannot reach provider other", "!"+testKey); fault.Kind != Unreachable {
		t.Errorf("%#v", fault)
	}
}

func TestRedirectsStayWithTheOrigin(t *testing.T) {
	elsewhere := serveOK(t)
	s := serve(t, func(w http.ResponseWriter, r *http.Request, _ string) {
		switch r.URL.Path {
		case "/v1/messages":
			http.Redirect(w, r, elsewhere.URL+"/?key="+testKey, http.StatusTemporaryRedirect)
		case "/chat/completions":
			http.Redirect(w, r, "/moved", http.StatusPermanentRedirect)
		default:
			_, _ = io.WriteString(w, okStream(""))
		}
	})
	answer(t, s.model(t, "other/m"), question())
	_, fault := ask(t, s.model(t, "anthropic/m"), question())
	if holds(t, fault.Text, "redirects to "+elsewhere.URL, "!"+testKey); len(elsewhere.sent()) > 0 {
		t.Error("the redirect was followed")
	}
}
