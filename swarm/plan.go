package swarm

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"swarm/events"
	"swarm/stale"
)

// Limits on one run.
const (
	MaxTasks       = 200_000 // rounds and items included
	MaxItems       = 50_000  // of one for_each
	MaxRounds      = 100
	MaxConcurrency = 10_000
)

// Plan is a checked task file with the user's choices applied. It is logged in
// run_started, and is all that a resumed run needs.
type Plan struct {
	File       File                    `json:"file"`
	Vars       map[string]any          `json:"vars,omitempty"` // string, or []any for a list
	Date       string                  `json:"date"`           // the day agents are told: as_of, else the day the run began
	Session    string                  `json:"session,omitzero"`
	Missing    map[string][]string     `json:"missing,omitempty"`     // by agent: tools and skills that were dropped
	Symbols    []Symbol                `json:"symbols,omitempty"`     // to prefetch
	PriceFiles events.Files            `json:"price_files,omitempty"` // by symbol
	Inputs     events.Files            `json:"inputs,omitempty"`
	Skills     map[string]events.Files `json:"skills,omitempty"`
	Scripts    events.Files            `json:"scripts,omitempty"` // by model name, for the script provider
	Reuse      string                  `json:"reuse,omitzero"`    // the run to take tasks over from
	Donor      *Donor                  `json:"donor,omitzero"`
	Redo       []string                `json:"redo,omitempty"`
	Warnings   []string                `json:"-"`
}

// Donor names the blobs in which a run keeps the one that it reuses.
type Donor struct {
	Log   string   `json:"log"`
	Blobs []string `json:"blobs,omitempty"` // those that the log refers to
}

// Symbol is one to prefetch. A listed one must have data; a detected one may not.
type Symbol struct {
	Name     string `json:"name"`
	Detected bool   `json:"detected,omitzero"`
}

// Hashes lists the blobs that the plan refers to.
func (p *Plan) Hashes() []string {
	var hashes []string
	if p.Donor != nil {
		hashes = append([]string{p.Donor.Log}, p.Donor.Blobs...)
	}
	for _, files := range append(slices.Collect(maps.Values(p.Skills)), p.Inputs, p.PriceFiles, p.Scripts) {
		hashes = append(hashes, (&events.Body{Files: files}).Hashes()...)
	}
	return hashes
}

// Timing resolves the heartbeat settings.
func (p *Plan) Timing() (stale.Timing, []string) {
	h := p.File.Heartbeat
	longest := modelless.TimeoutSeconds
	if len(p.File.Agents) > 0 {
		longest = 0
	}
	for _, a := range p.File.Agents {
		longest = max(longest, a.TimeoutSeconds*float64(a.MaxRetries+1))
	}
	return stale.Settings{
		Interval: h.Interval.D(), Multiple: h.Multiple, Min: h.Min.D(),
		Max: cmp.Or(h.Max.D(), Seconds(longest)+time.Minute),
	}.Resolve()
}

// modelless holds the limits of jobs without an agent. A command may change
// things, so it is not retried.
var modelless = Agent{TimeoutSeconds: 300}

// UsedAgents lists the agents that some task names.
func (p *Plan) UsedAgents() []*Agent {
	used := map[string]bool{}
	for i := range p.File.Tasks {
		used[p.File.Tasks[i].AgentID] = true
	}
	var agents []*Agent
	for i := range p.File.Agents {
		if used[p.File.Agents[i].ID] {
			agents = append(agents, &p.File.Agents[i])
		}
	}
	return agents
}

// HasCommands reports whether any task is a shell command.
func (p *Plan) HasCommands() bool {
	return slices.ContainsFunc(p.File.Tasks, func(t TaskDef) bool { return t.Command != "" })
}

// lookupVar gives a variable as text.
func (p *Plan) lookupVar(name string) (string, bool) {
	value, ok := p.Vars[name]
	return Text(value), ok
}
