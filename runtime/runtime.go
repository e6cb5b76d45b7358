// Package runtime is the coordinator, and the entry point for Go programs that
// run a team. One loop owns a run: it feeds the scheduler, commits the events
// that come out, and only then acts on them.
package runtime

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/rs/zerolog"

	"swarm/events"
	"swarm/runtime/cluster"
	"swarm/runtime/store"
	"swarm/swarm"
	"swarm/swarm/config"
	"swarm/worker"
	"swarm/worker/model"
	"swarm/worker/tool"
	"swarm/worker/toolbox"
)

// Options say where and with what a run is carried out. The zero value is what the command line does.
type Options struct {
	Store  store.Store
	Config *config.Config
	// Tools are offered beside the built-in ones, by this process's worker.
	Tools []*tool.Tool

	Listen        string // HOST:PORT at which workers may join the embedded server
	NATS          string // an outside cluster, as wire.Dial takes it, in place of the embedded server
	NoLocalWorker bool

	// Attended keeps a run that waits for approval open, instead of pausing it.
	Attended bool
	// Begun is called once the run is on disk.
	Begun func(Begun)
	// Observe is given each batch of events once it is committed. The run waits for it.
	Observe func([]events.Event)
	Log     zerolog.Logger
}

// Begun tells how to watch a run.
type Begun struct {
	RunID string
	Dir   string
	Plan  *swarm.Plan
	Watch string // the command that shows its events over NATS, if anyone may
	Join  string // the command that adds a worker, if any is expected
}

// InputError is a fault in what the user gave. Nothing has been spent.
type InputError struct{ error }

func (e InputError) Unwrap() error { return e.error }

// BadInput marks err, unless it is nil, as an InputError.
func BadInput(err error) error {
	if err == nil {
		return nil
	}
	return InputError{err}
}

func (o *Options) fill() (err error) {
	o.Store = cmp.Or(o.Store, store.Default())
	if o.Config == nil {
		o.Config, err = config.Load()
	}
	return BadInput(err)
}

// Kit fills in the options' defaults, and returns the models and tools that they give. Close it.
func (o *Options) Kit() (*worker.Kit, error) {
	if err := o.fill(); err != nil {
		return nil, err
	}
	return &worker.Kit{Config: o.Config, Models: model.NewRegistry(o.Config), Tools: toolbox.New(o.Config, o.Tools...)}, nil
}

// Run carries out a task file, and returns the state in which the run ended.
// Failed, paused and cancelled runs are states, not errors. Ending ctx cancels the run.
func Run(ctx context.Context, req Request, o Options) (*swarm.State, error) {
	kit, err := o.Kit()
	if err != nil {
		return nil, err
	}
	defer kit.Close()
	p, err := prepare(ctx, req, o, kit, true)
	if err != nil {
		return nil, BadInput(err)
	}
	c := newCoordinator(store.NewID(time.Now()), o, kit)
	defer c.close()
	if err := c.create(ctx, p); err != nil {
		_ = os.RemoveAll(c.dir) // it holds no event
		return nil, err
	}
	c.sched.At(time.Now()).Start(c.id, p.plan)
	return c.run(ctx, true)
}

func (c *coordinator) create(ctx context.Context, p *prepared) (err error) {
	if err := errors.Join(c.Store.Init(), os.Mkdir(c.dir, 0o700)); err != nil {
		return err
	}
	if c.log, err = events.Open(c.dir); err != nil {
		return err
	}
	if err := errors.Join(os.WriteFile(filepath.Join(c.dir, cluster.TaskFile), p.source.Content, 0o600), p.keepFiles(c.blobs)); err != nil {
		return err
	}
	if p.plan.Reuse != "" {
		if err := c.keepDonor(p.plan); err != nil {
			return err
		}
	}
	return c.open(ctx, p.plan, &swarm.State{KeepSteps: reviews(p.plan), OnlyToolSteps: true})
}

// Resume continues a run after a crash, a cancellation, a failure or a pause.
// The caps that budget sets replace the run's own.
func Resume(ctx context.Context, ref string, budget swarm.Budget, o Options) (*swarm.State, error) {
	kit, err := o.Kit()
	if err != nil {
		return nil, err
	}
	defer kit.Close()
	c, err := findCoordinator(ctx, ref, o, kit)
	if err != nil {
		return nil, err
	}
	defer c.close()
	state, err := c.load(ctx)
	if err != nil {
		return nil, err
	}
	if state.Status == swarm.Completed {
		if o.Begun != nil {
			o.Begun(Begun{RunID: c.id, Dir: c.dir, Plan: state.Plan})
		}
		return state, c.publishAll(state)
	}
	plan := *state.Plan
	plan.File.Budget = plan.File.Budget.With(budget)
	if err := preflight(ctx, &plan, c.Options, kit); err != nil {
		return nil, BadInput(err)
	}
	if err := errors.Join(c.publishAll(state), c.open(ctx, state.Plan, state)); err != nil {
		return nil, err
	}
	c.sched.At(time.Now()).Resume(budget)
	return c.run(ctx, false)
}

// load takes the run's lock and reads it.
func (c *coordinator) load(ctx context.Context) (state *swarm.State, err error) {
	if err = c.lock(ctx); errors.Is(err, events.ErrLive) {
		return nil, c.liveError()
	} else if err != nil {
		return nil, err
	}
	state = &swarm.State{OnlyToolSteps: true}
	for e, err := range events.Read(c.dir) {
		if err == nil {
			err = store.Apply(c.dir, state, e)
		}
		if err != nil {
			return nil, err
		}
		if e.Seq == 1 {
			state.KeepSteps = reviews(state.Plan)
		}
	}
	if state.Plan == nil {
		return nil, BadInput(fmt.Errorf("run %s ended before its first event; nothing was spent, so start it again", c.id))
	}
	return state, nil
}
