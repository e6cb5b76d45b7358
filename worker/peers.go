package worker

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/singleflight"

	"swarm/events"
	"swarm/swarm"
	"swarm/swarm/sleep"
	"swarm/swarm/wire"
	"swarm/worker/model"
)

// A worker that its providers refuse leaves their jobs to the other workers of its
// pool. If none could do them either, it takes and fails them, so that the run ends.

// peers is what a worker knows of the others.
type peers struct {
	asking singleflight.Group
	mu     sync.Mutex
	noneAt map[string]time.Time // by kind of job: when nobody answered for it
}

// kindOf is the same for the jobs that need the same of a worker.
func kindOf(job wire.Job) string {
	job.Attempt = swarm.Attempt{}
	return string(events.Encode(&job))
}

// nobodyElse reports that we know, without asking, that no other worker can do job.
func (w *Worker) nobodyElse(job wire.Job) bool {
	if w.Alone != nil && w.Alone() {
		return true
	}
	w.peers.mu.Lock()
	defer w.peers.mu.Unlock()
	return time.Now().Before(w.peers.noneAt[kindOf(job)].Add(job.Threshold.D()))
}

// seekPeer tells whether another worker could do job, busy or not. Like any silence, theirs counts after the stale threshold.
func (w *Worker) seekPeer(ctx context.Context, job wire.Job) <-chan singleflight.Result {
	return w.peers.asking.DoChan(kindOf(job), func() (any, error) {
		if w.nobodyElse(job) {
			return false, nil
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), job.Threshold.D()) // others may share the answer
		defer cancel()
		for wait := resendAfter; ctx.Err() == nil; wait *= 2 {
			waiting, cancel := context.WithTimeout(ctx, wait)
			_, err := w.Link.NC.RequestWithContext(waiting, wire.PoolSubject(w.Pool), events.Encode(&job))
			if err != nil {
				_ = sleep.For(waiting, wait)
			}
			if cancel(); err == nil {
				return true, nil
			}
		}
		w.peers.mu.Lock()
		defer w.peers.mu.Unlock()
		if w.peers.noneAt == nil {
			w.peers.noneAt = map[string]time.Time{}
		}
		maps.DeleteFunc(w.peers.noneAt, func(_ string, at time.Time) bool { return time.Since(at) > time.Hour })
		w.peers.noneAt[kindOf(job)] = time.Now()
		return false, nil
	})
}

// onSeek answers a seekPeer if this worker could do the job.
func (w *Worker) onSeek(ctx context.Context, msg *nats.Msg) {
	var job wire.Job
	if events.Decode(msg.Data, &job) != nil || !w.takes(job) {
		return
	}
	if a, err := w.newAttempt(ctx, job); err == nil && a.refusal() == nil {
		_ = msg.Respond(nil)
	}
}

// refusal is why this worker can call none of the job's models in this run, or nil.
func (a *attempt) refusal() error { return model.Refusal(a.models, a.sitting()) }

// handOn turns a provider's refusal of this worker into a retry, if another worker could go on.
func (a *attempt) handOn(ctx context.Context, cause error) error {
	if a.refusal() == nil {
		return cause
	}
	if err := a.flush(ctx, nil); err != nil { // so that workers with the same key hear of it first
		return err
	}
	a.wait(func() {
		select {
		case found := <-a.worker.seekPeer(ctx, a.job):
			if found.Val == true {
				cause = &ending{swarm.ReasonUnfit, fmt.Errorf("worker %s: %w", a.worker.id, cause)}
			}
		case <-ctx.Done():
		}
	})
	return cause
}
