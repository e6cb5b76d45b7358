package swarmtest

import (
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"swarm/events"
	"swarm/runtime/store"
	"swarm/swarm"
)

// WriteRun logs a run of the given tasks, each with turns of streamed text, heartbeats and a
// tool call, that has paused for the approval of a last one. It returns the number of events.
func WriteRun(b testing.TB, s store.Store, id string, tasks, turns int) int64 {
	const file = `agents: [{id: a}]
tasks:
  - {id: t, agent_id: a, prompt_template: p, for_each: 1..%d}
  - {id: last, agent_id: a, prompt_template: p, depends_on: t, approval: true}`
	plan, _, err := swarm.Load("task.yaml", fmt.Appendf(nil, file, tasks), swarm.Options{Model: "openai/fake"})
	if err := errors.Join(err, os.MkdirAll(s.Dir(id), 0o700)); err != nil {
		b.Fatal(err)
	}
	log, err := events.Open(s.Dir(id))
	if err != nil {
		b.Fatal(err)
	}
	defer log.Close()
	text := &events.Body{Text: "The close rose over the month, on volume somewhat above its average for the year."}
	tool := events.Data{Tool: "read_file", CallID: "call_8Zk2mQx91LpT", Call: 1}
	beat, words := events.Event{Type: events.TaskHeartbeat, Data: events.Data{Phase: "llm", ElapsedS: 1.6}}, events.Event{Type: events.WorkerText, Body: text}
	turn := []events.Event{
		words, beat, words, words, beat, words, beat,
		{Type: events.ModelTurn, Data: events.Data{Model: "openai/gpt-5", Finish: "stop", Usage: &events.Usage{InputTokens: 900, OutputTokens: 80, USD: new(0.002)}}, Body: text},
		{Type: events.ToolCall, Data: tool, Body: &events.Body{Calls: []events.Call{{ID: tool.CallID, Name: tool.Tool, Arguments: `{"path":"notes.md"}`}}}},
		{Type: events.ToolResult, Data: tool, Body: text},
	}
	sched := swarm.NewScheduler(&swarm.State{}).At(time.Now())
	for sched.Start(id, plan); sched.Status == swarm.Running; {
		if sched.Advance(); sched.Idle() {
			sched.Finish()
		}
		out := sched.Drain()
		if err := log.Commit(out.Events, nil); err != nil {
			b.Fatal(err)
		}
		for _, a := range out.Offers {
			sched.Claim(a, "worker", 128_000)
			for range turns {
				sched.Report(a, turn, nil)
			}
			sched.Report(a, nil, &swarm.End{Body: *text})
		}
	}
	return sched.Seq
}
