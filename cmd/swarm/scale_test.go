package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	goruntime "runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"swarm/cmd/swarm/swarmtest"
	"swarm/events"
	"swarm/runtime/store"
)

// measure runs a command several times, and reports its time, and the CPU time and peak memory of the last.
// Linux reports no lower peak than that of this process, which is reset first.
func measure(b *testing.B, p *swarmtest.Project, times, status int, args ...string) {
	measureUnder(b, 0, p, times, status, args...)
}

// measureUnder is measure with a cap on memory, unless that is 0. It returns the last stderr.
func measureUnder(b *testing.B, memory int, p *swarmtest.Project, times, status int, args ...string) string {
	var walls []time.Duration
	var last *os.ProcessState
	var stderr strings.Builder
	command := append([]string{swarmtest.Binary}, args...)
	if memory > 0 {
		command = append([]string{"sh", "-c", fmt.Sprintf(`ulimit -d %d && exec "$0" "$@"`, memory>>10)}, command...)
	}
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
	for b.Loop() {
		for range times {
			cmd := exec.Command(command[0], command[1:]...)
			cmd.Dir, cmd.Env = p.Dir, p.Env
			if stderr.Reset(); memory > 0 {
				cmd.Stderr = &stderr
			}
			start := time.Now()
			if err := cmd.Run(); cmd.ProcessState.ExitCode() != status {
				b.Fatalf("swarm %s: %v, want exit %d\n%.1000s", args[0], err, status, stderr.String())
			}
			walls, last = append(walls, time.Since(start)), cmd.ProcessState
		}
	}
	peak := float64(last.SysUsage().(*syscall.Rusage).Maxrss) / (1 << 10)
	if goruntime.GOOS == "darwin" { // it counts bytes
		peak /= 1 << 10
	}
	reportTimes(b, walls)
	b.ReportMetric((last.UserTime()+last.SystemTime()).Seconds()*1000, "cpu-ms")
	b.ReportMetric(peak, "peak-MB")
	return stderr.String()
}

func reportTimes(b *testing.B, times []time.Duration) {
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
	b.ReportMetric(times[len(times)-1].Seconds()*1000, "worst-ms")
}

func scaleProject(b *testing.B, answer func(*swarmtest.Call) swarmtest.Reply, files ...string) (*swarmtest.Project, store.Store) {
	p := swarmtest.NewProject(b, files...).Use(swarmtest.NewModel(b, answer))
	return p, store.Store(filepath.Join(p.Dir, ".swarm"))
}

// Target: 1 s each. The resumed run pauses again as soon as it has begun.
func BenchmarkScaleMillionEvents(b *testing.B) {
	p, runs := scaleProject(b, nil)
	if n := swarmtest.WriteRun(b, runs, "run", 10_000, 10); n < 1_000_000 {
		b.Fatalf("only %d events", n)
	}
	b.Run("status", func(b *testing.B) { measure(b, p, 5, 0, "status") })
	b.Run("resume", func(b *testing.B) { measure(b, p, 5, exitPaused, "resume") })
}

// Target: 200 ms.
func BenchmarkScale10000Runs(b *testing.B) {
	p, runs := scaleProject(b, nil)
	for i := range 10_000 {
		swarmtest.WriteRun(b, runs, fmt.Sprint("run-", i), 2, 1)
	}
	b.Run("ls", func(b *testing.B) { measure(b, p, 5, 0, "ls") })
}

// Target: 500 MB.
func BenchmarkScale100000Tasks(b *testing.B) {
	const head = "concurrency: 64\nmodel: script/turns.yaml\nagents: [{id: a}]\ntasks:\n"
	const batch = "- {id: %s, agent_id: a, prompt_template: 'Rate stock {item}.', for_each: 1..50000}\n"
	var listed strings.Builder
	var objects []string
	for i := range 100_000 {
		fmt.Fprintf(&listed, "- {id: t%d, agent_id: a, prompt_template: Rate stock %[1]d.}\n", i)
		objects = append(objects, fmt.Sprintf(`{"id": "t%d", "agent_id": "a", "prompt_template": "Rate stock %[1]d."}`, i))
	}
	batches := head + fmt.Sprintf(batch, "a") + fmt.Sprintf(batch, "b")
	asJSON := `{"concurrency": 64, "model": "script/turns.yaml", "agents": [{"id": "a"}], "tasks": [` + strings.Join(objects, ",\n") + "]}"
	for _, c := range [][2]string{{"listed", head + listed.String()}, {"json", asJSON}, {"batches", batches}, {"traced", "figures: flag\n" + batches}} {
		b.Run(c[0], func(b *testing.B) {
			measure(b, swarmtest.NewProject(b, "task.yaml", c[1], "turns.yaml", "turns: {default: [Hold at 78.40.]}"), 1, 0, "run", "task.yaml")
		})
	}
}

// Target: 20 ms from an event's timestamp, which is taken before its sync, to its line.
func BenchmarkScaleTail(b *testing.B) {
	const file = "concurrency: 1\nagents: [{id: a}]\ntasks: [{id: t, agent_id: a, prompt_template: p, for_each: 1..200}]"
	var delays []time.Duration
	for b.Loop() {
		p, _ := scaleProject(b, func(*swarmtest.Call) swarmtest.Reply {
			time.Sleep(10 * time.Millisecond)
			return swarmtest.Reply{Text: "Hold."}
		}, "task.yaml", file)
		run := p.Start("run", "task.yaml")
		p.Await(events.RunStarted, "")
		tail := exec.Command(swarmtest.Binary, "tail", "--json")
		tail.Dir, tail.Env = p.Dir, p.Env
		out, err := tail.StdoutPipe()
		if err != nil || tail.Start() != nil {
			b.Fatal("tail did not start")
		}
		var following time.Time // what came before is replayed
		for lines := bufio.NewScanner(out); lines.Scan(); {
			var e events.Event
			if err := events.Decode(lines.Bytes(), &e); err != nil {
				b.Fatal(err)
			} else if following.IsZero() {
				following = time.Now()
			} else if e.Timestamp.After(following) {
				delays = append(delays, time.Since(e.Timestamp))
			}
		}
		if err := tail.Wait(); err != nil || len(delays) == 0 {
			b.Fatalf("tail followed %d events: %v", len(delays), err)
		}
		run.Exits(0)
	}
	reportTimes(b, delays)
	b.ReportMetric(delays[len(delays)*99/100].Seconds()*1000, "p99-ms")
}
