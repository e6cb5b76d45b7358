package figures

import (
	"cmp"
	"slices"
	"strings"
)

// Bounds on what one trace reads of its sources in full.
const (
	smallText  = 16 << 10 // is read whole, and a longer one a line at a time
	longLine   = 1 << 10  // is read a part at a time
	maxProse   = 256 << 10
	maxEntries = 20_000
	sheetFacts = 2_000 // of a larger table, each part stands alone
)

// entry is a fact with what its source says that it is of.
type entry struct {
	value          float64
	unit           unit
	name           string // for a reader
	label          label  // of its key, or of the words before it
	owner          label  // what tells its row from the others, such as a segment
	symbol         string
	date           date
	earlier        bool // prose gives it as what another is compared with
	use            *Use
	line           *line
	row            *line  // nil in prose
	previous, next *entry // in prose
	sentence       *line  // nil outside it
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
	use              *Use
	text, start, end int // text is -1 for facts with keys, which start then counts
}

// passageOf is the part of a text that is read for the number at i.
func passageOf(text string, i int) (start, end int) {
	if len(text) <= smallText {
		return 0, len(text)
	}
	start = i / longLine * longLine
	start, end = max(0, start-longLine/4), min(len(text), start+longLine*5/4)
	if n := strings.IndexByte(text[i:end], '\n'); n >= 0 {
		end = i + n
	}
	return start + strings.LastIndexByte(text[start:i], '\n') + 1, end
}

// entry is nil for a fact that a model typed, that is no figure, or that lies beyond the bounds.
func (t *tracer) entry(u *Use, i int) *entry {
	f := &u.Source.facts[i]
	id := sheetID{use: u, text: -1, start: i / sheetFacts * sheetFacts}
	if f.row == 0 {
		id.text = int(f.text)
		id.start, id.end = passageOf(u.Source.texts[f.text], int(f.at))
	}
	s, ok := t.sheets[id]
	switch {
	case ok:
	case f.row > 0 && t.entries < maxEntries:
		s = t.readKeyed(u, id.start)
		t.sheets[id] = s
	case f.row == 0 && t.prose < maxProse:
		s = t.readPassage(u, id)
		t.sheets[id] = s
	}
	return s[[2]int32{f.text, f.at}]
}

func (t *tracer) newLine(name label) *line {
	l := &line{label: name}
	t.lines = append(t.lines, l)
	for i, term := range slices.Concat(name.measures, name.words) {
		if i >= len(name.measures) {
			term = " " + term
		}
		if list := t.byTerm[term]; len(list) < maxLines && !slices.Contains(list, l) {
			t.byTerm[term] = append(list, l)
		}
	}
	return l
}

func (t *tracer) readKeyed(u *Use, first int) sheet {
	src, s := u.Source, sheet{}
	columns, rows, dates := map[int32]*line{}, map[int32]*line{}, map[int32]date{}
	for _, f := range src.facts[first:min(len(src.facts), first+sheetFacts)] {
		if f.row == 0 || u.typed(f.value, float64(f.step)) {
			continue
		}
		key, r := src.keys[f.key], src.rows[f.row-1]
		if columns[f.key] == nil {
			columns[f.key], dates[f.key] = t.newLine(labelOf(key)), dateIn(key)
		}
		if rows[f.row] == nil {
			rows[f.row] = t.newLine(labelOf(r.owner))
			rows[f.row].across = true
		}
		e := &entry{
			value: f.signed(), unit: f.unit, name: strings.TrimSpace(r.owner + " " + key), label: columns[f.key].label, owner: rows[f.row].label,
			symbol: cmp.Or(t.symbols[strings.ToUpper(r.symbol)], r.symbol), date: cmp.Or(dates[f.key], r.date), use: u,
		}
		if e.owner.empty() {
			e.name = key
		}
		if e.label.measures == nil && (len(e.label.words) == 0 || len(e.owner.words) == 0) { // the row names the measure, and the column a period or a segment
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
	t.prose += id.end - id.start
	s := sheet{}
	var run [times + 1]*line
	var last *entry
	sentences := map[int]*line{}
	for _, k := range claimsOf(u.Source.texts[id.text][id.start:id.end], nil) {
		place := [2]int32{int32(id.text), int32(id.start + k.start)}
		if !u.Source.isProse(k.value, place) || u.typed(k.value, k.step) {
			continue
		}
		e := &entry{value: k.value, unit: k.unit, label: k.label, earlier: k.cues.has(cFrom | cPrevious | cCompare), use: u}
		if k.sign < 0 || k.unit == plain && k.cues.has(cLoss) {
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
		if e.previous = last; last != nil {
			last.next = e
		}
		last = e
		sentences[k.sentence] = cmp.Or(sentences[k.sentence], new(line))
		e.line, e.sentence, s[place] = run[k.unit].add(e), sentences[k.sentence].add(e), e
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
			if f.row > 0 || len(s.texts[f.text]) <= smallText {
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

// beside lists the entries that the source gives with e: those next to it in its line, and in prose those of its sentence.
func (e *entry) beside() []*entry {
	if e == nil || e.line == nil {
		return nil
	}
	if e.row == nil {
		return slices.DeleteFunc(slices.Concat(e.sentence.head(), []*entry{e.previous, e.next}), func(e *entry) bool { return e == nil })
	}
	if i := slices.Index(e.row.head(), e); i >= 0 && e.row.label.empty() && e.date != (date{}) {
		return e.row.entries[max(0, i-1):min(len(e.row.entries), i+2)]
	}
	if len(e.line.entries) <= 2 || e.date == (date{}) && len(e.line.entries) <= 6 {
		return e.line.entries
	}
	if e.row.label.measures != nil || !e.row.label.empty() && len(e.row.entries) <= 3 {
		return e.row.head()
	}
	return nil
}

// fitsKey reports whether e's key has no length, such as the 20 of sma_20, other than those that k's sentence gives.
func (k *claim) fitsKey(e *entry) bool {
	isNumber := func(word string) bool { return isDigit(word[0]) }
	return !slices.ContainsFunc(e.label.words, isNumber) || !slices.ContainsFunc(k.context.words, isNumber) || overlap(e.label.words, k.context.words)
}

func (e *entry) isBeside(other *entry) bool {
	return e != nil && other != nil && (e.line == other.line || e.row != nil && e.row == other.row || e.sentence != nil && e.sentence == other.sentence)
}

// isAmount reports whether e's key names something that is never a percentage.
func (e *entry) isAmount() bool {
	return e != nil && e.row != nil && e.unit == plain && e.label.measures != nil && !e.label.isRate() && !slices.Contains(e.label.words, "growth")
}
