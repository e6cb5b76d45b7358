package runtime

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/rs/zerolog"

	"swarm/events"
	"swarm/runtime/cluster"
	"swarm/swarm"
	"swarm/swarm/sleep"
	"swarm/swarm/wire"
)

const (
	// partingGrace is how long an interrupted coordinator keeps trying to log that it was.
	partingGrace = 5 * time.Second
	// stallNotice is how long a commit may take before the user is told.
	stallNotice = 5 * time.Second
)

var errTwoServers = errors.New("--listen opens the embedded server, and a run on a cluster has none; give one of --listen and --nats")

// remote is a coordinator's side of an outside cluster.
type remote struct {
	*cluster.Cluster
	run   *cluster.Run // nil until the run is on the cluster
	copy  *cluster.Copy
	owned bool // we have appended to it
	// patient outlasts the caller's context by partingGrace.
	patient context.Context
	stop    context.CancelFunc
}

func openRemote(ctx context.Context, o *Options) (*remote, error) {
	if o.Listen != "" {
		return nil, BadInput(errTwoServers)
	}
	opened, err := cluster.Open(o.NATS, o.Config)
	if err != nil {
		return nil, BadInput(err)
	}
	r := &remote{Cluster: opened}
	r.patient, r.stop = context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() { time.AfterFunc(partingGrace, r.stop) })
	return r, nil
}

func (r *remote) close() {
	r.stop()
	r.Close()
}

// isFree reports whether the run may be taken without waiting. The holder of a
// lease is known to be dead if it used this folder and the lock is free.
func (c *coordinator) isFree(lease cluster.Lease) bool {
	h, _ := readHome(c.dir)
	return !lease.Held() || h.Owner == lease.Owner && h.Place == c.place() && !events.Live(c.dir)
}

// lock takes the run's lock. On a cluster it first waits for the lease, and
// then brings the folder up to date, making it if need be.
func (c *coordinator) lock(ctx context.Context) (err error) {
	if c.remote == nil || c.remote.run == nil {
		c.log, err = events.Open(c.dir)
		return err
	}
	if events.Live(c.dir) {
		return events.ErrLive
	}
	lease, err := c.remote.run.Lease(ctx)
	if err == nil && !c.isFree(lease) {
		c.Log.Warn().Msgf("run %s: waiting up to %s to see whether its coordinator is alive", c.id, (lease.Threshold - lease.Silent).Round(100*time.Millisecond))
		if err = c.remote.run.Outwait(ctx, lease); err == nil {
			lease, err = c.remote.run.Lease(ctx)
		}
		if err == nil && lease.Held() {
			err = events.ErrLive
		}
	}
	if err != nil {
		return err
	}
	return c.rebuild(ctx, lease)
}

func (c *coordinator) rebuild(ctx context.Context, lease cluster.Lease) (err error) {
	_, absent := os.Stat(c.dir)
	if err := errors.Join(c.Store.Init(), os.MkdirAll(c.dir, 0o700)); err != nil {
		return err
	}
	if c.log, err = events.Open(c.dir); err != nil {
		return err
	}
	// Marked first, so that a part of the log is never taken for a run of this machine.
	h, _ := readHome(c.dir)
	if err := c.markHome(h.Owner); err != nil {
		return err
	}
	if c.remote.copy, err = c.remote.run.CopyTo(c.dir, true); err == nil {
		err = c.remote.copy.CatchUp(ctx, lease.Message)
	}
	if absent == nil {
		return err
	} else if err != nil {
		return errors.Join(err, os.RemoveAll(c.dir))
	}
	return c.Store.Publish(c.id)
}

// replicate makes the run's stream its commit point.
func (c *coordinator) replicate(plan *swarm.Plan) error {
	r, ctx := c.remote, c.remote.patient
	var first []string // blobs that no event names
	if r.run == nil {
		taskFile, err := os.ReadFile(filepath.Join(c.dir, cluster.TaskFile))
		if err != nil {
			return err
		}
		hash, err := c.blobs.Put(taskFile)
		if err != nil {
			return err
		}
		timing, _ := plan.Timing()
		if r.run, err = r.Create(ctx, c.id, timing.Threshold, hash); err != nil {
			return BadInput(err)
		}
		if c.remote.copy, err = r.run.CopyTo(c.dir, true); err != nil {
			return err
		}
		first = append(plan.Hashes(), hash)
	}
	if err := c.markHome(c.epoch); err != nil {
		return err
	}
	if err := c.remote.copy.Offer(ctx, c.epoch, first); err != nil {
		return err
	}
	c.log.Mirror = func(lines []byte, hashes []string) error {
		slow := time.AfterFunc(stallNotice, func() { c.Log.Warn().Msgf("NATS at %s takes no commit; trying for %s", r.URL, wire.Patience) })
		defer slow.Stop()
		err := r.run.Append(ctx, c.epoch, lines, c.blobs, append(hashes, first...))
		if err != nil || r.owned {
			return err
		}
		r.owned, first = true, nil
		_ = r.NC.Publish(wire.AllWorkers, events.Encode(wire.Takeover{Run: c.id, Epoch: c.epoch})) // if lost, they find out by silence
		return r.run.Retain(ctx)
	}
	return nil
}

func (c *coordinator) connectCluster(ctx context.Context, plan *swarm.Plan) (_ *bus, err error) {
	if c.remote == nil {
		if c.remote, err = openRemote(ctx, &c.Options); err != nil {
			return nil, err
		}
	}
	r := c.remote
	if err := r.AwaitJobs(ctx); err != nil {
		return nil, BadInput(fmt.Errorf("making the work queue at %s: %w", r.URL, err))
	}
	if err := c.replicate(plan); err != nil {
		return nil, err
	}
	c.helpers.Go(func() { Sweep(c.alive, r.Link, c.Log) })
	server := " -s " + r.URL
	if r.URL == wire.FromContext {
		server = ""
	}
	return &bus{
		link: r.Link, worker: r.Link,
		watch: fmt.Sprintf("nats%s sub '%s'", server, wire.EventSubject(c.id, ">")), join: "swarm worker --nats " + r.URL,
	}, nil
}

// leaveCluster starts the clock of a run that has finished.
func (c *coordinator) leaveCluster() {
	r := c.remote
	if r == nil {
		return
	}
	defer r.close()
	if r.copy != nil {
		_ = r.copy.Close() // the stream has what it holds
	}
	if status := ending(c.dir); r.owned && status != "" && status != swarm.Paused {
		if err := r.run.Retire(r.patient); err != nil {
			c.Log.Warn().Err(err).Msg("the run stays on the cluster until swarm rm --nats deletes it")
		}
	}
}

// stopped explains an error that ends the loop.
func (c *coordinator) stopped(err error) error {
	if errors.Is(err, cluster.ErrFenced) {
		return fmt.Errorf("run %s: %w, so this one has stopped. Follow it with: swarm tail %s --nats %s", c.id, cluster.ErrFenced, c.id, c.remote.URL)
	}
	where := ""
	if c.remote != nil {
		where = " --nats " + c.remote.URL
	}
	return fmt.Errorf("run %s stopped: %w\nWhat it had done is kept. Mend the cause, then: swarm resume %s%s", c.id, err, c.id, where)
}

func (c *coordinator) liveError() error {
	where := ""
	if c.remote != nil {
		where = fmt.Sprintf(" %s --nats %s", c.id, c.remote.URL)
	}
	return BadInput(fmt.Errorf("run %s is live; watch it with swarm tail%s, or stop it with swarm cancel%s", c.id, where, where))
}

// Sweep deletes, now and every hour until ctx ends, the runs whose time on link's cluster is over.
func Sweep(ctx context.Context, link *wire.Link, log zerolog.Logger) {
	for {
		if err := (&cluster.Cluster{Link: link}).Sweep(ctx); err != nil && ctx.Err() == nil {
			log.Warn().Err(err).Msg("deleting the runs whose time on the cluster is over")
		}
		if sleep.For(ctx, time.Hour) != nil {
			return
		}
	}
}
