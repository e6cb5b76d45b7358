// Package mcpclient offers the tools of the MCP servers in swarm.yaml. No server
// starts until a tool is looked for, and none outlives this process.
package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"swarm/swarm/config"
	"swarm/worker/model"
	"swarm/worker/tool"
)

const (
	// separator joins a server's name to a tool's: SERVER__TOOL.
	separator = "__"
	// maxName is the longest tool name that providers accept.
	maxName = 64
)

// Servers is safe for concurrent use.
type Servers struct {
	config   *config.Config
	isOurKey func(variable string) bool
	all      []*server
	closed   context.Context
	close    context.CancelFunc
}

// New starts nothing. No server gets a variable for which isOurKey is true.
func New(c *config.Config, isOurKey func(variable string) bool) *Servers {
	set := &Servers{config: c, isOurKey: isOurKey}
	set.closed, set.close = context.WithCancel(context.Background())
	for _, name := range slices.Sorted(maps.Keys(c.MCPServers)) {
		set.all = append(set.all, &server{MCPServer: c.MCPServers[name], name: name, set: set, secrets: secretsOf(c, c.MCPServers[name])})
	}
	return set
}

// Find returns the tool called name or SERVER__name. With neither a tool nor an
// error, no server has it, and others lists the names that they do have.
func (set *Servers) Find(ctx context.Context, name string) (found *tool.Tool, others []string, err error) {
	servers := slices.DeleteFunc(slices.Clone(set.all), func(s *server) bool { return !strings.HasPrefix(name, s.prefix()) })
	if len(servers) == 0 {
		servers = set.all
	}
	lists, failures := make([][]*mcp.Tool, len(servers)), make([]error, len(servers))
	var group sync.WaitGroup
	for i, s := range servers {
		group.Go(func() { lists[i], failures[i] = s.tools(ctx) })
	}
	group.Wait()
	var matches []string
	for i, s := range servers {
		for _, t := range lists[i] {
			short, full := model.SafeName(t.Name), s.prefix()+model.SafeName(t.Name)
			if others = append(others, short, full); name == short || name == full {
				found, matches = s.tool(name, t), append(matches, full)
			}
		}
	}
	switch {
	case found == nil:
		return nil, others, errors.Join(failures...)
	case len(matches) > 1:
		return nil, others, fmt.Errorf("several MCP tools have this name; write one of %s", strings.Join(matches, ", "))
	case len(name) > maxName:
		return nil, others, fmt.Errorf("its name is longer than the %d characters that model providers accept", maxName)
	}
	return found, others, nil
}

func (s *server) prefix() string { return model.SafeName(s.name) + separator }

// Close returns once the servers' programs have ended.
func (set *Servers) Close() {
	set.close()
	var group sync.WaitGroup
	for _, s := range set.all {
		group.Go(s.close)
	}
	group.Wait()
}
