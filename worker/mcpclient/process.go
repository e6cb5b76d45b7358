package mcpclient

import (
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"time"

	"swarm/worker/shell/sandbox"
)

// grace is how long a server gets to leave after its input closes.
const grace = time.Second

// process is a server's program. It is not shut in, but its keeper ends all its processes however we end.
type process struct {
	*sandbox.Process
	out    io.Reader
	stderr tail
	exited chan struct{}
	exit   error // set before exited is closed
	stop   func()
}

func startProcess(cmd *exec.Cmd) (_ *process, err error) {
	if _, err := exec.LookPath(cmd.Args[0]); err != nil {
		return nil, err
	}
	out, stdout := io.Pipe()
	p := &process{out: out, exited: make(chan struct{})}
	spec := sandbox.Spec{Method: sandbox.Off, Args: append([]string{cmd.Path}, cmd.Args[1:]...), Env: cmd.Environ(), Dir: cmd.Dir, Input: true}
	if p.Process, err = sandbox.Start(spec, stdout, &p.stderr); err != nil {
		return nil, err
	}
	go func() {
		exit, err := p.Wait()
		if p.exit = err; exit.Code != 0 {
			p.exit = fmt.Errorf("exit status %d", exit.Code)
		}
		close(p.exited)
		_ = stdout.Close()
	}()
	p.stop = sync.OnceFunc(func() {
		go func() { _, _ = io.Copy(io.Discard, out) }() // the session may have stopped reading
		if _ = p.Stdin.Close(); !p.exitsWithin(grace) {
			p.Stop()
		}
		<-p.exited
	})
	return p, nil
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
