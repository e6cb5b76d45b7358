package sandbox

import (
	"bufio"
	"errors"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"swarm/events"
)

// keeperName leaves out "swarm", so that killing swarm by name spares those who clean up after it.
const keeperName = "command-keeper"

// A keeper's descriptors. Its orders come on stdin: a Spec, then any byte to stop.
const (
	reportFD = 3 + iota
	stdoutFD
	stderrFD
	stdinFD
)

// linger lets the tail of a pipeline such as >(tee log) finish after its shell.
const linger = 200 * time.Millisecond

// init, and not main, so that any program that embeds the runtime can be a keeper.
func init() {
	if len(os.Args) != 1 || os.Args[0] != keeperName {
		return
	}
	exit, err := keep()
	if err != nil {
		exit.Error = err.Error()
	}
	_, _ = syscall.Write(reportFD, events.Encode(exit)) // swarm may be gone
	syscall.Exit(0)
}

type keeper struct {
	pid   int // of the program, and so of its group
	exit  Exit
	ended bool
}

func keep() (Exit, error) {
	orders := bufio.NewReader(os.Stdin)
	var spec Spec
	line, err := orders.ReadBytes('\n')
	if err := errors.Join(err, events.Decode(line, &spec), withholdFiles()); err != nil {
		return Exit{}, err
	}
	// A signal meant for us, such as at shutdown, is an order to stop.
	child, stop, orphaned := make(chan os.Signal, 1), make(chan os.Signal, 1), make(chan struct{})
	signal.Notify(child, syscall.SIGCHLD)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT)
	go func() {
		defer close(orphaned)
		for _, err := orders.ReadByte(); err == nil; _, err = orders.ReadByte() {
			stop <- syscall.SIGTERM
		}
	}()
	k := &keeper{}
	if k.pid, err = launch(spec); err != nil {
		return Exit{}, err
	}
	k.watch(child, stop, orphaned)
	k.killAll()
	return k.exit, nil
}

// withholdFiles keeps from the program every descriptor that we have, those that swarm inherited too.
func withholdFiles() error {
	dir, err := os.Open("/dev/fd")
	if err != nil {
		return err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(-1)
	for _, name := range names {
		if fd, err := strconv.Atoi(name); err == nil {
			syscall.CloseOnExec(fd)
		}
	}
	return err
}

// spawn starts args in a session of their own, which has no terminal.
func spawn(spec Spec, args []string, more ...uintptr) (int, error) {
	null, err := os.Open(os.DevNull)
	if err != nil {
		return 0, err
	}
	defer null.Close()
	stdin := null.Fd()
	if spec.Input {
		stdin = stdinFD
	}
	pid, err := syscall.ForkExec(args[0], args, &syscall.ProcAttr{
		Dir: spec.Dir, Env: spec.Env, Files: append([]uintptr{stdin, stdoutFD, stderrFD}, more...),
		Sys: &syscall.SysProcAttr{Setsid: true},
	})
	return pid, os.NewSyscallError("starting "+args[0]+" in "+spec.Dir, err)
}

// watch returns when no process is left, or when it is time to kill them.
func (k *keeper) watch(child, stop <-chan os.Signal, orphaned <-chan struct{}) {
	var lingered, graceOver <-chan time.Time
	terminate := func() {
		if graceOver == nil {
			_ = syscall.Kill(-k.pid, syscall.SIGTERM) // the group may be empty
			graceOver = time.After(Grace)
		}
	}
	for k.reap() {
		if k.ended && lingered == nil {
			lingered = time.After(linger)
		}
		select {
		case <-child:
		case <-lingered:
			k.exit.Leftovers = graceOver == nil
			terminate()
		case <-stop:
			terminate()
		case <-graceOver:
			return
		case <-orphaned:
			return
		}
	}
}

// reap collects the children that have ended, and reports whether any are left.
func (k *keeper) reap() bool {
	for {
		var status syscall.WaitStatus
		switch pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil); {
		case errors.Is(err, syscall.ECHILD):
			return false
		case pid == 0:
			return true
		case pid == k.pid && !k.ended:
			k.ended, k.exit.Code = true, status.ExitStatus()
			if status.Signaled() {
				k.exit.Code = 128 + int(status.Signal())
			}
		}
	}
}

// killAll goes down the tree a generation at a time, as each one's orphans
// come to us. Only we reap them, so none of these ids can be another's by now.
func (k *keeper) killAll() {
	if !adoptsOrphans || k.reap() {
		_ = syscall.Kill(-k.pid, syscall.SIGKILL)
	}
	// Some cannot be killed: one stuck on a dead disk or, with the sandbox off, one under sudo.
	for giveUp := time.Now().Add(5 * Grace); k.reap() && time.Now().Before(giveUp); time.Sleep(time.Millisecond) {
		for _, pid := range children() {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}
