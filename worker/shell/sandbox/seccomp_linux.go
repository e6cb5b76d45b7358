package sandbox

import (
	"fmt"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Offsets in struct seccomp_data, and verdicts.
const (
	atNumber = 0
	atArch   = 4
	atArgs   = 16

	allowed     = unix.SECCOMP_RET_ALLOW
	denied      = unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)
	absent      = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS) // so that libraries fall back
	unsupported = unix.SECCOMP_RET_ERRNO | uint32(unix.EOPNOTSUPP)
)

// filter is a seccomp program. Between its rules, the accumulator holds the call's number.
type filter []unix.SockFilter

func load(offset uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
}

func skip(test uint16, value uint32, ifTrue, ifFalse int) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jt: uint8(ifTrue), Jf: uint8(ifFalse)}
}

func give(verdict uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: verdict}
}

func (f *filter) always(verdict uint32, calls ...uint32) {
	for _, call := range calls {
		*f = append(*f, skip(unix.BPF_JEQ, call, 0, 1), give(verdict))
	}
}

// when gives the verdict on a call whose argument, under mask, is one of values.
func (f *filter) when(verdict, call, arg, mask uint32, values ...uint32) {
	for _, value := range values {
		*f = append(*f, skip(unix.BPF_JEQ, call, 0, 5), load(atArgs+8*arg), unix.SockFilter{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: mask},
			skip(unix.BPF_JEQ, value, 0, 1), give(verdict), load(atNumber))
	}
}

// filterCalls closes, for the calling thread, the ways out that do not go through files.
// scoped says that signals already cannot leave the sandbox.
func filterCalls(network, scoped bool) error {
	const (
		whole      = ^uint32(0)
		socketType = 0xf
		x32        = 0x40000000 // another numbering of the same calls
		fioSetOwn  = 0x8901
	)
	arch, ok := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	if !ok {
		return fmt.Errorf("there is no system call filter for %s", runtime.GOARCH)
	}
	f := filter{load(atArch), skip(unix.BPF_JEQ, arch, 1, 0), give(absent), load(atNumber), skip(unix.BPF_JGE, x32, 0, 1), give(absent)}

	// Never a Unix socket, which could reach ssh-agent or Docker; nor a datagram pair, which can send to one.
	if network {
		f.when(allowed, unix.SYS_SOCKET, 0, whole, unix.AF_INET, unix.AF_INET6)
	}
	f.when(allowed, unix.SYS_SOCKETPAIR, 1, socketType, unix.SOCK_STREAM, unix.SOCK_SEQPACKET)
	f.when(allowed, unix.SYS_PRLIMIT64, 0, whole, 0) // a limit set on another process can kill it
	f.always(denied, unix.SYS_SOCKET, unix.SYS_SOCKETPAIR, unix.SYS_PRLIMIT64)
	f.always(absent,
		unix.SYS_IO_URING_SETUP, // it opens sockets unseen
		unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_SYSLOG,
		unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SHMCTL, unix.SYS_MSGGET, unix.SYS_MSGSND, unix.SYS_MSGRCV, unix.SYS_MSGCTL,
		unix.SYS_SEMGET, unix.SYS_SEMOP, unix.SYS_SEMTIMEDOP, unix.SYS_SEMCTL, unix.SYS_MQ_OPEN, unix.SYS_MQ_UNLINK)

	if !scoped { // a filter cannot tell whose an id is, so only the caller's own group can be signalled
		f.when(allowed, unix.SYS_KILL, 0, whole, 0)
		f.when(allowed, unix.SYS_KILL, 1, whole, 0)
		f.when(denied, unix.SYS_FCNTL, 1, whole, unix.F_SETOWN, unix.F_SETOWN_EX)
		f.when(denied, unix.SYS_IOCTL, 1, whole, fioSetOwn, unix.SIOCSPGRP)
		f.always(denied, unix.SYS_KILL, unix.SYS_TKILL, unix.SYS_TGKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_RT_TGSIGQUEUEINFO, unix.SYS_PIDFD_SEND_SIGNAL)
	}
	_, err := f.install(0)
	return err
}

// install binds the calling thread to f, which allows what it does not name. Flags may ask for a listener.
func (f filter) install(flags uintptr) (listener uintptr, err error) {
	f = append(f, give(allowed))
	program := unix.SockFprog{Len: uint16(len(f)), Filter: &f[0]}
	listener, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return 0, os.NewSyscallError("seccomp", errno)
	}
	return listener, nil
}
