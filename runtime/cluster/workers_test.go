package cluster_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go"

	"swarm/cmd/swarm/swarmtest"
	"swarm/events"
	"swarm/swarm"
	"swarm/swarm/wire"
)

func TestAWorkerSharesNoDisk(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("a long answer ", 200_000) + "end"
	m := swarmtest.NewModel(t, func(c *call) reply {
		switch fmt.Sprint(c.Prompt(), c.Turn()) {
		case "first0":
			return swarmtest.Tool("read_file", "path", "inputs/notes/big.txt").And("write_file", "path", "copy.txt", "content", "passed on\n"+long[:200_000])
		case "first1":
			return reply{Text: long}
		case "second0":
			return swarmtest.Tool("read_file", "path", "upstream/first/copy.txt")
		}
		return reply{Text: "saw " + c.Last()[:200]}
	})
	url := startNode(t, "").url()
	startWorker(t, m, "--nats", url)
	startWorker(t, m, "--nats", url, "--pool", "other")
	p := swarmtest.NewProject(t, "notes/big.txt", "from the input\n"+long+long, "acme.csv", "date,open,high,low,close,volume\n2024-06-28,1,78,1,77.25,10\n", "task.yaml", `
model: openai/fake
inputs: [notes/]
figures: "off"
market: {symbols: [ACME], as_of: 2024-06-28, files: {ACME: acme.csv}}
agents: [{id: a, tools: [read_file, write_file]}, {id: b, tools: [read_file], pool: other}]
tasks:
  - {id: first, agent_id: a, prompt_template: first}
  - {id: second, agent_id: b, prompt_template: second, depends_on: [first]}`)
	run := p.Run(0, "run", "task.yaml", "--nats", url, "--no-local-worker")
	swarmtest.Contains(t, run.Out.String(), "passed on")
	swarmtest.Contains(t, m.Calls()[1].Raw, "from the input", "77.25")

	// Another machine can read the run, and rebuild its folder.
	other, id := swarmtest.NewProject(t), runID(t, run)
	equal(t, "the long result", other.Run(0, "show", "latest", "first", "--nats", url).Out.String() == long+"\n", true)
	equal(t, "status", other.Run(0, "status", id[:17], "--nats", url, "--json").Out.String(), p.Run(0, "status", "--json").Out.String())
	equal(t, "tail", other.Run(0, "tail", "--nats", url, "--json").Out.String(), p.Run(0, "tail", "--json").Out.String())
	equal(t, "ls", other.Run(0, "ls", "--nats", url).Out.String(), p.Run(0, "ls").Out.String())
	equal(t, "report", other.Run(0, "report", "--nats", url, "--format", "md").Out.String() == p.Run(0, "report", "--format", "md").Out.String(), true)
	swarmtest.Contains(t, other.Run(0, "verify", "--nats", url).Out.String(), "all is as the run recorded it", "artifacts: 1,")
	if _, err := os.Stat(filepath.Join(other.Dir, ".swarm")); err == nil {
		t.Error("reading made a state folder")
	}
	equal(t, "resume", other.Run(0, "resume", id, "--nats", url).Out.String(), run.Out.String())
	for _, name := range []string{"events.jsonl", "task.yaml", "artifacts/first/copy.txt"} {
		equal(t, name, other.Read(".swarm/latest/"+name) == p.Read(".swarm/latest/"+name), true)
	}
	equal(t, "model calls", len(m.Calls()), 4)
}

func TestAJobThatNobodyCanTakeSaysSo(t *testing.T) {
	t.Parallel()
	m, url := swarmtest.NewModel(t, noteTaker), startNode(t, "").url()
	keyless := swarmtest.NewProject(t)
	keyless.Env = append(keyless.Env, "TMPDIR="+t.TempDir())
	plain := keyless.Start("worker", "--nats", url)
	plainID := says(t, plain, `worker (\S+) serves`)
	p := swarmtest.NewProject(t, "task.yaml", `
agents: [{id: a, pool: gpu, model_name: openai/fake, tools: [read_file, write_file]}, {id: b, model_name: openai/fake, tools: [read_file, write_file]}]
tasks: [{id: pooled, agent_id: a, prompt_template: go}, {id: keyed, agent_id: b, prompt_template: go}]`)
	run := p.Start("run", "task.yaml", "--nats", url, "--no-local-worker")
	p.Await(events.TaskUnserved, "pooled")
	p.Await(events.TaskUnserved, "keyed")
	swarmtest.Contains(t, swarmtest.NewProject(t).Run(0, "status", "--nats", url, "--json").Out.String(), `pool \"gpu\"`, "worker "+plainID, "OPENAI_API_KEY")
	swarmtest.Contains(t, p.Run(0, "status").Out.String(), "no worker has taken it")
	says(t, plain, "leaving jobs to other workers.*OPENAI_API_KEY")
	equal(t, "model calls", len(m.Calls()), 0)

	gpu := startWorker(t, m, "--nats", url, "--pool", "gpu")
	keyed := startWorker(t, m, "--nats", url)
	run.Exits(0)
	equal(t, "the pool's worker", p.Await(events.TaskStarted, "pooled").Data.Worker, gpu.id)
	equal(t, "the worker with a key", p.Await(events.TaskStarted, "keyed").Data.Worker, keyed.id)
}

func TestAWorkerTakesNoMoreThanItsSlots(t *testing.T) {
	t.Parallel()
	m, url := gated(t, 0), startNode(t, "").url()
	small := startWorker(t, m.Model, "--nats", url, "--concurrency", "2")
	p := swarmtest.NewProject(t, "task.yaml", team(5, ""))
	run := p.Start("run", "task.yaml", "--nats", url, "--no-local-worker")
	receive(t, m.reached)
	receive(t, m.reached)
	large := startWorker(t, m.Model, "--nats", url, "--concurrency", "4")
	for range 3 {
		equal(t, "the worker with free slots", keyOf(receive(t, m.reached)), large.key)
	}
	eventually(t, "the roll call", func() bool {
		load := map[string]string{}
		for _, w := range printed[[]wire.Presence](p, "workers", "--nats", url) {
			load[w.ID] = fmt.Sprint(w.Busy, "/", w.Slots)
		}
		return len(load) == 2 && load[small.id] == "2/2" && load[large.id] == "3/4"
	})
	eventually(t, "the table", func() bool { return strings.Contains(p.Run(0, "workers").Out.String(), "default  3/4") })
	m.open()
	run.Exits(0)
}

// handover is a task whose first worker has written a file and is in its second model call.
type handover struct {
	*project
	model         *gate
	link          *relay // the first worker's
	first, second *hand
	inFlight      *call
	run           *process
}

func startHandover(t testing.TB, settings string) *handover {
	n := startNode(t, "")
	h := &handover{project: swarmtest.NewProject(t, "task.yaml", team(1, settings)), model: gated(t, 1), link: startRelay(t, n)}
	h.first = startWorker(t, h.model.Model, "--nats", h.link.url)
	h.run = h.Start("run", "task.yaml", "--nats", n.url(), "--no-local-worker")
	h.inFlight = receive(t, h.model.reached)
	h.second = startWorker(t, h.model.Model, "--nats", n.url())
	return h
}

// finish requires that the second worker went on from the first one's file.
func (h *handover) finish(turns string) {
	h.T.Helper()
	h.model.open()
	swarmtest.Contains(h.T, h.run.Exits(0).Out.String(), "note of t0")
	equal(h.T, "turns asked for", turnsOf(h.model.Model), turns)
	calls := h.model.Calls()
	equal(h.T, "the last call's key", keyOf(calls[len(calls)-1]), h.second.key)
}

func TestSIGTERMDrains(t *testing.T) {
	t.Parallel()
	h := startHandover(t, "")
	check(t, h.first.Process.Signal(syscall.SIGTERM))
	says(t, h.first.process, "draining")
	h.finish("[0 1 2]")
	h.first.Exits(0)
	equal(t, "reason", h.Await(events.TaskRetry, "t0").Data.Reason, swarm.ReasonDrained)
}

func TestAKilledWorkersFolderIsDeletedByTheNext(t *testing.T) {
	t.Parallel()
	p, url, tmp := swarmtest.NewProject(t), startNode(t, "").url(), t.TempDir()
	p.Env = append(p.Env, "TMPDIR="+tmp)
	start := func(folders int) *process {
		w := p.Start("worker", "--nats", url)
		says(t, w, "serves")
		equal(t, "folders", len(must(os.ReadDir(tmp))), folders)
		return w
	}
	start(1)
	start(2).Kill()
	start(2)
}

func TestAFrozenWorkersTaskGoesOnElsewhere(t *testing.T) {
	t.Parallel()
	h := startHandover(t, brisk)
	check(t, h.first.Process.Signal(syscall.SIGSTOP))
	equal(t, "who took over", keyOf(receive(t, h.model.reached)), h.second.key)
	check(t, h.first.Process.Signal(syscall.SIGCONT))
	receive(t, h.inFlight.Context.Done()) // woken, it learns that it was replaced
	h.finish("[0 1 1 2]")
	equal(t, "the stale worker", h.Await(events.TaskStale, "t0").Data.Worker, h.first.id)
}

func TestACutOffWorkerStopsSpending(t *testing.T) {
	t.Parallel()
	h := startHandover(t, brisk)
	h.link.cut()
	receive(t, h.inFlight.Context.Done())
	h.finish("[0 1 1 2]")
}

func TestAWorkerOutlivesItsServer(t *testing.T) {
	t.Parallel()
	m, n := gated(t, 1), startNode(t, "")
	startWorker(t, m.Model, "--nats", n.url(), "--concurrency", "1")
	run := swarmtest.NewProject(t, "task.yaml", team(2, "")).Start("run", "task.yaml", "--nats", n.url(), "--no-local-worker")
	receive(t, m.reached)
	n.kill() // the work queue was in its memory
	m.open()
	n.start()
	swarmtest.Contains(t, run.Exits(0).Out.String(), "note of t0", "note of t1")
}

func TestRunsShareACluster(t *testing.T) {
	t.Parallel()
	url := startNode(t, "").url()
	var runs []*process
	var models []*gate
	for range 2 {
		m := gated(t, 2)
		runs, models = append(runs, swarmtest.NewProject(t, "task.yaml", team(8, "")).Use(m.Model).Start("run", "task.yaml", "--nats", url)), append(models, m)
		for range 8 {
			receive(t, m.reached)
		}
	}
	for i, run := range runs {
		models[i].open()
		run.Exits(0)
		equal(t, "calls on a coordinator's own key", len(models[i].Calls()), 24)
	}
}

func TestABudgetHoldsAcrossWorkers(t *testing.T) {
	t.Parallel()
	m := swarmtest.NewModel(t, func(c *call) reply { return reply{Text: "done", Input: 10, Output: c.Limit()} })
	url := startNode(t, "").url()
	for range 3 {
		startWorker(t, m, "--nats", url, "--concurrency", "4")
	}
	p := swarmtest.NewProject(t, "task.yaml", team(60, ""))
	p.Run(3, "run", "task.yaml", "--nats", url, "--no-local-worker", "--budget-tokens", "4000")
	spent := 0
	for _, c := range m.Calls() {
		spent += 10 + c.Limit()
	}
	if spent == 0 || spent > 4000 {
		t.Errorf("spent %d of 4000 tokens", spent)
	}
	equal(t, "logged tokens", p.Status().Usage.Tokens(), int64(spent))
	swarmtest.NewProject(t).Run(0, "resume", "--nats", url, "--no-local-worker", "--budget-tokens", "100000")
}

func TestARateLimitHoldsAcrossWorkers(t *testing.T) {
	t.Parallel()
	m, url := swarmtest.NewModel(t, func(*call) reply { return reply{Text: "done"} }), startNode(t, "").url()
	for range 3 {
		startWorker(t, m, "--nats", url, "--concurrency", "2")
	}
	p := swarmtest.NewProject(t, "task.yaml", team(8, "heartbeat: {interval: 200ms, min: 30s}"), "swarm.yaml", "providers: {openai: {requests_per_minute: 2}}")
	p.Start("run", "task.yaml", "--nats", url, "--no-local-worker")
	waiting, done := map[string]bool{}, 0
	swarmtest.Await(p.RunDir(), func(e *events.Event) bool {
		if e.Type == events.TaskCompleted {
			done++
			delete(waiting, e.TaskID)
		} else if e.Data.Phase == swarm.PhaseWaiting {
			waiting[e.TaskID] = true
		}
		return done >= 2 && len(waiting) == 6
	})
	equal(t, "tasks that wait", len(waiting), 6)
	equal(t, "model calls", len(m.Calls()), 2)
}

// impostor speaks the workers' protocol by hand.
type impostor struct {
	t   *testing.T
	nc  *nats.Conn
	job wire.Job
	seq int
}

func startImpostor(t *testing.T) (*impostor, *project, *process) {
	url := startNode(t, "").url()
	w := &impostor{t: t, nc: open(t, url).NC}
	jobs, err := w.nc.SubscribeSync(wire.JobSubject("*"))
	check(t, err)
	check(t, w.nc.Flush())
	p := swarmtest.NewProject(t, "task.yaml", team(1, "heartbeat: {min: 60s}"))
	run := p.Start("run", "task.yaml", "--nats", url, "--no-local-worker")
	msg, err := jobs.NextMsg(swarmtest.Patience)
	check(t, err)
	check(t, events.Decode(msg.Data, &w.job))
	return w, p, run
}

func (w *impostor) send(req wire.Request) (answer wire.Reply) {
	w.seq++
	req.Attempt, req.Nonce, req.Seq = w.job.Attempt, "n", w.seq
	msg, err := w.nc.Request(wire.RequestSubject(w.job.Run, w.job.Epoch), events.Encode(&req), swarmtest.Patience)
	check(w.t, err)
	check(w.t, events.Decode(msg.Data, &answer))
	return answer
}

func TestAWorkerOfAnotherProtocolIsRefused(t *testing.T) {
	t.Parallel()
	w, p, _ := startImpostor(t)
	swarmtest.Contains(t, p.Await(events.TaskUnserved, "t0").Body.Error, "is connected and free")
	equal(t, "refused", w.send(wire.Request{Claim: &wire.Claim{Protocol: wire.Protocol + 1, Worker: "newer"}}).Refused, true)
	eventually(t, "the cause", func() bool { return strings.Contains(p.Status().Tasks[0].Error, "worker newer: it speaks protocol") })

	// A real worker that is given a job of another protocol tells both its user and the run.
	genuine := startWorker(t, swarmtest.NewModel(t, noteTaker), "--nats", w.nc.ConnectedUrl(), "--pool", "p")
	declines := make(chan *nats.Msg, 1000)
	_, err := w.nc.ChanSubscribe(wire.RequestSubject("later", "e"), declines)
	check(t, err)
	check(t, w.nc.Publish(wire.JobSubject("p"), events.Encode(wire.Job{Protocol: wire.Protocol + 1, Run: "later", Epoch: "e"})))
	swarmtest.Contains(t, string(receive(t, declines).Data), "speaks protocol")
	says(t, genuine.process, "use the same version of swarm")
}

func TestAWorkerCannotWriteOutsideTheRun(t *testing.T) {
	t.Parallel()
	content := []byte("escaped")
	file := events.File{Hash: events.Hash(content)}
	outside := filepath.Join(t.TempDir(), "escaped")
	for name, req := range map[string]wire.Request{
		"parent":   {End: &swarm.End{Body: events.Body{Text: "x", Files: events.Files{"../../../../../escaped": file}}}},
		"absolute": {Events: []events.Event{{Type: events.ToolResult, Body: &events.Body{Files: events.Files{outside: file}}}}},
		"hash":     {End: &swarm.End{Body: events.Body{Text: "x", Files: events.Files{"a": {Hash: "../../../../escaped"}}}}},
		"state":    {Events: []events.Event{{Type: events.TaskApproved}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, p, run := startImpostor(t)
			w.send(wire.Request{Claim: &wire.Claim{Protocol: wire.Protocol, Worker: "odd", Context: 100_000}})
			req.Blobs = map[string][]byte{file.Hash: content, "../../../../escaped": content}
			w.send(req)
			swarmtest.Contains(t, run.Exits(1).Err.String(), "worker odd sent a report that cannot be taken")
			for _, path := range []string{outside, filepath.Join(p.Dir, "escaped")} {
				if _, err := os.Stat(path); err == nil {
					t.Errorf("%s was written", path)
				}
			}
		})
	}
}
