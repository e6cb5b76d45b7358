package main

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"swarm/cmd/swarm/text"
	"swarm/runtime"
	"swarm/runtime/store"
	"swarm/worker"
	"swarm/worker/shell"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "doctor", Short: "Say what is set up and what is not; calls no model", Args: cobra.NoArgs,
		Example: "  swarm doctor\n  swarm doctor --model anthropic/claude-sonnet-4-5",
	}
	model := cmd.Flags().String("model", "", "check this `provider/name` in place of the default")
	cmd.RunE = func(*cobra.Command, []string) error {
		var d diagnosis
		fmt.Println("swarm", version())
		var o runtime.Options
		kit, err := o.Kit()
		if err != nil {
			d.need("settings", "", err)
			return d.exit
		}
		defer kit.Close()
		d.need("settings", cmp.Or(kit.Config.Path, "no swarm.yaml; defaults apply"), nil)
		d.model(kit, cmp.Or(*model, kit.Config.DefaultModel()))
		d.need("state", string(o.Store), writable(o.Store))
		sandbox, err := shell.Probe(kit.Config)
		d.want("sandbox", sandbox, err)
		d.want("port", fmt.Sprintf("%d is free, so a plain nats sub 'swarm.>' will see a run", nats.DefaultPort), portFree())
		if kit.Config.MarketSources().SEC.UserAgent == "" {
			d.want("SEC", "", errors.New(`filings and statements need SEC_USER_AGENT="Name email"`))
		}
		return d.exit
	}
	return cmd
}

// diagnosis prints findings, and remembers whether any keeps every run from starting.
type diagnosis struct{ exit error }

func (d *diagnosis) need(topic, fine string, err error) {
	if d.say("FAIL", topic, fine, err); err != nil {
		d.exit = exitStatus(exitFailed)
	}
}

func (d *diagnosis) want(topic, fine string, err error) { d.say("note", topic, fine, err) }

func (d *diagnosis) say(bad, topic, fine string, err error) {
	mark := "ok"
	if err != nil {
		mark, fine = bad, err.Error()
	}
	fmt.Printf("%-4s  %-8s  %s\n", mark, topic, text.Safe(fine))
}

func (d *diagnosis) model(kit *worker.Kit, name string) {
	if name == "" {
		d.need("model", "", errors.New("none is set; export SWARM_MODEL=provider/name, such as openai/gpt-5"))
		return
	}
	endpoint, err := kit.Models.Endpoint(name)
	if d.need("model", strings.TrimSuffix(name+" at "+endpoint.URL, " at "), err); err != nil {
		return
	}
	key := "none is needed"
	if endpoint.KeySet {
		key = endpoint.KeyEnv + " is set; it has not been tried"
	}
	_, err = kit.Models.Get(name)
	d.need("key", key, err)
	if context, price := kit.Models.Facts(name); price == nil {
		d.want("price", "", fmt.Errorf("unknown, so dollar budgets are refused; set it under models: in swarm.yaml. Context: %d tokens", context))
	} else {
		d.want("price", fmt.Sprintf("up to $%g in and $%g out per million tokens; context of %d tokens", price.Input, price.Output, context), nil)
	}
}

// writable tries the state folder, or the nearest folder above it that exists.
func writable(s store.Store) error {
	dir := string(s)
	for _, err := os.Stat(dir); errors.Is(err, os.ErrNotExist) && dir != filepath.Dir(dir); _, err = os.Stat(dir) {
		dir = filepath.Dir(dir)
	}
	probe, err := os.CreateTemp(dir, ".doctor-")
	if err != nil {
		return fmt.Errorf("%w; SWARM_DIR moves the state folder", err)
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

func portFree() error {
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", nats.DefaultPort))
	if err != nil {
		return fmt.Errorf("%d is taken; a run will use a free port and print how to watch it", nats.DefaultPort)
	}
	return listener.Close()
}
