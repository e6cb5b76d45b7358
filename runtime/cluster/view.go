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

// View copies the run as it stands and, with follow, keeps the copy up to date.
func (r *Run) View(ctx context.Context, follow bool) (_ *View, err error) {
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
	log, copied, err := v.fill(ctx, r, lease)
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
		if follow {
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

func (v *View) fill(ctx context.Context, r *Run, lease Lease) (*events.Log, *Copy, error) {
	dir := v.Store.Dir(r.ID)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, nil, err
	}
	log, err := events.Open(dir)
	if err != nil {
		return nil, nil, err
	}
	copied, err := r.CopyTo(dir, false)
	if err != nil {
		return nil, nil, errors.Join(err, log.Close())
	}
	if err := copied.CatchUp(ctx, lease.Message); err != nil {
		return nil, nil, errors.Join(err, copied.Close(), log.Close())
	}
	return log, copied, nil
}

// Stale reports whether the copy breaks off, with no coordinator to continue it.
func (v *View) Stale() bool {
	entries, _ := v.Store.List()
	return len(entries) == 1 && entries[0].Status == swarm.Stale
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
