package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Landlock does not cover a file's mode, owner, times or attributes. So seccomp hands the calls that
// change the first three to the keeper, which makes the change itself if the file may be written.
// It never lets the program's own call go on: the path could lead elsewhere by then.

// target says how a call names its file.
type target int

const (
	byFD   target = iota // (fd, …)
	byPath               // (path, …)
	byLink               // (path, …), and a last link is not followed
	byBoth               // (fd, path, …)
)

// change is a call that the keeper makes for the program.
type change struct {
	target target
	flags  int // which argument has the AT_ flags, if any does
	// apply gets the arguments that follow the file's.
	apply func(file string, args []uint64, memory *os.File) error
}

func setMode(file string, args []uint64, _ *os.File) error { return unix.Chmod(file, uint32(args[0])) }

func setOwner(file string, args []uint64, _ *os.File) error {
	return unix.Chown(file, int(int32(args[0])), int(int32(args[1])))
}

func setTimes(file string, args []uint64, memory *os.File) error {
	times := [2]unix.Timespec{{Nsec: unix.UTIME_NOW}, {Nsec: unix.UTIME_NOW}}
	if args[0] != 0 {
		if _, err := memory.ReadAt(unsafe.Slice((*byte)(unsafe.Pointer(&times)), unsafe.Sizeof(times)), int64(args[0])); err != nil {
			return unix.EFAULT
		}
	}
	return unix.UtimesNanoAt(unix.AT_FDCWD, file, times[:], 0)
}

// changes are by call number.
func changes() map[uint32]change {
	calls := map[uint32]change{
		unix.SYS_FCHMOD: {byFD, 0, setMode}, unix.SYS_FCHMODAT: {byBoth, 0, setMode}, unix.SYS_FCHMODAT2: {byBoth, 3, setMode},
		unix.SYS_FCHOWN: {byFD, 0, setOwner}, unix.SYS_FCHOWNAT: {byBoth, 4, setOwner}, unix.SYS_UTIMENSAT: {byBoth, 3, setTimes},
	}
	if runtime.GOARCH == "amd64" {
		const chmod, chown, lchown = 90, 92, 94
		calls[chmod], calls[chown], calls[lchown] = change{byPath, 0, setMode}, change{byPath, 0, setOwner}, change{byLink, 0, setOwner}
	}
	return calls
}

// guardMetadata binds the calling thread, and starts the one that answers for it.
func guardMetadata(grants []Grant) error {
	calls, f := changes(), filter{load(atNumber)} // filterCalls refuses other numberings
	f.always(unix.SECCOMP_RET_USER_NOTIF, slices.Collect(maps.Keys(calls))...)
	// Programs take these to mean a file system without extended attributes and flags, and carry on.
	f.always(unsupported, unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR, unix.SYS_REMOVEXATTR, unix.SYS_LREMOVEXATTR, unix.SYS_FREMOVEXATTR)
	const ioctlFamily, btrfs, f2fs = 0xff00, 0x94, 0xf5
	f.when(unsupported, unix.SYS_IOCTL, 1, ioctlFamily, 'f'<<8, 'v'<<8, 'X'<<8, 'r'<<8, btrfs<<8, f2fs<<8)
	f.always(absent, unix.SYS_SETXATTRAT, unix.SYS_REMOVEXATTRAT, unix.SYS_FILE_SETATTR)
	if runtime.GOARCH == "amd64" {
		const utime, utimes, futimesat = 132, 235, 261 // C libraries use utimensat for them
		f.always(absent, utime, utimes, futimesat)
	}
	// Once the keeper is gone, a listener of the program's own could let the calls through.
	f.when(denied, unix.SYS_SECCOMP, 1, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)
	listener, err := f.install(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if err != nil {
		return fmt.Errorf("watching changes to files' modes and times: %w", err)
	}
	go answer(listener, calls, grants)
	return nil
}

// notice is struct seccomp_notif, and verdict struct seccomp_notif_resp.
type (
	notice struct {
		id        uint64
		thread, _ uint32
		number, _ uint32
		_         uint64
		args      [6]uint64
	}
	verdict struct {
		id       uint64
		_        int64
		errno, _ int32
	}
)

// answer serves the program until its last process has ended. If it stops sooner, the calls fail.
func answer(listener uintptr, calls map[uint32]change, grants []Grant) {
	defer unix.Close(int(listener))
	if dropPrivilege() != nil { // or root could give a file away
		return
	}
	for {
		// Without the poll, receiving fails at once and for ever when no process is left.
		ready := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
		if _, _ = unix.Poll(ready, -1); ready[0].Revents&unix.POLLHUP != 0 {
			return
		}
		var n notice
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, listener, unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&n))); errno != 0 {
			continue // a signal came to it, or to us
		}
		v := verdict{id: n.id}
		if err := calls[n.number].make(&n, grants); err != nil {
			errno := unix.EPERM
			errors.As(err, &errno)
			v.errno = -int32(errno)
		}
		for errno := unix.EINTR; errno == unix.EINTR; { // any other failure means that it was killed
			_, _, errno = unix.Syscall(unix.SYS_IOCTL, listener, unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&v)))
		}
	}
}

// make checks and changes one open file, so that nothing can be swapped in between.
func (c change) make(n *notice, grants []Grant) error {
	process := fmt.Sprint("/proc/", n.thread)
	memory, err := os.Open(process + "/mem")
	if err != nil {
		return err
	}
	defer memory.Close()
	dir, address, rest, flags := int32(n.args[0]), uint64(0), n.args[1:], uint64(0)
	switch c.target {
	case byBoth:
		address, rest = n.args[1], n.args[2:]
	case byLink:
		flags = unix.AT_SYMLINK_NOFOLLOW
		fallthrough
	case byPath:
		dir, address = unix.AT_FDCWD, n.args[0]
	}
	if c.flags > 0 {
		flags = n.args[c.flags]
	}
	var path string
	if address != 0 {
		text := make([]byte, unix.PathMax)
		size, _ := memory.ReadAt(text, int64(address)) // the memory may end soon after the path
		before, _, whole := bytes.Cut(text[:size], []byte{0})
		if path = string(before); !whole {
			return unix.ENAMETOOLONG
		} else if path == "" && flags&unix.AT_EMPTY_PATH == 0 {
			return unix.ENOENT
		}
	}
	fd, err := openAs(process, dir, path, flags&unix.AT_SYMLINK_NOFOLLOW == 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	file := fmt.Sprint("/proc/self/fd/", fd)
	name, _ := os.Readlink(file)
	if !slices.ContainsFunc(grants, func(g Grant) bool { return g.Write && g.Link == "" && Within(name, g.Path) }) {
		return unix.EPERM
	}
	return c.apply(file, rest, memory)
}

// openAs finds what path leads to from a process's descriptor dir. With no path, that is dir itself.
func openAs(process string, dir int32, path string, follow bool) (int, error) {
	start := fmt.Sprint(process, "/fd/", dir)
	if own, ok := strings.CutPrefix(path, "/proc/self/fd/"); ok { // as the C library names an open file
		number, below, _ := strings.Cut(own, "/")
		start, path = process+"/fd/"+number, below
	} else if dir == unix.AT_FDCWD || strings.HasPrefix(path, "/") {
		start = process + "/cwd"
	}
	from, err := unix.Open(start, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil || path == "" {
		return from, err
	}
	defer unix.Close(from)
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_MAGICLINKS}
	if !follow {
		how.Flags |= unix.O_NOFOLLOW
	}
	return unix.Openat2(from, path, &how)
}
