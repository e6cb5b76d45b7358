package runtime

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"swarm/events"
	"swarm/runtime/store"
	"swarm/swarm"
)

// keepDonor gives this run the log of the run to reuse, and the blobs that it names.
// A task may be taken over days later, when that run is deleted or on another machine.
func (c *coordinator) keepDonor(plan *swarm.Plan) error {
	dir := c.Store.Dir(plan.Reuse)
	log, err := os.Open(filepath.Join(dir, events.FileName))
	if err != nil {
		return err
	}
	defer log.Close()
	kept, err := c.blobs.Copy(log) // first, since a live run's log grows
	if err != nil {
		return err
	}
	hashes, err := namedBlobs(dir)
	if err != nil {
		return BadInput(fmt.Errorf("--reuse: %w", err))
	}
	plan.Donor = &swarm.Donor{Log: kept.Hash, Blobs: hashes}
	return c.blobs.Adopt(events.BlobsOf(dir), hashes)
}

// namedBlobs checks the log in dir, and lists the blobs that its events refer to.
func namedBlobs(dir string) ([]string, error) {
	var hashes []string
	state := &swarm.State{}
	for e, err := range events.Read(dir) {
		if err != nil {
			return nil, err
		}
		if ref := e.Content().Ref; ref != "" {
			hashes = append(hashes, ref)
		}
		if err := events.BlobsOf(dir).Inflate(e); err != nil {
			return nil, err
		}
		hashes = append(hashes, e.Content().Hashes()...)
		if err := store.Apply(dir, state, e); err != nil {
			return nil, err
		}
	}
	slices.Sort(hashes)
	return slices.Compact(hashes), nil
}

// loadDonor reads what keepDonor kept.
func (c *coordinator) loadDonor(kept *swarm.Donor) (*swarm.State, error) {
	donor := &swarm.State{KeepSteps: true}
	for e, err := range events.ReadFile(c.blobs.Path(kept.Log)) {
		if err == nil {
			err = store.Apply(c.dir, donor, e)
		}
		if err != nil {
			return nil, fmt.Errorf("the copy of the run to reuse: %w", err)
		}
	}
	return donor, nil
}
