package stale

import (
	"slices"
	"testing"
	"time"
)

const s, ms = time.Second, time.Millisecond

func TestResolve(t *testing.T) {
	for name, c := range map[string]struct {
		in       Settings
		want     Timing
		warnings int
	}{
		"defaults":                      {Settings{s, 10, 5 * s, 960 * s}, Timing{s, 10 * s}, 0},
		"Vibe-Trading":                  {Settings{3 * s, 10, 60 * s, 960 * s}, Timing{3 * s, 60 * s}, 0},
		"Vibe-Trading, slow heartbeat":  {Settings{30 * s, 10, 60 * s, 960 * s}, Timing{30 * s, 300 * s}, 0},
		"max clamps":                    {Settings{10 * s, 10, 5 * s, 61 * s}, Timing{10 * s, 61 * s}, 0},
		"min beats max":                 {Settings{s, 10, 20 * s, 6 * s}, Timing{s, 20 * s}, 0},
		"clamping shortens an interval": {Settings{60 * s, 10, 5 * s, 90 * s}, Timing{30 * s, 90 * s}, 1},
		"a tiny interval is raised":     {Settings{ms, 10, 0, 960 * s}, Timing{100 * ms, s}, 1},
		"a tiny threshold is raised":    {Settings{100 * ms, 1, 0, 960 * s}, Timing{100 * ms, 300 * ms}, 1},
	} {
		if got, warnings := c.in.Resolve(); got != c.want || len(warnings) != c.warnings {
			t.Errorf("%s: got %+v %q, want %+v and %d warnings", name, got, warnings, c.want, c.warnings)
		}
	}
}

// sweepUntil sweeps twice a second, and returns when the first verdicts came.
func sweepUntil(d *Detector, from, to time.Duration, each func(time.Time)) (time.Duration, []Verdict) {
	for at := from; at <= to; at += 500 * ms {
		each(time.Unix(0, 0).Add(at))
		if verdicts := d.Sweep(time.Unix(0, 0).Add(at)); verdicts != nil {
			return at, verdicts
		}
	}
	return 0, nil
}

func TestOnlyTheSilentAreStale(t *testing.T) {
	d := NewDetector(Timing{s, 10 * s})
	for _, name := range []string{"silent", "beating", "done"} {
		d.Seen(name, time.Unix(0, 0))
	}
	d.Forget("done")
	beat := func(now time.Time) { d.Seen("beating", now) }
	at, verdicts := sweepUntil(d, 0, 60*s, beat)
	if want := []Verdict{{"silent", 10500 * ms}}; at != 10500*ms || !slices.Equal(verdicts, want) {
		t.Fatalf("at %s: %v", at, verdicts)
	}
	if _, again := sweepUntil(d, 11*s, 60*s, beat); again != nil {
		t.Fatalf("judged twice: %v", again)
	}
}

func TestOurOwnPauseGivesAFreshThreshold(t *testing.T) {
	d := NewDetector(Timing{s, 10 * s})
	d.Seen("a", time.Unix(0, 0))
	sweepUntil(d, 0, 9*s, func(time.Time) {})
	if at, _ := sweepUntil(d, time.Hour, time.Hour+60*s, func(time.Time) {}); at != time.Hour+10500*ms {
		t.Fatalf("stale at %s, want a threshold after waking", at)
	}
}
