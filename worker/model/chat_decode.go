package model

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"slices"
	"strconv"
	"strings"

	"swarm/events"
)

type chatChunk struct {
	Choices []chatChoice `json:"choices"`
	Usage   *chatUsage   `json:"usage"`
	Groq    struct {
		Usage *chatUsage `json:"usage"`
	} `json:"x_groq"`
	Error  any    `json:"error"`
	Object string `json:"object"`
}

type chatChoice struct {
	Delta   chatDelta  `json:"delta"`
	Message *chatDelta `json:"message"` // from a server that does not stream
	Finish  string     `json:"finish_reason"`
	Error   any        `json:"error"`
}

type chatDelta struct {
	Content          chatContent    `json:"content"`
	Refusal          string         `json:"refusal"`
	ReasoningContent *string        `json:"reasoning_content"`
	Reasoning        string         `json:"reasoning"`
	Details          []*detail      `json:"reasoning_details"`
	Calls            []chatFragment `json:"tool_calls"`
	Extra            jsontext.Value `json:"extra_content"`
}

type chatFragment struct {
	Index    *int   `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string `json:"name"`
		Arguments any    `json:"arguments"` // text, or from some servers the object itself
	} `json:"function"`
	Extra jsontext.Value `json:"extra_content"`
}

// chatContent is text, or a list of parts.
type chatContent struct{ text, thinking string }

func (c *chatContent) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() != '[' {
		return json.UnmarshalDecode(dec, &c.text)
	}
	var parts []struct {
		Text     string      `json:"text"`
		Thinking chatContent `json:"thinking"`
	}
	err := json.UnmarshalDecode(dec, &parts)
	var text, thinking strings.Builder
	for _, part := range parts {
		text.WriteString(part.Text)
		thinking.WriteString(part.Thinking.text)
	}
	c.text, c.thinking = text.String(), thinking.String()
	return err
}

// detail is an entry of OpenRouter's reasoning_details.
type detail struct {
	Type      string `json:"type"`
	Index     *int   `json:"index,omitzero"`
	ID        string `json:"id,omitzero"`
	Format    string `json:"format,omitzero"`
	Text      string `json:"text,omitzero"`
	Summary   string `json:"summary,omitzero"`
	Data      string `json:"data,omitzero"`
	Signature string `json:"signature,omitzero"`

	text, summary strings.Builder
}

type chatUsage struct {
	Input        int64 `json:"prompt_tokens"`
	Output       int64 `json:"completion_tokens"`
	Total        int64 `json:"total_tokens"`
	CacheHit     int64 `json:"prompt_cache_hit_tokens"`
	Cached       int64 `json:"cached_tokens"`
	InputDetails struct {
		Cached  int64 `json:"cached_tokens"`
		Written int64 `json:"cache_write_tokens"`
	} `json:"prompt_tokens_details"`
	OutputDetails struct {
		Reasoning int64 `json:"reasoning_tokens"`
	} `json:"completion_tokens_details"`
	Cost        jsontext.Value `json:"cost"`
	OwnKey      bool           `json:"is_byok"` // then Cost is only the gateway's fee
	CostDetails struct {
		Upstream float64 `json:"upstream_inference_cost"`
	} `json:"cost_details"`
}

func (u *chatUsage) usage() events.Usage {
	usage := events.Usage{
		InputTokens: u.Input, OutputTokens: u.Output, ReasoningTokens: u.OutputDetails.Reasoning,
		CachedTokens: cmp.Or(u.InputDetails.Cached, u.CacheHit, u.Cached), CacheWriteTokens: u.InputDetails.Written,
	}
	if u.Input > 0 { // some count reasoning only in the total
		usage.OutputTokens = max(u.Output, u.Total-u.Input)
	}
	if usd, err := strconv.ParseFloat(string(u.Cost), 64); err == nil && usd >= 0 && usd < 1e6 {
		if u.OwnKey {
			usd += min(max(u.CostDetails.Upstream, 0), 1e6)
		}
		usage.USD = &usd
	}
	return usage
}

type chatDecoder struct {
	*draft
	chunk chatChunk // reused
	kept  chatReplay
}

func newChatDecoder(d *draft) decoder { return &chatDecoder{draft: d} }

func (c *chatDecoder) event(data []byte) error {
	chunk := &c.chunk
	*chunk = chatChunk{Choices: chunk.Choices[:0]}
	if err := events.Decode(data, chunk); err != nil {
		return err
	}
	if u := cmp.Or(chunk.Usage, chunk.Groq.Usage); u != nil && u.Input+u.Output > 0 {
		c.usage = u.usage()
	}
	if chunk.Error != nil || chunk.Object == "error" {
		c.fail(data)
	}
	if len(chunk.Choices) == 0 {
		return nil
	}
	choice := &chunk.Choices[0]
	if choice.Error != nil {
		c.fail(events.Encode(choice.Error))
	}
	if choice.Message != nil && !c.answering() {
		c.delta(choice.Message)
	} else {
		c.delta(&choice.Delta)
	}
	c.setFinish(choice.Finish)
	return nil
}

func (c *chatDecoder) delta(delta *chatDelta) {
	switch sent := delta.ReasoningContent; {
	case sent != nil && (*sent != "" || delta.Reasoning == ""):
		c.think("reasoning_content", *sent)
	case delta.Reasoning != "":
		c.think("reasoning", delta.Reasoning)
	case delta.Content.thinking != "":
		c.think(inParts, delta.Content.thinking)
	}
	c.addText(delta.Content.text)
	if delta.Refusal != "" {
		c.addText(delta.Refusal)
		c.setFinish("refusal")
	}
	for _, piece := range delta.Details {
		if piece != nil {
			c.addDetail(piece)
		}
	}
	if delta.Extra.Kind() == '{' {
		c.kept.Extra = delta.Extra.Clone()
	}
	for i := range delta.Calls {
		c.addFragment(&delta.Calls[i])
	}
}

func (c *chatDecoder) think(field, text string) {
	if c.reasoning.Len() == 0 {
		c.kept.Field = field
	}
	c.addReasoning(text)
}

// addDetail joins the pieces of an entry, since its signature covers the whole text.
func (c *chatDecoder) addDetail(piece *detail) {
	const perEntry = 256 // bounds how many are kept
	last := piece
	if n := len(c.kept.Details); n > 0 && c.kept.Details[n-1].goesOnIn(piece) {
		last = c.kept.Details[n-1]
	} else {
		c.kept.Details, c.size = append(c.kept.Details, piece), c.size+perEntry
	}
	c.size += len(piece.Text) + len(piece.Summary) + len(piece.Data) + len(piece.Signature)
	last.text.WriteString(piece.Text)
	last.summary.WriteString(piece.Summary)
	last.Text, last.Summary = last.text.String(), last.summary.String()
	last.ID, last.Format, last.Signature = cmp.Or(last.ID, piece.ID), cmp.Or(last.Format, piece.Format), cmp.Or(piece.Signature, last.Signature)
}

func (d *detail) goesOnIn(next *detail) bool {
	sameIndex := d.Index == nil || next.Index == nil || *d.Index == *next.Index
	return sameIndex && d.Type == next.Type && next.Data == "" && (d.Signature == "" || next.Text == "")
}

func (c *chatDecoder) addFragment(f *chatFragment) {
	arguments, isText := f.Function.Arguments.(string)
	if !isText && f.Function.Arguments != nil {
		arguments = string(events.Encode(f.Function.Arguments))
	}
	signed := f.Extra.Kind() == '{'
	if f.ID == "" && f.Function.Name == "" && arguments == "" && !signed {
		return
	}
	call := c.continued(f)
	if call == nil || f.startsAfter(call, arguments) {
		call = c.addCall(*cmp.Or(f.Index, new(-1)), f.ID, f.Function.Name)
	}
	call.id, call.name = cmp.Or(call.id, f.ID), cmp.Or(call.name, f.Function.Name)
	c.addArguments(call, arguments)
	if signed {
		call.extra, c.size = f.Extra.Clone(), c.size+len(f.Extra)
	}
}

// continued is the call that f would belong to: by index, else by id, else the latest.
func (c *chatDecoder) continued(f *chatFragment) *draftCall {
	if f.Index != nil {
		return c.callAt(*f.Index)
	}
	var latest *draftCall
	for _, call := range slices.Backward(c.calls) {
		if f.ID != "" && call.id == f.ID {
			return call
		}
		latest = cmp.Or(latest, call)
	}
	return latest
}

// startsAfter tells a new call from more of the same, where the index is missing or always 0.
func (f *chatFragment) startsAfter(call *draftCall, arguments string) bool {
	name := f.Function.Name
	switch {
	case name == "" || call.name == "":
		return false
	case name != call.name || f.ID != "" && call.id != "" && f.ID != call.id:
		return true
	}
	opens := strings.HasPrefix(arguments, "{") || arguments == "" && f.Index == nil && f.ID == ""
	return opens && bytes.HasSuffix(call.arguments, []byte("}")) && jsontext.Value(call.arguments).IsValid()
}

func (c *chatDecoder) replay() any {
	if c.answer.from > 0 && c.reasoning.Len() == 0 {
		c.kept.Field = inTags
	}
	if slices.ContainsFunc(c.calls, func(call *draftCall) bool { return call.extra != nil }) {
		for _, call := range c.calls {
			if call.extra == nil {
				call.extra = jsontext.Value("null")
			}
			c.kept.Calls = append(c.kept.Calls, call.extra)
		}
	}
	if k := &c.kept; k.Field != "" || k.Details != nil || k.Extra != nil || k.Calls != nil {
		return k
	}
	return nil
}
