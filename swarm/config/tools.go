package config

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"swarm/swarm/yamlfile"
)

// Web is for read_url and web_search.
type Web struct {
	// Allow names the hosts, addresses and ranges that read_url may reach although they are not public.
	Allow     []string `json:"allow,omitzero"`
	UserAgent string   `json:"user_agent,omitzero"`
	Search    Search   `json:"search,omitzero"`
}

// The providers of search.
const (
	SearXNG = "searxng"
	Brave   = "brave"
)

// Search is the endpoint of web_search.
type Search struct {
	Provider string `json:"provider,omitzero"`
	URL      string `json:"url,omitzero"`
	KeyEnv   string `json:"api_key_env,omitzero"`
}

// MCPServer is a program that speaks MCP on stdio, or a URL that speaks it over HTTP.
type MCPServer struct {
	Command string            `json:"command,omitzero"`
	Args    []string          `json:"args,omitzero"`
	Env     map[string]string `json:"env,omitzero"`
	PassEnv []string          `json:"pass_env,omitzero"` // variables taken from the environment or .env

	URL       string            `json:"url,omitzero"`
	KeyEnv    string            `json:"api_key_env,omitzero"` // sent as a bearer token
	HeaderEnv map[string]string `json:"header_env,omitzero"`  // the variable that holds each header's value

	// Timeout is for one call. Too short, and slow reads are abandoned.
	Timeout yamlfile.Duration `json:"timeout,omitzero"`
}

func (c *Config) checkTools(doc *yamlfile.Doc) {
	variables := func(at yamlfile.Path, names ...string) {
		if slices.ContainsFunc(names, func(name string) bool { return !isVariableName(name) }) { // it may be a key, so it is not quoted
			doc.Problem(at, "%s must name a variable, such as ACME_TOKEN; its value belongs in the environment or in .env", at[len(at)-1])
		}
	}
	variables(yamlfile.Path{"web", "search", "api_key_env"}, c.Web.Search.KeyEnv)
	if search := c.Web.Search; search != (Search{}) && search.Provider != SearXNG && search.Provider != Brave {
		doc.Problem(yamlfile.Path{"web", "search", "provider"}, "provider must be %s or %s", SearXNG, Brave)
	}
	for name, s := range c.MCPServers {
		at := yamlfile.Path{"mcp_servers", name}
		overHTTP, overStdio := s.URL+s.KeyEnv != "" || len(s.HeaderEnv) > 0, s.Command != "" || len(s.Args)+len(s.Env)+len(s.PassEnv) > 0
		if s.Command+s.URL == "" || overHTTP && overStdio {
			doc.Problem(at, "MCP server %s needs either command (with args, env, pass_env) or url (with api_key_env, header_env)", name)
		}
		variables(at.To("api_key_env"), s.KeyEnv)
		variables(at.To("pass_env"), s.PassEnv...)
		variables(at.To("header_env"), slices.Collect(maps.Values(s.HeaderEnv))...)
	}
}

// FromFile resolves a path that swarm.yaml gives.
func (c *Config) FromFile(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, _ := os.UserHomeDir()
		return filepath.Join(home, rest)
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(c.Path), path)
}
