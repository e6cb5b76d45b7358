package cluster_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"swarm/cmd/swarm/swarmtest"
	"swarm/events"
	"swarm/runtime/cluster"
	"swarm/runtime/store"
	"swarm/swarm"
	"swarm/swarm/config"
	"swarm/swarm/yamlfile"
)

// midway is a run on a cluster whose one task is in its second model call.
type midway struct {
	*project
	model   *gate
	node    *node
	link    *relay // the coordinator's
	run     *process
	id, url string
}

func startMidway(t *testing.T, settings string) *midway {
	r := &midway{project: swarmtest.NewProject(t, "task.yaml", team(1, settings)), model: gated(t, 1), node: startNode(t, "")}
	r.url, r.link = r.node.url(), startRelay(t, r.node)
	startWorker(t, r.model.Model, "--nats", r.url, "--concurrency", "1")
	r.run = r.Start("run", "task.yaml", "--nats", r.link.url, "--no-local-worker")
	r.id = runID(t, r.run)
	receive(t, r.model.reached)
	return r
}

func TestAFrozenCoordinatorIsReplacedAndFenced(t *testing.T) {
	t.Parallel()
	r, other := startMidway(t, brisk), swarmtest.NewProject(t)
	swarmtest.Contains(t, other.Run(2, "resume", r.id, "--nats", r.url).Err.String(), "is live")
	swarmtest.Contains(t, other.Run(2, "rm", r.id, "--nats", r.url).Err.String(), "is live")
	equal(t, "status", statusAt(other, r.id, r.url), swarm.Running)
	equal(t, "runs left by the refusal", len(printed[[]store.Entry](other, "ls")), 0)

	check(t, r.run.Process.Signal(syscall.SIGSTOP))
	equal(t, "tail", other.Run(1, "tail", r.id, "--nats", r.url).Err.String(),
		"the run is stale: its coordinator is gone. Continue it with: swarm resume "+r.id+" --nats "+r.url+"\n")
	equal(t, "status", statusAt(other, r.id, r.url), swarm.Stale)
	resumed := other.Start("resume", r.id, "--nats", r.url, "--no-local-worker")
	receive(t, r.model.reached)
	tail := swarmtest.NewProject(t).Start("tail", r.id, "--nats", r.url, "--json")
	eventually(t, "tail", func() bool { return strings.Contains(tail.Out.String(), "run_resumed") })

	check(t, r.run.Process.Signal(syscall.SIGCONT))
	swarmtest.Contains(t, r.run.Exits(1).Err.String(), "another coordinator has taken the run over")
	r.model.open()
	swarmtest.Contains(t, resumed.Exits(0).Out.String(), "note of t0")
	equal(t, "turns asked for", turnsOf(r.model.Model), "[0 1 1 2]")
	log := other.Read(".swarm/latest/events.jsonl")
	equal(t, "the old copy is a prefix", strings.HasPrefix(log, r.Read(".swarm/latest/events.jsonl")), true)
	equal(t, "lines that tail followed", strings.Count(tail.Exits(0).Out.String(), "\n"), strings.Count(log, "\n"))

	// Without --nats the old machine catches up, and does not run the task again.
	swarmtest.Contains(t, r.Run(0, "resume").Out.String(), "note of t0")
	equal(t, "the old copy", r.Read(".swarm/latest/events.jsonl"), log)
}

func TestTheSameFolderResumesWithoutWaiting(t *testing.T) {
	t.Parallel()
	r := startMidway(t, "heartbeat: {min: 1h}")
	r.run.Kill()
	// The copy lost its end and its blobs, as after a power cut.
	path := filepath.Join(r.RunDir(), events.FileName)
	check(t, errors.Join(os.Truncate(path, int64(len(r.Read(".swarm/latest/events.jsonl"))/2)), os.RemoveAll(filepath.Join(r.RunDir(), "blobs"))))
	resumed := r.Start("resume", "--no-local-worker")
	receive(t, r.model.reached) // the worker's one slot is free at once
	r.model.open()
	swarmtest.Contains(t, resumed.Exits(0).Out.String(), "note of t0")
	equal(t, "turns asked for", turnsOf(r.model.Model), "[0 1 1 2]")
}

func TestAClusterRunDoesNotFork(t *testing.T) {
	t.Parallel()
	r := startMidway(t, brisk)
	r.run.Kill()
	r.model.open()
	swarmtest.Contains(t, r.Run(2, "resume", "--listen", "127.0.0.1:0").Err.String(), "--listen")
	swarmtest.Contains(t, r.Run(2, "resume", "--nats", startNode(t, "").url()).Err.String(), "does not hold run "+r.id)
	r.link.cut()
	swarmtest.Contains(t, r.Run(2, "resume").Err.String(), "is kept at "+r.link.url, "cluster.json")
	r.Run(2, "cancel")
	equal(t, "resumptions", len(r.Events(events.RunResumed)), 0)

	// Forked on purpose, its copy is neither overwritten nor merged.
	swarmtest.NewProject(t).Run(0, "resume", r.id, "--nats", r.url, "--no-local-worker")
	check(t, os.Remove(filepath.Join(r.RunDir(), "cluster.json")))
	r.Use(r.model.Model).Run(0, "resume")
	forked := r.Read(".swarm/latest/events.jsonl")
	swarmtest.Contains(t, r.Run(1, "resume", "--nats", r.url).Err.String(), "is not what the cluster holds")
	equal(t, "the fork", r.Read(".swarm/latest/events.jsonl"), forked)
}

func TestAStalledCoordinatorCallsNobodyStale(t *testing.T) {
	t.Parallel()
	r := startMidway(t, "heartbeat: {interval: 200ms, min: 4s}")
	// With its subject taken away the stream is as it is without a leader: workers are heard, and nothing commits.
	js := open(t, r.url).JS
	stream, err := js.Stream(t.Context(), "SWARM_RUN_"+r.id)
	check(t, err)
	healthy := stream.CachedInfo().Config
	deaf := healthy
	deaf.Subjects = []string{"elsewhere"}
	_, err = js.UpdateStream(t.Context(), deaf)
	check(t, err)
	time.Sleep(6 * time.Second)
	_, err = js.UpdateStream(t.Context(), healthy)
	check(t, err)
	r.model.open()
	r.run.Exits(0)
	equal(t, "stale verdicts", len(r.Events(events.TaskStale)), 0)
	equal(t, "turns asked for", turnsOf(r.model.Model), "[0 1 2]")
}

func TestCtrlCEndsACoordinatorThatIsCutOff(t *testing.T) {
	t.Parallel()
	r := startMidway(t, brisk)
	r.link.cut()
	check(t, r.run.Process.Signal(os.Interrupt))
	swarmtest.Contains(t, r.run.Exits(1).Err.String(), "swarm resume "+r.id)
}

func TestALocalRunMovesToACluster(t *testing.T) {
	t.Parallel()
	m, url := gated(t, 1), startNode(t, "").url()
	p := swarmtest.NewProject(t, "task.yaml", team(1, "")).Use(m.Model)
	run := p.Start("run", "task.yaml")
	receive(t, m.reached)
	run.Kill()
	run = p.Start("resume", "--nats", url)
	receive(t, m.reached)
	other := swarmtest.NewProject(t).Use(m.Model)
	other.Run(0, "cancel", "--nats", url)
	run.Exits(130)
	m.open()
	swarmtest.Contains(t, other.Run(0, "resume", "--nats", url).Out.String(), "note of t0")
	equal(t, "turns asked for", turnsOf(m.Model), "[0 1 1 1 2]")
}

func TestOrdersFromAnotherMachine(t *testing.T) {
	t.Parallel()
	m, url := gated(t, 0), startNode(t, "").url()
	startWorker(t, m.Model, "--nats", url)
	// The threshold is long: a run that has paused is taken without waiting for it.
	p := swarmtest.NewProject(t, "task.yaml", team(1, "heartbeat: {min: 1h}")+`
  - {id: live, agent_id: a, prompt_template: go, approval: true}
  - {id: later, agent_id: a, prompt_template: go, approval: true}
  - {id: never, agent_id: a, prompt_template: go, approval: true}`)
	run := p.Start("run", "task.yaml", "--nats", url, "--no-local-worker")
	id := runID(t, run)
	receive(t, m.reached)
	swarmtest.Contains(t, swarmtest.NewProject(t).Run(2, "approve", id, "t0", "--nats", url).Err.String(), "not waiting")
	swarmtest.NewProject(t).Run(0, "approve", id, "live", "--nats", url, "--note", "from afar")
	swarmtest.Contains(t, receive(t, m.reached).Raw, "from afar")
	m.open()
	run.Exits(3)
	swarmtest.NewProject(t).Run(0, "approve", id, "later", "--nats", url)
	swarmtest.NewProject(t).Run(0, "reject", id, "never", "--nats", url)
	p.Run(1, "resume", "--no-local-worker")
	tasks := p.Status().Tasks
	equal(t, "later", tasks[2].Status, swarm.Completed)
	equal(t, "never", tasks[3].Reason, swarm.ReasonRejected)
}

func TestCancellingARunWhoseCoordinatorIsLost(t *testing.T) {
	t.Parallel()
	r, other := startMidway(t, brisk), swarmtest.NewProject(t)
	r.run.Kill()
	other.Run(0, "cancel", r.id, "--nats", r.url)
	equal(t, "status", statusAt(other, r.id, r.url), swarm.Cancelled)
	other.Run(0, "rm", r.id, "--nats", r.url)
	other.Run(2, "status", r.id, "--nats", r.url)
}

func TestOnlyFinishedRunsLeave(t *testing.T) {
	t.Parallel()
	m, url := gated(t, 1), startNode(t, "").url()
	js := open(t, url).JS
	streams := func(id string) (count int, expiring bool, messages uint64) {
		for info := range js.ListStreams(t.Context()).Info() {
			if strings.HasSuffix(info.Config.Name, id) {
				count, expiring, messages = count+1, expiring || info.Config.MaxAge > 0, messages+info.State.Msgs
			}
		}
		return count, expiring, messages
	}
	p := swarmtest.NewProject(t, "task.yaml", team(1, "")+"  - {id: ask, agent_id: a, prompt_template: go, approval: true}").Use(m.Model)
	run := p.Start("run", "task.yaml", "--nats", url)
	id := runID(t, run)
	expires := func(when string, want bool) {
		t.Helper()
		_, expiring, _ := streams(id)
		equal(t, "expiring "+when, expiring, want)
	}
	receive(t, m.reached)
	expires("while live", false)
	p.Run(0, "cancel")
	run.Exits(130)
	expires("once cancelled", true)
	m.open()
	p.Write("swarm.yaml", "cluster: {keep: 1s}")
	p.Run(3, "resume")
	expires("while paused", false)
	p.Run(0, "approve", id, "ask")
	p.Run(0, "resume")
	eventually(t, "the content to expire", func() bool { _, _, messages := streams(id); return messages == 0 })
	p.Run(2, "status", id, "--nats", url)
	startWorker(t, m.Model, "--nats", url)
	eventually(t, "the streams to go", func() bool { count, _, _ := streams(id); return count == 0 })
	swarmtest.Contains(t, p.Run(0, "resume").Out.String(), "note of t0")
}

func TestARunLeavesThoughItsCoordinatorDiedOnFinishing(t *testing.T) {
	t.Parallel()
	url := startNode(t, "").url()
	c := must(cluster.Open(url, &config.Config{Cluster: config.Cluster{Keep: yamlfile.Duration(time.Second)}}))
	defer c.Close()
	// The one that must leave is the youngest.
	for _, status := range []swarm.Status{swarm.Running, swarm.Paused, swarm.Completed} {
		last := events.Event{Seq: 1, Type: events.RunCompleted, Data: events.Data{Status: string(status)}}
		if status == swarm.Running {
			last.Type = events.RunHeartbeat
		}
		check(t, must(c.Create(t.Context(), string(status), time.Second, "")).Append(t.Context(), "dead", append(events.Encode(last), '\n'), events.Blobs{}, nil))
	}
	sweeper := open(t, url)
	eventually(t, "the finished run to leave", func() bool {
		check(t, sweeper.Sweep(t.Context()))
		_, err := c.JS.Stream(t.Context(), "SWARM_RUN_completed")
		return errors.Is(err, jetstream.ErrStreamNotFound)
	})
	for _, id := range []string{"running", "paused"} {
		equal(t, "the age limit of "+id, must(c.JS.Stream(t.Context(), "SWARM_RUN_"+id)).CachedInfo().Config.MaxAge, 0)
	}
}

func line(id string, seq int64, kind events.Type, body *events.Body) []byte {
	return append(events.Encode(events.Event{V: events.Version, Seq: seq, Type: kind, RunID: id, Body: body}), '\n')
}

func TestAnAppendWhoseAnswerIsLostCountsOnce(t *testing.T) {
	t.Parallel()
	n := startNode(t, "")
	link, blobs := startRelay(t, n), events.Blobs{Dir: t.TempDir()}
	run, err := open(t, link.url).Create(t.Context(), "r", time.Second, "")
	check(t, err)
	lines := [][]byte{
		line("r", 1, events.RunWarning, &events.Body{Text: strings.Repeat("over a message's limit ", 100_000)}),
		line("r", 2, events.RunHeartbeat, nil), line("r", 3, events.RunHeartbeat, nil), line("r", 4, events.RunResumed, nil),
	}
	check(t, run.Append(t.Context(), "old", lines[0], blobs, nil))
	rival, err := open(t, n.url()).Find(t.Context(), "r")
	check(t, err)

	link.deaf.Store(true)
	appended := make(chan error)
	go func() { appended <- run.Append(t.Context(), "old", lines[1], blobs, nil) }()
	eventually(t, "the append to land", func() bool {
		lease, err := rival.Lease(t.Context())
		return err == nil && lease.Message == 2
	})
	link.cut()
	link.mend()
	check(t, receive(t, appended))
	check(t, run.Append(t.Context(), "old", lines[2], blobs, nil))

	p := swarmtest.NewProject(t, events.FileName, "")
	copied, err := rival.CopyTo(p.Dir, false)
	check(t, err)
	check(t, errors.Join(copied.CatchUp(t.Context(), 3), rival.Append(t.Context(), "new", lines[3], blobs, nil)))
	if err := run.Append(t.Context(), "old", lines[3], blobs, nil); !errors.Is(err, cluster.ErrFenced) {
		t.Errorf("the old owner's append gave %v", err)
	}
	check(t, copied.Close())
	equal(t, "the copy is whole", p.Read(events.FileName) == string(bytes.Join(lines[:3], nil)), true)
}

func TestARebuiltFolderStaysInTheStateFolder(t *testing.T) {
	t.Parallel()
	c := open(t, startNode(t, "").url())
	started := func(id, task string) []byte {
		return line(id, 1, events.RunStarted, &events.Body{Detail: events.Encode(swarm.Plan{File: swarm.File{Tasks: []swarm.TaskDef{{ID: task}}}})})
	}
	for id, forged := range map[string]struct {
		lines []byte
		want  string
	}{
		"task":  {started("task", "../../../../kept"), "no safe file name"},
		"run":   {started("../../other", "t"), "line 1 of its log is damaged"},
		"blob":  {line("blob", 1, events.RunStarted, &events.Body{Ref: "../../../../kept/file"}), "is no hash"},
		"order": {append(started("order", "t"), line("order", 3, events.RunHeartbeat, nil)...), "line 2 of its log is damaged"},
	} {
		run, err := c.Create(t.Context(), id, 0, "")
		check(t, err)
		check(t, run.Append(t.Context(), "forger", forged.lines, events.Blobs{}, nil))
		p := swarmtest.NewProject(t, "kept/file", "mine")
		swarmtest.Contains(t, p.Run(1, "resume", id, "--nats", c.URL).Err.String(), forged.want)
		equal(t, "a file outside", p.Read("kept/file"), "mine")
		equal(t, "runs left", len(printed[[]store.Entry](p, "ls")), 0)
	}
}

func TestAGoalMovesWithItsRun(t *testing.T) {
	t.Parallel()
	evidence := func(criterion int) reply {
		return swarmtest.Tool("add_goal_evidence", "criterion_index", criterion, "text", "ACME closed at 77.25", "tool_call_id", "prefetch")
	}
	turns := []reply{
		swarmtest.Tool("write_file", "path", "thesis.md", "content", "ACME closed at 77.25"),
		evidence(1),
		swarmtest.Tool("load_skill", "name", "valuing"),
		evidence(2),
		swarmtest.Tool("update_research_goal_status", "status", "complete", "audit", []map[string]any{
			{"criterion_index": 1, "result": "satisfied"}, {"criterion_index": 2, "result": "satisfied"},
		}),
		{Text: "ACME closed at 77.25."},
	}
	reached := make(chan *call, 1)
	var held atomic.Bool
	m := swarmtest.NewModel(t, func(c *call) reply {
		if c.Turn() == 2 && !held.Swap(true) {
			reached <- c
			<-c.Context.Done()
		}
		return turns[min(c.Turn(), len(turns)-1)]
	})
	url := startNode(t, "").url()
	p := swarmtest.NewProject(t, "acme.csv", "date,open,high,low,close,volume\n2024-06-28,76,78,75,77.25,10\n",
		"skills/valuing/SKILL.md", "---\nname: valuing\ndescription: How to value\n---\nCompare with peers.\n", "task.yaml", brisk+`
market: {symbols: [ACME], as_of: 2024-06-28, files: {ACME: acme.csv}}
goal: {objective: Value ACME, criteria: [State the thesis, Use recent prices]}
agents: [{id: a, tools: [write_file, load_skill], skills: [valuing]}]
tasks: [{id: value, agent_id: a, prompt_template: go}]`).Use(m)
	run := p.Start("run", "task.yaml", "--nats", url)
	receive(t, reached)
	run.Kill()
	before := printed[events.Goal](p, "goal", "show")

	other := swarmtest.NewProject(t).Use(m)
	other.Run(0, "resume", "--nats", url)
	after := printed[events.Goal](other, "goal", "show")
	equal(t, "the goal", after.ID+" "+after.Status, before.ID+" "+events.GoalComplete)
	equal(t, "its first evidence", string(events.Encode(after.Evidence[0])), string(events.Encode(before.Evidence[0])))
	equal(t, "turns asked for", turnsOf(m), "[0 1 2 2 3 4 5]")
	swarmtest.Contains(t, m.Calls()[4].Last(), "Compare with peers")
}

func TestAReusedRunStandsAloneOnTheCluster(t *testing.T) {
	t.Parallel()
	m := swarmtest.NewModel(t, func(c *call) reply {
		answer := noteTaker(c)
		answer.Text += strings.Repeat(" and more", 1000) // too long for a line of the log
		return answer
	})
	p, url := swarmtest.NewProject(t, "task.yaml", team(1, "")).Use(m), startNode(t, "").url()
	p.Run(0, "run", "task.yaml")
	p.Run(0, "run", "task.yaml", "--reuse", "latest", "--nats", url)
	other := swarmtest.NewProject(t)
	other.Run(0, "resume", "--nats", url)
	equal(t, "the conversation", other.Run(0, "show", "latest", "t0", "-c").Out.String(), p.Run(0, "show", "latest", "t0", "-c").Out.String())
	equal(t, "the artifact", other.Read(".swarm/latest/artifacts/t0/note.txt"), "note of t0")
	equal(t, "model calls", len(m.Calls()), 3)
}
