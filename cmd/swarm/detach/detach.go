// Package detach starts this program's run and resume commands as processes of
// their own, so that a run outlives the server that was asked for it.
package detach

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"swarm/runtime"
	"swarm/runtime/store"
	"swarm/swarm"
)

const (
	// maxRefusal is how much is kept of what a command says before it refuses.
	maxRefusal = 16 << 10
	// exitBadInput is the status of a command that refused its input and spent nothing.
	exitBadInput = 2
)

// Run starts `swarm run ARGS...` and returns the run's id as soon as the run is
// on disk. A refusal to start comes back as an error in the command's own
// words: a runtime.InputError where the input was at fault. Put "--" before a
// file name that somebody else chose.
func Run(ctx context.Context, s store.Store, args ...string) (string, error) {
	return start(ctx, s, append([]string{"run"}, args...))
}

// Resume is Run for `swarm resume FLAGS... RUN`.
func Resume(ctx context.Context, s store.Store, run string, flags ...string) (string, error) {
	return start(ctx, s, append(append([]string{"resume"}, flags...), "--", run))
}

// start stops waiting when ctx ends, and leaves the process to go on.
func start(ctx context.Context, s store.Store, args []string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	cmd := exec.Command(self, args...)
	cmd.Env = append(os.Environ(), "SWARM_DIR="+string(s))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // out of reach of our terminal's Ctrl-C
	stderr, err := cmd.StderrPipe()                      // a run carries on when this breaks
	if err != nil {
		return "", err
	}
	if err := cmd.Start(); err != nil {
		return "", err
	}
	begun, refused := make(chan string, 1), make(chan error, 1)
	go func() {
		id, said := awaitID(stderr)
		if id != "" {
			begun <- id
		}
		_, _ = io.Copy(io.Discard, stderr)
		if err := cmd.Wait(); id == "" {
			refused <- refusal(cmd, said, err)
		}
	}()
	select {
	case id := <-begun:
		return id, nil
	case err := <-refused:
		return "", err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

// awaitID reads up to the line "run ID". Without one it returns what was said instead.
func awaitID(stderr io.Reader) (id, said string) {
	var out strings.Builder
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if id, ok := strings.CutPrefix(lines.Text(), "run "); ok && swarm.IsToken(id) {
			return id, ""
		}
		if out.Len() < maxRefusal {
			fmt.Fprintln(&out, lines.Text())
		}
	}
	return "", strings.TrimSpace(out.String())
}

func refusal(cmd *exec.Cmd, said string, exit error) error {
	err := errors.New(cmp.Or(said, fmt.Sprintf("swarm %s ended before the run began: %v", cmd.Args[1], exit)))
	if cmd.ProcessState.ExitCode() == exitBadInput {
		return runtime.BadInput(err)
	}
	return err
}
