// Package model speaks to model providers: one streaming call, behind one interface.
package model

import (
	"context"
	"encoding/json/jsontext"
	"time"

	"swarm/events"
	"swarm/swarm"
)

// Roles of a Message.
const (
	User      = "user"
	Assistant = "assistant"
	Tool      = "tool"
)

// Message is one entry of a conversation.
type Message struct {
	Role string
	Text string

	// Of an assistant.
	Calls     []events.Call
	Reasoning string
	Replay    jsontext.Value // from the Turn
	Model     string         // that wrote it; another model cannot use Replay

	// Of a tool.
	CallID string
	Failed bool
}

// ToolSpec declares a tool.
type ToolSpec struct {
	Name, Description string
	Schema            jsontext.Value
}

// Request is one call.
type Request struct {
	System   string
	Messages []Message
	Tools    []ToolSpec
	NoTools  bool // Tools may not be called in this turn

	MaxOutputTokens int64
	Temperature     *float64
	ReasoningEffort string
	Schema          map[string]any // that the final answer must satisfy
	Idle            time.Duration  // the longest that the stream may be silent

	// For the script provider: its file, and the names to look up in it.
	Script []byte
	Names  []string
}

// How a turn ended.
const (
	Stop   = "stop"
	Length = "length" // at the token limit
	Filter = "filter" // by a content filter or a refusal
)

// Turn is a model's answer.
type Turn struct {
	Text      string
	Reasoning string
	Calls     []events.Call
	Replay    jsontext.Value // signatures and the like, to be sent back with this turn
	Finish    string
	Usage     events.Usage // zero where the provider reported none
	Adapted   string       // what the server refused, if the request had to change to be taken
}

// Streamer is a provider's protocol. With an error it returns what had arrived.
type Streamer interface {
	Stream(ctx context.Context, req *Request, onText func(string)) (Turn, error)
}

// Model is a model that this machine can call. It is shared, and never changed.
type Model struct {
	Streamer
	Name     string // provider/name
	Provider string
	Context  int          // tokens
	Price    *swarm.Price // the worst case; nil if unknown
	Rate     swarm.Rate

	endpoint string // the same on the workers that call the same server
	key      string
	tariff   *tariff
	health   *health // of its provider
}

// Cost is what u comes to in dollars, or nil for a model without a price.
func (m *Model) Cost(u events.Usage) *float64 {
	t := m.tariff
	if t == nil {
		return nil
	}
	fresh := max(0, u.InputTokens-u.CachedTokens-u.CacheWriteTokens)
	return new((float64(fresh)*t.input + float64(u.CachedTokens)*t.cacheRead + float64(u.CacheWriteTokens)*t.cacheWrite + float64(u.OutputTokens)*t.output) / 1e6)
}
