package cluster_test

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"swarm/cmd/swarm/swarmtest"
	"swarm/events"
)

// twoWorkers runs two tasks, one on each of two workers. When both are in their first call, one gets
// fault. The other's is answered once the coordinator has heard of that, and it then needs more turns.
// It gives the time of the fault, and of each later call.
func twoWorkers(t *testing.T, fault reply, keys ...string) (run *process, m *swarmtest.Model, times <-chan time.Time) {
	var calls atomic.Int32
	p := swarmtest.NewProject(t, "task.yaml", team(2, ""))
	both, later := make(chan struct{}), make(chan time.Time, 100)
	m = swarmtest.NewModel(t, func(c *call) reply {
		switch calls.Add(1) {
		case 1:
			<-both
			later <- time.Now()
			return fault
		case 2:
			close(both)
			swarmtest.Await(p.RunDir(), func(e *events.Event) bool { return e.Type == events.ModelFault })
		default:
			later <- time.Now()
		}
		return noteTaker(c)
	})
	run = p.Use(m).Start("run", "task.yaml", "--no-local-worker")
	p.Await(events.RunStarted, "")
	for _, key := range keys {
		machine := *p
		machine.Env = append(p.Env[:len(p.Env):len(p.Env)], "OPENAI_API_KEY="+key, "TMPDIR="+t.TempDir())
		machine.Start("worker", "--concurrency", "1")
	}
	return run, m, later
}

func TestOneWorkersRetryAfterHoldsTheOthers(t *testing.T) {
	t.Parallel()
	run, _, times := twoWorkers(t, reply{Status: 429, Header: http.Header{"Retry-After": {"3"}}}, "one", "another")
	fault := receive(t, times)
	if gap := receive(t, times).Sub(fault); gap < 3*time.Second {
		t.Errorf("the next call came after %s", gap)
	}
	run.Exits(0)
}

func TestARefusedKeyIsSentByNoOtherWorker(t *testing.T) {
	t.Parallel()
	run, m, _ := twoWorkers(t, reply{Status: 402, Text: "Top up"}, "same", "same")
	swarmtest.Contains(t, run.Exits(1).Err.String(), "has no credit for the key in OPENAI_API_KEY")
	equal(t, "turns", turnsOf(m), "[0 0]")
}

func TestARefusedKeyDoesNotStopAWorkerWithAnother(t *testing.T) {
	t.Parallel()
	run, m, _ := twoWorkers(t, reply{Status: 401}, "one", "another")
	run.Exits(1)
	equal(t, "turns", turnsOf(m), "[0 0 1 2]")
}
