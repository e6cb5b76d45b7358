package cluster_test

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"swarm/cmd/swarm/swarmtest"
	"swarm/events"
)

const (
	chaosThreshold = 2 * time.Second
	// election is how long NATS may take to replace a leader that was killed.
	election = 12 * time.Second
)

// fault is a time in which a worker, or with no name everyone, was disturbed.
type fault struct {
	worker   string
	from, to time.Time
}

// chaos is a fleet and what has been done to it.
type chaos struct {
	t      *testing.T
	random *rand.Rand
	model  *swarmtest.Model
	nodes  []*node
	url    string
	id     string

	home    *project // of the present coordinator
	run     *process
	workers [4]*hand
	links   [4]*relay
	names   map[string]string // of workers, by key
	faults  []fault
	answers atomic.Int64
}

// TestChaos is short unless SWARM_CHAOS=full. SWARM_CHAOS_SEED picks the faults, their order and their victims.
func TestChaos(t *testing.T) {
	t.Parallel()
	tasks, rounds, latency := 200, 1, 250*time.Millisecond
	if os.Getenv("SWARM_CHAOS") == "full" {
		tasks, rounds = 2000, 4
	}
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("SWARM_CHAOS_SEED"), "1"), 10, 64)
	check(t, err)
	c := &chaos{t: t, random: rand.New(rand.NewPCG(seed, 0)), names: map[string]string{}}
	// The last task is held back until every fault has happened.
	calm, becalm := context.WithCancel(t.Context())
	defer becalm()
	c.model = swarmtest.NewModel(t, func(call *call) reply {
		if time.Sleep(latency); call.Prompt() == fmt.Sprint("t", tasks-1) {
			select {
			case <-calm.Done():
			case <-call.Context.Done():
			}
		}
		answer := noteTaker(call)
		if answer.Calls == nil {
			c.answers.Add(1)
		}
		answer.Text += " by " + keyOf(call)
		return answer
	})
	c.nodes, c.url = startCluster(t)
	for i := range c.workers {
		c.links[i] = startRelay(t, c.nodes...)
		c.hire(i)
	}
	c.home = swarmtest.NewProject(t, "task.yaml", team(tasks, brisk+"\nconcurrency: 32"))
	c.run = c.home.Start("run", "task.yaml", "--nats", c.url, "--no-local-worker")
	c.id = runID(t, c.run)

	began := time.Now()
	plan := slices.Concat(slices.Repeat([]func(){c.killWorker, c.freezeWorker, c.cutLink}, rounds), slices.Repeat([]func(){c.restartNode, c.moveCoordinator}, (rounds+1)/2))
	c.random.Shuffle(len(plan), func(i, j int) { plan[i], plan[j] = plan[j], plan[i] })
	for i, strike := range plan {
		// Each fault waits for progress since the last, so that it hits work in flight.
		due := min(max(int64(tasks*(i+1)/(len(plan)+2)), c.answers.Load()+8), int64(tasks-1))
		eventually(t, "progress", func() bool { return c.answers.Load() >= due || c.hasEnded() })
		if c.hasEnded() {
			t.Fatalf("the run ended early:\n%s", lastLines(c.run.Err.String()))
		}
		strike()
	}
	becalm()
	c.run.Exits(0)
	repeats, lost := c.verify(tasks)
	t.Logf("seed %d: %d tasks and %d faults in %s; %d attempts lost; %d of %d model calls repeated",
		seed, tasks, len(plan), time.Since(began).Round(time.Second), lost, repeats, len(c.model.Calls()))
}

func lastLines(text string) string { return text[max(0, len(text)-2000):] }

func (c *chaos) hasEnded() bool {
	select {
	case <-c.run.Done():
		return true
	default:
		return false
	}
}

func (c *chaos) hire(i int) {
	c.workers[i] = startWorker(c.t, c.model, "--nats", c.links[i].url, "--concurrency", "8")
	c.names[c.workers[i].key] = c.workers[i].id
}

// during records a fault whose effects may outlast it by after.
func (c *chaos) during(what, worker string, after time.Duration, act func()) {
	c.t.Logf("%s %s %s, after %d answers", time.Now().Format("15:04:05.000"), what, worker, c.answers.Load())
	from := time.Now()
	act()
	c.faults = append(c.faults, fault{worker, from, time.Now().Add(after)})
}

// outage is sometimes shorter than the stale threshold, and mostly longer.
func (c *chaos) outage() time.Duration {
	return time.Duration((0.6 + c.random.Float64()) * float64(chaosThreshold))
}

func (c *chaos) killWorker() {
	i := c.random.IntN(len(c.workers))
	// Its attempts may have claims on the way, which the log shows a moment later.
	c.during("killing", c.workers[i].id, time.Second, c.workers[i].Kill)
	c.hire(i)
}

func (c *chaos) freezeWorker() {
	w := c.workers[c.random.IntN(len(c.workers))]
	c.during("freezing", w.id, time.Second, func() {
		check(c.t, w.Process.Signal(syscall.SIGSTOP))
		time.Sleep(c.outage())
		check(c.t, w.Process.Signal(syscall.SIGCONT))
	})
}

func (c *chaos) cutLink() {
	i := c.random.IntN(len(c.workers))
	c.during("cutting off", c.workers[i].id, time.Second, func() {
		c.links[i].deaf.Store(true) // first one way, so that requests take effect and their answers are lost
		time.Sleep(300 * time.Millisecond)
		c.links[i].cut()
		time.Sleep(c.outage())
		c.links[i].mend()
	})
}

func (c *chaos) restartNode() {
	n := c.nodes[c.random.IntN(len(c.nodes))]
	c.during("restarting node "+n.address, "", election, func() {
		n.kill()
		time.Sleep(time.Second)
		n.start()
	})
}

func (c *chaos) moveCoordinator() {
	c.during("killing the coordinator", "", time.Second, func() {
		c.run.Kill()
		c.home = swarmtest.NewProject(c.t)
		c.run = c.home.Start("resume", c.id, "--nats", c.url, "--no-local-worker")
		runID(c.t, c.run)
	})
}

// tried is an attempt as the log tells it.
type tried struct {
	events.Event
	ended time.Time // when it was fenced
}

// verify checks the log against what the model was asked.
func (c *chaos) verify(tasks int) (repeats, lost int) {
	t := c.t
	current, completions := map[string]*tried{}, map[string]int{}
	fenced := map[string][]*tried{}
	fence := func(task string, at time.Time) {
		if a := current[task]; a != nil {
			a.ended, fenced[task], lost = at, append(fenced[task], a), lost+1
			delete(current, task)
		}
	}
	turns, rewrites := map[string]int{}, map[string]int{}
	for _, e := range c.home.Events("") {
		a := current[e.TaskID]
		switch {
		case e.Type == events.RunResumed:
			for task := range current {
				fence(task, e.Timestamp)
			}
		case e.Type == events.TaskStarted:
			if a != nil || completions[e.TaskID] > 0 {
				t.Errorf("line %d starts %s, which is running or complete", e.Seq, e.TaskID)
			}
			current[e.TaskID] = &tried{Event: e}
		case e.Type == events.TaskRetry:
			fence(e.TaskID, e.Timestamp)
		case !e.Type.IsStep() && e.Type != events.TaskCompleted:
		case a == nil || a.Attempt != e.Attempt:
			t.Errorf("line %d is a %s of the fenced attempt %d of %s", e.Seq, e.Type, e.Attempt, e.TaskID)
		case e.Type == events.ModelTurn:
			turns[e.TaskID]++
			if _, key, _ := strings.Cut(e.Body.Text, " by "); c.names[key] != a.Data.Worker {
				t.Errorf("line %d has a turn that %s paid for, in an attempt of %s", e.Seq, c.names[key], a.Data.Worker)
			}
		case e.Type == events.ToolResult && strings.Contains(e.Body.Text, `"interrupted"`):
			rewrites[e.TaskID]++
		case e.Type == events.TaskCompleted:
			completions[e.TaskID]++
			swarmtest.Contains(t, e.Body.Text, "note of "+e.TaskID)
			delete(current, e.TaskID)
		}
	}
	calls := map[string]int{}
	for _, call := range c.model.Calls() {
		calls[call.Prompt()]++
	}
	for i := range tasks {
		task := fmt.Sprint("t", i)
		equal(t, "completions of "+task, completions[task], 1)
		equal(t, "logged turns of "+task, turns[task], 3+rewrites[task])
		equal(t, "artifact of "+task, c.home.Read(filepath.Join(".swarm/latest/artifacts", task, "note.txt")), "note of "+task)
		// An attempt makes one call at a time, and none before the last is in the log.
		if repeats += calls[task] - turns[task]; calls[task]-turns[task] > len(fenced[task]) {
			t.Errorf("%s took %d calls, and lost only %d attempts", task, calls[task], len(fenced[task]))
		}
		for _, a := range fenced[task] {
			if !slices.ContainsFunc(c.faults, func(f fault) bool {
				return (f.worker == "" || f.worker == a.Data.Worker) && a.Timestamp.Before(f.to) && a.ended.After(f.from)
			}) {
				t.Errorf("attempt %d of %s, on %s from %s to %s, was lost without a fault", a.Attempt, task, a.Data.Worker, a.Timestamp, a.ended)
			}
		}
	}
	if lost == 0 {
		t.Error("no fault hit any work")
	}
	return repeats, lost
}

// TestSaturated keeps every core busy for five minutes, with the default heartbeat.
func TestSaturated(t *testing.T) {
	if os.Getenv("SWARM_CHAOS") != "full" {
		t.Skip("takes five minutes; run it with make test-chaos")
	}
	const span, atOnce, latency = 5 * time.Minute, 64, 5 * time.Second
	m := swarmtest.NewModel(t, func(c *call) reply {
		time.Sleep(latency)
		return noteTaker(c)
	})
	_, url := startCluster(t)
	for range 4 {
		startWorker(t, m, "--nats", url)
	}
	ctx, stop := context.WithCancel(t.Context())
	var spinners sync.WaitGroup
	defer spinners.Wait()
	defer stop()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4*runtime.NumCPU() + 2))
	for range 4 * runtime.NumCPU() {
		spinners.Go(func() {
			for ctx.Err() == nil {
				continue
			}
		})
	}
	tasks := atOnce * int(span/(3*latency))
	p := swarmtest.NewProject(t, "task.yaml", team(tasks, fmt.Sprint("concurrency: ", atOnce)))
	run := p.Start("run", "task.yaml", "--nats", url, "--no-local-worker")
	select {
	case <-run.Done():
	case <-time.After(2 * span):
	}
	run.Exits(0)
	equal(t, "stale verdicts", len(p.Events(events.TaskStale)), 0)
	equal(t, "model calls", len(m.Calls()), 3*tasks)
	var longest time.Duration
	seen := map[string]time.Time{}
	for _, e := range p.Events("") {
		if last, ok := seen[e.TaskID]; ok && e.TaskID != "" {
			longest = max(longest, e.Timestamp.Sub(last))
		}
		if e.Type != events.TaskUnserved {
			seen[e.TaskID] = e.Timestamp
		}
	}
	t.Logf("%d tasks in %.0f s; the longest silence of any was %s", tasks, p.Status().ElapsedS, longest)
}
