package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"

	"swarm/cmd/swarm/live"
	"swarm/cmd/swarm/text"
	"swarm/events"
	"swarm/runtime"
	"swarm/swarm"
	"swarm/swarm/wire"
)

// attend shows a run while carry carries it out, then prints its results.
func attend(ctx context.Context, o runtime.Options, asJSON bool, carry func(context.Context, runtime.Options) (*swarm.State, error)) error {
	outliveTerminal()
	show := showLines
	if live.Usable(os.Stderr) {
		show = showLive
	}
	o.Log = diagnostics()
	finish := show(&o)
	state, err := carry(ctx, o)
	finish()
	if err != nil {
		return err
	}
	if asJSON {
		err = printJSON(state.Summary())
	} else {
		err = printResults(state)
	}
	fmt.Fprint(os.Stderr, text.Outcome(state))
	if err != nil {
		return err
	}
	return exitFor(state.Status)
}

// outliveTerminal keeps a closed terminal or pipe from ending work that was left unattended.
func outliveTerminal() { signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGPIPE) }

func banner(b runtime.Begun) string {
	out := fmt.Sprintf("run %s\n", b.RunID)
	if b.Watch != "" {
		out += fmt.Sprintf("watch: %s\n   or: tail -f %s\n", b.Watch, filepath.Join(b.Dir, events.FileName))
	}
	if b.Join != "" {
		out += fmt.Sprintf(" join: %s\n", b.Join)
	}
	return out
}

// showLive sets o to draw the run on the terminal and ask for approvals there,
// until the returned function is called.
func showLive(o *runtime.Options) (finish func()) {
	var following sync.WaitGroup
	o.Attended = live.CanAsk(os.Stdin)
	where := runtime.Options{Store: o.Store, NATS: o.NATS}
	o.Begun = func(b runtime.Begun) {
		fmt.Fprint(os.Stderr, banner(b))
		view := live.Start(os.Stderr, b.Dir)
		if o.Attended {
			view.Ask(os.Stdin, func(task string, approve bool, note string) error {
				order := wire.Control{Action: wire.Reject, Task: task, Note: note}
				if approve {
					order.Action = wire.Approve
				}
				_, err := runtime.Control(context.Background(), b.RunID, order, where)
				return err
			})
		}
		following.Go(func() {
			defer view.Close()
			_ = view.Follow(events.Follow(context.Background(), b.Dir)) // the run itself reports a log that fails
		})
	}
	return following.Wait
}
