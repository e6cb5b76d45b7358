package runtime

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"swarm/events"
	"swarm/swarm"
	"swarm/swarm/yamlfile"
	"swarm/worker"
	"swarm/worker/market"
	"swarm/worker/market/pricefile"
	"swarm/worker/market/tools"
)

// Limits on the symbols of a snapshot, which is in every agent's prompt.
const (
	maxDetected = 8
	maxSymbols  = 500
)

// planMarket settles Plan.Symbols and Plan.PriceFiles, and refuses what a backdated run cannot use.
func (p *prepared) planMarket(kit *worker.Kit) {
	settings := p.plan.File.Market
	files := p.planPriceFiles()
	seen := map[string]bool{}
	add := func(name string, detected bool) {
		if key := market.Key(name); !seen[key] {
			seen[key] = true
			p.plan.Symbols = append(p.plan.Symbols, swarm.Symbol{Name: name, Detected: detected})
		}
	}
	for i, name := range settings.Symbols {
		if _, err := market.Parse(name); err != nil && files[market.Key(name)] == "" && !unfilled(name) {
			p.source.Problem(yamlfile.Path{"market", "symbols", i}, "%v, or give it a file under market.files", err)
		}
		add(name, false)
	}
	if settings.Symbols == nil {
		for _, name := range slices.Sorted(maps.Keys(settings.Files)) {
			add(name, false)
		}
		listed := len(p.plan.Symbols)
		for _, name := range p.detectSymbols() {
			add(name, true)
		}
		if found := len(p.plan.Symbols) - listed; found > maxDetected {
			p.warnf("the variables name %d symbols; only the first %d are prefetched, so %s and those after it are not. List them under market.symbols to have them all",
				found, maxDetected, p.plan.Symbols[listed+maxDetected].Name)
			p.plan.Symbols = p.plan.Symbols[:listed+maxDetected]
		}
	}
	if len(p.plan.Symbols) > maxSymbols {
		p.source.Problem(yamlfile.Path{"market"}, "%d symbols are more than the limit of %d for a snapshot; let agents fetch them with get_market_data", len(p.plan.Symbols), maxSymbols)
	}
	p.checkAsOf(kit)
}

// planPriceFiles reads each file, so that a bad one is found before a run exists. It returns their symbols by key.
func (p *prepared) planPriceFiles() map[string]string {
	files, symbols := p.plan.File.Market.Files, map[string]string{}
	p.plan.PriceFiles = events.Files{}
	for _, symbol := range slices.Sorted(maps.Keys(files)) {
		at, name := yamlfile.Path{"market", "files", symbol}, files[symbol]
		if other := symbols[market.Key(symbol)]; other != "" {
			p.source.Problem(at, "%s and %s are the same symbol, and it can have one file", other, symbol)
		}
		if symbols[market.Key(symbol)] = symbol; !p.toRun && unfilled(symbol+name) {
			continue
		}
		path, err := p.confine(name)
		if err != nil {
			p.source.Problem(at, "%s", strings.NewReplacer(", or grant it with --input", "", "; grant its target with --input", "").Replace(err.Error()))
		} else if _, err := pricefile.ReadFile(path, symbol); err != nil {
			p.source.Problem(at, "%s: %v", name, err)
		} else {
			p.include(p.plan.PriceFiles, symbol, path)
		}
	}
	return symbols
}

// detectSymbols looks through the variables in the order of the task file.
func (p *prepared) detectSymbols() []string {
	bare := p.usesTool(tools.Names...)
	var found []string
	for _, variable := range p.plan.File.Variables {
		values, isList := p.plan.Vars[variable.Name].([]any)
		if !isList {
			values = []any{p.plan.Vars[variable.Name]}
		}
		for _, value := range values {
			found = append(found, market.Detect(swarm.Text(value), bare)...)
		}
	}
	return found
}

// checkAsOf refuses the tools and commands that would show a backdated run the present.
func (p *prepared) checkAsOf(kit *worker.Kit) {
	settings, today := p.plan.File.Market, time.Now().Format(time.DateOnly)
	if settings.AsOf == "" || unfilled(settings.AsOf) || settings.AsOf == today {
		return
	}
	if settings.AsOf > today {
		p.warnf("as_of is %s, which has not come yet; agents are told that date all the same", settings.AsOf)
		return
	}
	for _, name := range slices.Sorted(maps.Values(settings.Files)) {
		if _, readable := p.plan.Inputs[filepath.Clean(name)]; readable {
			p.warnf("%s is also among the inputs, where agents can read its rows after %s", name, settings.AsOf)
		}
	}
	for i, task := range p.plan.File.Tasks {
		// A command runs in the sandbox that bash has.
		if task.Command != "" && kit.Tools.IsLive("bash") && !slices.Contains(settings.AllowLive, "command") {
			p.source.Problem(yamlfile.Path{"tasks", i, "command"},
				"swarm.yaml gives commands the network, and this run is as of %s; take that away, or accept the leak by naming command under market.allow_live", settings.AsOf)
		}
	}
	used := p.plan.UsedAgents()
	for i := range p.plan.File.Agents {
		agent := &p.plan.File.Agents[i]
		if !slices.Contains(used, agent) {
			continue
		}
		for j, name := range agent.Tools {
			if kit.Tools.IsLive(name) && !slices.Contains(settings.AllowLive, name) {
				p.source.Problem(yamlfile.Path{"agents", i, "tools", j},
					"%s sees today, and this run is as of %s; take it from agent %s, or accept the leak by naming it under market.allow_live", name, settings.AsOf, agent.ID)
			}
		}
	}
}
