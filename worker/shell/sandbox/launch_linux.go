package sandbox

import (
	"bytes"
	"errors"
	"os"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// adoptsOrphans says that every process of the program ends up as the keeper's child.
const adoptsOrphans = true

func methods() []Method { return []Method{Namespaces, Landlock} }

// executable still works after the binary has been replaced or deleted.
func executable() (string, error) { return "/proc/self/exe", nil }

func keeperAttr(spec Spec) *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Setsid: true}
	if spec.Method != Namespaces {
		return attr
	}
	attr.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID
	if !spec.Network {
		attr.Cloneflags |= unix.CLONE_NEWNET
	}
	attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
	attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
	attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN}
	return attr
}

func launch(spec Spec) (int, error) {
	// Not dumpable: the program cannot trace us, or open our pipes through /proc.
	if err := errors.Join(unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0), unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)); err != nil {
		return 0, err
	}
	switch spec.Method {
	case Off:
		return spawn(spec, spec.Args)
	case Namespaces:
		if err := enterRoot(spec); err != nil {
			return 0, err
		}
		return spawnBound(spec, spec.Args, func() error { return filterCalls(spec.Network, true) })
	default:
		return launchLandlocked(spec)
	}
}

// launchLandlocked holds the program at a gate until the thread that started
// it is gone. The two share a Landlock domain, so it could kill us through that thread.
func launchLandlocked(spec Spec) (int, error) {
	gate, latch, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer gate.Close()
	defer latch.Close()
	var thread int
	pid, err := spawnBound(spec, append([]string{"/bin/sh", "-c", `read _ <&3; exec "$@" 3<&-`, "sh"}, spec.Args...), func() error {
		thread = unix.Gettid()
		return landlock(spec)
	}, gate.Fd())
	for err == nil && unix.Tgkill(os.Getpid(), thread, 0) == nil {
		time.Sleep(20 * time.Microsecond)
	}
	return pid, err
}

// spawnBound starts the program from a thread that has given up all privilege,
// and whatever bind takes. The program inherits that; our other threads stay free.
func spawnBound(spec Spec, args []string, bind func() error, more ...uintptr) (pid int, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err = dropPrivilege(); err == nil {
			err = bind()
		}
		if err == nil {
			pid, err = spawn(spec, args, more...)
		}
	}()
	<-done
	return pid, err
}

// dropPrivilege takes the calling goroutine's thread for good, so that the thread ends with it.
func dropPrivilege() error {
	runtime.LockOSThread()
	var none [2]unix.CapUserData
	return errors.Join(unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]))
}

func children() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	self := strconv.Itoa(os.Getpid())
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat") // pid (name) state parent ...
		if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > 1 && string(fields[1]) == self {
			pids = append(pids, pid)
		}
	}
	return pids
}
