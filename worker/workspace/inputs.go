package workspace

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"swarm/events"
)

// Shared is what the workspaces of one run need do only once: read the list of its inputs, and copy them.
// The zero value is ready.
type Shared struct {
	mu     sync.Mutex
	inputs events.Files // by path from a workspace's root
	spare  []inputCopy  // left by workspaces that have closed
}

// inputCopy is a folder of all the inputs, and its fingerprint when it was made.
type inputCopy struct {
	dir         string
	fingerprint uint64
}

// WithInputs gives w the run's inputs. list is the hash of their events.Files, or empty without any.
func (w *Workspace) WithInputs(shared *Shared, list string) *Workspace {
	w.shared, w.list = shared, list
	return w
}

func (w *Workspace) inputs(ctx context.Context) (events.Files, error) {
	if w.list == "" {
		return nil, nil
	}
	if _, err := w.source.Fetch(ctx, w.list); err != nil {
		return nil, err
	}
	s := w.shared
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.inputs == nil {
		var listed events.Files
		content, err := w.cache.Get(w.list)
		if err == nil {
			err = events.Decode(content, &listed)
		}
		if err != nil {
			return nil, err
		}
		s.inputs = make(events.Files, len(listed))
		for name, file := range listed {
			s.inputs[Inputs+"/"+name] = file
		}
	}
	return s.inputs, nil
}

// fillInputs takes over the copy of an earlier attempt, unless a command has changed it.
func (w *Workspace) fillInputs(ctx context.Context) error {
	inputs, err := w.inputs(ctx)
	if err != nil || inputs == nil {
		return err
	}
	dir := filepath.Join(w.dir, Inputs)
	if spare, ok := w.shared.take(); ok {
		sum, err := fingerprint(spare.dir, false)
		if err == nil && sum == spare.fingerprint && os.Remove(dir) == nil && os.Rename(spare.dir, dir) == nil {
			w.copied = inputCopy{dir, sum}
			return nil
		}
		_ = RemoveAll(spare.dir) // what is left goes with the run's cache
	}
	if err := w.copyIn(ctx, w.dir, inputs); err != nil {
		return err
	}
	sum, err := fingerprint(dir, true)
	if err == nil {
		w.copied = inputCopy{dir, sum}
	}
	return err
}

func (s *Shared) take() (spare inputCopy, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n := len(s.spare); n > 0 {
		spare, s.spare, ok = s.spare[n-1], s.spare[:n-1], true
	}
	return spare, ok
}

// leaveInputs moves the workspace's copy out, for the next one.
func (w *Workspace) leaveInputs() {
	spare := inputCopy{w.dir + "-" + Inputs, w.copied.fingerprint}
	if w.copied.dir != "" && os.Rename(w.copied.dir, spare.dir) == nil {
		w.shared.mu.Lock()
		defer w.shared.mu.Unlock()
		w.shared.spare = append(w.shared.spare, spare)
	}
}

var seed = maphash.MakeSeed()

// fingerprint sums up a tree's names, modes, sizes and times. A fresh tree's files are
// backdated, so that even a change within the same tick of the file clock shows.
func fingerprint(dir string, fresh bool) (sum uint64, err error) {
	type mark struct {
		name string
		stamp
	}
	earlier := time.Now().Add(-time.Minute)
	err = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if fresh {
			err = os.Chtimes(name, time.Time{}, earlier)
		}
		info, failure := entry.Info()
		if err := errors.Join(err, failure); err != nil {
			return fmt.Errorf("checking the inputs: %w", err)
		}
		m := mark{name[len(dir):], stamp{mode: info.Mode()}}
		if !info.IsDir() { // moving a folder may touch it
			m.stamp = stampOf(info)
		}
		sum += maphash.Comparable(seed, m)
		return nil
	})
	return sum, err
}
