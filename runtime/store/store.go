// Package store is the state folder: where runs are, and how they are read. Reading never writes.
package store

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"swarm/events"
	"swarm/swarm"
	"swarm/worker/workspace"
)

// Latest names the newest run.
const Latest = "latest"

// ErrNoRun is wrapped by every error about a run that cannot be found.
var ErrNoRun = errors.New("no such run")

// Store is the path of a state folder.
type Store string

// Default is SWARM_DIR, or else .swarm in the working folder.
func Default() Store { return Store(cmp.Or(os.Getenv("SWARM_DIR"), ".swarm")) }

// Dir is a run's folder.
func (s Store) Dir(id string) string { return filepath.Join(string(s), "runs", id) }

// Ledger is the path of the goal ledger.
func (s Store) Ledger() string { return filepath.Join(string(s), "goals.db") }

// Artifacts is the folder of a completed task's files.
func Artifacts(runDir, task string) string { return filepath.Join(runDir, "artifacts", task) }

// NewID makes a run id. Ids sort by the time they were made.
func NewID(now time.Time) string {
	now = now.UTC()
	return fmt.Sprintf("%s-%03d%s", now.Format("20060102-150405"), now.Nanosecond()/1e6, strings.ToLower(rand.Text()[:3]))
}

// Init makes the state folder, private and ignored by git.
func (s Store) Init() error {
	if err := os.MkdirAll(s.Dir(""), 0o700); err != nil {
		return err
	}
	ignore := filepath.Join(string(s), ".gitignore")
	if _, err := os.Lstat(ignore); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.WriteFile(ignore, []byte("*\n"), 0o600)
}

// Publish makes a new run's folder durable, and points latest at it.
func (s Store) Publish(id string) error {
	link := filepath.Join(string(s), ".latest-"+id)
	if err := errors.Join(events.SyncDir(s.Dir(id)), events.SyncDir(s.Dir("")), os.Symlink(filepath.Join("runs", id), link)); err != nil {
		return err
	}
	return os.Rename(link, filepath.Join(string(s), Latest))
}

// IDs lists the runs, newest first.
func (s Store) IDs() ([]string, error) {
	entries, err := os.ReadDir(s.Dir(""))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var ids []string
	for _, entry := range slices.Backward(entries) {
		if entry.IsDir() && swarm.IsToken(entry.Name()) {
			ids = append(ids, entry.Name())
		}
	}
	return ids, nil
}

// begun is false for the folder of a run that was killed before its first event.
func (s Store) begun(id string) bool {
	info, err := os.Stat(filepath.Join(s.Dir(id), events.FileName))
	return err == nil && info.Size() > 0
}

// Find resolves an id, a unique prefix, or latest, which an empty ref means too.
func (s Store) Find(ref string) (string, error) {
	if ref != Latest && swarm.IsToken(ref) && s.begun(ref) {
		return ref, nil
	}
	ids, err := s.IDs()
	if err != nil {
		return "", err
	}
	if ref == "" || ref == Latest {
		if i := slices.IndexFunc(ids, s.begun); i >= 0 {
			return ids[i], nil
		}
		return "", fmt.Errorf("%w: %s holds none yet; start one with: swarm run task.yaml", ErrNoRun, s)
	}
	ids = slices.DeleteFunc(ids, func(id string) bool { return !strings.HasPrefix(id, ref) || !s.begun(id) })
	switch len(ids) {
	case 1:
		return ids[0], nil
	case 0:
		return "", fmt.Errorf("%w: %q; list them with: swarm ls", ErrNoRun, ref)
	}
	return "", fmt.Errorf("%w: %q starts %d ids, such as %s and %s", ErrNoRun, ref, len(ids), ids[0], ids[1])
}

// Remove deletes a run that is not live.
func (s Store) Remove(id string) error {
	log, err := events.Open(s.Dir(id))
	if err != nil {
		return err
	}
	defer log.Close()
	// The log goes first, so that an interrupted removal leaves no run with parts missing.
	if err := errors.Join(os.Remove(filepath.Join(s.Dir(id), events.FileName)), workspace.RemoveAll(s.Dir(id))); err != nil {
		return err
	}
	if newest, err := s.Find(Latest); err == nil {
		return s.Publish(newest)
	}
	return os.RemoveAll(filepath.Join(string(s), Latest))
}
