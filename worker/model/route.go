package model

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"swarm/swarm"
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
	found  []swarm.Trouble
}

// trial is this turn's trouble with one model.
type trial struct {
	since    time.Time
	until    time.Time
	failures int
	cause    *Error
	denial   *Error
	left     bool // for a fallback; only a last resort goes back
}

// NewRoute starts a turn. run must differ for each run, and for each time that one is resumed.
func NewRoute(models []*Model, run string) *Route {
	r := &Route{run: run, trials: make([]trial, len(models))}
	for _, m := range models {
		if !slices.Contains(r.models, m) { // --model may name one of the fallbacks
			r.models = append(r.models, m)
		}
	}
	return r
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
		until, cause := r.freeAt(i)
		if !until.After(now) {
			if t.failures == 0 || now.Sub(t.since) <= patience {
				return m, 0, nil
			}
			until = now // slow failures have used up the time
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

// freeAt is the end of the provider's pause or of this turn's own, whichever is later.
func (r *Route) freeAt(i int) (time.Time, *Error) {
	m, t := r.models[i], &r.trials[i]
	if until, cause := m.health.pausedUntil(m, r.models); until.After(t.until) {
		return until, cause
	}
	return t.until, t.cause
}

// choose prefers the first model that is not down. If all are, it takes the one that is free soonest.
func (r *Route) choose() (index int, lastResort bool) {
	var usable []int
	for i := range r.models {
		if r.denial(i) == nil {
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
		if !r.trials[i].left && r.admits(r.models[i]) {
			return i, false
		}
	}
	return slices.MinFunc(usable, func(a, b int) int {
		first, _ := r.freeAt(a)
		second, _ := r.freeAt(b)
		return first.Compare(second)
	}), true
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

func (r *Route) trial(m *Model) *trial { return &r.trials[slices.Index(r.models, m)] }

func (r *Route) avoid(m *Model) {
	r.trial(m).left = true
	m.health.update(r.run, m, func(rec *record) { rec.avoidTill = time.Now().Add(avoidFor) })
}

// denial holds for the whole turn, even one that would run out meanwhile.
func (r *Route) denial(i int) *Error {
	m, t := r.models[i], &r.trials[i]
	t.denial = cmp.Or(m.health.denial(r.run, m), t.denial)
	return t.denial
}

func (r *Route) denials() *Error {
	var kind Kind
	var texts []string
	for i := range r.models {
		if denial := r.denial(i); denial != nil && !slices.Contains(texts, denial.Text) {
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
	switch {
	case fault.Kind == BadKey || fault.Kind == NoCredit:
		r.deny(m, true, fault, forgetRun)
	case fault.Kind == NoAccess:
		r.refused(m, fault)
	case fault.Kind.Passing() && fault.RetryAfter > patience:
		r.deny(m, false, errorf(fault.Kind, "%s; it asks for a wait of %s, and the limit is %.0f minutes", fault.Text, fault.RetryAfter.Round(time.Second), patience.Minutes()), fault.RetryAfter)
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

// refused keeps one prompt that a firewall dislikes from ending the run: a model
// that was answering is given up only at its second refusal in a row.
func (r *Route) refused(m *Model, fault *Error) {
	r.trial(m).denial = fault
	var serving bool
	m.health.update(r.run, m, func(rec *record) { serving, rec.serving = rec.serving, false })
	if !serving {
		r.deny(m, false, fault, forgetRun)
	}
}

// backOff also counts this turn's own failures, since the answers that others get do not show that it will get one.
func (r *Route) backOff(m *Model, began time.Time, fault *Error) {
	since, until := m.health.strike(r.run, m, fault, began)
	if fault.Kind != Unreachable { // that may be this machine's own trouble
		r.share(swarm.Subject{Provider: m.Provider, Model: m.Name, Endpoint: mark(r.run, m.endpoint)}, fault, time.Until(until))
	}
	t := r.trial(m)
	t.failures++
	t.cause, t.until = fault, time.Now().Add(max(fault.RetryAfter, backOff(t.failures)))
	t.since = earlier(cmp.Or(t.since, since), since)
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
