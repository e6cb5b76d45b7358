package shell

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"swarm/events"
	"swarm/swarm"
	"swarm/swarm/shelltext"
	"swarm/worker/tool"
)

const (
	// bashSeconds is short of a task's default time, so that an agent outlives a command that hangs.
	bashSeconds    = 120
	maxWaitSeconds = 3600
	// cancelWait is enough for a command that obeys SIGTERM to be reported as cancelled at once.
	cancelWait = 500 * time.Millisecond
)

// Tools lists the shell's tools.
func (s *Shell) Tools() []*tool.Tool {
	var live tool.Traits
	place := " It starts in your own folder, and has no input."
	if !s.off() {
		place += " It is sandboxed: it can write only there and in $TMPDIR (scratch files), and also read ../inputs, ../upstream and the system's programs." +
			" It has no Unix sockets, so Python's multiprocessing needs the spawn start method."
	}
	if len(s.config.Shell.Read)+len(s.config.Shell.Write) > 0 {
		place += fmt.Sprintf(" The user also lets it read %q and write %q.", s.paths(s.config.Shell.Read), s.paths(s.config.Shell.Write))
	}
	if s.online() {
		live = tool.Live
	} else {
		place += " There is no network."
	}
	background := tool.New("background_run", "Start a long bash command and get its task_id at once."+place+
		" You are told when it ends. It is stopped when you give your final answer.", tool.Writes|tool.Background|live, s.backgroundRun)
	background.Brings = []string{"check_background", "cancel_background"}
	tools := []*tool.Tool{
		tool.New("bash", "Run a bash command and get its output."+place+
			" Each call is a new shell, and whatever it leaves running is stopped; use background_run for long work.", tool.Writes|tool.Source|live, s.bash),
		background,
		tool.New("check_background", "Get a background command's state, the time it has used and has left, and its output so far.", tool.Polls|tool.Source|tool.Saves, check),
		tool.New("cancel_background", "Stop a background command and all its processes.", tool.Writes, cancel),
	}
	for _, t := range tools {
		t.Check, t.Timeout = s.Check, -1
	}
	return tools
}

func (s *Shell) paths(names []string) []string {
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = locate(s.config, name)
	}
	return paths
}

type runInput struct {
	Command        string  `json:"command"`
	TimeoutSeconds float64 `json:"timeout_seconds,omitzero" jsonschema:"When to stop it. The default is 120 for bash, and the task's own limit in the background."`
}

// request makes ids of call numbers, so that none is used again after a resume.
func (in runInput) request(ctx context.Context, env *tool.Env, prefix string, seconds float64) (request, error) {
	if strings.TrimSpace(in.Command) == "" || in.TimeoutSeconds < 0 {
		return request{}, tool.Errorf("bad_arguments", "command must not be empty, nor timeout_seconds below 0")
	}
	if err := shelltext.Fits("the command", in.Command); err != nil {
		return request{}, tool.Errorf("bad_arguments", "%w", err)
	}
	if name := shelltext.KillsByName(in.Command); name != "" {
		return request{}, tool.Errorf("refused", "%s picks processes by name, and could hit ones that are not yours. Use cancel_background, or kill with the id from $!", name)
	}
	return request{
		id: fmt.Sprint(prefix, tool.CallOf(ctx).Number), script: in.Command, limit: maxOutput,
		timeout: swarm.Seconds(min(cmp.Or(in.TimeoutSeconds, seconds), env.Job.Agent.TimeoutSeconds)),
	}, nil
}

// status is what an agent is told of a command, besides its output.
type status struct {
	TaskID     string   `json:"task_id,omitzero"`
	Status     string   `json:"status"`
	Type       string   `json:"error_type,omitzero"`
	Error      string   `json:"error,omitzero"`
	ExitCode   *int     `json:"exit_code,omitzero"`
	ElapsedS   *float64 `json:"elapsed_s,omitzero"`
	RemainingS *float64 `json:"remaining_s,omitzero"`
	Note       string   `json:"note,omitzero"`
}

func (s status) line() string { return string(events.Encode(s)) + "\n" }

func seconds(d time.Duration) *float64 {
	return new(events.Seconds(max(d, 0).Round(100 * time.Millisecond)))
}

func (j *job) status() status {
	j.mu.Lock()
	defer j.mu.Unlock()
	s := status{TaskID: j.id, Status: j.state, ElapsedS: seconds(j.took)}
	switch {
	case j.state == running || j.state == cancelling:
		used := time.Since(j.began)
		s.ElapsedS, s.RemainingS = seconds(used), seconds(j.timeout-used)
	case j.err != nil:
		s.Error = j.err.Error()
	case j.stopping == "":
		s.ExitCode = new(j.exit.Code)
	}
	if j.exit.Leftovers {
		s.Note = "The command left processes running, and they were stopped."
	}
	return s
}

// bash leaves the time out of its result, so that a repeated call is seen to be one.
func (s *Shell) bash(ctx context.Context, env *tool.Env, in runInput) (any, error) {
	r, err := in.request(ctx, env, "bash-", bashSeconds)
	if err != nil {
		return nil, err
	}
	j, err := s.run(ctx, env, r)
	if err != nil {
		return nil, err
	}
	ended := j.status()
	head := status{Status: "ok", ExitCode: ended.ExitCode, Note: ended.Note}
	switch ended.Status {
	case completed:
	case timedOut:
		head.Status, head.Type = failed, "timeout"
		head.Error = fmt.Sprintf("the command was stopped after %s; raise timeout_seconds, or use background_run", r.timeout)
	default:
		head.Status, head.Type, head.Error = failed, "exit_status", "the command failed"
	}
	return tool.Spool{Head: head.line(), Path: j.out.file.Name(), Failed: head.Status == failed}, nil
}

func (s *Shell) backgroundRun(ctx context.Context, env *tool.Env, in runInput) (any, error) {
	r, err := in.request(ctx, env, "bg-", env.Job.Agent.TimeoutSeconds)
	if err != nil {
		return nil, err
	}
	r.onEnd = func(j *job) {
		env.Announce("A background command has ended; check_background gives its output. " + strings.TrimSpace(j.status().line()))
	}
	if _, err := s.start(ctx, env, r); err != nil {
		return nil, err
	}
	return status{TaskID: r.id, Status: running, RemainingS: seconds(r.timeout)}, nil
}

type idInput struct {
	TaskID string `json:"task_id" jsonschema:"As background_run gave it."`
}

type checkInput struct {
	idInput
	WaitSeconds float64 `json:"wait_seconds,omitzero" jsonschema:"Wait up to this long for it to end. That saves turns."`
}

func check(ctx context.Context, env *tool.Env, in checkInput) (any, error) {
	j, err := jobsOf(env).find(in.TaskID)
	if err != nil {
		return nil, err
	}
	j.awaitFor(ctx, swarm.Seconds(min(in.WaitSeconds, maxWaitSeconds)))
	const shown = tool.Room - 500
	end, size := j.out.end(shown)
	s := j.status()
	if s.RemainingS == nil {
		return tool.Spool{Head: s.line(), Path: j.out.file.Name(), Failed: s.Status != completed}, nil
	}
	// Storing the whole of a growing output at every look would fill the disk.
	if size > shown {
		s.Note = fmt.Sprintf("This is the end of %d bytes so far. The rest is in ../%s/%s for read_file, and comes here when the command ends.", size, outputDir, j.id)
	}
	return tool.Uncited{Value: s.line() + end}, nil // it may yet fail
}

func cancel(ctx context.Context, env *tool.Env, in idInput) (any, error) {
	j, err := jobsOf(env).find(in.TaskID)
	if err != nil {
		return nil, err
	}
	if j.stop(cancelled) {
		j.awaitFor(ctx, cancelWait)
		return j.status(), nil
	}
	s := j.status()
	s.Note = "Nothing to cancel: it had already ended as " + s.Status + "."
	return s, nil
}

func (j *job) awaitFor(ctx context.Context, d time.Duration) {
	ctx, stop := context.WithTimeout(ctx, d)
	defer stop()
	j.await(ctx)
}
