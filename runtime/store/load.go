package store

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"swarm/events"
	"swarm/swarm"
)

// Apply folds an event, as read from the run in dir, into state.
func Apply(dir string, state *swarm.State, e *events.Event) error {
	var err error
	if e.Body != nil && e.Body.Ref != "" && swarm.NeedsBody(e.Type) {
		err = events.BlobsOf(dir).Inflate(e)
	}
	if err == nil {
		err = state.Apply(e)
	}
	if err != nil {
		return fmt.Errorf("%s: line %d is damaged: %w", filepath.Join(dir, events.FileName), e.Seq, err)
	}
	return nil
}

// Fold applies the whole log in dir to state.
func Fold(dir string, state *swarm.State) error { return FoldFrom(&events.Position{}, dir, state) }

// FoldFrom brings up to date a state that has seen the log as far as at.
func FoldFrom(at *events.Position, dir string, state *swarm.State) error {
	for e, err := range at.Read(dir) {
		if err == nil {
			err = Apply(dir, state, e)
		}
		if err != nil {
			return err
		}
	}
	if state.Plan == nil {
		return fmt.Errorf("%w: %s ended before its first event", ErrNoRun, dir)
	}
	return nil
}

// Load returns a run as it stands; one whose coordinator has died is stale.
// With steps, completed tasks keep their conversations.
func (s Store) Load(id string, steps bool) (*swarm.State, error) {
	// Asked before and after: a run that ends or resumes while we read is not stale.
	live := events.Live(s.Dir(id))
	state := &swarm.State{KeepSteps: steps}
	if err := Fold(s.Dir(id), state); err != nil {
		return nil, err
	}
	if state.Status == swarm.Running && !live && !events.Live(s.Dir(id)) {
		state.Status = swarm.Stale
	}
	return state, nil
}

// Steps returns t's conversation with every body in full.
func Steps(dir string, t *swarm.Task) ([]events.Event, error) {
	steps := append([]events.Event(nil), t.Steps...)
	for i := range steps {
		if err := events.BlobsOf(dir).Inflate(&steps[i]); err != nil {
			return nil, err
		}
	}
	return steps, nil
}

// ToolSteps returns at least the calls and results of a record, as a State holds them.
func ToolSteps(dir string, r swarm.Record) ([]events.Event, error) {
	if len(r.Steps) > 0 || len(r.Logged) == 0 {
		return r.Steps, nil
	}
	steps, err := events.Find(dir, r.Logged[1:])
	for i := 0; err == nil && i < len(steps); i++ {
		if swarm.NeedsBody(steps[i].Type) {
			err = events.BlobsOf(dir).Inflate(&steps[i])
		}
	}
	return steps, err
}

// Entry is a run in a list. Done and Usage are known once it has ended.
type Entry struct {
	RunID   string        `json:"run_id"`
	Name    string        `json:"name"`
	Status  swarm.Status  `json:"status"`
	Started time.Time     `json:"started"`
	Updated time.Time     `json:"updated"`
	Tasks   int64         `json:"tasks"`
	Done    *int64        `json:"done"`
	Usage   *events.Usage `json:"usage"`
	Error   string        `json:"error,omitzero"` // why its log cannot be read
}

// Damaged is the status of an Entry whose log cannot be read.
const Damaged swarm.Status = "damaged"

// List describes every run, newest first, from the two ends of its log.
func (s Store) List() ([]Entry, error) {
	ids, err := s.IDs()
	return s.Entries(ids), err
}

// Entries is List for some runs.
func (s Store) Entries(ids []string) []Entry {
	entries, readers := make([]Entry, len(ids)), runtime.GOMAXPROCS(0)
	var reading sync.WaitGroup
	for first := range readers {
		reading.Go(func() {
			for i := first; i < len(ids); i += readers {
				entries[i] = s.entry(ids[i])
			}
		})
	}
	reading.Wait()
	return slices.DeleteFunc(entries, func(e Entry) bool { return e.Status == Damaged && !s.begun(e.RunID) })
}

func (s Store) entry(id string) Entry {
	first, last, err := events.Ends(s.Dir(id))
	if err != nil {
		return Entry{RunID: id, Status: Damaged, Error: err.Error()}
	}
	entry := EntryOf(id, &first, &last)
	if entry.Status == swarm.Running && !events.Live(s.Dir(id)) {
		entry.Status = swarm.Stale
	}
	return entry
}

// EntryOf describes a run from its first and last event. One that has not ended is running.
func EntryOf(id string, first, last *events.Event) Entry {
	entry := Entry{RunID: id, Name: first.Data.Name, Status: swarm.Running, Started: first.Timestamp, Updated: last.Timestamp, Tasks: first.Data.Total}
	if last.Type == events.RunCompleted {
		entry.Status, entry.Done, entry.Usage = swarm.Status(last.Data.Status), &last.Data.Current, last.Data.Usage
	}
	return entry
}
