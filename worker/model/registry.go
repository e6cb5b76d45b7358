package model

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"swarm/swarm"
	"swarm/swarm/config"
)

const defaultContext = 128_000

// Registry resolves provider/name. It is safe for concurrent use.
type Registry struct {
	config *config.Config
	client *http.Client
}

// NewRegistry reads endpoints and keys from c.
func NewRegistry(c *config.Config) *Registry {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = 0, swarm.MaxConcurrency
	return &Registry{config: c, client: &http.Client{Transport: transport}}
}

// Get returns a model, or says what must be set before it can be called.
func (r *Registry) Get(ref string) (*Model, error) {
	provider, name, _ := strings.Cut(ref, "/")
	m := &Model{Name: ref, Provider: provider, Context: defaultContext}
	switch {
	case name == "":
		return nil, fmt.Errorf("model %q must be written provider/name, such as openai/gpt-5", ref)
	case provider == ScriptProvider:
		m.Streamer, m.Price = script{}, &swarm.Price{}
	case provider == "openai":
		base, key := r.config.Getenv("OPENAI_BASE_URL"), r.config.Getenv("OPENAI_API_KEY")
		if base == "" && key == "" {
			return nil, fmt.Errorf("model %s needs OPENAI_API_KEY, in the environment or in .env", ref)
		}
		m.Streamer = &chat{client: r.client, url: strings.TrimSuffix(cmp.Or(base, "https://api.openai.com/v1"), "/"), key: key, name: name}
	default:
		return nil, fmt.Errorf("no provider named %q", provider)
	}
	return m, nil
}

// Close drops idle connections.
func (r *Registry) Close() { r.client.CloseIdleConnections() }

// Facts gives a model's context size and worst-case price, without needing its key.
func (r *Registry) Facts(ref string) (context int, price *swarm.Price) {
	if strings.HasPrefix(ref, ScriptProvider+"/") {
		price = &swarm.Price{}
	}
	return defaultContext, price
}
