package goal

import "swarm/events"

// View is a goal as a model is shown it.
type View struct {
	ID        string          `json:"goal_id"`
	Status    string          `json:"goal_status"`
	Objective string          `json:"objective"`
	RiskTier  string          `json:"risk_tier"`
	SetBy     string          `json:"set_by"`
	Recap     string          `json:"recap,omitzero"`
	Note      string          `json:"note,omitzero"`
	Criteria  []CriterionView `json:"criteria"`
}

// CriterionView is a criterion and what it still lacks.
type CriterionView struct {
	events.Criterion
	Lacks string `json:"lacks,omitzero"`
}

// Describe leaves out g's evidence, which can be long, and the ledger's bookkeeping.
func Describe(g *events.Goal) View {
	v := View{ID: g.ID, Status: g.Status, Objective: g.Objective, RiskTier: g.RiskTier, SetBy: g.SetBy, Recap: g.Recap}
	for _, c := range g.Criteria {
		v.Criteria = append(v.Criteria, CriterionView{c, c.Lacks()})
	}
	return v
}

// DescribeHeld is Describe for a goal whose completion a run holds. A model that saw "active" would complete it again.
func DescribeHeld(g *events.Goal) View {
	v := Describe(g)
	v.Status, v.Note = "complete_pending", "The completion is accepted, and takes effect when this run completes. The goal needs nothing more."
	return v
}

// EvidenceView is evidence as a model is shown it.
type EvidenceView struct {
	GoalID       string `json:"goal_id,omitzero"`
	GoalStatus   string `json:"goal_status,omitzero"`
	ID           string `json:"evidence_id"`
	CriterionID  string `json:"criterion_id,omitzero"`
	Text         string `json:"text,omitzero"`
	Verification string `json:"verification_status"`
	Reason       string `json:"reason"`
	ToolCallID   string `json:"cites,omitzero"`
	ArtifactHash string `json:"artifact_hash,omitzero"`
	DataAsOf     string `json:"data_as_of,omitzero"`
	Covers       bool   `json:"covers_criterion"`
	Shortfall    string `json:"because,omitzero"` // why it covers nothing, though it is verified
	Open         []int  `json:"open_criteria,omitempty"`
}

// DescribeEvidence gives a finding and the ledger's verdict on it.
func DescribeEvidence(g *events.Goal, e *events.Evidence) EvidenceView {
	v := EvidenceView{
		ID: e.ID, CriterionID: e.CriterionID, Text: e.Text, Verification: e.Verification, Reason: e.Reason,
		ToolCallID: e.ToolCallID, ArtifactHash: e.ArtifactHash, DataAsOf: e.DataAsOf,
	}
	if e.Verification == events.Verified {
		v.Shortfall = Shortfall(g, e)
		v.Covers = v.Shortfall == ""
	}
	return v
}

// Receipt answers the author of new evidence.
func Receipt(g *events.Goal, e *events.Evidence) EvidenceView {
	v := DescribeEvidence(g, e)
	v.GoalID, v.GoalStatus, v.Text = g.ID, g.Status, ""
	for _, c := range g.Open() {
		if !c.Covered {
			v.Open = append(v.Open, c.Index)
		}
	}
	return v
}
