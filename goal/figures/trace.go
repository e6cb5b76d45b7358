// Package figures says where each number in a text came from. It does no I/O,
// and the same text and sources always give the same answer.
package figures

import (
	"math"
	"slices"

	"swarm/events"
)

// Source is the numbers of one text.
type Source struct{ values []float64 }

// Index reads a source.
func Index(text string) *Source {
	s := &Source{}
	for t := range scan(text) {
		if t.isNumber() {
			s.values = append(s.values, t.value)
		}
	}
	return s
}

// Trace lists the figures of text, in order.
func Trace(text string, uses []Use) []events.Figure {
	var found []events.Figure
	for t := range scan(text) {
		if !t.isNumber() || t.bare() && t.value <= 12 {
			continue
		}
		f := events.Figure{Text: text[t.start:t.end], Start: t.start, End: t.end, Status: events.Untraced}
		for _, u := range uses {
			if u.Source != nil && slices.ContainsFunc(u.Source.values, func(v float64) bool { return math.Abs(v-t.value) <= t.step/2 && !u.typed(v, 0) }) {
				f.Status, f.Source = events.Traced, u.ID
				break
			}
		}
		found = append(found, f)
	}
	return found
}
