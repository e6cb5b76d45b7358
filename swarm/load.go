package swarm

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"swarm/swarm/yamlfile"
)

// Options are the user's choices and what this installation offers.
type Options struct {
	Vars         map[string]string
	NoValues     bool   // check the file alone: a required variable may be missing
	AllowMissing bool   // drop unknown tools and skills
	Model        string // overrides the file's model
	DefaultModel string // where the file names none
	Concurrency  int
	AsOf         string
	Budget       Budget
	Redo         []string
	Today        string // YYYY-MM-DD
	// Tools and Skills list what exists. They are told the name being looked
	// for, so that a costly search is made only when it is needed.
	Tools, Skills func(wanted string) []string
	// ReadFile serves list variables that are given as @file.
	ReadFile func(name string) ([]byte, error)
}

// Source is a loaded file, for reporting faults that need I/O to find at their place in it.
type Source struct {
	*yamlfile.Doc
	Content []byte
}

// Load checks a task file and makes its plan. The error lists every problem with its position.
func Load(name string, content []byte, o Options) (*Plan, Source, error) {
	p := &Plan{Vars: map[string]any{}, Missing: map[string][]string{}, Redo: o.Redo}
	src := Source{yamlfile.Decode(name, content, &p.File), content}
	if err := src.Err(); err != nil {
		return nil, src, err
	}
	c := &checker{Source: src, plan: p, file: &p.File, options: o}
	c.check()
	if err := src.Err(); err != nil {
		return nil, src, err
	}
	if err := errors.Join(c.bindVars(), c.applyOptions()); err != nil || src.Err() != nil {
		return nil, src, errors.Join(err, src.Err())
	}
	_, warnings := p.Timing()
	p.Warnings = append(p.Warnings, warnings...)
	return p, src, nil
}

func (c *checker) bindVars() error {
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(c.options.Vars)) {
		if !slices.Contains(c.vars, name) {
			errs = append(errs, fmt.Errorf("--var %s: %s declares no such variable%s", name, c.Name, yamlfile.Closest(name, c.vars)))
		}
	}
	for i, v := range c.file.Variables {
		at := yamlfile.Path{"variables", i}
		value, err := c.value(v)
		switch {
		case err != nil:
			c.Problem(at, "variable %q: %v", v.Name, err)
		case value == nil && !c.options.NoValues:
			about := ""
			if v.Description != "" {
				about = " (" + v.Description + ")"
			}
			c.Problem(at, "variable %q is required%s; give it with --var %s=VALUE", v.Name, about, v.Name)
		case value != nil:
			c.plan.Vars[v.Name] = value
		}
	}
	c.checkFilledSizes()
	return errors.Join(errs...)
}

// value is nil for a required variable that has none.
func (c *checker) value(v Variable) (any, error) {
	text, given := c.options.Vars[v.Name]
	if !given {
		text = strings.Join(v.Default, "\n")
	}
	if v.Required && strings.TrimSpace(text) == "" && (v.Type != "list" || given || v.Default == nil) {
		return nil, nil
	}
	if v.Type != "list" {
		return text, nil
	}
	if name, ok := strings.CutPrefix(text, "@"); ok && given && c.options.ReadFile != nil {
		content, err := c.options.ReadFile(name)
		if err != nil {
			return nil, err
		}
		text = string(content)
	}
	return ParseList(text)
}

// maxFilledBytes bounds what variables add to one text.
const maxFilledBytes = 32 << 20

// checkFilledSizes measures each prompt without making it.
func (c *checker) checkFilledSizes() {
	sizes := map[string]int{}
	for name, value := range c.plan.Vars {
		sizes[name] = len(Text(value))
	}
	check := func(template, list string, i int, key string) {
		size := 0
		Fill(template, func(name string) (string, bool) {
			size += sizes[name]
			return "", true
		})
		if size > maxFilledBytes {
			c.Problem(path{list, i, key}, "its variables make %s larger than the limit of %d MB; give long data as an input", key, maxFilledBytes>>20)
		}
	}
	for i, a := range c.file.Agents {
		check(a.Role, "agents", i, "role")
		check(a.SystemPrompt, "agents", i, "system_prompt")
	}
	for i := range c.file.Tasks {
		check(c.file.Tasks[i].Prompt, "tasks", i, "prompt_template")
	}
}

func (c *checker) applyOptions() error {
	f, o := c.file, c.options
	var errs []error
	if o.Concurrency < 0 || o.Concurrency > MaxConcurrency {
		errs = append(errs, fmt.Errorf("--concurrency must be from 1 to %d", MaxConcurrency))
	}
	for _, id := range o.Redo {
		if _, ok := c.tasks[id]; !ok && c.generator(id) == "" {
			errs = append(errs, fmt.Errorf("--redo: no task named %q%s", id, yamlfile.Closest(id, c.taskIDs())))
		}
	}
	f.Concurrency = cmp.Or(o.Concurrency, f.Concurrency)
	f.Budget = f.Budget.With(o.Budget)
	f.Model = cmp.Or(o.Model, f.Model, o.DefaultModel)
	for i := range f.Agents {
		f.Agents[i].Model = cmp.Or(f.Agents[i].Model, f.Model)
	}
	c.fillSettings()

	if o.AsOf != "" {
		f.Market.AsOf = o.AsOf
	}
	unfilled := o.NoValues && strings.Contains(f.Market.AsOf, "{")
	if _, err := time.Parse(time.DateOnly, f.Market.AsOf); err != nil && f.Market.AsOf != "" && !unfilled {
		const form = "%s must be a date written YYYY-MM-DD, not %q"
		if o.AsOf != "" {
			errs = append(errs, fmt.Errorf(form, "--as-of", o.AsOf))
		} else {
			c.Problem(yamlfile.Path{"market", "as_of"}, form, "as_of", f.Market.AsOf)
		}
	}
	c.plan.Date = cmp.Or(f.Market.AsOf, o.Today)
	return errors.Join(errs...)
}

// fillSettings puts the variables into market, inputs and goal. Prompts are filled
// when their task starts, together with its item and its upstream results.
func (c *checker) fillSettings() {
	m, fill := &c.file.Market, func(s string) string { return Fill(s, c.plan.lookupVar) }
	symbols := slices.Clone(m.Symbols[:0]) // an empty list, unlike none, turns detection off
	for _, template := range m.Symbols {
		for symbol := range strings.SplitSeq(fill(template), ",") { // a list variable gives several
			if symbol = strings.TrimSpace(symbol); symbol != "" {
				symbols = append(symbols, symbol)
			}
		}
	}
	files := map[string]string{}
	for symbol, path := range m.Files {
		files[fill(symbol)] = fill(path)
	}
	m.Symbols, m.AsOf, m.Files = symbols, fill(m.AsOf), files
	for i, template := range c.file.Inputs {
		c.file.Inputs[i] = fill(template)
	}
	if g := c.file.Goal; g != nil {
		g.Objective = fill(g.Objective)
		for i := range g.Criteria {
			g.Criteria[i].Text = fill(g.Criteria[i].Text)
		}
	}
}

// With overrides the caps that o sets.
func (b Budget) With(o Budget) Budget {
	return Budget{cmp.Or(o.Tokens, b.Tokens), cmp.Or(o.USD, b.USD), cmp.Or(o.Time, b.Time)}
}
