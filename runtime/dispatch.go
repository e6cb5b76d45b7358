package runtime

import (
	"cmp"

	"swarm/events"
	"swarm/runtime/store"
	"swarm/swarm"
	"swarm/swarm/wire"
	"swarm/swarm/yamlfile"
)

// offer puts an attempt on its pool's queue. On one machine every pool is the local worker's.
func (c *coordinator) offer(a swarm.Attempt) {
	t := c.sched.Task(a.Task)
	pool := swarm.DefaultPool
	if c.shared() {
		pool = poolOf(t.Agent)
	}
	c.publish(wire.JobSubject(pool), events.Encode(&wire.Job{
		Attempt: a, Protocol: wire.Protocol, Run: c.id, Epoch: c.epoch,
		Models: t.Agent.Models(), Tools: t.Agent.Tools, Command: t.Def.Command != "", Priced: c.sched.Plan.File.Budget.USD > 0,
		Interval: yamlfile.Duration(c.sched.Timing.Interval), Threshold: yamlfile.Duration(c.sched.Timing.Threshold),
	}))
}

// assignment gathers what a worker needs for t.
func (c *coordinator) assignment(t *swarm.Task) (*wire.Assignment, error) {
	s, plan := c.sched, c.sched.Plan
	steps, err := store.Steps(c.dir, t)
	if err != nil {
		return nil, err
	}
	given := &wire.Assignment{
		Agent: *t.Agent, Steps: steps, Files: t.Files, Scripts: plan.Scripts, Schema: t.Def.OutputSchema,
		Metered: s.Metered(), Review: reviews(plan),
	}
	given.Agent.SystemPrompt, given.Agent.Role = "", "" // they are in the first step, filled in
	given.Agent.TimeoutSeconds = cmp.Or(t.Def.TimeoutSeconds, t.Agent.TimeoutSeconds)
	for p := t.Parent; p != nil; p = p.Parent {
		given.Names = append(given.Names, p.ID)
	}
	for name, p := range c.Config.Providers {
		if rate := (swarm.Rate{Requests: p.RequestsPerMinute, Tokens: p.TokensPerMinute}); rate != (swarm.Rate{}) {
			if given.Rates == nil {
				given.Rates = map[string]swarm.Rate{}
			}
			given.Rates[name] = rate
		}
	}
	if t.Agent.ID != "" && len(t.Agent.Tools) == 0 {
		return given, nil
	}
	if list := s.InputList(); len(plan.Inputs) > 0 {
		if !c.blobs.Has(list.Hash) {
			if _, err := c.blobs.Put(events.Encode(plan.Inputs)); err != nil {
				return nil, err
			}
		}
		given.Inputs = list.Hash
	}
	given.Upstream, given.Skills = s.UpstreamFiles(t), map[string]events.Files{}
	for _, name := range t.Agent.Skills {
		given.Skills[name] = plan.Skills[name]
	}
	given.Market = &wire.Market{Date: plan.Date, AsOf: plan.File.Market.AsOf, Days: plan.File.Market.Days, Symbols: plan.Symbols, PriceFiles: plan.PriceFiles}
	if t.Def.Command != "" {
		given.Command = &wire.Command{Template: t.Def.Command, Results: map[string]string{}}
		given.Command.Values, err = s.Values(t)
		for _, in := range s.Inputs(t) {
			// An item or round is also reachable through the task of the file that it belongs to.
			for from := in.Task; from != nil && from.Status == swarm.Completed; from = from.Parent {
				given.Command.Results[from.ID] = from.Result
			}
			if in.Label != "" && in.Task.Status == swarm.Completed {
				given.Command.Results[in.Label] = cmp.Or(given.Command.Results[in.Task.Def.ID], in.Task.Result)
			}
		}
	}
	return given, err
}
