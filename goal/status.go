package goal

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"swarm/events"
)

// Update asks for a status, and judges criteria.
type Update struct {
	Status string // empty to leave it
	Recap  string
	Audit  []Judgement
	Budget events.Effort // the caps that it sets replace the goal's; only for a person
	// Hold has completion judged in full, but leaves the goal open: its author may yet fail.
	Hold bool
}

// Judgement is an audit row as its author gives it. Without EvidenceIDs, a
// satisfied one rests on all the verified, fresh evidence of its criterion.
type Judgement struct {
	Which
	Result      string
	EvidenceIDs []string
	Notes       string
}

// settable are the statuses that can be asked for. A goal is superseded only by a new one.
var settable = []string{
	events.GoalComplete, events.GoalActive, events.GoalInsufficientEvidence, events.GoalNeedsRefresh, events.GoalWaitingUser, events.GoalBlocked,
	events.GoalComplianceBlocked, events.GoalUsageLimited, events.GoalBudgetLimited, events.GoalPaused, events.GoalCancelled,
}

func isSatisfied(result string) bool {
	return result == events.Satisfied || result == events.SatisfiedWithCaveat
}

func setStatus(g *events.Goal, status, by, recap string) {
	g.Status, g.StatusBy, g.Recap, g.StatusStep = status, by, recap, ""
}

// Update records the audit rows that hold, and then sets the status. If a row
// does not hold, or completion lacks anything, the status stays and the
// Refusal, of kind Incomplete, lists all that is missing.
func (l *Ledger) Update(ctx context.Context, by Actor, ref Ref, u Update) (*events.Goal, error) {
	if err := u.check(by); err != nil {
		return nil, err
	}
	var changed map[string]string
	if u.Status == events.GoalComplete {
		g, err := l.Latest(ctx, ref.Session)
		if err != nil {
			return nil, err
		}
		if ref.check(g) == nil {
			changed = l.changed(g) // slow, so it comes before the write lock
		}
	}
	var missing []string
	repeat := func(g *events.Goal) bool { return by.Step != "" && g.StatusStep == by.Step }
	g, err := l.change(ctx, ref, repeat, func(g *events.Goal) (err error) {
		if err := u.allowed(by, g); err != nil {
			return err
		}
		withdraw(g, changed)
		if missing, err = u.judge(by, g); err != nil || len(missing) > 0 {
			return err
		}
		g.Budget = withCaps(g.Budget, u.Budget)
		switch held := u.Hold && u.Status == events.GoalComplete; {
		case held && g.StatusBy == events.ByModel: // whatever it had said stood in the way no longer does
			setStatus(g, events.GoalActive, by.name(), "")
		case !held && u.Status != "":
			setStatus(g, u.Status, by.name(), u.Recap)
			g.StatusStep = by.Step
		}
		return nil
	})
	if err == nil && len(missing) > 0 {
		err = refuse(Incomplete, "the goal stays %s. %s", g.Status, strings.Join(missing, ". "))
	}
	return g, err
}

func withCaps(b, o events.Effort) events.Effort {
	return events.Effort{Tokens: cmp.Or(o.Tokens, b.Tokens), Turns: cmp.Or(o.Turns, b.Turns), Seconds: cmp.Or(o.Seconds, b.Seconds)}
}

func (u *Update) check(by Actor) error {
	switch {
	case u.Status != "" && !slices.Contains(settable, u.Status):
		return refuse(Invalid, "the status cannot be set to %.40q; use one of: %s", u.Status, strings.Join(settable, ", "))
	case len(u.Audit) > MaxCriteria:
		return refuse(Invalid, "%d audit rows are more than the limit of %d", len(u.Audit), MaxCriteria)
	case u.Budget != (events.Effort{}) && !by.isPerson():
		return refuse(Forbidden, "only the user can change a goal's budget")
	}
	err := cmp.Or(checkLength("the recap", u.Recap, MaxText), checkBudget(u.Budget))
	for _, j := range u.Audit {
		switch {
		case j.Result == events.Waived && !by.isPerson():
			return refuse(Forbidden, "only the user can accept a criterion as not applicable, with swarm goal waive; set the status waiting_user and say why in the recap")
		case j.Result == events.Waived:
			err = cmp.Or(err, checkWords("the note that says why it is waived", j.Notes, MaxText))
		case !isSatisfied(j.Result) && j.Result != events.Unsatisfied:
			return refuse(Invalid, "an audit's result cannot be %.40q; use satisfied, satisfied_with_caveat or unsatisfied", j.Result)
		}
		err = cmp.Or(err, checkLength("an audit's notes", j.Notes, MaxText))
	}
	return err
}

func (u *Update) allowed(by Actor, g *events.Goal) error {
	switch {
	case len(g.Audit)+len(u.Audit) > MaxAudits && !by.isPerson():
		return refuse(Invalid, "the goal has reached its limit of %d audit rows", MaxAudits)
	case by.isPerson() || u.Status == "" || u.Status == events.GoalComplete && u.Hold:
	case u.Status == events.GoalCancelled && g.SetBy == events.ByPerson:
		return refuse(Forbidden, "goal %s was set by the user, and only the user can cancel it; if you cannot go on, set the status blocked and say why", g.ID)
	case g.Status == events.GoalPaused && g.StatusBy == events.ByPerson:
		return refuse(Forbidden, "the user paused goal %s, and only the user can resume it", g.ID)
	}
	return nil
}

// judge adds the audit rows that hold to g, and says what stands in the way of the update.
func (u *Update) judge(by Actor, g *events.Goal) (missing []string, err error) {
	faulted, seen := map[string]bool{}, map[string]bool{}
	for _, j := range u.Audit {
		c, err := j.in(g)
		if err != nil {
			return nil, err
		}
		if c == nil || seen[c.ID] {
			return nil, refuse(Invalid, "each audit row must name a criterion of its own, by criterion_id or criterion_index")
		}
		seen[c.ID] = true
		ids, fault := j.support(g, c)
		if fault != "" {
			missing, faulted[c.ID] = append(missing, fmt.Sprintf("Criterion %d (%.80s): %s", c.Index, c.Text, fault)), true
		} else if by.Step == "" || !slices.ContainsFunc(g.Audit, func(a events.Audit) bool { return a.Step == by.Step && a.CriterionID == c.ID }) {
			g.Audit = append(g.Audit, events.Audit{
				CriterionID: c.ID, Result: j.Result, EvidenceIDs: ids, Notes: j.Notes, By: by.name(), Step: by.Step, Created: g.Updated, Revision: g.Revision,
			})
		}
	}
	if assess(g); u.Status == events.GoalComplete {
		for _, c := range g.Open() {
			if !faulted[c.ID] {
				missing = append(missing, fmt.Sprintf("Criterion %d (%.80s): %s", c.Index, c.Text, lacks(g, &c)))
			}
		}
	}
	return missing, nil
}

// support gives the evidence that a judgement rests on, or why it does not hold.
func (j *Judgement) support(g *events.Goal, c *events.Criterion) (ids []string, fault string) {
	for _, id := range slices.Compact(slices.Sorted(slices.Values(j.EvidenceIDs))) {
		i := slices.IndexFunc(g.Evidence, func(e events.Evidence) bool { return e.ID == id })
		switch {
		case i < 0:
			return nil, fmt.Sprintf("this goal has no evidence %.40q", id)
		case !isSatisfied(j.Result):
		case g.Evidence[i].CriterionID != c.ID:
			return nil, id + " is not evidence of this criterion"
		case !g.Evidence[i].Counts():
			return nil, id + " does not count, because " + Shortfall(g, &g.Evidence[i])
		}
		ids = append(ids, id)
	}
	if len(ids) > 0 || !isSatisfied(j.Result) {
		return ids, ""
	}
	for i := range g.Evidence {
		if e := &g.Evidence[i]; e.CriterionID == c.ID && e.Counts() {
			ids = append(ids, e.ID)
		}
	}
	if len(ids) == 0 {
		return nil, lacks(g, &events.Criterion{ID: c.ID, Stale: c.Stale, MaxAgeDays: c.MaxAgeDays})
	}
	return ids, ""
}

// lacks adds to what a criterion needs why its latest evidence did not do.
func lacks(g *events.Goal, c *events.Criterion) string {
	for _, e := range slices.Backward(g.Evidence) {
		if e.CriterionID == c.ID && !c.Covered {
			return fmt.Sprintf("%s (%s does not count, because %s)", c.Lacks(), e.ID, Shortfall(g, &e))
		}
	}
	return c.Lacks()
}

// Waive accepts a criterion as not applicable. It is a person's act: no way in that a model can reach may call it.
func (l *Ledger) Waive(ctx context.Context, ref Ref, which Which, notes string) (*events.Goal, error) {
	return l.Update(ctx, Person(), ref, Update{Audit: []Judgement{{Which: which, Result: events.Waived, Notes: notes}}})
}

// Accept is the update by which a person completes g: it judges each open criterion that is covered to be satisfied.
func Accept(g *events.Goal, recap string) Update {
	u := Update{Status: events.GoalComplete, Recap: recap}
	for _, c := range g.Open() {
		if c.Covered {
			u.Audit = append(u.Audit, Judgement{ID: c.ID, Result: events.Satisfied})
		}
	}
	return u
}
