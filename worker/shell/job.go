package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"swarm/worker/shell/sandbox"
	"swarm/worker/tool"
)

// States of a command.
const (
	running    = "running"
	cancelling = "cancelling"
	cancelled  = "cancelled"
	completed  = "completed"
	timedOut   = "timeout"
	failed     = "error"
)

// maxRunning bounds the commands that one task has going at once.
const maxRunning = 16

// request is a command to run.
type request struct {
	id      string
	script  string
	vars    []string
	timeout time.Duration // zero leaves it to the task's
	limit   int64         // of the output on disk
	strict  bool          // past limit it is stopped
	stderr  io.Writer     // nil mixes it into the output
	onEnd   func(*job)
}

// job is a command that has started.
type job struct {
	request
	process *sandbox.Process
	out     *output
	began   time.Time
	done    chan struct{} // closed when no process is left and the output is complete

	mu       sync.Mutex
	stopping string // the state that it will end in, if we stopped it
	state    string
	took     time.Duration
	exit     sandbox.Exit
	err      error // ours, not the command's
}

// jobs are the commands of one attempt.
type jobs struct {
	mu     sync.Mutex
	byID   map[string]*job
	closed bool
}

func jobsOf(env *tool.Env) *jobs {
	return tool.Keep(env, func() *jobs { return &jobs{byID: map[string]*job{}} })
}

// Close stops every command, and returns when all their processes are gone.
func (js *jobs) Close() error {
	js.mu.Lock()
	defer js.mu.Unlock()
	js.closed = true
	for _, j := range js.byID {
		j.stop(cancelled)
	}
	for _, j := range js.byID {
		<-j.done
	}
	return nil
}

func (js *jobs) find(id string) (*job, error) {
	js.mu.Lock()
	defer js.mu.Unlock()
	if j := js.byID[id]; j != nil {
		return j, nil
	}
	return nil, tool.Errorf("not_found", "no background command has the task_id %.100q; an id from before an interruption is void", id)
}

// admit is called with the lock held. Close may have come and gone before
// these jobs were made, but then ctx has ended.
func (js *jobs) admit(ctx context.Context) error {
	if js.closed || ctx.Err() != nil {
		return errors.New("the task has ended")
	}
	busy := 0
	for _, j := range js.byID {
		if !j.ended() {
			busy++
		}
	}
	if busy >= maxRunning {
		return tool.Errorf("too_many", "%d commands are running, which is the limit; wait for one, or cancel one", busy)
	}
	return nil
}

func (s *Shell) start(ctx context.Context, env *tool.Env, r request) (*job, error) {
	dir, err := env.Workspace.Dir(ctx)
	if err != nil {
		return nil, err
	}
	spec, err := s.spec(dir, r.script, r.vars)
	if err != nil {
		return nil, err
	}
	js := jobsOf(env)
	js.mu.Lock()
	defer js.mu.Unlock()
	if err := js.admit(ctx); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Join(dir, outputDir), 0o700); err != nil {
		return nil, err
	}
	j := &job{request: r, out: &output{limit: r.limit}, began: time.Now(), done: make(chan struct{}), state: running}
	if j.out.file, err = os.Create(filepath.Join(dir, outputDir, r.id)); err != nil {
		return nil, err
	}
	if r.strict {
		j.out.full = func() { j.stop(failed) }
	}
	j.mu.Lock() // stop needs the process
	defer j.mu.Unlock()
	if j.process, err = sandbox.Start(spec, j.out, r.stderr); err != nil {
		return nil, errors.Join(fmt.Errorf("starting the command: %w", err), j.out.close())
	}
	js.byID[r.id] = j
	go j.finish(env.Workspace.Lend())
	return j, nil
}

func (j *job) finish(giveBack func()) {
	defer close(j.done)
	if j.timeout > 0 {
		defer time.AfterFunc(j.timeout, func() { j.stop(timedOut) }).Stop()
	}
	exit, err := j.process.Wait()
	giveBack()
	j.mu.Lock()
	j.exit, j.err, j.took = exit, errors.Join(err, j.out.close()), time.Since(j.began)
	switch {
	case j.stopping != "":
		j.state = j.stopping
	case j.err != nil || exit.Code != 0:
		j.state = failed
	default:
		j.state = completed
	}
	j.mu.Unlock()
	if j.onEnd != nil {
		j.onEnd(j)
	}
}

// stop reports whether the command was still there to be stopped.
func (j *job) stop(as string) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.state == running {
		j.state, j.stopping = cancelling, as
		j.process.Stop()
	}
	return j.state == cancelling
}

func (j *job) ended() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

// await waits for the command's end, or ctx's, and meanwhile shows people its latest line.
func (j *job) await(ctx context.Context) {
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	var shown int64
	for {
		select {
		case <-j.done:
			return
		case <-ctx.Done():
			return
		case <-tick.C:
		}
		if end, size := j.out.end(200); size > shown {
			end, shown = strings.TrimSpace(end), size
			tool.Report(ctx, tool.Progress{Stage: "output", Current: size, Message: end[strings.LastIndexAny(end, "\r\n")+1:]})
		}
	}
}

// run is start and await. If ctx ends first, the command is stopped.
func (s *Shell) run(ctx context.Context, env *tool.Env, r request) (*job, error) {
	j, err := s.start(ctx, env, r)
	if err != nil {
		return nil, err
	}
	if j.await(ctx); !j.ended() {
		j.stop(cancelled)
		return nil, context.Cause(ctx)
	}
	return j, j.err
}
