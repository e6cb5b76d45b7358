package model

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"slices"
	"strings"

	"swarm/events"
	"swarm/worker/remote"
)

// finishOf maps the finish reasons of all protocols, in lower case. It is empty for one that is no proper end.
func finishOf(reason string) string {
	switch reason {
	case "stop", "tool_calls", "function_call", "completed", "end_turn", "tool_use", "stop_sequence", "eos", "eos_token", "end", "complete":
		return Stop
	case "length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded", "pause_turn":
		return Length
	case "content_filter", "refusal", "sensitive", "safety", "recitation", "blocklist", "prohibited_content", "spii", "language", "image_safety":
		return Filter
	}
	if strings.HasPrefix(reason, "content_filter") {
		return Filter
	}
	return ""
}

// draft is a turn while it streams.
type draft struct {
	secrets remote.Secrets
	onText  func(string)

	content   strings.Builder
	answer    answerFinder
	shown     int // of content
	reasoning strings.Builder
	calls     []*draftCall
	usage     events.Usage
	size      int // grows with everything that is kept
	whole     int // memory of the events that are kept as they came

	thinking bool   // the server said that the model is
	finish   string // the provider's reason, in lower case
	ended    bool   // the last event has come
	failure  []byte // an error inside the stream
}

type draftCall struct {
	index     int // the provider's, or -1
	id, name  string
	arguments []byte
	extra     jsontext.Value
}

func (d *draft) answering() bool { return d.content.Len() > 0 || len(d.calls) > 0 }

func (d *draft) addText(text string) {
	if text == "" {
		return
	}
	d.size += len(text)
	d.content.WriteString(text)
	if content := d.content.String(); d.answer.find(content) {
		d.shown = max(d.shown, d.answer.start)
		d.show(d.shown + d.secrets.Settled(content[d.shown:]))
	}
}

func (d *draft) show(end int) {
	if end > d.shown {
		d.onText(d.secrets.FromAnswer(d.content.String()[d.shown:end]))
		d.shown = end
	}
}

func (d *draft) keepWhole(event []byte) {
	const perValue = 32
	d.whole += len(event) + perValue*bytes.Count(event, []byte(","))
}

func (d *draft) addReasoning(text string) {
	d.size += len(text)
	d.reasoning.WriteString(text)
}

func (d *draft) addCall(index int, id, name string) *draftCall {
	call := &draftCall{index: index, id: id, name: name}
	d.calls, d.size = append(d.calls, call), d.size+1+len(id)+len(name)
	return call
}

func (d *draft) addArguments(call *draftCall, text string) {
	d.size += len(text)
	call.arguments = append(call.arguments, text...)
}

// callAt is the latest call with that index, or nil.
func (d *draft) callAt(index int) *draftCall {
	for _, call := range slices.Backward(d.calls) {
		if call.index == index {
			return call
		}
	}
	return nil
}

// setFinish never lets a later "stop" hide that the answer was cut.
func (d *draft) setFinish(reason string) {
	if reason != "" && (d.finish == "" || finishOf(d.finish) == Stop) {
		d.finish = strings.ToLower(reason)
	}
}

func (d *draft) fail(report []byte) {
	d.failure = append([]byte{}, report[:min(len(report), maxErrorBytes)]...)
}

func (d *draft) turn(replay any) Turn {
	content, clean := d.content.String(), d.secrets.FromAnswer
	thought, text := d.answer.split(content)
	d.shown = max(d.shown, len(content)-len(text))
	d.show(len(content))
	turn := Turn{Text: clean(text), Reasoning: clean(d.reasoning.String() + thought), Finish: finishOf(d.finish), Usage: d.usage}
	for _, call := range d.calls {
		arguments := cmp.Or(string(bytes.TrimSpace(call.arguments)), "{}")
		turn.Calls = append(turn.Calls, events.Call{ID: clean(call.id), Name: clean(call.name), Arguments: clean(arguments)})
	}
	if replay != nil {
		turn.Replay = jsontext.Value(clean(string(events.Encode(replay))))
	}
	u := &turn.Usage // a count below zero would pay money back into a budget
	for _, count := range []*int64{&u.InputTokens, &u.OutputTokens, &u.CachedTokens, &u.CacheWriteTokens, &u.ReasoningTokens} {
		*count = min(max(*count, 0), 1<<40)
	}
	return turn
}

// Spent reports whether the model produced anything, so that the call has a cost.
func (t *Turn) Spent() bool {
	return t.Text != "" || t.Reasoning != "" || len(t.Calls) > 0 || t.Usage.Tokens() > 0
}

const thinkOpen, thinkClose = "<think>", "</think>"

// answerFinder finds, in content that grows, where the answer starts: after a leading think block, if there is one.
type answerFinder struct {
	from, to int // of the thought; zero until its tag has come
	scanned  int
	start    int
	found    bool
}

func (f *answerFinder) find(content string) bool {
	if f.found {
		return true
	}
	if f.from == 0 {
		rest := f.skipSpace(content)
		if !strings.HasPrefix(rest, thinkOpen) {
			f.found = !strings.HasPrefix(thinkOpen, rest)
			return f.found
		}
		f.from = f.scanned + len(thinkOpen)
		f.scanned = f.from
	}
	if f.to == 0 {
		i := strings.Index(content[f.scanned:], thinkClose)
		if i < 0 {
			f.scanned = max(f.scanned, len(content)-len(thinkClose))
			return false
		}
		f.to = f.scanned + i
		f.scanned = f.to + len(thinkClose)
	}
	f.found = f.skipSpace(content) != ""
	f.start = f.scanned
	return f.found
}

func (f *answerFinder) skipSpace(content string) string {
	rest := strings.TrimLeft(content[f.scanned:], " \t\r\n")
	f.scanned = len(content) - len(rest)
	return rest
}

func (f *answerFinder) split(content string) (thought, answer string) {
	if f.from > 0 && f.to == 0 {
		return content[f.from:], ""
	}
	return content[f.from:f.to], content[f.start:]
}
