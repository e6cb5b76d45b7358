package runtime

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"swarm/events"
	"swarm/swarm"
	"swarm/swarm/wire"
)

// controlPatience is how long a live coordinator has to take an order.
const controlPatience = 10 * time.Second

func (c *coordinator) onControl(msg *nats.Msg) {
	var order wire.Control
	if events.Decode(msg.Data, &order) != nil {
		return
	}
	c.post(func() {
		reply := &wire.Reply{}
		if err := c.obey(order); err != nil {
			reply.Error = err.Error()
		}
		c.answer(&exchange{replyTo: msg.Reply}, reply)
	})
}

func (c *coordinator) obey(order wire.Control) error {
	switch order.Action {
	case wire.Cancel:
		c.sched.Cancel()
		return nil
	case wire.Approve, wire.Reject:
		return c.sched.Decide(order.Task, order.Action == wire.Approve, order.Note)
	}
	return fmt.Errorf("no such order: %.40q", order.Action)
}

// Control cancels a run, or approves or rejects a task. It goes through the
// live coordinator if there is one, and otherwise takes the lock and appends.
// It reports whether the run was live.
func Control(ctx context.Context, ref string, order wire.Control, o Options) (live bool, err error) {
	kit, err := o.Kit()
	if err != nil {
		return false, err
	}
	defer kit.Close()
	c, err := findCoordinator(ctx, ref, o, kit)
	if err != nil {
		return false, err
	}
	defer c.close()
	if c.remote != nil && c.remote.run == nil {
		return false, BadInput(fmt.Errorf("run %s is not at %s; leave out --nats", c.id, c.remote.URL))
	}
	// A coordinator that is starting or ending holds the lock and does not answer.
	for began, sent := time.Now(), false; ; sent = true {
		live, lasts, err := c.rival(ctx)
		if err != nil {
			return false, err
		} else if !live {
			return false, c.obeyAlone(ctx, order, sent)
		}
		reply, err := c.sendControl(ctx, order, cmp.Or(lasts, controlPatience))
		switch {
		case err == nil && reply.Error != "":
			return true, BadInput(errors.New(reply.Error))
		case err == nil:
			return true, nil
		case ctx.Err() != nil || time.Since(began) >= controlPatience+lasts:
			return true, fmt.Errorf("the coordinator of run %s is alive but does not answer: %w", c.id, err)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// rival reports whether the run has a coordinator and, on a cluster, how long its lease lasts.
func (c *coordinator) rival(ctx context.Context) (live bool, lasts time.Duration, err error) {
	if c.remote == nil {
		return events.Live(c.dir), 0, nil
	}
	lease, err := c.remote.run.Lease(ctx)
	return events.Live(c.dir) || !c.isFree(lease), lease.Threshold, err
}

func (c *coordinator) sendControl(ctx context.Context, order wire.Control, patience time.Duration) (_ *wire.Reply, err error) {
	var nc *nats.Conn
	if c.remote != nil {
		nc = c.remote.NC
	} else if nc, err = dialCoordinator(c.Options, c.id); err != nil {
		return nil, err
	} else {
		defer nc.Close()
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	msg, err := nc.RequestWithContext(ctx, wire.ControlSubject(c.id), events.Encode(order))
	if err != nil {
		return nil, err
	}
	reply := &wire.Reply{}
	return reply, events.Decode(msg.Data, reply)
}

// obeyAlone carries out an order on a run without a coordinator. It starts no
// work, and ends the log with run_completed as a coordinator would. sent says
// that the last one may have got the order: if that ended the run, its answer can be lost.
func (c *coordinator) obeyAlone(ctx context.Context, order wire.Control, sent bool) error {
	state, err := c.load(ctx)
	if err != nil {
		return err
	}
	t := state.Task(order.Task)
	if sent && (order.Action == wire.Cancel && state.Status == swarm.Cancelled || order.Action == wire.Reject && t != nil && t.Reason == swarm.ReasonRejected) {
		return nil
	}
	if order.Action == wire.Cancel && state.Status != swarm.Running && state.Status != swarm.Paused {
		return BadInput(fmt.Errorf("run %s has already ended: it is %s", c.id, state.Status))
	}
	c.sched = swarm.NewScheduler(state).At(time.Now())
	if err := c.obey(order); err != nil {
		return BadInput(err)
	}
	if order.Action != wire.Cancel {
		c.sched.Pause(swarm.ReasonApproval, "a decision is recorded, and takes effect on resume")
	}
	c.sched.Finish()
	if c.remote != nil {
		if err := c.replicate(state.Plan); err != nil {
			return err
		}
	}
	return c.commit()
}
