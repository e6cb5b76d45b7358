// Package assistant serves swarm to an assistant over MCP. The assistant is a
// model, so it has no way to approve, to waive, or to choose a model, an
// endpoint, a file or any other setting.
package assistant

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"swarm/cmd/swarm/detach"
	"swarm/cmd/swarm/presets"
	"swarm/events"
	"swarm/runtime"
	"swarm/runtime/store"
	"swarm/swarm"
	"swarm/swarm/wire"
	"swarm/worker/tool"
)

const (
	defaultWait = 20 * time.Second
	maxWait     = 5 * time.Minute
)

type server struct {
	*mcp.Server
	store store.Store
	flags []string
}

// New makes the server. flags are the user's own, added to each swarm run.
func New(version string, s store.Store, flags []string) *mcp.Server {
	srv := &server{store: s, flags: flags, Server: mcp.NewServer(&mcp.Implementation{Name: "swarm", Version: version}, &mcp.ServerOptions{
		Instructions: "swarm runs teams of research agents, which takes minutes and costs money. Pick a team with list_presets, start_run once, " +
			"call follow_run until its status is no longer running, then get_result. Only a completed run has an answer. " +
			"A paused run needs the user, at their terminal.",
	})}
	add(srv, "list_presets", "List the teams that can be run, with their variables.", true, srv.listPresets)
	add(srv, "start_run", "Start a team. The run's id comes back at once, and the run goes on by itself.", false, srv.startRun)
	add(srv, "list_runs", "List runs, newest first.", true, srv.listRuns)
	add(srv, "follow_run", "Wait for a run to end, or for wait_seconds to pass, and say how it and its tasks stand.", true, srv.followRun)
	add(srv, "get_result", "Get the result of a run, or of one of its tasks, with any figures that have no source.", true, srv.getResult)
	add(srv, "cancel_run", "Stop a run. The user can resume it.", false, srv.cancelRun)
	srv.addGoalTools()
	return srv.Server
}

// add serves a typed function the way the agents' own tools are served: the same checks, errors and paging.
func add[In any](s *server, name, description string, readOnly bool, run func(context.Context, In) (any, error)) {
	t := tool.New(name, description, 0, func(ctx context.Context, _ *tool.Env, in In) (any, error) { return run(ctx, in) })
	s.AddTool(&mcp.Tool{Name: name, Description: description, InputSchema: t.Schema(), Annotations: &mcp.ToolAnnotations{ReadOnlyHint: readOnly}},
		func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			value, err := t.Call(ctx, nil, string(req.Params.Arguments))
			if err != nil {
				return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: tool.ErrorText(err)}}}, nil
			}
			answer := events.Encode(value)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(answer)}}, StructuredContent: answer}, nil
		})
}

func (s *server) listPresets(_ context.Context, in tool.Offset) (any, error) {
	return tool.PageList(nil, "presets", presets.List(), in.Offset, tool.Limit)
}

func (s *server) listRuns(_ context.Context, in tool.Offset) (any, error) {
	runs, err := s.store.List()
	if err != nil {
		return nil, err
	}
	return tool.PageList(nil, "runs", runs, in.Offset, tool.Limit)
}

type startInput struct {
	Preset    string         `json:"preset"`
	Variables map[string]any `json:"variables,omitzero" jsonschema:"A text for each variable, or an array for one of type list."`
	AsOf      string         `json:"as_of,omitzero" jsonschema:"YYYY-MM-DD: use no data from after this date."`
	Session   string         `json:"session,omitzero" jsonschema:"Runs of one session share a research goal."`
}

func (s *server) startRun(ctx context.Context, in startInput) (any, error) {
	p, err := presets.Find(in.Preset)
	if err != nil {
		return nil, &tool.Error{Type: "not_found", Err: err}
	}
	args, vars := append(slices.Clone(s.flags), "--by-assistant", "--as-of="+in.AsOf, "--session="+in.Session), map[string]string{}
	for name, value := range in.Variables {
		text, ok := value.(string)
		if !ok {
			text = string(events.Encode(value))
		}
		vars[name], args = text, append(args, "--var="+name+"="+text)
	}
	if err := s.keepsUsersGoal(ctx, in.Session, p, vars); err != nil {
		return nil, err
	}
	id, err := detach.Run(ctx, s.store, append(args, "--", in.Preset)...)
	return tool.Fields{"run_id": id, "status": swarm.Running}, err
}

type runInput struct {
	RunID string `json:"run_id"`
}

func (s *server) cancelRun(ctx context.Context, in runInput) (any, error) {
	_, err := runtime.Control(ctx, in.RunID, wire.Control{Action: wire.Cancel}, runtime.Options{Store: s.store})
	return tool.Fields{"run_id": in.RunID, "status": swarm.Cancelled}, err
}

type followInput struct {
	runInput
	WaitSeconds *float64 `json:"wait_seconds,omitzero" jsonschema:"Default 20, at most 300; 0 answers at once."`
	tool.Offset
}

func (s *server) followRun(ctx context.Context, in followInput) (any, error) {
	id, err := s.store.Find(in.RunID)
	if err != nil {
		return nil, err
	}
	wait := defaultWait
	if in.WaitSeconds != nil {
		wait = swarm.Seconds(min(*in.WaitSeconds, maxWait.Seconds()))
	}
	if dir := s.store.Dir(id); wait > 0 && events.Live(dir) {
		waiting, stop := context.WithTimeout(ctx, wait)
		defer stop()
		for range events.Follow(waiting, dir) { //nolint:errcheck,revive // only its end matters; Load reports any damage
		}
	}
	state, err := s.store.Load(id, false)
	if err != nil {
		return nil, err
	}
	var tasks []tool.Fields
	for t := range state.Tasks() {
		task := tool.Fields{"id": t.ID, "status": t.Status}
		if t.Error != "" {
			task["error"] = fmt.Sprintf("%.300s", t.Error)
		}
		tasks = append(tasks, task)
	}
	return tool.PageList(standing(state), "tasks", tasks, in.Offset.Offset, tool.Limit)
}

func standing(state *swarm.State) tool.Fields {
	fields := tool.Fields{"run_id": state.RunID, "status": state.Status, "usage": state.Usage}
	if state.Error != "" {
		fields["error"] = fmt.Sprintf("%.1500s", state.Error)
	}
	if len(state.Warnings) > 0 {
		fields["warnings"] = fmt.Sprintf("%.1500s", strings.Join(state.Warnings, "\n"))
	}
	if state.Goal != nil {
		fields["goal"] = tool.Fields{"status": state.Goal.Status, "session": state.Goal.Session}
	}
	return fields
}

type resultInput struct {
	runInput
	Task string `json:"task,omitzero" jsonschema:"Default: the tasks that nothing depends on, once the run has completed."`
	tool.Offset
}

func (s *server) getResult(_ context.Context, in resultInput) (any, error) {
	id, err := s.store.Find(in.RunID)
	if err != nil {
		return nil, err
	}
	state, err := s.store.Load(id, false)
	if err != nil {
		return nil, err
	}
	tasks := state.Finals()
	switch t := state.Task(in.Task); {
	case in.Task == "" && state.Status != swarm.Completed:
		return nil, tool.Errorf("no_result", "the run is %s, so it has no result; a task that completed can be read by name. %s", state.Status, state.Error)
	case in.Task == "":
	case t == nil:
		return nil, &tool.Error{Type: "not_found", Err: errors.New("the run has no such task; follow_run lists them")}
	case t.Status != swarm.Completed:
		return nil, tool.Errorf("no_result", "the task is %s. %s", t.Status, t.Error)
	default:
		tasks = []*swarm.Task{t}
	}
	fields, untraced := standing(state), []string{}
	for _, t := range tasks {
		untraced = append(untraced, t.Untraced...)
	}
	fields["untraced_count"], fields["untraced"] = len(untraced), untraced[:min(len(untraced), 100)]
	return tool.PageString(fields, swarm.Results(tasks), in.Offset.Offset, tool.Limit)
}
