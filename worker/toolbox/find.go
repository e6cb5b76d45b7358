package toolbox

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"swarm/swarm/config"
	"swarm/worker/model"
	"swarm/worker/tool"
	"swarm/worker/web"
)

// Names lists the tools. wanted is the name being looked for: MCP servers are
// started only if it is not built in. If a server that might have it failed, it
// is listed all the same, and Get gives the cause.
func (b *Box) Names(ctx context.Context, wanted string) []string {
	names := slices.Sorted(maps.Keys(b.tools))
	if b.tools[wanted] != nil || wanted == "" {
		return names
	}
	_, others, err := b.servers.Find(ctx, wanted)
	if err != nil {
		others = append(others, wanted)
	}
	return append(names, others...)
}

// Get returns a tool, or says why this machine cannot run it.
func (b *Box) Get(ctx context.Context, name string) (t *tool.Tool, err error) {
	if t = b.tools[name]; t == nil {
		t, _, err = b.servers.Find(ctx, name)
	} else if t.Check != nil {
		err = t.Check()
	}
	if err != nil {
		return nil, fmt.Errorf("tool %s: %w", name, err)
	}
	if t == nil {
		return nil, fmt.Errorf("no tool named %q", name)
	}
	return t, nil
}

// BuiltIn reports whether name needs no MCP server.
func (b *Box) BuiltIn(name string) bool { return b.tools[name] != nil }

// isOurKey recognises the variables that hold the keys of models and of search.
func isOurKey(c *config.Config) func(string) bool {
	return func(name string) bool {
		return slices.Contains(model.KeyNames(c), name) || name == web.SearchKey(c)
	}
}
