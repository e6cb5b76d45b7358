package shell

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"swarm/swarm"
	"swarm/swarm/shelltext"
	"swarm/swarm/wire"
	"swarm/worker/tool"
)

// stderrShown is how much of the end of stderr a failure quotes.
const stderrShown = 2000

// Failure is a command task's own fault, and not the machine's.
type Failure struct{ error }

// Task runs a command task until it ends or ctx does, and returns its stdout, of at most limit bytes.
func (s *Shell) Task(ctx context.Context, env *tool.Env, command *wire.Command, limit int64) (string, error) {
	script, err := shelltext.Compile(command.Template, swarm.FillCommand)
	if err != nil {
		return "", Failure{err}
	}
	vars, err := script.Bind(func(name string) string { return swarm.Text(command.Values[name]) })
	if err != nil {
		return "", Failure{err}
	}
	if err := writeResults(ctx, env, command.Results); err != nil {
		return "", err
	}
	stderr := &output{}
	j, err := s.run(ctx, env, request{id: "stdout", script: script.Text, vars: vars, limit: limit, strict: true, stderr: stderr})
	if err != nil {
		return "", err
	}
	if j.out.size > limit {
		return "", Failure{fmt.Errorf("the command printed more than the limit of %d MB for a result; write a file in its place", limit>>20)}
	}
	if j.exit.Code != 0 {
		return "", Failure{exitError(j.exit.Code, stderr)}
	}
	stdout, err := os.ReadFile(j.out.file.Name())
	return strings.ToValidUTF8(strings.TrimRight(string(stdout), "\r\n"), "\ufffd"), err
}

// exitError leads with stderr's last line, which is the cause as a rule, and is all that a one-line view shows.
func exitError(code int, stderr *output) error {
	end, _ := stderr.end(stderrShown)
	end = strings.TrimSpace(end)
	switch i := strings.LastIndexByte(end, '\n'); {
	case end == "":
		return fmt.Errorf("the command exited with status %d and wrote nothing to stderr", code)
	case i < 0:
		return fmt.Errorf("the command exited with status %d: %s", code, end)
	default:
		return fmt.Errorf("the command exited with status %d: %s\nThe end of stderr:\n%s", code, end[i+1:], end)
	}
}

func writeResults(ctx context.Context, env *tool.Env, results map[string]string) error {
	dir, err := env.Workspace.Dir(ctx)
	if err != nil {
		return err
	}
	dir = filepath.Join(dir, resultsDir)
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	for name, result := range results {
		if !filepath.IsLocal(name) || name == "." || strings.Contains(name, "/") {
			return Failure{fmt.Errorf("the input_from label %q cannot be a file's name", name)}
		}
		if result != "" && !strings.HasSuffix(result, "\n") { // line tools drop a last line that has no end
			result += "\n"
		}
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(result), 0o600))
	}
	return err
}
