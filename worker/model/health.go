package model

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	firstBackOff = 500 * time.Millisecond
	maxBackOff   = 30 * time.Second
	// maxSharedPause bounds what one model's Retry-After does to the others of its provider.
	maxSharedPause = time.Minute
	// forgetRun is how long a worker keeps what a run has found out.
	forgetRun = 24 * time.Hour
)

// backOff doubles with each failure in a row. Jitter takes up to half off.
func backOff(failures int) time.Duration {
	d := min(firstBackOff<<min(failures-1, 10), maxBackOff)
	return d - rand.N(d/2)
}

// health is what the calls to one provider tell each other.
type health struct {
	answered atomic.Bool // with any status, ever

	mu      sync.Mutex
	pauses  map[*Model]*pause // for all runs
	heard   map[string]*pause // those of other workers, by model
	records map[recordKey]*record
}

// pause holds calls back after a passing fault.
type pause struct {
	cause     *Error
	at, until time.Time
	strikes   int
}

// recordKey without a model is for the whole provider.
type recordKey struct {
	run   string
	model *Model
}

// record is what one run knows of a model. A new or resumed run starts afresh,
// so a long-lived worker notices when an account has been put right.
type record struct {
	made      time.Time
	denial    *Error
	denyUntil time.Time
	downSince time.Time // the first of the passing faults since its last answer
	lastFault time.Time
	avoidTill time.Time // fallbacks stand in until then
	broken    int       // streams in a row
	serving   bool      // it has answered, and refused nobody since

	connecting map[*context.CancelCauseFunc]bool // the calls that a denial can still keep from being sent
}

// record needs the lock.
func (h *health) record(run string, m *Model) *record {
	key := recordKey{run, m}
	if h.records[key] == nil {
		if h.records == nil {
			h.records = map[recordKey]*record{}
		}
		maps.DeleteFunc(h.records, func(_ recordKey, r *record) bool { return time.Since(r.made) > forgetRun })
		h.records[key] = &record{made: time.Now()}
	}
	return h.records[key]
}

// update runs change on the run's record of m.
func (h *health) update(run string, m *Model, change func(*record)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change(h.record(run, m))
}

// denial is why the run no longer calls m, or nil.
func (h *health) denial(run string, m *Model) *Error {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, key := range []recordKey{{run, nil}, {run, m}} {
		if r := h.records[key]; r != nil && r.denial != nil && time.Now().Before(r.denyUntil) {
			return r.denial
		}
	}
	return nil
}

// deny keeps the first cause, so that every task reports the same words. With no m it is for the provider.
func (h *health) deny(run string, m *Model, cause *Error, d time.Duration) {
	h.update(run, m, func(r *record) {
		if now := time.Now(); !now.Before(r.denyUntil) {
			r.denial, r.denyUntil = cause, now.Add(d)
		}
		for cancel := range r.connecting {
			(*cancel)(r.denial)
		}
	})
}

// onDenial calls cancel if the run gives up the provider before stop is called.
func (h *health) onDenial(run string, cancel context.CancelCauseFunc) (stop func()) {
	h.update(run, nil, func(r *record) {
		if time.Now().Before(r.denyUntil) {
			cancel(r.denial)
		}
		if r.connecting == nil {
			r.connecting = map[*context.CancelCauseFunc]bool{}
		}
		r.connecting[&cancel] = true
	})
	return func() { h.update(run, nil, func(r *record) { delete(r.connecting, &cancel) }) }
}

// strike pauses the provider, and returns since when m has been down and until when it is paused.
// Calls that were already under way at the last strike met the same trouble, and count as one.
func (h *health) strike(run string, m *Model, cause *Error, began time.Time) (since, until time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	now, p, r := time.Now(), h.pauses[m], h.record(run, m)
	if p == nil || now.Sub(p.until) > 2*avoidFor {
		if h.pauses == nil {
			h.pauses = map[*Model]*pause{}
		}
		p = &pause{}
		h.pauses[m] = p
	}
	wait := cause.RetryAfter
	if !began.Before(p.at) {
		p.strikes++
		p.at, wait = now, max(wait, backOff(p.strikes))
	}
	if until := now.Add(wait); until.After(p.until) {
		p.until, p.cause = until, cause
	}
	if r.downSince.IsZero() || now.Sub(r.lastFault) > patience {
		r.downSince = now
	}
	r.lastFault = now
	return r.downSince, p.until
}

func (h *health) hear(model string, p *pause) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.heard == nil {
		h.heard = map[string]*pause{}
	}
	if old := h.heard[model]; old == nil || p.until.After(old.until) {
		h.heard[model] = p
	}
}

// recover notes an answer. A pause runs its course: the call may have begun before it.
func (h *health) recover(run string, m *Model, began time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if p := h.pauses[m]; p != nil && !began.Before(p.at) {
		p.strikes = 0
	}
	r := h.record(run, m)
	r.downSince, r.avoidTill, r.broken, r.serving = time.Time{}, time.Time{}, 0, true
}

// pausedUntil is when m may be called. The troubles of the models that it stands in for do not hold it up.
func (h *health) pausedUntil(m *Model, chain []*Model) (until time.Time, cause *Error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	heed := func(name string, p *pause) {
		end := p.until
		if name != m.Name {
			if slices.ContainsFunc(chain, func(other *Model) bool { return other.Name == name }) {
				return
			}
			end = earlier(end, p.at.Add(maxSharedPause))
		}
		if end.After(until) {
			until, cause = end, p.cause
		}
	}
	for other, p := range h.pauses {
		heed(other.Name, p)
	}
	for name, p := range h.heard {
		heed(name, p)
	}
	return until, cause
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}
