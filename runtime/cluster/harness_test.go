package cluster_test

import (
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"swarm/cmd/swarm/swarmtest"
	"swarm/events"
	"swarm/runtime/cluster"
	"swarm/swarm"
	"swarm/swarm/config"
)

type (
	project = swarmtest.Project
	process = swarmtest.Process
	call    = swarmtest.Call
	reply   = swarmtest.Reply
)

func TestMain(m *testing.M) {
	// The tests that connect by themselves must not use the developer's servers or credentials.
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "NATS_") {
			_ = os.Unsetenv(name)
		}
	}
	_ = flag.Set("test.parallel", "6") // they mostly wait for thresholds
	os.Exit(swarmtest.Main(m))
}

// serverBinary is the real nats-server, built from the module that swarm embeds.
var serverBinary = sync.OnceValues(func() (string, error) {
	path := filepath.Join(filepath.Dir(swarmtest.Binary), "nats-server")
	if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", path, "github.com/nats-io/nats-server/v2").CombinedOutput(); err != nil {
		return "", fmt.Errorf("building nats-server: %w\n%s", err, out)
	}
	return path, os.Setenv("XDG_CONFIG_HOME", filepath.Dir(path))
})

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Since(began) > swarmtest.Patience {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

var nextPort atomic.Int64

// freeAddress is below the ports that the system hands out, so that it stays free while its server is down.
func freeAddress() string {
	nextPort.CompareAndSwap(0, 12000+rand.Int64N(18000))
	for {
		if l, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", nextPort.Add(1))); err == nil {
			_ = l.Close()
			return l.Addr().String()
		}
	}
}

// node is a nats-server process.
type node struct {
	t       testing.TB
	address string
	conf    string
	cmd     *exec.Cmd
	log     *swarmtest.Output
}

func (n *node) url() string { return "nats://" + n.address }

func (n *node) start() {
	binary, err := serverBinary()
	check(n.t, err)
	n.cmd, n.log = exec.Command(binary, "-c", n.conf), &swarmtest.Output{}
	n.cmd.Stderr = n.log
	check(n.t, n.cmd.Start())
	eventually(n.t, "nats-server", func() bool { return strings.Contains(n.log.String(), "Server is ready") })
}

func (n *node) kill() {
	_ = n.cmd.Process.Kill()
	_ = n.cmd.Wait()
}

func startNode(t testing.TB, settings string) *node {
	dir := t.TempDir()
	n := &node{t: t, address: freeAddress(), conf: filepath.Join(dir, "nats.conf")}
	check(t, os.WriteFile(n.conf, fmt.Appendf(nil, "listen: %q\njetstream { store_dir: %q }\n%s\n", n.address, dir, settings), 0o600))
	n.start()
	t.Cleanup(n.kill)
	return n
}

// startCluster starts three nodes. They do not tell clients of each other, so a relay cannot be bypassed.
func startCluster(t testing.TB) (nodes []*node, url string) {
	routes := []string{freeAddress(), freeAddress(), freeAddress()}
	var urls []string
	for i, route := range routes {
		n := startNode(t, fmt.Sprintf("server_name: n%d\ncluster { name: test, listen: %q, no_advertise: true, routes: [nats://%s] }", i, route, strings.Join(routes, ", nats://")))
		nodes, urls = append(nodes, n), append(urls, n.url())
	}
	return nodes, strings.Join(urls, ",")
}

func open(t testing.TB, url string) *cluster.Cluster {
	c, err := cluster.Open(url, &config.Config{})
	check(t, err)
	t.Cleanup(c.Close)
	return c
}

// relay is one machine's link to some nodes.
type relay struct {
	url string
	// While down, connections are refused. While deaf, what the servers send is lost.
	down, deaf atomic.Bool
	conns      sync.Map
	carried    atomic.Int64 // bytes, both ways
	in, out    throttle
}

// throttle is one direction of a link, which all its connections share.
type throttle struct {
	mu    sync.Mutex
	rate  int // bytes a second; 0 for no limit
	delay time.Duration
	free  time.Time
}

// slow makes the link carry rate bytes a second each way, each after delay.
func (r *relay) slow(rate int, delay time.Duration) *relay {
	for _, way := range []*throttle{&r.in, &r.out} {
		way.mu.Lock()
		way.rate, way.delay = rate, delay
		way.mu.Unlock()
	}
	return r
}

// admit waits for n bytes to leave, and returns when they arrive.
func (t *throttle) admit(n int) time.Time {
	t.mu.Lock()
	if now := time.Now(); t.free.Before(now) {
		t.free = now
	}
	if t.rate > 0 {
		t.free = t.free.Add(time.Duration(n) * time.Second / time.Duration(t.rate))
	}
	left, arrives := t.free, t.free.Add(t.delay)
	t.mu.Unlock()
	time.Sleep(time.Until(left))
	return arrives
}

func (t *throttle) copy(to io.Writer, from io.Reader) {
	type packet struct {
		data    []byte
		arrives time.Time
	}
	wire := make(chan packet, 256)
	go func() {
		defer close(wire)
		_, _ = io.Copy(writerFunc(func(p []byte) (int, error) {
			wire <- packet{slices.Clone(p), t.admit(len(p))}
			return len(p), nil
		}), from)
	}()
	for p := range wire {
		time.Sleep(time.Until(p.arrives))
		if _, err := to.Write(p.data); err != nil {
			break
		}
	}
	go func() {
		for range wire { // until the caller has closed the connection
			continue
		}
	}()
}

func startRelay(t testing.TB, nodes ...*node) *relay {
	r := &relay{}
	var urls []string
	for _, n := range nodes {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		check(t, err)
		t.Cleanup(func() { _ = l.Close(); r.cut() })
		urls = append(urls, "nats://"+l.Addr().String())
		go func() {
			for client, err := l.Accept(); err == nil; client, err = l.Accept() {
				go r.carry(client, n.address)
			}
		}()
	}
	r.url = strings.Join(urls, ",")
	return r
}

type writerFunc func([]byte) (int, error)

func (w writerFunc) Write(p []byte) (int, error) { return w(p) }

func (r *relay) carry(client net.Conn, address string) {
	defer client.Close()
	r.conns.Store(client, nil)
	defer r.conns.Delete(client)
	if r.down.Load() {
		return
	}
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() {
		r.out.copy(writerFunc(func(p []byte) (int, error) {
			r.carried.Add(int64(len(p)))
			return server.Write(p)
		}), client)
		_ = server.Close()
	}()
	r.in.copy(writerFunc(func(p []byte) (int, error) {
		if r.deaf.Load() {
			return len(p), nil
		}
		r.carried.Add(int64(len(p)))
		return client.Write(p)
	}), server)
}

func (r *relay) cut() {
	r.down.Store(true)
	for conn := range r.conns.Range {
		_ = conn.(net.Conn).Close()
	}
}

func (r *relay) mend() {
	r.deaf.Store(false)
	r.down.Store(false)
}

// says waits for a match on p's stderr, and returns its last group.
func says(t testing.TB, p *process, pattern string) string {
	t.Helper()
	var match []string
	expression := regexp.MustCompile(pattern)
	eventually(t, pattern, func() bool {
		ended := false
		select {
		case <-p.Done():
			ended = true
		default:
		}
		if match = expression.FindStringSubmatch(p.Err.String()); match == nil && ended {
			t.Fatalf("%s ended without saying %s:\n%s", p.Args[1:], pattern, p.Err.String())
		}
		return match != nil
	})
	return match[len(match)-1]
}

// hand is a worker process, on a machine of its own.
type hand struct {
	*process
	id  string
	key string // by which the model knows it
}

var keys atomic.Int64

func startWorker(t testing.TB, m *swarmtest.Model, args ...string) *hand {
	t.Helper()
	return startWorkerIn(swarmtest.NewProject(t).Use(m), args...)
}

func startWorkerIn(p *project, args ...string) *hand {
	p.T.Helper()
	h, machine := &hand{key: fmt.Sprint("key-", keys.Add(1))}, *p
	machine.Env = append(slices.Clone(p.Env), "OPENAI_API_KEY="+h.key, "TMPDIR="+p.T.TempDir())
	h.process = machine.Start(append([]string{"worker"}, args...)...)
	h.id = says(p.T, h.process, `worker (\S+) serves`)
	return h
}

func keyOf(c *call) string { return strings.TrimPrefix(c.Header.Get("Authorization"), "Bearer ") }

func runID(t testing.TB, run *process) string {
	t.Helper()
	return says(t, run, `(?m)^run (\S+)$`)
}

// team is a task file of n independent tasks t0, t1…, whose prompts are their ids.
func team(n int, settings string) string {
	var file strings.Builder
	fmt.Fprintf(&file, "model: openai/fake\n%s\nagents: [{id: a, tools: [write_file, read_file], max_output_tokens: 100, timeout_seconds: 900, idle_timeout_seconds: 900}]\ntasks:\n", settings)
	for i := range n {
		fmt.Fprintf(&file, "  - {id: t%d, agent_id: a, prompt_template: t%d}\n", i, i)
	}
	return file.String()
}

// brisk gives a stale threshold of 2 s.
const brisk = "heartbeat: {interval: 200ms, multiple: 10, min: 2s}"

// noteTaker writes a file, reads it back, and answers with what it read. An interrupted write is made again.
func noteTaker(c *call) reply {
	switch {
	case c.Turn() == 0 || strings.Contains(c.Last(), `"interrupted"`):
		return swarmtest.Tool("write_file", "path", "note.txt", "content", "note of "+c.Prompt())
	case !strings.Contains(c.Last(), "note of "):
		return swarmtest.Tool("read_file", "path", "note.txt")
	}
	return reply{Text: "read: " + c.Last()}
}

// gate holds up the calls of one turn until it is opened.
type gate struct {
	*swarmtest.Model
	reached chan *call
	open    func()
}

func gated(t testing.TB, turn int) *gate {
	opened := make(chan struct{})
	g := &gate{reached: make(chan *call, 1000), open: sync.OnceFunc(func() { close(opened) })}
	g.Model = swarmtest.NewModel(t, func(c *call) reply {
		if c.Turn() == turn {
			g.reached <- c
			select {
			case <-opened:
			case <-c.Context.Done():
			}
		}
		return noteTaker(c)
	})
	return g
}

func receive[T any](t testing.TB, from <-chan T) (got T) {
	t.Helper()
	select {
	case got = <-from:
	case <-time.After(swarmtest.Patience):
		t.Fatal("gave up waiting")
	}
	return got
}

func turnsOf(m *swarmtest.Model) string {
	var turns []int
	for _, c := range m.Calls() {
		turns = append(turns, c.Turn())
	}
	return fmt.Sprint(turns)
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %.2000v, want %.2000v", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func printed[T any](p *project, args ...string) (v T) {
	p.T.Helper()
	check(p.T, events.Decode([]byte(p.Run(0, append(args, "--json")...).Out.String()), &v))
	return v
}

func statusAt(p *project, id, url string) swarm.Status {
	p.T.Helper()
	return printed[swarm.Summary](p, "status", id, "--nats", url).Status
}
