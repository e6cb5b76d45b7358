package worker

import (
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"swarm/events"
	"swarm/worker/workspace"
)

// keepCache is how long a run's blobs outlive its last attempt on this worker.
const keepCache = time.Minute

// cache is what the attempts of one run share on a worker.
type cache struct {
	dir     string
	blobs   events.Blobs
	shared  workspace.Shared
	fetches singleflight.Group
	users   int
	idle    time.Time
}

type caches struct {
	mu    sync.Mutex
	byRun map[string]*cache
}

func (cs *caches) open(dir, run string) *cache {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c := cs.byRun[run]
	if c == nil {
		c = &cache{dir: filepath.Join(dir, run)}
		c.blobs = events.Blobs{Dir: filepath.Join(c.dir, "blobs"), Scratch: true}
		if cs.byRun == nil {
			cs.byRun = map[string]*cache{}
		}
		cs.byRun[run] = c
	}
	c.users++
	return c
}

func (cs *caches) release(c *cache) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c.users, c.idle = c.users-1, time.Now()
}

// tidy deletes the caches that have not been used for idleFor.
func (cs *caches) tidy(idleFor time.Duration) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for run, c := range cs.byRun {
		if c.users == 0 && time.Since(c.idle) >= idleFor {
			_ = workspace.RemoveAll(c.dir) // it is only a copy
			delete(cs.byRun, run)
		}
	}
}
