package events

// Type says what happened. docs/events.md describes each.
type Type string

// Events of a run.
const (
	RunStarted   Type = "run_started"
	RunResumed   Type = "run_resumed"
	RunHeartbeat Type = "run_heartbeat"
	RunWarning   Type = "run_warning"
	RunCompleted Type = "run_completed" // however it ended; data.status says how
	LoopRound    Type = "loop_round"
	DataFetched  Type = "data_fetched"

	PrefetchStarted   Type = "prefetch_started"
	PrefetchCompleted Type = "prefetch_completed"
)

// Events that change a task's state.
const (
	TaskStarted   Type = "task_started"
	TaskStale     Type = "task_stale"
	TaskRetry     Type = "task_retry"
	TaskPaused    Type = "task_paused"
	TaskCompleted Type = "task_completed"
	TaskFailed    Type = "task_failed"
	TaskBlocked   Type = "task_blocked"
	TaskSkipped   Type = "task_skipped"
	TaskCancelled Type = "task_cancelled"
	TaskExpanded  Type = "task_expanded"
	TaskWaiting   Type = "task_waiting"
	TaskApproved  Type = "task_approved"
	TaskUnserved  Type = "task_unserved"
	TaskNotReused Type = "task_not_reused"
)

// Steps: the journal from which a conversation is rebuilt.
const (
	ModelTurn      Type = "model_turn"
	ToolCall       Type = "tool_call"
	ToolResult     Type = "tool_result"
	AgentNote      Type = "agent_note"
	ContextCleared Type = "context_cleared"
)

// Signs of life, and calls that have given no turn.
const (
	TaskHeartbeat Type = "task_heartbeat"
	WorkerText    Type = "worker_text"
	ToolProgress  Type = "tool_progress"
	ModelReserved Type = "model_reserved"
	ModelFault    Type = "model_fault"
)

// IsStep reports whether t is part of a task's journal.
func (t Type) IsStep() bool {
	switch t {
	case ModelTurn, ToolCall, ToolResult, AgentNote, ContextCleared:
		return true
	}
	return false
}

// IsSign reports whether t only shows activity.
func (t Type) IsSign() bool {
	return t == TaskHeartbeat || t == WorkerText || t == ToolProgress || t == RunHeartbeat
}

// Durable reports whether t must be on disk before anything follows from it.
// A start need not be: if it is lost, nothing that was paid for goes with it.
func (t Type) Durable() bool {
	return !t.IsSign() && t != TaskStarted && t != PrefetchStarted && t != ModelReserved
}
