package cluster_test

import (
	"net/http"
	"net/http/httptest"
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
	swarmtest.Contains(t, run.Exits(0).Err.String(), "refused the key in OPENAI_API_KEY")
	equal(t, "calls", len(m.Calls()), 1+2*3)
}

func TestOneMisconfiguredWorkerDoesNotFailTheRun(t *testing.T) {
	t.Parallel()
	for name, status := range map[string]int{"bad key": 401, "no credit": 402, "no such model": 404, "nobody listens": 0} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := swarmtest.NewProject(t, "task.yaml", team(20, ""))
			wrong := swarmtest.NewModel(t, func(*call) reply { return reply{Status: status} })
			if status == 0 {
				wrong = &swarmtest.Model{Server: &httptest.Server{URL: "http://" + freeAddress()}}
			}
			n, g := startNode(t, ""), gated(t, 0)
			startWorker(t, g.Model, "--nats", n.url(), "--concurrency", "2")
			bad := startWorker(t, wrong, "--nats", n.url(), "--concurrency", "4")
			run := p.Start("run", "task.yaml", "--nats", n.url(), "--no-local-worker")
			p.Await(events.ModelFault, "")
			says(t, bad.process, "leaving jobs to other workers") // though the good one is busy
			g.open()
			swarmtest.Contains(t, run.Exits(0).Err.String(), "worker "+bad.id)
			equal(t, "calls", len(g.Calls()), 20*3)
			if calls := len(wrong.Calls()); calls > 4 {
				t.Errorf("%d calls were refused", calls)
			}
		})
	}
}

func TestAWorkerWithoutAPriceLeavesADollarBudgetToOthers(t *testing.T) {
	t.Parallel()
	const price = "models: {openai/fake: {price: {input: 1, output: 1}}}"
	n, m := startNode(t, ""), swarmtest.NewModel(t, noteTaker)
	startWorker(t, m, "--nats", n.url())
	p := swarmtest.NewProject(t, "task.yaml", team(1, "budget: {usd: 1}"), "swarm.yaml", price)
	run := p.Start("run", "task.yaml", "--nats", n.url(), "--no-local-worker")
	says(t, run, "has no price")
	startWorkerIn(swarmtest.NewProject(t, "swarm.yaml", price).Use(m), "--nats", n.url())
	run.Exits(0)
}

func TestARunFailsIfEveryWorkersKeyIsRefused(t *testing.T) {
	t.Parallel()
	n, m := startNode(t, ""), swarmtest.NewModel(t, func(*call) reply { return reply{Status: 401} })
	for range 2 {
		startWorker(t, m, "--nats", n.url(), "--concurrency", "1")
	}
	p := swarmtest.NewProject(t, "task.yaml", team(40, brisk))
	swarmtest.Contains(t, p.Run(1, "run", "task.yaml", "--nats", n.url(), "--no-local-worker").Err.String(), "refused the key in OPENAI_API_KEY")
	equal(t, "failed", len(p.Events(events.TaskFailed)), 40)
	equal(t, "calls", len(m.Calls()), 2)
}

func TestARunFailsIfItsOnlyWorkerWithAGoodKeyIsLost(t *testing.T) {
	t.Parallel()
	n, g := startNode(t, ""), gated(t, 0)
	good := startWorker(t, g.Model, "--nats", n.url(), "--concurrency", "1")
	bad := startWorker(t, swarmtest.NewModel(t, func(*call) reply { return reply{Status: 401} }), "--nats", n.url(), "--concurrency", "1")
	run := swarmtest.NewProject(t, "task.yaml", team(4, brisk)).Start("run", "task.yaml", "--nats", n.url(), "--no-local-worker")
	says(t, bad.process, "leaving jobs to other workers")
	good.Kill()
	swarmtest.Contains(t, run.Exits(1).Err.String(), "refused the key in OPENAI_API_KEY")
}

func TestAPauseOfAnotherEndpointHoldsNobody(t *testing.T) {
	t.Parallel()
	n, g := startNode(t, ""), gated(t, 0)
	gateway := swarmtest.NewModel(t, func(*call) reply { return reply{Status: 503, Header: http.Header{"Retry-After": {"500"}}} })
	startWorker(t, g.Model, "--nats", n.url(), "--concurrency", "1")
	startWorker(t, gateway, "--nats", n.url(), "--concurrency", "1")
	p := swarmtest.NewProject(t, "task.yaml", team(2, ""))
	p.Start("run", "task.yaml", "--nats", n.url(), "--no-local-worker")
	p.Await(events.ModelFault, "")
	g.open()
	p.Await(events.TaskCompleted, "")
}
