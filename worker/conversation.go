package worker

import (
	"encoding/json/jsontext"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"swarm/events"
	"swarm/swarm"
	"swarm/worker/model"
)

// conversation is a fold of a task's steps, so it is the same, byte for byte,
// on whichever worker and in whichever attempt it is rebuilt.
type conversation struct {
	task      string
	maxRounds int // turns with tool calls

	system   string
	messages []model.Message
	calls    []*call
	latest   []*call // of the last turn
	cleared  int     // calls whose results are no longer shown

	last      *events.Event // the turn that awaits judgement, or nil
	answer    string        // its text, with the pieces before it if it was continued
	carry     bool          // the next turn continues answer
	cuts      int           // turns running that the agent's own token limit ended
	rounds    int
	toolsOff  bool
	repairing bool           // they are off for a repair of its JSON
	warned    bool           // of repeating itself, since its last turn
	notes     map[string]int // how many of each kind

	// The provider's count of the messages before counted; later ones are estimated.
	tokens  int64
	counted int
}

// call is a tool call and what has become of it.
type call struct {
	events.Call
	number  int
	turn    int // the message that made it
	message int // that holds its result
	started bool
	result  *events.Body
}

func (c *conversation) apply(e *events.Event) {
	body := e.Content()
	switch e.Type {
	case events.TaskStarted:
		c.system, c.messages = body.System, []model.Message{{Role: model.User, Text: body.Text}}
	case events.ModelTurn:
		c.applyTurn(e)
	case events.ToolCall:
		c.calls[e.Data.Call-1].started = true
	case events.ToolResult:
		call := c.calls[e.Data.Call-1]
		call.result = body
		m := &c.messages[call.message]
		m.Text, m.Failed = body.Text, e.Data.Status != statusOK
		if e.Data.Source {
			m.Text = withSourceID(body.Text, swarm.Cite(c.task, call.number))
		}
	case events.AgentNote:
		c.applyNote(e.Data.Reason, body.Text)
	case events.ContextCleared:
		for _, call := range c.calls[c.cleared:e.Data.Call] {
			notice := fmt.Sprintf("[Cleared to save room. Call read_result with call_id %q to see this result again.]", swarm.Cite(c.task, call.number))
			if m := &c.messages[call.message]; len(m.Text) > len(notice) {
				m.Text = notice
			}
		}
		c.cleared, c.tokens, c.counted = e.Data.Call, 0, 0
	}
}

func (c *conversation) applyTurn(e *events.Event) {
	body := e.Content()
	m := model.Message{Role: model.Assistant, Text: body.Text, Reasoning: body.Reasoning, Model: e.Data.Model}
	if e.Data.Finish == model.Stop { // the calls of a turn that was cut off are never run
		m.Calls, m.Replay, c.cuts = body.Calls, body.Replay, 0
	} else if e.Data.Reason != swarm.ReasonBudget {
		c.cuts++
	}
	if !c.carry {
		c.answer = ""
	}
	turn := *e
	c.warned = false
	c.answer, c.carry, c.last, c.latest = c.answer+body.Text, false, &turn, nil
	if m.Text == "" && len(m.Calls) == 0 {
		return // providers refuse an empty message
	}
	c.messages = append(c.messages, m)
	if u := e.Data.Usage; u != nil && !u.Estimated {
		c.tokens, c.counted = u.Tokens(), len(c.messages)
	}
	if len(m.Calls) == 0 || c.toolsOff {
		return
	}
	made := len(c.messages) - 1
	c.last, c.rounds = nil, c.rounds+1
	for _, asked := range m.Calls {
		c.latest = append(c.latest, &call{Call: asked, number: len(c.calls) + len(c.latest) + 1, turn: made, message: len(c.messages)})
		c.messages = append(c.messages, model.Message{Role: model.Tool, CallID: asked.ID})
	}
	c.calls = append(c.calls, c.latest...)
}

func (c *conversation) applyNote(kind, text string) {
	if c.notes == nil {
		c.notes = map[string]int{}
	}
	c.notes[kind]++
	c.messages, c.last = append(c.messages, model.Message{Role: model.User, Text: text}), nil
	switch kind {
	case swarm.NoteContinue:
		c.carry = true
	case swarm.NoteRepeat:
		c.warned = true
	case swarm.NoteLastTurn, swarm.NoteSchema: // without tools, more servers can enforce a schema
		c.toolsOff, c.repairing = true, kind == swarm.NoteSchema
	case swarm.NoteFigures:
		c.rounds, c.toolsOff = max(0, min(c.rounds, c.maxRounds-swarm.RepairRounds)), false
	case swarm.NoteGoal:
		c.rounds, c.toolsOff, c.notes[swarm.NoteWrapUp] = 0, false, 0
	}
}

// withSourceID shows the id to cite a result by, and keeps JSON valid.
func withSourceID(text, id string) string {
	if rest, ok := strings.CutPrefix(text, `{"`); ok && jsontext.Value(text).IsValid() {
		return fmt.Sprintf(`{"tool_call_id":%s,"%s`, events.Encode(id), rest)
	}
	return text + "\n[tool_call_id: " + id + "]"
}

// open lists the calls that have no result yet.
func (c *conversation) open() []*call {
	var open []*call
	for _, call := range c.latest {
		if call.result == nil {
			open = append(open, call)
		}
	}
	return open
}

// result finds a result by our id for its call, or by the provider's (the latest match).
func (c *conversation) result(id string) *events.Body {
	number, _ := strconv.Atoi(strings.TrimPrefix(id, c.task+"#"))
	for _, call := range slices.Backward(c.calls) {
		if call.result != nil && (call.ID == id || call.number == number) {
			return call.result
		}
	}
	return nil
}

// size is the input tokens of the next request, guessed high.
func (c *conversation) size(tools []model.ToolSpec) int64 {
	return c.measure(tools, swarm.EstimateTokens)
}

// mostSize is size at a token a byte, which no tokenizer exceeds.
func (c *conversation) mostSize(tools []model.ToolSpec) int64 {
	return c.measure(tools, func(text string) int64 { return int64(len(text)) })
}

// measure takes the provider's own count as far as there is one, and count for the rest.
func (c *conversation) measure(tools []model.ToolSpec, count func(string) int64) int64 {
	const perMessage = 8 // the chat template's own
	tokens := c.tokens
	if c.counted == 0 {
		tokens = count(c.system) + 4*perMessage
		for _, t := range tools {
			tokens += count(t.Name+t.Description) + count(string(t.Schema)) + 4*perMessage
		}
	}
	for _, m := range c.messages[c.counted:] {
		tokens += count(m.Text) + count(m.Reasoning) + perMessage
		for _, call := range m.Calls {
			tokens += count(call.Arguments) + 2*perMessage
		}
	}
	return tokens
}

// repeats counts how many rounds running made the same calls and got the same results.
func (c *conversation) repeats(exempt func(name string) bool) int {
	count, wanted := 0, ""
	for end := len(c.calls); end > 0; count++ {
		var round strings.Builder
		for turn := c.calls[end-1].turn; end > 0 && c.calls[end-1].turn == turn; end-- {
			call := c.calls[end-1]
			if exempt(call.Name) || call.result == nil {
				return count
			}
			seen := call.result.Text
			if call.result.Whole != "" { // the text names its own call
				seen = call.result.Whole
			}
			arguments := jsontext.Value(call.Arguments)
			_ = arguments.Format(jsontext.ReorderRawObjects(true)) // invalid JSON is compared as it is
			fmt.Fprintf(&round, "%q %q %q\n", call.Name, []byte(arguments), seen)
		}
		if count > 0 && round.String() != wanted {
			break
		}
		wanted = round.String()
	}
	return count
}
