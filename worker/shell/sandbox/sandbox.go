// Package sandbox runs a program so that it reaches only what it is granted,
// and so that none of its processes outlives it, or us.
//
// Each program runs under a keeper: this same binary, started again and taken
// over by this package's init. The keeper shuts the program in, and holds a pipe
// from us. When that pipe closes, however we ended, it kills whatever is left.
package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"

	"swarm/events"
)

// Method is the kernel's means of shutting a program in.
type Method string

// The methods. With Off a program is still kept, but not shut in.
const (
	Off        Method = "off"
	Namespaces Method = "namespaces"
	Landlock   Method = "landlock"
	Seatbelt   Method = "sandbox-exec"
)

// Grace is how long a program has between SIGTERM and SIGKILL.
const Grace = 2 * time.Second

// Spec is a program and all that it may reach.
type Spec struct {
	Method  Method
	Args    []string // the first is the program's absolute path
	Env     []string
	Dir     string
	Grants  []Grant
	Temp    string // also shown as /tmp, where the method can do that
	Network bool
	Input   bool // the program reads Process.Stdin, and not an empty input
	// LandlockABI, if set, holds Landlock to what an older kernel has.
	LandlockABI int
}

// Exit is how a program ended.
type Exit struct {
	Code      int    // 128 plus the number of a signal that ended it
	Leftovers bool   // it left processes running, and they were stopped
	Error     string // why it could not be run
}

// Process is a program under its keeper.
type Process struct {
	Stdin *os.File // if the Spec asks for it; the caller closes it

	keeper *exec.Cmd
	orders io.WriteCloser
	pipes  []*os.File
	copies sync.WaitGroup
	report bytes.Buffer
}

// Start runs a program. Without stderr, both of its streams go to stdout, in order.
// The writers must not fail, and are written to until Wait returns.
func Start(spec Spec, stdout, stderr io.Writer) (*Process, error) {
	self, err := executable()
	if err != nil {
		return nil, err
	}
	p := &Process{keeper: &exec.Cmd{Path: self, Args: []string{keeperName}, Env: []string{}, Dir: "/", SysProcAttr: keeperAttr(spec)}}
	err = p.start(spec.Input, &p.report, stdout, stderr)
	if err != nil {
		p.closePipes()
		_ = p.Stdin.Close() // there may be none
		return nil, err
	}
	_, _ = p.orders.Write(append(events.Encode(spec), '\n')) // Wait tells of a keeper that died
	return p, nil
}

func (p *Process) start(input bool, outputs ...io.Writer) (err error) {
	var end *os.File
	for _, to := range outputs {
		if to != nil {
			var from *os.File
			if from, end, err = os.Pipe(); err != nil {
				return err
			}
			defer end.Close()
			p.pipes = append(p.pipes, from)
			p.copies.Go(func() { drain(to, from) })
		}
		p.keeper.ExtraFiles = append(p.keeper.ExtraFiles, end)
	}
	if input {
		if end, p.Stdin, err = os.Pipe(); err != nil {
			return err
		}
		defer end.Close()
		p.keeper.ExtraFiles = append(p.keeper.ExtraFiles, end)
	}
	if p.orders, err = p.keeper.StdinPipe(); err != nil {
		return err
	}
	return p.keeper.Start()
}

// drain copies until the pipe ends or its deadline comes, and then takes what it still holds.
func drain(to io.Writer, pipe *os.File) {
	defer pipe.Close()
	if _, err := io.Copy(to, pipe); err == nil {
		return
	}
	raw, err := pipe.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) {
		rest := make([]byte, 1<<20) // the most that a pipe holds
		if n, _ := syscall.Read(int(fd), rest); n > 0 {
			_, _ = to.Write(rest[:n])
		}
	})
}

// closePipes does not wait for their end, which a process that got away could put off for ever.
func (p *Process) closePipes() {
	for _, pipe := range p.pipes {
		_ = pipe.SetReadDeadline(time.Now()) // it may be closed already
	}
	p.copies.Wait()
}

// Stop sends SIGTERM to the program's group, and after Grace kills all its processes. It does not wait.
func (p *Process) Stop() {
	_, _ = p.orders.Write([]byte{0}) // it may have ended
}

// Wait returns once every process of the program is gone.
func (p *Process) Wait() (Exit, error) {
	err := p.keeper.Wait()
	p.closePipes()
	var exit Exit
	if events.Decode(p.report.Bytes(), &exit) != nil {
		return exit, fmt.Errorf("the process that watches the command ended first (%w)", err)
	}
	if exit.Error != "" {
		return exit, errors.New(exit.Error)
	}
	return exit, nil
}

// Choose returns the first method under which spec's program runs and
// succeeds. If spec names a method, no other is tried.
func Choose(spec Spec) (Method, error) {
	tried := methods()
	if spec.Method != "" {
		if spec.Method != Off && !slices.Contains(tried, spec.Method) {
			return "", fmt.Errorf("this system has no %s", spec.Method)
		}
		tried = []Method{spec.Method}
	}
	var failures error
	for _, spec.Method = range tried {
		err := try(spec)
		if err == nil {
			return spec.Method, nil
		}
		failures = errors.Join(failures, fmt.Errorf("%s: %w", spec.Method, err))
	}
	return "", failures
}

func try(spec Spec) error {
	p, err := Start(spec, io.Discard, nil)
	if err != nil {
		return err
	}
	exit, err := p.Wait()
	if err == nil && exit.Code != 0 {
		err = fmt.Errorf("%s ended with status %d", spec.Args[0], exit.Code)
	}
	return err
}
