package wire

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/synadia-io/orbit.go/natscontext"

	"swarm/events"
	"swarm/swarm/config"
)

// FromContext in place of a URL means the server that the nats CLI would use.
const FromContext = "context"

// ErrUnreachable is wrapped by the error of a Dial that no server answered.
var ErrUnreachable = errors.New("no server answers there")

// Dial connects to target, which is FromContext or URLs with commas between.
// Credentials come from the URL, else the nats CLI's variables, else its
// context. The connection then outlasts any outage.
func Dial(target string, c *config.Config) (*Link, error) {
	if target == FromContext {
		target = cmp.Or(c.Getenv("NATS_URL"), target)
	}
	link, err := dial(target, c)
	if err == nil {
		return link, nil
	}
	if errors.Is(err, nats.ErrAuthorization) {
		err = fmt.Errorf("%w; set NATS_CREDS, NATS_NKEY, NATS_TOKEN, NATS_USER and NATS_PASSWORD, or NATS_CONTEXT", err)
	} else if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		err = fmt.Errorf("%w; set NATS_CA, or for a run's --listen address set NATS_TOKEN to its join token", err)
	} else if errors.Is(err, nats.ErrNoServers) || os.IsTimeout(err) {
		err = ErrUnreachable
	}
	return nil, fmt.Errorf("connecting to NATS at %s: %w", Public(target), err)
}

func dial(target string, c *config.Config) (*Link, error) {
	options := []nats.Option{
		nats.Name("swarm"), nats.NoCallbacksAfterClientClose(), nats.Timeout(5 * time.Second),
		nats.MaxReconnects(-1), nats.ReconnectWait(200 * time.Millisecond), nats.ReconnectJitter(100*time.Millisecond, 100*time.Millisecond),
		nats.IgnoreAuthErrorAbort(), nats.PingInterval(time.Second), nats.MaxPingsOutstanding(3),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}), // the default prints
	}
	var servers []*url.URL
	var err error
	if target != FromContext {
		if servers, err = parseServers(target); err != nil {
			return nil, err
		}
		options = append(options, func(o *nats.Options) error {
			o.Servers = nil
			for _, server := range servers {
				o.Servers = append(o.Servers, server.String())
			}
			return nil
		})
	}
	own, err := embeddedAccess(servers, c)
	if err == nil && own == nil {
		nc, settings, err := natscontext.Connect(contextName(c), append(options, variables(c)...)...)
		if err != nil {
			return nil, err
		}
		if nc.ConnectedServerName() != EmbeddedName {
			return newClusterLink(nc, settings, c)
		}
		nc.Close()
		// It may have started since we looked for its password.
		if own, _ = embeddedAccess(servers, c); own == nil {
			return nil, errors.New("that is the embedded server of a run that was not opened to you with --listen; in that run's working folder, swarm worker needs no --nats")
		}
	}
	if err != nil {
		return nil, err
	}
	nc, err := nats.Connect("", append(options, own...)...)
	if err != nil {
		return nil, err
	}
	return NewLink(nc)
}

func newClusterLink(nc *nats.Conn, settings natscontext.Settings, c *config.Config) (link *Link, err error) {
	link = &Link{NC: nc, Replicas: 1, up: newWindow(), down: newWindow()}
	if nc.ConnectedClusterName() != "" {
		link.Replicas = 3
	}
	link.Replicas = cmp.Or(c.Cluster.Replicas, link.Replicas)
	switch {
	case settings.JSDomain != "":
		link.JS, err = jetstream.NewWithDomain(nc, settings.JSDomain)
	case settings.JSAPIPrefix != "":
		link.JS, err = jetstream.NewWithAPIPrefix(nc, settings.JSAPIPrefix)
	default:
		link.JS, err = jetstream.New(nc)
	}
	if err != nil {
		nc.Close()
	}
	return link, err
}

// parseServers quotes nothing in its error, since a URL may hold a password.
func parseServers(target string) ([]*url.URL, error) {
	var servers []*url.URL
	for text := range strings.SplitSeq(target, ",") {
		if text = strings.TrimSpace(text); !strings.Contains(text, "://") {
			text = "nats://" + text
		}
		server, err := url.Parse(text)
		// A slash or a comma in a password would turn a part of it into a host's name.
		if err != nil || server.Hostname() == "" || strings.Contains(server.Path+server.RawQuery+server.Fragment, "@") ||
			server.User != nil && len(servers) > 0 && servers[len(servers)-1].User == nil ||
			!slices.Contains([]string{"nats", "tls", "ws", "wss"}, server.Scheme) {
			return nil, errors.New("write it as nats://HOST:PORT or tls://HOST:PORT, with commas between servers and any password percent-encoded")
		}
		servers = append(servers, server)
	}
	return servers, nil
}

// Public is target without its credentials: fit to print and to keep.
func Public(target string) string {
	if target == FromContext {
		return target
	}
	servers, err := parseServers(target)
	if err != nil {
		return "the given URL"
	}
	public := make([]string, len(servers))
	for i, server := range servers {
		public[i] = (&url.URL{Scheme: server.Scheme, Host: server.Host, Path: server.Path}).String()
	}
	return strings.Join(public, ",")
}

// embeddedAccess is how to join a server that swarm run opened, or nil if servers is none.
func embeddedAccess(servers []*url.URL, c *config.Config) ([]nats.Option, error) {
	if token := c.Getenv("NATS_TOKEN"); strings.HasPrefix(token, joinPrefix) {
		join, err := parseJoin(token)
		return []nats.Option{nats.UserInfo(WorkerUser, join.Password), nats.Secure(Pinned(join.ServerKey))}, err
	}
	if len(servers) != 1 || servers[0].User != nil || !IsLoopback(servers[0].Hostname()) {
		return nil, nil
	}
	path, err := passwordFile(servers[0].Hostname(), cmp.Or(servers[0].Port(), "4222"))
	if err != nil || !events.Locked(path) {
		return nil, nil //nolint:nilerr // without a home no server can have left a password
	}
	// Read at each connection, because each coordinator has a password of its own.
	return []nats.Option{nats.SetCustomDialer(whileHeld(path)), nats.UserInfoHandler(func() (string, string) {
		password, _ := os.ReadFile(path)
		return WorkerUser, string(password)
	})}, nil
}

func contextName(c *config.Config) string {
	name := c.Getenv("NATS_CONTEXT")
	if strings.HasSuffix(name, ".json") {
		name, _ = filepath.Abs(name)
	}
	return name
}

// variables gives the options that the nats CLI's variables stand for.
func variables(c *config.Config) []nats.Option {
	env := func(name string) string { return c.Getenv("NATS_" + name) }
	var options []nats.Option
	login := func(option nats.Option) {
		options = append(options, func(o *nats.Options) error { // in place of the context's
			o.User, o.Password, o.Token, o.Nkey, o.UserJWT, o.SignatureCB = "", "", "", "", nil, nil
			return option(o)
		})
	}
	switch {
	case env("USER") != "" && env("PASSWORD") != "":
		login(nats.UserInfo(env("USER"), env("PASSWORD")))
	case env("CREDS") != "":
		login(fromFile("NATS_CREDS", env("CREDS"), func(path string) (nats.Option, error) { return nats.UserCredentials(path), nil }))
	case env("NKEY") != "":
		login(fromFile("NATS_NKEY", env("NKEY"), nats.NkeyOptionFromSeed))
	case env("JWT") != "" && env("SEED") != "":
		login(nats.UserJWTAndSeed(env("JWT"), env("SEED")))
	case env("TOKEN") != "" || env("USER") != "":
		login(nats.Token(cmp.Or(env("TOKEN"), env("USER"))))
	}
	if env("CERT") != "" || env("KEY") != "" {
		options = append(options, fromFile("NATS_KEY", env("KEY"), func(path string) (nats.Option, error) { return nats.ClientCert(env("CERT"), path), nil }))
	}
	if env("CA") != "" {
		options = append(options, nats.RootCAs(env("CA")))
	}
	return options
}

// fromFile does not repeat a path that leads nowhere: it may be the secret itself.
func fromFile(variable, path string, load func(string) (nats.Option, error)) nats.Option {
	return func(o *nats.Options) error {
		if _, err := os.Stat(path); err != nil {
			return fmt.Errorf("%s must name a file: %w", variable, errors.Unwrap(err))
		}
		option, err := load(path)
		if err == nil {
			err = option(o)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", variable, err)
		}
		return nil
	}
}
