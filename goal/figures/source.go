package figures

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// Source is the numbers of one text, ready to be searched. It never changes.
type Source struct {
	series []*series
	facts  []fact
	order  []uint64 // each fact's value as a float32, then its index; sorted
	texts  []string // what facts point into
	keys   []string
	keyIDs map[string]int32
	rows   []row
}

// row is what the facts of one object, or one line of a table, have in common.
type row struct {
	owner, symbol string
	date          date
}

// fact is a number that is no part of a price bar.
type fact struct {
	value           float64 // never negative
	step            float32
	text, at        int32
	key, row        int32 // row counts from 1, and is 0 in prose
	unit            unit
	negative, money bool
}

// Index reads a source: JSON, tables, prose, or a mix of them. Rows with a date
// and a close become price series, and every other number a fact.
func Index(text string) *Source {
	s := &Source{keyIDs: map[string]int32{}}
	text, _ = narrowed(text)
	s.readText(strings.TrimPrefix(text, "\ufeff"))
	s.series = slices.DeleteFunc(s.series, s.dissolves)
	s.order = make([]uint64, len(s.facts))
	for i, f := range s.facts {
		s.order[i] = orderOf(f.value) | uint64(i)
	}
	slices.Sort(s.order)
	return s
}

func orderOf(value float64) uint64 { return uint64(math.Float32bits(float32(max(value, 0)))) << 32 }

// between lists the facts from about low to about high, as entries of order.
func (s *Source) between(low, high float64) []uint64 {
	first, _ := slices.BinarySearch(s.order, orderOf(low))
	last, limit := first, orderOf(high)|math.MaxUint32
	if first < len(s.order) && s.order[first] <= limit {
		n, _ := slices.BinarySearch(s.order[first:], limit)
		last += n
	}
	return s.order[first:last]
}

func (s *Source) fact(entry uint64) *fact { return &s.facts[uint32(entry)] }

func (f *fact) signed() float64 {
	if f.negative {
		return -f.value
	}
	return f.value
}

// isProse reports whether a fact without a key has this value at place.
func (s *Source) isProse(value float64, place [2]int32) bool {
	const mostTried = 200
	same := s.between(value, value)
	return slices.ContainsFunc(same[:min(len(same), mostTried)], func(entry uint64) bool {
		f := s.fact(entry)
		return f.row == 0 && place == [2]int32{f.text, f.at}
	})
}

// place is a text that facts can point into.
type place struct {
	*Source
	text string
	id   int32
}

func (s *Source) placeOf(text string) place {
	s.texts = append(s.texts, text)
	return place{s, text, int32(len(s.texts) - 1)}
}

func (p place) add(n *number, at int) {
	p.facts = append(p.facts, fact{n.value, float32(n.step), p.id, int32(at), 0, 0, n.unit, n.sign < 0, n.money})
}

// addAll adds the numbers of a stretch of prose.
func (p place) addAll(start, end int) {
	for t := range scan(p.text[start:end]) {
		if t.isNumber() {
			p.add(&t.number, start+t.start)
		}
	}
}

// dissolves puts a series in order. One with several rows a day is no series of daily bars, and turns into facts.
func (s *Source) dissolves(rows *series) bool {
	slices.SortFunc(rows.bars, func(a, b bar) int { return cmp.Compare(a.day, b.day) })
	daily := true
	for i := 1; i < len(rows.bars); i++ {
		daily = daily && rows.bars[i].day != rows.bars[i-1].day
	}
	if daily {
		return false
	}
	for _, b := range rows.bars {
		for _, v := range b.values {
			if v != 0 {
				s.facts = append(s.facts, fact{value: math.Abs(v), text: rows.text, at: b.at, negative: v < 0})
			}
		}
	}
	return true
}

// around is the text near a fact, on one line.
func (s *Source) around(f *fact, before, after int) string {
	text := s.texts[f.text]
	start, end := max(0, int(f.at)-before), min(len(text), int(f.at)+after)
	return oneLine(text[start:end])
}

// oneLine takes a piece that may begin or end inside a character.
func oneLine(piece string) string {
	return strings.Join(strings.Fields(strings.ToValidUTF8(piece, "")), " ")
}

// excerpt is what a reader is shown of a fact's place. Of JSON that is whole fields, without their quotes.
func (s *Source) excerpt(f *fact) string {
	text := s.texts[f.text]
	before, after := text[max(0, int(f.at)-90):f.at], text[f.at:min(len(text), int(f.at)+60)]
	end := strings.IndexAny(after, `"}`)
	if end < 0 || !strings.HasSuffix(strings.TrimRight(before, " -"), `":`) {
		return s.around(f, 60, 40)
	}
	// The fields before it in the same object often say what it is a figure of.
	if start := strings.LastIndexAny(before, "{}[]"); start >= 0 {
		before = before[start+1:]
	} else if start := strings.Index(before, `,"`); start >= 0 {
		before = before[start+1:]
	}
	plain := strings.NewReplacer(`":`, ": ", `,"`, ", ", `"`, "").Replace(before + strings.TrimRight(after[:end], ", \t\r\n"))
	return oneLine(plain)
}
