package cluster_test

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"swarm/cmd/swarm/swarmtest"
	"swarm/events"
	"swarm/swarm/wire"
)

// watched is a run on its embedded server, waiting in its first model call.
type watched struct {
	*project
	model   *gate
	run     *process
	command string // as printed
	url     string
}

func startWatched(t testing.TB, tasks int) *watched {
	w := &watched{model: gated(t, 0), url: nats.DefaultURL}
	w.project = swarmtest.NewProject(t, "task.yaml", team(tasks, "")).Use(w.model.Model)
	w.run = w.Start("run", "task.yaml")
	w.command = says(t, w.run, "watch: (nats .*)\n")
	if words := strings.Fields(w.command); words[1] == "-s" {
		w.url = words[2]
	}
	receive(t, w.model.reached)
	return w
}

// sawAll requires the log's events, without their bodies, from the first that was seen to the last.
func (w *watched) sawAll(seen []string) {
	w.T.Helper()
	log := w.Events("")
	if len(seen) < 8 || len(seen) > len(log) {
		w.T.Fatalf("saw %d of %d events", len(seen), len(log))
	}
	for i, e := range log[len(log)-len(seen):] {
		e.Body = nil
		equal(w.T, "event", seen[i], string(events.Encode(e)))
	}
}

func TestAnAnonymousWatcherOnlyWatches(t *testing.T) {
	t.Parallel()
	w, closed := startWatched(t, 20), make(chan struct{})
	nc := must(nats.Connect(w.url, nats.NoReconnect(), nats.ClosedHandler(func(*nats.Conn) { close(closed) }), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})))
	defer nc.Close()
	messages := make(chan *nats.Msg, 100_000)
	must(nc.ChanSubscribe(wire.Watchable, messages))
	denied := func(subject string, err error) {
		check(t, errors.Join(err, nc.Flush()))
		swarmtest.Contains(t, fmt.Sprint(nc.LastError()), "Permissions Violation", `"`+subject+`"`)
	}
	for _, subject := range []string{">", wire.JobSubject("*"), "_swarm.>", "_INBOX.>", "$O.>"} {
		_, err := nc.ChanSubscribe(subject, messages)
		denied(subject, err)
	}
	id := runID(t, w.run)
	for _, subject := range []string{wire.EventSubject(id, events.RunCompleted), wire.ControlSubject(id), wire.JobSubject("default"), "$JS.API.CONSUMER.MSG.NEXT.SWARM_JOBS.pool-default"} {
		denied(subject, nc.Publish(subject, events.Encode(wire.Control{Action: wire.Cancel})))
	}
	w.model.open()
	w.run.Exits(0)
	receive(t, closed)
	var seen []string
	for len(messages) > 0 {
		seen = append(seen, string((<-messages).Data))
	}
	w.sawAll(seen)
}

func TestTheNATSCLIWatches(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("nats"); err != nil {
		t.Skip("needs the nats CLI: go install github.com/nats-io/natscli/nats@v0.5.0")
	}
	w := startWatched(t, 3)
	var out swarmtest.Output
	watcher := exec.Command("sh", "-c", "exec "+w.command)
	watcher.Env, watcher.Stdout, watcher.Stderr = w.Env, &out, &out
	check(t, watcher.Start())
	stop := func() { _, _ = watcher.Process.Kill(), watcher.Wait() }
	defer stop()
	eventually(t, "a heartbeat", func() bool { return strings.Contains(out.String(), "heartbeat") })
	w.model.open()
	eventually(t, "the last event", func() bool { return strings.Contains(out.String(), `"type":"run_completed"`) })
	stop() // before it reconnects to whoever has the port next
	w.run.Exits(0)
	var seen []string
	for line := range strings.Lines(out.String()) {
		if strings.Contains(line, `"run_id":"`+runID(t, w.run)) {
			seen = append(seen, strings.TrimSpace(line))
		}
	}
	w.sawAll(seen)
}

// freeze subscribes many times over and reads no more, so that its buffers soon fill.
func freeze(t testing.TB, url string) {
	conn := must(net.Dial("tcp", strings.TrimPrefix(url, "nats://")))
	t.Cleanup(func() { _ = conn.Close() })
	check(t, conn.(*net.TCPConn).SetReadBuffer(4096))
	hello := "CONNECT {\"verbose\":false}\r\n"
	for i := range 100 {
		hello += fmt.Sprintf("SUB %s %d\r\n", wire.Watchable, i)
	}
	must(conn.Write([]byte(hello + "PING\r\n")))
	for lines := bufio.NewReader(conn); must(lines.ReadString('\n')) != "PONG\r\n"; {
		continue
	}
}

// The server gives a frozen client ten seconds. BenchmarkFrozenWatcher has the real cost.
func TestAFrozenWatcherIsNotWaitedFor(t *testing.T) {
	t.Parallel()
	w := startWatched(t, 80)
	freeze(t, w.url)
	w.model.open()
	w.run.Exits(0)
	if waited := time.Since(w.Await(events.RunCompleted, "").Timestamp); waited > 6*time.Second {
		t.Errorf("the process ended %s after the run", waited)
	}
}

func TestATakenPortFallsBack(t *testing.T) {
	t.Parallel()
	var usual net.Listener
	for began := time.Now(); usual == nil; time.Sleep(time.Millisecond) {
		if usual, _ = net.Listen("tcp", "127.0.0.1:4222"); usual == nil && time.Since(began) > 3*time.Second {
			t.Skip("another program has port 4222, and may free it at any time")
		}
	}
	w := startWatched(t, 1)
	check(t, usual.Close())
	if w.url == nats.DefaultURL {
		t.Fatalf("it printed %s", w.command)
	}
	nc := must(nats.Connect(w.url, nats.NoReconnect()))
	defer nc.Close()
	swarmtest.Contains(t, must(must(nc.SubscribeSync(wire.Watchable)).NextMsg(swarmtest.Patience)).Subject, runID(t, w.run))
}
