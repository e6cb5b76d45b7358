package cluster

import (
	"context"
	"errors"
	"os"

	"swarm/events"
	"swarm/runtime/store"
	"swarm/swarm"
)

// View is a temporary state folder with a copy of one run, which whatever
// reads local runs can read. The run is live there while its lease is held.
type View struct {
	Store store.Store
	stop  context.CancelFunc
	done  chan error
}

// Need is how much of a run a View holds.
type Need int

// What a reader may need.
const (
	Log     Need = iota // as it stands, with the bodies of its events
	LiveLog             // the same, kept up to date
	Folder              // also every blob, and the artifacts
)

// View copies the run.
func (r *Run) View(ctx context.Context, need Need) (_ *View, err error) {
	lease, err := r.Lease(ctx)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "swarm-view-")
	if err != nil {
		return nil, err
	}
	v := &View{Store: store.Store(dir), done: make(chan error, 1)}
	ctx, v.stop = context.WithCancel(ctx)
	log, copied, err := v.fill(ctx, r, lease, need == Folder)
	if err != nil {
		v.done <- err
		return nil, v.Close()
	}
	if !lease.Held() {
		v.done <- errors.Join(copied.Close(), log.Close())
		return v, nil
	}
	go func() {
		var err error
		if need == LiveLog {
			err = copied.Follow(ctx)
		} else {
			<-ctx.Done()
		}
		if ctx.Err() != nil {
			err = nil
		}
		v.done <- errors.Join(err, copied.Close(), log.Close())
	}()
	return v, nil
}

func (v *View) fill(ctx context.Context, r *Run, lease Lease, whole bool) (*events.Log, *Copy, error) {
	dir := v.Store.Dir(r.ID)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, nil, err
	}
	log, err := events.Open(dir)
	if err != nil {
		return nil, nil, err
	}
	copied, err := r.CopyTo(dir, whole)
	if err != nil {
		return nil, nil, errors.Join(err, log.Close())
	}
	if err = copied.CatchUp(ctx, lease.Message); err == nil && whole {
		err = extractArtifacts(dir)
	}
	if err != nil {
		return nil, nil, errors.Join(err, copied.Close(), log.Close())
	}
	return log, copied, nil
}

func extractArtifacts(dir string) error {
	state := &swarm.State{}
	if err := store.Fold(dir, state); err != nil {
		return err
	}
	for t := range state.Tasks() {
		if t.Status == swarm.Completed && len(t.Files) > 0 {
			if err := events.BlobsOf(dir).Extract(store.Artifacts(dir, t.ID), t.Files); err != nil {
				return err
			}
		}
	}
	return nil
}

// Close deletes the copy, and returns whatever kept it from following the run.
func (v *View) Close() error {
	v.stop()
	return errors.Join(<-v.done, os.RemoveAll(string(v.Store)))
}

// List describes every run, newest first.
func (c *Cluster) List(ctx context.Context) ([]store.Entry, error) {
	runs, err := c.Runs(ctx)
	entries := make([]store.Entry, len(runs))
	for i, r := range runs {
		lease, err := r.Lease(ctx)
		first, firstErr := r.First(ctx)
		if err = errors.Join(err, firstErr); err != nil {
			entries[i] = store.Entry{RunID: r.ID, Status: store.Damaged, Error: err.Error()}
			continue
		}
		if entries[i] = store.EntryOf(r.ID, &first, &lease.Last); entries[i].Status == swarm.Running && !lease.Held() {
			entries[i].Status = swarm.Stale
		}
	}
	return entries, err
}
