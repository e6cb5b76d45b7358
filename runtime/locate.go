package runtime

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"swarm/events"
	"swarm/runtime/cluster"
	"swarm/runtime/store"
	"swarm/swarm"
	"swarm/worker"
)

// homeFile marks a run's folder as the copy of a log that is on a cluster.
const homeFile = "cluster.json"

// home is the content of homeFile.
type home struct {
	URL   string `json:"url"`   // without credentials
	Owner string `json:"owner"` // the last coordinator that used this folder
	Place string `json:"place"` // where the folder was then
}

func readHome(dir string) (h home, err error) {
	content, err := os.ReadFile(filepath.Join(dir, homeFile))
	if errors.Is(err, fs.ErrNotExist) {
		return h, nil
	} else if err == nil {
		err = events.Decode(content, &h)
	}
	if err != nil {
		return h, fmt.Errorf("%s: %w", filepath.Join(dir, homeFile), err)
	}
	return h, nil
}

// findCoordinator makes the coordinator of an existing run. It has no lock yet.
func findCoordinator(ctx context.Context, ref string, o Options, kit *worker.Kit) (*coordinator, error) {
	id, r, err := locate(ctx, ref, &o)
	if err != nil {
		return nil, err
	}
	c := newCoordinator(id, o, kit)
	c.remote = r
	return c, nil
}

// locate finds the run that ref names. One that was begun on a cluster is
// looked for there even without Options.NATS, so that it cannot fork.
func locate(ctx context.Context, ref string, o *Options) (id string, r *remote, err error) {
	id, localErr := o.Store.Find(ref)
	var h home
	if localErr == nil {
		if h, err = readHome(o.Store.Dir(id)); err != nil {
			return "", nil, err
		}
	}
	if o.NATS == "" {
		if h.URL == "" || ending(o.Store.Dir(id)) == swarm.Completed {
			return id, nil, BadInput(localErr)
		}
		ref, o.NATS = id, h.URL
	}
	if r, err = openRemote(ctx, o); err != nil {
		if h.URL != "" {
			err = fmt.Errorf("%w\n%s", err, lostHome(o.Store, id, h))
		}
		return "", nil, err
	}
	r.run, err = r.Find(ctx, ref)
	_, ambiguous := errors.AsType[cluster.AmbiguousError](err)
	switch {
	case err == nil:
		return r.run.ID, r, nil
	case !errors.Is(err, store.ErrNoRun) || ambiguous || localErr != nil:
	case h.URL == "" || ending(o.Store.Dir(id)) == swarm.Completed:
		return id, r, nil // it moves to the cluster, or has nothing left to do
	default:
		err = BadInput(fmt.Errorf("%s does not hold run %s.\n%s", r.URL, id, lostHome(o.Store, id, h)))
	}
	r.close()
	return "", nil, err
}

func lostHome(s store.Store, id string, h home) string {
	return fmt.Sprintf("The log of run %s is kept at %s; name that cluster with --nats.\n"+
		"If the run has left it, or the cluster is gone for good, delete %s to go on from this machine's copy", id, h.URL, filepath.Join(s.Dir(id), homeFile))
}

// ending is how the log in dir ends, or empty if it breaks off.
func ending(dir string) swarm.Status {
	if _, last, err := events.Ends(dir); err == nil && last.Type == events.RunCompleted {
		return swarm.Status(last.Data.Status)
	}
	return ""
}

func (c *coordinator) markHome(owner string) error {
	content := events.Encode(home{URL: c.remote.URL, Owner: owner, Place: c.place()})
	hash, err := c.blobs.Put(content) // for a file that is whole and durable, or absent
	if err != nil {
		return err
	}
	return errors.Join(os.Rename(c.blobs.Path(hash), filepath.Join(c.dir, homeFile)), events.SyncDir(c.dir))
}

// place tells this folder from a copy of it.
func (c *coordinator) place() string {
	host, _ := os.Hostname()
	return host + ":" + filepath.Dir(c.scratch())
}
