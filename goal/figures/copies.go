package figures

import (
	"cmp"
	"slices"

	"swarm/events"
)

// A figure that an upstream answer derived from sources stays derived when it is copied without its operands.

// original is such a figure, with what its own words said of it.
type original struct {
	*claim
	events.Figure
}

// readOriginals reads the derived figures of the nearest upstream answers, and orders them by value.
func (t *tracer) readOriginals() {
	room := 4 * maxProse
	for _, u := range t.answers {
		if room -= len(u.Answer); room < 0 {
			break
		}
		text, place := narrowed(u.Answer)
		for _, k := range claimsOf(text, t.symbols) {
			i, ok := slices.BinarySearchFunc(u.Figures, place(k.start), func(f events.Figure, start int) int { return f.Start - start })
			if ok && u.Figures[i].Status == events.Derived {
				t.originals = append(t.originals, original{k, u.Figures[i]})
			}
		}
	}
	t.answers = nil
	slices.SortStableFunc(t.originals, func(a, b original) int { return cmp.Compare(a.value, b.value) })
}

// fromUpstream finds k among the originals. Its words must not name anything else, and a short figure must share one.
func (t *tracer) fromUpstream(k *claim) bool {
	const mostTried = 64
	if t.answers != nil {
		t.readOriginals()
	}
	b := k.band()
	first, _ := slices.BinarySearchFunc(t.originals, b.low, func(o original, low float64) int { return cmp.Compare(o.value, low) })
	for _, o := range t.originals[first:min(len(t.originals), first+mostTried)] {
		said, was := k.label.measures, o.topic.measures
		isNamed := k.context.shared(o.topic) != nil || k.sure && k.symbol == o.symbol
		switch {
		case !b.holds(o.value), k.unit != o.unit, k.direction*o.direction < 0, k.isQuote(), k.sure && o.symbol != "" && k.symbol != o.symbol,
			!isNamed && (k.digitCount() < 3 || k.step != o.step),
			said != nil && !overlap(said, was) && (was != nil || !overlap(said, []string{"return", "drawdown", lastPrice})),
			k.dating == byClause && o.dating == byClause && !slices.ContainsFunc(k.dates, o.isOf):
			continue
		}
		k.finding = finding{events.Derived, o.Source, o.Excerpt, point{value: o.value * float64(cmp.Or(o.sign, k.sign, 1))}}
		return true
	}
	return false
}

// isOf reports whether d may be one of k's dates.
func (k *claim) isOf(d date) bool {
	same := func(a, b int) bool { return a == b || a == 0 || b == 0 }
	return slices.ContainsFunc(k.dates, func(e date) bool { return same(d.year, e.year) && same(d.month, e.month) && same(d.day, e.day) })
}
