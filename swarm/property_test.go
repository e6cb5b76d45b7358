package swarm

import (
	"flag"
	"fmt"
	"hash/fnv"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"swarm/events"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may override these
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// randomFile draws a graph with conditions, fan-outs, approvals, commands and a loop.
func randomFile(t *rapid.T) string {
	var out strings.Builder
	fmt.Fprintf(&out, "concurrency: %d\nagents: [{id: a, max_retries: 1}]\ntasks:\n", rapid.IntRange(1, 4).Draw(t, "concurrency"))
	n := rapid.IntRange(1, 8).Draw(t, "tasks")
	sometimes := func(what string) bool { return rapid.IntRange(0, 3).Draw(t, what) == 0 }
	for i := range n {
		fmt.Fprintf(&out, "- id: t%d\n", i)
		if sometimes("command") {
			out.WriteString("  command: ls\n")
		} else {
			out.WriteString("  agent_id: a\n  prompt_template: p\n")
		}
		var deps []string
		for j := range i {
			if rapid.IntRange(0, 2).Draw(t, "edge") == 0 {
				deps = append(deps, fmt.Sprint("t", j))
			}
		}
		fmt.Fprintf(&out, "  depends_on: [%s]\n  approval: %v\n", strings.Join(deps, ", "), sometimes("approval"))
		size := fmt.Sprint(rapid.IntRange(0, 3).Draw(t, "size"))
		if len(deps) > 0 {
			size = fmt.Sprintf("len(string(tasks.%s.output)) %% 4", deps[0])
		}
		if sometimes("when") {
			fmt.Fprintf(&out, "  when: %s > 0\n", size)
		}
		if sometimes("for_each") {
			fmt.Fprintf(&out, "  for_each: 1..(%s)\n  max_failures: %d\n", size, rapid.IntRange(0, 1).Draw(t, "max_failures"))
		}
	}
	if first := rapid.IntRange(0, 2*n).Draw(t, "loop"); first < n {
		var members []string
		for i, last := first, rapid.IntRange(first, n-1).Draw(t, "last"); i <= last; i++ {
			members = append(members, fmt.Sprint("t", i))
		}
		fmt.Fprintf(&out, "loops: [{tasks: [%s], max_rounds: 3, until: 'len(string(tasks.t%d.output)) %% 3 == 0'}]\n", strings.Join(members, ", "), first)
	}
	return out.String()
}

// world plays the workers and the user. What a task does depends only on its id and the salt.
type world struct {
	t       *rapid.T
	salt    int
	donor   *State
	s       *Scheduler
	log     []events.Event
	offered []Attempt
	claimed []Attempt
}

func (w *world) fate(id string) uint32 {
	h := fnv.New32a()
	fmt.Fprint(h, id, w.salt)
	return h.Sum32() >> 4
}

// run goes to the end. With crashes it loses the tail of a batch now and then, and resumes from the log.
func (w *world) run(file string, crashes int) *State {
	w.restart(&State{KeepSteps: true})
	w.s.Start("run", mustPlan(w.t, file))
	for {
		if w.s.Advance(); w.s.Idle() {
			w.s.Finish()
		}
		out := w.s.Drain()
		if n := len(out.Events); crashes > 0 && n > 0 && len(w.log) > 0 && rapid.IntRange(0, 2).Draw(w.t, "crash") == 0 {
			crashes--
			w.log = append(w.log, out.Events[:rapid.IntRange(0, n-1).Draw(w.t, "kept")]...)
			w.restart(replay(w.t, w.log))
			w.s.Resume(Budget{})
			continue
		}
		w.log, w.offered = append(w.log, out.Events...), append(w.offered, out.Offers...)
		if w.s.Status != Running {
			return w.s.State
		}
		w.act()
	}
}

func (w *world) restart(state *State) {
	w.s, w.offered, w.claimed = NewScheduler(state).At(time.Unix(1e9, 0)), nil, nil
	w.s.Attended, w.s.Donor = true, w.donor
}

func (w *world) act() {
	waiting := w.s.waiting()
	busy := len(w.offered) + len(w.claimed)
	if busy > w.s.Plan.File.Concurrency || busy+len(waiting) == 0 {
		w.t.Fatalf("%d attempts under way and %d waiting", busy, len(waiting))
	}
	if busy < w.s.Plan.File.Concurrency && w.s.ready.Len() > 0 {
		w.t.Fatalf("a slot is free while a task is ready")
	}
	switch i := rapid.IntRange(0, busy+len(waiting)-1).Draw(w.t, "next"); {
	case i < len(w.offered):
		a := w.offered[i]
		w.offered, w.claimed = slices.Delete(w.offered, i, i+1), append(w.claimed, a)
		task := w.s.Claim(a, "w", 1000)
		if task == nil || slices.ContainsFunc(task.Deps, func(dep *Task) bool { return !dep.Status.Ended() || dep.Status.Bad() }) {
			w.t.Fatalf("%v was offered before its time", a)
		}
		if task.Def.Approval && !task.Approved {
			w.t.Fatalf("%v was offered without approval", a)
		}
	case i < busy:
		i -= len(w.offered)
		w.work(i)
	default:
		id := waiting[i-busy]
		if err := w.s.Decide(id, w.fate(id)%5 != 0, ""); err != nil {
			w.t.Fatal(err)
		}
	}
}

// work makes two turns, then ends.
func (w *world) work(i int) {
	a := w.claimed[i]
	var turn []events.Event
	var end *End
	switch fate := w.fate(a.Task); {
	case len(w.s.Task(a.Task).Steps) < 3:
		turn = []events.Event{{Type: events.ModelTurn, Data: events.Data{Usage: &events.Usage{InputTokens: 1}}}}
	case fate%9 == 0:
		end = &End{Reason: ReasonTransport, Body: events.Body{Error: "cut"}}
	default:
		end = &End{Body: events.Body{Text: strings.Repeat("x", 1+int(fate%7))}}
	}
	if end != nil {
		w.claimed = slices.Delete(w.claimed, i, i+1)
	}
	if !w.s.Report(a, turn, end) || w.s.Report(Attempt{a.Task, a.Number - 1}, turn, end) {
		w.t.Fatalf("the wrong attempt of %v was heard", a)
	}
}

func outcome(s *State) map[string]string {
	out := map[string]string{"": string(s.Status)}
	for _, t := range s.Roots {
		out[t.ID] = string(t.Status) + " " + t.Result
	}
	return out
}

func TestCrashesChangeNoOutcomeAndRepeatNoWork(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		file, salt := randomFile(t), rapid.Int().Draw(t, "salt")
		want := outcome((&world{t: t, salt: salt}).run(file, 0))
		w := &world{t: t, salt: salt}
		got := w.run(file, 8)
		if !maps.Equal(outcome(got), want) {
			t.Fatalf("%s\nwith crashes %v\nwithout %v", file, outcome(got), want)
		}
		if live, folded := events.Encode(got.Summary()), events.Encode(replay(t, w.log).Summary()); string(live) != string(folded) {
			t.Fatalf("the log folds to\n%s\nbut the scheduler has\n%s", folded, live)
		}
		turns, ended := map[string]int{}, map[string]bool{}
		for i, e := range w.log {
			if e.Type == events.ModelTurn {
				turns[e.TaskID]++
			}
			if e.Seq != int64(i+1) || ended[e.TaskID] || turns[e.TaskID] > 2 {
				t.Fatalf("event %d repeats work or leaves a gap: %+v", i+1, e)
			}
			ended[e.TaskID] = slices.Contains([]events.Type{events.TaskCompleted, events.TaskFailed, events.TaskSkipped, events.TaskBlocked}, e.Type)
		}
		for task := range got.Tasks() {
			if !task.Status.Ended() {
				t.Fatalf("%s is left %s", task.ID, task.Status)
			}
		}
	})
}

func TestReuseOfACompletedRunCostsNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		file, salt := randomFile(t), rapid.Int().Draw(t, "salt")
		first := &world{t: t, salt: salt}
		want := outcome(first.run(file, 0))
		second := &world{t: t, salt: salt, donor: replay(t, first.log)}
		got := second.run(file, 4)
		if !maps.Equal(outcome(got), want) {
			t.Fatalf("%s\nreused %v\nfirst %v", file, outcome(got), want)
		}
		for task := range got.Tasks() {
			old := second.donor.Task(task.ID)
			if task.Attempts > 0 && old.Status == Completed && want[""] == string(Completed) {
				t.Fatalf("%s\n%s was paid for again", file, task.ID)
			}
		}
	})
}

func TestParallelCallsNeverOvershootABudget(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		plan := mustPlan(t, "agents: [{id: a}]\ntasks: [{id: t, agent_id: a, prompt_template: p, for_each: 1..16}]")
		plan.File.Budget = Budget{Tokens: rapid.Int64Range(1, 20_000).Draw(t, "tokens"), USD: rapid.Float64Range(0.001, 0.2).Draw(t, "usd")}
		price := &Price{Input: 2, Output: 10}
		s := NewScheduler(&State{}).At(time.Unix(1e9, 0))
		s.Start("run", plan)
		var granted []Permit
		for s.Advance(); !s.Idle(); s.Advance() {
			out := s.Drain()
			granted = append(granted, out.Permits...)
			for _, a := range out.Offers {
				s.Claim(a, "w", 1000)
				s.Reserve(a, Reservation{Input: 100, Output: 1000, Price: price})
			}
			if len(out.Offers) > 0 {
				continue
			}
			i := rapid.IntRange(0, len(granted)-1).Draw(t, "settles")
			p := granted[i]
			if granted = slices.Delete(granted, i, i+1); p.Output == 0 {
				s.Report(p.Attempt, nil, &End{Reason: ReasonBudget})
				continue
			}
			used := events.Usage{InputTokens: 100, OutputTokens: rapid.Int64Range(1, p.Output).Draw(t, "output")}
			used.USD = new((100*price.Input + float64(used.OutputTokens)*price.Output) / 1e6)
			s.Report(p.Attempt, []events.Event{{Type: events.ModelTurn, Data: events.Data{Usage: &used}}}, nil)
			s.Reserve(p.Attempt, Reservation{Input: 100, Output: 1000, Price: price})
		}
		tokensLeft, usdLeft := plan.File.Budget.Tokens-s.Usage.Tokens(), plan.File.Budget.USD-s.PricedUSD
		if tokensLeft < 0 || usdLeft < -1e-12 || tokensLeft >= 100+leastOutput && usdLeft >= 0.001 {
			t.Fatalf("paused with %d tokens and $%f left", tokensLeft, usdLeft)
		}
	})
}
