package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"swarm/events"
	"swarm/swarm"
	"swarm/swarm/sleep"
	"swarm/swarm/wire"
	"swarm/worker/model"
)

// hiddenInput is room for what a provider or a gateway adds to a prompt, in tokens.
const hiddenInput = 8192

// drainCheck is how soon a back-off notices that its worker is leaving.
const drainCheck = 100 * time.Millisecond

// modelCall is the calls and waits that it takes to get one turn.
type modelCall struct {
	*attempt
	req   *model.Request
	route *model.Route
	sizes map[*model.Model]int64 // of contexts, where a server named a smaller one than we knew
	fault *events.Event          // of the last call; it is logged once the wait after it is known
}

// sitting differs for each run, and for each time that one is resumed.
func (a *attempt) sitting() string { return a.job.Run + "/" + a.job.Epoch }

// request also heeds what the reply tells of other workers' troubles with providers.
func (a *attempt) request(ctx context.Context, req wire.Request) (*wire.Reply, error) {
	reply, err := a.line.request(ctx, req)
	if err != nil {
		return nil, err
	}
	for _, trouble := range reply.Troubles {
		for _, m := range a.models {
			m.Heed(a.sitting(), trouble)
		}
	}
	return reply, nil
}

// callModel records one turn. A conversation that is too long comes back as a
// *model.Error; any other error ends the attempt.
func (a *attempt) callModel(ctx context.Context, req *model.Request) error {
	c := &modelCall{attempt: a, req: req, route: model.NewRoute(a.models, a.sitting())}
	err := c.untilAnswered(ctx)
	if c.fault != nil {
		a.record(*c.fault)
	}
	if fault, ok := errors.AsType[*model.Error](err); ok {
		switch fault.Kind {
		case model.Broken:
			return &ending{swarm.ReasonTransport, err}
		case model.Filtered:
			return &ending{swarm.ReasonRefused, err}
		}
		return a.handOn(ctx, err)
	}
	return err
}

func (c *modelCall) untilAnswered(ctx context.Context) error {
	for {
		m, wait, cause := c.route.Next()
		if m == nil {
			return cause
		}
		if wait > 0 {
			c.fault = cmp.Or(c.fault, faultEvent(m, string(cause.Kind), cause.Text)) // or it is held back by another task's
			c.fault.Data.WaitS = events.Seconds(max(wait, time.Millisecond))
		}
		if c.fault != nil { // this settles the call's reservation, so it must come before the next
			c.record(*c.fault)
			c.fault = nil
			if err := c.flush(ctx, nil); err != nil {
				return err
			}
		}
		if wait > 0 {
			if err := c.backOff(ctx, wait); err != nil {
				return err
			}
		} else if again, err := c.try(ctx, m); !again {
			return err
		}
	}
}

func faultEvent(m *model.Model, reason, text string) *events.Event {
	return &events.Event{Type: events.ModelFault, Data: events.Data{Model: m.Name, Reason: reason}, Body: &events.Body{Error: text}}
}

func (a *attempt) backOff(ctx context.Context, wait time.Duration) (err error) {
	a.wait(func() {
		for end := time.Now().Add(wait); err == nil && time.Now().Before(end); {
			if a.worker.draining.Load() {
				err = a.leaving()
			} else {
				err = sleep.For(ctx, min(drainCheck, time.Until(end)))
			}
		}
		if err == nil { // another worker may have been told to wait longer
			_, err = a.request(ctx, wire.Request{})
		}
	})
	return err
}

// try makes one call within the budget, and records its turn or keeps what its failure cost.
func (c *modelCall) try(ctx context.Context, m *model.Model) (again bool, err error) {
	if err := c.makeRoom(ctx, m, c.req); err != nil {
		return false, err
	}
	req, err := c.requestFor(ctx, m)
	if err != nil {
		return false, err
	}
	wanted := req.MaxOutputTokens
	if req.MaxOutputTokens, err = c.reserve(ctx, m, &req); err != nil {
		return false, err
	}
	if next, wait, _ := c.route.Next(); next != m || wait > 0 { // it failed others while we waited for leave
		return true, nil
	}
	var turn model.Turn
	began := time.Now()
	c.during(events.Data{Phase: swarm.PhaseLLM}, func() { turn, err = c.route.Call(ctx, m, &req, c.pulse.Text) })
	usage := c.usage(m, &req, &turn)
	if err == nil {
		c.route.Answered(m, began)
		c.recordTurn(m, &turn, usage, req.MaxOutputTokens < wanted)
		return false, nil
	}
	c.fault = faultEvent(m, swarm.FaultInterrupted, err.Error())
	c.fault.Data.Usage = usage
	fault, ok := errors.AsType[*model.Error](err)
	if !ok {
		return false, err
	}
	c.fault.Data.Reason = string(fault.Kind)
	if fault.Kind == model.TooLong && fault.Context > 0 && c.room(fault.Context) < req.MaxOutputTokens && c.talk.size(req.Tools) < fault.Context {
		c.sizes = map[*model.Model]int64{m: fault.Context} // it was the output limit that did not fit
		return true, nil
	}
	last := c.route.Failed(m, began, fault, usage != nil)
	c.tellOthers(c.route.Found())
	if last != nil {
		return false, last
	}
	c.deadline.refund(time.Since(began))
	return true, nil
}

func (c *modelCall) requestFor(ctx context.Context, m *model.Model) (req model.Request, err error) {
	req = *c.req
	req.MaxOutputTokens = min(req.MaxOutputTokens, c.room(cmp.Or(c.sizes[m], int64(m.Context))))
	if c.talk.carry { // under a schema the rest of an answer would start over
		req.Schema = nil
	}
	if script, ok := c.given.Scripts[m.Name]; ok {
		req.Names = append(append([]string{c.job.Task}, c.given.Names...), c.given.Agent.ID)
		req.Script, err = c.load(ctx, script.Hash)
	}
	return req, err
}

// room is the output that fits a context of that size, for servers that count the limit against it.
func (c *modelCall) room(context int64) int64 {
	return max(context-c.talk.size(c.req.Tools), context/8, 1)
}

func (a *attempt) recordTurn(m *model.Model, turn *model.Turn, usage *events.Usage, lowered bool) {
	data := events.Data{Model: m.Name, Finish: turn.Finish, Usage: usage}
	if turn.Finish == model.Length && lowered {
		data.Reason = swarm.ReasonBudget
	}
	taken := map[string]bool{"": true}
	for i := range turn.Calls {
		call := &turn.Calls[i]
		for n := len(a.talk.calls) + i + 1; taken[call.ID]; n++ {
			call.ID = fmt.Sprintf("call_%d", n)
		}
		taken[call.ID] = true
	}
	a.record(events.Event{Type: events.ModelTurn, Data: data, Body: &events.Body{Text: turn.Text, Reasoning: turn.Reasoning, Calls: turn.Calls, Replay: turn.Replay}})
	if turn.Adapted != "" {
		a.record(*faultEvent(m, swarm.FaultAdapted, turn.Adapted))
	}
}

// reserve returns the output limit that the budget and the rate limit allow.
func (a *attempt) reserve(ctx context.Context, m *model.Model, req *model.Request) (int64, error) {
	rate := cmp.Or(a.given.Rates[m.Provider], m.Rate)
	if !a.given.Metered && rate == (swarm.Rate{}) {
		return req.MaxOutputTokens, nil
	}
	var reply *wire.Reply
	var err error
	r := swarm.Reservation{Provider: m.Provider, Model: m.Name, Input: a.talk.size(req.Tools), Output: req.MaxOutputTokens, Price: m.Price, Rate: rate}
	if a.given.Metered {
		r.Doubt = a.talk.mostSize(req.Tools) - r.Input + int64(len(events.Encode(req.Schema))) // some providers bill the schema again
		r.Hidden = hiddenInput + a.talk.tokens                                                 // that count may be another model's
	}
	a.wait(func() { reply, err = a.request(ctx, wire.Request{Reserve: &r}) })
	if err != nil {
		return 0, err
	}
	if reply.Output == 0 {
		return 0, endf(swarm.ReasonBudget, "the run is stopping before its next model call")
	}
	return reply.Output, nil
}

// usage prices a call. Where the provider gave no count, or a stream broke before
// the last one, what was streamed is estimated. A call that gave nothing has none.
func (a *attempt) usage(m *model.Model, req *model.Request, turn *model.Turn) *events.Usage {
	if !turn.Spent() && turn.Finish == "" {
		return nil
	}
	u := turn.Usage
	if u.InputTokens == 0 {
		u.InputTokens, u.Estimated = a.talk.size(req.Tools), true
	}
	if u.OutputTokens == 0 || turn.Finish == "" && u.USD == nil {
		streamed := swarm.EstimateTokens(turn.Text) + swarm.EstimateTokens(turn.Reasoning)
		for _, call := range turn.Calls {
			streamed += swarm.EstimateTokens(call.Name + call.Arguments)
		}
		if streamed = min(streamed, req.MaxOutputTokens); streamed > u.OutputTokens {
			u.OutputTokens, u.Estimated = streamed, true
		}
	}
	if u.USD == nil {
		u.USD = m.Cost(u)
	}
	return &u
}
