package cluster_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"swarm/cmd/swarm/swarmtest"
	"swarm/events"
)

func slowModel(b *testing.B, latency time.Duration, answer func(*call) reply) *swarmtest.Model {
	return swarmtest.NewModel(b, func(c *call) reply {
		time.Sleep(latency)
		return answer(c)
	})
}

// BenchmarkScaling times whole runs of 48 three-turn tasks at a second a turn, on three nodes.
func BenchmarkScaling(b *testing.B) {
	m := slowModel(b, time.Second, noteTaker)
	_, url := startCluster(b)
	hired, took := 0, map[int]time.Duration{}
	for _, workers := range []int{1, 4} {
		for ; hired < workers; hired++ {
			startWorker(b, m, "--nats", url, "--concurrency", "4")
		}
		p, began := swarmtest.NewProject(b, "task.yaml", team(48, "")), time.Now()
		p.Run(0, "run", "task.yaml", "--nats", url, "--no-local-worker")
		took[workers] = time.Since(began)
		b.ReportMetric(took[workers].Seconds(), fmt.Sprintf("s/%d-workers", workers))
	}
	b.ReportMetric(took[1].Seconds()/took[4].Seconds(), "speedup")
}

// BenchmarkTakeover times from freezing a worker to its task's next model call, at the default threshold of 10 s.
func BenchmarkTakeover(b *testing.B) {
	h := startHandover(b, "")
	// Just after a heartbeat is the worst moment.
	since := time.Now()
	swarmtest.Await(h.RunDir(), func(e *events.Event) bool { return e.Type == events.TaskHeartbeat && e.Timestamp.After(since) })
	check(b, h.first.Process.Signal(syscall.SIGSTOP))
	began := time.Now()
	receive(b, h.model.reached)
	b.ReportMetric(time.Since(began).Seconds(), "s/takeover")
	h.finish("[0 1 1 2]")
}

func cpuOf(p *os.ProcessState) time.Duration { return p.UserTime() + p.SystemTime() }

// BenchmarkFleet measures what three-turn tasks cost each kind of process, on three nodes.
func BenchmarkFleet(b *testing.B) {
	noFiles := func(c *call) reply {
		if c.Turn() < 2 {
			return swarmtest.Tool("read_file", "path", fmt.Sprint("absent", c.Turn()))
		}
		return reply{Text: "done"}
	}
	for _, load := range []struct {
		name           string
		workers, tasks int
		latency        time.Duration
		answer         func(*call) reply
	}{
		{"instant", 4, 4000, 0, noFiles},
		{"instant-files", 4, 4000, 0, noteTaker},
		{"100-workers", 100, 3200, 10 * time.Second, noteTaker},
	} {
		b.Run(load.name, func(b *testing.B) {
			m := slowModel(b, load.latency, load.answer)
			nodes, url := startCluster(b)
			var hands []*hand
			for range load.workers {
				hands = append(hands, startWorker(b, m, "--nats", url))
			}
			p := swarmtest.NewProject(b, "task.yaml", team(load.tasks, fmt.Sprint("concurrency: ", 16*load.workers)))
			run := p.Start("run", "task.yaml", "--nats", url, "--no-local-worker")
			select {
			case <-run.Done():
			case <-time.After(10 * time.Minute):
			}
			run.Exits(0)
			log := must(open(b, url).JS.Stream(b.Context(), "SWARM_RUN_"+runID(b, run))).CachedInfo().State
			began := time.Now()
			swarmtest.NewProject(b).Run(0, "resume", "--nats", url)
			b.ReportMetric(time.Since(began).Seconds(), "s/rebuild")

			var workers, servers time.Duration
			for _, h := range hands {
				h.Kill()
				workers += cpuOf(h.ProcessState)
			}
			for _, n := range nodes {
				n.kill()
				servers += cpuOf(n.cmd.ProcessState)
			}
			seconds, turns := p.Status().ElapsedS, float64(len(m.Calls()))
			for unit, value := range map[string]float64{
				"s/run": seconds, "turns/s": turns / seconds, "commits/s": float64(log.Msgs) / seconds, "stale": float64(len(p.Events(events.TaskStale))),
				"events/s": float64(strings.Count(p.Read(".swarm/latest/events.jsonl"), "\n")) / seconds, "log-B/turn": float64(log.Bytes) / turns,
				"coordinator-µs/turn": float64(cpuOf(run.ProcessState).Microseconds()) / turns,
				"workers-µs/turn":     float64(workers.Microseconds()) / turns, "nodes-µs/turn": float64(servers.Microseconds()) / turns,
			} {
				b.ReportMetric(value, unit)
			}
		})
	}
}

// BenchmarkFrozenWatcher times 300 tasks on the embedded server, to the end of the process.
func BenchmarkFrozenWatcher(b *testing.B) {
	for _, frozen := range []bool{false, true} {
		b.Run(fmt.Sprint("frozen=", frozen), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				w := startWatched(b, 300)
				if frozen {
					freeze(b, w.url)
				}
				b.StartTimer()
				w.model.open()
				w.run.Exits(0)
			}
		})
	}
}
