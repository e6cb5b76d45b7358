package runtime

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"swarm/events"
	"swarm/runtime/audit"
	"swarm/swarm"
	"swarm/swarm/wire"
	"swarm/worker"
	"swarm/worker/workspace"
)

// maxBatch bounds the inputs that share one commit, so that their answers do not wait on a flood.
const maxBatch = 512

// coordinator owns one run. Only the loop touches sched, log, holders and
// after; other goroutines send it work through inbox.
type coordinator struct {
	Options
	kit    *worker.Kit
	id     string
	dir    string
	epoch  string
	blobs  events.Blobs
	bus    *bus
	remote *remote // nil unless the run is on an outside cluster
	goal   goalKeeper

	log      *events.Log
	sched    *swarm.Scheduler
	holders  map[string]*holder       // by task
	fetchers map[string]swarm.Attempt // who is fetching each piece of shared data
	troubles swarm.Troubles           // with providers
	after    []func()                 // to do once the batch is durable
	writing  int                      // tasks whose artifacts are being written
	sources  *audit.Sources           // made for the first trace
	fault    error                    // stops the run

	inbox     chan func()
	alive     context.Context // ends with the loop
	end       context.CancelFunc
	helpers   sync.WaitGroup // the local worker, and artifacts being written
	receiving sync.Map       // the inboxes of requests whose content is on its way
	sending   sync.Map       // and those whose answers are
	late      chan error     // the first failure of a helper
}

func newCoordinator(id string, o Options, kit *worker.Kit) *coordinator {
	c := &coordinator{
		Options: o, kit: kit, id: id, dir: o.Store.Dir(id), epoch: rand.Text()[:8],
		holders: map[string]*holder{}, fetchers: map[string]swarm.Attempt{}, inbox: make(chan func(), 4096), late: make(chan error, 1),
	}
	c.blobs = events.BlobsOf(c.dir)
	c.alive, c.end = context.WithCancel(context.Background())
	return c
}

// scratch holds what does not outlive a coordinator: the embedded server's files and the local worker's.
func (c *coordinator) scratch() string {
	dir, _ := filepath.Abs(filepath.Join(c.dir, "tmp"))
	return dir
}

// open readies everything but the scheduler's first input.
func (c *coordinator) open(ctx context.Context, plan *swarm.Plan, state *swarm.State) (err error) {
	c.sched = swarm.NewScheduler(state)
	c.sched.Attended = c.Attended
	if plan.Donor != nil {
		if c.sched.Donor, err = c.loadDonor(plan.Donor); err != nil {
			return err
		}
	}
	if err := workspace.RemoveAll(c.scratch()); err != nil {
		return err
	}
	if c.bus, err = c.connect(ctx, plan); err != nil {
		return err
	}
	if err := c.listen(); err != nil {
		return err
	}
	if !c.NoLocalWorker {
		w := &worker.Worker{
			Kit: c.kit, Link: c.bus.worker, Concurrency: plan.File.Concurrency, Dir: filepath.Join(c.scratch(), "worker"),
			OnlyRun: c.id, Embedded: c.NATS == "", RunBlobs: c.blobs, Log: c.Log,
		}
		if !c.shared() {
			w.Alone = c.bus.server.hasOneWorker
		}
		c.helpers.Go(func() {
			if err := w.Run(c.alive); c.alive.Err() == nil {
				c.fail(err)
			}
		})
	}
	return nil
}

// run is the loop.
func (c *coordinator) run(ctx context.Context, isNew bool) (*swarm.State, error) {
	if err := c.begin(ctx, isNew); err != nil {
		return nil, err
	}
	ticks := time.NewTicker(c.sched.TickEvery())
	defer ticks.Stop()
	for cancelled := ctx.Done(); ; {
		c.sched.Advance()
		c.fault = errors.Join(c.fault, c.carryEvidence())
		c.publishArtifacts()
		// Whoever sees run_completed must find the artifacts written.
		if c.sched.Idle() && c.fault == nil && c.writing == 0 {
			if c.fault = c.leaveGoal(context.WithoutCancel(ctx)); c.fault == nil {
				c.sched.Finish()
			}
		}
		if err := errors.Join(c.commit(), c.fault); err != nil {
			return nil, c.stopped(err)
		}
		if c.sched.Status != swarm.Running {
			return c.sched.State, nil
		}
		select {
		case input := <-c.inbox:
			c.sched.At(time.Now())
			input()
			c.takeInputs()
		case <-ticks.C:
			c.sched.At(time.Now())
			c.takeInputs() // first, so that nobody is judged while their heartbeat waits here
			if !c.bus.link.NC.IsConnected() || len(c.inbox) >= maxBatch {
				c.sched.Excuse()
			}
			c.sched.Tick()
		case c.fault = <-c.late:
		case <-cancelled:
			cancelled = nil
			c.sched.At(time.Now())
			c.takeInputs() // a turn that has been paid for is kept
			c.sched.Cancel()
		}
	}
}

func (c *coordinator) begin(ctx context.Context, isNew bool) error {
	if err := c.commit(); err != nil {
		return err
	}
	if isNew {
		if err := c.Store.Publish(c.id); err != nil {
			return err
		}
	}
	if c.Begun != nil {
		c.Begun(Begun{RunID: c.id, Dir: c.dir, Plan: c.sched.Plan, Watch: c.bus.watch, Join: c.bus.join})
	}
	return c.joinGoal(ctx)
}

func (c *coordinator) takeInputs() {
	for n := 0; n < maxBatch && len(c.inbox) > 0; n++ {
		(<-c.inbox)()
	}
}

// commit makes the scheduler's events durable, and only then answers, stops or permits anyone.
func (c *coordinator) commit() error {
	out := c.sched.Drain()
	// Jobs travel while the disk works. That is safe: a job grants nothing, and no claim is heard until this returns.
	for _, a := range out.Offers {
		c.offer(a)
	}
	var public func(events.Type, []byte)
	if c.bus != nil {
		public = func(t events.Type, line []byte) { c.publish(wire.EventSubject(c.id, t), line) }
	}
	if err := c.log.Commit(out.Events, public); err != nil {
		return err
	}
	for _, then := range c.after {
		then()
	}
	c.after = c.after[:0]
	for _, a := range out.Ended {
		c.dismiss(a)
	}
	for _, permit := range out.Permits {
		c.permit(permit)
	}
	if c.Observe != nil && len(out.Events) > 0 {
		c.Observe(out.Events)
	}
	return nil
}

// publish may lose a message: every kind is either sent again or only for watching.
func (c *coordinator) publish(subject string, data []byte) {
	if err := c.bus.link.NC.Publish(subject, data); err != nil {
		c.Log.Debug().Err(err).Str("subject", subject).Msg("publishing")
	}
}

// post hands input to the loop.
func (c *coordinator) post(input func()) {
	select {
	case c.inbox <- input:
	case <-c.alive.Done():
	}
}

// do runs input on the loop and waits until its events are durable.
func (c *coordinator) do(input func()) error {
	done := make(chan struct{})
	c.post(func() {
		input()
		c.after = append(c.after, func() { close(done) })
	})
	select {
	case <-done:
		return nil
	case <-c.alive.Done():
		return errors.New("the run has ended")
	}
}

// fail stops the run from outside the loop.
func (c *coordinator) fail(err error) {
	select {
	case c.late <- err:
	default:
	}
}

func (c *coordinator) close() {
	c.end()
	c.helpers.Wait()
	c.goal.close()
	if c.bus != nil {
		c.bus.close()
		_ = os.Remove(filepath.Join(c.dir, controlFile))
		_ = workspace.RemoveAll(c.scratch()) // a resume would clear what is left
	}
	if c.log != nil {
		_ = c.log.Close() // all that matters was synced
	}
	c.leaveCluster()
}
