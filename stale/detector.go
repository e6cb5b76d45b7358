package stale

import (
	"cmp"
	"slices"
	"time"
)

// Detector watches names for silence. Give it times from one monotonic clock,
// taken at receipt, and sweep more often than the interval.
type Detector struct {
	timing Timing
	seen   map[string]time.Time
	swept  time.Time
	woke   time.Time
}

// Verdict names someone who was silent for longer than the threshold.
type Verdict struct {
	Name   string
	Silent time.Duration
}

// NewDetector watches nobody yet.
func NewDetector(t Timing) *Detector {
	return &Detector{timing: t, seen: map[string]time.Time{}}
}

// Seen records a sign of life, and starts watching name.
func (d *Detector) Seen(name string, now time.Time) { d.seen[name] = now }

// Forget stops watching name.
func (d *Detector) Forget(name string) { delete(d.seen, name) }

// Excuse gives everyone a fresh threshold, for when we could not have heard them.
func (d *Detector) Excuse(now time.Time) { d.woke = now }

// Sweep returns, and forgets, those who are stale, in name order. A long gap
// since the last sweep means that we were the ones asleep, and excuses everyone.
func (d *Detector) Sweep(now time.Time) []Verdict {
	// The monotonic clock stands still while a laptop sleeps; the wall clock does not.
	gap := max(now.Sub(d.swept), now.Round(0).Sub(d.swept.Round(0)))
	if gap > d.timing.Interval*3/2 {
		d.Excuse(now)
	}
	d.swept = now
	if now.Sub(d.woke) <= d.timing.Threshold {
		return nil
	}
	var verdicts []Verdict
	for name, at := range d.seen {
		if silent := now.Sub(at); silent > d.timing.Threshold {
			verdicts = append(verdicts, Verdict{name, silent})
			delete(d.seen, name)
		}
	}
	slices.SortFunc(verdicts, func(a, b Verdict) int { return cmp.Compare(a.Name, b.Name) })
	return verdicts
}
