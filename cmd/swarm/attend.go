package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"

	"swarm/cmd/swarm/text"
	"swarm/events"
	"swarm/runtime"
	"swarm/swarm"
)

// attend shows a run while carry carries it out, then prints its results.
func attend(ctx context.Context, o runtime.Options, asJSON bool, carry func(context.Context, runtime.Options) (*swarm.State, error)) error {
	// A closed terminal or pipe must not end a run that was left unattended.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGPIPE)
	p := newProgress()
	o.Log, o.Begun, o.Observe = diagnostics(), p.begun, p.observe
	state, err := carry(ctx, o)
	p.close()
	if err != nil {
		return err
	}
	if asJSON {
		err = printJSON(state.Summary())
	} else {
		err = printResults(state)
	}
	fmt.Fprint(os.Stderr, text.Outcome(state))
	if err != nil {
		return err
	}
	return exitFor(state.Status)
}

// progress prints a line per change. It writes from its own goroutine, so a
// stderr that nobody reads does not hold up the run.
type progress struct {
	lines text.Lines
	wake  chan struct{}
	done  chan struct{}

	mu      sync.Mutex
	waiting []byte
}

func newProgress() *progress {
	return &progress{wake: make(chan struct{}, 1)}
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
		}
	}()
}

func banner(b runtime.Begun) string {
	out := fmt.Sprintf("run %s\n", b.RunID)
	if b.Watch != "" {
		out += fmt.Sprintf("watch: %s\n   or: tail -f %s\n", b.Watch, filepath.Join(b.Dir, events.FileName))
	}
	return out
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
	if close(p.wake); p.done != nil {
		<-p.done
	}
}
