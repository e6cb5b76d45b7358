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
	"swarm/swarm/sleep"
	"swarm/swarm/wire"
	"swarm/worker/heartbeat"
	"swarm/worker/model"
	"swarm/worker/toolbox"
)

const (
	// pullExpiry bounds how long a frozen worker's open pull can attract jobs.
	pullExpiry = time.Second
	// passDelay is the longest that a job we cannot serve is kept from coming back.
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
	// RunBlobs are an embedded worker's way round the object store, which holds what it carries in memory.
	RunBlobs events.Blobs
	// Alone, if set, reports that no other worker is connected or expected.
	Alone func() bool
	Log   zerolog.Logger

	// Joined, if set, is called once the worker can be given jobs.
	Joined func(id string)

	id       string
	started  time.Time
	attempts sync.Map // by nonce
	served   atomic.Int64
	declined atomic.Value // the last reason that was logged
	caches   caches
	peers    peers
	draining atomic.Bool
	mending  atomic.Bool
}

// Drain makes Run return once the steps in flight are journaled. Their tasks go back to the queue.
func (w *Worker) Drain() { w.draining.Store(true) }

// Run serves until ctx ends, which abandons the work in flight, or until it has drained.
func (w *Worker) Run(ctx context.Context) error {
	host, _ := os.Hostname()
	if host, _, _ = strings.Cut(host, "."); !swarm.IsToken(host) {
		host = "worker"
	}
	w.id, w.started = fmt.Sprintf("%.20s-%s", host, strings.ToLower(rand.Text()[:5])), time.Now()
	w.Pool = cmp.Or(w.Pool, swarm.DefaultPool)
	for subject, handler := range map[string]nats.MsgHandler{
		wire.SignalSubject(w.id): w.onSignal, wire.AllWorkers: w.onBroadcast, wire.PoolSubject(w.Pool): func(msg *nats.Msg) { w.onSeek(ctx, msg) },
	} {
		sub, err := w.Link.NC.Subscribe(subject, handler)
		if err != nil {
			return err
		}
		defer func() { _ = sub.Unsubscribe() }()
	}
	queue, err := w.join(ctx)
	if err != nil {
		return fmt.Errorf("joining the work queue: %w", err)
	}
	if w.Joined != nil {
		w.Joined(w.id)
	}

	var busy sync.WaitGroup
	defer w.caches.tidy(0)
	defer busy.Wait()
	free := make(chan struct{}, w.Concurrency)
	release(free, w.Concurrency)
	tidy := time.NewTicker(keepCache)
	defer tidy.Stop()
	for !w.draining.Load() {
		select {
		case <-ctx.Done():
			return nil
		case <-tidy.C:
			busy.Go(func() { w.caches.tidy(keepCache) })
		case <-free:
			slots := 1
			for ; len(free) > 0; slots++ {
				<-free
			}
			if !w.draining.Load() {
				busy.Go(func() { w.pull(ctx, queue, slots, free, &busy) })
			}
		}
	}
	return nil
}

// join makes the queue if it is not there: a worker may come before any run, or outlive a server.
func (w *Worker) join(ctx context.Context) (queue jetstream.Consumer, err error) {
	if w.Embedded {
		return w.Link.Queue(ctx, w.Pool)
	}
	if err := w.Link.AwaitJobs(ctx); err != nil {
		return nil, err
	}
	err = wire.Persist(ctx, func() error {
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		queue, err = w.Link.Queue(ctx, w.Pool)
		return err
	})
	return queue, err
}

// mend has one goroutine at a time make sure of the queue, after a pull has failed.
func (w *Worker) mend(ctx context.Context) {
	if w.Link.NC.IsConnected() && w.mending.CompareAndSwap(false, true) {
		defer w.mending.Store(false)
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		if _, err := w.join(ctx); err != nil {
			w.Log.Debug().Err(err).Msg("joining the work queue again")
		}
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
	// A queue that is there answers a pull before it expires here, with jobs or without.
	if err != nil && ctx.Err() == nil {
		w.Log.Debug().Err(err).Msg("pulling jobs")
		go w.mend(ctx)
		_ = sleep.For(expiring, passDelay)
	}
}

// serve leaves a lost ack or nak alone: the queue delivers again, and the claim decides.
func (w *Worker) serve(ctx context.Context, msg jetstream.Msg) {
	var job wire.Job
	if events.Decode(msg.Data(), &job) != nil || !swarm.IsToken(job.Run) || !swarm.IsToken(job.Epoch) {
		_ = msg.Term()
		return
	}
	if !w.takes(job) {
		pass(msg)
		return
	}
	a, err := w.newAttempt(ctx, job)
	if refusal := a.refusal(); err == nil && refusal != nil && !w.nobodyElse(job) {
		w.seekPeer(ctx, job) // for when the job comes back
		err = refusal
	}
	if err != nil {
		a.tell(wire.Request{Decline: fmt.Sprintf("worker %s: %v", w.id, err)})
		if why := job.Run + err.Error(); w.OnlyRun == "" && w.declined.Swap(why) != why {
			w.Log.Warn().Str("run", job.Run).Str("cause", fmt.Sprintf("%.500v", err)).Msg("leaving jobs to other workers")
		}
		pass(msg)
		return
	}
	ctx, a.stop = context.WithCancelCause(ctx)
	defer a.stop(nil)
	a.alive = ctx
	// It beats from the claim on, since a long conversation may take more than the threshold to arrive.
	a.pulse = heartbeat.Start(job.Interval.D(), func(signs []events.Event) { a.tell(wire.Request{Events: signs}) })
	defer a.pulse.Stop()
	if !w.Embedded {
		a.pulse.Expect(job.Threshold.D(), func() { a.stop(errCutOff) })
	}
	w.attempts.Store(a.nonce, a)
	defer w.attempts.Delete(a.nonce)
	err = a.claim(ctx)
	if err == nil || errors.Is(err, errReplaced) {
		_ = msg.Ack()
	}
	if err == nil {
		a.run(ctx)
		w.served.Add(1)
	}
}

func (w *Worker) takes(job wire.Job) bool {
	return !w.draining.Load() && (w.OnlyRun == "" || job.Run == w.OnlyRun)
}

// pass hands a job back: at once while another worker is likely to take it, then ever later.
func pass(msg jetstream.Msg) {
	const atOnce = 4
	delay := passDelay
	if meta, err := msg.Metadata(); err == nil && meta.NumDelivered <= atOnce {
		delay = 0
	} else if err == nil {
		delay = min(delay, time.Duration(meta.NumDelivered-atOnce)*passDelay/10)
	}
	_ = msg.NakWithDelay(delay)
}

func (w *Worker) onBroadcast(msg *nats.Msg) {
	var takeover wire.Takeover
	_ = events.Decode(msg.Data, &takeover) // a roll call has none
	busy := 0
	for _, held := range w.attempts.Range {
		if a := held.(*attempt); a.job.Run == takeover.Run && a.job.Epoch != takeover.Epoch {
			a.stop(errReplaced)
		} else {
			busy++
		}
	}
	if msg.Reply != "" {
		_ = msg.Respond(events.Encode(wire.Presence{
			ID: w.id, Pool: w.Pool, Busy: busy, Slots: w.Concurrency, Served: w.served.Load(), Started: w.started.UTC(),
			Protocol: wire.Protocol, OnlyRun: w.OnlyRun, Draining: w.draining.Load(),
		}))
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
