package swarm

import "slices"

// Amount is tokens and, unless some model is Unpriced, their cost.
type Amount struct {
	Tokens   int64
	USD      float64
	Unpriced bool
}

// Worst is the most that a run can use without a budget, provider faults apart.
type Worst struct {
	Fixed   Amount
	PerItem []ItemCost // for lists whose length is not known before the run
}

// ItemCost is the most that one item of a for_each can use.
type ItemCost struct {
	Task string
	Amount
}

// Turns that the runtime may add to max_iterations.
const (
	MaxContinuations = 3 // of one answer that was cut off
	MaxSchemaRepairs = 2
	RepairRounds     = 3 // of tool calls, to mend figures
)

// WorstCase needs a model's context size and price, which may be nil.
func (s *State) WorstCase(facts func(model string) (context int, price *Price)) Worst {
	var worst Worst
	owner := s.GoalOwner()
	for _, t := range s.Roots {
		each := s.worstAttempts(t, t == owner, facts)
		times := int64(1)
		if t.loop != nil {
			times = int64(t.loop.MaxRounds)
		}
		if t.Def.ForEach != "" {
			items, known := s.knownItems(t)
			if !known {
				worst.PerItem = append(worst.PerItem, ItemCost{t.ID, Amount{}.plus(each, times)})
				continue
			}
			times *= int64(items)
		}
		worst.Fixed = worst.Fixed.plus(each, times)
	}
	return worst
}

func (a Amount) plus(b Amount, times int64) Amount {
	return Amount{a.Tokens + times*b.Tokens, a.USD + float64(times)*b.USD, a.Unpriced || b.Unpriced}
}

func (s *State) worstAttempts(t *Task, ownsGoal bool, facts func(string) (int, *Price)) Amount {
	if t.Agent.ID == "" {
		return Amount{}
	}
	var call Amount
	for _, name := range append([]string{t.Agent.Model}, t.Agent.FallbackModels...) {
		context, price := facts(name)
		output := min(t.Agent.MaxOutputTokens, context)
		call.Tokens, call.Unpriced = max(call.Tokens, int64(context)), call.Unpriced || price == nil
		if price != nil {
			call.USD = max(call.USD, price.cost(int64(context-output), int64(output)))
		}
	}
	turns := 1
	if len(t.Agent.Tools) > 0 {
		turns = t.Agent.MaxIterations
	}
	if ownsGoal {
		turns *= 1 + s.maxContinuations()
	}
	if mode := s.Plan.File.Figures; mode == FiguresRepair || mode == FiguresStrict {
		turns += 1 + RepairRounds
	}
	if t.Def.OutputSchema != nil {
		turns += MaxSchemaRepairs
	}
	return Amount{}.plus(call, int64(turns*(1+MaxContinuations)*(1+t.Agent.MaxRetries)))
}

// knownItems counts the items of a for_each that reads only variables with values.
func (s *State) knownItems(t *Task) (int, bool) {
	e, err := compile(t.Def.ForEach)
	if err != nil || len(e.tasks) > 0 {
		return 0, false
	}
	items, err := s.items(t)
	return len(items), err == nil
}

// CriticalPath is the longest chain of the file's tasks, counting rounds.
func (s *State) CriticalPath() []*Task {
	after := s.successors()
	var path []*Task
	for next := s.Roots; len(next) > 0; next = after[path[len(path)-1]] {
		path = append(path, slices.MaxFunc(next, func(a, b *Task) int { return a.rank - b.rank }))
	}
	return path
}
