package main

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	st "swarm/cmd/swarm/swarmtest"
	"swarm/events"
	"swarm/swarm"
)

// startLlama serves the model file that SWARM_TEST_GGUF names, and returns the server's address.
func startLlama(t *testing.T) string {
	model := os.Getenv("SWARM_TEST_GGUF")
	if model == "" {
		t.Skip("make test-live runs this")
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	port := fmt.Sprint(free.Addr().(*net.TCPAddr).Port)
	_ = free.Close()
	var log st.Output
	server := exec.CommandContext(t.Context(), cmp.Or(os.Getenv("LLAMA_SERVER"), "llama-server"), "--model", model, "--port", port,
		"--ctx-size", "8192", "--parallel", "1", "--threads", "1", "--temp", "0", "--dry-multiplier", "0.8", "--dry-allowed-length", "12", // so small a model loops
		"--jinja", "--chat-template-file", "testdata/realmodel/tools.jinja")
	server.Stderr = &log
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	url := "http://127.0.0.1:" + port
	for ticks, end := time.Tick(100*time.Millisecond), time.Now().Add(st.Patience); (<-ticks).Before(end); {
		if res, err := http.Get(url + "/health"); err == nil && res.Body.Close() == nil && res.StatusCode == http.StatusOK {
			return url
		}
	}
	t.Fatalf("llama-server did not come up:\n%s", log.String())
	return ""
}

// runReal requires a run that verifies, with the provider's own token counts, and logs what the model said.
func runReal(t *testing.T, p *st.Project, url string, args ...string) *st.Process {
	p.Env = append(p.Env, "SWARM_MODEL=openai/local", "OPENAI_BASE_URL="+url+"/v1")
	run := p.Start(append([]string{"run"}, args...)...)
	<-run.Done() // a model on a CPU takes longer than a test's usual patience
	sum := p.Status()
	for _, task := range sum.Tasks {
		t.Logf("%s: %s after %d attempts, untraced %q: %s%s", task.ID, task.Status, task.Attempts, task.Untraced, task.Result, task.Error)
	}
	for _, e := range p.Events(events.ToolResult) {
		t.Logf("%s called %s: %.200s", e.TaskID, e.Data.Tool, e.Body.Text)
	}
	if sum.Usage.OutputTokens == 0 || sum.Usage.Estimated {
		t.Errorf("%s with %+v", sum.Status, sum.Usage)
	}
	p.Run(0, "verify")
	return run
}

func completes(t *testing.T, p *st.Project, run *st.Process) {
	t.Helper()
	run.Exits(0)
	if status := p.Status().Status; status != swarm.Completed {
		t.Errorf("the run is %s", status)
	}
}

func fileText(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestRealModel(t *testing.T) {
	url := startLlama(t)
	trio := fileText(t, "testdata/realmodel/team.yaml")
	onFile := func(t *testing.T, path, symbol, asOf string) {
		p := st.NewProject(t, "prices.csv", fileText(t, path), "task.yaml", strings.Replace(trio, "days: 3", "days: 3, files: {'{symbol}': prices.csv}", 1))
		completes(t, p, runReal(t, p, url, "task.yaml", "--var", "symbol="+symbol, "--as-of", asOf))
		if len(p.Events(events.ToolResult)) == 0 {
			t.Error("the model called no tool")
		}
	}
	yahoo := func(t *testing.T, reply string) *st.Project {
		source := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, reply) }))
		t.Cleanup(source.Close)
		p := st.NewProject(t, "task.yaml", trio)
		p.Env = append(p.Env, "SWARM_MARKET_URL="+source.URL)
		return p
	}
	t.Run("made-up prices", func(t *testing.T) {
		onFile(t, filepath.Join(st.Root(), "examples/committee/made-up-acme.csv"), "ACME", "2024-06-28")
	})
	t.Run("recorded CSV", func(t *testing.T) {
		onFile(t, st.Shared(t, "market/recorded/csv/yahoo-googl.csv"), "GOOGL.US", "2015-06-30")
	})
	t.Run("recorded Yahoo reply", func(t *testing.T) {
		p := yahoo(t, fileText(t, st.Shared(t, "market/recorded/yahoo/aapl-2020.json")))
		completes(t, p, runReal(t, p, url, "task.yaml", "--var", "symbol=AAPL.US", "--as-of", "2020-06-30"))
	})
	// So small a model usually gives a figure that no tool gave it. The run must then fail for that reason, with no answer.
	t.Run("preset", func(t *testing.T) {
		p := yahoo(t, madeUpChart())
		run := runReal(t, p, url, "watchlist-screen", "--var", "tickers=ACME.US", "--as-of", "2024-06-28")
		if p.Status().Status == swarm.Completed {
			run.Exits(0)
			return
		}
		run.Exits(1)
		st.Contains(t, run.Err.String(), "these have no source")
		if answer := run.Out.String(); answer != "" {
			t.Errorf("a failed run answered %q", answer)
		}
	})
}
