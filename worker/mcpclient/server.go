package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"swarm/swarm/config"
	"swarm/worker/remote"
)

const (
	// startTimeout leaves time for npx or uvx to download a server.
	startTimeout = time.Minute
	// retryAfter keeps a broken server from being started again for each tool and task.
	retryAfter      = 30 * time.Second
	maxMessageBytes = 64 << 20
	maxTools        = 10_000
	// inherited is what launchers such as npx and uvx need of our environment. None holds a secret.
	inherited = "PATH HOME USER LOGNAME SHELL TMPDIR LANG LC_ALL TZ"
)

// server is one entry of mcp_servers. It connects on first use, and again after its connection has ended.
type server struct {
	config.MCPServer
	name    string
	set     *Servers
	secrets remote.Secrets

	calls  sync.Map // the contexts of calls in flight, by progress token
	tokens atomic.Int64
	listed atomic.Pointer[[]*mcp.Tool]

	mu       sync.Mutex
	link     *link
	failure  error
	failedAt time.Time
}

// link is one connection.
type link struct {
	*mcp.ClientSession
	process *process // nil over HTTP
	ended   atomic.Bool
}

func (l *link) close() {
	if l.process != nil {
		l.process.stop()
	}
	if l.ClientSession != nil {
		_ = l.Close() // nothing more is wanted of it
	}
}

// tools starts the server only if it has never answered. One that has since died
// fails the calls made to it, which an agent can work around, and not whole jobs.
func (s *server) tools(ctx context.Context) ([]*mcp.Tool, error) {
	if s.listed.Load() == nil {
		if _, err := s.connect(ctx); err != nil {
			return nil, err
		}
	}
	return *s.listed.Load(), nil
}

func (s *server) connect(ctx context.Context) (*link, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.set.closed.Err() != nil:
		return nil, s.explain("is closed", s.set.closed.Err(), nil)
	case s.link != nil && !s.link.ended.Load():
		return s.link, nil
	case s.failure != nil && time.Since(s.failedAt) < retryAfter:
		return nil, s.failure
	case s.link != nil:
		s.link.close()
		s.link = nil
	}
	starting, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	defer context.AfterFunc(s.set.closed, cancel)()
	l := &link{}
	if err := s.open(starting, l); err != nil {
		if errors.Is(err, context.DeadlineExceeded) {
			err = fmt.Errorf("it gave no answer within %s", startTimeout)
		} else if l.process != nil && strings.Contains(err.Error(), "invalid character") { // the SDK keeps only the text
			err = fmt.Errorf("its stdout must carry only MCP, so banners and logs belong on stderr (%w)", err)
		}
		err = s.explain("did not start", err, l.process)
		if l.close(); ctx.Err() == nil {
			s.failure, s.failedAt = err, time.Now()
		}
		return nil, err
	}
	go func() {
		_ = l.Wait() // a call that it fails says why
		l.ended.Store(true)
	}()
	s.link = l
	return l, nil
}

func (s *server) open(ctx context.Context, l *link) (err error) {
	var transport mcp.Transport
	if s.URL != "" {
		transport, err = s.overHTTP()
	} else {
		transport, err = s.overStdio(l)
	}
	if err != nil {
		return err
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "swarm", Version: "1"}, &mcp.ClientOptions{
		Capabilities: &mcp.ClientCapabilities{}, ProgressNotificationHandler: s.onProgress,
	})
	if l.ClientSession, err = client.Connect(ctx, transport, nil); err != nil {
		return err
	}
	var tools []*mcp.Tool
	for t, err := range l.Tools(ctx, nil) {
		if err != nil {
			return err
		}
		if tools = append(tools, t); len(tools) > maxTools {
			return fmt.Errorf("it lists more than the limit of %d tools", maxTools)
		}
	}
	s.listed.Store(&tools)
	return nil
}

func (s *server) overStdio(l *link) (mcp.Transport, error) {
	c, program := s.set.config, s.Command
	if strings.Contains(program, "/") {
		program, _ = filepath.Abs(c.FromFile(program))
	}
	cmd := exec.Command(program, s.Args...)
	cmd.Dir, _ = filepath.Abs(c.FromFile("."))
	cmd.Env = []string{}                             // nil would mean all of ours
	for name := range strings.FieldsSeq(inherited) { // of two values for a name, the later counts
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	for name, value := range s.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	for _, name := range s.PassEnv {
		value, err := s.getenv(name)
		if err != nil {
			return nil, err
		}
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	var err error
	if l.process, err = startProcess(cmd); err != nil {
		return nil, err
	}
	return &mcp.IOTransport{Reader: io.NopCloser(l.process.out), Writer: l.process.Stdin, MaxLineLength: maxMessageBytes}, nil
}

func (s *server) overHTTP() (mcp.Transport, error) {
	header := headers{}
	for name, variable := range s.HeaderEnv {
		value, err := s.getenv(variable)
		if err != nil {
			return nil, err
		}
		header[name] = value
	}
	if s.KeyEnv != "" {
		key, err := s.getenv(s.KeyEnv)
		if err != nil {
			return nil, err
		}
		header["Authorization"] = "Bearer " + key
	}
	client := &http.Client{Transport: header, CheckRedirect: remote.SameOrigin}
	return &mcp.StreamableClientTransport{Endpoint: s.URL, HTTPClient: client, DisableStandaloneSSE: true, MaxEventSize: maxMessageBytes}, nil
}

// headers adds itself to each request. It also bounds the reply, which the SDK does only for a stream of events.
type headers map[string]string

func (h headers) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	for name, value := range h {
		req.Header.Set(name, value)
	}
	res, err := http.DefaultTransport.RoundTrip(req)
	if err == nil {
		res.Body = http.MaxBytesReader(nil, res.Body, maxMessageBytes)
	}
	return res, err
}

func (s *server) getenv(name string) (string, error) {
	if s.set.isOurKey(name) {
		return "", fmt.Errorf("%s is one of swarm's own keys, which no server gets; give the server a key of its own", name)
	}
	value := s.set.config.Getenv(name)
	if value == "" {
		return "", fmt.Errorf("it needs %s, in the environment or in .env", name)
	}
	return value, nil
}

// explain names the server as the cause of err, with what its program last wrote.
func (s *server) explain(what string, err error, p *process) error {
	text := fmt.Sprintf("MCP server %s %s: %v", s.name, what, err)
	if p != nil {
		text += p.lastWords()
	}
	return errors.New(s.secrets.FromError(text))
}

// secretsOf is what a server is given, and may repeat in an error or a result.
func secretsOf(c *config.Config, s config.MCPServer) (secrets remote.Secrets) {
	if u, err := url.Parse(s.URL); err == nil {
		secrets = remote.SecretsOf("", u)
		secrets.HideKeysInPath(u)
	}
	const shortest = 8 // a shorter value is a setting, and would match by chance
	for _, name := range slices.Concat(s.PassEnv, slices.Collect(maps.Values(s.HeaderEnv)), []string{s.KeyEnv}) {
		if value := c.Getenv(name); len(value) >= shortest && !filepath.IsAbs(value) {
			secrets.Hide(value, "$"+name)
		}
	}
	return secrets
}

func (s *server) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link != nil {
		s.link.close()
	}
}
