package config

// Provider adds a model provider, or changes a built-in one.
type Provider struct {
	BaseURL string `json:"base_url,omitzero"`
	KeyEnv  string `json:"api_key_env,omitzero"`

	RequestsPerMinute int64 `json:"requests_per_minute,omitzero"`
	TokensPerMinute   int64 `json:"tokens_per_minute,omitzero"`
}
