package swarm

// Why an attempt ended without a result, as logged in data.reason.
const (
	ReasonBadResult = "bad_result" // retried from the start
	ReasonTimeout   = "timeout"    // retried from the start
	ReasonTransport = "transport"  // retried from the last step
	ReasonStale     = "stale"      // retried from the last step, outside max_retries
	ReasonDrained   = "drained"    // the same; its worker was told to leave
	ReasonUnfit     = "unfit"      // the same; its providers refuse that worker, and another may do better
	ReasonBudget    = "budget"     // pauses the run
	ReasonDiskFull  = "disk_full"  // stops the run; resume goes on from the last step
	ReasonRefused   = "refused"    // not retried; resume starts it anew
	ReasonFault     = "fault"      // not retried; resume goes on from the last step

	ReasonInterrupted = "interrupted" // a command task that was cut short is safe to repeat; retried outside max_retries
)

// Reasons of a model_fault, besides the kinds of a provider's error.
const (
	FaultAdapted     = "adapted"     // the request was refused, and taken in another form
	FaultInterrupted = "interrupted" // the attempt ended during the call
)

// Why a task ended, or a run paused, without an attempt.
const (
	ReasonRejected   = "rejected"
	ReasonApproval   = "approval"
	ReasonDependency = "dependency"
	ReasonExpression = "expression"
	ReasonUnserved   = "unserved"
	ReasonGoal       = "goal"
)

func countsAsFailure(reason string) bool {
	return reason == ReasonBadResult || reason == ReasonTimeout || reason == ReasonTransport
}

func startsClean(reason string) bool {
	return reason == ReasonBadResult || reason == ReasonTimeout || reason == ReasonRefused
}

// Phases of a heartbeat.
const (
	PhaseGrounding = "grounding"
	PhaseLLM       = "llm"
	PhaseTool      = "tool"
	PhaseWaiting   = "waiting" // for a budget, a rate limit or a provider
	PhaseJournal   = "journal" // anything between the others, such as moving files
)

// Kinds of agent_note: what the runtime says to an agent between its turns.
const (
	NoteNews     = "news"      // something happened, such as a background command ending
	NoteWrapUp   = "wrap_up"   // few turns are left
	NoteLastTurn = "last_turn" // the next turn has no tools
	NoteRepeat   = "repeat"    // it keeps making the same call
	NoteContinue = "continue"  // its answer was cut off, and the next turn is the rest
	NoteCutCall  = "cut_call"  // its tool call was cut off and did not run
	NoteSchema   = "schema"    // its answer does not fit output_schema
	NoteFigures  = "figures"   // its answer has figures without a source
	NoteGoal     = "goal"      // the goal is still open
)
