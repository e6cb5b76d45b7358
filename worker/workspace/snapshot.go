package workspace

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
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

// tick is the coarsest file clock. A file that changed within one could change again and keep its stamp.
const tick = 2 * time.Second

// ErrTooMuch means that the task's folder is past the limits, and was not journaled.
var ErrTooMuch = fmt.Errorf("the task's folder holds more than the limit of %d files or %d MB", maxFiles, MaxBytes>>20)

// stamp lets an unchanged file go unread. Size and mtime are not enough: tar, cp -p and mv keep them.
type stamp struct {
	size              int64
	modified, changed int64
	inode             uint64
	mode              fs.FileMode
}

func stampOf(info fs.FileInfo) stamp {
	stat := info.Sys().(*syscall.Stat_t)
	return stamp{info.Size(), info.ModTime().UnixNano(), changedAt(stat), stat.Ino, info.Mode()}
}

// survey is what is known of the task's folder since the last snapshot.
type survey struct {
	stamps   map[string]stamp
	trusted  bool         // nothing but Write has changed the folder, and each file has one name
	written  []string     // by Write
	commands int          // that are running
	early    events.Files // what Preview gave
}

// Lend says that a command may change the task's files, until done is called.
func (w *Workspace) Lend() (done func()) {
	add := func(n int) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.commands, w.trusted = w.commands+n, false
	}
	add(1)
	return func() { add(-1) }
}

func (w *Workspace) wrote(name string, existed bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, known := w.files[name]
	delete(w.stamps, name)
	w.written, w.trusted = append(w.written, name), w.trusted && existed == known // some disks ignore case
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
func (w *Workspace) Snapshot() (events.Files, error) { return w.snapshot(false) }

// Preview is a Snapshot whose changes the next one gives again, so that each file is also on record as some call's.
func (w *Workspace) Preview() (events.Files, error) { return w.snapshot(true) }

func (w *Workspace) snapshot(preview bool) (events.Files, error) {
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
	partial, recent := w.trusted, time.Now().Add(-tick).UnixNano()
	w.trusted = false // until this has succeeded
	found, aliased, err := w.look(root, partial)
	if err != nil {
		return nil, err
	}
	changes := events.Files{}
	for name, s := range found {
		if old, ok := w.stamps[name]; ok && old == s {
			continue
		}
		file, err := w.keep(root, name, s)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) { // a background command is at work
			delete(found, name)
		} else if err != nil {
			return nil, err
		} else if file != w.files[name] {
			changes[name] = file
		}
	}
	if !partial {
		for name := range w.files {
			if _, ok := found[name]; !ok {
				changes[name] = events.File{}
			}
		}
		maps.DeleteFunc(found, func(_ string, s stamp) bool { return s.changed > recent })
		w.stamps = found
	}
	w.files, w.written, w.trusted = w.files.With(changes), nil, w.commands == 0 && !aliased
	all := events.Files{}
	maps.Copy(all, w.early)
	maps.Copy(all, changes)
	if w.early = nil; preview {
		w.early = all
		return changes, nil
	}
	return all, nil
}

// look stamps all files, or with partial those that were written, and checks the limits.
// aliased is whether a file may have a second name.
func (w *Workspace) look(root *os.Root, partial bool) (found map[string]stamp, aliased bool, err error) {
	found = map[string]stamp{}
	var count, total int64
	add := func(name string, info fs.FileInfo) error {
		aliased = aliased || !info.IsDir() && (!info.Mode().IsRegular() || info.Sys().(*syscall.Stat_t).Nlink > 1)
		if info.Mode().IsRegular() && utf8.ValidString(name) {
			found[name], count, total = stampOf(info), count+1, total+info.Size()
		}
		if count > maxFiles || total > MaxBytes {
			return ErrTooMuch
		}
		return nil
	}
	if !partial {
		err = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil {
				if info, err := entry.Info(); err == nil {
					return add(name, info)
				}
			}
			return nil // what cannot be listed cannot be kept
		})
		return found, aliased, err
	}
	slices.Sort(w.written)
	w.written = slices.Compact(w.written)
	for name, file := range w.files {
		if !slices.Contains(w.written, name) {
			count, total = count+1, total+file.Size
		}
	}
	for _, name := range w.written {
		if info, failure := root.Lstat(name); failure == nil && err == nil {
			err = add(name, info)
		}
	}
	return found, aliased, err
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
