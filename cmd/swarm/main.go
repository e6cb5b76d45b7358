// Command swarm runs teams of LLM agents.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"swarm/cmd/swarm/text"
	"swarm/runtime"
	"swarm/runtime/cluster"
	"swarm/runtime/store"
)

// Exit statuses.
const (
	exitFailed    = 1
	exitBadInput  = 2
	exitPaused    = 3
	exitCancelled = 130
)

// exitStatus ends a command that has already said all there is to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func main() { os.Exit(execute()) }

func execute() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal kills at once

	root := rootCommand()
	parsed := false
	root.PersistentPreRun = func(*cobra.Command, []string) { parsed = true }
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	fmt.Fprintln(os.Stderr, text.Safe(err.Error()))
	if !parsed {
		fmt.Fprintf(os.Stderr, "usage: %s\nsee: %s --help\n", cmd.UseLine(), cmd.CommandPath())
	}
	if _, missing := os.Stat(string(store.Default())); missing != nil && errors.Is(err, store.ErrNoRun) && text.NATS == "" && os.Getenv("SWARM_DIR") == "" {
		here, _ := os.Getwd()
		fmt.Fprintln(os.Stderr, "runs are kept in the folder where they were started, and this is", text.Safe(here))
	}
	if _, bad := errors.AsType[runtime.InputError](err); bad || !parsed || errors.Is(err, store.ErrNoRun) {
		return exitBadInput
	}
	return exitFailed
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "swarm",
		Short:         "Run teams of LLM agents, without losing work or paying for it twice",
		Example:       "  swarm init\n  swarm run task.yaml --model openai/gpt-5\n  swarm status",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	cobra.EnableCommandSorting = false
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID, cmd.ValidArgsFunction = title, completionFor(cmd)
			root.AddCommand(cmd)
		}
	}
	group("Write a team",
		initCommand(),
		presetsCommand(),
		validateCommand(),
		planCommand(),
		schemaCommand(),
		dataCommand(),
		doctorCommand(),
	)
	group("Run it",
		runCommand(),
		resumeCommand(),
		cancelCommand(),
		approveCommand(),
		rejectCommand(),
		goalCommand(),
	)
	group("Read runs",
		lsCommand(),
		viewsCluster(statusCommand(), cluster.Log),
		viewsCluster(showCommand(), cluster.Log),
		viewsCluster(tailCommand(), cluster.LiveLog),
		viewsCluster(reportCommand(), cluster.Log),
		viewsCluster(verifyCommand(), cluster.Folder),
		serveCommand(),
		removesFromCluster(rmCommand()),
	)
	group("Connect",
		workerCommand(),
		workersCommand(),
		mcpCommand(),
	)
	nameArguments(root)
	root.SetFlagErrorFunc(flagError)
	return root
}
