// Package swarm is what a run means: the task file, the plan made from it, the
// state that the log folds to, and the scheduler. It touches no disk, socket
// or clock.
package swarm

import (
	"time"

	"swarm/swarm/yamlfile"
)

// File is a task file as written.
type File struct {
	Name        string     `json:"name,omitzero" jsonschema:"A short name, shown in lists of runs."`
	Title       string     `json:"title,omitzero"`
	Description string     `json:"description,omitzero"`
	Variables   []Variable `json:"variables,omitzero" jsonschema:"Values given with --var and used as {name}."`
	Model       string     `json:"model,omitzero" jsonschema:"provider/name, for agents without model_name. --model overrides it."`
	Concurrency int        `json:"concurrency,omitzero" jsonschema:"How many tasks run at once. Default 16."`
	Heartbeat   Heartbeat  `json:"heartbeat,omitzero"`
	Budget      Budget     `json:"budget,omitzero" jsonschema:"The run pauses when any of these is spent."`
	Market      Market     `json:"market,omitzero"`
	Inputs      []string   `json:"inputs,omitzero" jsonschema:"Files and folders beside the task file that agents may read."`
	Figures     string     `json:"figures,omitzero" jsonschema:"What to do about numbers without a source."`
	Goal        *Goal      `json:"goal,omitzero"`
	Agents      []Agent    `json:"agents,omitzero"`
	Tasks       []TaskDef  `json:"tasks"`
	Loops       []Loop     `json:"loops,omitzero"`
}

// SetDefaults fills in what a file may leave out.
func (f *File) SetDefaults() {
	f.Concurrency = 16
	f.Heartbeat.SetDefaults()
	f.Market.SetDefaults()
}

// Modes of figure tracing.
const (
	FiguresOff    = "off"
	FiguresFlag   = "flag"
	FiguresRepair = "repair"
	FiguresStrict = "strict"
)

var figureModes = []string{FiguresOff, FiguresFlag, FiguresRepair, FiguresStrict}

// Variable declares a value that the user gives at run time.
type Variable struct {
	Name        string   `json:"name"`
	Description string   `json:"description,omitzero"`
	Type        string   `json:"type,omitzero" jsonschema:"string (the default) or list."`
	Required    bool     `json:"required,omitzero"`
	Default     []string `json:"default,omitzero" jsonschema:"One value, or several for a list."`
}

// Heartbeat sets how soon silence is noticed; see stale.Settings.
type Heartbeat struct {
	Interval yamlfile.Duration `json:"interval,omitzero" jsonschema:"Time between heartbeats. Default 1s."`
	Multiple float64           `json:"multiple,omitzero" jsonschema:"Missed heartbeats before an attempt is stale. Default 10."`
	Min      yamlfile.Duration `json:"min,omitzero" jsonschema:"The least threshold. Default 5s."`
	Max      yamlfile.Duration `json:"max,omitzero" jsonschema:"The greatest threshold. Default: the longest a task may take, plus 60s."`
}

// SetDefaults fills in what a file may leave out.
func (h *Heartbeat) SetDefaults() {
	*h = Heartbeat{Interval: yamlfile.Duration(time.Second), Multiple: 10, Min: yamlfile.Duration(5 * time.Second)}
}

// Budget caps a run. A zero field is no cap.
type Budget struct {
	Tokens int64             `json:"tokens,omitzero"`
	USD    float64           `json:"usd,omitzero"`
	Time   yamlfile.Duration `json:"time,omitzero"`
}

// Market says which prices are fetched before the first task.
type Market struct {
	Symbols   []string          `json:"symbols,omitzero" jsonschema:"Symbols to prefetch. Default: those found in the variables."`
	AsOf      string            `json:"as_of,omitzero" jsonschema:"YYYY-MM-DD. No data after this date reaches an agent."`
	Days      int               `json:"days,omitzero" jsonschema:"How many daily bars the snapshot holds. Default 30."`
	Files     map[string]string `json:"files,omitzero" jsonschema:"A CSV price file for each symbol that has one."`
	AllowLive []string          `json:"allow_live,omitzero" jsonschema:"Tools that a backdated run may use although they see today; command stands for command tasks."`
}

// SetDefaults fills in what a file may leave out.
func (m *Market) SetDefaults() { m.Days = 30 }

// Goal is what the run must show evidence for.
type Goal struct {
	Objective        string      `json:"objective"`
	Criteria         []Criterion `json:"criteria,omitzero"`
	RiskTier         string      `json:"risk_tier,omitzero"`
	Owner            string      `json:"owner,omitzero" jsonschema:"The task that is sent back while the goal is open. Default: the last."`
	MaxContinuations int         `json:"max_continuations,omitzero" jsonschema:"How often the owner is sent back. Default 3."`
	Budget           GoalBudget  `json:"budget,omitzero" jsonschema:"Caps across all runs of the goal."`
}

// SetDefaults fills in what a file may leave out.
func (g *Goal) SetDefaults() { g.MaxContinuations = 3 }

// GoalBudget caps a goal across runs. A zero field is no cap.
type GoalBudget struct {
	Tokens int64             `json:"tokens,omitzero"`
	Turns  int64             `json:"turns,omitzero"`
	Time   yamlfile.Duration `json:"time,omitzero"`
}

// Criterion is one thing that evidence must cover.
type Criterion struct {
	Text       string `json:"text"`
	MaxAgeDays int    `json:"max_age_days,omitzero" jsonschema:"Evidence on older data does not count."`
	Required   *bool  `json:"required,omitzero" jsonschema:"Default true."`
}

// SetText lets a criterion be written as its text alone.
func (c *Criterion) SetText(text string) { c.Text = text }

// Agent is a role, a model and what it may use.
type Agent struct {
	ID                 string   `json:"id"`
	Role               string   `json:"role,omitzero"`
	SystemPrompt       string   `json:"system_prompt,omitzero"`
	Tools              []string `json:"tools,omitzero"`
	Skills             []string `json:"skills,omitzero"`
	Model              string   `json:"model_name,omitzero" jsonschema:"provider/name. Overrides every other choice of model."`
	FallbackModels     []string `json:"fallback_models,omitzero" jsonschema:"Models that take over, in order, when one stays down."`
	Pool               string   `json:"pool,omitzero" jsonschema:"Only workers of this pool take the agent's tasks."`
	Temperature        *float64 `json:"temperature,omitzero"`
	ReasoningEffort    string   `json:"reasoning_effort,omitzero"`
	MaxOutputTokens    int      `json:"max_output_tokens,omitzero" jsonschema:"Per model call. Default 16000."`
	MaxIterations      int      `json:"max_iterations,omitzero" jsonschema:"Model turns per task. Default 25."`
	TimeoutSeconds     float64  `json:"timeout_seconds,omitzero" jsonschema:"Per attempt. Default 300."`
	IdleTimeoutSeconds float64  `json:"idle_timeout_seconds,omitzero" jsonschema:"A stream silent for this long is retried. Default 120."`
	MaxRetries         int      `json:"max_retries,omitzero" jsonschema:"Further attempts after a failed one. Default 2."`
}

// SetDefaults fills in what a file may leave out.
func (a *Agent) SetDefaults() {
	*a = Agent{MaxOutputTokens: 16000, MaxIterations: 25, TimeoutSeconds: 300, IdleTimeoutSeconds: 120, MaxRetries: 2}
}

// Models lists the agent's model and then its fallbacks.
func (a *Agent) Models() []string {
	if a.Model == "" {
		return nil
	}
	return append([]string{a.Model}, a.FallbackModels...)
}

// TaskDef is a task as written. With for_each or in a loop it gives several tasks.
type TaskDef struct {
	ID             string            `json:"id"`
	AgentID        string            `json:"agent_id,omitzero"`
	Prompt         string            `json:"prompt_template,omitzero"`
	Command        string            `json:"command,omitzero" jsonschema:"A shell command, in place of agent_id and prompt_template."`
	TimeoutSeconds float64           `json:"timeout_seconds,omitzero" jsonschema:"Overrides the agent's; for a command the default is 300."`
	DependsOn      []string          `json:"depends_on,omitzero"`
	InputFrom      map[string]string `json:"input_from,omitzero" jsonschema:"Label: upstream task. Default: the results of depends_on."`
	OutputSchema   map[string]any    `json:"output_schema,omitzero" jsonschema:"A JSON Schema that the answer must satisfy."`
	ForEach        string            `json:"for_each,omitzero" jsonschema:"An expression that gives a list; one task runs per item."`
	MaxFailures    int               `json:"max_failures,omitzero" jsonschema:"How many items may fail before the batch does."`
	When           string            `json:"when,omitzero" jsonschema:"An expression; if false, the task is skipped."`
	Approval       bool              `json:"approval,omitzero" jsonschema:"Wait for a person before starting."`
}

// Loop repeats tasks in rounds.
type Loop struct {
	Tasks     []string `json:"tasks"`
	MaxRounds int      `json:"max_rounds"`
	Until     string   `json:"until,omitzero" jsonschema:"An expression checked after each round; true ends the loop."`
}

// Seconds converts one of the *_seconds settings.
func Seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }
