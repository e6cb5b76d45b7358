package report

import (
	"cmp"
	"slices"

	"swarm/events"
)

// maxEvidence is how many pieces are shown for one criterion: those that count, then the newest.
const maxEvidence = 20

// Criterion is a criterion of the goal with its audit and evidence.
type Criterion struct {
	events.Criterion
	Verdict  string // the audit's result, else how far it has come
	Lacks    string
	Notes    string // the auditor's
	Evidence []Evidence
	Omitted  int
}

// Evidence is a finding with the call or file that it cites.
type Evidence struct {
	events.Evidence
	Verdict string
	Source  Ref
}

// Criteria lists the goal's criteria, and last any evidence that belongs to none.
func (r *Run) Criteria() []Criterion {
	var list []Criterion
	for _, c := range r.Goal.Criteria {
		row := Criterion{Criterion: c, Verdict: cmp.Or(c.Result, "open"), Lacks: c.Lacks()}
		switch {
		case c.Result == events.Waived:
			row.Verdict = "waived"
		case c.Covered && !c.Stale && c.Result == "":
			row.Verdict, row.Lacks = "covered", "not audited" // as the count of criteria has it
		case row.Lacks != "" && c.Result != events.Unsatisfied:
			row.Verdict = "open" // an audit no longer stands once its evidence is stale
		}
		for _, audit := range r.Goal.Audit {
			if audit.CriterionID == c.ID && c.Result != "" {
				row.Notes = audit.Notes
			}
		}
		row.Evidence, row.Omitted = r.evidence(c.ID)
		list = append(list, row)
	}
	if loose, omitted := r.evidence(""); len(loose) > 0 {
		list = append(list, Criterion{Text: "Other evidence", Evidence: loose, Omitted: omitted})
	}
	return list
}

func (r *Run) evidence(criterion string) (shown []Evidence, omitted int) {
	var others []Evidence
	for _, e := range slices.Backward(r.Goal.Evidence) {
		if e.CriterionID != criterion {
			continue
		}
		row := Evidence{Evidence: e, Verdict: e.Verification, Source: Ref{Name: cmp.Or(e.ToolCallID, e.ArtifactPath)}}
		if e.Verification == events.Verified && !e.Counts() {
			row.Verdict = e.Freshness
		}
		if e.ToolCallID != "" && e.Run == r.RunID {
			row.Source = r.source(e.ToolCallID)
		}
		if e.Counts() {
			shown = append(shown, row)
		} else {
			others = append(others, row)
		}
	}
	shown = append(shown, others...)
	return shown[:min(len(shown), maxEvidence)], max(len(shown)-maxEvidence, 0)
}
