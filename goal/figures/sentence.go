package figures

import (
	"cmp"
	"slices"
	"strings"
)

// sentence carries what its earlier clauses have established.
type sentence struct {
	*reader
	all      clause
	clauses  []clause
	words    string
	isRow    bool
	label    clause // a row's cells without figures
	dates    []date
	spans    []span
	since    cue // set if dates are where a stretch of time begins
	lead     cue // since the last figure
	voice    cue // whose expectation the sentence has last spoken of: cOwn or cOutside
	turn     int8
	sure     bool
	previous *claim
}

func directionOf(c cue) int8 {
	switch c & (cUp | cDown) {
	case cUp:
		return 1
	case cDown:
		return -1
	}
	return 0
}

func (s *sentence) readClause(n int) {
	c := s.clauses[n]
	if s.isRow {
		if c.plain {
			for i := range c.marks {
				s.label.take(&c.marks[i])
			}
		}
		head := clause{}
		if c.cell < len(s.headings) {
			head = s.headings[c.cell]
		}
		c.dates, c.spans = slices.Concat(c.dates, head.dates, s.label.dates), slices.Concat(c.spans, head.spans, s.label.spans)
		c.symbol = cmp.Or(c.symbol, head.symbol, s.label.symbol)
		s.lead, s.turn = head.cues|s.label.cues, 0
		s.voice = cmp.Or(s.lead&cOwn, s.lead&cOutside)
		c.cues |= s.lead
	}
	if len(c.marks) > 0 && c.marks[0].cue.has(cOtherTime) && s.dates != nil && !s.isRow {
		s.reader.dates, s.dates = s.dates, nil
	}
	if len(c.dates) > 0 {
		s.dates, s.since = preciseFirst(c.dates), c.cues&cSince
	}
	if len(c.spans) > 0 || !c.plain && s.previous != nil && c.cues.has(cField|cWindow|cDay) {
		s.spans = c.spans
	}
	if len(c.marks) > 0 && c.marks[0].cue.has(cBreak) {
		s.sure = false
	}
	if c.symbol != "" {
		s.symbol, s.sure = c.symbol, true
	}
	for i := range c.marks {
		m := &c.marks[i]
		s.lead |= m.cue
		if voice := m.cue & (cOwn | cOutside); voice != 0 {
			s.voice = voice
		} else if m.cue.has(cBeat) && s.voice == 0 { // an estimate that was beaten is the market's
			s.voice = cOutside
		}
		s.turn = cmp.Or(directionOf(m.cue), s.turn)
		s.symbol = cmp.Or(m.symbol, s.symbol)
		if m.isNumber() {
			s.addClaim(n, &c, i)
			s.lead, s.turn = 0, 0
		}
	}
	if !c.plain && !s.isRow {
		s.lead, s.turn = 0, 0 // what trails a figure is that figure's
	}
}

// preciseFirst drops a year or a weekday that stands beside a closer date.
func preciseFirst(dates []date) []date {
	dates = slices.Clone(dates[:min(len(dates), maxTimes)])
	if slices.ContainsFunc(dates, func(d date) bool { return d.day > 0 }) {
		return slices.DeleteFunc(dates, func(d date) bool { return d.weekday > 0 })
	}
	return dates
}

func (s *sentence) addClaim(n int, c *clause, i int) {
	m := &c.marks[i]
	k := &claim{
		token: m.token, paragraph: s.paragraph, sentence: s.sentence, words: s.words, wide: s.all.cues | c.cues,
		cues: s.lead, spans: s.spans, symbol: s.symbol, sure: s.sure, years: s.years, inRow: s.isRow, cell: c.cell, before: s.previous,
	}
	var tail, next cue
	var turn int8
	dated := false
	for _, after := range s.trailing(c.marks[i:min(len(c.marks), i+12)]) {
		if after.isNumber() {
			if k.unit == plain { // those words lead to the next figure
				tail, turn = next, directionOf(next)
			}
			break
		}
		if dated { // "the 9% fall on July 6 reflects the dividend"
			after.cue &^= cOther
		}
		if tail |= after.cue; after.start <= m.end+len("美元 ") && (after.start > m.end || s.text[after.start] < 0x80 || after.cue.has(cAbout)) {
			next |= after.cue &^ (cTo | cFrom)
			turn = cmp.Or(turn, directionOf(after.cue))
		}
		dated = dated || after.date != date{}
		if after.span != (span{}) && len(c.spans) > 1 && k.unit != plain {
			k.spans = []span{after.span}
		}
		if after.symbol != "" && after.start <= m.end+len(" for ") && after.start > m.end+2 {
			k.symbol = after.symbol
		}
	}
	k.direction = cmp.Or(k.sign, turn, s.turn)
	if k.cues.has(cField) && k.unit == plain {
		tail &^= cField &^ next
	}
	k.cues |= tail&^(cFrom|cTo|cPropose|cAssert|cOutside) | next&cOutside
	if k.unit != plain {
		k.cues |= tail & cFrom
	}
	if k.hedge = next & cAbout; i > 0 && m.start-c.marks[i-1].end <= len(" HK$") {
		k.hedge |= c.marks[i-1].cue & (cAbout | cOver | cUnder)
	}
	if k.unit == percent && k.direction == 0 && strings.HasPrefix(s.text[k.end:], " of ") {
		k.cues |= cShare
	}
	if k.sign != 0 && !k.cues.has(cField) {
		k.cues |= cUp | cDown // its sign says which
	}
	k.proposed, k.origin = s.proposes(k, c.marks[:i], next), k.unit == plain && s.lead.has(cFrom) && !dated && (i == 0 || c.marks[i-1].date.day == 0)
	if p := s.previous; p != nil {
		p.next = k
		// In "revenue was 5B, up 4%", it is revenue that is up, and not the price.
		gap := strings.ToLower(s.text[p.end:k.start])
		if k.unit == percent && p.unit == plain && p.cues.has(cOther) && !s.isRow && len(gap) <= len("美元，同比增长约") && !containsAny(gap, "share", "stock", "price", "股") && c.symbol == "" {
			k.cues |= cOther
		}
		if k.unit == plain && k.cues.has(cCompare) && k.cues.has(cWindow) && !k.cues.has(cField) { // "averaged 4M, versus 3M for the year"
			k.cues |= p.cues & (cAverage | cVolume)
		}
	}
	switch {
	case k.unit == plain && len(c.dates) == 1 && datesOrigin(c.marks[:i]):
	case len(c.dates) > 0:
		k.dates, k.dating = s.dates, byClause
	case s.dates != nil && !s.isRow:
		k.dates, k.dating, k.cues = s.dates, bySentence, k.cues|s.since
	default:
		k.dates = s.reader.dates
		for _, later := range s.clauses[n+1 : min(len(s.clauses), n+3)] {
			if len(later.dates) > 0 && later.plain {
				k.dates = later.dates
			}
		}
	}
	s.claims, s.previous = append(s.claims, k), k
}

// trailing lists the marks after the first that may be about it. "On heavy volume" is not.
func (s *sentence) trailing(marks []mark) []mark {
	end := slices.IndexFunc(marks[1:], func(m mark) bool { return m.cue.has(cVolume) }) + 1
	if end > 0 {
		head := s.text[:marks[end].start]
		aside := max(strings.LastIndex(head[marks[0].end:], " on "), strings.LastIndex(head[marks[0].end:], " with "))
		if start := marks[0].end + aside; aside >= 0 && !strings.ContainsAny(head[start:], "0123456789") {
			return marks[1:slices.IndexFunc(marks, func(m mark) bool { return m.start > start })]
		}
	}
	return marks[1:]
}

// datesOrigin reports whether marks run "from", a date, "to", so that the date is not that of the figure after them.
func datesOrigin(marks []mark) bool {
	from := slices.IndexFunc(marks, func(m mark) bool { return m.cue.has(cFrom) })
	if from < 0 || !marks[len(marks)-1].cue.has(cTo) {
		return false
	}
	return slices.ContainsFunc(marks[from:], func(m mark) bool { return m.date != date{} }) && slices.ContainsFunc(marks[from:], func(m mark) bool { return m.isNumber() })
}

func containsAny(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

// proposes reports whether the text calls k the writer's own target or estimate. before is the
// marks of its clause that lead to it, and next the cues that directly follow it.
func (s *sentence) proposes(k *claim, before []mark, next cue) bool {
	var own cue
	for i := range before {
		own |= before[i].cue
	}
	if s.voice == cOutside || k.cues.has(cOutside) && s.voice != cOwn { // what others expect is a fact about them
		return false
	}
	if next.has(cPropose) {
		return true
	}
	if own.has(cPast) && !own.has(cPropose) { // "Against a weak forecast, sales were 94B"
		return false
	}
	if s.lead.has(cPropose) {
		// "Revenue beat our estimates at 94B" states a fact, and "beat our estimate of 90B" does not.
		return !s.lead.has(cBeat) || strings.HasSuffix(strings.TrimRight(s.text[:k.start], "$ "), " of")
	}
	if s.lead.has(cPrice | cVolume | cAverage | cLatest | cAssert | cFrom | cCompare) {
		return false
	}
	if p := s.previous; p != nil && !s.isRow {
		return p.proposed && !strings.ContainsAny(s.text[p.end:k.start], ",，\x01")
	}
	return s.heading.has(cPropose) && (!s.heading.has(cOutside) || s.heading.has(cOwn)) && !s.lead.has(cOther)
}
