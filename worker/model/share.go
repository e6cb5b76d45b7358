package model

import (
	"context"
	"net/http/httptrace"
	"net/url"
	"os"
	"slices"
	"time"

	"swarm/events"
	"swarm/swarm"
	"swarm/swarm/wire"
)

// This file carries what one call finds out to the calls of other workers, and to those that are still connecting.

// endpointOf tells servers apart. A loopback address is another one on each machine.
func endpointOf(base *url.URL) string {
	if !wire.IsLoopback(base.Hostname()) {
		return base.String()
	}
	machine, _ := os.Hostname()
	return machine + " " + base.String()
}

// mark lets workers compare a secret. It is too short to give that away, and differs from run to run.
func mark(run, secret string) string { return events.Hash([]byte(run + "\n" + secret))[:8] }

func (m *Model) account(run string) string { return mark(run, m.endpoint+"\n"+m.key) }

// Refusal is why the run can call none of models from this worker, or nil.
func Refusal(models []*Model, run string) error {
	if len(models) == 0 || slices.ContainsFunc(models, func(m *Model) bool { return m.health.denial(run, m) == nil }) {
		return nil
	}
	return NewRoute(models, run).denials()
}

// deny has the run make no further call to m or, with all, to its provider, on any worker with this key.
func (r *Route) deny(m *Model, all bool, cause *Error, d time.Duration) {
	subject := swarm.Subject{Provider: m.Provider, Account: m.account(r.run)}
	if all {
		m.health.deny(r.run, nil, cause, d)
	} else {
		m.health.deny(r.run, m, cause, d)
		subject.Model = m.Name
	}
	r.share(subject, cause, d)
}

func (r *Route) share(subject swarm.Subject, cause *Error, d time.Duration) {
	r.found = append(r.found, swarm.Trouble{Subject: subject, Reason: string(cause.Kind), Text: cause.Text, LeftS: d.Seconds()})
}

// Found returns, once, what the run's other workers should know.
func (r *Route) Found() []swarm.Trouble {
	found := r.found
	r.found = nil
	return found
}

// Heed takes in what another worker has found out, if it concerns m.
func (m *Model) Heed(run string, t swarm.Trouble) {
	h, cause, left := m.health, &Error{Kind: Kind(t.Reason), Text: t.Text}, swarm.Seconds(t.LeftS)
	switch now := time.Now(); {
	case t.Provider != m.Provider:
	case t.Endpoint == mark(run, m.endpoint):
		h.hear(t.Model, &pause{cause: cause, at: now.Add(-swarm.Seconds(t.AgeS)), until: now.Add(left)})
	case t.Account != m.account(run):
	case t.Model == "":
		h.deny(run, nil, cause, left)
	case t.Model == m.Name:
		h.deny(run, m, cause, left)
	}
}

// Call is m.Stream, but sends nothing if the provider refuses the run before the call has a connection.
func (r *Route) Call(ctx context.Context, m *Model, req *Request, onText func(string)) (Turn, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	connected := m.health.onDenial(r.run, cancel)
	defer connected()
	return m.Stream(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected() }}), req, onText)
}
