package config

import (
	"slices"
	"strings"

	"swarm/swarm/yamlfile"
)

// The protocols that a provider can speak.
const (
	Chat      = "chat"      // Chat Completions
	Responses = "responses" // OpenAI Responses
	Messages  = "anthropic" // Anthropic Messages
)

// Provider adds a model provider, or changes a built-in one.
type Provider struct {
	Like      string         `json:"like,omitzero"` // the built-in provider to start from
	Protocol  string         `json:"protocol,omitzero"`
	BaseURL   string         `json:"base_url,omitzero"`
	KeyEnv    string         `json:"api_key_env,omitzero"`
	ExtraBody map[string]any `json:"extra_body,omitzero"` // fields added to every request

	RequestsPerMinute int64 `json:"requests_per_minute,omitzero"`
	TokensPerMinute   int64 `json:"tokens_per_minute,omitzero"`
}

// Model overrides what is known of one provider/name.
type Model struct {
	Context int    `json:"context,omitzero"` // tokens
	Price   *Price `json:"price,omitzero"`
}

// Price is in dollars per million tokens. Cache traffic without a price costs as much as Input.
type Price struct {
	Input       *float64 `json:"input"`
	Output      *float64 `json:"output"`
	CachedInput *float64 `json:"cached_input,omitzero"`
	CacheWrite  *float64 `json:"cache_write,omitzero"`
}

func (c *Config) checkProviders(doc *yamlfile.Doc) {
	for name, p := range c.Providers {
		at := yamlfile.Path{"providers", name}
		if name == "" || strings.Contains(name, "/") {
			doc.Problem(at, "a provider's name cannot be empty or hold a slash")
		}
		if protocols := []string{Chat, Responses, Messages}; p.Protocol != "" && !slices.Contains(protocols, p.Protocol) {
			doc.Problem(at.To("protocol"), "protocol must be one of %s", strings.Join(protocols, ", "))
		}
		if !isVariableName(p.KeyEnv) { // it may be the key itself, so it is not quoted
			doc.Problem(at.To("api_key_env"), "api_key_env must name a variable, such as ACME_API_KEY; the key itself belongs in the environment or in .env")
		}
		if p.RequestsPerMinute < 0 || p.TokensPerMinute < 0 {
			doc.Problem(at, "a limit per minute cannot be negative")
		}
	}
	for name, m := range c.Models {
		at := yamlfile.Path{"models", name}
		if provider, model, _ := strings.Cut(name, "/"); provider == "" || model == "" {
			doc.Problem(at, "model %q must be written provider/name", name)
		}
		if m.Context != 0 && m.Context < 1000 {
			doc.Problem(at.To("context"), "context is in tokens, and must be at least 1000")
		}
		if p := m.Price; p != nil && slices.ContainsFunc([]*float64{p.Input, p.Output, p.CachedInput, p.CacheWrite}, func(usd *float64) bool { return usd != nil && *usd < 0 }) {
			doc.Problem(at.To("price"), "a price cannot be negative")
		}
	}
}

// isVariableName takes a mix of upper case, lower case and digits for a key.
func isVariableName(name string) bool {
	const upper, lower, digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz", "0123456789"
	return strings.Trim(name, upper+lower+digits+"_") == "" &&
		(!strings.ContainsAny(name, upper) || !strings.ContainsAny(name, lower) || !strings.ContainsAny(name, digits))
}
