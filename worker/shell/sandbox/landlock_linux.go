package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Versions of Landlock.
const (
	abiTruncate = 3 // Linux 6.2; before it, any file could be emptied
	abiSignals  = 6 // Linux 6.12
)

// Sets of rights.
const (
	everything = unix.LANDLOCK_ACCESS_FS_TRUNCATE<<1 - 1
	reading    = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	onFiles    = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
)

// procFiles are all of /proc that a program gets: the rest shows other processes' command lines.
var procFiles = []string{"/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/proc/loadavg", "/proc/uptime", "/proc/filesystems"}

// landlock binds the calling thread alone. Landlock libraries bind them all, and the keeper must stay outside.
func landlock(spec Spec) error {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return fmt.Errorf("the kernel does not offer it: %w", errno)
	}
	abi := min(int(version), cmp.Or(spec.LandlockABI, abiSignals))
	if abi < abiTruncate {
		return fmt.Errorf("the kernel has version %d, and version %d (Linux 6.2) is needed", abi, abiTruncate)
	}
	attr := unix.LandlockRulesetAttr{Handled_access_fs: everything}
	if abi >= abiSignals {
		attr.Scoped = unix.LANDLOCK_SCOPE_SIGNAL
	}
	rules, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return os.NewSyscallError("landlock_create_ruleset", errno)
	}
	defer unix.Close(int(rules))
	var err error
	for _, path := range devices {
		err = errors.Join(err, allow(rules, path, true))
	}
	for _, path := range procFiles {
		err = errors.Join(err, allow(rules, path, false))
	}
	for _, g := range spec.Grants {
		if g.Link == "" {
			err = errors.Join(err, allow(rules, g.Path, g.Write))
		}
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, rules, 0, 0); errno != 0 {
		return os.NewSyscallError("landlock_restrict_self", errno)
	}
	return errors.Join(err, filterCalls(spec.Network, abi >= abiSignals), guardMetadata(spec.Grants))
}

func allow(rules uintptr, path string, write bool) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil //nolint:nilerr // what is gone, or closed to us, is left out
	}
	defer unix.Close(fd)
	rule := unix.LandlockPathBeneathAttr{Allowed_access: reading, Parent_fd: int32(fd)}
	if write {
		rule.Allowed_access = everything
	}
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		rule.Allowed_access &= onFiles
	}
	if _, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, rules, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0); errno != 0 {
		return os.NewSyscallError(path, errno)
	}
	return nil
}
