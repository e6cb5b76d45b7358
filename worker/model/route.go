package model

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// The limits of waiting. docs/providers.md states them.
const (
	patience         = 10 * time.Minute
	fallbackPatience = 5 * time.Second // while a fallback could answer
	firstPatience    = 3 * time.Second // for an endpoint that has never answered
	avoidFor         = time.Minute     // until a model that was down is tried again
	maxPaidFaults    = 3               // passing faults that came after output, which is paid for
	maxBroken        = 2               // streams in a row, before a fallback takes over
)

// Route takes one turn through an agent's models: it says which to call and when, until one
// has answered or none will. One goroutine uses it; what it learns is shared.
type Route struct {
	models []*Model // the agent's own, then its fallbacks
	run    string
	trials []trial
	probe  *Model // that this turn tries for all, after it was down
	paid   int
}

// trial is this turn's trouble with one model.
type trial struct {
	since    time.Time
	until    time.Time
	failures int
	cause    *Error
}

// NewRoute starts a turn. run must differ for each run, and for each time that one is resumed.
func NewRoute(models []*Model, run string) *Route {
	return &Route{models: models, run: run, trials: make([]trial, len(models))}
}

// Next returns the model to call, or a wait and its cause, after which it is asked
// again. With no model the turn has failed, for that cause.
func (r *Route) Next() (m *Model, wait time.Duration, cause *Error) {
	for {
		i, lastResort := r.choose()
		if i < 0 {
			return nil, 0, r.denials()
		}
		m, t, now := r.models[i], &r.trials[i], time.Now()
		until, cause := m.health.pausedUntil(m, r.models)
		if t.until.After(until) {
			until, cause = t.until, t.cause
		}
		if !until.After(now) {
			return m, 0, nil
		}
		if t.since.IsZero() {
			t.since = now
		}
		switch total := until.Sub(t.since); {
		case cause.Kind == Unreachable && !m.health.answered.Load() && total > firstPatience:
			m.health.deny(r.run, nil, cause, avoidFor)
		case !lastResort && total > fallbackPatience:
			r.avoid(m)
		case total > patience:
			return nil, 0, errorf(cause.Kind, "%s; it was not back within the limit of %.0f minutes", cause.Text, patience.Minutes())
		default: // the jitter keeps those who wait from all coming back at once
			wait = until.Sub(now)
			return m, wait + rand.N(min(wait/4, 2*time.Second)+time.Millisecond), cause
		}
	}
}

// choose prefers the first model that is not down. If all are, it takes the one that is free soonest.
func (r *Route) choose() (index int, lastResort bool) {
	var usable []int
	for i, m := range r.models {
		if m.health.denial(r.run, m) == nil {
			usable = append(usable, i)
		}
	}
	switch len(usable) {
	case 0:
		return -1, true
	case 1:
		return usable[0], true
	}
	for _, i := range usable {
		if r.admits(r.models[i]) {
			return i, false
		}
	}
	return slices.MinFunc(usable, func(a, b int) int { return r.trials[a].until.Compare(r.trials[b].until) }), true
}

// admits lets one turn try a model whose time of being avoided is over. The rest go on avoiding it meanwhile.
func (r *Route) admits(m *Model) (ok bool) {
	m.health.update(r.run, m, func(rec *record) {
		if now := time.Now(); !rec.avoidTill.IsZero() && now.After(rec.avoidTill) {
			rec.avoidTill, r.probe = now.Add(avoidFor), m
		}
		ok = rec.avoidTill.IsZero() || r.probe == m
	})
	return ok
}

func (r *Route) avoid(m *Model) {
	if r.probe == m {
		r.probe = nil
	}
	m.health.update(r.run, m, func(rec *record) { rec.avoidTill = time.Now().Add(avoidFor) })
}

func (r *Route) denials() *Error {
	var kind Kind
	var texts []string
	for _, m := range r.models {
		if denial := m.health.denial(r.run, m); denial != nil && !slices.Contains(texts, denial.Text) {
			kind, texts = cmp.Or(kind, denial.Kind), append(texts, denial.Text)
		}
	}
	return errorf(kind, "%s", strings.Join(texts, "; and "))
}

// Answered notes that m gave a turn, in a call made at began.
func (r *Route) Answered(m *Model, began time.Time) { m.health.recover(r.run, m, began) }

// Failed notes a fault of m; spent says that output came before it. It returns
// nil if Next is to be asked again, and otherwise the fault that ends the turn.
func (r *Route) Failed(m *Model, began time.Time, fault *Error, spent bool) *Error {
	switch h := m.health; {
	case fault.Kind == BadKey || fault.Kind == NoCredit:
		h.deny(r.run, nil, fault, forgetRun)
	case fault.Kind == NoAccess:
		h.deny(r.run, m, fault, forgetRun)
	case fault.Kind.Passing() && fault.RetryAfter > patience:
		h.deny(r.run, m, errorf(fault.Kind, "%s; it asks for a wait of %s, and the limit is %.0f minutes", fault.Text, fault.RetryAfter.Round(time.Second), patience.Minutes()), fault.RetryAfter)
	case fault.Kind.Passing():
		r.backOff(m, began, fault)
		if spent {
			r.paid++
		}
		if r.paid >= maxPaidFaults {
			return r.broke(m, errorf(Broken, "%s", fault.Text), maxBroken)
		}
	case fault.Kind == Broken:
		return r.broke(m, fault, 1)
	default:
		return fault
	}
	return nil
}

// backOff also counts this turn's own failures, since the answers that others get do not show that it will get one.
func (r *Route) backOff(m *Model, began time.Time, fault *Error) {
	since := m.health.strike(r.run, m, fault, began)
	for i := range r.models {
		if t := &r.trials[i]; r.models[i] == m {
			t.failures++
			t.cause, t.until = fault, time.Now().Add(max(fault.RetryAfter, backOff(t.failures)))
			t.since = earlier(cmp.Or(t.since, since), since)
		}
	}
}

// broke ends the attempt, unless the model keeps breaking and a fallback can take over.
func (r *Route) broke(m *Model, fault *Error, streams int) *Error {
	m.health.update(r.run, m, func(rec *record) {
		rec.broken += streams
		streams = rec.broken
	})
	if streams < maxBroken {
		return fault
	}
	r.avoid(m)
	if i, lastResort := r.choose(); i < 0 || r.models[i] == m || lastResort {
		return fault
	}
	return nil
}
