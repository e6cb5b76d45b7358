package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// host is where the machine's files are while the new root is built.
const host = "/.host"

var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"}

// enterRoot moves the keeper, first process of its namespaces, to a root that holds only what spec grants.
func enterRoot(spec Spec) error {
	const inert = unix.MS_NOSUID | unix.MS_NODEV
	for _, step := range []func() error{
		func() error { return unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "") },
		func() error { return unix.Mount("tmpfs", "/dev", "tmpfs", inert, "mode=755") }, // any folder would do
		func() error { return os.Mkdir("/dev"+host, 0o700) },
		func() error { return unix.PivotRoot("/dev", "/dev"+host) },
		func() error {
			return errors.Join(os.Chdir("/"), os.Mkdir("/proc", 0o755), os.MkdirAll("/dev/shm", 0o755))
		},
		// Read-only, since root needs no privilege to write to /proc/sys.
		func() error { return unix.Mount("proc", "/proc", "proc", inert|unix.MS_NOEXEC|unix.MS_RDONLY, "") },
		func() error { return unix.Mount("tmpfs", "/dev/shm", "tmpfs", inert, "size=1g") },
		func() error { return furnish(spec) },
		func() error { return errors.Join(unix.Unmount(host, unix.MNT_DETACH), os.Remove(host)) },
		func() error {
			return unix.MountSetattr(unix.AT_FDCWD, "/", 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
		},
	} {
		if err := step(); err != nil {
			return fmt.Errorf("setting up mounts: %w", err)
		}
	}
	return nil
}

func furnish(spec Spec) (err error) {
	for name, target := range map[string]string{"fd": "", "stdin": "/0", "stdout": "/1", "stderr": "/2"} {
		err = errors.Join(err, os.Symlink("/proc/self/fd"+target, "/dev/"+name))
	}
	for _, path := range devices {
		err = errors.Join(err, bind(path, path, false)) // a device takes writes on a read-only mount
	}
	for _, g := range spec.Grants {
		if g.Link == "" {
			err = errors.Join(err, bind(g.Path, g.Path, g.Write))
		} else {
			err = errors.Join(err, os.MkdirAll(filepath.Dir(g.Path), 0o755), os.Symlink(g.Link, g.Path))
		}
	}
	// Mount points must never be made in a folder where a program could have left links.
	if spec.Temp != "" && !slices.ContainsFunc(spec.Grants, func(g Grant) bool { return Within(g.Path, "/tmp") }) {
		err = errors.Join(err, bind(spec.Temp, "/tmp", true))
	}
	return err
}

// bind shows the machine's from at to. What is gone, or closed to us, is left out.
func bind(from, to string, write bool) error {
	info, err := os.Lstat(host + from)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil
	} else if err != nil {
		return err
	}
	// If these fail, the mount point is there already or the mount fails.
	if info.IsDir() {
		_ = os.MkdirAll(to, 0o755)
	} else {
		_ = os.MkdirAll(filepath.Dir(to), 0o755)
		_ = unix.Mknod(to, unix.S_IFREG|0o600, 0)
	}
	err = unix.Mount(host+from, to, "", unix.MS_BIND|unix.MS_REC, "")
	if err == nil && !write {
		err = unix.MountSetattr(unix.AT_FDCWD, to, unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
	}
	return os.NewSyscallError(from, err)
}
