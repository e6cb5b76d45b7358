package model

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"swarm/swarm"
	"swarm/swarm/config"
	"swarm/swarm/yamlfile"
	"swarm/worker/remote"
)

// Registry resolves provider/name. It is safe for concurrent use.
type Registry struct {
	config *config.Config
	http   *http.Client

	mu     sync.Mutex
	models map[string]*Model
	health map[string]*health // by provider
}

// NewRegistry reads endpoints and keys from c.
func NewRegistry(c *config.Config) *Registry {
	return &Registry{config: c, http: newHTTPClient(), models: map[string]*Model{}, health: map[string]*health{}}
}

// Close drops idle connections.
func (r *Registry) Close() { r.http.CloseIdleConnections() }

// Get returns a model, or says what must be set before it can be called.
func (r *Registry) Get(ref string) (*Model, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if m := r.models[ref]; m != nil {
		return m, nil
	}
	s, err := r.resolve(ref)
	if err != nil {
		return nil, err
	}
	if r.health[s.Provider] == nil {
		r.health[s.Provider] = &health{}
	}
	set := r.config.Providers[s.Provider]
	m := &Model{
		Streamer: script{}, Name: ref, Provider: s.Provider, Context: s.context, Price: s.tariff.worst(),
		Rate: swarm.Rate{Requests: set.RequestsPerMinute, Tokens: set.TokensPerMinute}, tariff: s.tariff, health: r.health[s.Provider],
	}
	switch {
	case s.Provider == ScriptProvider:
	case s.KeyNeeded && !s.KeySet:
		return nil, fmt.Errorf("model %s needs %s, in the environment or in .env", ref, s.KeyEnv)
	case strings.ContainsFunc(s.key, func(c rune) bool { return c < ' ' || c > '~' }):
		return nil, fmt.Errorf("%s holds a line break or another character that no key has", s.KeyEnv)
	default:
		m.Streamer, m.endpoint, m.key = newClient(r.http, s, m.health), endpointOf(s.base), s.key
	}
	r.models[ref] = m
	return m, nil
}

// Facts gives a model's context size and worst-case price, without needing its key.
func (r *Registry) Facts(ref string) (context int, price *swarm.Price) {
	s, _ := r.resolve(ref) // what is known of a model does not depend on reaching it
	return s.context, s.tariff.worst()
}

// Endpoint is where a model is served. It holds no secret.
type Endpoint struct {
	Provider  string
	Protocol  string
	URL       string // the base URL, without credentials or query; empty for a script
	KeyEnv    string // the variable that the key is read from, if there is one
	KeySet    bool
	KeyNeeded bool
}

// Endpoint describes a model's provider, whether or not its key is set.
func (r *Registry) Endpoint(ref string) (Endpoint, error) {
	s, err := r.resolve(ref)
	return s.Endpoint, err
}

// setup is a provider's row with this machine's settings applied, for one model.
type setup struct {
	Endpoint
	facts
	ref, name string
	row       provider
	base      *url.URL
	key       string
	secrets   remote.Secrets
	extraBody map[string]any
}

// resolve gives the model's facts even with an error.
func (r *Registry) resolve(ref string) (*setup, error) {
	s := &setup{ref: ref}
	s.Provider, s.name, _ = strings.Cut(ref, "/")
	table := builtIn()
	set, configured := r.config.Providers[s.Provider]
	kind := cmp.Or(set.Like, s.Provider)
	row, known := table[kind]
	s.row, s.extraBody, s.facts = row, set.ExtraBody, r.facts(s, row)
	names := slices.Sorted(maps.Keys(table))
	switch {
	case s.Provider == "" || s.name == "":
		return s, fmt.Errorf("model %q must be written provider/name, such as openai/gpt-5", ref)
	case s.Provider == ScriptProvider:
		return s, nil
	case !known && set.Like != "":
		return s, fmt.Errorf("provider %s: like must name a built-in provider, not %q%s", s.Provider, set.Like, yamlfile.Closest(set.Like, names))
	case !known && !configured:
		all := slices.Concat(names, []string{ScriptProvider}, slices.Sorted(maps.Keys(r.config.Providers)))
		return s, fmt.Errorf("no provider named %q%s. Built in are %s; swarm.yaml can add others", s.Provider, yamlfile.Closest(s.Provider, all), strings.Join(names, ", "))
	}
	if kind != s.Provider { // the variables of one provider are not for another
		s.row.urlEnv, s.row.keyEnv = nil, nil
	}
	if set.KeyEnv != "" {
		s.row.keyEnv = []string{set.KeyEnv}
	}
	source, address := r.firstSet(s.row.urlEnv)
	if address == "" && set.BaseURL != "" {
		source, address = "base_url of provider "+s.Provider, set.BaseURL
	}
	moved := address != "" && row.url != ""
	if moved && row.protocol == config.Responses && set.Protocol != config.Responses {
		s.row.protocol, s.row.quirks = config.Chat, hidesThinking // any compatible server
	}
	s.Protocol = cmp.Or(set.Protocol, s.row.protocol, config.Chat)
	s.KeyEnv, s.key = r.firstSet(s.row.keyEnv)
	s.KeySet, s.KeyNeeded = s.key != "", set.KeyEnv != "" || s.KeyEnv != "" && !moved
	if address = cmp.Or(address, row.url); address == "" {
		return s, fmt.Errorf("provider %s needs %s", s.Provider, strings.TrimPrefix(source+", or a base_url in swarm.yaml", ", or "))
	}
	return s, s.setBase(source, address)
}

// firstSet returns the first of the variables that has a value, or else the first.
func (r *Registry) firstSet(names []string) (name, value string) {
	for _, name := range names {
		if value := r.config.Getenv(name); value != "" {
			return name, value
		}
	}
	return cmp.Or(names...), ""
}

func (s *setup) setBase(source, address string) error {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" { // it may hold a key, so it is not quoted
		return fmt.Errorf("%s must be a URL such as http://localhost:8080/v1", source)
	}
	path := strings.TrimRight(u.Path, "/")
	path = cmp.Or(strings.TrimSuffix(path, protocols[s.Protocol].path), s.row.rootPath)
	if s.Protocol == config.Messages { // its path has the version
		path = strings.TrimSuffix(path, "/v1")
	}
	u.Path, u.RawPath = path, ""
	s.base, s.secrets = u, remote.SecretsOf(s.key, u)
	s.URL = s.secrets.FromError(u.Scheme + "://" + u.Host + u.Path)
	return nil
}

func (r *Registry) facts(s *setup, row provider) facts {
	f := lookUp(row.catalog, s.name)
	if row.local || s.Provider == ScriptProvider {
		f.tariff = &tariff{}
	}
	set := r.config.Models[s.ref]
	f.context = cmp.Or(set.Context, f.context)
	if p := set.Price; p != nil && p.Input != nil && p.Output != nil {
		f.tariff = &tariff{*p.Input, *p.Output, *cmp.Or(p.CachedInput, p.Input), *cmp.Or(p.CacheWrite, p.Input)}
	}
	return f
}

// KeyNames lists the variables that may hold a provider's key.
func KeyNames(c *config.Config) []string {
	var names []string
	for _, p := range builtIn() {
		names = append(names, p.keyEnv...)
	}
	for _, p := range c.Providers {
		names = append(names, p.KeyEnv)
	}
	return names
}
