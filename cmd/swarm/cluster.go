package main

import (
	"cmp"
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
	"swarm/swarm/config"
	"swarm/swarm/wire"
)

const findOnCluster = "look for runs on the NATS cluster at `URL`"

// clusterFlags are those that say where a run's NATS is.
func clusterFlags(cmd *cobra.Command, o *runtime.Options) {
	natsFlag(cmd, &o.NATS, "keep the run on the NATS cluster at `URL`")
	cmd.Flags().StringVar(&o.Listen, "listen", "", "let workers join at `HOST:PORT`; beyond loopback with TLS and a join token")
	cmd.Flags().BoolVar(&o.NoLocalWorker, "no-local-worker", false, "leave all work to other workers")
}

// natsURL refuses an empty value, which an unset shell variable would turn into a run without the cluster.
type natsURL struct{ target *string }

func (natsURL) String() string { return "" }
func (natsURL) Type() string   { return "URL" }

func (u natsURL) Set(url string) error {
	if url == "" {
		return errors.New("it needs a URL")
	}
	*u.target, text.NATS = url, wire.Public(url)
	return nil
}

func natsFlag(cmd *cobra.Command, target *string, help string) {
	cmd.Flags().Var(natsURL{target}, "nats", fmt.Sprintf("%s (%q for the nats CLI's own)", help, wire.FromContext))
}

// onCluster gives cmd a --nats flag, with which remote runs in place of its own function, local.
func onCluster(cmd *cobra.Command, remote func(ctx context.Context, c *cluster.Cluster, args []string, local func([]string) error) error) *cobra.Command {
	var target string
	natsFlag(cmd, &target, findOnCluster)
	local := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if target == "" {
			return local(cmd, args)
		}
		settings, err := config.Load()
		if err != nil {
			return runtime.BadInput(err)
		}
		c, err := cluster.Open(target, settings)
		if err != nil {
			return runtime.BadInput(err)
		}
		defer c.Close()
		return remote(cmd.Context(), c, args, func(args []string) error { return local(cmd, args) })
	}
	return cmd
}

// viewsCluster lets a command that reads one run read it from a cluster, through a temporary state folder.
func viewsCluster(cmd *cobra.Command, need cluster.Need) *cobra.Command {
	return onCluster(cmd, func(ctx context.Context, c *cluster.Cluster, args []string, local func([]string) error) error {
		run, err := c.Find(ctx, runArg(args))
		if err != nil {
			return err
		}
		// A closed pipe must end the command by an error, so that the copy is deleted.
		signal.Ignore(syscall.SIGPIPE)
		view, err := run.View(ctx, need)
		if err != nil {
			return err
		}
		if err = os.Setenv("SWARM_DIR", string(view.Store)); err == nil {
			err = local(append([]string{run.ID}, args[min(1, len(args)):]...))
		}
		if errors.Is(err, syscall.EPIPE) {
			err = nil
		}
		return cmp.Or(view.Close(), err)
	})
}

// listsCluster lets ls list a cluster's runs with show.
func listsCluster(cmd *cobra.Command, show func([]store.Entry) error) *cobra.Command {
	return onCluster(cmd, func(ctx context.Context, c *cluster.Cluster, _ []string, _ func([]string) error) error {
		entries, err := c.List(ctx)
		if err != nil {
			return err
		}
		return show(entries)
	})
}

// removesFromCluster lets rm delete a cluster's copy of a run.
func removesFromCluster(cmd *cobra.Command) *cobra.Command {
	return onCluster(cmd, func(ctx context.Context, c *cluster.Cluster, args []string, local func([]string) error) error {
		if args[0] == "" {
			return local(args) // which refuses it
		}
		run, err := c.Find(ctx, args[0])
		if err != nil {
			return err
		}
		lease, err := run.Lease(ctx)
		if err != nil {
			return err
		}
		if lease.Held() {
			return runtime.BadInput(fmt.Errorf("run %s is live; stop it first with: %s", run.ID, text.Command("cancel", run.ID)))
		}
		if err = c.Remove(ctx, run.ID); err == nil {
			fmt.Fprintf(os.Stderr, "deleted %s from %s\n", run.ID, c.URL)
		}
		return err
	})
}
