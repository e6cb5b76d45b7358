package runtime

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"swarm/events"
	"swarm/runtime/store"
	"swarm/swarm"
)

// publishArtifacts writes out the files of the tasks that complete in this
// batch, once it is durable and away from the loop.
func (c *coordinator) publishArtifacts() {
	batch := c.sched.Undrained()
	for i := range batch {
		if batch[i].Type != events.TaskCompleted {
			continue
		}
		t := c.sched.Task(batch[i].TaskID)
		if len(t.Files) == 0 {
			continue
		}
		c.writing++
		c.after = append(c.after, func() {
			c.helpers.Go(func() {
				err := c.writeArtifacts(t.ID, t.Files)
				c.post(func() { c.writing, c.fault = c.writing-1, errors.Join(c.fault, err) })
			})
		})
	}
}

// publishAll writes the artifacts that a crash kept from being written.
func (c *coordinator) publishAll(state *swarm.State) error {
	for t := range state.Tasks() {
		if t.Status != swarm.Completed || len(t.Files) == 0 {
			continue
		}
		if _, err := os.Stat(store.Artifacts(c.dir, t.ID)); err == nil {
			continue
		}
		if err := c.writeArtifacts(t.ID, t.Files); err != nil {
			return err
		}
	}
	return nil
}

// writeArtifacts makes the task's folder appear whole or not at all.
func (c *coordinator) writeArtifacts(task string, files events.Files) error {
	final := store.Artifacts(c.dir, task)
	partial := filepath.Join(filepath.Dir(final), "."+task)
	err := errors.Join(os.RemoveAll(partial), c.blobs.Extract(partial, files))
	if err == nil {
		err = os.Rename(partial, final)
	}
	if err != nil {
		return fmt.Errorf("writing the artifacts of %s: %w", task, err)
	}
	return nil
}
