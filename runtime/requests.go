package runtime

import (
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/nats-io/nats.go"

	"swarm/events"
	"swarm/swarm"
	"swarm/swarm/wire"
)

// holder is the worker's side of a claimed attempt.
type holder struct {
	swarm.Attempt
	worker, nonce string
	exchanges     map[int]*exchange // by request number
	reserving     *exchange
	finished      bool // it reported its own end, so it need not be told to stop
}

// exchange remembers a request's answer, so that a repeat has no second effect.
type exchange struct {
	replyTo  string // of the latest repeat
	answer   []byte
	answered bool
}

func (c *coordinator) listen() error {
	nc := c.bus.link.NC
	requests, err := nc.Subscribe(wire.RequestSubject(c.id, c.epoch), c.onRequest)
	if err != nil {
		return err
	}
	_, err = nc.Subscribe(wire.ControlSubject(c.id), c.onControl)
	return errors.Join(err, requests.SetPendingLimits(-1, -1))
}

// onRequest keeps the order of messages, and takes those that need I/O out of the way.
func (c *coordinator) onRequest(msg *nats.Msg) {
	req := &wire.Request{}
	if !wire.Packed(msg) {
		if events.Decode(msg.Data, req) != nil {
			return
		}
		if req.Seq == 0 && req.Decline == "" {
			// Answered here, so that a slow commit costs no call in flight. The worker's next step waits for the loop.
			c.signal(msg.Reply, wire.Signal{Nonce: req.Nonce})
		}
		if len(req.Hashes()) == 0 {
			c.admit(req, msg.Reply)
			return
		}
	}
	if _, repeat := c.receiving.LoadOrStore(msg.Reply, true); repeat {
		return // it would only slow the first, whose answer goes to the same inbox
	}
	go func() {
		defer c.receiving.Delete(msg.Reply)
		var err error
		if wire.Packed(msg) {
			var data []byte
			if data, err = c.bus.link.Unpack(c.alive, c.id, msg); err == nil {
				err = events.Decode(data, req)
			}
		}
		if err == nil {
			err = c.receiveBlobs(req)
		}
		if _, ours := errors.AsType[*fs.PathError](err); ours {
			c.fail(err)
		} else if err != nil {
			c.Log.Debug().Err(err).Msg("receiving a request; the worker will send it again")
		} else {
			c.admit(req, msg.Reply)
		}
	}()
}

// admit hands a request to the loop. While a commit waits for a cluster the
// inbox may fill, and then the request is dropped: what matters is sent again.
func (c *coordinator) admit(req *wire.Request, replyTo string) {
	input := func() { c.handle(req, replyTo) }
	if c.remote == nil {
		c.post(input)
		return
	}
	select {
	case c.inbox <- input:
	default:
	}
}

// receiveBlobs has every blob on disk before an event can refer to it.
func (c *coordinator) receiveBlobs(req *wire.Request) error {
	group := events.Together()
	for _, hash := range req.Hashes() {
		group.Go(func() (err error) {
			if content, ok := req.Blobs[hash]; ok && events.Hash(content) == hash {
				_, err = c.blobs.Put(content)
			} else if events.IsHash(hash) { // checkReport refuses the others
				err = c.bus.link.Download(c.alive, c.id, c.blobs, hash)
			}
			return err
		})
	}
	return group.Wait()
}

func (c *coordinator) handle(req *wire.Request, replyTo string) {
	h := c.holders[req.Task]
	if h == nil || h.Attempt != req.Attempt || h.nonce != req.Nonce {
		c.handleStranger(req, replyTo)
		return
	}
	if err := checkReport(req, c.sched.Task(req.Task)); err != nil && h.exchanges[req.Seq] == nil {
		req.Events, req.Ask, req.Reserve = nil, nil, nil
		req.End = &swarm.End{Reason: swarm.ReasonRefused, Body: events.Body{Error: fmt.Sprintf("worker %s sent a report that cannot be taken: %v", h.worker, err)}}
	}
	if req.Seq == 0 {
		if !c.sched.Report(req.Attempt, req.Events, req.End) {
			c.signal(replyTo, wire.Signal{Nonce: req.Nonce, Stop: true})
		}
		return
	}
	if x := h.exchanges[req.Seq]; x != nil {
		if x.replyTo = replyTo; x.answered {
			c.send(replyTo, x.answer)
		}
		return
	}
	x := &exchange{replyTo: replyTo}
	h.exchanges[req.Seq] = x
	c.troubles.Add(h.worker, req.Found, time.Now())
	switch {
	case req.Ask != nil:
		go c.serve(h.Attempt, req.Ask, x)
	case req.Reserve != nil && c.sched.Reserve(h.Attempt, *req.Reserve):
		h.reserving = x
	default:
		taken := c.sched.Report(h.Attempt, req.Events, req.End)
		h.finished = taken && req.End != nil
		c.answer(x, &wire.Reply{Refused: !taken, Troubles: c.troubles.For(h.worker, time.Now())})
	}
}

// handleStranger answers a worker that holds no attempt: it may claim one, and anything else is refused.
func (c *coordinator) handleStranger(req *wire.Request, replyTo string) {
	if req.Decline != "" {
		c.sched.Decline(req.Attempt, fmt.Sprintf("%.500s", req.Decline))
		return
	}
	if req.Seq == 0 {
		if !c.sched.Offered(req.Attempt) { // else its claim is still to come
			c.signal(replyTo, wire.Signal{Nonce: req.Nonce, Stop: true})
		}
		return
	}
	x := &exchange{replyTo: replyTo}
	var t *swarm.Task
	if claim := req.Claim; claim != nil && claim.Protocol != wire.Protocol {
		c.sched.Decline(req.Attempt, fmt.Sprintf("worker %.64s: %v", claim.Worker, wire.Mismatch(claim.Protocol, wire.Protocol)))
	} else if claim != nil && swarm.IsToken(claim.Worker) {
		t = c.sched.Claim(req.Attempt, claim.Worker, claim.Context)
	}
	if t == nil {
		c.answer(x, &wire.Reply{Refused: true})
		return
	}
	c.holders[t.ID] = &holder{Attempt: req.Attempt, worker: req.Claim.Worker, nonce: req.Nonce, exchanges: map[int]*exchange{req.Seq: x}}
	given, err := c.assignment(t)
	if err != nil {
		c.fault = err
		return
	}
	c.answer(x, &wire.Reply{Assignment: given, Troubles: c.troubles.For(req.Claim.Worker, time.Now())})
}

// answer replies once the batch is durable.
func (c *coordinator) answer(x *exchange, reply *wire.Reply) {
	x.answer = events.Encode(reply)
	c.after = append(c.after, func() {
		x.answered = true
		c.send(x.replyTo, x.answer)
	})
}

func (c *coordinator) send(to string, data []byte) {
	link := c.bus.link
	if len(data) <= wire.Light {
		c.publish(to, data)
		return
	}
	if _, repeat := c.sending.LoadOrStore(to, true); repeat {
		return
	}
	go func() {
		defer c.sending.Delete(to)
		msg, err := link.Pack(c.alive, c.id, to, data)
		if err == nil {
			err = link.Send(c.alive, msg)
		}
		if wire.IsFull(err) || errors.Is(err, wire.ErrTooLarge) {
			c.fail(err)
		}
	}()
}

func (c *coordinator) signal(to string, s wire.Signal) {
	if to != "" {
		c.publish(to, events.Encode(s))
	}
}

func (c *coordinator) permit(p swarm.Permit) {
	if h := c.holders[p.Task]; h != nil && h.Attempt == p.Attempt && h.reserving != nil {
		x := h.reserving
		h.reserving, x.answered, x.answer = nil, true, events.Encode(&wire.Reply{Output: p.Output, Error: p.Error, Troubles: c.troubles.For(h.worker, time.Now())})
		c.send(x.replyTo, x.answer)
	}
}

// dismiss fences an attempt that has ended.
func (c *coordinator) dismiss(a swarm.Attempt) {
	h := c.holders[a.Task]
	if h == nil || h.Attempt != a {
		return
	}
	delete(c.holders, a.Task)
	if !h.finished {
		c.signal(wire.SignalSubject(h.worker), wire.Signal{Nonce: h.nonce, Stop: true})
	}
}
