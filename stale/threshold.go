// Package stale decides who has gone silent. It reads no clock: time is an argument.
package stale

import (
	"fmt"
	"time"
)

// minInterval is the shortest heartbeat interval that is honoured.
const minInterval = 100 * time.Millisecond

// minBeats is how many heartbeats a threshold must span, so that one late beat condemns nobody.
const minBeats = 3

// Settings are the user's wishes. A short threshold replaces healthy work on a
// busy machine; a long one leaves the task of a dead worker waiting.
type Settings struct {
	Interval time.Duration
	Multiple float64
	Min, Max time.Duration
}

// Timing is what the settings come to.
type Timing struct {
	Interval  time.Duration
	Threshold time.Duration
}

// Resolve computes max(Min, min(Interval × Multiple, Max)) and an interval
// that fits it. Each departure from the settings comes with a warning.
func (s Settings) Resolve() (t Timing, warnings []string) {
	t.Interval = max(s.Interval, minInterval)
	if t.Interval != s.Interval {
		warnings = append(warnings, fmt.Sprintf("heartbeat.interval (%s) is raised to %s", s.Interval, minInterval))
	}
	t.Threshold = max(s.Min, time.Duration(min(float64(t.Interval)*s.Multiple, float64(s.Max))))
	if floor := minBeats * minInterval; t.Threshold < floor {
		warnings = append(warnings, fmt.Sprintf("the stale threshold (%s) is raised to %s", t.Threshold, floor))
		t.Threshold = floor
	}
	if fit := t.Threshold / minBeats; t.Interval > fit {
		warnings = append(warnings, fmt.Sprintf("heartbeat.interval (%s) is shortened to %s, a third of the stale threshold (%s)",
			t.Interval, fit.Round(time.Millisecond), t.Threshold))
		t.Interval = fit
	}
	return t, warnings
}
