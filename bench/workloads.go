package main

import (
	"fmt"
	"strings"

	"swarm/bench/graph"
)

type workload struct {
	name string
	graph.Graph
}

// add appends a task. Its prompt tells the server how to answer; see serve.
func (w *workload) add(id string, delayMS, chunks, gapMS int, deps ...string) {
	w.Tasks = append(w.Tasks, graph.Task{ID: id, Deps: deps, Prompt: fmt.Sprintf(orderForm, id, delayMS, chunks, gapMS, len(deps))})
}

func workloads() []workload {
	named := func(name string, concurrency int) workload {
		return workload{name, graph.Graph{Concurrency: concurrency}}
	}
	one, chain, fan, wide, skew := named("one", 16), named("chain200", 16), named("fan1000", 64), named("wide", 1000), named("skew", 16)
	id := func(i int) string { return fmt.Sprint("t", i) }

	one.add(id(0), 0, 1, 0)
	chain.add(id(0), 0, 1, 0)
	for i := 1; i < 200; i++ {
		chain.add(id(i), 0, 1, 0, id(i-1))
	}
	var all []string
	for i := range 1000 {
		all = append(all, id(i))
		fan.add(id(i), 0, 1, 0)
		wide.add(id(i), 0, 100, 20)
	}
	fan.add("join", 0, 1, 0, all...)
	for c := range 4 {
		var before []string
		for step := range 4 {
			delay := 100
			if step == c {
				delay = 1000
			}
			skew.add(id(4*c+step), delay, 1, 0, before...)
			before = []string{id(4*c + step)}
		}
	}
	return []workload{one, chain, fan, skew, wide} // wide last: a child's peak memory counts ours
}

// taskFile is the workload as a user of swarm would write it.
func (w *workload) taskFile() string {
	var out strings.Builder
	fmt.Fprintf(&out, "model: openai/bench\nconcurrency: %d\nagents:\n  - id: a\ntasks:\n", w.Concurrency)
	for _, t := range w.Tasks {
		fmt.Fprintf(&out, "  - id: %s\n    agent_id: a\n    prompt_template: %q\n", t.ID, t.Prompt)
		if len(t.Deps) > 0 {
			fmt.Fprintf(&out, "    depends_on: [%s]\n", strings.Join(t.Deps, ", "))
		}
	}
	return out.String()
}
