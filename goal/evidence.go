package goal

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"swarm/events"
)

// maxSymbols bounds the symbols of one finding.
const maxSymbols = 200

// AddEvidence stores a finding, with the ledger's own verdict on it. Verified,
// fresh evidence covers its criterion; nothing else does.
func (l *Ledger) AddEvidence(ctx context.Context, by Actor, ref Ref, which Which, f events.Finding) (*events.Goal, *events.Evidence, error) {
	row := events.Evidence{ID: "ev_" + newKey(), Finding: f, By: by.name(), Run: by.Run, Task: by.Task, Step: by.Step}
	same := func(e events.Evidence) bool { return e.ID == row.ID || by.Step != "" && e.Step == by.Step }
	repeat := func(g *events.Goal) bool { return slices.ContainsFunc(g.Evidence, same) }
	g, err := l.Latest(ctx, ref.Session)
	if err != nil {
		return nil, nil, err
	}
	if g == nil || !repeat(g) {
		// Verifying reads files, so it comes before the write lock.
		if err := l.prepare(ctx, by, ref, g, which, &row); err != nil {
			return nil, nil, err
		}
		if g, err = l.change(ctx, ref, repeat, func(g *events.Goal) error {
			if len(g.Evidence) >= MaxEvidence {
				return refuse(Invalid, "the goal has reached its limit of %d pieces of evidence", MaxEvidence)
			}
			row.Created, row.Revision = g.Updated, g.Revision
			g.Evidence = append(g.Evidence, row)
			return nil
		}); err != nil {
			return nil, nil, err
		}
	}
	return g, &g.Evidence[slices.IndexFunc(g.Evidence, same)], nil
}

func (l *Ledger) prepare(ctx context.Context, by Actor, ref Ref, g *events.Goal, which Which, row *events.Evidence) error {
	if err := cmp.Or(ref.check(g), checkFinding(&row.Finding)); err != nil {
		return err
	}
	criterion, err := which.in(g)
	if err != nil {
		return err
	}
	if criterion != nil {
		row.CriterionID = criterion.ID
	}
	return l.verify(ctx, by, today(g, l.now()), row)
}

func checkFinding(f *events.Finding) error {
	fields := map[string]string{
		"tool_call_id": f.ToolCallID, "artifact_path": f.ArtifactPath, "artifact_hash": f.ArtifactHash, "source_provider": f.Provider,
		"source_type": f.SourceType, "source_uri": f.SourceURI, "symbols": strings.Join(f.Symbols, ","), "benchmark": f.Benchmark,
		"timeframe": f.Timeframe, "method": f.Method, "confidence": f.Confidence, "caveat": f.Caveat,
	}
	err := checkWords("the evidence's text", f.Text, MaxText)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		err = cmp.Or(err, checkLength(name, fields[name], MaxField))
	}
	if len(f.Symbols) > maxSymbols {
		return refuse(Invalid, "%d symbols are more than the limit of %d", len(f.Symbols), maxSymbols)
	}
	return err
}

// Withdraw takes the verification from evidence, given by id with the reason.
// What it covered is open again.
func (l *Ledger) Withdraw(ctx context.Context, ref Ref, reasons map[string]string) (*events.Goal, error) {
	return l.change(ctx, ref, nil, func(g *events.Goal) error {
		withdraw(g, reasons)
		return nil
	})
}

func withdraw(g *events.Goal, reasons map[string]string) {
	for i := range g.Evidence {
		if e := &g.Evidence[i]; reasons[e.ID] != "" && e.Verification == events.Verified {
			e.Verification, e.Reason, e.Revision = events.Unverified, reasons[e.ID], g.Revision
		}
	}
}

// assess works out all that follows from a goal's rows and the date: freshness,
// coverage, which audits stand, and whether the goal needs a refresh.
func assess(g *events.Goal) {
	if g.Closed() {
		return
	}
	wasStale, day := needsRefresh(g), today(g, g.Updated)
	criteria := map[string]*events.Criterion{"": {}}
	for i := range g.Criteria {
		c := &g.Criteria[i]
		c.Covered, c.Stale, c.Result, criteria[c.ID] = false, false, "", c
	}
	counts := map[string]bool{}
	for i := range g.Evidence {
		e := &g.Evidence[i]
		c := criteria[e.CriterionID]
		if now := freshness(e.DataAsOf, c.MaxAgeDays, day); now != e.Freshness {
			e.Freshness, e.Revision = now, g.Revision
		}
		counts[e.ID] = e.Counts()
		c.Covered = c.Covered || e.Counts()
		c.Stale = !c.Covered && (c.Stale || e.Verification == events.Verified && e.Freshness == events.Stale)
	}
	for _, a := range g.Audit {
		switch c := criteria[a.CriterionID]; {
		case c.Result == events.Waived:
		case isSatisfied(a.Result) && slices.ContainsFunc(a.EvidenceIDs, func(id string) bool { return !counts[id] }):
			c.Result = ""
		default:
			c.Result = a.Result
		}
	}
	if stale := needsRefresh(g); stale && g.Status != events.GoalNeedsRefresh && g.Workable() {
		setStatus(g, events.GoalNeedsRefresh, events.ByRuntime, "")
	} else if !stale && wasStale && g.Status == events.GoalNeedsRefresh {
		setStatus(g, events.GoalActive, events.ByRuntime, "")
	}
}

func needsRefresh(g *events.Goal) bool {
	return slices.ContainsFunc(g.Open(), func(c events.Criterion) bool { return c.Stale })
}

// Shortfall says why evidence covers nothing, or is empty if it does cover its criterion.
func Shortfall(g *events.Goal, e *events.Evidence) string {
	c, _ := Which{ID: e.CriterionID}.in(g)
	switch {
	case e.Verification != events.Verified:
		return "it is unverified: " + e.Reason
	case c == nil:
		return "it names no criterion"
	case e.Freshness == events.Undated:
		return fmt.Sprintf("the criterion needs data at most %d days old, and its date is unknown: cite the source that has its figures, and give the date that the source itself states", c.MaxAgeDays)
	case e.Freshness == events.Stale:
		return fmt.Sprintf("it is stale: its data is of %s, and the criterion needs data from the %d days up to %s", e.DataAsOf, c.MaxAgeDays, today(g, g.Updated))
	}
	return ""
}
