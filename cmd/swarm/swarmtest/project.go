package swarmtest

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"swarm/events"
	"swarm/runtime/store"
	"swarm/swarm"
)

// Patience is how long a test waits for something that should come at once.
const Patience = 90 * time.Second

// Project is a user's working folder.
type Project struct {
	T   testing.TB
	Dir string
	Env []string
}

// NewProject makes a folder with the given files: name, content, name, content, and so on.
func NewProject(t testing.TB, files ...string) *Project {
	t.Helper()
	p := &Project{T: t, Dir: t.TempDir(), Env: Environ(t.TempDir())}
	for i := 0; i < len(files); i += 2 {
		p.Write(files[i], files[i+1])
	}
	return p
}

// Write creates or replaces a file.
func (p *Project) Write(name, content string) {
	p.T.Helper()
	path := filepath.Join(p.Dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		p.T.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		p.T.Fatal(err)
	}
}

// Read returns a file's content.
func (p *Project) Read(name string) string {
	p.T.Helper()
	content, err := os.ReadFile(filepath.Join(p.Dir, name))
	if err != nil {
		p.T.Fatal(err)
	}
	return string(content)
}

// Use makes the server the project's model.
func (p *Project) Use(m *Model) *Project {
	p.Env = append(p.Env, "SWARM_MODEL=openai/fake", "OPENAI_BASE_URL="+m.URL+"/v1")
	return p
}

// Process is a running swarm command.
type Process struct {
	*exec.Cmd
	t        testing.TB
	Out, Err Output
	done     chan struct{}
}

// Output is what a process has written so far.
type Output struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.Write(p)
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.String()
}

// Start runs swarm in the background. It is killed when the test ends.
func (p *Project) Start(args ...string) *Process {
	p.T.Helper()
	proc := &Process{Cmd: exec.Command(Binary, args...), t: p.T, done: make(chan struct{})}
	proc.Dir, proc.Env, proc.Stdout, proc.Stderr = p.Dir, p.Env, &proc.Out, &proc.Err
	if err := proc.Start(); err != nil {
		p.T.Fatal(err)
	}
	go func() {
		_ = proc.Wait() // the exit code is read from ProcessState
		close(proc.done)
	}()
	p.T.Cleanup(proc.Kill)
	return proc
}

// Run runs swarm to its end and requires the exit status.
func (p *Project) Run(status int, args ...string) *Process {
	p.T.Helper()
	return p.Start(args...).Exits(status)
}

// Done is closed when the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Kill is kill -9, and waits for the end.
func (p *Process) Kill() {
	_ = p.Process.Kill() // it may have ended
	<-p.done
}

// Exits waits for the end and requires the exit status.
func (p *Process) Exits(status int) *Process {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(Patience):
		p.Kill()
	}
	if got := p.ProcessState.ExitCode(); got != status {
		p.t.Fatalf("swarm %s: exit %d, want %d\nstdout: %.3000s\nstderr: %.6000s", strings.Join(p.Args[1:], " "), got, status, p.Out.String(), p.Err.String())
	}
	return p
}

// RunDir is the latest run's folder.
func (p *Project) RunDir() string { return filepath.Join(p.Dir, ".swarm", store.Latest) }

// Status is status --json of the latest run.
func (p *Project) Status() swarm.Summary {
	p.T.Helper()
	var sum swarm.Summary
	if err := events.Decode([]byte(p.Run(0, "status", "--json").Out.String()), &sum); err != nil {
		p.T.Fatal(err)
	}
	return sum
}

// Events returns the latest run's events of the given type, or all for "", with their bodies in full.
func (p *Project) Events(kind events.Type) []events.Event {
	p.T.Helper()
	var found []events.Event
	for e, err := range events.Read(p.RunDir()) {
		if err == nil && (kind == "" || e.Type == kind) {
			err = events.BlobsOf(p.RunDir()).Inflate(e)
			found = append(found, *e)
		}
		if err != nil {
			p.T.Fatal(err)
		}
	}
	return found
}

// Await waits until the latest run has logged such an event; an empty task matches any.
func (p *Project) Await(kind events.Type, task string) events.Event {
	p.T.Helper()
	e, ok := Await(p.RunDir(), func(e *events.Event) bool { return e.Type == kind && (task == "" || e.TaskID == task) })
	if !ok {
		p.T.Fatalf("no %s event of %q came", kind, task)
	}
	return e
}

// Await waits for an event of the run in dir, which need not exist yet.
func Await(dir string, wanted func(*events.Event) bool) (events.Event, bool) {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) { // until a coordinator is there to follow
		for e, err := range events.Follow(ctx, dir) {
			if err == nil && e != nil && wanted(e) {
				return *e, true
			}
		}
	}
	return events.Event{}, false
}

// Contains requires each piece in text.
func Contains(t testing.TB, text string, pieces ...string) {
	t.Helper()
	for _, piece := range pieces {
		if !strings.Contains(text, piece) {
			t.Errorf("missing %q in:\n%.4000s", piece, text)
		}
	}
}
