package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path"
	"strconv"
	"strings"
	"testing"

	"swarm/cmd/swarm/swarmtest"
)

// batchOf is a task file in which one agent with these tools does n items, and answers from turns.yaml.
func batchOf(n int, tools string) string {
	return fmt.Sprintf("model: script/turns.yaml\nagents: [{id: a, max_iterations: 1000, tools: [%s]}]\n"+
		"tasks: [{id: t, agent_id: a, prompt_template: 'Do {item}.', for_each: 1..%d}]\n", tools, n)
}

// scriptOf is a turns.yaml that makes each call in a turn of its own.
func scriptOf(calls ...string) string {
	return "turns:\n  default:\n  - calls: " + strings.Join(calls, "\n  - calls: ") + "\n  - Done.\n"
}

// 1,000 tasks each use one of 10,000 input files.
func BenchmarkScaleInputs(b *testing.B) {
	p := swarmtest.NewProject(b)
	for i := range 10_000 {
		p.Write(fmt.Sprintf("notes/%d/%d.txt", i/100, i), fmt.Sprint("Note ", i))
	}
	for _, c := range [][3]string{
		{"read", "read_file", "path: ../inputs/notes/0/7.txt"},
		{"list", "read_file", "path: ../inputs/notes/0"},
		{"bash", "bash", "command: cat ../inputs/notes/0/7.txt"},
	} {
		b.Run(c[0], func(b *testing.B) {
			p.Write("task.yaml", batchOf(1000, c[1])+"inputs: [notes]")
			p.Write("turns.yaml", scriptOf(fmt.Sprintf("{name: %s, arguments: {%s}}", c[1], c[2])))
			measure(b, p, 1, 0, "run", "task.yaml")
			swarmtest.Contains(b, p.Run(0, "show", "latest", "t.1", "--json").Out.String(), `"status":"ok"`)
		})
	}
	b.Run("reuse", func(b *testing.B) { measure(b, p, 1, 0, "run", "task.yaml", "--reuse", "latest") })
}

// A task makes nearly 10,000 files, and then 200 calls that each write one more.
func BenchmarkScaleTaskFolder(b *testing.B) {
	for _, c := range [][2]string{
		{"made", ""},
		{"write_file", "{name: write_file, arguments: {path: new%d, content: text}}"},
		{"bash", "{name: bash, arguments: {command: echo text > new%d}}"},
	} {
		calls := []string{`{name: bash, arguments: {command: "for i in {1..9700}; do echo $i > $i; done"}}`}
		for i := 0; c[1] != "" && i < 200; i++ {
			calls = append(calls, fmt.Sprintf(c[1], i))
		}
		b.Run(c[0], func(b *testing.B) {
			p := swarmtest.NewProject(b, "task.yaml", batchOf(1, "bash, write_file"), "turns.yaml", scriptOf(calls...))
			measure(b, p, 1, 0, "run", "task.yaml")
			p.Read(".swarm/latest/artifacts/t.1/9700")
		})
	}
}

// prose is about size bytes with a figure in each of its first sentences. The same seed gives the same figures.
func prose(seed uint64, figures, size int) string {
	var text strings.Builder
	for random := rand.New(rand.NewPCG(seed, 0)); text.Len() < size; figures-- {
		if figures > 0 {
			fmt.Fprintf(&text, "Revenue of the unit was $%.1f million. ", 100+900*random.Float64())
		}
		text.WriteString("Demand held up in most regions. ")
	}
	return text.String()
}

// Each task reads a page of its own, of 3 KB and 40 figures, and answers with 500 bytes that quote 3 of them.
func BenchmarkScaleTracedTasks(b *testing.B) {
	seed := func(name string) uint64 {
		n, _ := strconv.ParseUint(path.Base(name), 10, 64)
		return n
	}
	pages := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, prose(seed(r.URL.Path), 40, 3000))
	}))
	defer pages.Close()
	var model *swarmtest.Model
	model = swarmtest.NewModel(b, func(c *swarmtest.Call) swarmtest.Reply {
		if model.Forget(); c.Turn() == 0 {
			return swarmtest.Tool("read_url", "url", pages.URL+"/"+c.Prompt())
		}
		return swarmtest.Reply{Text: prose(seed(c.Prompt()), 3, 500)}
	})
	const batch = "- {id: %s, agent_id: a, prompt_template: '{item}', for_each: %d..%d}\n"
	for _, n := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			task := "figures: strict\nconcurrency: 64\nagents: [{id: a, tools: [read_url]}]\ntasks:\n" + fmt.Sprintf(batch+batch, "a", 1, n/2, "b", n/2+1, n)
			measure(b, swarmtest.NewProject(b, "task.yaml", task, "swarm.yaml", "web: {allow: [127.0.0.1]}").Use(model), 1, 0, "run", "task.yaml")
		})
	}
}
