package model

import (
	"cmp"
	"encoding/json/jsontext"
	"fmt"
	"slices"
	"strings"

	"swarm/events"
)

// history copies a conversation into a form that the model named self will take.
// Each message depends only on those before it, so prompt caches keep hitting.
func history(messages []Message, self string, q quirk) []Message {
	out := slices.Clone(messages)
	var asked []events.Call // those of the last assistant message that await a result, in order
	for i := range out {
		switch m := &out[i]; {
		case m.Role == Assistant:
			if m.Model != self || q.has(noReasoning) {
				m.Reasoning, m.Replay = "", nil
			}
			m.Calls = slices.Clone(m.Calls)
			for j := range m.Calls {
				call := &m.Calls[j]
				call.Name, call.Arguments = validName(call.Name), validArguments(call.Arguments)
				if m.Model != self { // nine letters and digits suit every provider
					call.ID = fmt.Sprintf("c%05d%03d", i, j)
				}
			}
			asked = m.Calls
		case m.Role == Tool && len(asked) > 0:
			m.CallID, asked = asked[0].ID, asked[1:]
		}
	}
	return out
}

func validName(name string) string { return cmp.Or(fmt.Sprintf("%.64s", SafeName(name)), "unnamed") }

// SafeName replaces the characters that providers refuse in a tool's name.
func SafeName(name string) string {
	return strings.Map(func(c rune) rune {
		if c == '-' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' {
			return c
		}
		return '_'
	}, name)
}

// validArguments wraps what is no JSON object, since servers parse the history and would refuse all of it.
func validArguments(arguments string) string {
	if strings.TrimSpace(arguments) == "" {
		return "{}"
	}
	if value := jsontext.Value(arguments); value.Kind() == '{' && value.IsValid() {
		return arguments
	}
	return string(events.Encode(object{"invalid_arguments": arguments}))
}

// replayed rebuilds an assistant message whose parts must keep their order. Its
// Replay lists them, with those of callType left for fill to complete. Without
// one, the parts are text, if it is not blank, and the calls.
func replayed(m *Message, text object, callType string, fill func(part object, call events.Call)) []object {
	var parts []object
	if len(m.Replay) == 0 || events.Decode(m.Replay, &parts) != nil {
		if parts = nil; strings.TrimSpace(m.Text) != "" {
			parts = append(parts, text)
		}
	}
	calls := m.Calls
	for _, part := range parts {
		if part["type"] == callType && len(calls) > 0 {
			fill(part, calls[0])
			calls = calls[1:]
		}
	}
	for _, call := range calls {
		part := object{"type": callType}
		fill(part, call)
		parts = append(parts, part)
	}
	return parts
}
