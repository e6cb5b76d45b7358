package runtime_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	goruntime "runtime"
	"strings"
	"sync"
	"testing"
	"time"

	st "swarm/cmd/swarm/swarmtest"
	"swarm/events"
	"swarm/runtime"
	"swarm/runtime/store"
	"swarm/swarm"
	"swarm/swarm/config"
	"swarm/swarm/yamlfile"
)

var soakFor = flag.Duration("soak", 10*time.Second, "how long BenchmarkSoak runs")

const soakTeam = `
model: soak/m
concurrency: 8
market: {symbols: []}
agents: [{id: a, tools: [write_file, bash, background_run], idle_timeout_seconds: 0.3, timeout_seconds: 5}]
tasks: [{id: t, agent_id: a, prompt_template: "{item}", for_each: 1..50000, max_failures: 50000}]`

// holdings are what this process holds at one moment.
type holdings struct{ goroutines, descriptors, children, heapKB, tasks int }

func holds(tasks int) holdings {
	goruntime.GC()
	var memory goruntime.MemStats
	goruntime.ReadMemStats(&memory)
	descriptors, _ := os.ReadDir("/proc/self/fd")
	threads, _ := filepath.Glob("/proc/self/task/*/children")
	h := holdings{goruntime.NumGoroutine(), len(descriptors), 0, int(memory.HeapAlloc >> 10), tasks}
	for _, path := range threads {
		pids, _ := os.ReadFile(path)
		h.children += len(strings.Fields(string(pids)))
	}
	return h
}

// flaky fails one call in eight, in each of the ways that providers do.
func flaky() func(*st.Call) st.Reply {
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(1, 1))
	return func(c *st.Call) st.Reply {
		mu.Lock()
		luck := random.IntN(200)
		mu.Unlock()
		switch {
		case luck == 0:
			return st.Reply{Status: http.StatusTooManyRequests, Text: "slow down", Header: http.Header{"Retry-After": {"0.1"}}}
		case luck == 1:
			return st.Reply{Status: http.StatusBadGateway, Text: "<html>"}
		case luck == 2:
			panic(http.ErrAbortHandler)
		case luck < 8:
			<-c.Context.Done()
		case luck < 16:
			return st.Reply{Text: "half", Cut: true}
		case luck < 20:
			return st.Reply{}
		case luck < 25:
			return st.Reply{Text: "long", Finish: "length"}
		case c.Turn() == 0 && luck < 60:
			return st.Tool("background_run", "command", "sleep 600").And("bash", "command", "seq 20000")
		case c.Turn() == 0:
			return st.Tool("write_file", "path", "notes", "content", c.Prompt())
		}
		return st.Reply{Text: "done"}
	}
}

// BenchmarkSoak makes four runs in one process under provider faults, and fails
// if a run keeps more than its results, or anything outlives one.
func BenchmarkSoak(b *testing.B) {
	const runs, slack = 4, 10
	if _, err := os.Stat("/proc/self/fd"); err != nil {
		b.Skip("it reads /proc")
	}
	var first holdings
	for run := range runs {
		b.Run(fmt.Sprint("run", run), func(b *testing.B) { soak(b, *soakFor/runs) })
		<-time.After(2 * time.Second) // the last timers of the run
		after := holds(0)
		if fmt.Printf("after run %d: %+v\n", run, after); run == 0 {
			first = after
		}
		if after.goroutines > first.goroutines+2 || after.goroutines > slack || after.descriptors > first.descriptors || after.children > 0 || after.heapKB > first.heapKB+2048 {
			b.Errorf("it holds %+v; after the first run it held %+v", after, first)
		}
	}
}

func soak(b *testing.B, length time.Duration) {
	model := st.NewModel(b, flaky())
	var samples []holdings
	tasks, faults, next := 0, 0, time.Now().Add(length/5)
	state, err := runtime.Run(b.Context(), runtime.Request{File: "soak.yaml", Content: []byte(soakTeam), Budget: swarm.Budget{Time: yamlfile.Duration(length)}}, runtime.Options{
		Store:  store.Store(b.TempDir()),
		Config: &config.Config{Providers: map[string]config.Provider{"soak": {BaseURL: model.URL}}},
		Observe: func(batch []events.Event) {
			for i := range batch {
				switch batch[i].Type {
				case events.TaskCompleted, events.TaskFailed:
					tasks++
				case events.ModelFault:
					faults++
				}
			}
			if time.Now().After(next) {
				model.Forget()
				samples, next = append(samples, holds(tasks)), next.Add(length/5)
			}
		},
	})
	if err != nil || state.Reason != swarm.ReasonBudget || len(samples) < 2 {
		b.Fatalf("%v, with %d samples", err, len(samples))
	}
	early, late := samples[0], samples[len(samples)-1]
	perTask := float64(late.heapKB-early.heapKB) / float64(max(late.tasks-early.tasks, 1))
	if late.goroutines > 200 || late.descriptors > 150 || late.children > 16 || perTask > 4 && late.heapKB > early.heapKB+8192 {
		b.Errorf("during the run it went from %+v to %+v", early, late)
	}
	b.ReportMetric(float64(tasks), "tasks")
	b.ReportMetric(float64(faults), "faults")
	b.ReportMetric(perTask, "KB/task")
}
