package wire

import (
	"encoding/json/jsontext"

	"swarm/events"
)

// Each goal tool is served by the coordinator under the tool's own name: GoalCall → GoalAnswer.
// The tags of the argument types are the tools' schemas.

// GoalCall is one call of a goal tool.
type GoalCall[Args any] struct {
	Number int  `json:"number"` // in its conversation
	Args   Args `json:"args"`
}

// GoalAnswer is the tool's result, or the kind and words of the ledger's refusal.
type GoalAnswer struct {
	Value    jsontext.Value   `json:"value,omitzero"`
	Evidence []jsontext.Value `json:"evidence,omitempty"` // for the worker to page
	Refusal  string           `json:"refusal,omitzero"`
	Error    string           `json:"error,omitzero"`
}

// GoalRef names the goal that a call is about.
type GoalRef struct {
	GoalID   string `json:"goal_id,omitzero" jsonschema:"Default: the goal that you were last shown."`
	Expected string `json:"expected_goal_id,omitzero" jsonschema:"The call is refused unless this is the current goal. Same default."`
}

// Ref is promoted to the arguments that embed r.
func (r GoalRef) Ref() GoalRef { return r }

// CriterionRef names a criterion.
type CriterionRef struct {
	ID    string `json:"criterion_id,omitzero"`
	Index int    `json:"criterion_index,omitzero" jsonschema:"From 1, in place of criterion_id."`
}

// StartGoal is the arguments of start_research_goal.
type StartGoal struct {
	Objective string   `json:"objective"`
	Criteria  []string `json:"criteria,omitzero" jsonschema:"What evidence must show, one checkable thing each."`
	RiskTier  string   `json:"risk_tier,omitzero" jsonschema:"research_general (the default), market_specific_short_term or personalized_advice_or_position_sizing."`
	GoalRef
}

// AddEvidence is the arguments of add_goal_evidence.
type AddEvidence struct {
	events.Finding
	CriterionRef
	GoalRef
}

// UpdateGoal is the arguments of update_research_goal_status.
type UpdateGoal struct {
	Status string     `json:"status" jsonschema:"complete; or active, insufficient_evidence, needs_refresh, waiting_user, blocked, compliance_blocked or usage_limited."`
	Audit  []AuditRow `json:"audit,omitzero" jsonschema:"To complete: one row for each required criterion."`
	Recap  string     `json:"recap,omitzero" jsonschema:"What was found, or what stands in the way."`
	GoalRef
}

// AuditRow judges one criterion.
type AuditRow struct {
	CriterionRef
	Result      string   `json:"result" jsonschema:"satisfied, satisfied_with_caveat or unsatisfied."`
	EvidenceIDs []string `json:"evidence_ids,omitzero" jsonschema:"Default: all its verified, fresh evidence."`
	Notes       string   `json:"notes,omitzero"`
}
