package runtime

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"swarm/swarm"
	"swarm/swarm/wire"
	"swarm/swarm/yamlfile"
	"swarm/worker"
)

// Request is a task file and the user's choices for one run of it.
type Request struct {
	// File is the task file's path. Its folder is where the file's own paths start.
	File string
	// Content, if set, is used in place of reading File.
	Content []byte
	// Skills holds built-in skills as NAME/SKILL.md. The user's own come first.
	Skills fs.FS

	Vars         map[string]string
	Model        string
	Concurrency  int
	AsOf         string
	Reuse        string
	Redo         []string
	Inputs       []string
	Session      string
	Budget       swarm.Budget
	AllowMissing bool
	// NoVarFiles makes @file an ordinary value, for values that do not come from the user.
	NoVarFiles bool
}

// prepared is a plan and the files that go with it.
type prepared struct {
	plan    *swarm.Plan
	source  swarm.Source
	folder  string // of the task file
	toRun   bool   // else it is only checked, and variables may lack values
	pending []pendingFile
	unready []string // why tools were dropped
}

// Check makes the plan of a task file without running it. It needs neither a
// model nor values for the variables.
func Check(ctx context.Context, req Request, o Options) (*swarm.Plan, error) {
	kit, err := o.Kit()
	if err != nil {
		return nil, err
	}
	defer kit.Close()
	p, err := prepare(ctx, req, o, kit, false)
	if err != nil {
		return nil, BadInput(err)
	}
	// Only a warning, since the machine that runs the file may have other providers.
	for _, agent := range p.plan.UsedAgents() {
		for _, name := range agent.Models() {
			if _, err := kit.Models.Endpoint(name); err != nil && !slices.Contains(p.plan.Warnings, err.Error()) {
				p.plan.Warnings = append(p.plan.Warnings, err.Error())
			}
		}
	}
	return p.plan, nil
}

// prepare finds every fault that can be found before a token is spent.
func prepare(ctx context.Context, req Request, o Options, kit *worker.Kit, toRun bool) (p *prepared, err error) {
	if req.Content == nil {
		if req.Content, err = yamlfile.ReadFile(req.File); err != nil {
			return nil, err
		}
	}
	p = &prepared{folder: filepath.Dir(req.File), toRun: toRun}
	skills := findSkills(p.folder, kit.Config, req.Skills)
	options := swarm.Options{
		Vars: req.Vars, NoValues: !toRun, AllowMissing: req.AllowMissing, Model: req.Model, DefaultModel: kit.Config.DefaultModel(),
		Concurrency: req.Concurrency, AsOf: req.AsOf, Budget: req.Budget, Redo: req.Redo, Today: time.Now().Format(time.DateOnly),
		Tools: p.toolNames(ctx, kit.Tools, req.AllowMissing && !o.shared()), Skills: skills.names,
	}
	if !req.NoVarFiles {
		options.ReadFile = yamlfile.ReadFile
	}
	if p.plan, p.source, err = swarm.Load(req.File, req.Content, options); err != nil {
		return nil, err
	}
	plan := p.plan
	plan.Session = req.Session
	plan.File.Name = cmp.Or(plan.File.Name, strings.TrimSuffix(filepath.Base(req.File), filepath.Ext(req.File)))
	p.planSkills(skills)
	p.planTools(ctx, kit.Tools)
	err = errors.Join(p.planInputs(req.Inputs, o.Store), p.planScripts())
	p.planMarket(kit)
	if err = errors.Join(err, p.planGoal(ctx, o.Store), p.source.Err()); err != nil {
		return nil, err
	}
	if p.planFigures(); !toRun {
		return p, nil
	}
	if req.Reuse != "" {
		if plan.Reuse, err = o.Store.Find(req.Reuse); err != nil {
			return nil, fmt.Errorf("--reuse: %w", err)
		}
	} else if len(req.Redo) > 0 {
		return nil, errors.New("--redo needs --reuse: without it every task runs")
	}
	return p, preflight(ctx, plan, o, kit)
}

var errNoModel = errors.New(`no model is set. Name one as provider/name with --model, SWARM_MODEL, or model: in the task file or swarm.yaml:
  export SWARM_MODEL=openai/gpt-5 OPENAI_API_KEY=...
  export SWARM_MODEL=openai/NAME OPENAI_BASE_URL=http://localhost:8080/v1   # any compatible server
  export SWARM_MODEL=script/turns.yaml                                      # free: plays turns from a file`)

// preflight checks that this machine can serve the plan. Where other workers
// may join, that is theirs to say.
func preflight(ctx context.Context, plan *swarm.Plan, o Options, kit *worker.Kit) error {
	for _, agent := range plan.UsedAgents() {
		if agent.Model == "" {
			return errNoModel
		}
		if o.NoLocalWorker || o.shared() && poolOf(agent) != swarm.DefaultPool {
			continue
		}
		models, _, err := kit.Resolve(ctx, wire.Job{Models: agent.Models(), Tools: agent.Tools})
		if err != nil {
			return fmt.Errorf("agent %s: %w", agent.ID, err)
		}
		for _, m := range models {
			if m.Price == nil && plan.File.Budget.USD > 0 {
				return fmt.Errorf("a dollar budget cannot be kept: no price is known for %s. Give one under models: in swarm.yaml, or cap tokens", m.Name)
			}
		}
	}
	_, _, err := kit.Resolve(ctx, wire.Job{Command: plan.HasCommands() && !o.NoLocalWorker})
	return err
}

// shared reports whether workers on other machines are expected.
func (o *Options) shared() bool { return o.NATS != "" || o.Listen != "" || o.NoLocalWorker }

func poolOf(a *swarm.Agent) string { return cmp.Or(a.Pool, swarm.DefaultPool) }

func (p *prepared) warnf(format string, args ...any) {
	p.plan.Warnings = append(p.plan.Warnings, fmt.Sprintf(format, args...))
}

// unfilled reports whether text still has a {name}, as it may when there are no values.
func unfilled(text string) bool { return strings.Contains(text, "{") }

func (p *prepared) usesTool(names ...string) bool {
	return slices.ContainsFunc(p.plan.UsedAgents(), func(a *swarm.Agent) bool {
		return slices.ContainsFunc(a.Tools, func(name string) bool { return slices.Contains(names, name) })
	})
}
