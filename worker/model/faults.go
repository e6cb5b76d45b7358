package model

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"swarm/events"
	"swarm/worker/remote"
)

// Kind says why a call failed. It is logged as the data.reason of a model_fault.
type Kind string

// Kinds that waiting may cure.
const (
	RateLimited Kind = "rate_limit"
	Overloaded  Kind = "server_error"
	Reset       Kind = "connection"  // lost before the reply began
	Unreachable Kind = "unreachable" // no connection was made
)

// Kinds that every later call would meet too.
const (
	BadKey   Kind = "bad_key"
	NoCredit Kind = "no_credit"
	NoAccess Kind = "no_access" // to this model: unknown, forbidden, or out of its daily quota
)

// Kinds that concern one call.
const (
	Broken   Kind = "broken_stream" // cut, silent or garbled
	TooLong  Kind = "too_long"      // the conversation does not fit
	Filtered Kind = "filtered"      // the prompt was blocked
	Invalid  Kind = "invalid"       // trying again will not help
)

// Passing reports whether waiting may help.
func (k Kind) Passing() bool {
	return k == RateLimited || k == Overloaded || k == Reset || k == Unreachable
}

// Error is a failed call. Its text holds no key.
type Error struct {
	Kind       Kind
	Text       string
	RetryAfter time.Duration // if the server named a wait
	Context    int64         // with TooLong, the size that the server named

	said string // by a server that refused the request, in lower case; never shown
}

func (e *Error) Error() string { return e.Text }

func errorf(kind Kind, format string, args ...any) *Error {
	return &Error{Kind: kind, Text: fmt.Sprintf(format, args...)}
}

// faultRule matches a status (0 for any) and any of its words, which | separates.
type faultRule struct {
	status int
	words  string
	kind   Kind
}

// inStream stands for the status of an error inside a 200 that names none.
const inStream = http.StatusOK

// commonFaults is tried in order. Statuses from 500 that no row matches are Overloaded.
var commonFaults = []faultRule{
	{401, "", BadKey},
	{0, "invalid_api_key|api_key_invalid|api key not valid|incorrect api key|pass a valid api key|api key expired|authentication_error", BadKey},
	{402, "", NoCredit},
	{0, "insufficient_quota|enforced_spend_limit_reached|billing_hard_limit|billing_error|credit balance is too low|specified api usage limits|" +
		"exceeded_current_quota_error|arrearage|insufficient balance", NoCredit},
	{429, "perday", NoAccess},
	{429, "request too large", TooLong}, // for a whole minute's tokens
	{429, "", RateLimited},
	{0, "context_length_exceeded|exceeds the context window|maximum context length|prompt is too long|prompt too long|input token count|" +
		"range of input length should be|exceeded model token limit|reduce the length of the messages|too large for model|" +
		"exceed_context_size_error|exceeds the available context size|exceed context limit", TooLong},
	{413, "", TooLong},
	{0, "tool_use_failed", Broken},
	{400, "content_filter|content_policy_violation|data_inspection_failed", Filtered},
	{403, "", NoAccess},
	{0, "model_not_found", NoAccess},
	{404, "", NoAccess},
	{408, "", Overloaded},
	{409, "", Overloaded},
	{498, "", Overloaded},
	{501, "", Invalid},
	{inStream, "rate_limit|rate limit", RateLimited},
	{inStream, "overloaded|server_error|api_error|unavailable", Overloaded},
	{inStream, "invalid_request_error|invalid_prompt", Invalid},
	{inStream, "", Broken},
}

func mentions(text, words string) bool {
	return slices.ContainsFunc(strings.Split(words, "|"), func(word string) bool { return strings.Contains(text, word) })
}

func classify(own []faultRule, status int, said string) Kind {
	for _, rule := range slices.Concat(own, commonFaults) {
		if (rule.status == 0 || rule.status == status) && mentions(said, rule.words) {
			return rule.kind
		}
	}
	if status >= http.StatusInternalServerError {
		return Overloaded
	}
	return Invalid
}

// report is what can be read from the many shapes of an error body.
type report struct {
	message string
	status  int
	wait    time.Duration
}

func readReport(body []byte) report {
	var value any
	if events.Decode(body, &value) != nil {
		return report{message: string(body)}
	}
	var r report
	r.gather(value)
	r.message = cmp.Or(r.message, string(body))
	return r
}

func (r *report) gather(value any) {
	switch v := value.(type) {
	case string:
		r.message = cmp.Or(r.message, v)
	case []any:
		for _, item := range v {
			r.gather(item)
		}
	case object:
		for _, key := range []string{"code", "status_code", "status"} {
			if n, _ := strconv.Atoi(fmt.Sprint(v[key])); n >= 400 && n < 600 {
				r.status = n
			}
		}
		if delay, ok := v["retryDelay"].(string); ok {
			r.wait, _ = time.ParseDuration(delay)
		}
		for _, key := range []string{"error", "message", "detail", "details"} {
			r.gather(v[key])
		}
	}
}

// retryAfter reads the wait that a response asks for, or else when its spent limits are reset.
func retryAfter(h http.Header) time.Duration {
	wait := max(0, remote.ParseWait(h.Get("Retry-After-Ms"), "ms"), remote.ParseWait(h.Get("Retry-After"), "s"))
	if wait > 0 {
		return wait
	}
	for name := range h {
		if name = strings.ToLower(name); strings.Contains(name, "ratelimit") && strings.Contains(name, "remaining") && h.Get(name) == "0" {
			// These name when a limit is whole again; part of it is back sooner.
			wait = max(wait, min(maxBackOff, remote.ParseWait(h.Get(strings.Replace(name, "remaining", "reset", 1)), "")))
		}
	}
	return wait
}

// fault explains an error body, from a response with that status or from inside a stream.
func (c *client) fault(status int, header http.Header, body []byte) *Error {
	r, said := readReport(body), strings.ToLower(string(body))
	where := fmt.Sprintf("HTTP %d", status)
	if status == inStream {
		status, where = cmp.Or(r.status, inStream), "in its stream"
	}
	e := &Error{Kind: classify(c.row.faults, status, said), RetryAfter: cmp.Or(retryAfter(header), max(r.wait, 0))}
	switch retry := header.Get("X-Should-Retry"); {
	case status == http.StatusPaymentRequired && e.RetryAfter > 0, retry == "true" && e.Kind == Invalid:
		e.Kind = RateLimited
	case retry == "false" && e.Kind.Passing():
		e.Kind = Invalid
	}
	if e.Kind == Invalid || status == http.StatusNotFound && strings.Contains(said, "parameter") || status == http.StatusInternalServerError && mentions(said, "schema|grammar|response_format") {
		e.said = said
	}
	if _, size, ok := strings.Cut(said, "maximum context length is "); ok {
		_, _ = fmt.Sscanf(size, "%d", &e.Context)
	}
	e.Text = fmt.Sprintf("%s (%s): %s", c.headline(e.Kind), where, c.quote(r.message))
	return e
}

func (c *client) headline(kind Kind) string {
	key := "the key in " + c.KeyEnv
	if !c.KeySet {
		key = "a call without a key; set " + cmp.Or(c.KeyEnv, "api_key_env in swarm.yaml")
	}
	switch kind {
	case BadKey:
		return fmt.Sprintf("provider %s refused %s", c.Provider, key)
	case NoCredit:
		return fmt.Sprintf("provider %s has no credit for %s", c.Provider, key)
	case NoAccess:
		if !c.KeySet {
			key = "a call without a key"
		}
		return fmt.Sprintf("provider %s at %s does not serve %s for %s", c.Provider, c.URL, c.name, key)
	case RateLimited:
		return c.ref + " is rate limited"
	}
	return c.ref + " failed"
}

// quote makes a server's words fit for a message: no key, one line, not long.
func (c *client) quote(text string) string {
	return cmp.Or(fmt.Sprintf("%.600s", strings.Join(strings.Fields(c.secrets.FromError(text)), " ")), "no reason was given")
}

func (c *client) connectionFault(err error) *Error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok { // it quotes the URL
		err = wrapped.Err
	}
	op, _ := errors.AsType[*net.OpError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	if untrusted || op != nil && op.Op != "read" && op.Op != "write" || mentions(err.Error(), "tls: |TLS handshake|malformed HTTP|HTTPS client") {
		return errorf(Unreachable, "cannot reach provider %s at %s: %s", c.Provider, c.URL, c.quote(err.Error()))
	}
	return errorf(Reset, "the connection to provider %s was lost: %s", c.Provider, c.quote(err.Error()))
}

// streamFault judges a reply once it has been read as far as it goes.
func (c *client) streamFault(err error, d *draft, w *watch) *Error {
	stray, notStream := errors.AsType[notAStream](err)
	switch {
	case d.failure != nil:
		return c.fault(inStream, nil, d.failure)
	case errors.Is(err, errTooLarge):
		return errorf(Invalid, "%s: %v", c.ref, err)
	case errors.Is(err, errGarbled):
		return errorf(Broken, "%s: %s", c.ref, c.quote(err.Error()))
	case d.finish != "": // all that can be missing is the usage
		return c.finishFault(d)
	case notStream:
		return errorf(Invalid, "provider %s at %s did not answer with an event stream; check the base URL. It said: %.200s", c.Provider, c.URL, c.quote(string(stray)))
	case err != nil:
		return cmp.Or(w.fault(c.ref), errorf(Broken, "the stream of %s broke off: %s", c.ref, c.quote(err.Error())))
	}
	return errorf(Broken, "the stream of %s ended without a finish reason", c.ref)
}

func (c *client) finishFault(d *draft) *Error {
	kind := Broken // an unknown reason may mean a cut-off answer
	switch {
	case d.finish == "model_context_window_exceeded" && !d.answering():
		kind = TooLong
	case len(d.calls) == 0 && slices.Contains([]string{"tool_calls", "function_call", "tool_use"}, d.finish):
		return errorf(Broken, "%s stopped to call a tool, but the server sent no call", c.ref) // the text only leads up to it
	case finishOf(d.finish) != "":
		return nil
	case d.finish == "insufficient_system_resource" || d.finish == "network_error":
		kind = Overloaded
	}
	return errorf(kind, "%s ended its answer with the reason %q", c.ref, c.quote(d.finish))
}
