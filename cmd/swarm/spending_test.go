package main

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	st "swarm/cmd/swarm/swarmtest"
	"swarm/events"
)

func TestABudgetHoldsWhenAProviderAddsInput(t *testing.T) {
	t.Parallel()
	const each, budget = 7300, 64_000
	m := st.NewModel(t, inOrder(st.Reply{Text: "done", Input: each - 300, Output: 300}))
	p := st.NewProject(t, "task.yaml", "concurrency: 64\n"+team("max_output_tokens: 400", "t, for_each: 1..64")).Use(m)
	p.Run(3, "run", "task.yaml", "--budget-tokens", fmt.Sprint(budget))
	p.Run(3, "resume") // it must remember the excess
	if billed := each * len(m.Calls()); billed > budget || billed < budget*8/10 {
		t.Errorf("billed %d", billed)
	}
}

func TestABudgetHoldsWhenDenseTextFollowsPlain(t *testing.T) {
	t.Parallel()
	const budget = 64_000
	dense := strings.Repeat("龘靐齉", 600) // rare characters take a token a byte
	var billed atomic.Int64
	m := st.NewModel(t, func(c *st.Call) st.Reply {
		r := st.Reply{Text: "done", Input: 20 + len(c.Prompt()), Output: min(300, c.Limit())}
		billed.Add(int64(r.Input + r.Output))
		return r
	})
	file := team("max_output_tokens: 400", "plan") + "  - {id: t, agent_id: a, depends_on: [plan], for_each: 1..64, prompt_template: " + dense + "}\n"
	st.NewProject(t, "task.yaml", "concurrency: 64\n"+file).Use(m).Run(3, "run", "task.yaml", "--budget-tokens", fmt.Sprint(budget))
	if billed.Load() > budget || billed.Load() < budget*8/10 {
		t.Errorf("billed %d", billed.Load())
	}
}

func TestABudgetCountsCallsThatWereInFlight(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	arrived := make(chan struct{}, 2)
	m := st.NewModel(t, func(c *st.Call) st.Reply {
		if calls.Add(1) <= 2 {
			arrived <- struct{}{}
			<-c.Context.Done()
		}
		return st.Reply{Text: "done"}
	})
	p := st.NewProject(t, "task.yaml", faultTeam("role: x", 1), "swarm.yaml", "models: {openai/fake: {price: {input: 1, output: 1}}}").Use(m)
	run := p.Start("run", "task.yaml", "--budget-usd", "1")
	<-arrived
	run.Kill()
	run = p.Start("resume")
	<-arrived
	p.Run(0, "cancel")
	run.Exits(130)
	p.Run(0, "resume")
	if faultReasons(p) != "interrupted interrupted" {
		t.Fatalf("faults: %s", faultReasons(p))
	}
	lost, all := p.Events(events.ModelFault)[0].Data.Usage, p.Status().Usage
	if lost.InputTokens == 0 || *lost.USD == 0 || all.Tokens() != 2*lost.Tokens()+15 || !all.Estimated {
		t.Errorf("one lost call used %s, and the run %s", events.Encode(lost), events.Encode(all))
	}
}

func TestARefusedSettingIsWarnedOfOnce(t *testing.T) {
	t.Parallel()
	m := st.NewModel(t, func(c *st.Call) st.Reply {
		if strings.Contains(c.Raw, "temperature") {
			return st.Reply{Status: 400, Text: "Unsupported parameter: temperature"}
		}
		return st.Reply{Text: "done"}
	})
	p := st.NewProject(t, "task.yaml", team("temperature: 0", "t, for_each: 1..8")).Use(m)
	if out := p.Run(0, "run", "task.yaml").Err.String(); strings.Count(out, "took it with no temperature") != 1 {
		t.Error(out)
	}
}
