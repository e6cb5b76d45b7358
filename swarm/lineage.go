package swarm

import (
	"slices"

	"swarm/events"
)

// Above lists the tasks whose work t directly builds on or stands for: its
// dependencies, the previous round of its loop, and its own rounds or items.
func (t *Task) Above() []*Task {
	above := slices.Concat(t.Deps, t.Children)
	if t.IsItem() {
		above = slices.Clone(t.Parent.Deps)
		if origin := t.origin(); origin != nil {
			above[slices.Index(above, origin.Parent)] = origin
		}
	}
	if t.Round > 1 {
		for _, head := range t.loop.heads {
			above = append(above, head.Children[t.Round-2])
		}
	}
	return above
}

// origin is the item of an upstream batch whose answer holds t's item, or nil.
// If t is not shown the others, that one stands for the batch, which keeps
// tracing a batch of a batch linear.
func (t *Task) origin() *Task {
	batch := t.Parent
	if batch.origins == nil {
		batch.origins = map[string]*Task{}
		for _, dep := range batch.Deps {
			if !dep.IsBatch() || !slices.Contains(batch.unshown, dep.Def.ID) || len(t.Def.InputFrom) > 0 {
				continue
			}
			for _, item := range slices.Backward(dep.Children) {
				eachValue(item.Output(), func(value any) { batch.origins[string(events.Encode(value))] = item })
			}
		}
	}
	return batch.origins[string(events.Encode(t.Item))]
}

// eachValue visits a JSON value and all that it holds.
func eachValue(value any, visit func(any)) {
	visit(value)
	switch v := value.(type) {
	case []any:
		for _, inner := range v {
			eachValue(inner, visit)
		}
	case map[string]any:
		for _, inner := range v {
			eachValue(inner, visit)
		}
	}
}

// Lineage lists start and then, once each and nearest first, all that above leads to.
func Lineage[T comparable](start T, above func(T) []T) []T {
	all, seen := []T{start}, map[T]bool{start: true}
	for i := 0; i < len(all); i++ {
		for _, next := range above(all[i]) {
			if !seen[next] {
				seen[next], all = true, append(all, next)
			}
		}
	}
	return all
}
