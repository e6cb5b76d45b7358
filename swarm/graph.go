package swarm

import (
	"slices"
	"strconv"
)

func (s *State) build(p *Plan) {
	s.Plan, s.Status = p, Running
	s.Timing, _ = p.Timing()
	s.byID, s.Fetched = make(map[string]*Task, len(p.File.Tasks)), map[string]string{}
	s.excess = map[string]int64{}
	agents := map[string]*Agent{"": &modelless}
	for i := range p.File.Agents {
		agents[p.File.Agents[i].ID] = &p.File.Agents[i]
	}
	if len(p.Symbols) > 0 {
		s.Prefetch = s.add(&Task{ID: PrefetchID, Def: &TaskDef{ID: PrefetchID}, Agent: &modelless})
	}
	for i := range p.File.Tasks {
		def := &p.File.Tasks[i]
		s.Roots = append(s.Roots, s.add(&Task{ID: def.ID, Def: def, Agent: agents[def.AgentID]}))
	}
	for i := range p.File.Loops {
		l := &loop{Loop: &p.File.Loops[i]}
		for _, id := range l.Tasks {
			l.heads, s.byID[id].loop = append(l.heads, s.byID[id]), l
		}
		s.loops = append(s.loops, l)
	}
	s.rankRoots()
	for _, t := range s.Roots {
		if !t.IsLooped() {
			s.link(t)
		}
	}
	for _, l := range s.loops {
		s.startRound(l)
	}
}

func (s *State) add(t *Task) *Task {
	t.Status, t.order = Pending, len(s.byID)
	s.byID[t.ID] = t
	return t
}

func (s *State) addChild(parent *Task, suffix string) *Task {
	child := s.add(&Task{
		ID: parent.ID + "." + suffix, Def: parent.Def, Agent: parent.Agent, Parent: parent,
		Round: parent.Round, Approved: parent.Approved, Note: parent.Note, loop: parent.loop, rank: parent.rank,
	})
	parent.Children = append(parent.Children, child)
	return child
}

// seenFrom resolves an id of the file for t: within t's own loop it means that round.
func (s *State) seenFrom(t *Task, round int, id string) *Task {
	other := s.byID[id]
	if other.loop != nil && other.loop == t.loop {
		return other.Children[round-1]
	}
	return other
}

func (s *State) link(t *Task) {
	for _, id := range t.Def.DependsOn {
		dep := s.seenFrom(t, t.Round, id)
		t.Deps, dep.dependants = append(t.Deps, dep), append(dep.dependants, t)
	}
	t.recount()
}

func (t *Task) recount() {
	t.openDeps, t.openItems, t.failedItems, t.cause = len(t.Deps), len(t.Children), 0, nil
	for _, dep := range t.Deps {
		if dep.Status.Ended() {
			t.depEnded(dep)
		}
	}
	for _, item := range t.Children {
		if item.Status.Ended() {
			t.itemEnded(item)
		}
	}
}

func (t *Task) depEnded(dep *Task) {
	t.openDeps--
	if dep.Status.Bad() && t.cause == nil {
		t.cause = dep
	}
}

func (t *Task) itemEnded(item *Task) {
	t.openItems--
	if item.Status == Failed {
		t.failedItems++
	}
}

func (s *State) startRound(l *loop) {
	l.round++
	for _, head := range l.heads {
		t := s.addChild(head, "r"+strconv.Itoa(l.round))
		t.Round = l.round
		t.rank -= (l.round - 1) * len(l.heads)
		if l.round > 1 { // one approval covers the later rounds
			earlier := head.Children[l.round-2]
			t.Approved, t.Note = earlier.Approved, earlier.Note
		}
	}
	for _, head := range l.heads {
		s.link(head.Children[l.round-1])
	}
}

func (s *State) expand(t *Task, items []any) {
	t.expanded, t.Status = true, Running
	for i, item := range items {
		child := s.addChild(t, strconv.Itoa(i+1))
		child.Index, child.Item = i+1, item
	}
	t.openItems = len(items)
	// Showing each item the whole list that it came from would cost the square of its length.
	if e, err := compile(t.Def.ForEach); err == nil {
		t.unshown = slices.DeleteFunc(e.tasks, func(id string) bool {
			source := s.seenFrom(t, t.Round, id)
			return source.Def.ForEach == "" && len(source.Result) <= maxListShown
		})
	}
}

// maxListShown is the size in bytes up to which an item sees the answer that its list came from.
const maxListShown = 4000

// shownDeps is depends_on, less what an item is not shown.
func (t *Task) shownDeps() []string {
	if !t.IsItem() || len(t.Parent.unshown) == 0 {
		return t.Def.DependsOn
	}
	return slices.DeleteFunc(slices.Clone(t.Def.DependsOn), func(id string) bool { return slices.Contains(t.Parent.unshown, id) })
}

// successors maps each of the file's tasks to those that depend on it.
func (s *State) successors() map[*Task][]*Task {
	after := map[*Task][]*Task{}
	for _, t := range s.Roots {
		for _, id := range t.Def.DependsOn {
			after[s.byID[id]] = append(after[s.byID[id]], t)
		}
	}
	return after
}

// rankRoots gives each task the length of the longest path that starts at it.
func (s *State) rankRoots() {
	after := s.successors()
	var rank func(*Task) int
	rank = func(t *Task) int {
		if t.rank > 0 {
			return t.rank
		}
		for _, next := range after[t] {
			length := rank(next)
			if next.loop != nil && next.loop == t.loop {
				length -= t.laterRounds()
			}
			t.rank = max(t.rank, length)
		}
		t.rank += 1 + t.laterRounds()
		return t.rank
	}
	for _, t := range s.Roots {
		rank(t)
	}
}

func (t *Task) laterRounds() int {
	if t.loop == nil {
		return 0
	}
	return (t.loop.MaxRounds - 1) * len(t.loop.heads)
}
