package shell

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"swarm/events"
	"swarm/swarm"
	"swarm/swarm/config"
	"swarm/swarm/wire"
	"swarm/worker/shell/sandbox"
	"swarm/worker/tool"
	"swarm/worker/workspace"
)

// oldLandlock stands for Linux 6.2 to 6.11, where Landlock does not cover signals.
const oldLandlock = "old-landlock"

// rig is a home and a project with an attempt's workspace inside. Its keepers
// are the test binary, as they would be any program that embeds the runtime.
type rig struct {
	t                    testing.TB
	home, project, state string
	method               string
	settings             config.Shell
	shell                *Shell
	env                  *tool.Env
	calls                int
}

func newRig(t testing.TB, method string) *rig {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("no bash")
	}
	r := &rig{t: t, home: resolved(t.TempDir()), method: method}
	r.project = filepath.Join(r.home, "project")
	r.state = filepath.Join(r.project, ".swarm")
	r.write("project/.env", "KEY=secret\nGRANTED=from-dotenv\n")
	t.Setenv("HOME", r.home)
	t.Chdir(r.project)
	return r
}

// sandboxed runs test under each method that the machine has.
func sandboxed(t *testing.T, test func(*testing.T, *rig), more ...string) {
	methods := append([]string{"namespaces", "landlock"}, more...)
	if runtime.GOOS != "linux" {
		methods = []string{""}
	}
	for _, method := range methods {
		t.Run(method, func(t *testing.T) { test(t, newRig(t, method)) })
	}
}

// write makes a file under the home folder.
func (r *rig) write(name, content string) string {
	path := filepath.Join(r.home, name)
	r.must(os.MkdirAll(filepath.Dir(path), 0o755))
	r.must(os.WriteFile(path, []byte(content), 0o755))
	return path
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) Fetch(_ context.Context, hash string) (string, error) { return r.blobs().Path(hash), nil }

func (r *rig) blobs() events.Blobs {
	return events.Blobs{Dir: filepath.Join(r.state, "runs/1/blobs"), Scratch: true}
}

// open is put off until the first call, so that a test can arrange the machine first.
func (r *rig) open() {
	c, err := config.Load()
	r.must(err)
	c.Shell, c.Shell.Sandbox = r.settings, config.Sandbox(strings.TrimPrefix(r.method, "old-"))
	given, err := r.blobs().Copy(strings.NewReader("given\n"))
	r.must(err)
	r.shell = New(c)
	spec, err := r.shell.base()
	if err != nil && strings.Contains(err.Error(), "no sandbox") {
		r.t.Skip(err)
	}
	r.must(err)
	if r.method == oldLandlock {
		spec.LandlockABI = 3
		r.shell.base = func() (sandbox.Spec, error) { return spec, nil }
	}
	r.env = &tool.Env{
		Job:       &wire.Assignment{Agent: swarm.Agent{TimeoutSeconds: 300}},
		Workspace: workspace.New(filepath.Join(r.state, "runs/1/tmp"), r, r.blobs(), nil, events.Files{"inputs/a": given, "upstream/up/b": given}),
	}
	r.t.Cleanup(func() {
		r.env.Settle()
		r.must(r.env.Workspace.Close())
	})
}

// call returns what the model would be shown. Arguments are key, value, key, value.
func (r *rig) call(name string, arguments ...any) (text string, ok bool) {
	if r.shell == nil {
		r.open()
	}
	fields := map[string]any{}
	for i := 0; i < len(arguments); i += 2 {
		fields[arguments[i].(string)] = arguments[i+1]
	}
	r.calls++
	for _, t := range r.shell.Tools() {
		if t.Name == name {
			value, err := t.Call(tool.WithCall(r.t.Context(), tool.CallInfo{Number: r.calls}), r.env, string(events.Encode(fields)))
			if err != nil {
				return tool.ErrorText(err), false
			}
			text, _, err = tool.Fit(value, "x", r.blobs())
			r.must(err)
			spool, _ := value.(tool.Spool)
			ok = !spool.Failed
		}
	}
	return text, ok
}

// prints requires a command to succeed with exactly that output.
func (r *rig) prints(want, format string, args ...any) {
	r.t.Helper()
	command := fmt.Sprintf(format, args...)
	text, ok := r.call("bash", "command", command)
	if _, got, _ := strings.Cut(text, "\n"); !ok || strings.TrimSpace(got) != want {
		r.t.Errorf("%s: want %q, got %s", command, want, text)
	}
}

// denied requires a command to run, to fail and to show no secret.
func (r *rig) denied(format string, args ...any) {
	r.t.Helper()
	command := fmt.Sprintf(format, args...)
	if text, ok := r.call("bash", "command", command); ok || strings.Contains(text, "secret") || !strings.Contains(text, `"exit_code":1}`) {
		r.t.Errorf("%s was not denied: %s", command, text)
	}
}

// gives requires each piece in a call's result.
func (r *rig) gives(pieces []string, name string, arguments ...any) {
	r.t.Helper()
	text, _ := r.call(name, arguments...)
	for _, piece := range pieces {
		if !strings.Contains(text, piece) {
			r.t.Errorf("%s %.200v: missing %s in %.500s", name, arguments, piece, text)
		}
	}
}

func settingsFor(method string) *config.Config {
	return &config.Config{Shell: config.Shell{Sandbox: config.Sandbox(method)}}
}
