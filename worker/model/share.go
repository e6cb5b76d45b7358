package model

import (
	"context"
	"net/http/httptrace"
	"time"

	"swarm/events"
	"swarm/swarm"
)

// This file carries what one call finds out to the calls of other workers, and to those that are still connecting.

// account tells workers that use the same key at the same endpoint from those that do not.
// It is too short to give the key away, and differs from run to run.
func (m *Model) account(run string) string {
	return events.Hash([]byte(run + "\n" + m.credentials))[:8]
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
	case t.Account == "":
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
