package workspace

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
	"unicode/utf8"

	"swarm/events"
)

// Limits on what one task can keep.
const (
	maxFiles = 10_000
	MaxBytes = 256 << 20
)

// ErrTooMuch means that the task's folder is past the limits, and was not journaled.
var ErrTooMuch = fmt.Errorf("the task's folder holds more than the limit of %d files or %d MB", maxFiles, MaxBytes>>20)

// stamp lets an unchanged file go unread.
type stamp struct {
	size     int64
	modified time.Time
	mode     fs.FileMode
}

// openPlain refuses what is neither file nor folder: a pipe would block us for ever.
func openPlain(root *os.Root, name string, flag int) (*os.File, error) {
	file, err := root.OpenFile(name, flag|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() && !info.IsDir() {
		return nil, errors.Join(&fs.PathError{Path: name, Err: errors.New("not a regular file")}, file.Close())
	}
	return file, nil
}

// Snapshot returns what changed in the task's own folder since the last one,
// and has the new content in the cache. Only regular files count: links are not followed.
func (w *Workspace) Snapshot() (events.Files, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.dir == "" || w.closed {
		return nil, nil
	}
	root, err := os.OpenRoot(filepath.Join(w.dir, Own))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	stamps, err := survey(root)
	if err != nil {
		return nil, err
	}
	changes := events.Files{}
	for name, s := range stamps {
		if old, ok := w.stamps[name]; ok && old == s {
			continue
		}
		file, err := w.keep(root, name, s)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) { // a background command is at work
			delete(stamps, name)
		} else if err != nil {
			return nil, err
		} else if file != w.files[name] {
			changes[name] = file
		}
	}
	for name := range w.files {
		if _, ok := stamps[name]; !ok {
			changes[name] = events.File{}
		}
	}
	for name, s := range stamps {
		if time.Since(s.modified) < 2*time.Second { // it could change again within one tick of the file clock
			delete(stamps, name)
		}
	}
	w.files, w.stamps = w.files.With(changes), stamps
	return changes, nil
}

func survey(root *os.Root) (map[string]stamp, error) {
	stamps := map[string]stamp{}
	var total int64
	err := fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || !utf8.ValidString(name) {
			return nil //nolint:nilerr // what cannot be listed cannot be kept
		}
		if info, err := entry.Info(); err == nil {
			stamps[name] = stamp{info.Size(), info.ModTime(), info.Mode()}
			total += info.Size()
		}
		if len(stamps) > maxFiles || total > MaxBytes {
			return ErrTooMuch
		}
		return nil
	})
	return stamps, err
}

func (w *Workspace) keep(root *os.Root, name string, s stamp) (events.File, error) {
	content, err := openPlain(root, name, os.O_RDONLY)
	if err != nil {
		return events.File{}, err
	}
	defer content.Close()
	file, err := w.cache.Copy(io.LimitReader(content, s.size))
	file.Exec = s.mode&0o100 != 0
	return file, err
}

// File returns one of the task's own files as of the last snapshot.
func (w *Workspace) File(name string) (events.File, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	file, ok := w.files[name]
	return file, ok
}
