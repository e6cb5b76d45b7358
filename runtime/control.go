package runtime

import (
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
	id, err := o.Store.Find(ref)
	if err != nil {
		return false, BadInput(err)
	}
	ctx, cancel := context.WithTimeout(ctx, controlPatience)
	defer cancel()
	// A coordinator that is starting or ending holds the lock and does not answer.
	for events.Live(o.Store.Dir(id)) {
		reply, err := sendControl(ctx, o, id, order)
		if err == nil && reply.Error != "" {
			return true, BadInput(errors.New(reply.Error))
		} else if err == nil {
			return true, nil
		}
		select {
		case <-time.After(20 * time.Millisecond):
		case <-ctx.Done():
			return true, fmt.Errorf("the coordinator of run %s is alive but does not answer: %w", id, err)
		}
	}
	c := newCoordinator(id, o, kit)
	defer c.close()
	return false, c.obeyAlone(order)
}

func sendControl(ctx context.Context, o Options, id string, order wire.Control) (*wire.Reply, error) {
	nc, err := dialCoordinator(o, id)
	if err != nil {
		return nil, err
	}
	defer nc.Close()
	msg, err := nc.RequestWithContext(ctx, wire.ControlSubject(id), events.Encode(order))
	if err != nil {
		return nil, err
	}
	reply := &wire.Reply{}
	return reply, events.Decode(msg.Data, reply)
}

// obeyAlone carries out an order on a run without a coordinator. It starts no
// work, and ends the log with run_completed as a coordinator would.
func (c *coordinator) obeyAlone(order wire.Control) error {
	state, err := c.load()
	if err != nil {
		return err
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
	return c.commit()
}
