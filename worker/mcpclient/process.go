package mcpclient

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

// grace is how long a server gets to leave after its input closes, and again after SIGTERM.
const grace = time.Second

// watchdogScript kills its own process group when its input closes, as it does however we end.
const watchdogScript = `trap '' TERM; read _; kill -s KILL 0`

// process is a server's program, in the process group of a watchdog.
type process struct {
	in     io.WriteCloser
	out    io.ReadCloser
	stderr tail
	exited chan struct{}
	exit   error // set before exited is closed
	stop   func()
}

func startProcess(cmd *exec.Cmd) (*process, error) {
	watchdog := exec.Command("/bin/sh", "-c", watchdogScript)
	watchdog.Env, watchdog.SysProcAttr = []string{}, &syscall.SysProcAttr{Setpgid: true}
	leash, err := watchdog.StdinPipe()
	if err == nil {
		err = watchdog.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("starting its watchdog: %w", err)
	}
	killGroup := func() {
		_ = leash.Close()
		_ = watchdog.Wait() // it is among those killed
	}
	p := &process{exited: make(chan struct{})}
	if err := p.start(cmd, watchdog.Process.Pid); err != nil {
		killGroup()
		return nil, err
	}
	p.stop = sync.OnceFunc(func() {
		if _ = p.in.Close(); !p.exitsWithin(grace) {
			_ = syscall.Kill(-watchdog.Process.Pid, syscall.SIGTERM)
			p.exitsWithin(grace)
		}
		killGroup()
		_ = cmd.Process.Kill() // it may have left the group
		<-p.exited
		_ = p.out.Close()
	})
	go func() {
		<-p.exited
		p.stop() // a child that it left behind would hold its output open
	}()
	return p, nil
}

func (p *process) start(cmd *exec.Cmd, group int) error {
	// Not StdoutPipe, which Wait closes while the last answer may be unread.
	out, theirs, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirs.Close()
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = theirs, &p.stderr, grace/4
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	if p.in, err = cmd.StdinPipe(); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return errors.Join(err, out.Close())
	}
	p.out = out
	go func() {
		p.exit = cmd.Wait()
		close(p.exited)
	}()
	return nil
}

func (p *process) exitsWithin(d time.Duration) bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(d):
		return false
	}
}

// lastWords stops the program and says how it ended.
func (p *process) lastWords() string {
	p.stop()
	var words string
	if p.exit != nil {
		words = "; it ended with " + p.exit.Error()
	}
	if text := strings.TrimSpace(string(p.stderr.kept)); text != "" {
		words += "; it wrote: " + text
	}
	return words
}

// tail keeps the last lines that are written to it. It is read only after the writer has ended.
type tail struct{ kept []byte }

func (t *tail) Write(p []byte) (int, error) {
	const most = 1000
	if t.kept = append(t.kept, p...); len(t.kept) > most {
		// Whole lines only: half a secret could not be recognised and hidden.
		_, lines, _ := strings.Cut(string(t.kept[len(t.kept)-most:]), "\n")
		t.kept = []byte(lines)
	}
	return len(p), nil
}
