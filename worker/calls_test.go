package worker_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"swarm/cmd/swarm/swarmtest"
	"swarm/events"
	"swarm/runtime"
	"swarm/runtime/store"
	"swarm/swarm"
	"swarm/swarm/config"
	"swarm/worker/tool"
)

// played is a finished run of one scripted agent.
type played []events.Event

// play has an agent with the tools, and the built-in skill "built-in", make the calls of turns: one YAML list a turn.
func play(t *testing.T, observe func(events.Event), tools []*tool.Tool, turns ...string) (log played) {
	t.Helper()
	dir, script, names := t.TempDir(), "turns:\n  t:\n", []string{}
	for _, calls := range turns {
		script += "  - calls: " + calls + "\n"
	}
	if err := os.WriteFile(filepath.Join(dir, "turns.yaml"), []byte(script+"  - done\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, t := range tools {
		names = append(names, t.Name)
	}
	ctx, cancel := context.WithTimeout(t.Context(), swarmtest.Patience)
	defer cancel()
	state, err := runtime.Run(ctx, runtime.Request{
		File: filepath.Join(dir, "task.yaml"), Model: "script/turns.yaml", Skills: fstest.MapFS{"built-in/SKILL.md": {Data: []byte("Built-in steps")}},
		Content: fmt.Appendf(nil, "agents: [{id: a, skills: [built-in], tools: [%s]}]\ntasks: [{id: t, agent_id: a, prompt_template: Go.}]", strings.Join(names, ", ")),
	}, runtime.Options{Store: store.Store(filepath.Join(dir, "state")), Config: &config.Config{}, Tools: tools, Observe: func(batch []events.Event) {
		for i := 0; i < len(batch) && observe != nil; i++ {
			observe(batch[i])
		}
	}})
	if err != nil || state.Status != swarm.Completed {
		t.Fatalf("the run did not complete: %v", err)
	}
	run := filepath.Join(dir, "state", store.Latest)
	for e, err := range events.Read(run) {
		if err != nil || events.BlobsOf(run).Inflate(e) != nil {
			t.Fatal("the log cannot be read: ", err)
		}
		log = append(log, *e)
	}
	return log
}

// of lists the events of one type that belong to a call.
func (log played) of(kind events.Type, call int) played {
	return slices.DeleteFunc(slices.Clone(log), func(e events.Event) bool { return e.Type != kind || e.Data.Call != call })
}

func (log played) result(call int) string { return log.of(events.ToolResult, call)[0].Body.Text }

func simple(name string, traits tool.Traits, run func(context.Context) string) *tool.Tool {
	return tool.New(name, "", traits, func(ctx context.Context, _ *tool.Env, _ struct{}) (any, error) { return run(ctx), nil })
}

func TestReadsRunTogetherAndAWriteAlone(t *testing.T) {
	t.Parallel()
	var together sync.WaitGroup
	var finished atomic.Int32
	together.Add(3)
	log := play(t, nil, []*tool.Tool{
		simple("meet", 0, func(context.Context) string {
			together.Done()
			together.Wait()
			return fmt.Sprint("met ", finished.Add(1))
		}),
		simple("write", tool.Writes, func(context.Context) string { return fmt.Sprint(finished.Add(1)) }),
		simple("after", 0, func(context.Context) string { return fmt.Sprint(finished.Add(1)) }),
	}, "[{name: meet}, {name: meet}, {name: meet}, {name: write}, {name: after}]")
	if got := log.result(1)[:3] + log.result(4) + log.result(5); got != "met45" {
		t.Error(got)
	}
}

func TestSlowReadIsAbandonedAndMuted(t *testing.T) {
	t.Parallel()
	release, reported := make(chan struct{}), make(chan error)
	slow := simple("slow", 0, func(ctx context.Context) string {
		<-release
		tool.Report(ctx, tool.Progress{Stage: "late"})
		reported <- ctx.Err()
		return "late result"
	})
	slow.Timeout = 20 * time.Millisecond
	log := play(t, nil, []*tool.Tool{slow, simple("next", 0, func(context.Context) string {
		close(release)
		return fmt.Sprint(<-reported)
	})}, "[{name: slow}]", "[{name: next}]")
	swarmtest.Contains(t, log.result(1), `"error_type":"timeout"`, "abandoned")
	swarmtest.Contains(t, log.result(2), "canceled")
	if text := string(events.Encode(log)); strings.Contains(text, `"stage":"late"`) || strings.Contains(text, "late result") {
		t.Error("the abandoned call was heard")
	}
}

func TestSlowWriteIsWarnedAboutAndFinishes(t *testing.T) {
	t.Parallel()
	warned := make(chan struct{})
	slow := simple("slow", tool.Writes, func(ctx context.Context) string {
		<-warned
		return fmt.Sprint("finished, error ", ctx.Err())
	})
	slow.Timeout = 20 * time.Millisecond
	log := play(t, func(e events.Event) {
		if e.Type == events.ToolProgress && e.Data.Stage == "timeout_warning" && e.Data.Tool == "slow" {
			close(warned)
		}
	}, []*tool.Tool{slow}, "[{name: slow}]")
	swarmtest.Contains(t, log.result(1), "finished, error <nil>")
}

func TestProgressIsThrottledAndOnItsOwnCall(t *testing.T) {
	t.Parallel()
	const steps = 20_000
	count := func(name string) *tool.Tool {
		return simple(name, 0, func(ctx context.Context) string {
			for i := range int64(steps) {
				tool.Report(ctx, tool.Progress{Stage: name, Current: i + 1, Total: steps, Message: "words for people"})
			}
			return "counted"
		})
	}
	log := play(t, nil, []*tool.Tool{count("one"), count("two")}, "[{name: one}, {name: two}]")
	for i, name := range []string{"one", "two"} {
		progress := log.of(events.ToolProgress, i+1)
		if len(progress) == 0 || len(progress) > steps/100 {
			t.Fatalf("%d progress events", len(progress))
		}
		last := progress[len(progress)-1]
		want := events.Data{Tool: name, Call: i + 1, CallID: fmt.Sprint("call_1_", i+1), Stage: name, Current: steps, Total: steps}
		if last.Data != want || last.Body.Text != "words for people" || last.Seq > log.of(events.ToolResult, i+1)[0].Seq || log.result(i+1) != "counted" {
			t.Errorf("the last progress is %s", events.Encode(last))
		}
	}
}

func TestFaultsGoBackToTheModel(t *testing.T) {
	t.Parallel()
	log := play(t, nil, []*tool.Tool{simple("crash", 0, func(context.Context) string { panic("boom") })},
		"[{name: crash}, {name: crash, arguments: {x: 1}}, {name: write_file}, {name: read_result, arguments: {call_id: nope}}]")
	for i, kind := range []string{"panic", "bad_arguments", "unknown_tool", "not_found"} {
		swarmtest.Contains(t, log.result(i+1), `{"status":"error","error_type":"`+kind+`","error":"`)
	}
}

func TestWhatIsCutCanBeReadFromTheNotice(t *testing.T) {
	t.Parallel()
	text := strings.Repeat("头", 20_000) + "middle" + strings.Repeat("尾", 20_000)
	log := play(t, nil, []*tool.Tool{
		simple("long", tool.Source, func(context.Context) string { return text }),
		tool.New("list", "", 0, func(context.Context, *tool.Env, tool.Offset) (any, error) {
			return tool.PageList(nil, "records", []string{text, "next"}, 0, tool.Room)
		}),
	}, "[{name: long}, {name: list}]", `[
      {name: read_result, arguments: {call_id: "t#1", offset: "20000"}},
      {name: read_result, arguments: {call_id: call_1_2, offset: 20000}}]`)
	swarmtest.Contains(t, log.result(1), "头\n[... cut: ", `call_id "t#1"`, "]\n尾")
	swarmtest.Contains(t, log.result(2), `"next_offset":1`, `call_id "t#2"`)
	swarmtest.Contains(t, log.result(3), `"content":"middle尾`)
	swarmtest.Contains(t, log.result(4), "头middle尾")
}

func TestPollingIsNoRepetition(t *testing.T) {
	t.Parallel()
	log := play(t, nil, []*tool.Tool{simple("poll", tool.Polls, func(context.Context) string { return "running" })}, slices.Repeat([]string{"[{name: poll}]"}, 6)...)
	if notes := log.of(events.AgentNote, 0); len(notes) > 0 || log.result(6) != "running" {
		t.Errorf("the agent was told %s", events.Encode(notes))
	}
}

func TestBuiltInSkillIsLoaded(t *testing.T) {
	t.Parallel()
	swarmtest.Contains(t, play(t, nil, nil, "[{name: load_skill, arguments: {name: built-in}}]").result(1), "Built-in steps")
}
