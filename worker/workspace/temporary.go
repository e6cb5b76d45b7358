package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"swarm/events"
)

// heldSuffix marks a folder that is locked for as long as its worker lives.
const heldSuffix = ".held"

// Temporary makes a worker's folder, and deletes those that this user's killed workers left.
func Temporary() (dir string, remove func() error, err error) {
	const pattern = "swarm-worker-*"
	left, _ := filepath.Glob(filepath.Join(os.TempDir(), pattern+heldSuffix))
	for _, dir := range left {
		if info, err := os.Lstat(dir); err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == os.Getuid() && !events.Locked(dir) {
			_ = RemoveAll(dir) // the next worker tries again
		}
	}
	made, err := os.MkdirTemp("", pattern)
	if err != nil {
		return "", nil, err
	}
	lock, err := os.Open(made)
	if err != nil {
		return "", nil, err
	}
	// It gets its name once it is locked. Where folders cannot be locked, nobody else deletes it.
	dir = made
	if syscall.Flock(int(lock.Fd()), syscall.LOCK_EX) == nil && os.Rename(made, made+heldSuffix) == nil {
		dir += heldSuffix
	}
	return dir, func() error { return errors.Join(RemoveAll(dir), lock.Close()) }, nil
}
