package main

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"swarm/cmd/swarm/swarmtest"
	"swarm/events"
)

func TestMain(m *testing.M) { os.Exit(swarmtest.Main(m)) }

// TestScripts runs testdata/script. Beyond testscript's own commands there are
//
//	exits N PROGRAM ARG...   run it and require that exit status
//	await TYPE [TASK]        wait for such an event in the latest run
//
// and $REPO is the repository's folder.
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(append(env.Vars, swarmtest.Environ(env.WorkDir+"/.home")...), "REPO="+swarmtest.Root())
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "await": await},
	})
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

func await(ts *testscript.TestScript, _ bool, args []string) {
	if _, ok := swarmtest.Await(ts.MkAbs(".swarm/latest"), func(e *events.Event) bool {
		return string(e.Type) == args[0] && (len(args) == 1 || e.TaskID == args[1])
	}); !ok {
		ts.Fatalf("no such event came")
	}
}
