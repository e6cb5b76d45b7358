// Package text puts runs into words for a terminal or a pipe.
package text

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"swarm/events"
)

// Safe makes text from a model or a file inert on a terminal. Line breaks and tabs stay.
func Safe(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case r == '\r':
			return -1
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

// OneLine is Safe on one line of at most limit characters.
func OneLine(s string, limit int) string {
	const slack = 8 // bytes per character, counting the spaces that go
	line := []rune(strings.Join(strings.Fields(Safe(s[:min(len(s), limit*slack)])), " "))
	if len(line) > limit {
		return string(line[:limit-1]) + "…"
	}
	return string(line)
}

// Duration rounds to what a person cares about.
func Duration(d time.Duration) string {
	if d < time.Minute {
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}

// Cost is in dollars, or empty where it is unknown.
func Cost(u events.Usage) string {
	switch {
	case u.USD == nil:
		return ""
	case *u.USD < 1 && *u.USD > 0:
		return fmt.Sprintf("$%.4f", *u.USD)
	}
	return fmt.Sprintf("$%.2f", *u.USD)
}

// Usage gives tokens and cost, and labels an estimate.
func Usage(u events.Usage) string {
	out := fmt.Sprintf("%d tokens", u.Tokens())
	if cost := Cost(u); cost != "" {
		out += ", " + cost
	}
	if u.Estimated {
		out += " (estimated)"
	}
	return out
}

// Table aligns the tab-separated cells that are written to it, once it is flushed.
func Table(w io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(w, 0, 0, 2, ' ', 0) }
