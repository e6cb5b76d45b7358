package report

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"swarm/cmd/swarm/text"
	"swarm/events"
	"swarm/swarm"
)

func funcs() map[string]any {
	return map[string]any{
		"count":    count,
		"plural":   plural,
		"cost":     cost,
		"duration": text.Duration,
		"seconds":  swarm.Seconds,
		"line":     func(limit int, s string) string { return text.OneLine(s, limit) },
		"when":     func(t time.Time) string { return t.Local().Format("2 Jan 2006, 15:04 MST") },
		"clock":    func(t time.Time) string { return t.Local().Format(time.TimeOnly) },
		"words":    func(code any) string { return strings.ReplaceAll(fmt.Sprint(code), "_", " ") },
		"tone":     tone,
		"join":     strings.Join,
	}
}

// count writes an integer with separators.
func count(n any) string { return grouped(fmt.Sprint(n)) }

func grouped(number string) string {
	whole, _, _ := strings.Cut(number, ".")
	for i := len(whole) - 3; i > 0 && number[i-1] != '-'; i -= 3 {
		number = number[:i] + "," + number[i:]
	}
	return number
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return count(n) + " " + noun
}

func cost(u events.Usage) string {
	if u.Tokens() == 0 {
		return "–"
	}
	return cmp.Or(text.Cost(u), "no price")
}

// price keeps the digits that matter for a penny stock and for an index alike.
func price(p float64) string {
	if p > -1 && p < 1 && p != 0 {
		return strconv.FormatFloat(p, 'g', 4, 64)
	}
	return grouped(strconv.FormatFloat(p, 'f', 2, 64))
}

// tone is the colour of a state of a run, task, attempt, goal, audit or figure.
func tone(state any) string {
	switch fmt.Sprint(state) {
	case "completed", "complete", "verified", "satisfied", "covered", "traced", "ok":
		return "good"
	case "running", "active", "derived":
		return "busy"
	case "failed", "blocked", "damaged", "unsatisfied", "untraced", "compliance_blocked", "error":
		return "bad"
	case "pending", "skipped", "cancelled", "superseded", "proposed", "waived":
		return "idle"
	}
	return "warn"
}
