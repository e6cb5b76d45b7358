package swarm

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"swarm/swarm/shelltext"
	"swarm/swarm/yamlfile"
)

type path = yamlfile.Path

// checker finds everything that is wrong with a file without running it.
type checker struct {
	Source
	plan    *Plan
	file    *File
	options Options
	vars    []string
	agents  map[string]int
	tasks   map[string]int
	loopOf  map[string]int
	leadsTo map[[2]string]bool // a task, and one known to be upstream of it
}

func (c *checker) check() {
	c.checkSettings()
	c.checkVariables()
	c.agents = c.index("agents", len(c.file.Agents), func(i int) string { return c.file.Agents[i].ID })
	c.tasks = c.index("tasks", len(c.file.Tasks), func(i int) string { return c.file.Tasks[i].ID })
	c.checkLoops()
	for i := range c.file.Agents {
		c.checkAgent(&c.file.Agents[i], path{"agents", i})
	}
	seen := map[agentUse]bool{}
	for i := 0; i < len(c.file.Tasks) && !c.Full(); i++ {
		c.checkTask(&c.file.Tasks[i], path{"tasks", i}, seen)
	}
	c.checkFilledSettings()
	if c.Err() == nil {
		c.checkGraph()
	}
}

func (c *checker) between(at path, value, least, most float64) {
	if value < least || value > most {
		c.Problem(at, "%s must be from %v to %.0f, not %v", at[len(at)-1], least, most, value)
	}
}

// checkCap refuses a zero, which would otherwise mean no cap at all.
func (c *checker) checkCap(at path, value, most float64) {
	if value < 0 || value == 0 && c.Given(at) {
		c.Problem(at, "%s must be above 0; for no cap, leave it out", at[len(at)-1])
	} else {
		c.between(at, value, 0, most)
	}
}

func (c *checker) oneOf(at path, value string, valid ...string) {
	if value != "" && !slices.Contains(valid, value) {
		c.Problem(at, "%s cannot be %q; choose from %s", at[len(at)-1], value, strings.Join(valid, ", "))
	}
}

func (c *checker) checkSettings() {
	f := c.file
	if len(f.Tasks) == 0 || len(f.Tasks) > MaxTasks {
		c.Problem(path{"tasks"}, "a file needs from 1 to %d tasks; this one has %d", MaxTasks, len(f.Tasks))
	}
	c.between(path{"concurrency"}, float64(f.Concurrency), 1, MaxConcurrency)
	c.between(path{"heartbeat", "multiple"}, f.Heartbeat.Multiple, 1, 1e6)
	c.checkCap(path{"budget", "tokens"}, float64(f.Budget.Tokens), 1e15)
	c.checkCap(path{"budget", "usd"}, f.Budget.USD, 1e9)
	c.checkCap(path{"budget", "time"}, float64(f.Budget.Time), math.MaxInt64)
	c.between(path{"market", "days"}, float64(f.Market.Days), 1, 5000)
	c.oneOf(path{"figures"}, f.Figures, figureModes...)
}

func (c *checker) checkVariables() {
	for i, v := range c.file.Variables {
		at := path{"variables", i}
		switch {
		case leadingName(v.Name) != v.Name || strings.Contains(v.Name, "."):
			c.Problem(at.To("name"), "variable name %q must be letters, digits and _, and not start with a digit", v.Name)
		case v.Name == upstreamSlot:
			c.Problem(at.To("name"), "%q is filled in by swarm and cannot be a variable", v.Name)
		case slices.Contains(c.vars, v.Name):
			c.Problem(at.To("name"), "duplicate variable %q", v.Name)
		case v.Type != "list" && len(v.Default) > 1:
			c.Problem(at.To("default"), "several defaults need type: list")
		}
		c.oneOf(at.To("type"), v.Type, "string", "list")
		c.vars = append(c.vars, v.Name)
	}
}

// index maps ids to their positions. Ids that differ only in case would share a folder on macOS.
func (c *checker) index(key string, n int, id func(int) string) map[string]int {
	exact, folded := make(map[string]int, n), make(map[string]int, n)
	for i := range n {
		lower := strings.ToLower(id(i))
		if !isID(id(i)) {
			c.Problem(path{key, i, "id"}, "id %.200q is no safe file name: use up to %d letters, digits, - _ and ., and start with a letter or digit", id(i), maxIDBytes)
		} else if first, ok := folded[lower]; ok {
			c.Problem(path{key, i, "id"}, "duplicate id %q; the first is on line %d", id(i), c.Line(path{key, first, "id"}))
		}
		exact[id(i)], folded[lower] = i, i
	}
	return exact
}

func (c *checker) checkAgent(a *Agent, at path) {
	const week = 7 * 24 * 3600
	c.between(at.To("max_output_tokens"), float64(a.MaxOutputTokens), 1, 1e7)
	c.between(at.To("max_iterations"), float64(a.MaxIterations), 1, 10_000)
	c.between(at.To("timeout_seconds"), a.TimeoutSeconds, 0.01, week)
	c.between(at.To("idle_timeout_seconds"), a.IdleTimeoutSeconds, 0.01, week)
	c.between(at.To("max_retries"), float64(a.MaxRetries), 0, 100)
	if a.Temperature != nil {
		c.between(at.To("temperature"), *a.Temperature, 0, 2)
	}
	c.oneOf(at.To("reasoning_effort"), a.ReasoningEffort, "none", "minimal", "low", "medium", "high", "xhigh", "max")
	if a.Pool != "" && !IsToken(a.Pool) {
		c.Problem(at.To("pool"), "pool %q must be ASCII letters, digits, - and _", a.Pool)
	}
	a.Tools = c.available(a, at.To("tools"), "tool", a.Tools, c.options.Tools)
	a.Skills = c.available(a, at.To("skills"), "skill", a.Skills, c.options.Skills)
	if missing := c.plan.Missing[a.ID]; missing != nil {
		c.plan.Warnings = append(c.plan.Warnings, fmt.Sprintf("agent %s runs without: %s", a.ID, strings.Join(missing, ", ")))
	}
}

func (c *checker) available(a *Agent, at path, kind string, wanted []string, have func(string) []string) []string {
	var kept []string
	for i, name := range wanted {
		switch {
		case slices.Contains(kept, name):
		case slices.Contains(have(name), name):
			kept = append(kept, name)
		case c.options.AllowMissing:
			c.plan.Missing[a.ID] = append(c.plan.Missing[a.ID], kind+" "+name)
		default:
			c.Problem(at.To(i), "no %s named %q%s (--allow-missing runs without it)", kind, name, yamlfile.Closest(name, have(name)))
		}
	}
	return kept
}

// agentUse is an agent with the extra names that a task gives its prompts.
type agentUse struct {
	id          string
	item, round bool
}

func (c *checker) checkTask(t *TaskDef, at path, seen map[agentUse]bool) {
	_, looped := c.loopOf[t.ID]
	use := agentUse{t.AgentID, t.ForEach != "", looped}
	a, known := c.agents[t.AgentID]
	switch {
	case t.Command != "" && (t.AgentID != "" || t.Prompt != ""):
		c.Problem(at.To("command"), "task %q has a command, so it takes no agent_id or prompt_template", t.ID)
	case t.Command != "":
		c.checkTemplate(at.To("command"), t.Command, FillCommand, use.names()...)
		if _, err := shelltext.Compile(t.Command, FillCommand); err != nil {
			c.Problem(at.To("command"), "%v", err)
		}
	case t.AgentID == "" || strings.TrimSpace(t.Prompt) == "":
		c.Problem(at, "task %q needs agent_id and prompt_template, or a command", t.ID)
	case !known:
		c.Problem(at.To("agent_id"), "no agent named %q%s", t.AgentID, yamlfile.Closest(t.AgentID, slices.Collect(maps.Keys(c.agents))))
	case !seen[use]:
		seen[use] = true
		c.checkTemplate(path{"agents", a, "role"}, c.file.Agents[a].Role, Fill, use.names()...)
		c.checkTemplate(path{"agents", a, "system_prompt"}, c.file.Agents[a].SystemPrompt, Fill, append(use.names(), upstreamSlot)...)
	}
	if strings.Contains(t.Prompt, "{") {
		c.checkTemplate(at.To("prompt_template"), t.Prompt, Fill, append(use.names(), upstreamSlot)...)
	}
	for i, id := range t.DependsOn {
		c.checkTaskName(id, at, "depends_on", i)
	}
	for label, id := range t.InputFrom {
		c.checkTaskName(id, at, "input_from", label)
	}
	if owner := c.generator(t.ID); owner != "" {
		c.Problem(at.To("id"), "id %q could clash with the items or rounds of %q; choose another", t.ID, owner)
	}
	if t.MaxFailures < 0 || t.MaxFailures > 0 && t.ForEach == "" {
		c.Problem(at.To("max_failures"), "max_failures must be 0 or more, and needs for_each")
	}
	if t.TimeoutSeconds < 0 {
		c.Problem(at.To("timeout_seconds"), "timeout_seconds must be above 0")
	}
	if t.OutputSchema != nil {
		if _, err := CompileSchema(t.OutputSchema); err != nil {
			c.Problem(at.To("output_schema"), "output_schema is no valid JSON Schema: %v", err)
		}
	}
}

func (u agentUse) names() []string {
	var names []string
	if u.item {
		names = append(names, "item")
	}
	if u.round {
		names = append(names, "round")
	}
	return names
}

// generator returns the task whose items or rounds would have ids like id, if any.
func (c *checker) generator(id string) string {
	for i, r := range id {
		if r != '.' {
			continue
		}
		_, looped := c.loopOf[id[:i]]
		if t, ok := c.tasks[id[:i]]; ok && (looped || c.file.Tasks[t].ForEach != "") {
			return id[:i]
		}
	}
	return ""
}

func (c *checker) taskIDs() []string { return slices.Collect(maps.Keys(c.tasks)) }

func (c *checker) checkTaskName(id string, at path, more ...any) bool {
	_, ok := c.tasks[id]
	if !ok && !c.Full() {
		c.Problem(at.To(more...), "no task named %q%s", id, yamlfile.Closest(id, c.taskIDs()))
	}
	return ok
}

func (c *checker) checkTemplate(at path, template string, fill func(string, func(string) (string, bool)) string, extra ...string) {
	fill(template, func(name string) (string, bool) {
		root, _, _ := strings.Cut(name, ".")
		if slices.Contains(extra, root) || slices.Contains(c.vars, name) || c.Full() {
			return "", false
		}
		hint := yamlfile.Closest(name, slices.Concat(c.vars, slices.DeleteFunc(slices.Clone(extra), func(s string) bool {
			return s == upstreamSlot && !strings.HasPrefix(name, "up")
		})))
		if root == "item" {
			hint = "; it exists only in a task with for_each"
		}
		c.ProblemIn(c.Content, at, "{"+name+"}", "no variable named %q%s (declare it under variables, or write {{%s}} for the braces themselves)", name, hint, name)
		return "", false
	})
}

func (c *checker) checkFilledSettings() {
	m := c.file.Market
	for i, symbol := range m.Symbols {
		c.checkTemplate(path{"market", "symbols", i}, symbol, Fill)
	}
	for symbol, file := range m.Files {
		c.checkTemplate(path{"market", "files", symbol}, symbol+" "+file, Fill)
	}
	c.checkTemplate(path{"market", "as_of"}, m.AsOf, Fill)
	for i, input := range c.file.Inputs {
		c.checkTemplate(path{"inputs", i}, input, Fill)
	}
	g := c.file.Goal
	if g == nil {
		return
	}
	c.checkTemplate(path{"goal", "objective"}, g.Objective, Fill)
	for i, criterion := range g.Criteria {
		c.checkTemplate(path{"goal", "criteria", i}, criterion.Text, Fill)
		c.between(path{"goal", "criteria", i, "max_age_days"}, float64(criterion.MaxAgeDays), 0, 100_000)
	}
	c.between(path{"goal", "max_continuations"}, float64(g.MaxContinuations), 0, 100)
	c.checkCap(path{"goal", "budget", "tokens"}, float64(g.Budget.Tokens), 1e15)
	c.checkCap(path{"goal", "budget", "turns"}, float64(g.Budget.Turns), 1e15)
	c.checkCap(path{"goal", "budget", "time"}, float64(g.Budget.Time), math.MaxInt64)
	if g.Owner != "" {
		c.checkTaskName(g.Owner, path{"goal", "owner"})
	}
}
