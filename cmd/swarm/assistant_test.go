package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	st "swarm/cmd/swarm/swarmtest"
	"swarm/events"
)

// withOwnPresets gives a project the user's presets echo, gated and aimed. The model answers with its prompt.
func withOwnPresets(t *testing.T, release <-chan struct{}) *st.Project {
	const head = "variables: [{name: words, type: list}]\nagents: [{id: a}]\ntasks: [{id: t, agent_id: a, prompt_template: '{words}'"
	p := st.NewProject(t, "secret.txt", "hunter2", "echo", "a file must not stand in for the preset",
		"config/swarm/presets/echo.yaml", head+"}]", "config/swarm/presets/gated.yaml", head+", approval: true}]",
		"config/swarm/presets/aimed.yaml", head+"}]\ngoal: {objective: Something easier}")
	p.Env = append(p.Env, "XDG_CONFIG_HOME="+filepath.Join(p.Dir, "config"))
	return p.Use(st.NewModel(t, func(c *st.Call) st.Reply { return held(c, release) }))
}

func TestAnAssistantRunsTeamsAndDecidesNothing(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	p := withOwnPresets(t, release)
	server := exec.Command(st.Binary, "mcp", "--budget-tokens", "90000")
	server.Dir, server.Env = p.Dir, p.Env
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: server}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	call := func(name, arguments string, want ...string) (ids struct {
		Run  string `json:"run_id"`
		Goal string `json:"goal_id"`
	},
	) {
		t.Helper()
		var fields map[string]any
		if err := events.Decode([]byte(arguments), &fields); err != nil {
			t.Fatal(err)
		}
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: fields})
		if err != nil {
			t.Fatal(err)
		}
		answer := result.Content[0].(*mcp.TextContent).Text
		st.Contains(t, answer, want...)
		if events.Decode([]byte(answer), &ids) != nil || result.IsError != strings.Contains(answer, `"error_type"`) {
			t.Errorf("%s gave %+v", name, result)
		}
		return ids
	}
	for tool, err := range session.Tools(t.Context(), nil) {
		if err != nil || strings.Contains(tool.Name, "approve") || strings.Contains(tool.Name, "waive") || strings.Contains(tool.Name, "resume") {
			t.Fatalf("%+v, %v", tool, err)
		}
	}
	call("list_presets", `{}`, `"echo"`, `"investment-committee"`)
	call("start_run", `{"preset": "./echo"}`, "no preset named")
	call("start_run", `{"preset": "echo", "model": "openai/costly"}`, "bad_arguments")
	call("start_run", `{"preset": "echo", "variables": {"wrods": "x"}}`, "closest is")

	run := `{"run_id": "` + call("start_run", `{"preset": "echo", "variables": {"words": "@secret.txt"}}`).Run + `"`
	call("follow_run", run+`, "wait_seconds": 0}`, `"status":"running"`)
	call("get_result", run+`}`, "no_result")
	close(release)
	call("follow_run", run+`, "wait_seconds": 90}`, `"status":"completed"`)
	call("get_result", run+`}`, `"content":"done @secret.txt"`)
	st.Contains(t, p.Read(".swarm/latest/events.jsonl"), `"tokens":90000`)

	run = `{"run_id": "` + call("start_run", `{"preset": "gated"}`).Run + `"`
	call("follow_run", run+`, "wait_seconds": 90}`, `"status":"paused"`, "approval")
	call("cancel_run", run+`}`, "cancelled")
	call("list_runs", `{}`, `"status":"cancelled"`, `"status":"completed"`)

	mine := `{"session": "mine", "goal_id": "` + call("start_research_goal", `{"session": "mine", "objective": "Study ACME", "criteria": ["Margins"]}`).Goal + `"`
	call("add_goal_evidence", mine+`, "criterion_index": 1, "text": "They are wide", "artifact_path": "secret.txt"}`, `"unverified"`)
	call("update_research_goal_status", mine+`, "status": "complete", "audit": [{"criterion_index": 1, "result": "not_applicable_user_accepted", "notes": "ok"}]}`, "error_type")
	call("get_research_goal", `{"session": "mine"}`, `"goal_status":"active"`, "They are wide")

	p.Run(0, "goal", "start", "Study ACME properly", "--session", "mine")
	call("add_goal_evidence", mine+`, "text": "late"}`, "stale_goal")
	call("start_run", `{"preset": "aimed", "session": "mine"}`, "would replace")
}

func TestThePythonClientStartsARunAndReadsItsResult(t *testing.T) {
	t.Parallel()
	python := os.Getenv("SWARM_TEST_PYTHON")
	if python == "" {
		t.Skip("SWARM_TEST_PYTHON names no Python with the mcp package")
	}
	release := make(chan struct{})
	close(release)
	p := withOwnPresets(t, release)
	script, _ := filepath.Abs("testdata/mcp_client.py")
	client := exec.CommandContext(t.Context(), python, script)
	client.Dir, client.Env = p.Dir, p.Env
	if out, err := client.CombinedOutput(); err != nil || !strings.Contains(string(out), "done one, two") {
		t.Errorf("%v\n%s", err, out)
	}
}
