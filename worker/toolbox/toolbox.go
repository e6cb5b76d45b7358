// Package toolbox is the list of tools that a machine offers.
package toolbox

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"swarm/swarm/config"
	"swarm/worker/calculate"
	"swarm/worker/document"
	"swarm/worker/files"
	"swarm/worker/goals"
	market "swarm/worker/market/tools"
	"swarm/worker/shell"
	"swarm/worker/skills"
	"swarm/worker/tool"
)

// Box is safe for concurrent use.
type Box struct {
	Shell *shell.Shell // command tasks share it with the shell tools

	tools map[string]*tool.Tool
}

// New holds the built-in tools and extra, which may replace them.
func New(c *config.Config, extra ...*tool.Tool) *Box {
	b := &Box{Shell: shell.New(c), tools: map[string]*tool.Tool{}}
	for _, t := range slices.Concat(
		files.Tools(),
		b.Shell.Tools(),
		market.Tools(c),
		goals.Tools(),
		[]*tool.Tool{calculate.Tool(), skills.Tool(), document.Tool()},
		extra,
	) {
		b.tools[t.Name] = t
	}
	return b
}

// Names lists the tools. wanted is the name being looked for.
func (b *Box) Names(_ context.Context, _ string) []string { return slices.Sorted(maps.Keys(b.tools)) }

// Get returns a tool, or says why this machine cannot run it.
func (b *Box) Get(_ context.Context, name string) (*tool.Tool, error) {
	t := b.tools[name]
	if t == nil {
		return nil, fmt.Errorf("no tool named %q", name)
	}
	if t.Check != nil {
		if err := t.Check(); err != nil {
			return nil, fmt.Errorf("tool %s: %w", name, err)
		}
	}
	return t, nil
}

// IsLive reports whether a tool sees today whatever as_of says. One that is not built in is taken to.
func (b *Box) IsLive(name string) bool {
	t := b.tools[name]
	return t == nil || t.Has(tool.Live)
}

// Close ends whatever the tools have started.
func (b *Box) Close() {}
