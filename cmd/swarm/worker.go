package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"swarm/runtime"
	"swarm/runtime/store"
	"swarm/swarm"
	"swarm/swarm/wire"
	"swarm/worker"
	"swarm/worker/workspace"
)

// joinPatience lets a worker be started together with its server.
const joinPatience = 5 * time.Second

// fleetFlags say which workers are meant: those at a URL, or those of a run on this machine.
func fleetFlags(cmd *cobra.Command, o *runtime.Options) (run *string) {
	natsFlag(cmd, &o.NATS, "the `URL` of a NATS cluster, or of a run's --listen")
	run = cmd.Flags().String("run", store.Latest, "without --nats, the live `RUN` on this machine")
	cmd.MarkFlagsMutuallyExclusive("nats", "run")
	return run
}

func workerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "worker", Short: "Do the tasks of runs that are coordinated elsewhere", Args: cobra.NoArgs,
		Long: `Do the tasks of runs that are coordinated elsewhere, with this folder's swarm.yaml and keys.
SIGTERM or Ctrl-C drains: steps in flight finish, and their tasks go on at other workers.`,
		Example: "  swarm worker --nats nats://10.0.0.1:4222 --concurrency 32\n  swarm worker --pool gpu",
	}
	var o runtime.Options
	run, w := fleetFlags(cmd, &o), &worker.Worker{}
	cmd.Flags().IntVar(&w.Concurrency, "concurrency", 16, "do up to `N` tasks at once")
	cmd.Flags().StringVar(&w.Pool, "pool", swarm.DefaultPool, "serve the agents whose pool is `NAME`")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if w.Concurrency < 1 || w.Concurrency > swarm.MaxConcurrency {
			return runtime.BadInput(fmt.Errorf("--concurrency must be from 1 to %d", swarm.MaxConcurrency))
		}
		if !swarm.IsToken(w.Pool) {
			return runtime.BadInput(errors.New("--pool must be up to 64 ASCII letters, digits, - and _"))
		}
		if w.Kit, err = o.Kit(); err != nil {
			return err
		}
		defer w.Close()
		for began := time.Now(); ; time.Sleep(100 * time.Millisecond) {
			w.Link, err = runtime.Dial(*run, o)
			if !errors.Is(err, wire.ErrUnreachable) || time.Since(began) > joinPatience || cmd.Context().Err() != nil {
				break
			}
		}
		if err != nil {
			return runtime.BadInput(err)
		}
		defer w.Link.NC.Close()
		var remove func() error
		if w.Dir, remove, err = workspace.Temporary(); err != nil {
			return err
		}
		return errors.Join(work(cmd.Context(), w), remove())
	}
	return cmd
}

// work runs w until signalled has ended and w has drained, or its connection is closed for good.
func work(signalled context.Context, w *worker.Worker) error {
	outliveTerminal()
	ctx, stop := context.WithCancelCause(context.Background())
	defer stop(nil)
	say := func(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
	nc, joined := w.Link.NC, make(chan struct{})
	nc.SetClosedHandler(func(nc *nats.Conn) { stop(cmp.Or(nc.LastError(), nats.ErrConnectionClosed)) })
	if nc.Opts.AllowReconnect {
		nc.SetDisconnectErrHandler(func(*nats.Conn, error) { say("lost the connection to NATS; trying again") })
		nc.SetReconnectHandler(func(*nats.Conn) { say("connected to NATS again") })
	}
	w.Log, w.Joined = diagnostics(), func(id string) {
		say("worker %s serves pool %s at %s, %d tasks at once", id, w.Pool, wire.Public(nc.ConnectedUrl()), w.Concurrency)
		close(joined)
		go runtime.Sweep(ctx, w.Link, w.Log)
	}
	defer context.AfterFunc(signalled, func() {
		select {
		case <-joined:
			w.Drain()
			say("draining: the steps in flight finish first. A second signal abandons them")
		default:
			stop(nil)
		}
	})()
	err := w.Run(ctx)
	switch {
	case signalled.Err() != nil:
		_ = nc.FlushTimeout(time.Second) // the jobs that it handed back
		return nil
	case ctx.Err() != nil && !nc.Opts.AllowReconnect:
		say("the run's coordinator has ended")
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("NATS closed the connection: %w", context.Cause(ctx))
	}
	return err
}
