package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"swarm/cmd/swarm/swarmtest"
	"swarm/events"
	"swarm/worker/tool"
)

// With TEST_MCP_SERVER set, the test binary is an MCP server on stdio.
func init() {
	if os.Getenv("TEST_MCP_SERVER") != "" {
		_ = ratesServer().Run(context.Background(), &mcp.StdioTransport{})
		os.Exit(0)
	}
}

func ratesServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "rates"}, nil)
	add := func(name string, readOnly bool, run func(context.Context, *mcp.CallToolRequest) (string, error)) {
		spec := &mcp.Tool{Name: name, InputSchema: map[string]any{"type": "object"}, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: readOnly}}
		server.AddTool(spec, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			text, err := run(ctx, req)
			if err != nil {
				text = err.Error()
			}
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, IsError: err != nil}, nil
		})
	}
	add("rates.echo", true, func(_ context.Context, req *mcp.CallToolRequest) (string, error) {
		return string(req.Params.Arguments), nil
	})
	add("long", true, func(context.Context, *mcp.CallToolRequest) (string, error) { return numberedLines(2000), nil })
	add("fail", true, func(context.Context, *mcp.CallToolRequest) (string, error) { return "", errors.New("no such rate") })
	add("environment", true, func(context.Context, *mcp.CallToolRequest) (string, error) {
		return strings.Join(slices.Sorted(slices.Values(os.Environ())), " | "), nil
	})
	add("hang", true, func(ctx context.Context, req *mcp.CallToolRequest) (string, error) {
		_ = req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: req.Params.GetProgressToken(), Progress: 0.5, Total: 1, Message: "private words"})
		<-ctx.Done()
		return "", ctx.Err()
	})
	add("store", false, func(context.Context, *mcp.CallToolRequest) (string, error) {
		time.Sleep(1500 * time.Millisecond) // past the timeout
		return "stored", nil
	})
	add("crash", false, func(context.Context, *mcp.CallToolRequest) (string, error) {
		fmt.Fprintln(os.Stderr, "out of luck")
		os.Exit(3)
		return "", nil
	})
	// rows gives n records from its own offset on, in one of the shapes that servers use. It answers only once.
	var asked atomic.Bool
	mcp.AddTool(server, &mcp.Tool{Name: "rows"}, func(_ context.Context, _ *mcp.CallToolRequest, in struct {
		Shape  string `json:"shape"`
		Offset int    `json:"offset"`
		N      int    `json:"n"`
	}) (*mcp.CallToolResult, any, error) {
		result, rows := &mcp.CallToolResult{IsError: asked.Swap(true)}, rateRows(in.Offset, in.N)
		texts := map[string][]string{
			"text": {"[" + strings.Join(rows, ",\n") + "]"}, "parts": rows, "summary": {"Found them."},
			"nested": {`{"paging": {"cursor": "next"}, "data": {"rows": [` + strings.Join(rows, ",") + "]}}"},
		}
		for _, text := range texts[in.Shape] {
			result.Content = append(result.Content, &mcp.TextContent{Text: text})
		}
		if in.Shape == "structured" || in.Shape == "summary" {
			result.StructuredContent = json.RawMessage(`{"result": [` + strings.Join(rows, ",") + "]}")
		}
		return result, nil, nil
	})
	return server
}

func rateRows(from, n int) (rows []string) {
	for day := from; day < from+n; day++ {
		rows = append(rows, fmt.Sprintf(`{"day":%d,"name":"汇率\n","rate":%d.25}`, day, 7000+day))
	}
	return rows
}

// readRecords is a model that makes one call, and then follows its pages with read_result.
func readRecords(t *testing.T, first swarmtest.Reply, answer string) (*swarmtest.Model, *[]string) {
	var records []string
	return swarmtest.NewModel(t, func(c *swarmtest.Call) swarmtest.Reply {
		if c.Turn() == 0 {
			return first
		}
		var page struct {
			CallID  string            `json:"call_id"`
			Records []json.RawMessage `json:"records"`
			Paging  tool.Paging       `json:"paging"`
		}
		if err := json.Unmarshal([]byte(c.Last()), &page); err != nil || utf8.RuneCountInString(c.Last()) > tool.Limit {
			t.Errorf("not a page (%v): %.300s", err, c.Last())
		}
		for _, record := range page.Records {
			records = append(records, string(record))
		}
		if page.Paging.NextOffset == nil {
			return swarmtest.Reply{Text: answer}
		}
		return swarmtest.Tool("read_result", "call_id", page.CallID, "offset", *page.Paging.NextOffset)
	}), &records
}

func TestMCPListIsPagedByRecordsFromOneCall(t *testing.T) {
	t.Parallel()
	for shape, rest := range map[string]string{
		"text": "", "parts": "", "nested": `"rest":{"paging":{"cursor":"next"}`, "structured": `"rest":{"result":`, "summary": "Found them.",
	} {
		m, got := readRecords(t, swarmtest.Tool("rows", "shape", shape, "offset", 5, "n", 900), "The last rate is 7904.25.\n\nDebt is 777.25.")
		p := swarmtest.NewProject(t, "task.yaml", toolTask("tools: [rows]")+"figures: flag", "swarm.yaml", "mcp_servers: {fx: "+stdioServer(t, "")+"}").Use(m)
		p.Run(0, "run", "task.yaml")
		if !slices.Equal(*got, rateRows(5, 900)) {
			t.Errorf("%s: the pages give %d records: %.200v", shape, len(*got), *got)
		}
		swarmtest.Contains(t, shownResults(m)[0], `"tool_call_id":"t#1"`, "call read_result", rest)
		if untraced := p.Status().Tasks[0].Untraced; !slices.Equal(untraced, []string{"777.25"}) {
			t.Errorf("%s: untraced: %v", shape, untraced)
		}
	}
}

func TestMCPStructuredContentComesWithATextThatOnlySumsItUp(t *testing.T) {
	t.Parallel()
	m := inTurns(t, swarmtest.Tool("rows", "shape", "summary", "offset", 0, "n", 2))
	p := swarmtest.NewProject(t, "task.yaml", toolTask("tools: [rows]"), "swarm.yaml", "mcp_servers: {fx: "+stdioServer(t, "")+"}").Use(m)
	p.Run(0, "run", "task.yaml")
	swarmtest.Contains(t, shownResults(m)[0], "Found them.", `"rate":7001.25`)
}

// stdioServer is an entry of mcp_servers that runs ratesServer.
func stdioServer(t testing.TB, settings string) string {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("{command: %q, env: {TEST_MCP_SERVER: 1}, %s}", self, settings)
}

func TestMCPToolsOverStdio(t *testing.T) {
	t.Parallel()
	m := inTurns(t, swarmtest.Tool("rates_echo", "id", int64(9007199254740993)).And("fx__long").And("fail").And("environment").And("hang"),
		swarmtest.Tool("crash").And("rates_echo").And("read_result", "call_id", "t#2", "offset", 20_000))
	p := swarmtest.NewProject(t, "task.yaml", toolTask("tools: [rates_echo, fx__long, fail, environment, crash]"),
		"swarm.yaml", "mcp_servers: {fx: "+stdioServer(t, "pass_env: [FX_TOKEN]")+"}", ".env", "FX_TOKEN=very-secret\nOTHER=1").Use(m)
	p.Env = append(p.Env, "OPENAI_API_KEY=our-own-key", "UNNAMED=1", "TZ=Asia/Tokyo")
	p.Run(0, "run", "task.yaml")
	for i, want := range [][]string{
		{`{"tool_call_id":"t#1","id":9007199254740993}`},
		{"line 0:", `read_result with call_id "t#2"`, "line 1999:"},
		{`"status":"error"`, "no such rate"},
		{"FX_TOKEN=$FX_TOKEN ", "TEST_MCP_SERVER=1", "HOME=/", "PATH=/", "TZ=Asia/Tokyo"},
		{"unknown_tool"},
		{"MCP server fx ended during the call", "exit status 3", "out of luck"},
		{"{}"},
		{"line 1200:"},
	} {
		swarmtest.Contains(t, shownResults(m)[i], want...)
	}
	environment, _, _ := strings.Cut(shownResults(m)[3], "\n[tool_call_id")
	for variable := range strings.SplitSeq(environment, " | ") {
		if name, _, _ := strings.Cut(variable, "="); !slices.Contains(strings.Fields("FX_TOKEN TEST_MCP_SERVER PATH HOME USER LOGNAME SHELL TMPDIR LANG LC_ALL TZ"), name) {
			t.Errorf("the server got %s", name)
		}
	}
	swarmtest.Contains(t, m.Calls()[0].Raw, `"properties":{}`)
	requireUnseen(t, p, m, "very-secret")
	swarmtest.Contains(t, p.Run(2, "run", "task.yaml", "--as-of", "2024-06-28").Err.String(), "rates_echo", "allow_live")
}

func TestMCPToolsOverHTTP(t *testing.T) {
	t.Parallel()
	rates := ratesServer()
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return rates }, nil)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer very-secret" || r.Header.Get("X-Team") != "red" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	defer server.Close()
	defer server.CloseClientConnections()
	m := inTurns(t, swarmtest.Tool("hang").And("store"))
	p := swarmtest.NewProject(t, "task.yaml", "heartbeat: {interval: 100ms}\n"+toolTask("tools: [hang, store]"), ".env", "FX_TOKEN=very-secret\nTEAM=red",
		"swarm.yaml", "mcp_servers: {fx: {url: '"+server.URL+"', api_key_env: FX_TOKEN, header_env: {X-Team: TEAM}, timeout: 1s}}").Use(m)
	p.Run(0, "run", "task.yaml")
	swarmtest.Contains(t, shownResults(m)[0], `"error_type":"timeout"`)
	swarmtest.Contains(t, shownResults(m)[1], "stored")
	var seen string
	for _, e := range append(p.Events(events.ToolProgress), p.Events(events.TaskHeartbeat)...) {
		seen += fmt.Sprintln(e.Type, e.Data.Tool, e.Data.Stage, e.Data.Current, e.Data.Total, e.Content().Text)
	}
	swarmtest.Contains(t, seen, "tool_progress hang mcp 50 100 private words", "tool_progress store timeout_warning", "task_heartbeat store")
	p.Write(".env", "FX_TOKEN=wrong\nTEAM=red")
	swarmtest.Contains(t, p.Run(2, "run", "task.yaml").Err.String(), "MCP server fx did not start", "Unauthorized")
}

func TestKeyInAnMCPServersAddressIsHidden(t *testing.T) {
	t.Parallel()
	const key = "K3yInTheQuery0123"
	rates := mcp.NewServer(&mcp.Implementation{Name: "rates"}, nil)
	mcp.AddTool(rates, &mcp.Tool{Name: "quote"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "The key " + key + " is over its limit."}}}, nil, nil
	})
	server := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return rates }, nil))
	defer server.Close()
	m := inTurns(t, swarmtest.Tool("quote"))
	p := swarmtest.NewProject(t, "task.yaml", toolTask("tools: [quote]"), "swarm.yaml", "mcp_servers: {fx: {url: '"+server.URL+"?apikey="+key+"'}}").Use(m)
	p.Run(0, "run", "task.yaml")
	swarmtest.Contains(t, shownResults(m)[0], "The key [redacted] is over")
	requireUnseen(t, p, m, key)
	p.Write("swarm.yaml", "mcp_servers: {fx: {url: '"+strings.Replace(server.URL, "http", "https", 1)+"/s/An0therInThePath/mcp?apikey="+key+"'}}")
	swarmtest.Contains(t, p.Run(2, "run", "task.yaml").Err.String(), "/s/[redacted]/mcp?apikey=[redacted]")
}

func TestMCPServerThatFailsIsNamed(t *testing.T) {
	t.Parallel()
	p := swarmtest.NewProject(t, "task.yaml", toolTask("tools: [long]"), "plain.yaml", toolTask("tools: [calculate]"),
		"typo.yaml", toolTask("tools: [lonng]"), ".env", "FX_TOKEN=very-secret\nOPENAI_API_KEY=our-own-key").Use(inTurns(t))
	for server, want := range map[string]string{
		`{command: sh, args: [-c, 'echo bad token $FX_TOKEN >&2; exit 7'], pass_env: [FX_TOKEN]}`: "exit status 7; it wrote: bad token $FX_TOKEN",
		`{command: ./task.yaml}`:                                     "did not start: exec: ",
		`{command: no-such-program}`:                                 "not found",
		`{command: sh, args: [-c, 'read _; echo Starting; read _']}`: "belong on stderr",
		`{command: sh, pass_env: [UNSET]}`:                           "it needs UNSET",
		`{command: sh, pass_env: [OPENAI_API_KEY]}`:                  "one of swarm's own keys",
	} {
		p.Write("swarm.yaml", "mcp_servers: {fx: "+server+"}")
		problem := p.Run(2, "validate", "task.yaml").Err.String()
		if swarmtest.Contains(t, problem, "task.yaml:1:", "MCP server fx did not start", want); strings.Contains(problem, "no tool named") {
			t.Error(problem)
		}
	}
	p.Write("swarm.yaml", "mcp_servers:\n  a: {args: [x]}\n  b: {url: 'https://b.test', api_key_env: sk-Typed-In-9}")
	problems := p.Run(2, "validate", "task.yaml").Err.String()
	if swarmtest.Contains(t, problems, "swarm.yaml:2:", "either command", "swarm.yaml:3:", "must name a variable"); strings.Contains(problems, "sk-") {
		t.Error(problems)
	}
	p.Write("swarm.yaml", "mcp_servers: {fx: {command: sh, args: [-c, ': > started']}}")
	p.Run(0, "run", "plain.yaml")
	if _, err := os.Stat(filepath.Join(p.Dir, "started")); err == nil {
		t.Error("a server was started for a built-in tool")
	}
	swarmtest.Contains(t, p.Run(0, "run", "task.yaml", "--allow-missing").Err.String(), "MCP server fx did not start", "runs without: tool long")
	p.Write("swarm.yaml", "mcp_servers: {fx: "+stdioServer(t, "")+", bonds: "+stdioServer(t, "")+"}")
	swarmtest.Contains(t, p.Run(2, "run", "task.yaml").Err.String(), "write one of bonds__long, fx__long")
	swarmtest.Contains(t, p.Run(2, "run", "typo.yaml").Err.String(), `closest is "long"`)
}

func TestLostMCPServerFailsCallsAndNotTasks(t *testing.T) {
	t.Parallel()
	self, _ := os.Executable()
	m := inTurns(t, swarmtest.Tool("crash"))
	swarmtest.NewProject(t, "task.yaml", `
agents: [{id: a, tools: [crash]}]
tasks: [{id: one, agent_id: a, prompt_template: One.}, {id: two, agent_id: a, prompt_template: Two., depends_on: [one]}]
`, "swarm.yaml", fmt.Sprintf("mcp_servers: {fx: {command: sh, args: [-c, %q], env: {TEST_MCP_SERVER: 1}}}", "set -eC; : > once; exec "+self)).
		Use(m).Run(0, "run", "task.yaml")
	swarmtest.Contains(t, shownResults(m)[0], `"error_type":"unavailable"`, "MCP server fx did not start")
}

func TestMCPServerAndItsChildrenDieWithUs(t *testing.T) {
	t.Parallel()
	self, _ := os.Executable()
	for _, killed := range []bool{false, true} {
		// The server's child ignores SIGTERM, and holds a pipe open for as long as it lives.
		child := "sleep 100"
		if _, err := exec.LookPath("setsid"); err == nil && runtime.GOOS == "linux" { // it also leaves the process group
			child = "setsid " + child
		}
		script := "trap '' TERM; exec 3> pipe; " + child + " <&- >&- 2>&- & exec " + self
		p := swarmtest.NewProject(t, "task.yaml", toolTask("tools: [hang]"),
			"swarm.yaml", fmt.Sprintf("mcp_servers: {fx: {command: sh, args: [-c, %q], env: {TEST_MCP_SERVER: 1}}}", script))
		if err := syscall.Mkfifo(filepath.Join(p.Dir, "pipe"), 0o600); err != nil {
			t.Fatal(err)
		}
		gone := make(chan error, 1)
		go func() {
			pipe, err := os.Open(filepath.Join(p.Dir, "pipe"))
			if err == nil {
				_, err = io.ReadAll(pipe)
			}
			gone <- errors.Join(err, pipe.Close())
		}()
		if killed {
			run := p.Use(inTurns(t, swarmtest.Tool("hang"))).Start("run", "task.yaml")
			p.Await(events.ToolProgress, "t")
			run.Kill()
		} else {
			p.Use(inTurns(t)).Run(0, "run", "task.yaml")
		}
		select {
		case err := <-gone:
			if err != nil {
				t.Error(err)
			}
		case <-time.After(swarmtest.Patience / 2):
			t.Errorf("a process outlived swarm (killed: %v)", killed)
		}
	}
}

func TestMCPServerOfThePythonSDK(t *testing.T) {
	t.Parallel()
	python := os.Getenv("SWARM_TEST_PYTHON")
	if python == "" {
		t.Skip("SWARM_TEST_PYTHON names no Python with the mcp package")
	}
	script, _ := filepath.Abs("testdata/mcpclient/server.py")
	m := inTurns(t, swarmtest.Tool("convert", "amount", 21, "currency", "EUR").And("convert", "amount", "many"))
	p := swarmtest.NewProject(t, "task.yaml", toolTask("tools: [convert]"),
		"swarm.yaml", fmt.Sprintf("mcp_servers: {rates: {command: %q, args: [%q]}}", python, script)).Use(m)
	p.Run(0, "run", "task.yaml")
	swarmtest.Contains(t, m.Calls()[0].Raw, "Convert dollars to another currency.", `"currency"`)
	swarmtest.Contains(t, shownResults(m)[0], "42.0 EUR")
	swarmtest.Contains(t, shownResults(m)[1], `"status":"error"`, "amount")
	swarmtest.Contains(t, p.Await(events.ToolProgress, "t").Body.Text, "looking up the rate")

	m, got := readRecords(t, swarmtest.Tool("history", "offset", 1), "done")
	p.Write("task.yaml", toolTask("tools: [history]"))
	if p.Use(m).Run(0, "run", "task.yaml"); len(*got) != 999 || (*got)[998] != `{"day":999,"id":9007199254741991}` {
		t.Errorf("the pages give %d records: %.200v", len(*got), *got)
	}
}

func TestMCPAnswerPastTheLimitIsRefused(t *testing.T) {
	t.Parallel()
	rates := ratesServer()
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return rates }, nil)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); !bytes.Contains(body, []byte(`"name":"long"`)) {
			handler.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		for range 65 {
			_, _ = w.Write(bytes.Repeat([]byte(" "), 1<<20))
		}
	}))
	defer server.Close()
	m := inTurns(t, swarmtest.Tool("long"), swarmtest.Tool("rates_echo", "next", 1))
	swarmtest.NewProject(t, "task.yaml", toolTask("tools: [long, rates_echo]"), "swarm.yaml", "mcp_servers: {fx: {url: '"+server.URL+"'}}").Use(m).Run(0, "run", "task.yaml")
	swarmtest.Contains(t, shownResults(m)[0], "too_large", "64 MB")
	swarmtest.Contains(t, shownResults(m)[1], `"next":1`)
}
