// Package toolbox is the list of tools that a machine offers.
package toolbox

import (
	"slices"

	"swarm/swarm/config"
	"swarm/worker/calculate"
	"swarm/worker/document"
	"swarm/worker/files"
	"swarm/worker/goals"
	market "swarm/worker/market/tools"
	"swarm/worker/mcpclient"
	"swarm/worker/shell"
	"swarm/worker/skills"
	"swarm/worker/tool"
	"swarm/worker/web"
)

// Box is safe for concurrent use.
type Box struct {
	Shell *shell.Shell // command tasks share it with the shell tools

	tools   map[string]*tool.Tool
	servers *mcpclient.Servers
}

// New holds the built-in tools and extra, which may replace them.
func New(c *config.Config, extra ...*tool.Tool) *Box {
	b := &Box{Shell: shell.New(c), tools: map[string]*tool.Tool{}, servers: mcpclient.New(c, isOurKey(c))}
	for _, t := range slices.Concat(
		files.Tools(),
		b.Shell.Tools(),
		market.Tools(c),
		goals.Tools(),
		[]*tool.Tool{calculate.Tool(), skills.Tool(), document.Tool(), web.ReadURL(c), web.Search(c)},
		extra,
	) {
		b.tools[t.Name] = t
	}
	return b
}

// IsLive reports whether a tool sees today whatever as_of says. One that is not built in is taken to.
func (b *Box) IsLive(name string) bool {
	t := b.tools[name]
	return t == nil || t.Has(tool.Live)
}

// Close ends whatever the tools have started.
func (b *Box) Close() { b.servers.Close() }
