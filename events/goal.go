package events

import (
	"slices"
	"time"
)

// Events of a goal. Each has data.goal_id and data.status.
const (
	GoalSnapshot               Type = "goal_snapshot" // the run starts or joins a goal; the detail is the whole Goal
	GoalEvidence               Type = "goal_evidence" // the detail is a new or changed Evidence
	GoalUpdated                Type = "goal_updated"  // the detail is the Goal without its evidence, and with only the new audits
	GoalContinuation           Type = "goal_continuation"
	GoalContinuationSuppressed Type = "goal_continuation_suppressed"
	GoalReopened               Type = "goal_reopened"        // a resume gives the completed owner another chance
	GoalCompletionHeld         Type = "goal_completion_held" // a task has met the goal, which closes if the run completes
)

// Statuses of a goal. The last three are closed; the others are current and writable.
const (
	GoalActive               = "active"
	GoalPaused               = "paused"
	GoalWaitingUser          = "waiting_user"
	GoalNeedsRefresh         = "needs_refresh"
	GoalInsufficientEvidence = "insufficient_evidence"
	GoalComplianceBlocked    = "compliance_blocked"
	GoalBlocked              = "blocked"
	GoalBudgetLimited        = "budget_limited"
	GoalUsageLimited         = "usage_limited"
	GoalComplete             = "complete"
	GoalCancelled            = "cancelled"
	GoalSuperseded           = "superseded"
)

// Who changed a goal.
const (
	ByPerson  = "person"
	ByModel   = "model"
	ByRuntime = "runtime"
)

// What the ledger made of a piece of evidence.
const (
	Verified   = "verified"
	Unverified = "unverified"

	Fresh   = "fresh"
	Stale   = "stale"
	Undated = "undated" // its criterion has max_age_days, and nothing shows the data's date
)

// Results of an audit.
const (
	Satisfied           = "satisfied"
	SatisfiedWithCaveat = "satisfied_with_caveat"
	Unsatisfied         = "unsatisfied"
	Waived              = "not_applicable_user_accepted"
)

// Goal is a goal with its rows, as the ledger stores it and the log repeats it.
type Goal struct {
	ID        string    `json:"goal_id"`
	Status    string    `json:"status"`
	Session   string    `json:"session"`
	Objective string    `json:"objective"`
	RiskTier  string    `json:"risk_tier"`
	SetBy     string    `json:"set_by"`
	StatusBy  string    `json:"status_by"`
	Recap     string    `json:"recap,omitzero"` // what was said with the status
	AsOf      string    `json:"as_of,omitzero"` // the day of a backdated run, which freshness is judged against
	Created   time.Time `json:"created"`
	Updated   time.Time `json:"updated"`
	Revision  int64     `json:"revision"` // counts changes

	// The tool calls that started it and set its status, so that a repeat of either is known.
	StartStep  string `json:"start_step,omitzero"`
	StatusStep string `json:"status_step,omitzero"`

	Budget Effort            `json:"budget,omitzero"` // a zero field is no cap
	Spent  map[string]Effort `json:"spent,omitempty"` // by run

	Claims   []Claim     `json:"claims"`
	Criteria []Criterion `json:"criteria"`
	Evidence []Evidence  `json:"evidence"` // oldest first
	Audit    []Audit     `json:"audit"`    // oldest first
}

// Effort is what a goal may use, or has used.
type Effort struct {
	Tokens  int64   `json:"tokens,omitzero"`
	Turns   int64   `json:"turns,omitzero"`
	Seconds float64 `json:"seconds,omitzero"`
}

// Claim is something that a goal sets out to support.
type Claim struct {
	ID   string `json:"claim_id"`
	Kind string `json:"kind"`
	Text string `json:"text"`
}

// Criterion is one thing that evidence must cover.
type Criterion struct {
	ID         string `json:"criterion_id"`
	Index      int    `json:"criterion_index"` // from 1
	Text       string `json:"text"`
	Required   bool   `json:"required"`
	MaxAgeDays int    `json:"max_age_days,omitzero"`

	Covered bool   `json:"covered"`         // it has verified, fresh evidence
	Stale   bool   `json:"stale,omitzero"`  // it has verified evidence, but only on data that is too old
	Result  string `json:"result,omitzero"` // of the audit that stands
}

// Evidence is a finding and where it came from.
type Evidence struct {
	ID          string `json:"evidence_id"`
	CriterionID string `json:"criterion_id,omitzero"`
	Finding

	Verification string `json:"verification_status"`
	Reason       string `json:"reason"`
	Freshness    string `json:"freshness"`
	Copy         File   `json:"copy,omitzero"` // of the file or result that it cites

	By       string    `json:"by"`
	Run      string    `json:"run_id,omitzero"`
	Task     string    `json:"task_id,omitzero"`
	Step     string    `json:"step,omitzero"`
	FileOf   string    `json:"file_of,omitzero"` // the task in whose folder ArtifactPath is
	Created  time.Time `json:"created"`
	Revision int64     `json:"revision"`
}

// Finding is the part of Evidence that its author gives. The tags are the schema of add_goal_evidence.
type Finding struct {
	Text         string   `json:"text" jsonschema:"What the source shows. Every figure in it must come from a source."`
	ToolCallID   string   `json:"tool_call_id,omitzero" jsonschema:"The tool_call_id in the result that shows it, or prefetch for the market snapshot."`
	ArtifactPath string   `json:"artifact_path,omitzero" jsonschema:"A file that a data or shell call produced."`
	ArtifactHash string   `json:"artifact_hash,omitzero" jsonschema:"The file's SHA-256. Computed if left out."`
	DataAsOf     string   `json:"data_as_of,omitzero" jsonschema:"YYYY-MM-DD: the date of the data, as the source states it."`
	Provider     string   `json:"source_provider,omitzero"`
	SourceType   string   `json:"source_type,omitzero"`
	SourceURI    string   `json:"source_uri,omitzero"`
	Symbols      []string `json:"symbols,omitzero"`
	Benchmark    string   `json:"benchmark,omitzero"`
	Timeframe    string   `json:"timeframe,omitzero"`
	Method       string   `json:"method,omitzero"`
	Confidence   string   `json:"confidence,omitzero" jsonschema:"low, medium or high."`
	Caveat       string   `json:"caveat,omitzero"`
}

// Audit is a judgement of one criterion.
type Audit struct {
	CriterionID string    `json:"criterion_id"`
	Result      string    `json:"result"`
	EvidenceIDs []string  `json:"evidence_ids"`
	Notes       string    `json:"notes,omitzero"`
	By          string    `json:"by"`
	Step        string    `json:"step,omitzero"`
	Created     time.Time `json:"created"`
	Revision    int64     `json:"revision"`
}

// Closed reports whether the goal can no longer change.
func (g *Goal) Closed() bool {
	return g.Status == GoalComplete || g.Status == GoalCancelled || g.Status == GoalSuperseded
}

// Workable reports whether more research is what the goal needs.
func (g *Goal) Workable() bool {
	return g.Status == GoalActive || g.Status == GoalNeedsRefresh || g.Status == GoalInsufficientEvidence
}

// Coverage counts the required criteria, and those of them that are covered or waived.
func (g *Goal) Coverage() (covered, required int) {
	for _, c := range g.Criteria {
		if c.Required {
			required++
			if c.Covered || c.Result == Waived {
				covered++
			}
		}
	}
	return covered, required
}

// Open lists the criteria that keep the goal from being complete.
func (g *Goal) Open() []Criterion {
	return slices.DeleteFunc(slices.Clone(g.Criteria), func(c Criterion) bool { return !c.Required || c.Lacks() == "" })
}

// SettledByPerson reports whether a person has waived, or given evidence for, every criterion that was open.
func (g *Goal) SettledByPerson() bool {
	byPerson := func(c Criterion) bool {
		return c.Result == Waived || slices.ContainsFunc(g.Evidence, func(e Evidence) bool {
			return e.CriterionID == c.ID && e.By == ByPerson && e.Counts()
		})
	}
	return slices.ContainsFunc(g.Criteria, byPerson) && !slices.ContainsFunc(g.Open(), func(c Criterion) bool { return !byPerson(c) })
}

// Used sums what every run has spent on the goal.
func (g *Goal) Used() (sum Effort) {
	for _, e := range g.Spent {
		sum = Effort{sum.Tokens + e.Tokens, sum.Turns + e.Turns, sum.Seconds + e.Seconds}
	}
	return sum
}

// Lacks says what the criterion still needs, or is empty.
func (c *Criterion) Lacks() string {
	switch {
	case c.Result == Waived:
		return ""
	case c.Stale:
		return "its evidence is stale"
	case !c.Covered && c.MaxAgeDays > 0:
		return "no verified, fresh evidence"
	case !c.Covered:
		return "no verified evidence"
	case c.Result == Unsatisfied:
		return "audited as unsatisfied"
	case c.Result == "":
		return "covered, but no audit row"
	}
	return ""
}

// Counts reports whether the evidence covers its criterion.
func (e *Evidence) Counts() bool { return e.Verification == Verified && e.Freshness == Fresh }

// Exhausted reports whether any cap of the goal's budget has been reached.
func (g *Goal) Exhausted() bool {
	b, used := g.Budget, g.Used()
	return b.Tokens > 0 && used.Tokens >= b.Tokens || b.Turns > 0 && used.Turns >= b.Turns || b.Seconds > 0 && used.Seconds >= b.Seconds
}
