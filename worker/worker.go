// Package worker takes jobs from the queue and does them. It knows the
// coordinator only through NATS, and spends nothing before its claim is granted.
package worker

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"

	"swarm/events"
	"swarm/swarm"
	"swarm/swarm/config"
	"swarm/swarm/wire"
	"swarm/worker/model"
	"swarm/worker/toolbox"
)

const (
	// pullExpiry bounds how long a frozen worker's open pull can attract jobs.
	pullExpiry = time.Second
	// passDelay keeps a job that we cannot serve from coming straight back.
	passDelay = 250 * time.Millisecond
)

// Kit is what a machine can do: its settings, models and tools.
type Kit struct {
	Config *config.Config
	Models *model.Registry
	Tools  *toolbox.Box
}

// Close ends whatever the models and tools have started.
func (k *Kit) Close() {
	k.Tools.Close()
	k.Models.Close()
}

// Worker serves one pool. Set its fields, then call Run.
type Worker struct {
	*Kit
	Link        *wire.Link
	Pool        string
	Concurrency int
	Dir         string // for workspaces and cached blobs; made on first use
	OnlyRun     string // if set, the jobs of other runs are left to other workers
	// Embedded marks a worker that shares the coordinator's process and server,
	// and so can never be cut off from it.
	Embedded bool
	Log      zerolog.Logger

	id       string
	attempts sync.Map // by nonce
	caches   caches
	draining atomic.Bool
}

// Drain makes Run return once the steps in flight are journaled. Their tasks go back to the queue.
func (w *Worker) Drain() { w.draining.Store(true) }

// Run serves until ctx ends, which abandons the work in flight, or until it has drained.
func (w *Worker) Run(ctx context.Context) error {
	host, _ := os.Hostname()
	if host, _, _ = strings.Cut(host, "."); !swarm.IsToken(host) {
		host = "worker"
	}
	w.id = fmt.Sprintf("%.20s-%s", host, strings.ToLower(rand.Text()[:5]))
	signals, err := w.Link.NC.Subscribe(wire.SignalSubject(w.id), w.onSignal)
	if err != nil {
		return err
	}
	defer func() { _ = signals.Unsubscribe() }()
	queue, err := w.Link.Queue(ctx, cmp.Or(w.Pool, swarm.DefaultPool))
	if err != nil {
		return fmt.Errorf("joining the work queue: %w", err)
	}

	var busy sync.WaitGroup
	defer w.caches.close()
	defer busy.Wait()
	free := make(chan struct{}, w.Concurrency)
	release(free, w.Concurrency)
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-free:
		}
		if w.draining.Load() {
			return nil
		}
		slots := 1
		for ; len(free) > 0; slots++ {
			<-free
		}
		busy.Go(func() { w.pull(ctx, queue, slots, free, &busy) })
	}
}

func release(free chan<- struct{}, slots int) {
	for range slots {
		free <- struct{}{}
	}
}

// pull asks for one job per slot that it holds, so that no job waits here while another worker is idle.
func (w *Worker) pull(ctx context.Context, queue jetstream.Consumer, slots int, free chan<- struct{}, busy *sync.WaitGroup) {
	defer func() { release(free, slots) }()
	expiring, cancel := context.WithTimeout(ctx, pullExpiry)
	defer cancel()
	batch, err := queue.Fetch(slots, jetstream.FetchContext(expiring))
	if err == nil {
		for msg := range batch.Messages() {
			slots--
			busy.Go(func() {
				defer release(free, 1)
				w.serve(ctx, msg)
			})
		}
		err = batch.Error()
	}
	if err != nil && expiring.Err() == nil {
		w.Log.Debug().Err(err).Msg("pulling jobs")
		_ = sleep(ctx, passDelay)
	}
}

// serve leaves a lost ack or nak alone: the queue delivers again, and the claim decides.
func (w *Worker) serve(ctx context.Context, msg jetstream.Msg) {
	var job wire.Job
	if events.Decode(msg.Data(), &job) != nil || !swarm.IsToken(job.Run) || !swarm.IsToken(job.Epoch) {
		_ = msg.Term()
		return
	}
	if w.draining.Load() || w.OnlyRun != "" && job.Run != w.OnlyRun {
		_ = msg.NakWithDelay(passDelay)
		return
	}
	a, err := w.newAttempt(ctx, job)
	if err != nil {
		a.tell(wire.Request{Decline: fmt.Sprintf("worker %s: %v", w.id, err)})
		_ = msg.NakWithDelay(passDelay)
		return
	}
	ctx, a.stop = context.WithCancelCause(ctx)
	defer a.stop(nil)
	a.alive = ctx
	w.attempts.Store(a.nonce, a)
	defer w.attempts.Delete(a.nonce)
	err = a.claim(ctx)
	if err == nil || errors.Is(err, errReplaced) {
		_ = msg.Ack()
	}
	if err == nil {
		a.run(ctx)
	}
}

func (w *Worker) onSignal(msg *nats.Msg) {
	var signal wire.Signal
	if events.Decode(msg.Data, &signal) != nil {
		return
	}
	if a, ok := w.attempts.Load(signal.Nonce); ok {
		a.(*attempt).signal(signal)
	}
}

// sleep returns early, with the cause, if ctx ends.
func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
