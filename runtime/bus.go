package runtime

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"swarm/events"
	"swarm/swarm/wire"
)

const (
	// controlFile tells commands on this machine how to reach a live coordinator.
	controlFile = "control.json"
	member      = "swarm" // the embedded server's one user with rights
	watcher     = "watcher"
)

// bus is a coordinator's NATS.
type bus struct {
	link   *wire.Link
	worker *wire.Link // the local worker's connection
	server *server.Server
	watch  string
}

type contact struct {
	URL   string `json:"url"`
	Token string `json:"token"`
}

func (c *coordinator) connect(ctx context.Context) (*bus, error) {
	token := rand.Text()
	s, err := startServer(filepath.Join(c.scratch(), "nats"), token)
	if err != nil {
		return nil, err
	}
	b := &bus{server: s, watch: fmt.Sprintf("nats sub '%s'", wire.Watchable)}
	if s.Addr().(*net.TCPAddr).Port != nats.DefaultPort {
		b.watch = fmt.Sprintf("nats -s %s sub '%s'", s.ClientURL(), wire.Watchable)
	}
	nc, err := nats.Connect("", nats.InProcessServer(s), nats.UserInfo(member, token), nats.NoCallbacksAfterClientClose())
	if err == nil {
		b.link, err = wire.NewLink(nc)
	}
	if err == nil {
		b.worker = b.link
		err = errors.Join(b.link.EnsureJobs(ctx), os.WriteFile(filepath.Join(c.dir, controlFile), events.Encode(contact{s.ClientURL(), token}), 0o600))
	}
	if err != nil {
		s.Shutdown()
		return nil, err
	}
	return b, nil
}

// startServer listens on loopback, at the usual port if it is free. Anonymous
// clients can read events and do nothing else.
func startServer(dir, token string) (*server.Server, error) {
	for _, port := range []int{nats.DefaultPort, server.RANDOM_PORT} {
		s, err := server.NewServer(&server.Options{
			Host: "127.0.0.1", Port: port, NoSigs: true, NoLog: true, JetStream: true, StoreDir: dir,
			NoFastProducerStall: true, // a frozen watcher must slow nothing
			NoAuthUser:          watcher,
			Users: []*server.User{{Username: member, Password: token}, {Username: watcher, Password: rand.Text(), Permissions: &server.Permissions{
				Publish:   &server.SubjectPermission{Deny: []string{">"}},
				Subscribe: &server.SubjectPermission{Allow: []string{wire.Watchable}},
			}}},
		})
		if err != nil {
			return nil, err
		}
		if s.Start(); s.Addr() != nil {
			return s, nil
		}
		s.Shutdown()
	}
	return nil, fmt.Errorf("the embedded NATS server did not start: it needs a port on 127.0.0.1 and room in %s", dir)
}

func (b *bus) close() {
	_ = b.link.NC.FlushTimeout(time.Second) // so that watchers get the last event
	b.link.NC.Close()
	b.server.Shutdown()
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
	return nats.Connect(to.URL, nats.UserInfo(member, to.Token), nats.NoReconnect())
}
