package swarm

import (
	"slices"
	"strings"
)

func (c *checker) checkLoops() {
	c.loopOf = map[string]int{}
	for i, loop := range c.file.Loops {
		at := path{"loops", i}
		c.between(at.To("max_rounds"), float64(loop.MaxRounds), 1, MaxRounds)
		if len(loop.Tasks) == 0 {
			c.Problem(at, "a loop needs at least one task")
		}
		for j, id := range loop.Tasks {
			if _, twice := c.loopOf[id]; twice {
				c.Problem(at.To("tasks", j), "task %q is already in a loop", id)
			} else if c.checkTaskName(id, at, "tasks", j) {
				c.loopOf[id] = i
			}
		}
	}
}

// checkGraph needs every name to be valid.
func (c *checker) checkGraph() {
	if c.checkCycles(false) || len(c.file.Loops) > 0 && c.checkCycles(true) {
		return
	}
	c.leadsTo = map[[2]string]bool{}
	for i := 0; i < len(c.file.Tasks) && !c.Full(); i++ {
		t := &c.file.Tasks[i]
		for label, id := range t.InputFrom {
			if !c.reaches(t.DependsOn, id) {
				c.Problem(path{"tasks", i, "input_from", label}, "input_from names %q, which is not upstream of %q; add it to depends_on", id, t.ID)
			}
		}
		if t.When != "" {
			c.checkExpression(path{"tasks", i, "when"}, t.When, t.DependsOn)
		}
		if t.ForEach != "" {
			c.checkExpression(path{"tasks", i, "for_each"}, t.ForEach, t.DependsOn)
		}
	}
	for i, loop := range c.file.Loops {
		if loop.Until != "" {
			c.checkExpression(path{"loops", i, "until"}, loop.Until, loop.Tasks)
		}
	}
}

func (c *checker) task(id string) *TaskDef { return &c.file.Tasks[c.tasks[id]] }

// checkCycles reports the first cycle. With loops, whoever depends on a loop's
// task from outside waits for the whole loop.
func (c *checker) checkCycles(loops bool) bool {
	const visiting, done = 1, 2
	state := make([]uint8, len(c.file.Tasks))
	var trail []string
	var visit func(id string) bool
	visit = func(id string) bool {
		i := c.tasks[id]
		if state[i] == visiting {
			c.reportCycle(append(trail[slices.Index(trail, id):], id), loops)
			return true
		}
		if state[i] == done {
			return false
		}
		state[i], trail = visiting, append(trail, id)
		own, inLoop := c.loopOf[id]
		for _, dep := range c.task(id).DependsOn {
			waitsFor := []string{dep}
			if loop, ok := c.loopOf[dep]; loops && ok && (!inLoop || loop != own) {
				waitsFor = c.file.Loops[loop].Tasks
			}
			if slices.ContainsFunc(waitsFor, visit) {
				return true
			}
		}
		state[i], trail = done, trail[:len(trail)-1]
		return false
	}
	return slices.ContainsFunc(c.file.Tasks, func(t TaskDef) bool { return visit(t.ID) })
}

func (c *checker) reportCycle(cycle []string, loops bool) {
	hint := "to repeat tasks, use loops"
	if loops {
		hint = "a task outside a loop waits for all of it, so a task between two of its tasks must be in the loop"
	}
	c.Problem(path{"tasks", c.tasks[cycle[0]], "depends_on"}, "dependency cycle: %.2000s (%s)", strings.Join(cycle, " -> "), hint)
}

// reaches reports whether target is one of from, or upstream of one.
func (c *checker) reaches(from []string, target string) bool {
	if slices.Contains(from, target) {
		return true
	}
	type step struct{ id, start string }
	var queue []step
	for _, id := range from {
		queue = append(queue, step{id, id})
	}
	for seen := map[string]bool{}; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		if at.id == target || c.leadsTo[[2]string{at.id, target}] {
			c.leadsTo[[2]string{at.start, target}] = true // a chain whose every task reads the first is walked once
			return true
		}
		if !seen[at.id] {
			seen[at.id] = true
			for _, id := range c.task(at.id).DependsOn {
				queue = append(queue, step{id, at.start})
			}
		}
	}
	return false
}
