package main

import (
	"fmt"
	"os"
	"sync"
	"time"

	"swarm/cmd/swarm/text"
	"swarm/events"
	"swarm/runtime"
)

// progress prints a line per change. It writes from its own goroutine, so a
// stderr that nobody reads does not hold up the run.
type progress struct {
	lines   text.Lines
	wake    chan struct{}
	closing chan struct{}
	done    chan struct{}

	mu      sync.Mutex
	waiting []byte
}

// showLines sets o to print the run's changes, until the returned function is called.
func showLines(o *runtime.Options) (finish func()) {
	p := &progress{wake: make(chan struct{}, 1), closing: make(chan struct{})}
	o.Begun, o.Observe = p.begun, p.observe
	return p.close
}

func (p *progress) begun(b runtime.Begun) {
	fmt.Fprint(os.Stderr, banner(b))
	p.done = make(chan struct{})
	go func() {
		defer close(p.done)
		for range p.wake {
			p.mu.Lock()
			lines := p.waiting
			p.waiting = nil
			p.mu.Unlock()
			_, _ = os.Stderr.Write(lines)
			select { // a quick run's lines go out together
			case <-time.After(20 * time.Millisecond):
			case <-p.closing:
			}
		}
	}()
}

func (p *progress) observe(batch []events.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := range batch {
		p.waiting = append(p.waiting, p.lines.Line(&batch[i])...)
	}
	if len(p.waiting) > 0 && len(p.wake) == 0 {
		p.wake <- struct{}{}
	}
}

func (p *progress) close() {
	close(p.closing)
	if close(p.wake); p.done != nil {
		<-p.done
	}
}
