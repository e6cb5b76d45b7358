package worker

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"swarm/events"
	"swarm/swarm/sleep"
	"swarm/swarm/wire"
)

// resendAfter is how long a request waits for its answer before it is sent again.
const resendAfter = time.Second

var (
	errReplaced = errors.New("the attempt is no longer this worker's")
	errCutOff   = errors.New("the coordinator has not answered for a stale threshold")
)

// line is one attempt's connection to its coordinator.
type line struct {
	link    *wire.Link
	job     wire.Job
	subject string
	nonce   string
	signals string // where heartbeats are answered; empty if they need no answer
	seq     atomic.Int64
}

// tell sends what can be lost.
func (l *line) tell(req wire.Request) {
	req.Attempt, req.Nonce = l.job.Attempt, l.nonce
	_ = l.link.NC.PublishMsg(&nats.Msg{Subject: l.subject, Reply: l.signals, Data: events.Encode(&req)})
}

// request sends until it is answered or ctx ends.
func (l *line) request(ctx context.Context, req wire.Request) (*wire.Reply, error) {
	req.Attempt, req.Nonce, req.Seq = l.job.Attempt, l.nonce, int(l.seq.Add(1))
	msg, err := l.link.Pack(ctx, l.job.Run, l.subject, events.Encode(&req))
	if err != nil {
		return nil, err
	}
	longest := resendAfter * time.Duration(1+len(msg.Data)/wire.Light) // repeats must not fill a slow link
	wait := longest
	if req.Claim != nil && l.signals != "" {
		// The job may be left over from a coordinator that is just leaving, and it holds a slot meanwhile.
		wait /= 8
	}
	// Repeats share an inbox, so that an answer counts however late it comes. A first small try does without: it is the usual case.
	var inbox *nats.Subscription
	for first := true; ; first, wait = false, min(2*wait, longest) {
		if inbox == nil && (!first || wire.Packed(msg) || len(msg.Data) > wire.Light) {
			if inbox, err = l.link.NC.SubscribeSync(l.link.NC.NewInbox()); err != nil {
				return nil, err
			}
			defer func() { _ = inbox.Unsubscribe() }()
		}
		reply, err := l.exchange(ctx, msg, inbox, wait)
		switch {
		case err == nil && reply.Refused, req.Claim != nil && errors.Is(err, nats.ErrNoResponders):
			return nil, errReplaced
		case err == nil && reply.Error != "":
			return nil, errors.New(reply.Error)
		case err == nil:
			return reply, nil
		case wire.IsFull(err):
			return nil, err
		}
		if err := sleep.For(ctx, resendAfter/20); err != nil {
			return nil, err
		}
	}
}

func (l *line) exchange(ctx context.Context, msg *nats.Msg, inbox *nats.Subscription, wait time.Duration) (_ *wire.Reply, err error) {
	if inbox != nil {
		msg.Reply = inbox.Subject
		if err := l.link.Send(ctx, msg); err != nil {
			return nil, err
		}
	}
	waiting, cancel := context.WithCancel(ctx)
	defer cancel()
	defer time.AfterFunc(wait, func() { // the request or its answer may only be queued on a slow link
		defer cancel()
		began := time.Now()
		l.link.Drained(waiting)
		_ = sleep.For(waiting, min(time.Since(began), resendAfter))
	}).Stop()
	if inbox == nil {
		msg, err = l.link.NC.RequestMsgWithContext(waiting, msg)
	} else {
		msg, err = inbox.NextMsgWithContext(waiting)
	}
	if err != nil {
		return nil, err
	}
	data, err := l.link.Unpack(ctx, l.job.Run, msg)
	if err != nil {
		return nil, err
	}
	var reply wire.Reply
	return &reply, events.Decode(data, &reply)
}
