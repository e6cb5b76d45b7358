package events

// Usage is what one model call, or a sum of calls, consumed.
type Usage struct {
	InputTokens      int64    `json:"input_tokens"` // includes both kinds of cache traffic
	OutputTokens     int64    `json:"output_tokens"`
	CachedTokens     int64    `json:"cached_input_tokens,omitzero"`
	CacheWriteTokens int64    `json:"cache_write_tokens,omitzero"`
	ReasoningTokens  int64    `json:"reasoning_tokens,omitzero"` // part of OutputTokens
	USD              *float64 `json:"usd"`                       // nil where any call had no price
	Estimated        bool     `json:"estimated,omitzero"`        // some counts are ours, not the provider's
}

// Tokens is input plus output.
func (u Usage) Tokens() int64 { return u.InputTokens + u.OutputTokens }

// Add sums o into u. One unpriced call makes the cost unknown, not lower.
func (u *Usage) Add(o Usage) {
	switch {
	case o.Tokens() == 0:
	case u.Tokens() == 0:
		u.USD = o.USD
	case u.USD != nil && o.USD != nil:
		u.USD = new(*u.USD + *o.USD)
	default:
		u.USD = nil
	}
	u.InputTokens += o.InputTokens
	u.OutputTokens += o.OutputTokens
	u.CachedTokens += o.CachedTokens
	u.CacheWriteTokens += o.CacheWriteTokens
	u.ReasoningTokens += o.ReasoningTokens
	u.Estimated = u.Estimated || o.Estimated
}
