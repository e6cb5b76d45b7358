// Command bench times swarm, a bare client and two peers as whole processes
// against one local model server. It needs Linux. Run it with make bench.
package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

var (
	runs = flag.Int("runs", 5, "timed runs of each; the median is shown")
	only = flag.String("only", "one,chain200,fan1000,wide,skew", "workloads")
	with = flag.String("with", "swarm,eino,langgraph", "contenders beside the floor")
	work = flag.String("dir", "", "where runs keep their files (default: bin/, since the temp folder may be memory)")
	root = flag.String("root", "..", "the repository, with the programs built in bin/")
)

type measure struct {
	wall, cpu time.Duration
	megabytes int64
}

func main() {
	flag.Parse()
	done, err := isolate()
	if !done && err == nil {
		err = compare()
	}
	if err != nil {
		log.Fatal(err)
	}
}

func compare() error {
	repo, err := filepath.Abs(*root)
	if err != nil {
		return err
	}
	commands := map[string][]string{
		"floor":     {filepath.Join(repo, "bin/floor"), "graph.json"},
		"swarm":     {filepath.Join(repo, "bin/swarm"), "run", "task.yaml"},
		"eino":      {filepath.Join(repo, "bin/eino"), "graph.json"},
		"langgraph": {"node", filepath.Join(repo, "bench/langgraph/run.mjs"), "graph.json"},
	}
	names := append([]string{"floor"}, strings.Split(*with, ",")...)
	fmt.Println("| Workload | Program | Wall s | × floor | CPU s | Peak MB |\n|---|---|--:|--:|--:|--:|")
	for _, w := range workloads() {
		if !slices.Contains(strings.Split(*only, ","), w.name) {
			continue
		}
		taken := map[string][]measure{}
		for range *runs + 1 { // in turn, so that all meet the same noise; the first warms the caches
			for _, name := range names {
				m, err := timeOnce(&w, commands[name], cmp.Or(*work, filepath.Join(repo, "bin")))
				if err != nil {
					return fmt.Errorf("%s on %s: %w", name, w.name, err)
				}
				taken[name] = append(taken[name], m)
			}
		}
		floor := median(taken["floor"][1:])
		for _, name := range names {
			m := median(taken[name][1:])
			fmt.Printf("| %s | %s | %.4f | %.2f | %.3f | %d |\n", w.name, name, m.wall.Seconds(), float64(m.wall)/float64(floor.wall), m.cpu.Seconds(), m.megabytes)
		}
	}
	return nil
}

func median(all []measure) measure {
	middle := func(of func(measure) int64) measure {
		return slices.SortedFunc(slices.Values(all), func(a, b measure) int { return cmp.Compare(of(a), of(b)) })[len(all)/2]
	}
	return measure{
		middle(func(m measure) int64 { return int64(m.wall) }).wall,
		middle(func(m measure) int64 { return int64(m.cpu) }).cpu,
		middle(func(m measure) int64 { return m.megabytes }).megabytes,
	}
}

// timeOnce runs a program once, in a fresh folder under parent.
func timeOnce(w *workload, command []string, parent string) (measure, error) {
	dir, err := os.MkdirTemp(parent, "run-")
	if err != nil {
		return measure{}, err
	}
	defer os.RemoveAll(dir)
	described, err := json.Marshal(w.Graph)
	if err := errors.Join(err, os.WriteFile(filepath.Join(dir, "graph.json"), described, 0o600), os.WriteFile(filepath.Join(dir, "task.yaml"), []byte(w.taskFile()), 0o600)); err != nil {
		return measure{}, err
	}
	model := &server{}
	listener := httptest.NewServer(model)
	defer listener.Close()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "OPENAI_BASE_URL=" + listener.URL + "/v1", "LANGSMITH_TRACING=false", "LANGCHAIN_TRACING_V2=false"}
	start := time.Now()
	out, err := cmd.CombinedOutput()
	wall := time.Since(start)
	if last := answerMark + w.Tasks[len(w.Tasks)-1].ID; err != nil || model.calls.Load() != int64(len(w.Tasks)) || !strings.Contains(string(out), last) {
		return measure{}, errors.Join(err, fmt.Errorf("%d calls for %d tasks\n%s", model.calls.Load(), len(w.Tasks), out[max(0, len(out)-2000):]))
	}
	state := cmd.ProcessState
	return measure{wall, state.UserTime() + state.SystemTime(), state.SysUsage().(*syscall.Rusage).Maxrss >> 10}, nil
}
