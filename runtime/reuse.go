package runtime

import (
	"fmt"

	"swarm/events"
	"swarm/runtime/store"
	"swarm/swarm"
)

// adoptDonor loads the run to reuse, and links its blobs so that this run stands alone.
func (c *coordinator) adoptDonor(id string) error {
	donor := &swarm.State{KeepSteps: true}
	if _, err := c.Store.Find(id); err != nil {
		return nil //nolint:nilerr // deleted since this run began: what is not yet taken over just runs
	}
	if err := store.Fold(c.Store.Dir(id), donor); err != nil {
		return BadInput(fmt.Errorf("--reuse: %w", err))
	}
	c.sched.Donor = donor
	return c.blobs.Adopt(events.BlobsOf(c.Store.Dir(id)))
}
