package report

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	"swarm/cmd/swarm/text"
	"swarm/swarm"
)

const (
	// reportRows is how many tasks a report's timeline shows.
	reportRows = 300
	// minIdle is the shortest time without any attempt that is cut out of the timeline.
	minIdle = 2 * time.Second
)

// Timeline is some tasks on the run's axis of time.
type Timeline struct {
	Rows    []Row
	Length  time.Duration // of the axis
	Cuts    []string      // where idle time is left out, as percentages
	Omitted int           // tasks without a row
}

// Row is one task of a Timeline.
type Row struct {
	Ref
	Task     *swarm.Task
	Status   swarm.Status
	Doing    string // what it is doing, or why it is not
	Setbacks string // its retries and stale verdicts
	Took     time.Duration
	Bars     []Bar
}

// Bar is one attempt. X and Width are percentages.
type Bar struct{ X, Width, Outcome, Title string }

// WholeTimeline is the timeline of a report. Past reportRows, tasks in trouble come first.
func (r *Run) WholeTimeline() Timeline {
	tasks := r.Work()
	if len(tasks) > reportRows {
		tasks = slices.Clone(tasks)
		slices.SortStableFunc(tasks, func(a, b *swarm.Task) int {
			return cmp.Or(byUrgency(r.StatusOf(a), r.StatusOf(b)), cmp.Compare(b.Attempts, a.Attempts))
		})
		tasks = tasks[:reportRows]
	}
	line := r.Timeline(r.WithPrefetch(tasks))
	line.Omitted = len(r.Work()) - len(tasks)
	return line
}

// WithPrefetch puts the prefetch, if the run has one, before tasks.
func (r *Run) WithPrefetch(tasks []*swarm.Task) []*swarm.Task {
	if r.Prefetch == nil {
		return tasks
	}
	return append([]*swarm.Task{r.Prefetch}, tasks...)
}

// Timeline lays tasks out.
func (r *Run) Timeline(tasks []*swarm.Task) Timeline {
	axis := r.axis()
	line := Timeline{Length: axis.length()}
	percent := func(d time.Duration) float64 { return 100 * float64(d) / float64(max(line.Length, 1)) }
	for _, s := range axis[min(1, len(axis)):] {
		line.Cuts = append(line.Cuts, fmt.Sprintf("%.2f%%", percent(s.offset)))
	}
	for _, t := range tasks {
		row := Row{Ref: r.Ref(t), Task: t, Status: r.StatusOf(t), Doing: r.Doing(t), Setbacks: setbacks(t)}
		for _, span := range r.Spans(t) {
			const thinnest = 0.6
			took := span.Ended.Sub(span.Started)
			width := max(percent(took), thinnest)
			title := fmt.Sprintf("attempt %d, %s: %s", span.Attempt, text.Duration(took), span.Outcome)
			if span.Error != "" {
				title += " (" + text.OneLine(span.Error, 200) + ")"
			}
			row.Took += took
			row.Bars = append(row.Bars, Bar{fmt.Sprintf("%.2f%%", min(percent(axis.at(span.Started)), 100-width)), fmt.Sprintf("%.2f%%", width), span.Outcome, title})
		}
		line.Rows = append(line.Rows, row)
	}
	return line
}

// Spans is t's attempts, where one that has not ended reaches as far as is known.
func (r *Run) Spans(t *swarm.Task) []swarm.Span {
	n := len(t.History)
	if n == 0 || !t.History[n-1].Ended.IsZero() {
		return t.History
	}
	spans := slices.Clone(t.History)
	if spans[n-1].Ended = r.Updated; r.Status != swarm.Running {
		spans[n-1].Ended, spans[n-1].Outcome = t.Seen, swarm.OutcomeInterrupted
	}
	return spans
}

// Doing says what t is doing, or why it is not.
func (r *Run) Doing(t *swarm.Task) string {
	switch a := t.Activity; {
	case r.StatusOf(t) == swarm.Running && len(t.Children) == 0:
		what := map[string]string{swarm.PhaseLLM: "model", swarm.PhaseGrounding: "fetching prices", swarm.PhaseWaiting: "waiting for a limit"}[a.Phase]
		heard := "heard " + text.Duration(max(r.Now.Sub(t.Seen), 0)) + " ago"
		return text.OneLine(fmt.Sprintf("%s %s %s · %s", cmp.Or(a.Tool, what, "working"), a.Stage, text.Progress(a), heard), 200)
	case t.Status == swarm.Waiting:
		return "needs approval"
	case t.From != "":
		return "reused from " + t.From
	}
	return text.OneLine(t.Error, 160)
}

func setbacks(t *swarm.Task) string {
	var parts []string
	for _, outcome := range []string{swarm.OutcomeRetried, swarm.OutcomeStale, swarm.OutcomeInterrupted} {
		n := 0
		for _, span := range t.History {
			if span.Outcome == outcome {
				n++
			}
		}
		if n > 0 {
			parts = append(parts, fmt.Sprintf("%s ×%d", outcome, n))
		}
	}
	return strings.Join(parts, ", ")
}

// axis is the stretches of time in which some attempt was under way, end to
// end, so that a night's pause does not squeeze the work into a corner.
type axis []stretch

type stretch struct {
	from, to time.Time
	offset   time.Duration
}

func (r *Run) axis() axis {
	var spans []stretch
	for _, t := range r.WithPrefetch(r.Work()) {
		for _, span := range r.Spans(t) {
			spans = append(spans, stretch{from: span.Started, to: span.Ended})
		}
	}
	slices.SortFunc(spans, func(a, b stretch) int { return a.from.Compare(b.from) })
	var merged axis
	for _, s := range spans {
		if n := len(merged); n == 0 || s.from.Sub(merged[n-1].to) >= minIdle {
			s.offset = merged.length()
			merged = append(merged, s)
		} else if s.to.After(merged[n-1].to) {
			merged[n-1].to = s.to
		}
	}
	return merged
}

func (a axis) length() time.Duration {
	if len(a) == 0 {
		return 0
	}
	return a.at(a[len(a)-1].to)
}

func (a axis) at(t time.Time) time.Duration {
	s := a[max(sort.Search(len(a), func(i int) bool { return a[i].from.After(t) })-1, 0)]
	return s.offset + t.Sub(s.from)
}
