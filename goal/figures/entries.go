package figures

import (
	"cmp"
	"slices"
	"strings"
)

// Bounds on what one trace reads of its sources in full.
const (
	passageBytes = 2 << 10
	maxPassages  = 128
	smallSource  = 8 * passageBytes
	maxEntries   = 20_000
	sheetFacts   = 2_000 // of a larger table, each part stands alone
)

// entry is a fact with what its source says that it is of.
type entry struct {
	value   float64
	unit    unit
	name    string // for a reader
	label   label  // of its key, or of the words before it
	owner   label  // what tells its row from the others, such as a segment
	symbol  string
	date    date
	earlier bool // prose gives it as what another is compared with
	use     *Use
	line    *line
	row     *line // nil in prose
}

// line is entries that can be compared: the values of one key, one row of a table, or the figures that a sentence gives of one thing.
type line struct {
	label   label
	entries []*entry
	made    bool // by a formula
	across  bool // it is a row
}

func (l *line) add(e *entry) *line {
	l.entries = append(l.entries, e)
	return l
}

// sheet is the entries of a part of a source, by their place.
type sheet map[[2]int32]*entry

type sheetID struct {
	use        *Use
	text, part int32 // text is -1 for facts with keys
}

// entry is nil for a fact that a model typed, that is no figure, or that lies beyond the bounds.
func (t *tracer) entry(u *Use, i int) *entry {
	f := &u.Source.facts[i]
	id := sheetID{u, f.text, f.at / passageBytes}
	if f.row > 0 {
		id = sheetID{u, -1, int32(i / sheetFacts)}
	}
	s, ok := t.sheets[id]
	switch {
	case ok:
	case f.row > 0 && t.entries < maxEntries:
		s = t.readKeyed(u, int(id.part)*sheetFacts)
	case f.row == 0 && t.passages < maxPassages:
		s = t.readPassage(u, id)
	}
	t.sheets[id] = s
	return s[[2]int32{f.text, f.at}]
}

func (t *tracer) newLine(l label) *line {
	t.lines = append(t.lines, &line{label: l})
	return t.lines[len(t.lines)-1]
}

func (t *tracer) readKeyed(u *Use, first int) sheet {
	src, s := u.Source, sheet{}
	columns, rows := map[int32]*line{}, map[int32]*line{}
	for _, f := range src.facts[first:min(len(src.facts), first+sheetFacts)] {
		if f.row == 0 || u.typed(f.value, float64(f.step)) {
			continue
		}
		key, r := src.keys[f.key], src.rows[f.row-1]
		if columns[f.key] == nil {
			columns[f.key] = t.newLine(labelOf(key))
		}
		if rows[f.row] == nil {
			if rows[f.row] = (&line{label: labelOf(r.owner), across: true}); !rows[f.row].label.empty() {
				t.lines = append(t.lines, rows[f.row])
			}
		}
		e := &entry{
			value: f.signed(), unit: f.unit, name: strings.TrimSpace(r.owner + " " + key), label: columns[f.key].label, owner: rows[f.row].label,
			symbol: strings.ToUpper(r.symbol), date: cmp.Or(dateIn(key), r.date), use: u,
		}
		if e.owner.empty() {
			e.name = key
		}
		if e.label.measures == nil { // the row names the measure, and the column a period or a segment
			e.label.measures = e.owner.measures
		}
		e.line, e.row = columns[f.key].add(e), rows[f.row].add(e)
		s[[2]int32{f.text, f.at}] = e
		t.entries++
	}
	return s
}

// readPassage reads a source's prose as a result is read.
func (t *tracer) readPassage(u *Use, id sheetID) sheet {
	const margin = 300 // for the sentences at its ends
	t.passages++
	text, first := u.Source.texts[id.text], int(id.part)*passageBytes
	start, s := max(0, first-margin), sheet{}
	var run [times + 1]*line
	for _, k := range claimsOf(text[start:min(len(text), first+passageBytes+margin)], nil) {
		place := [2]int32{id.text, int32(start + k.start)}
		if int(place[1])/passageBytes != int(id.part) || !u.Source.isProse(k.value, place) || u.typed(k.value, k.step) {
			continue
		}
		e := &entry{value: k.value, unit: k.unit, label: k.label, earlier: k.cues.has(cFrom | cPrevious | cCompare), use: u}
		if k.sign < 0 {
			e.value = -e.value
		}
		if k.dating == byClause && len(k.dates) == 1 {
			e.date = k.dates[0]
		}
		if !k.carried {
			clear(run[:])
		} else if e.earlier {
			e.label = k.topic
		}
		if run[k.unit] == nil {
			if run[k.unit] = t.newLine(k.label); k.carried {
				run[k.unit].label = k.topic
			}
		}
		e.line, s[place] = run[k.unit].add(e), e
	}
	return s
}

// readSources reads the entries that a figure may follow from: those of small sources and tables, and those near a figure that was found.
func (t *tracer) readSources() {
	if t.read {
		return
	}
	t.read = true
	for _, u := range t.factual {
		s := u.Source
		if len(s.facts) > sheetFacts {
			continue
		}
		for i, f := range s.facts {
			if f.row > 0 || len(s.texts[f.text]) <= smallSource {
				t.entry(u, i)
			}
		}
	}
}

func (e *entry) point() point { return point{value: e.value, entry: e} }

func (e *entry) terms() label { return e.label.with(e.owner) }

// end is the last day of e's period, or 0.
func (e *entry) end() day {
	if e.date == (date{}) {
		return 0
	}
	_, last := e.date.bounds(0)
	return last
}

// within reports whether e's period ends in d. A fiscal period may end a few days late.
func (e *entry) within(d date) bool {
	if e.date == (date{}) || d.weekday > 0 {
		return false
	}
	first, last := d.bounds(e.date.year)
	_, end := e.date.bounds(d.year)
	return first <= end && end <= last || d.day == 0 && e.date.day > 0 && e.date.day < 8 && first <= end.add(0, -7) && end.add(0, -7) <= last
}

// mayBe reports whether d can be a name of e's period. A fiscal year or quarter need not end in the calendar's.
func (e *entry) mayBe(d date) bool {
	switch {
	case e.date == (date{}) || d.weekday > 0 || e.within(d):
		return true
	case e.date.day == 0:
		return e.date.month == 0 && (d.year == 0 || d.year == e.date.year)
	case d.months > 0:
		return d.year == 0 || d.year >= e.date.year-1 && d.year <= e.date.year+1
	}
	isYearly := !slices.ContainsFunc(e.line.entries, func(o *entry) bool { return o.date.year == e.date.year && o.date.month > e.date.month+1 })
	return d.month == 0 && (d.year == e.date.year-1 && e.date.month <= 2 || d.year == e.date.year+1 && !isYearly)
}

// misnames returns the entry that k's words point to, if they rule out e. That is e itself where the source has no better.
func (k *claim) misnames(e *entry) *entry {
	const mostRivals = 200
	said := k.label
	if k.carried && k.unit == plain && k.before.unit == plain {
		said = label{measures: k.topic.measures}
	}
	rivals := e.line.entries[:min(len(e.line.entries), mostRivals)]
	if e.row != nil {
		rivals = slices.Concat(e.row.entries[:min(len(e.row.entries), mostRivals)], rivals)
	}
	if said.measures != nil && e.label.measures != nil && !overlap(said.measures, e.label.measures) && (k.unit == plain || !said.isRate() || e.label.isRate()) {
		if i := slices.IndexFunc(rivals, func(r *entry) bool { return overlap(said.measures, r.label.measures) }); i >= 0 {
			return rivals[i]
		}
		return e
	}
	if e.row == nil {
		return nil
	}
	if k.sign < 0 && e.value > 0 && slices.ContainsFunc(e.line.head(), func(r *entry) bool { return r.value < 0 }) { // its key shows signs
		return e
	}
	own := said.shared(e.terms())
	isDated := k.dating == byClause && !k.cues.has(cFrom|cSince|cPrevious|cCompare) && !slices.ContainsFunc(k.dates, e.mayBe)
	for _, r := range rivals {
		terms := said.shared(r.terms())
		if len(terms) > len(own) && !slices.ContainsFunc(own, func(term string) bool { return !slices.Contains(terms, term) }) && (r.unit == e.unit || r.label.measures != nil && own == nil) && (own != nil || e.label.measures == nil) ||
			isDated && len(terms) == len(own) && (r.line == e.line || r.date != e.date) && slices.ContainsFunc(k.dates, r.within) {
			return r
		}
	}
	return nil
}
