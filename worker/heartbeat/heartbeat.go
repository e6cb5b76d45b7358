// Package heartbeat keeps an attempt audible. It sends from timers, never from
// the work's own goroutine, so a slow or failing emitter holds up no work.
package heartbeat

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"swarm/events"
	"swarm/swarm"
)

// coalesce is how long text and progress gather before they are sent.
const coalesce = 400 * time.Millisecond

// Pulse sends the heartbeats, streamed text and tool progress of one attempt.
type Pulse struct {
	every   time.Duration
	emit    func([]events.Event)
	sending sync.Mutex

	mu         sync.Mutex
	beats      *time.Timer
	flushes    *time.Timer // nil while nothing waits
	stopped    bool
	started    time.Time
	spans      []*span
	text       strings.Builder
	progress   map[int][]events.Event // by call, the latest of each stage
	unanswered int
	patience   int
	lost       func()
}

type span struct {
	data    events.Data
	started time.Time
}

// Start beats a little more often than interval, until Stop.
func Start(interval time.Duration, emit func([]events.Event)) *Pulse {
	p := &Pulse{every: interval * 4 / 5, emit: emit, started: time.Now()}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.beats = time.AfterFunc(p.every, p.beat)
	return p
}

// Expect calls lost once heartbeats have gone unanswered for threshold. It
// counts beats and not time, so a pause of our own process does not count.
func (p *Pulse) Expect(threshold time.Duration, lost func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.patience, p.lost = int(threshold/p.every), lost
}

// Answered records that the coordinator hears us.
func (p *Pulse) Answered() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unanswered = 0
}

// During runs work under heartbeats that carry data. Calls may overlap.
func (p *Pulse) During(data events.Data, work func()) {
	s := &span{data, time.Now()}
	p.mu.Lock()
	p.spans = append(p.spans, s)
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.spans = slices.DeleteFunc(p.spans, func(other *span) bool { return other == s })
	}()
	work()
}

func (p *Pulse) beat() {
	p.mu.Lock()
	if p.stopped {
		p.mu.Unlock()
		return
	}
	p.beats.Reset(p.every)
	spans := slices.Clone(p.spans)
	p.unanswered++
	if p.lost != nil && p.unanswered == p.patience {
		go p.lost()
	}
	p.mu.Unlock()
	if len(spans) == 0 {
		spans = []*span{{events.Data{Phase: swarm.PhaseJournal}, p.started}}
	}
	beats := make([]events.Event, len(spans))
	for i, s := range spans {
		beats[i] = events.Event{Type: events.TaskHeartbeat, Data: s.data}
		beats[i].Data.ElapsedS = events.Seconds(max(time.Since(s.started), time.Millisecond))
	}
	if p.sending.TryLock() { // behind a stuck send, this beat would be out of date
		defer p.sending.Unlock()
		p.emit(beats)
	}
}

// Text adds streamed text.
func (p *Pulse) Text(delta string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.text.WriteString(delta)
	p.arm()
}

// Progress replaces the unsent progress of the same call and stage, so that a
// quick stage is still seen. Once that call's span has ended, it is muted.
func (p *Pulse) Progress(e events.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !slices.ContainsFunc(p.spans, func(s *span) bool { return s.data.Call == e.Data.Call }) {
		return
	}
	if p.progress == nil {
		p.progress = map[int][]events.Event{}
	}
	const maxStages = 4 // of one call, in one sending
	others := slices.DeleteFunc(p.progress[e.Data.Call], func(old events.Event) bool { return old.Data.Stage == e.Data.Stage })
	p.progress[e.Data.Call] = append(others[:min(len(others), maxStages-1)], e)
	p.arm()
}

func (p *Pulse) arm() {
	if p.flushes != nil || p.stopped {
		return
	}
	p.flushes = time.AfterFunc(coalesce, func() {
		p.sending.Lock()
		defer p.sending.Unlock()
		if waiting := p.take(); len(waiting) > 0 {
			p.emit(waiting)
		}
	})
}

// Rest returns the text and progress not yet sent, to go ahead of the step that ends them.
func (p *Pulse) Rest() []events.Event {
	p.sending.Lock()
	defer p.sending.Unlock()
	return p.take()
}

func (p *Pulse) take() []events.Event {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.flushes == nil {
		return nil
	}
	p.flushes.Stop()
	p.flushes = nil
	var waiting []events.Event
	if p.text.Len() > 0 {
		waiting = append(waiting, events.Event{Type: events.WorkerText, Body: &events.Body{Text: p.text.String()}})
		p.text.Reset()
	}
	for _, call := range slices.Sorted(maps.Keys(p.progress)) {
		waiting = append(waiting, p.progress[call]...)
	}
	clear(p.progress)
	return waiting
}

// Stop ends the heartbeats and drops what is unsent.
func (p *Pulse) Stop() {
	p.mu.Lock()
	p.stopped = true
	p.beats.Stop()
	p.mu.Unlock()
	p.take()
}
