package live

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rivo/uniseg"

	"swarm/cmd/swarm/text"
	"swarm/swarm"
)

// Colours, as SGR parameters.
const (
	bold   = "1"
	dim    = "2"
	red    = "31"
	green  = "32"
	yellow = "33"
	cyan   = "36"
)

// look is how a state is shown, and how much it deserves a row when rows are short.
type look struct {
	mark, colour string
	urgency      int
}

var looks = map[swarm.Status]look{
	swarm.Waiting:   {"?", yellow, 5},
	swarm.Failed:    {"✗", red, 4},
	swarm.Running:   {"●", cyan, 3},
	swarm.Pending:   {"·", dim, 2},
	swarm.Completed: {"✓", green, 1},
	swarm.Blocked:   {"-", red, 0},
	swarm.Skipped:   {"-", dim, 0},
	swarm.Cancelled: {"-", yellow, 0},
}

var statusOrder = []swarm.Status{swarm.Running, swarm.Waiting, swarm.Pending, swarm.Completed, swarm.Failed, swarm.Blocked, swarm.Skipped, swarm.Cancelled}

// screen is what a frame is drawn for.
type screen struct {
	width, height int
	colour        bool
	now           time.Time
}

func (sc screen) paint(colour, s string) string {
	if !sc.colour || colour == "" {
		return s
	}
	return "\x1b[" + colour + "m" + s + "\x1b[0m"
}

// fit makes s inert and exactly width cells wide.
func fit(s string, width int) string {
	if width <= 0 {
		return ""
	}
	s = text.OneLine(s, 4*width)
	if used := uniseg.StringWidth(s); used <= width {
		return s + strings.Repeat(" ", width-used)
	}
	used, end := 0, 0
	for g := uniseg.NewGraphemes(s); g.Next() && used+g.Width() < width; used += g.Width() {
		_, end = g.Positions()
	}
	return s[:end] + "…" + strings.Repeat(" ", width-used-1)
}

func (sc screen) line(colour, s string) string {
	return sc.paint(colour, strings.TrimRight(fit(s, sc.width), " "))
}

// frame draws a run in at most height lines of at most width cells.
func (sc screen) frame(s *swarm.State) []string {
	var tasks []*swarm.Task
	if s.Prefetch != nil && s.Prefetch.Status != swarm.Completed {
		tasks = append(tasks, s.Prefetch)
	}
	counts := map[swarm.Status]int{}
	for t := range s.Tasks() {
		if tasks = append(tasks, t); len(t.Children) == 0 {
			counts[t.Status]++
		}
	}
	var tally []string
	for _, status := range statusOrder {
		if counts[status] > 0 {
			tally = append(tally, fmt.Sprint(counts[status], " ", status))
		}
	}
	elapsed := s.Active
	if s.Status == swarm.Running {
		elapsed += min(max(sc.now.Sub(s.Updated), 0), s.Timing.Threshold)
	}
	lines := []string{
		sc.line(bold, fmt.Sprintf("%s · %s · %s", text.OneLine(s.Plan.File.Name, 30), text.Duration(elapsed), text.Usage(s.Usage))),
		sc.line("", strings.Join(tally, ", ")),
	}
	if g := s.Goal; g != nil {
		covered, required := g.Coverage()
		lines = append(lines, sc.line("", fmt.Sprintf("goal %s, %d of %d criteria covered: %s", g.Status, covered, required, g.Objective)))
	}
	lines = append(lines, sc.table(s, tasks, sc.height-len(lines))...)
	return lines[:min(len(lines), max(sc.height, 0))]
}

func (sc screen) table(s *swarm.State, tasks []*swarm.Task, room int) []string {
	shown := tasks
	if len(tasks) > room-1 {
		shown = mostUrgent(tasks, max(room-2, 0))
	}
	idWidth := len("TASK")
	for _, t := range shown {
		idWidth = max(idWidth, min(uniseg.StringWidth(t.ID), sc.width/4))
	}
	// Narrow terminals lose the figures before they lose what a task is doing.
	columns := func(id, state, beat, tokens, cost string) string {
		if sc.width < 70 {
			return fit(id, idWidth) + " " + fit(state, 9) + " "
		}
		return fmt.Sprintf("%s %s %4s %6s %7s  ", fit(id, idWidth), fit(state, 9), beat, tokens, cost)
	}
	head := "  " + columns("TASK", "STATE", "BEAT", "TOKENS", "COST")
	rest := sc.width - uniseg.StringWidth(head)
	if rest < 0 {
		return nil
	}
	lines := []string{sc.paint(dim, head)}
	for _, t := range shown {
		l, beat := looks[t.Status], ""
		if t.Status == swarm.Running && len(t.Children) == 0 {
			age := max(sc.now.Sub(t.Seen), 0)
			if beat = fmt.Sprintf("%ds", min(int(age.Seconds()), 999)); age > 2*s.Timing.Interval {
				l.colour = yellow
			}
		}
		lines = append(lines, sc.paint(l.colour, l.mark)+" "+columns(strings.TrimPrefix(t.ID, "_"), string(t.Status), beat, tokens(t.Usage.Tokens()), text.Cost(t.Usage))+
			sc.paint(dim, strings.TrimRight(fit(doing(t, rest), rest), " ")))
	}
	if hidden := len(tasks) - len(shown); hidden > 0 {
		lines = append(lines, sc.line(dim, fmt.Sprintf("… and %d more; swarm status lists all", hidden)))
	}
	return lines
}

// urgencyOf lets the file's own tasks outrank the items and rounds that need no attention.
func urgencyOf(t *swarm.Task) int {
	if t.Parent != nil && looks[t.Status].urgency < looks[swarm.Running].urgency {
		return -1
	}
	return looks[t.Status].urgency
}

// mostUrgent keeps n tasks, in their order.
func mostUrgent(tasks []*swarm.Task, n int) []*swarm.Task {
	byUrgency := map[int]int{}
	for _, t := range tasks {
		byUrgency[urgencyOf(t)]++
	}
	for urgency := looks[swarm.Waiting].urgency; urgency >= -1; urgency-- {
		share := n
		if urgency == looks[swarm.Failed].urgency { // many failures must not hide the work that goes on
			share = max(n/3, n-byUrgency[looks[swarm.Running].urgency])
		}
		byUrgency[urgency] = min(byUrgency[urgency], share)
		n -= byUrgency[urgency]
	}
	return slices.DeleteFunc(slices.Clone(tasks), func(t *swarm.Task) bool {
		byUrgency[urgencyOf(t)]--
		return byUrgency[urgencyOf(t)] < 0
	})
}

func tokens(n int64) string {
	switch {
	case n == 0:
		return ""
	case n < 100_000:
		return fmt.Sprint(n)
	case n < 10_000_000:
		return fmt.Sprintf("%dk", n/1000)
	}
	return fmt.Sprintf("%dM", n/1_000_000)
}

// doing keeps the end of a streamed line in view, since that is what moves.
func doing(t *swarm.Task, width int) string {
	if len(t.Children) > 0 && t.Error == "" {
		return group(t)
	}
	if t.Status != swarm.Running {
		return text.WithItem(t, text.Detail(t))
	}
	what := cmp.Or(strings.TrimSpace(text.Detail(t)), swarm.PhaseLLM)
	if t.Attempts > 1 {
		what = fmt.Sprintf("try %d, %s", t.Attempts, what)
	}
	what = text.WithItem(t, what)
	line := []rune(text.OneLine(t.Line, len(t.Line)+1))
	if len(line) == 0 {
		return what
	}
	for len(line) > 1 && uniseg.StringWidth(string(line)) > width-uniseg.StringWidth(what)-2 {
		line = append([]rune("…"), line[2:]...)
	}
	return what + ": " + string(line)
}

func group(t *swarm.Task) string {
	if t.IsLooped() {
		return fmt.Sprint("round ", len(t.Children))
	}
	done, failed := 0, 0
	for _, item := range t.Children {
		switch item.Status {
		case swarm.Completed:
			done++
		case swarm.Failed:
			failed++
		}
	}
	return strings.TrimSuffix(fmt.Sprintf("%d of %d items, %d failed", done, len(t.Children), failed), ", 0 failed")
}
