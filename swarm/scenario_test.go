package swarm

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"swarm/events"
)

var update = flag.Bool("update", false, "rewrite the scenarios and the schema with what the code gives")

func testOptions(vars map[string]string) Options {
	names := func(list ...string) func(string) []string { return func(string) []string { return list } }
	return Options{Vars: vars, Today: "2024-06-28", Model: "test/model", Tools: names("read_file", "write_file"), Skills: names("valuation")}
}

func mustPlan(t interface{ Fatal(...any) }, file string) *Plan {
	plan, _, err := Load("task.yaml", []byte(file), testOptions(nil))
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

// replay folds events as they would be read back from the log.
func replay(t interface{ Fatal(...any) }, log []events.Event) *State {
	state := &State{KeepSteps: true}
	for i := range log {
		var e events.Event
		if err := events.Decode(events.Encode(log[i]), &e); err != nil {
			t.Fatal(err)
		}
		if err := state.Apply(&e); err != nil {
			t.Fatal(err)
		}
	}
	return state
}

// TestScenarios plays testdata/scenarios: a task file, a line of dashes, then
// commands, each followed by its indented output.
func TestScenarios(t *testing.T) {
	paths, _ := filepath.Glob("testdata/scenarios/*.txt")
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			want, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			file, commands, _ := strings.Cut(string(want), "----\n")
			sc := &scenario{T: t, plan: mustPlan(t, file), now: time.Unix(1e9, 0)}
			sc.out.WriteString(file + "----\n")
			for line := range strings.Lines(commands) {
				if !strings.HasPrefix(line, "  ") {
					sc.out.WriteString(line)
					sc.play(strings.Fields(line))
				}
			}
			if *update {
				err = os.WriteFile(path, []byte(sc.out.String()), 0o644)
			}
			if err != nil || !*update && sc.out.String() != string(want) {
				t.Errorf("%v; got (-update rewrites the file):\n%s", err, sc.out.String())
			}
		})
	}
}

type scenario struct {
	*testing.T
	plan *Plan
	s    *Scheduler
	now  time.Time
	log  []events.Event
	out  strings.Builder
}

func (sc *scenario) say(format string, args ...any) {
	for line := range strings.Lines(fmt.Sprintf(format, args...)) {
		sc.out.WriteString("  " + strings.TrimSpace(line) + "\n")
	}
}

func (sc *scenario) play(words []string) {
	if len(words) == 0 || words[0] == "#" {
		return
	}
	number := func(i int) int64 {
		n, _ := strconv.ParseInt(words[i], 10, 64)
		return n
	}
	var a Attempt
	if len(words) > 1 {
		task, attempt, _ := strings.Cut(words[1], "/")
		n, _ := strconv.Atoi(attempt)
		a = Attempt{task, max(n, 1)}
	}
	taken := true
	switch rest := strings.Join(words[min(2, len(words)):], " "); words[0] {
	case "start":
		sc.s = NewScheduler(&State{}).At(sc.now)
		sc.s.Start("run", sc.plan)
	case "resume": // [tokens]
		sc.s = NewScheduler(replay(sc, sc.log)).At(sc.now)
		words = append(words, "0")
		sc.s.Resume(Budget{Tokens: number(1)})
	case "claim":
		taken = sc.s.Claim(a, "w", 128_000) != nil
	case "finish": // claim and complete
		sc.s.Claim(a, "w", 128_000)
		taken = sc.s.Report(a, nil, &End{Body: events.Body{Text: rest}})
	case "fail": // reason
		sc.s.Claim(a, "w", 128_000)
		taken = sc.s.Report(a, nil, &End{Reason: words[2], Body: events.Body{Error: words[2]}})
	case "turn": // tokens
		taken = sc.s.Report(a, []events.Event{{Type: events.ModelTurn, Data: events.Data{Usage: &events.Usage{OutputTokens: number(2)}}}}, nil)
	case "reserve": // input output [requests a minute]
		words = append(words, "0")
		taken = sc.s.Reserve(a, Reservation{Provider: "p", Input: number(2), Output: number(3), Rate: Rate{Requests: number(4)}})
	case "wait": // duration [tasks that keep beating]
		sc.wait(words[1], words[2:])
	case "approve", "reject":
		taken = sc.s.Decide(a.Task, words[0] == "approve", rest) == nil
	case "cancel":
		sc.s.Cancel()
	case "prompt":
		sc.say("%s", sc.s.prompt(sc.s.Task(a.Task), 128_000).Text)
	case "steps":
		sc.say("%d", len(sc.s.Task(a.Task).Steps))
	case "result":
		sc.say("%s", sc.s.Task(a.Task).Result)
	default:
		sc.Fatalf("unknown command %q", words[0])
	}
	if !taken {
		sc.say("refused")
	}
	sc.step()
}

func (sc *scenario) wait(duration string, beating []string) {
	d, _ := time.ParseDuration(duration)
	for end := sc.now.Add(d); sc.now.Before(end); {
		sc.now = sc.now.Add(sc.s.TickEvery())
		sc.s.At(sc.now)
		for _, id := range beating {
			sc.s.Report(Attempt{id, sc.s.Task(id).Attempts}, nil, nil)
		}
		sc.s.Tick()
		sc.step()
	}
}

func (sc *scenario) step() {
	if sc.s.Advance(); sc.s.Idle() {
		sc.s.Finish()
	}
	out := sc.s.Drain()
	sc.log = append(sc.log, out.Events...)
	for _, e := range out.Events {
		if e.Type != events.RunHeartbeat {
			sc.say("%s", strings.Join(strings.Fields(fmt.Sprint(e.Type, " ", e.TaskID, " ", e.Data.Status, " ", e.Content().Error)), " "))
		}
	}
	for _, p := range out.Permits {
		sc.say("permit %s %d", p.Task, p.Output)
	}
	for _, a := range out.Offers {
		sc.say("offer %s/%d", a.Task, a.Number)
	}
}
