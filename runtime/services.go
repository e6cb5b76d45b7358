package runtime

import (
	"context"
	"errors"
	"fmt"
	"os"

	"swarm/events"
	"swarm/swarm"
	"swarm/swarm/wire"
)

// service answers an Ask. It runs off the loop, and reaches the state through do.
type service func(ctx context.Context, a swarm.Attempt, args []byte) (any, error)

func typed[In, Out any](serve func(context.Context, swarm.Attempt, In) (Out, error)) service {
	return func(ctx context.Context, a swarm.Attempt, args []byte) (any, error) {
		var in In
		if err := events.Decode(args, &in); err != nil {
			return nil, err
		}
		return serve(ctx, a, in)
	}
}

func (c *coordinator) service(name string) service {
	switch name {
	case wire.ServiceBlob:
		return typed(c.serveBlob)
	case wire.ServiceUpstream:
		return typed(c.serveUpstream)
	case wire.ServiceData:
		return typed(c.serveData)
	case wire.ServiceReview:
		return typed(c.review)
	}
	if swarm.IsGoalTool(name) {
		return c.goalService(name)
	}
	return func(context.Context, swarm.Attempt, []byte) (any, error) {
		return nil, fmt.Errorf("the coordinator has no service named %.40q", name)
	}
}

func (c *coordinator) serve(a swarm.Attempt, ask *wire.Ask, x *exchange) {
	reply := &wire.Reply{}
	value, err := c.service(ask.Service)(c.alive, a, ask.Args)
	if err == nil {
		reply.Value, err = events.Marshal(value)
	}
	if err != nil {
		reply.Error = err.Error()
	}
	c.post(func() { c.answer(x, reply) })
}

func (c *coordinator) serveBlob(ctx context.Context, _ swarm.Attempt, hash string) (wire.Blob, error) {
	info, err := os.Stat(c.blobs.Path(hash))
	if err != nil {
		return wire.Blob{}, err
	}
	if info.Size() > wire.MaxInline {
		return wire.Blob{}, c.bus.link.Upload(ctx, c.id, c.blobs, hash)
	}
	content, err := c.blobs.Get(hash)
	return wire.Blob{Inline: true, Content: content}, err
}

func (c *coordinator) serveUpstream(_ context.Context, a swarm.Attempt, handle string) (string, error) {
	var text string
	var found bool
	if err := c.do(func() { text, found = c.sched.Upstream(c.sched.Task(a.Task), handle) }); err != nil {
		return "", err
	}
	if !found {
		return "", errors.New("no upstream result has that call_id")
	}
	return text, nil
}

// serveData lets one live attempt at a time fetch a piece of data that the log lacks.
func (c *coordinator) serveData(_ context.Context, a swarm.Attempt, q wire.DataQuery) (wire.DataAnswer, error) {
	var answer wire.DataAnswer
	if err := c.do(func() {
		fetcher := c.fetchers[q.Key]
		h := c.holders[fetcher.Task]
		switch answer.Hash = c.sched.Fetched[q.Key]; {
		case answer.Hash != "" || q.GiveUp && fetcher == a:
			delete(c.fetchers, q.Key)
		case !q.GiveUp && (h == nil || h.Attempt != fetcher):
			c.fetchers[q.Key], answer.Yours = a, true
		}
	}); err != nil {
		return wire.DataAnswer{}, err
	}
	return answer, nil
}
