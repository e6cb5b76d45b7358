package figures

import (
	"cmp"
	"slices"
	"strings"
)

// maxTimes bounds the dates and spans that one figure may refer to.
const maxTimes = 4

// maxWords bounds the bytes of a sentence that each of its figures is compared with.
const maxWords = 1000

// claim is a figure with what the text says about it.
type claim struct {
	token
	paragraph, sentence int
	words               string // its sentence

	cues      cue // of the words since the last figure, and of those that trail it
	wide      cue // of its whole sentence
	own       cue // of its clause
	earlier   cue // of the sentence before
	direction int8
	proposed  bool
	origin    bool // it is where a change began, on a day that is not named
	hedge     cue

	dates     []date
	mentioned []date // by its sentence
	periods   []date // the last few that the text has named
	dating    dating
	years     [2]int // the last two that the text has named
	inRow     bool   // of a table
	spans     []span
	symbol    string
	sure      bool // the sentence itself ties it to symbol

	label    label    // of its own words
	topic    label    // with that of the figure before, if those name no measure
	context  label    // of its whole sentence
	carried  bool     // it has no words of its own, and is of the same thing as the figure before
	level    []string // the measures that it may be the level of
	isDatum  bool     // a source has one of those
	guessed  bool     // it is a variant, with a scale or a unit that the text does not give
	unscaled bool     // what was guessed is its scale
	cell     int      // from 1, in a table

	place        int    // among the figures of its sentence
	before, next *claim // in its sentence
	follows      *claim // in its paragraph

	finding
}

// dating is how closely a figure is tied to its dates.
type dating uint8

const (
	loosely    dating = iota // by an earlier sentence, a later clause, or not at all
	bySentence               // by an earlier clause
	byClause
)

// clause sums up the marks between two edges.
type clause struct {
	marks  []mark
	cues   cue
	dates  []date
	spans  []span
	symbol string
	cell   int  // from 1, in a table
	plain  bool // it has no figure
}

func (c *clause) take(m *mark) {
	c.cues |= m.cue
	c.plain = c.plain && !m.isNumber()
	c.symbol = cmp.Or(c.symbol, m.symbol)
	if m.date != (date{}) && len(c.dates) < maxTimes {
		c.dates = append(c.dates, m.date)
	}
	if m.span != (span{}) && len(c.spans) < maxTimes {
		c.spans = append(c.spans, m.span)
	}
}

// reader carries what earlier sentences have established.
type reader struct {
	text                string
	claims              []*claim
	paragraph, sentence int
	symbol              string
	dates               []date
	periods             []date
	month               date // the latest that was named, for a day without one
	years               [2]int
	headings            []clause // of the table that is being read, by cell
	titles              []label  // of the same
	isPlace             []bool   // whether each holds lines, pages or ids
	topic               label    // of the last figure
	earlier             cue      // of the last sentence
	heading             cue      // of the line that introduces what follows
}

func claimsOf(text string, symbols map[string]string) []*claim {
	r := &reader{text: asProse(text)}
	marks := marksOf(r.text, symbols)
	shareUnits(r.text, marks)
	first, start := 0, 0
	for i := range marks {
		m := &marks[i]
		if m.date.day > 0 && m.date.month == 0 {
			m.date.year, m.date.month = r.month.year, r.month.month
		} else if m.date.month > 0 && m.date.months == 0 {
			r.month = m.date
		}
		if m.date != (date{}) {
			r.periods = append(r.periods[max(0, len(r.periods)-maxTimes):], m.date)
			if m.date.day == 0 && slices.Contains([]string{"in", "during", "mid", "early", "late"}, strings.ToLower(wordBefore(r.text, m.start-1))) {
				m.cue |= cSometime
			}
		}
		if year := m.date.year; year > 0 && year != r.years[0] {
			r.years = [2]int{year, r.years[0]}
		}
		if m.edge < sentenceEnd {
			continue
		}
		r.readSentence(marks[first:i], min(start, m.start), m.start)
		first, start = i+1, m.end
		if m.edge == paragraphEnd {
			r.paragraph++
			r.dates, r.headings, r.titles, r.isPlace, r.earlier = nil, nil, nil, nil, 0
		}
	}
	return r.claims
}

// shareUnits gives the 5 of "5-7%" and the 1.2 of "1.2 to 1.5 billion" the unit of the range's end.
func shareUnits(text string, marks []mark) {
	var before *mark
	for i := range marks {
		m := &marks[i]
		if !m.isNumber() {
			continue
		}
		if before != nil && before.unit == plain && before.scale == 1 && m.start-before.end < 8 && (m.unit == plain || !before.money) {
			link, ratio := strings.Trim(text[before.end:m.start], " $"), before.value*m.scale/m.value
			if (slices.Contains([]string{"-", "–", "~", "to", "至", "到"}, link) || (link == "and" || link == "和") && m.unit != plain && before.value < 1000) && ratio > 0.1 && ratio < 3 {
				before.rescale(m.scale, m.unit)
			}
		}
		before = m
	}
}

func clausesOf(marks []mark) []clause {
	var clauses []clause
	c, first := clause{plain: true}, 0
	const longest = 200 // marks; each figure looks through those of its clause
	for i := range marks {
		m := &marks[i]
		// "between 1 and 2" and "before June" are no new clause.
		joins := m.cue.has(cBreak) && (c.cues.has(cRange) && m.cue == cBreak || i+1 < len(marks) && marks[i+1].date != date{} && marks[i+1].start == m.end+1 && c.plain)
		if m.edge != 0 || m.cue.has(cBreak) && !joins || i-first >= longest {
			c.marks = marks[first:i]
			clauses = append(clauses, c)
			c, first = clause{plain: true, cell: c.cell}, i
			if m.edge == cellEnd {
				c.cell++
			}
		}
		c.take(m)
	}
	c.marks = marks[first:]
	return append(clauses, c)
}

func (r *reader) readSentence(marks []mark, start, end int) {
	words := r.text[start:end]
	if strings.TrimSpace(words) == "" {
		return
	}
	r.sentence++
	clauses, all := clausesOf(marks), clause{plain: true}
	for i := range marks {
		all.take(&marks[i])
	}
	isRow := clauses[len(clauses)-1].cell > 1
	switch line := strings.Trim(words, " *\r\n"); {
	case isRow && r.headings == nil && all.plain:
		r.headings = make([]clause, clauses[len(clauses)-1].cell+1)
		for _, c := range clauses {
			for i := range c.marks {
				r.headings[c.cell].take(&c.marks[i])
			}
		}
		r.titles, r.isPlace = nil, nil
		for title := range strings.SplitSeq(words, "|") {
			r.titles, r.isPlace = append(r.titles, labelOf(title)), append(r.isPlace, references().column.MatchString(title))
		}
		return
	case all.plain && (strings.HasPrefix(line, "#") || strings.HasSuffix(line, ":") || strings.HasSuffix(line, "：")):
		r.heading = all.cues
	case !isRow && !hasAnyPrefix(strings.TrimSpace(words), "- ", "* ", "• ") && !isDigit(at(line, 0)) && !all.plain:
		r.heading = 0
	}
	s := sentence{reader: r, all: all, clauses: clauses, words: words, isRow: isRow}
	first := len(r.claims)
	for i := range clauses {
		s.readClause(i)
	}
	s.name(r.claims[first:], start)
	r.earlier = all.cues
	if s.dates != nil && !isRow {
		r.dates = s.dates
	}
}

// answer reads a figure that says nothing of itself as the end of the question's sentence, if just one names a field or a measure.
func (k *claim) answer(question string, symbols map[string]string) {
	const longest = 2000
	if k.cues.has(cField|cMove) || k.proposed || !k.label.empty() || k.dates != nil || len(question) > longest {
		return
	}
	var asked []*claim
	start := 0
	for _, m := range marksOf(question, symbols) {
		if m.edge < sentenceEnd {
			continue
		}
		words := strings.NewReplacer(",", " ", "，", " ", "\n", " ").Replace(question[min(start, m.start):m.start])
		if all := claimsOf(words+" $0.5", symbols); len(all) == 1 && (all[0].cues.has(cField) || all[0].label.measures != nil) {
			asked = append(asked, all[0])
		}
		start = m.end
	}
	if len(asked) != 1 {
		return
	}
	whole := *asked[0]
	if whole.token, whole.hedge = k.token, k.hedge; !whole.cues.has(cField) && slices.Contains(whole.label.measures, lastPrice) {
		whole.cues |= cClose
	}
	if k.symbol != "" {
		whole.symbol, whole.sure = k.symbol, k.sure
	}
	*k = whole
}
