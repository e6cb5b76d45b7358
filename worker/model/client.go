package model

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"swarm/events"
	"swarm/swarm"
	"swarm/swarm/config"
	"swarm/worker/remote"
)

const (
	connectTimeout = 10 * time.Second
	maxErrorBytes  = 64 << 10
)

type object = map[string]any

// protocol is one way to ask and be answered.
type protocol struct {
	path      string
	keyHeader string
	header    http.Header
	body      func(req *Request, history []Message, q quirk) object
	decoder   func(*draft) decoder
}

// decoder fills a draft from the data of a stream's events.
type decoder interface {
	// event changes nothing if it returns a JSON error.
	event(data []byte) error
	// replay is what must go back with the turn, or nil.
	replay() any
}

var protocols = map[string]protocol{
	config.Chat:      {path: "/chat/completions", body: chatBody, decoder: newChatDecoder},
	config.Responses: {path: "/responses", body: responsesBody, decoder: newResponsesDecoder},
	config.Messages: {
		path: "/v1/messages", keyHeader: "X-Api-Key", header: http.Header{"Anthropic-Version": {"2023-06-01"}},
		body: anthropicBody, decoder: newAnthropicDecoder,
	},
}

func newHTTPClient() *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: connectTimeout}).DialContext, TLSHandshakeTimeout: connectTimeout,
			MaxIdleConnsPerHost: swarm.MaxConcurrency, IdleConnTimeout: 90 * time.Second, DisableCompression: true,
			// Without pings, every retry after a silent network loss would share the dead connection.
			ForceAttemptHTTP2: true, HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		},
		CheckRedirect: remote.SameOrigin,
	}
}

// client calls one model over HTTP.
type client struct {
	*setup
	protocol protocol
	http     *http.Client
	health   *health
	address  string
	header   http.Header // shared by all requests, and never changed
	quirks   quirk

	mu      sync.Mutex
	learned map[string]quirk // by a request's options
}

func newClient(h *http.Client, s *setup, health *health) *client {
	p := protocols[s.Protocol]
	c := &client{setup: s, protocol: p, http: h, health: health, address: s.base.JoinPath(p.path).String(), quirks: s.row.quirks, learned: map[string]quirk{}}
	c.header = http.Header{"Content-Type": {"application/json"}, "Accept": {"text/event-stream"}, "User-Agent": {"swarm"}}
	maps.Copy(c.header, p.header)
	if name := cmp.Or(s.row.keyHeader, p.keyHeader); s.KeySet && name != "" {
		c.header.Set(name, s.key)
	} else if s.KeySet {
		c.header.Set("Authorization", "Bearer "+s.key)
	}
	for _, f := range families {
		if f.catalog == s.row.catalog && slices.ContainsFunc(strings.Split(f.prefixes, "|"), func(p string) bool { return strings.HasPrefix(s.name, p) }) {
			c.quirks |= f.quirks
		}
	}
	return c
}

// Stream makes the call. If the server refuses an optional part of it, the call is made again without.
func (c *client) Stream(ctx context.Context, req *Request, onText func(string)) (Turn, error) {
	// What a server refuses may depend on these, and must not be kept from agents that ask for less.
	options := string(events.Encode([]any{req.Schema, req.ReasoningEffort, req.Temperature}))
	c.mu.Lock()
	q, known := c.learned[options]
	c.mu.Unlock()
	q |= c.quirks

	var changes []string
	var lasting quirk
	for body := c.body(req, q); ; {
		turn, fault := c.call(ctx, req, body, onText)
		if fault == nil {
			if changes != nil {
				turn.Adapted = c.ref + " refused the request, and took it with " + strings.Join(changes, " and ")
			} else if !known && req.Temperature != nil && q.has(noTemperature) {
				turn.Adapted = c.ref + " takes no temperature, so none is sent"
			}
			if turn.Adapted != "" {
				c.mu.Lock()
				c.learned[options] |= lasting
				c.mu.Unlock()
			}
			return turn, nil
		}
		if ctx.Err() != nil {
			return turn, context.Cause(ctx)
		}
		refused := body
		for _, concession := range concessions {
			if fault.said == "" || turn.Spent() || !mentions(fault.said, concession.words) {
				continue
			}
			if body = c.body(req, q|concession.quirk); !bytes.Equal(body, refused) {
				q, changes = q|concession.quirk, append(changes, concession.change)
				if concession.lasting {
					lasting |= concession.quirk
				}
				break
			}
		}
		if bytes.Equal(body, refused) {
			return turn, fault
		}
	}
}

func (c *client) body(req *Request, q quirk) []byte {
	plain := *req
	if q.has(noTemperature) {
		plain.Temperature = nil
	}
	if q.has(noEffort) {
		plain.ReasoningEffort = ""
	}
	// A server that enforces a schema by grammar can then no longer call a tool.
	if q.has(noSchema) || req.Schema["type"] != "object" || len(req.Tools) > 0 && !req.NoTools && !q.has(schemaWithTools) {
		plain.Schema = nil
	}
	body := c.protocol.body(&plain, history(req.Messages, c.ref, q), q)
	body["model"], body["stream"] = c.name, true
	for name, value := range c.extraBody {
		if _, ours := body[name]; !ours {
			body[name] = value
		}
	}
	return events.Encode(body)
}

// call sends one request and reads its reply.
func (c *client) call(ctx context.Context, req *Request, body []byte, onText func(string)) (Turn, *Error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	d := &draft{secrets: c.secrets, onText: onText}
	thinks := c.reasons && c.quirks.has(hidesThinking)
	if req.ReasoningEffort != "" {
		thinks = req.ReasoningEffort != "none"
	}
	w := newWatch(d, req.Idle, thinks || c.quirks.has(slowStart), cancel)
	defer w.stop()

	post, err := http.NewRequestWithContext(ctx, http.MethodPost, c.address, bytes.NewReader(body))
	if err != nil {
		return Turn{}, c.connectionFault(err)
	}
	post.Header = c.header
	res, err := c.http.Do(post)
	if err != nil {
		return Turn{}, cmp.Or(w.fault(c.ref), c.connectionFault(err))
	}
	defer res.Body.Close()
	c.health.answered.Store(true)
	w.body = res.Body
	if to, err := res.Location(); err == nil && res.StatusCode/100 == 3 {
		return Turn{}, errorf(NoAccess, "provider %s at %s redirects to %s, which is not followed; if you trust it, make it the base URL",
			c.Provider, c.URL, c.quote(to.Scheme+"://"+to.Host+to.Path))
	}
	if res.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(io.LimitReader(w, maxErrorBytes)) // the status says enough
		return Turn{}, c.fault(res.StatusCode, res.Header, text)
	}
	dec := c.protocol.decoder(d)
	fault := c.streamFault(readEvents(w, d, dec), d, w)
	turn := d.turn(dec.replay())
	if fault != nil {
		turn.Finish = ""
	}
	return turn, fault
}
