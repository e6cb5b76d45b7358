package worker

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"syscall"

	"swarm/events"
	"swarm/swarm"
	"swarm/swarm/wire"
	"swarm/worker/files"
	"swarm/worker/heartbeat"
	"swarm/worker/model"
	"swarm/worker/tool"
	"swarm/worker/workspace"
)

// attempt is one try at a job.
type attempt struct {
	line
	worker *Worker
	alive  context.Context // ends when the attempt is no longer ours, and not at its timeout
	stop   context.CancelCauseFunc
	models []*model.Model // the agent's own, then its fallbacks
	tools  []*tool.Tool

	given    *wire.Assignment
	pulse    *heartbeat.Pulse
	deadline *deadline
	cache    *cache
	env      *tool.Env

	mu     sync.Mutex // orders the journal
	talk   conversation
	unsent []events.Event
	found  []swarm.Trouble
}

// ending is an error that says how the coordinator should take it.
type ending struct {
	reason string
	err    error
}

func (e *ending) Error() string { return e.err.Error() }

func endf(reason, format string, args ...any) error {
	return &ending{reason, fmt.Errorf(format, args...)}
}

// newAttempt fails if this worker cannot serve the job; the attempt can still say so.
func (w *Worker) newAttempt(ctx context.Context, job wire.Job) (*attempt, error) {
	a := &attempt{worker: w, link: w.Link, job: job, subject: wire.RequestSubject(job.Run, job.Epoch), nonce: rand.Text()[:12]}
	if !w.Embedded {
		a.signals = wire.SignalSubject(w.id)
	}
	if job.Protocol != wire.Protocol {
		return a, wire.Mismatch(wire.Protocol, job.Protocol)
	}
	var err error
	a.models, a.tools, err = w.Resolve(ctx, job)
	return a, err
}

// Resolve finds the models and tools that a job needs, or says what is lacking.
func (k *Kit) Resolve(ctx context.Context, job wire.Job) (models []*model.Model, tools []*tool.Tool, err error) {
	for _, name := range job.Models {
		m, err := k.Models.Get(name)
		if err != nil {
			return nil, nil, err
		}
		if job.Priced && m.Price == nil {
			return nil, nil, fmt.Errorf("the run has a dollar budget, and model %s has no price; set one under models in swarm.yaml", name)
		}
		models = append(models, m)
	}
	for names := slices.Clone(job.Tools); len(names) > 0; names = names[1:] {
		name := names[0]
		t, err := k.Tools.Get(ctx, name)
		if err != nil {
			return nil, nil, err
		}
		if name != files.ReadResult && !slices.Contains(tools, t) { // the loop adds read_result
			tools, names = append(tools, t), append(names, t.Brings...)
		}
	}
	if job.Command {
		err = k.canCommand()
	}
	return models, tools, err
}

func (a *attempt) claim(ctx context.Context) error {
	claim := &wire.Claim{Protocol: wire.Protocol, Worker: a.worker.id}
	for _, m := range a.models {
		if claim.Context == 0 || m.Context < claim.Context {
			claim.Context = m.Context
		}
	}
	reply, err := a.request(ctx, wire.Request{Claim: claim})
	if err != nil {
		return err
	}
	if a.given = reply.Assignment; a.given == nil {
		return errReplaced
	}
	return nil
}

func (a *attempt) signal(s wire.Signal) {
	if s.Stop {
		a.stop(errReplaced)
	} else {
		a.pulse.Answered()
	}
}

// run does the work and reports how it ended. If ctx ends, nobody is waiting for a report.
func (a *attempt) run(ctx context.Context) {
	a.cache = a.worker.caches.open(a.worker.Dir, a.job.Run)
	defer a.worker.caches.release(a.cache)
	a.env = &tool.Env{Host: a, Task: a.job.Task, Job: a.given}
	a.env.Workspace = workspace.New(a.cache.dir, a, a.cache.blobs, a.given.Files, a.given.Upstream).WithInputs(&a.cache.shared, a.given.Inputs)
	defer a.env.Workspace.Close()

	body, err := a.work(ctx)
	a.env.Settle()
	if err == nil {
		var changes events.Files
		changes, err = a.env.Workspace.Snapshot()
		body.Files = changes
	}
	if ctx.Err() != nil {
		a.worker.Log.Debug().Err(context.Cause(ctx)).Str("task", a.job.Task).Msg("attempt abandoned")
		return
	}
	if err = a.flush(ctx, toEnd(body, err)); err != nil && ctx.Err() == nil {
		// The result could not be delivered. Saying so may still be possible.
		_, _ = a.request(ctx, wire.Request{End: toEnd(body, err)})
	}
}

func (a *attempt) work(ctx context.Context) (body events.Body, err error) {
	limit := swarm.Seconds(a.given.Agent.TimeoutSeconds)
	ctx, a.deadline = withDeadline(ctx, limit, endf(swarm.ReasonTimeout, "timed out after %s (timeout_seconds)", limit))
	defer a.deadline.stop()
	switch {
	case a.job.Task == swarm.PrefetchID:
		a.during(events.Data{Phase: swarm.PhaseGrounding}, func() { body, err = a.prefetch(ctx) })
	case a.given.Command != nil:
		a.during(events.Data{Phase: swarm.PhaseTool, Tool: "command"}, func() { body.Text, err = a.command(ctx) })
	default:
		body.Text, err = a.converse(ctx)
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return body, err
}

func (a *attempt) during(data events.Data, work func()) { a.pulse.During(data, work) }

// wait is during for time that does not count against timeout_seconds.
func (a *attempt) wait(work func()) {
	a.deadline.pause()
	defer a.deadline.resume()
	a.during(events.Data{Phase: swarm.PhaseWaiting}, work)
}

func toEnd(body events.Body, err error) *swarm.End {
	if err == nil {
		return &swarm.End{Body: body}
	}
	reason := swarm.ReasonFault
	if e, ok := errors.AsType[*ending](err); ok {
		reason = e.reason
	} else if errors.Is(err, workspace.ErrTooMuch) {
		reason = swarm.ReasonRefused
	} else if diskIsFull(err) {
		reason = swarm.ReasonDiskFull
	}
	return &swarm.End{Reason: reason, Body: events.Body{Error: err.Error()}}
}

func diskIsFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}
