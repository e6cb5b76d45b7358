package shell

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestBashResults(t *testing.T) {
	r := newRig(t, "")
	r.gives([]string{`{"status":"ok","exit_code":0}` + "\nout\nerr\n"}, "bash", "command", "echo out; echo err >&2")
	if text, ok := r.call("bash", "command", "echo 187.40; exit 3"); ok || !strings.Contains(text, `"exit_code":3}`+"\n187.40") {
		t.Errorf("a failure came back as %v: %s", ok, text)
	}
	r.gives([]string{`"error_type":"timeout"`, "stopped after 100ms"}, "bash", "command", "sleep 100", "timeout_seconds", 0.1)
	r.gives([]string{`"status":"ok"`, "left processes running"}, "bash", "command", "sleep 100 & echo its pipe stays open")
	r.gives([]string{"a\ufffdb"}, "bash", "command", `printf 'a\377b'`)
	r.gives([]string{"\n1\n2\n", "read_result", "\n100000\n"}, "bash", "command", "seq 100000")
	r.gives([]string{`"refused"`, "cancel_background"}, "bash", "command", "false && pkill no-such-program")
	r.gives([]string{`"bad_arguments"`, "limit of 100 KB"}, "background_run", "command", strings.Repeat(": ", 60_000))
}

// lifeline is a pipe that a command's process holds open for as long as it lives.
type lifeline struct {
	*bufio.Reader
	r    *rig
	path string
}

func newLifeline(r *rig) *lifeline {
	path := filepath.Join(r.home, "lifeline")
	r.must(syscall.Mkfifo(path, 0o600))
	r.settings.Write = append(r.settings.Write, path)
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	r.must(err)
	r.t.Cleanup(func() { _ = file.Close() })
	r.must(file.SetReadDeadline(time.Now().Add(time.Minute)))
	return &lifeline{bufio.NewReader(file), r, path}
}

// grandchild is a command that ends once it has one that ignores SIGTERM and, where that can be caught, has left the group.
func (l *lifeline) grandchild() string {
	escape := ""
	if _, err := exec.LookPath("setsid"); err == nil && runtime.GOOS == "linux" {
		escape = "setsid"
	}
	return `read _ < <(` + escape + ` sh -c 'trap "" TERM; exec 3> "$0"; echo up >&3; echo up; sleep 100; :' "` + l.path + `" &)`
}

func (l *lifeline) awaitUp() {
	for _, err := l.Peek(1); err != nil; _, err = l.Peek(1) { // there is no writer yet
		if !errors.Is(err, io.EOF) {
			l.r.must(err)
		}
		time.Sleep(time.Millisecond)
	}
}

func TestNoProcessOutlivesItsCommand(t *testing.T) {
	type ending struct {
		r     *rig
		line  *lifeline
		state string
	}
	var endings []ending
	// All are started before any is awaited, so that their grace periods overlap.
	for _, method := range []string{"namespaces", "landlock", "off"} {
		if _, err := Probe(settingsFor(method)); err != nil {
			continue
		}
		for _, state := range []string{cancelled, timedOut, completed} {
			r := newRig(t, method)
			line := newLifeline(r)
			command := line.grandchild()
			if state != completed {
				command += "; sleep 100"
			}
			r.call("background_run", "command", command)
			line.awaitUp()
			if state == cancelled {
				r.call("cancel_background", "task_id", "bg-1")
			} else if j, err := jobsOf(r.env).find("bg-1"); err == nil && state == timedOut {
				j.stop(timedOut) // as its timer does
			}
			endings = append(endings, ending{r, line, state})
		}
	}
	for _, e := range endings {
		e.r.gives([]string{`"status":"` + e.state}, "check_background", "task_id", "bg-1", "wait_seconds", 60)
		if rest, err := io.ReadAll(e.line); err != nil || string(rest) != "up\n" {
			t.Errorf("%s, %s: the grandchild lives: %q, %v", e.r.method, e.state, rest, err)
		}
	}
}

func TestBackgroundStates(t *testing.T) {
	r := newRig(t, "")
	line := newLifeline(r)
	r.gives([]string{`{"task_id":"bg-1","status":"running"`}, "background_run", "command",
		`trap 'echo asked to stop' TERM; seq 5000; echo up > "`+line.path+`"; while :; do sleep 0.05; done`)
	line.awaitUp()
	for text := ""; !strings.Contains(text, "\n5000\n"); {
		text, _ = r.call("check_background", "task_id", "bg-1", "wait_seconds", 0.01)
	}
	r.gives([]string{`"running"`, "elapsed_s", "remaining_s", "../output/bg-1"}, "check_background", "task_id", "bg-1")
	file, err := r.env.Workspace.Open(t.Context(), "../output/bg-1")
	r.must(errors.Join(err, file.Close()))
	r.gives([]string{`"status":"cancel`}, "cancel_background", "task_id", "bg-1")
	r.gives([]string{`"status":"cancel`}, "cancel_background", "task_id", "bg-1")
	r.gives([]string{`"cancelled"`, "asked to stop"}, "check_background", "task_id", "bg-1", "wait_seconds", 60)
	r.gives([]string{`"not_found"`}, "check_background", "task_id", "bg-0")
	if news := r.env.News(); len(news) != 1 || !strings.Contains(news[0], `"bg-1","status":"cancelled"`) {
		t.Errorf("announced %q", news)
	}

	for state, command := range map[string]string{completed: "true", failed: "exit 4", timedOut: "sleep 100"} {
		r := newRig(t, "")
		r.call("background_run", "command", command, "timeout_seconds", map[string]float64{timedOut: 0.05}[state])
		if text, ok := r.call("check_background", "task_id", "bg-1", "wait_seconds", 60); ok != (state == completed) || !strings.Contains(text, `"status":"`+state) {
			t.Errorf("%s: %v, %s", command, ok, text)
		}
		r.gives([]string{"already ended as " + state}, "cancel_background", "task_id", "bg-1")
	}
}

func TestSettleEndsEveryCommand(t *testing.T) {
	r := newRig(t, "")
	for range maxRunning {
		r.gives([]string{running}, "background_run", "command", "sleep 100")
	}
	r.gives([]string{"too_many"}, "bash", "command", "true")
	started := jobsOf(r.env).byID
	r.env.Settle()
	for id, j := range started {
		if !j.ended() || j.state != cancelled {
			t.Errorf("%s is %s", id, j.state)
		}
	}
}

func TestOutputKeepsItsStartAndItsEnd(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	rapid.Check(t, func(t *rapid.T) {
		file, err := os.Create(path)
		o, whole := &output{file: file, limit: rapid.Int64Range(0, 100_000).Draw(t, "limit")}, []byte{}
		for i, size := range rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 999, 32 << 10, 100_000}), 0, 20).Draw(t, "writes") {
			piece := bytes.Repeat([]byte{'A' + byte(i)}, size)
			whole = append(whole, piece...)
			_, _ = o.Write(piece)
		}
		if err := errors.Join(err, o.close()); err != nil {
			t.Fatal(err)
		}
		kept, _ := os.ReadFile(path)
		if len(whole) <= int(o.limit)+maxTail {
			if !bytes.Equal(kept, whole) {
				t.Fatalf("kept %d of %d bytes", len(kept), len(whole))
			}
		} else if start, rest, _ := bytes.Cut(kept, []byte("\n[")); !bytes.Equal(start, whole[:o.limit]) || !bytes.HasSuffix(rest, append([]byte("kept]\n"), whole[len(whole)-maxTail:]...)) {
			t.Fatalf("the ends of %d bytes are not whole", len(whole))
		}
	})
}

// BenchmarkCommand is a bash call that does nothing. Less "bare", it is what the keeper and the sandbox add.
func BenchmarkCommand(b *testing.B) {
	b.Run("bare", func(b *testing.B) {
		for b.Loop() {
			if err := exec.Command("bash", "-c", ":").Run(); err != nil {
				b.Fatal(err)
			}
		}
	})
	for _, method := range []string{"off", "landlock", "namespaces"} {
		b.Run(method, func(b *testing.B) {
			r := newRig(b, method)
			r.open()
			for b.Loop() {
				r.prints("", ":")
			}
		})
	}
}
