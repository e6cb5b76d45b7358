package events

import (
	"context"
	"iter"
	"os"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"
)

// probeEvery is how often a follower checks for a writer that died: a lock's
// release raises no file event.
const probeEvery = 250 * time.Millisecond

// Follow is Read that waits for more. It ends when the run has ended, its
// writer is gone, or ctx is done. Whenever it has caught up with a live run it
// yields (nil, nil), which is the moment to flush or redraw.
func Follow(ctx context.Context, dir string) iter.Seq2[*Event, error] {
	return func(yield func(*Event, error) bool) {
		if err := follow(ctx, dir, yield); err != nil {
			yield(nil, err)
		}
	}
}

func follow(ctx context.Context, dir string, yield func(*Event, error) bool) error {
	file, err := os.Open(filepath.Join(dir, FileName))
	if err != nil {
		return err
	}
	defer file.Close()
	var at Position
	if !Live(dir) {
		at.drain(file, yield)
		return nil
	}
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	defer func() { go watcher.Close() }() // closing takes 10 ms
	if err := watcher.Add(file.Name()); err != nil {
		return err
	}
	probe := time.NewTicker(probeEvery)
	defer probe.Stop()
	for live := true; at.drain(file, yield) && live && at.last != RunCompleted && yield(nil, nil); {
		select {
		case <-watcher.Events:
		case <-watcher.Errors: //nolint:errcheck // an overflow loses no data: the file is read regardless
		case <-probe.C:
			live = Live(dir)
		case <-ctx.Done():
			return nil
		}
	}
	return nil
}
