package runtime

import (
	"context"
	"slices"

	"swarm/swarm/yamlfile"
	"swarm/worker/toolbox"
)

// toolNames lists the tools for the task file's checker. With --allow-missing,
// one that is not set up on this machine is missing too, and the user is told why.
func (p *prepared) toolNames(ctx context.Context, box *toolbox.Box, dropUnready bool) func(string) []string {
	return func(wanted string) []string {
		names := box.Names(ctx, wanted)
		if !dropUnready || !slices.Contains(names, wanted) {
			return names
		}
		_, err := box.Get(ctx, wanted)
		if err == nil {
			return names
		}
		if !slices.Contains(p.unready, err.Error()) {
			p.unready = append(p.unready, err.Error())
		}
		return slices.DeleteFunc(names, func(name string) bool { return name == wanted })
	}
}

// planTools reports the tools that may or may not exist, because an MCP server failed.
func (p *prepared) planTools(ctx context.Context, box *toolbox.Box) {
	p.plan.Warnings = append(p.plan.Warnings, p.unready...)
	for i, agent := range p.plan.File.Agents {
		for _, name := range agent.Tools {
			if box.BuiltIn(name) {
				continue
			}
			if _, err := box.Get(ctx, name); err != nil {
				p.source.Problem(yamlfile.Path{"agents", i, "tools"}, "%v", err)
				return // the other tools have the same cause, as a rule
			}
		}
	}
}
