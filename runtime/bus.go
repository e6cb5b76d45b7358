package runtime

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/nats-io/nats.go"

	"swarm/events"
	"swarm/swarm"
	"swarm/swarm/wire"
)

// controlFile tells commands on this machine how to reach a live coordinator's embedded server.
const controlFile = "control.json"

// bus is a coordinator's NATS.
type bus struct {
	link   *wire.Link
	worker *wire.Link // the local worker's connection
	server *embedded  // nil on a cluster
	watch  string
	join   string
}

type contact struct {
	URL       string `json:"url"`
	Token     string `json:"token"`
	ServerKey []byte `json:"server_key,omitzero"` // set if it speaks TLS
}

func (c *coordinator) connect(ctx context.Context, plan *swarm.Plan) (*bus, error) {
	if c.NATS != "" {
		return c.connectCluster(ctx, plan)
	}
	var s *embedded
	var err error
	if dir := filepath.Join(c.scratch(), "nats"); c.Listen == "" {
		s, err = startServer(dir)
	} else {
		s, err = openServer(dir, c.Listen, c.Store)
	}
	if err != nil {
		return nil, err
	}
	b := &bus{server: s, watch: s.watch, join: s.join}
	if c.NoLocalWorker && b.join == "" {
		b.join = "swarm worker --run " + c.id
	}
	nc, err := nats.Connect("", nats.InProcessServer(s), nats.UserInfo(wire.OwnerUser, s.contact.Token), nats.NoCallbacksAfterClientClose())
	if err == nil {
		b.link, err = wire.NewLink(nc)
	}
	if err == nil {
		b.worker, b.link.Near = b.link, c.Listen == ""
		err = errors.Join(b.link.EnsureJobs(ctx), os.WriteFile(filepath.Join(c.dir, controlFile), events.Encode(s.contact), 0o600))
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return b, nil
}

func (b *bus) close() {
	if b.server == nil {
		return // the connection is the cluster's
	}
	_ = b.link.NC.FlushTimeout(time.Second) // so that watchers get the last event
	b.link.NC.Close()
	b.server.close()
}

// Dial connects to o.NATS or, without it, to the NATS of a run that is live on
// this machine. The connection to such a run's embedded server closes when the run ends.
func Dial(ref string, o Options) (*wire.Link, error) {
	if err := o.fill(); err != nil {
		return nil, err
	}
	if o.NATS != "" {
		return wire.Dial(o.NATS, o.Config)
	}
	id, err := o.Store.Find(ref)
	if err == nil && !events.Live(o.Store.Dir(id)) {
		err = fmt.Errorf("run %s is not live", id)
	}
	if err != nil {
		return nil, BadInput(fmt.Errorf("%w\nName a cluster, or a run's --listen address, with --nats URL", err))
	}
	if home, err := readHome(o.Store.Dir(id)); err != nil {
		return nil, err
	} else if home.URL != "" {
		return wire.Dial(home.URL, o.Config)
	}
	nc, err := dialCoordinator(o, id)
	if err != nil {
		return nil, fmt.Errorf("reaching the coordinator of run %s: %w", id, err)
	}
	return wire.NewLink(nc)
}

func dialCoordinator(o Options, id string) (*nats.Conn, error) {
	content, err := os.ReadFile(filepath.Join(o.Store.Dir(id), controlFile))
	if err != nil {
		return nil, err
	}
	var to contact
	if err := events.Decode(content, &to); err != nil {
		return nil, err
	}
	options := []nats.Option{nats.UserInfo(wire.OwnerUser, to.Token), nats.NoReconnect()}
	if to.ServerKey != nil {
		options = append(options, nats.Secure(wire.Pinned(to.ServerKey)))
	}
	return nats.Connect(to.URL, options...)
}
