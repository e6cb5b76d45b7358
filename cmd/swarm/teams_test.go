package main

import (
	"fmt"
	"strings"
	"testing"

	st "swarm/cmd/swarm/swarmtest"
	"swarm/swarm"
)

const verdictSchema = "output_schema: {type: object, required: [buy], properties: {buy: {type: boolean}}}"

func TestAnAnswerIsRepairedTwiceAndThenFails(t *testing.T) {
	t.Parallel()
	m := st.NewModel(t, func(c *st.Call) st.Reply {
		if strings.Contains(c.Messages[1].Content, "mends") && c.Turn() == 2 {
			return st.Reply{Text: "```json\n{\"buy\": true}\n```"}
		}
		return st.Reply{Text: `{"buy": "maybe"}`}
	})
	p := st.NewProject(t, "mends.yaml", team("", "mends, "+verdictSchema), "never.yaml", team("", "never, "+verdictSchema)).Use(m)
	if out := p.Run(0, "run", "mends.yaml").Out.String(); out != "{\"buy\": true}\n" {
		t.Errorf("got %q", out)
	}
	st.Contains(t, m.Calls()[1].Last(), "buy", "boolean")
	if out := p.Run(1, "run", "never.yaml").Out.String(); out != "" || len(m.Calls()) != 6 {
		t.Errorf("got %q after %d calls", out, len(m.Calls()))
	}
}

func TestFanOutOverAListVariable(t *testing.T) {
	t.Parallel()
	m := st.NewModel(t, func(c *st.Call) st.Reply {
		if strings.Contains(c.Messages[1].Content, "Rate BAD") {
			return st.Reply{Text: "no", Finish: "content_filter"}
		}
		return st.Reply{Text: fmt.Sprintf(`{"buy": %v}`, strings.Contains(c.Messages[1].Content, "Rate A"))}
	})
	p := st.NewProject(t, "list.txt", "\ufeffA\r\nBAD\r\n\r\nC\r\n", "huge.txt", strings.Repeat("X\n", swarm.MaxItems+1), "task.yaml", `
variables: [{name: names, type: list, required: true}]
agents: [{id: a}]
tasks: [{id: rate, agent_id: a, prompt_template: "Rate {item}", for_each: vars.names, max_failures: 1, `+verdictSchema+`}]`).Use(m)
	run := func(want string, args ...string) {
		t.Helper()
		if out := p.Run(0, append([]string{"run", "task.yaml"}, args...)...).Out.String(); strings.Join(strings.Fields(out), "") != want {
			t.Errorf("%v gave %q", args, out)
		}
	}
	run(`[]`, "--var", "names=[]")
	run(`[{"buy":true},null,{"buy":false}]`, "--var", "names=@list.txt")
	run(`[{"buy":false},{"buy":false},{"buy":true}]`, "--var", "names=C,D,A", "--reuse", "latest")
	st.Contains(t, p.Run(2, "run", "task.yaml", "--var", "names=@huge.txt").Err.String(), "limit of 50000")
	if len(m.Calls()) != 4 {
		t.Errorf("%d calls; only D was new the second time", len(m.Calls()))
	}
	nothing := p.Run(1, "run", "task.yaml", "--var", "names=BAD")
	if st.Contains(t, nothing.Err.String(), "1 of 1 items failed, which leaves no result"); nothing.Out.String() != "" {
		t.Errorf("got %q", nothing.Out.String())
	}
}

func TestApproval(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	m := st.NewModel(t, func(c *st.Call) st.Reply {
		if c.Prompt() == "slow" {
			return held(c, release)
		}
		return st.Reply{Text: c.Messages[1].Content}
	})
	p := st.NewProject(t, "task.yaml", "concurrency: 2\n"+team("", "slow", "live, approval: true", "later, approval: true", "never, approval: true")).Use(m)
	run := p.Start("run", "task.yaml")
	p.Await("task_waiting", "never")
	st.Contains(t, p.Run(2, "approve", "latest", "slow").Err.String(), "not waiting")
	p.Run(0, "approve", "latest", "live", "--note", "keep it short")
	st.Contains(t, p.Await("task_completed", "live").Body.Text, "keep it short")
	close(release)
	st.Contains(t, run.Exits(3).Err.String(), "swarm approve")

	p.Run(0, "approve", "latest", "later")
	p.Run(0, "reject", "latest", "never", "--note", "too costly")
	if sum := p.Status(); sum.Status != swarm.Paused || len(m.Calls()) != 2 {
		t.Errorf("deciding left it %s, with %d calls", sum.Status, len(m.Calls()))
	}
	p.Run(1, "resume")
	if sum := p.Status(); taskOf(t, sum, "later").Status != swarm.Completed || taskOf(t, sum, "never").Error != "rejected by the user: too costly" {
		t.Errorf("%+v", sum)
	}
}
