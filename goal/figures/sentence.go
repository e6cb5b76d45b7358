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
	if n > 0 && !s.isRow && s.previous != nil && c.symbol == "" && len(c.marks) > 1 && labelOf(s.text[c.marks[0].end:c.marks[1].start]).words != nil {
		s.sure = false // it may begin with a company's name
	}
	if c.symbol != "" {
		s.symbol, s.sure = c.symbol, true
	}
	for i := range c.marks {
		m := &c.marks[i]
		if s.lead |= m.cue; m.cue.has(cPast) && s.voice != cOwn && !s.isRow && !s.isCopula(c.marks[:i+1]) {
			s.lead &^= cPropose // "Target reported sales of"
		}
		if voice := m.cue & (cOwn | cOutside); voice != 0 {
			s.voice = voice
		} else if m.cue.has(cBeat) && s.voice == 0 { // an estimate that was beaten is the market's
			s.voice = cOutside
		}
		s.turn = cmp.Or(directionOf(m.cue), s.turn)
		s.symbol = cmp.Or(m.symbol, s.symbol)
		isPlace := s.isRow && c.cell < len(s.isPlace) && s.isPlace[c.cell] && m.unit == plain && m.scale == 1 && !m.money
		if m.isNumber() && !isPlace {
			s.addClaim(n, &c, i)
			s.lead, s.turn = 0, 0
		}
	}
	if !c.plain && !s.isRow {
		s.lead, s.turn = 0, 0 // what trails a figure is that figure's
	}
}

// isCopula reports whether marks end as "the target was" does.
func (s *sentence) isCopula(marks []mark) bool {
	verb := marks[len(marks)-1]
	word := s.text[verb.start:verb.end]
	return (word == "was" || word == "were") && len(marks) > 1 && marks[len(marks)-2].cue.has(cPropose)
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
		token: m.token, paragraph: s.paragraph, sentence: s.sentence, words: s.words[:min(len(s.words), maxWords)], wide: s.all.cues | c.cues,
		cues: s.lead, spans: s.spans, symbol: s.symbol, sure: s.sure, years: s.years, inRow: s.isRow, cell: c.cell, before: s.previous,
		mentioned: s.all.dates, periods: s.periods, earlier: s.earlier,
	}
	if last := len(s.claims) - 1; last >= 0 && s.claims[last].paragraph == k.paragraph && !s.isRow {
		k.follows = s.claims[last]
	}
	for _, head := range s.headings {
		if s.isRow && len(k.mentioned) < maxTimes {
			k.mentioned = slices.Concat(k.mentioned, head.dates)
		}
	}
	var tail, next cue
	var turn int8
	dated := false
	for _, after := range s.trailing(c.marks[i:min(len(c.marks), i+12)]) {
		if after.isNumber() {
			if k.unit == plain { // those words lead to the next figure
				tail, turn = next, directionOf(next)
			}
			if gap := s.text[m.end:after.start]; strings.LastIndexByte(gap, '(') > strings.LastIndexByte(gap, ')') { // "1.57 (est. 1.50)"
				next &^= cPropose | cOutside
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
	k.own = c.cues
	k.direction = cmp.Or(k.sign, turn, s.turn)
	if k.cues.has(cField) && k.unit == plain {
		tail &^= cField &^ next
	}
	k.cues |= tail&^(cFrom|cTo|cPropose|cAssert|cOutside) | next&cOutside
	if k.own &= k.cues; k.unit != plain {
		k.cues |= tail & cFrom
	}
	if k.hedge = next & cAbout; i > 0 && m.start-c.marks[i-1].end <= len(" HK$") {
		k.hedge |= c.marks[i-1].cue & (cAbout | cOver | cUnder)
	}
	if word := wordAfter(s.text, k.end+1); word == "more" || word == "less" || word == "fewer" {
		k.cues, k.direction = k.cues|cCompare, int8(2*btoi(word == "more")-1)
	}
	if k.unit == percent && k.direction == 0 && strings.HasPrefix(s.text[k.end:], " of ") {
		k.cues |= cShare
	}
	if k.unit == plain && k.cues.has(cPerShare) {
		k.cues |= cShare
	}
	if k.sign != 0 && !k.cues.has(cField) {
		k.cues |= cUp | cDown // its sign says which
	}
	k.proposed, k.origin = s.proposes(k, c.marks[:i], next), k.unit == plain && s.lead.has(cFrom) && !dated && (i == 0 || c.marks[i-1].date.day == 0)
	if s.previous != nil {
		s.carryOver(s.previous, k, c)
	}
	if side := k.own & (cHigh | cLow); k.unit == plain && (side == cHigh || side == cLow) { // an "intraday high" is no low
		k.cues &^= cRange
	}
	s.date(k, n, c, i)
	s.claims, s.previous = append(s.claims, k), k
}

// carryOver gives k what it leaves to be understood from p, the figure before it.
func (s *sentence) carryOver(p, k *claim, c *clause) {
	p.next = k
	// In "revenue was 5B, up 4%", it is revenue that is up, and not the price.
	gap := strings.ToLower(s.text[p.end:k.start])
	if k.unit == percent && p.unit == plain && p.cues.has(cOther) && !s.isRow && len(gap) <= len("美元，同比增长约") && !containsAny(gap, "share", "stock", "price", "股") && c.symbol == "" {
		k.cues |= cOther
	}
	if k.unit == percent && p.unit == percent && p.cues.has(cMove) && !p.cues.has(cTo) && !s.isRow && !k.own.has(cAssert|cShare|cTo|cFrom) && len(gap) <= 24 { // "A rose 9% and B 15%"
		k.cues |= cChange | p.cues&(cWindow|cSince)
	}
	link := strings.Trim(gap, " $")
	isLinked := link == "/" || link == "and" || link == "和" || p.cues.has(cRange) && len(link) <= len("to ") && !strings.ContainsAny(link, ",(|\x01")
	if isLinked && k.unit == p.unit && !s.isRow {
		k.cues |= p.cues &^ (cFrom | cTo | cPropose) // the two ends of a range, or a list
		k.spans = p.spans
	}
	if k.unit == plain && k.cues.has(cCompare) && k.cues.has(cWindow) && !k.cues.has(cField) { // "averaged 4M, versus 3M for the year"
		k.cues |= p.cues & (cAverage | cVolume)
	}
}

// date finds the dates of k, which is the ith mark of c, the nth clause.
func (s *sentence) date(k *claim, n int, c *clause, i int) {
	switch {
	case k.unit == plain && len(c.dates) == 1 && datesOrigin(c.marks[:i]):
	case len(c.dates) > 0:
		k.dates, k.dating = s.dates, byClause
		first := slices.IndexFunc(c.marks, func(m mark) bool { return m.date != date{} })
		if count := figuresIn(c.marks); count == len(c.dates) && count > 1 && count == len(s.dates) && alternates(c.marks) { // "5% in March to 9% in June"
			k.dates = s.dates[figuresIn(c.marks[:i]):][:1]
		} else if first > i && figuresIn(c.marks[first:]) > 0 {
			k.dates = k.mentioned // the date may be the next figure's
		} else if first > i && k.unit == plain && figuresIn(c.marks[i+1:first]) > 0 {
			k.dating = loosely
		}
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
}

func figuresIn(marks []mark) (n int) {
	for i := range marks {
		if marks[i].isNumber() {
			n++
		}
	}
	return n
}

// alternates reports whether dates and figures of one unit take turns.
func alternates(marks []mark) bool {
	var last, figure *mark
	for i := range marks {
		m := &marks[i]
		if !m.isNumber() && m.date == (date{}) {
			continue
		}
		if last != nil && last.isNumber() == m.isNumber() || m.isNumber() && figure != nil && figure.unit != m.unit {
			return false
		}
		if last = m; m.isNumber() {
			figure = m
		}
	}
	return true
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
	return slices.ContainsFunc(marks[from:], func(m mark) bool { return m.date != date{} }) && slices.ContainsFunc(marks[from:], func(m mark) bool { return m.isNumber() && m.unit == plain })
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
	isMoved := len(before) > 0 && before[len(before)-1].cue.has(cPast) && before[len(before)-1].cue.has(cUp|cDown) // "the entry lost 13%"
	if s.lead.has(cPropose) && !isMoved {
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
