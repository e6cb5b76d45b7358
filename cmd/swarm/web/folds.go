package web

import (
	"slices"
	"sync"

	"swarm/events"
	"swarm/runtime/store"
	"swarm/swarm"
)

// maxFolds is how many runs stay folded in memory.
const maxFolds = 16

// folds keeps the runs that were looked at last, so that a request reads only the events that are new.
type folds struct {
	store  store.Store
	mu     sync.Mutex
	recent []*fold // the latest first
}

type fold struct {
	id    string
	mu    sync.Mutex
	state *swarm.State
	at    events.Position
}

// with calls look with a run as it stands. The state is valid only during the call.
func (f *folds) with(ref string, look func(*swarm.State) error) error {
	id, err := f.store.Find(ref)
	if err != nil {
		return err
	}
	run, dir := f.take(id), f.store.Dir(id)
	run.mu.Lock()
	defer run.mu.Unlock()
	live := events.Live(dir) // asked before and after, as store.Load does
	if err := run.advance(dir); err != nil {
		run.state = nil // the next request meets the same error, or a repaired log
		return err
	}
	state := *run.state
	if state.Status == swarm.Running && !live && !events.Live(dir) {
		state.Status = swarm.Stale
	}
	return look(&state)
}

func (f *folds) take(id string) *fold {
	f.mu.Lock()
	defer f.mu.Unlock()
	run := &fold{id: id}
	if i := slices.IndexFunc(f.recent, func(other *fold) bool { return other.id == id }); i >= 0 {
		run = f.recent[i]
		f.recent = slices.Delete(f.recent, i, i+1)
	}
	f.recent = slices.Insert(f.recent[:min(len(f.recent), maxFolds-1)], 0, run)
	return run
}

func (f *fold) advance(dir string) error {
	if f.state == nil {
		f.state, f.at = &swarm.State{KeepSteps: true}, events.Position{}
	}
	return store.FoldFrom(&f.at, dir, f.state)
}
