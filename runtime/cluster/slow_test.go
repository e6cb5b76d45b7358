package cluster_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"swarm/cmd/swarm/swarmtest"
	"swarm/events"
)

// A link of 4 Mbit/s and a round trip of 100 ms. What each test moves takes longer than its stale threshold.
const (
	slowRate  = 512 << 10
	slowDelay = 50 * time.Millisecond
	patient   = "heartbeat: {interval: 500ms, multiple: 10, min: 5s}"
)

func prose(size int) string { return strings.Repeat("Margins are rising. ", size/20) }

// steady requires a run that completes with one attempt for each task, and workers that kept their connection.
func steady(t *testing.T, p *project, run *process, workers ...*hand) {
	t.Helper()
	run.Exits(0)
	equal(t, "retries", len(p.Events(events.TaskRetry)), 0)
	for _, w := range workers {
		if said := w.Err.String(); strings.Contains(said, "lost the connection") {
			t.Error(said)
		}
	}
}

func TestALargeResultCrossesASlowLink(t *testing.T) {
	t.Parallel()
	n, answer := startNode(t, ""), prose(2<<20)
	m := swarmtest.NewModel(t, func(*call) reply { return reply{Text: answer} })
	w := startWorker(t, m, "--nats", startRelay(t, n).slow(slowRate, slowDelay).url)
	p := swarmtest.NewProject(t, "task.yaml", team(1, patient))
	steady(t, p, p.Start("run", "task.yaml", "--nats", n.url(), "--no-local-worker"), w)
	equal(t, "result", p.Events(events.TaskCompleted)[0].Body.Text, answer)
}

func TestManyResultsAtOnceCrossASlowLink(t *testing.T) {
	t.Parallel()
	n := startNode(t, "")
	m := swarmtest.NewModel(t, func(c *call) reply { return reply{Text: c.Prompt() + prose(100<<10)} })
	w := startWorker(t, m, "--nats", startRelay(t, n).slow(slowRate, slowDelay).url)
	p := swarmtest.NewProject(t, "task.yaml", team(16, patient))
	steady(t, p, p.Start("run", "task.yaml", "--nats", n.url(), "--no-local-worker"), w)
}

func TestALargeInputCrossesASlowLink(t *testing.T) {
	t.Parallel()
	n := startNode(t, "")
	m := swarmtest.NewModel(t, swarmtest.Play([]reply{swarmtest.Tool("read_file", "path", "inputs/big.txt")}, (*call).Last))
	w := startWorker(t, m, "--nats", startRelay(t, n).slow(slowRate, slowDelay).url)
	p := swarmtest.NewProject(t, "task.yaml", team(1, patient+"\ninputs: [big.txt]"), "big.txt", prose(6<<20))
	steady(t, p, p.Start("run", "task.yaml", "--nats", n.url(), "--no-local-worker"), w)
	swarmtest.Contains(t, p.Events(events.TaskCompleted)[0].Body.Text, "Margins are rising.")
}

// The worker must be heard while its assignment is still on the way.
func TestALongConversationIsResumedOverASlowLink(t *testing.T) {
	t.Parallel()
	n := startNode(t, "")
	p := swarmtest.NewProject(t, "task.yaml", team(1, patient))
	p.Use(swarmtest.NewModel(t, func(c *call) reply {
		if c.Turn() == 0 {
			return reply{Text: prose(5 << 20)}.And("write_file", "path", "note.txt", "content", "note")
		}
		return reply{Status: 400}
	})).Run(1, "run", "task.yaml", "--nats", n.url())
	m := swarmtest.NewModel(t, func(c *call) reply { return reply{Text: fmt.Sprint("turn ", c.Turn())} })
	w := startWorker(t, m, "--nats", startRelay(t, n).slow(slowRate, slowDelay).url)
	steady(t, p, p.Start("resume", "--nats", n.url(), "--no-local-worker"), w)
	equal(t, "turns", turnsOf(m), "[1]")
}

func TestTheLeaseHoldsWhileACommitCrossesASlowLink(t *testing.T) {
	t.Parallel()
	n, open := startNode(t, ""), make(chan struct{})
	m := swarmtest.NewModel(t, func(c *call) reply {
		select {
		case <-open:
		case <-c.Context.Done():
		}
		return reply{Text: prose(3 << 20)}
	})
	startWorker(t, m, "--nats", n.url())
	link := startRelay(t, n)
	link.out.mu.Lock()
	link.out.rate = slowRate
	link.out.mu.Unlock()
	run := swarmtest.NewProject(t, "task.yaml", team(1, patient)).Start("run", "task.yaml", "--nats", link.url, "--no-local-worker")
	elsewhere := swarmtest.NewProject(t)
	tail := elsewhere.Start("tail", runID(t, run), "--nats", n.url())
	close(open)
	tail.Exits(0)
	run.Exits(0)
	elsewhere.Run(0, "verify", "--nats", n.url())
}

func TestACoordinatorAndAReaderWorkOverASlowLink(t *testing.T) {
	t.Parallel()
	n := startNode(t, "")
	m := swarmtest.NewModel(t, func(*call) reply { return reply{Text: prose(300 << 10)} })
	w, link := startWorker(t, m, "--nats", n.url()), startRelay(t, n).slow(slowRate, slowDelay)
	p := swarmtest.NewProject(t, "task.yaml", team(1, patient+"\ninputs: [big.txt]"), "big.txt", prose(3<<20))
	steady(t, p, p.Start("run", "task.yaml", "--nats", link.url, "--no-local-worker"), w)
	swarmtest.NewProject(t).Run(0, "verify", "--nats", link.url)
}
