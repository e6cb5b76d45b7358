package figures

import (
	"fmt"
	"slices"
	"strings"
)

// A report seldom prints what a margin or a growth rate was worked out from. Its
// words say what it is of, and this file works it out again from the lines so named.

// Bounds on the work for one figure.
const (
	maxLines  = 12
	maxLength = 200 // of a line
)

type measuredID struct {
	name  string
	depth int // of formulas within formulas
}

// measured lists the lines that hold a measure, and those that its formulas give.
func (t *tracer) measured(name string, depth int) []*line {
	id := measuredID{name, depth}
	found, ok := t.byMeasure[id]
	if ok {
		return found
	}
	found = slices.Clone(t.byTerm[name])
	if name == lastPrice {
		found = append(t.closes(), found...)
	}
	m := vocabulary().measures[name]
	for formula := range strings.SplitSeq(m.formulas, ",") {
		parts := strings.Fields(formula)
		if len(parts) == 0 || depth == 0 {
			break
		}
		first, second := t.operandLines(parts[0], depth-1), t.operandLines(parts[2], depth-1)
		if isStock := func(name string) bool {
			return slices.Contains([]string{lastPrice, "market_cap", "equity", "assets", "net_debt"}, name)
		}; isStock(parts[0]) != isStock(parts[2]) {
			first, second = withYears(first), withYears(second)
		}
		for _, a := range first {
			for _, b := range second {
				if l := t.join(a, parts[1][0], b); l != nil && len(found) < 2*maxLines {
					found = append(found, &line{label: label{measures: []string{name}}, entries: l.entries, made: true})
				}
			}
		}
	}
	t.byMeasure[id] = found
	return found
}

// operandLines leaves out what a formula gives where a source has the measure itself.
func (t *tracer) operandLines(name string, depth int) []*line {
	if found := t.measured(name, 0); len(found) > 0 {
		return found
	}
	return t.measured(name, depth)
}

// withYears adds to each line of quarters one of the sums of four.
func withYears(lines []*line) []*line {
	found := slices.Clone(lines)
	for _, l := range lines {
		years := &line{label: l.label, made: true}
		for _, e := range l.head() {
			total, count := *e, 1
			for _, b := range l.head() {
				if months := b.monthsTo(e); e.date.year > 0 && months > 0 && months <= 9 && months%3 == 0 && b.end() < e.end().add(0, -80) {
					total.value, count = total.value+b.value, count+1
				}
			}
			if total.name, total.line = "four quarters of "+e.name, years; count == 4 && len(l.entries) < maxLength {
				years.add(&total)
			}
		}
		if years.entries != nil {
			found = append(found, years)
		}
	}
	return found
}

// closes has the last close of each symbol that the text may be about, which goes with any period.
func (t *tracer) closes() (found []*line) {
	for _, h := range t.about(&claim{}, nil)[0] {
		if p := h.point(h.last(), closing); len(found) < maxLines && (len(t.named) == 0 || slices.Contains(t.named, h)) {
			found = append(found, new(line).add(&entry{value: p.value, name: p.name(), use: h.parts[0].use}))
		}
	}
	return found
}

type joint struct {
	a, b *line
	op   byte
}

// join works out "a op b" for each period that both have. It is nil if there is none.
func (t *tracer) join(a *line, op byte, b *line) *line {
	l, ok := t.joints[joint{a, b, op}]
	if ok || a == b {
		return l
	}
	l = &line{made: true}
	t.work += len(a.head()) * len(b.head()) / 8
	for i, x := range a.head() {
		for j, y := range b.head() {
			if !together(x, i, y, j) || x.unit != y.unit || x.value == 0 || y.value == 0 || len(l.entries) >= maxLength {
				continue
			}
			value := map[byte]float64{'+': x.value + y.value, '-': x.value - y.value, '*': x.value * y.value, '/': x.value / y.value}[op]
			e := *x
			if x.line == nil {
				e = *y
			}
			e.value, e.name, e.line, e.row = value, fmt.Sprintf("%s %c %s", x.point(), op, y.point()), l, nil
			if op == '/' {
				e.unit = times
			}
			l.add(&e)
		}
	}
	if l.entries == nil {
		l = nil
	}
	t.joints[joint{a, b, op}] = l
	return l
}

func (l *line) head() []*entry {
	if l == nil {
		return nil
	}
	return l.entries[:min(len(l.entries), maxLength)]
}

// together reports whether x and y, the ith and the jth of their lines, are of the same period and owner.
func together(x *entry, i int, y *entry, j int) bool {
	switch {
	case x.line == nil || y.line == nil: // a close
		return true
	case x.row != nil && y.row != nil && x.use == y.use:
		return x.row == y.row || x.line == y.line && x.date == y.date
	case x.date != date{} && y.date != date{}:
		return x.date == y.date && (x.symbol == y.symbol || x.symbol == "" || y.symbol == "") && (x.use == y.use || slices.Equal(x.owner.words, y.owner.words))
	}
	return x.use == y.use && i == j
}

// linesOf lists the lines that l names: those of its measures, or else those that have most of its words.
func (t *tracer) linesOf(l label) []*line {
	var found []*line
	for _, name := range l.measures {
		found = append(found, t.measured(name, 2)...)
	}
	for _, word := range l.words {
		found = append(found, t.byTerm[" "+word]...)
	}
	return distinct(found)
}

func distinct(lines []*line) (found []*line) {
	for _, l := range lines {
		if l != nil && !slices.Contains(found, l) && len(found) < 2*maxLines {
			found = append(found, l)
		}
	}
	return found
}

// subjects lists the lines that k may be a level or a change of, with the ratios between them.
func (t *tracer) subjects(k *claim, near []*claim) []*line {
	own, others := t.linesOf(k.topic), t.linesOf(k.context)
	if k.label.measures == nil || len(own) == 0 {
		own = append(own, t.linesOf(k.label)...)
	}
	if p := k.before; p != nil && p.point.entry != nil && (k.label.measures == nil || !k.cues.has(cMove)) {
		own = append(own, p.point.entry.line)
	}
	if k.next != nil && k.next.point.entry != nil && k.next.label.measures == nil {
		own = append(own, k.next.point.entry.line)
	}
	own = distinct(own)
	if k.level != nil && !slices.Contains(k.level, "other_margin") {
		return t.linesOf(label{measures: k.level})
	}
	isLevel := !k.cues.has(cMove) || k.cues.has(cTo|cFrom|cShare)
	if k.unit == plain && (k.scale > 1 || !k.cues.has(cShare)) || k.unit == percent && !isLevel {
		return own
	}
	for _, a := range near {
		if a.point.entry != nil {
			others = append(others, a.point.entry.line)
		}
	}
	if k.cues.has(cShare) {
		others = append(others, t.measured(revenue, 0)...)
	}
	found := own
	for _, a := range own {
		for _, b := range distinct(others) {
			if a.entries[0].unit == plain {
				found = append(found, t.join(a, '/', b))
			}
		}
	}
	return distinct(found)
}
