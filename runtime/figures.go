package runtime

import (
	"fmt"

	"swarm/events"
	"swarm/runtime/audit"
)

// trace says where each figure of text came from, among the sources that task
// has so far. It runs off the loop.
func (c *coordinator) trace(task, text string) ([]events.Figure, error) {
	var view *audit.View
	if err := c.do(func() {
		if c.sources == nil {
			c.sources = audit.NewSources(c.dir, c.sched.State)
		}
		if t := c.sched.Task(task); t != nil {
			view = c.sources.View(t)
		}
	}); err != nil {
		return nil, err
	}
	if view == nil {
		return nil, fmt.Errorf("the run has no task %q", task)
	}
	return view.Trace(text)
}
