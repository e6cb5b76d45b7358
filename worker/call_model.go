package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"swarm/events"
	"swarm/swarm"
	"swarm/swarm/wire"
	"swarm/worker/model"
)

// callModel records one turn. A conversation that is too long comes back as a
// *model.Error; any other error ends the attempt.
func (a *attempt) callModel(ctx context.Context, req *model.Request) error {
	err := a.stream(ctx, a.models[0], *req)
	if fault, ok := errors.AsType[*model.Error](err); ok && fault.Kind == model.Broken {
		return &ending{swarm.ReasonTransport, err}
	}
	return err
}

// stream makes one call within the budget, and records its turn or what its failure cost.
func (a *attempt) stream(ctx context.Context, m *model.Model, req model.Request) (err error) {
	if script, ok := a.given.Scripts[m.Name]; ok {
		req.Names = append(append([]string{a.job.Task}, a.given.Names...), a.given.Agent.ID)
		if req.Script, err = a.load(ctx, script.Hash); err != nil {
			return err
		}
	}
	wanted := req.MaxOutputTokens
	if req.MaxOutputTokens, err = a.reserve(ctx, m, &req); err != nil {
		return err
	}
	var turn model.Turn
	a.during(events.Data{Phase: swarm.PhaseLLM}, func() { turn, err = m.Stream(ctx, &req, a.pulse.Load().Text) })
	data := events.Data{Model: m.Name, Usage: a.usage(m, &req, &turn)}
	if err != nil {
		a.record(events.Event{Type: events.ModelFault, Data: data, Body: &events.Body{Error: err.Error()}})
		return err
	}
	if data.Finish = turn.Finish; turn.Finish == model.Length && req.MaxOutputTokens < wanted {
		data.Reason = swarm.ReasonBudget
	}
	for i := range turn.Calls {
		turn.Calls[i].ID = cmp.Or(turn.Calls[i].ID, fmt.Sprintf("call_%d", len(a.talk.calls)+i+1))
	}
	a.record(events.Event{Type: events.ModelTurn, Data: data, Body: &events.Body{Text: turn.Text, Reasoning: turn.Reasoning, Calls: turn.Calls, Replay: turn.Replay}})
	return nil
}

// reserve returns the output limit that the budget and the rate limit allow.
func (a *attempt) reserve(ctx context.Context, m *model.Model, req *model.Request) (int64, error) {
	rate := cmp.Or(a.given.Rates[m.Provider], m.Rate)
	if !a.given.Metered && rate == (swarm.Rate{}) {
		return req.MaxOutputTokens, nil
	}
	var reply *wire.Reply
	var err error
	a.wait(func() {
		reply, err = a.request(ctx, wire.Request{Reserve: &swarm.Reservation{
			Provider: m.Provider, Input: a.talk.size(req.Tools), Output: req.MaxOutputTokens, Price: m.Price, Rate: rate,
		}})
	})
	if err != nil {
		return 0, err
	}
	if reply.Output == 0 {
		return 0, endf(swarm.ReasonBudget, "the budget does not cover its next model call")
	}
	return reply.Output, nil
}

// usage prices a call. Where the provider gave no count, whatever it streamed is estimated.
func (a *attempt) usage(m *model.Model, req *model.Request, turn *model.Turn) *events.Usage {
	u := turn.Usage
	if u.Tokens() == 0 {
		u.OutputTokens = swarm.EstimateTokens(turn.Text) + swarm.EstimateTokens(turn.Reasoning)
		for _, call := range turn.Calls {
			u.OutputTokens += swarm.EstimateTokens(call.Name + call.Arguments)
		}
		if u.OutputTokens == 0 && turn.Finish == "" {
			return nil
		}
		u.InputTokens, u.OutputTokens, u.Estimated = a.talk.size(req.Tools), min(u.OutputTokens, req.MaxOutputTokens), true
	}
	if u.USD == nil && m.Price != nil {
		u.USD = new((float64(u.InputTokens)*m.Price.Input + float64(u.OutputTokens)*m.Price.Output) / 1e6)
	}
	return &u
}
