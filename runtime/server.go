package runtime

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"swarm/runtime/store"
	"swarm/swarm"
	"swarm/swarm/wire"
)

const (
	watcher = "watcher" // the user that an anonymous client is
	// frozenAfter is how long a client that reads nothing may keep a finished run waiting.
	frozenAfter = 200 * time.Millisecond
)

// embedded is the NATS server in a coordinator's process.
type embedded struct {
	*server.Server
	contact  contact
	watch    string // the commands to print
	join     string
	withdraw func() // the workers' password
}

// address is the value of --listen.
type address struct {
	host, port string
	secure     bool // TLS and the join token, and no anonymous watcher
}

func parseAddress(listen string) (a address, err error) {
	listen, a.secure = strings.CutPrefix(strings.TrimPrefix(listen, "nats://"), "tls://")
	a.host, a.port, err = net.SplitHostPort(listen)
	if _, portErr := strconv.ParseUint(a.port, 10, 16); err != nil || portErr != nil || strings.Contains(a.host, "@") {
		return a, errors.New("--listen takes HOST:PORT, such as 127.0.0.1:4333 for this machine or 0.0.0.0:4333 for others")
	}
	if a.host = cmp.Or(a.host, "0.0.0.0"); a.host == "localhost" {
		a.host = "127.0.0.1"
	}
	a.secure = a.secure || !wire.IsLoopback(a.host)
	return a, nil
}

// serverOptions let anonymous clients read events and do nothing else.
func serverOptions(dir, password string) *server.Options {
	return &server.Options{
		ServerName: wire.EmbeddedName, Host: "127.0.0.1", NoSigs: true, NoLog: true, JetStream: true, StoreDir: dir,
		NoFastProducerStall: true, // a frozen watcher must slow nothing
		NoAuthUser:          watcher,
		Users: []*server.User{{Username: wire.OwnerUser, Password: password}, {Username: watcher, Password: rand.Text(), Permissions: &server.Permissions{
			Publish:   &server.SubjectPermission{Deny: []string{">"}},
			Subscribe: &server.SubjectPermission{Allow: []string{wire.Watchable}},
		}}},
	}
}

// startServer listens on loopback, at the usual port if it is free.
func startServer(dir string) (*embedded, error) {
	e := &embedded{contact: contact{Token: rand.Text()}}
	for _, port := range []int{nats.DefaultPort, server.RANDOM_PORT} {
		options := serverOptions(dir, e.contact.Token)
		options.Port = port
		if started, err := e.start(options); started || err != nil {
			return e, err
		}
	}
	return nil, fmt.Errorf("the embedded NATS server did not start: it needs a port on 127.0.0.1 and room in %s", dir)
}

// openServer listens where the user said, for workers too.
func openServer(dir, listen string, state store.Store) (*embedded, error) {
	at, err := parseAddress(listen)
	if err != nil {
		return nil, BadInput(err)
	}
	// The server does not say why it cannot listen, and port 0 must be known before it starts.
	probe, err := net.Listen("tcp", net.JoinHostPort(at.host, at.port))
	if err != nil {
		return nil, BadInput(fmt.Errorf("--listen: %w", err))
	}
	e := &embedded{contact: contact{Token: rand.Text()}}
	options := serverOptions(dir, e.contact.Token)
	options.Host, options.Port = at.host, probe.Addr().(*net.TCPAddr).Port
	at.port = strconv.Itoa(options.Port)
	if err := errors.Join(e.admitWorkers(options, at, state), probe.Close()); err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	if started, err := e.start(options); !started {
		e.close()
		return nil, cmp.Or(err, fmt.Errorf("the embedded NATS server did not start: it needs port %s and room in %s", at.port, dir))
	}
	return e, nil
}

func (e *embedded) admitWorkers(options *server.Options, at address, state store.Store) (err error) {
	user := &server.User{Username: wire.WorkerUser, Password: rand.Text(), Permissions: &server.Permissions{
		Publish: &server.SubjectPermission{Deny: []string{wire.ControlSubject("*"), wire.Watchable}},
	}}
	if !at.secure {
		options.Users = append(options.Users, user)
		e.join = "swarm worker --nats nats://" + net.JoinHostPort(at.host, at.port)
		e.withdraw, err = wire.LeavePassword(at.host, at.port, user.Password)
		return err
	}
	var join wire.Join
	if join, options.TLSConfig, err = identity(state); err != nil {
		return err
	}
	user.Password, e.contact.ServerKey = join.Password, join.ServerKey
	options.Users, options.NoAuthUser, options.TLSTimeout = []*server.User{options.Users[0], user}, "", 10
	if net.ParseIP(at.host).IsUnspecified() {
		at.host, _ = os.Hostname()
	}
	e.join = fmt.Sprintf("NATS_TOKEN=$(cat %s) swarm worker --nats tls://%s", filepath.Join(string(state), joinTokenFile), net.JoinHostPort(at.host, at.port))
	return nil
}

// start is false, without an error, if the port is taken.
func (e *embedded) start(options *server.Options) (bool, error) {
	s, err := server.NewServer(options)
	if err != nil {
		return false, err
	}
	if s.Start(); s.Addr() == nil {
		s.Shutdown()
		return false, nil
	}
	at := *s.Addr().(*net.TCPAddr)
	if at.IP.IsUnspecified() {
		at.IP = net.IPv4(127, 0, 0, 1)
	}
	e.Server, e.contact.URL = s, "nats://"+at.String()
	switch {
	case options.NoAuthUser == "":
	case e.contact.URL == nats.DefaultURL:
		e.watch = fmt.Sprintf("nats sub '%s'", wire.Watchable)
	default:
		e.watch = fmt.Sprintf("nats -s %s sub '%s'", e.contact.URL, wire.Watchable)
	}
	return true, nil
}

// close lets watchers have the last event. Shutdown would wait ten seconds for
// a frozen one, so then it is left to finish alone.
func (e *embedded) close() {
	if e.withdraw != nil {
		e.withdraw()
	}
	if e.Server == nil {
		return
	}
	switch streams, err := e.Jsz(nil); {
	case !e.delivered():
		_ = e.DisableJetStream() // before its folder is deleted
		go e.Shutdown()
	case err == nil && streams.Streams <= 1 && e.othersGone():
		go e.Shutdown() // it sleeps for 50 ms, with nobody to tell and only the queue, which is in memory
	default:
		e.Shutdown()
	}
}

func (e *embedded) hasOneWorker() bool {
	return e.GlobalAccount().Interest(wire.PoolSubject(swarm.DefaultPool)) <= 1
}

// othersGone reports that no client is connected over the network.
func (e *embedded) othersGone() bool {
	clients, err := e.Connz(nil)
	return err == nil && !slices.ContainsFunc(clients.Conns, func(c *server.ConnInfo) bool { return c.IP != "" })
}

// delivered waits for as long as the clients keep reading what they were sent.
func (e *embedded) delivered() bool {
	least, since := 0, time.Now()
	for ; time.Since(since) < frozenAfter; time.Sleep(time.Millisecond) {
		clients, err := e.Connz(nil)
		if err != nil {
			return true
		}
		pending := 0
		for _, client := range clients.Conns {
			pending += client.Pending
		}
		if pending == 0 {
			return true
		} else if least == 0 || pending < least {
			least, since = pending, time.Now()
		}
	}
	return false
}
