package main

import (
	"fmt"
	"io"
	"io/fs"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"swarm/cmd/swarm/swarmtest"
	"swarm/events"
	"swarm/runtime"
	"swarm/runtime/store"
	"swarm/swarm"
	"swarm/swarm/config"
)

// faultTeam is one agent with the given settings, and independent tasks t1, t2, … that run one at a time.
func faultTeam(agent string, tasks int) string {
	team := "concurrency: 1\nagents:\n  - {id: a, " + agent + "}\ntasks:\n"
	for i := 1; i <= tasks; i++ {
		team += fmt.Sprintf("  - {id: t%d, agent_id: a, prompt_template: t%d}\n", i, i)
	}
	return team
}

// inOrder gives each call the next reply, and the last one from then on.
func inOrder(replies ...swarmtest.Reply) func(*swarmtest.Call) swarmtest.Reply {
	var n atomic.Int32
	return func(*swarmtest.Call) swarmtest.Reply { return replies[min(int(n.Add(1)), len(replies))-1] }
}

func faultReasons(p *swarmtest.Project) string {
	var reasons []string
	for _, e := range p.Events(events.ModelFault) {
		reasons = append(reasons, e.Data.Reason)
	}
	return strings.Join(reasons, " ")
}

func TestProviderBackOffCostsNoRetryAndNoTime(t *testing.T) {
	t.Parallel()
	m := swarmtest.NewModel(t, inOrder(
		swarmtest.Reply{Status: 429, Text: "slow down", Header: http.Header{"Retry-After": {"6"}}},
		swarmtest.Reply{Status: 503}, swarmtest.Reply{Text: "done"},
	))
	p := swarmtest.NewProject(t, "task.yaml", faultTeam("max_retries: 0, timeout_seconds: 5", 1)).Use(m)
	run := p.Run(0, "run", "task.yaml", "--budget-tokens", "20000") // room for one reservation
	swarmtest.Contains(t, run.Err.String(), "waits", "slow down")
	faults, turn := p.Events(events.ModelFault), p.Events(events.ModelTurn)[0]
	if faultReasons(p) != "rate_limit server_error" || faults[0].Data.WaitS < 5.9 || turn.Timestamp.Sub(faults[0].Timestamp) < 5*time.Second || turn.Attempt != 1 {
		t.Errorf("faults %s, then %s", events.Encode(faults), events.Encode(turn))
	}
}

func TestProviderFallbackTakesOver(t *testing.T) {
	t.Parallel()
	var spareAnswered atomic.Bool
	m := swarmtest.NewModel(t, func(c *swarmtest.Call) swarmtest.Reply {
		if c.Model != "spare" {
			if spareAnswered.Load() {
				t.Error("the outage was discovered again")
			}
			return swarmtest.Reply{Status: 500}
		}
		spareAnswered.Store(true)
		return swarmtest.Reply{Text: "done"}
	})
	p := swarmtest.NewProject(t, "task.yaml", faultTeam("max_retries: 0, fallback_models: [openai/spare]", 3)).Use(m)
	p.Run(0, "run", "task.yaml")
	if turns := p.Events(events.ModelTurn); len(turns) != 3 || turns[0].Data.Model != "openai/spare" {
		t.Errorf("turns: %s", events.Encode(turns))
	}
}

func TestProviderBadKeyIsTriedOnce(t *testing.T) {
	t.Parallel()
	m := swarmtest.NewModel(t, inOrder(swarmtest.Reply{Status: 401, Text: `{"error":{"message":"Unknown key"}}`}, swarmtest.Reply{Text: "done"}))
	p := swarmtest.NewProject(t, "task.yaml", faultTeam("role: x", 5), ".env", "OPENAI_API_KEY=wrong").Use(m)
	out := p.Run(1, "run", "task.yaml").Err.String()
	const message = "provider openai refused the key in OPENAI_API_KEY (HTTP 401): Unknown key"
	for _, task := range p.Status().Tasks {
		if task.Error != message {
			t.Errorf("%s: %s", task.ID, task.Error)
		}
	}
	if swarmtest.Contains(t, out, message); len(m.Calls()) != 1 {
		t.Errorf("%d calls", len(m.Calls()))
	}
	p.Run(0, "resume")
}

func TestProviderThatNeverAnsweredFailsSoon(t *testing.T) {
	t.Parallel()
	m := swarmtest.NewModel(t, inOrder(swarmtest.Reply{}))
	m.URL = strings.Replace(m.URL, "http:", "https:", 1)
	p := swarmtest.NewProject(t, "task.yaml", faultTeam("role: x", 40)).Use(m)
	swarmtest.Contains(t, p.Run(1, "run", "task.yaml").Err.String(), "cannot reach provider openai at "+m.URL)
	if faults := p.Events(events.ModelFault); len(faults) > 6 {
		t.Errorf("%d faults", len(faults))
	}
}

func TestProviderBrokenStreamsAreRetried(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	m := swarmtest.NewModel(t, func(c *swarmtest.Call) swarmtest.Reply {
		switch calls.Add(1) {
		case 1:
			return swarmtest.Reply{Text: "half an ans", Cut: true}
		case 2:
			<-c.Context.Done()
		}
		return swarmtest.Reply{Text: "<think>hm</think>\nwhole"}
	})
	p := swarmtest.NewProject(t, "task.yaml", faultTeam("idle_timeout_seconds: 2, max_retries: 5", 1)).Use(m)
	if out := p.Run(0, "run", "task.yaml").Out.String(); strings.TrimSpace(out) != "whole" {
		t.Errorf("result %q", out)
	}
	retries, cut := p.Events(events.TaskRetry), p.Events(events.ModelFault)[0].Data.Usage
	if retries[0].Data.Reason != swarm.ReasonTransport || retries[1].Data.Reason != swarm.ReasonTransport || !cut.Estimated || cut.OutputTokens == 0 {
		t.Errorf("retries %s; the cut call used %+v", events.Encode(retries), cut)
	}
	swarmtest.Contains(t, retries[1].Body.Error, "idle_timeout_seconds")
}

func TestProviderSchemaIsOfferedNotRequired(t *testing.T) {
	t.Parallel()
	const team = "agents: [{id: a}]\ntasks: [{id: t, agent_id: a, prompt_template: x, output_schema: {type: object, required: [n], properties: {n: {type: number}}}}]"
	for name, first := range map[string]swarmtest.Reply{"refused": {Status: 400, Text: "no such field"}, "continued": {Text: `{"n":`, Finish: "length"}} {
		m := swarmtest.NewModel(t, inOrder(first, swarmtest.Reply{Text: map[string]string{"refused": `{"n":1}`, "continued": "1}"}[name]}))
		p := swarmtest.NewProject(t, "task.yaml", team).Use(m)
		swarmtest.Contains(t, p.Run(0, "run", "task.yaml").Out.String(), `{"n":1}`)
		if calls := m.Calls(); !strings.Contains(calls[0].Raw, "response_format") || strings.Contains(calls[1].Raw, "response_format") {
			t.Errorf("%s: sent %s, then %s", name, calls[0].Raw, calls[1].Raw)
		}
	}
}

func TestProviderWithASmallContextGetsALowerLimit(t *testing.T) {
	t.Parallel()
	m := swarmtest.NewModel(t, func(c *swarmtest.Call) swarmtest.Reply {
		if c.Limit() >= 8192 {
			return swarmtest.Reply{Status: 400, Text: "This model's maximum context length is 8192 tokens. However, you requested more."}
		}
		return swarmtest.Reply{Text: "done"}
	})
	for settings, reasons := range map[string]string{"": "too_long", "models: {openai/fake: {context: 8192}}": ""} {
		p := swarmtest.NewProject(t, "task.yaml", faultTeam("role: x", 1), "swarm.yaml", settings).Use(m)
		if p.Run(0, "run", "task.yaml"); faultReasons(p) != reasons {
			t.Errorf("with %q the faults were %q", settings, faultReasons(p))
		}
	}
}

func TestProviderSignaturesSurviveAResume(t *testing.T) {
	t.Parallel()
	const (
		usage = `data: {"type":"message_start","message":{"usage":{"input_tokens":1000,"cache_read_input_tokens":10000,"output_tokens":100}}}` + "\n"
		end   = `data: {"type":"message_delta","delta":{"stop_reason":"end_turn"}}` + "\n" + `data: {"type":"message_stop"}` + "\n"
		block = `data: {"type":"content_block_start","index":%d,"content_block":%s}` + "\n"
	)
	var mu sync.Mutex
	var bodies []string
	waiting := make(chan struct{})
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		bodies = append(bodies, string(body))
		n := len(bodies)
		mu.Unlock()
		switch n {
		case 1:
			fmt.Fprintf(w, usage+block+block+end, 0, `{"type":"thinking","thinking":"hm","signature":"SIGNED"}`, 1, `{"type":"tool_use","id":"t1","name":"read_file","input":{"path":"x"}}`)
		case 2:
			close(waiting)
			<-r.Context().Done()
		default:
			fmt.Fprintf(w, usage+block+end, 0, `{"type":"text","text":"done"}`)
		}
	}))
	t.Cleanup(s.Close)
	p := swarmtest.NewProject(t, "task.yaml", faultTeam("tools: [read_file], model_name: anthropic/claude-sonnet-4-5", 1), ".env", "ANTHROPIC_BASE_URL="+s.URL)
	run := p.Start("run", "task.yaml")
	select {
	case <-waiting:
	case <-run.Done():
		t.Fatal(run.Err.String())
	}
	run.Kill()
	p.Run(0, "resume")
	mu.Lock()
	defer mu.Unlock()
	if swarmtest.Contains(t, bodies[2], `"signature":"SIGNED"`); bodies[2] != bodies[1] {
		t.Errorf("before the kill: %s\nafter: %s", bodies[1], bodies[2])
	}
	if u := p.Status().Usage; u.InputTokens != 22000 || u.CachedTokens != 20000 || math.Abs(*u.USD-2*(0.003+0.003+0.0015)) > 1e-9 {
		t.Errorf("usage %s", events.Encode(u))
	}
}

func TestProviderBackOffDoesNotHoldADrainingWorker(t *testing.T) {
	t.Parallel()
	m := swarmtest.NewModel(t, inOrder(swarmtest.Reply{Status: 429, Header: http.Header{"Retry-After": {"500"}}}, swarmtest.Reply{Text: "done"}))
	p := swarmtest.NewProject(t, "task.yaml", faultTeam("max_retries: 0", 1)).Use(m)
	run := p.Start("run", "task.yaml", "--no-local-worker")
	id := p.Await(events.RunStarted, "").RunID
	leaving := p.Start("worker", "--run", id)
	p.Await(events.ModelFault, "t1")
	if err := leaving.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	leaving.Exits(0)
	if reason := p.Await(events.TaskRetry, "t1").Data.Reason; reason != swarm.ReasonDrained {
		t.Errorf("retried for %s", reason)
	}
	p.Start("worker", "--run", id)
	_, waits := swarmtest.Await(p.RunDir(), func(e *events.Event) bool { return e.Attempt == 2 && e.Data.WaitS > 300 })
	if !waits || len(m.Calls()) != 1 {
		t.Errorf("the next worker did not take over the wait: %d calls", len(m.Calls()))
	}
	p.Run(0, "cancel")
	run.Exits(130)
	p.Run(0, "resume")
}

func TestProviderKeyAppearsNowhere(t *testing.T) {
	t.Parallel()
	const key, core = "sk-planted-7Hq2Zx9Lw4Kp8Vn3Rb6T", "7Hq2Zx9Lw4"
	watching := make(chan struct{})
	var calls atomic.Int32
	m := swarmtest.NewModel(t, func(c *swarmtest.Call) swarmtest.Reply {
		select {
		case <-watching:
		case <-c.Context.Done():
		}
		echo := c.Header.Get("Authorization")
		if echo != "Bearer "+key {
			t.Errorf("the provider got %q", echo)
		}
		return []swarmtest.Reply{
			{Status: 503, Text: "no route for /v1?key=" + key},
			swarmtest.Reply{Text: echo}.And("write_file", "path", "note.txt", "content", echo),
			{Text: "you sent " + echo},
			{Status: 400, Text: `{"error":{"message":"bad header ` + echo + `"}}`},
			{Status: 401, Text: `{"error":{"message":"Incorrect API key provided: ` + key[:22] + `***"}}`},
		}[min(calls.Add(1), 5)-1]
	})
	p := swarmtest.NewProject(t, "task.yaml", faultTeam("tools: [write_file]", 4)).Use(m)
	p.Env = append(p.Env, "OPENAI_API_KEY="+key)
	run := p.Start("run", "task.yaml")
	p.Await(events.TaskStarted, "t1")

	link, err := runtime.Dial(store.Latest, runtime.Options{Store: store.Store(filepath.Join(p.Dir, ".swarm")), Config: &config.Config{}})
	if err != nil {
		t.Fatal(err)
	}
	defer link.NC.Close()
	var bus swarmtest.Output
	if _, err = link.NC.Subscribe(">", func(msg *nats.Msg) { fmt.Fprintln(&bus, msg.Subject, msg.Header, string(msg.Data)) }); err != nil || link.NC.Flush() != nil {
		t.Fatal(err)
	}
	close(watching)
	run.Exits(1)

	seen := map[string]string{"stdout": run.Out.String(), "stderr": run.Err.String(), "NATS": bus.String()}
	swarmtest.Contains(t, seen["NATS"], "no route for", "[redacted]")
	swarmtest.Contains(t, seen["stderr"], "OPENAI_API_KEY", "[redacted]")
	for _, args := range [][]string{{"status", "--json"}, {"tail", "--json"}, {"show", "latest", "t1", "--json"}, {"report"}} {
		command := p.Start(args...)
		<-command.Done()
		seen[args[0]] = command.Out.String() + command.Err.String()
	}
	err = filepath.WalkDir(filepath.Dir(p.Dir), func(path string, entry fs.DirEntry, err error) error { // the home folder too
		if err == nil && entry.Type().IsRegular() {
			var content []byte
			content, err = os.ReadFile(path)
			seen[path] = string(content)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	swarmtest.Contains(t, p.Read(".swarm/latest/artifacts/t1/note.txt"), "Bearer [redacted]")
	for place, text := range seen {
		if strings.Contains(text, core) {
			t.Errorf("the key is in %s", place)
		}
	}
}
