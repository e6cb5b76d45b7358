// Package workspace is an attempt's files. Its folder holds
//
//	task/      the task's own files, restored from the last journaled step
//	inputs/    what the user granted, read-only
//	upstream/  the files of upstream tasks, read-only
//	tmp/       scratch space that is never journaled
//
// and is made on first use; inputs and upstream are filled only once a command
// runs. No path and no link leads out of it.
package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"swarm/events"
)

// Folders of a workspace.
const (
	Own      = "task"
	Inputs   = "inputs"
	Upstream = "upstream"
	Temp     = "tmp"
)

// Source supplies content by hash.
type Source interface {
	// Fetch returns the path of a file that holds the blob. It must not be changed.
	Fetch(ctx context.Context, hash string) (string, error)
}

// Workspace is safe for concurrent use.
type Workspace struct {
	parent   string
	source   Source
	cache    events.Blobs
	readable events.Files // by path from the root
	shared   *Shared
	list     string

	mu     sync.Mutex
	dir    string // empty until first use
	filled bool   // with the readable files
	copied inputCopy
	closed bool
	files  events.Files // as last journaled
	survey
}

// New plans a workspace under parent. Changed files are copied into cache.
func New(parent string, source Source, cache events.Blobs, own, readable events.Files) *Workspace {
	return &Workspace{parent: parent, source: source, cache: cache, readable: readable, files: events.Files(nil).With(own)}
}

// Dir returns the workspace's folder, with all its files.
// The path is absolute and has no links, as a sandbox needs it and a command prints it.
func (w *Workspace) Dir(ctx context.Context) (string, error) {
	dir, err := w.OwnDir(ctx)
	if err != nil {
		return "", err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return "", errEnded
	}
	if !w.filled {
		if err := w.fillInputs(ctx); err != nil {
			return "", err
		}
		if err := w.copyIn(ctx, dir, w.readable); err != nil {
			return "", err
		}
		w.filled = true
	}
	return dir, nil
}

var errEnded = errors.New("the attempt has ended")

// OwnDir is Dir without the cost of copying inputs and upstream.
func (w *Workspace) OwnDir(ctx context.Context) (string, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return "", errEnded
	}
	if w.dir != "" {
		return w.dir, nil
	}
	if err := os.MkdirAll(w.parent, 0o700); err != nil {
		return "", err
	}
	parent, err := filepath.Abs(w.parent)
	if err == nil {
		parent, err = filepath.EvalSymlinks(parent)
	}
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(parent, "attempt-")
	if err != nil {
		return "", err
	}
	if err := w.fill(ctx, dir); err != nil {
		return "", errors.Join(err, os.RemoveAll(dir))
	}
	w.dir = dir
	return dir, nil
}

func (w *Workspace) fill(ctx context.Context, dir string) error {
	for _, name := range []string{Own, Inputs, Upstream, Temp} {
		if err := os.Mkdir(filepath.Join(dir, name), 0o700); err != nil {
			return err
		}
	}
	return w.copyIn(ctx, filepath.Join(dir, Own), w.files)
}

// copyIn makes copies, not links: with the sandbox off, a command could change the cache through a link.
func (w *Workspace) copyIn(ctx context.Context, dir string, files events.Files) (err error) {
	for _, file := range files {
		if _, err = w.source.Fetch(ctx, file.Hash); err != nil {
			break
		}
	}
	if err == nil {
		err = w.cache.Extract(dir, files)
	}
	if err != nil {
		return fmt.Errorf("restoring the task's files: %w", err)
	}
	return nil
}

// Folder is Open's error for a folder. It lists the names in it, in order, with a slash after those of folders.
type Folder []string

func (Folder) Error() string { return "it is a folder" }

// Open opens a file for reading. name is relative to the task's own
// folder; for what the task was given, ../inputs/x may also be written inputs/x or x.
func (w *Workspace) Open(ctx context.Context, name string) (*os.File, error) {
	root, name, err := w.root(ctx, "", name)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if !filepath.IsLocal(path.Join(Own, name)) {
		return nil, outside(name)
	}
	given := strings.TrimPrefix(name, "../")
	var first error
	for _, full := range []string{path.Join(Own, name), given, path.Join(Inputs, given), path.Join(Upstream, given)} {
		file, err := w.openAt(ctx, root, full)
		if !errors.Is(err, fs.ErrNotExist) {
			return file, named(name, err)
		}
		if first == nil {
			first = named(name, err)
		}
	}
	return nil, first
}

// openAt opens a path from the workspace's root. Until they are copied in,
// given files come from the cache, so that reading one does not cost them all.
func (w *Workspace) openAt(ctx context.Context, root *os.Root, name string) (*os.File, error) {
	w.mu.Lock()
	filled := w.filled
	w.mu.Unlock()
	top, _, _ := strings.Cut(name, "/")
	if filled || top != Inputs && top != Upstream {
		return openOrList(root, name)
	}
	given := w.readable
	if top == Inputs && w.list != "" {
		var err error
		if given, err = w.inputs(ctx); err != nil {
			return nil, err
		}
	}
	file, ok := given[name]
	if !ok {
		if folder := folderOf(given, name); folder != nil {
			return nil, folder
		}
		return openOrList(root, name)
	}
	blob, err := w.source.Fetch(ctx, file.Hash)
	if err != nil {
		return nil, err
	}
	fd, err := syscall.Open(blob, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return os.NewFile(uintptr(fd), filepath.Join(root.Name(), name)), nil // its name tells whose file it is
}

func folderOf(files events.Files, dir string) Folder {
	names := map[string]bool{}
	dir += "/"
	for file := range files {
		if rest, ok := strings.CutPrefix(file, dir); ok {
			names[cmp.Or(rest[:strings.IndexByte(rest, '/')+1], rest)] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

func openOrList(root *os.Root, name string) (*os.File, error) {
	file, err := openPlain(root, name, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err == nil && !info.IsDir() {
		return file, nil
	}
	defer file.Close()
	entries, err := file.ReadDir(-1)
	if err != nil {
		return nil, err
	}
	names := make(Folder, len(entries))
	for i, entry := range entries {
		if names[i] = entry.Name(); entry.IsDir() {
			names[i] += "/"
		}
	}
	slices.Sort(names)
	return nil, names
}

// Write replaces one of the task's own files, making folders as needed.
func (w *Workspace) Write(ctx context.Context, name string, content []byte) error {
	root, name, err := w.root(ctx, Own, name)
	if err != nil {
		return err
	}
	defer root.Close()
	if !filepath.IsLocal(name) {
		return fmt.Errorf("%s is outside the task's own folder, the only place it can write: %w", name, fs.ErrPermission)
	}
	if err := root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return named(name, err)
	}
	_, missing := root.Lstat(name)
	defer w.wrote(name, missing == nil)
	file, err := openPlain(root, name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return named(name, err)
	}
	_, err = file.Write(content)
	return named(name, errors.Join(err, file.Close()))
}

// root opens one of the workspace's folders, and makes name relative to the task's own.
func (w *Workspace) root(ctx context.Context, folder, name string) (*os.Root, string, error) {
	dir, err := w.OwnDir(ctx)
	if err != nil {
		return nil, "", err
	}
	if filepath.IsAbs(name) { // a shell command may have printed it
		inside, err := filepath.Rel(dir, name)
		if err != nil || !filepath.IsLocal(inside) {
			return nil, "", outside(name)
		}
		name, _ = filepath.Rel(Own, inside)
	}
	root, err := os.OpenRoot(filepath.Join(dir, folder))
	return root, path.Clean(name), err
}

func outside(name string) error {
	return fmt.Errorf("%s is outside the task's folder, ../inputs and ../upstream: %w", name, fs.ErrPermission)
}

// named puts the caller's name for a file in place of ours.
func named(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s: %w", name, pathErr.Err)
	}
	return err
}

// Close deletes the folder.
func (w *Workspace) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closed = true
	if w.dir == "" {
		return nil
	}
	w.leaveInputs()
	return RemoveAll(w.dir)
}

// RemoveAll deletes a tree even where a command took away permissions in it.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700) // what stays locked fails below
		}
		return nil
	})
	return os.RemoveAll(dir)
}
