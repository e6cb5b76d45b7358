package figures

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"swarm/events"
)

// tableScales are the units that a table or a calculation may leave out of its numbers.
var tableScales = [...]float64{1e3, 1e4, 1e6, 1e8, 1e9}

// reading is one way in which a source may have written a figure.
type reading struct {
	band
	factor float64 // from the source's number to the figure's
	bare   bool    // the source's number must have no unit
}

func (k *claim) readings() []reading {
	b := k.band()
	found := []reading{{b, 1, false}}
	switch {
	case k.unit == percent || k.unit == points || k.cues.has(cPercent):
		found = append(found, reading{b.times(0.01), 100, true})
	case k.scale > 1 && k.digitCount() >= 3: // from a table in thousands or millions
		for _, scale := range tableScales {
			if scale == k.scale || scale < k.scale && (scale == 1e3 || scale == 1e6) {
				found = append(found, reading{b.times(1 / scale), scale, true})
			}
		}
	case k.scale == 1 && k.unit == plain && k.digitCount() >= 5: // for such a table
		found = append(found, reading{b.times(1e6), 1e-6, true})
	}
	return found
}

func (k *claim) fits(f *fact, r reading) bool {
	isRate := func(u unit) bool { return u == percent || u == points }
	switch {
	case !r.holds(f.value), r.bare && f.unit != plain:
		return false
	case f.row == 0 && f.unit == plain && f.step == 1 && f.value <= 31 && r.factor == 1 && (k.step < 1 || k.unit != plain): // a count
		return false
	case isRate(k.unit) && f.unit == plain && r.factor == 100 && (f.step >= 1 || f.money):
		return false
	case isRate(f.unit) && (k.money || k.unit == times || k.scale > 1), f.unit == times && isRate(k.unit):
		return false
	}
	return !f.negative || k.sign <= 0 && (k.direction <= 0 || k.unit == plain || k.cues.has(cDrawdown))
}

// inFacts looks k up among the numbers that are no bars. In a crowded source,
// or where bars contradict it, the words or the date around the match must agree too.
func (t *tracer) inFacts(k *claim, contradicted bool) bool {
	const mostTried = 64
	for _, r := range k.readings() {
		for _, u := range t.factual {
			matches := u.Source.between(r.low, r.high)
			if len(matches) == 0 {
				continue
			}
			doubted := contradicted || crowded(u.Source, r.band)
			for _, entry := range matches[:min(len(matches), mostTried)] {
				f := u.Source.fact(entry)
				if !k.fits(f, r) || u.typed(f.value, float64(f.step)) {
					continue
				}
				e := t.entry(u, int(uint32(entry)))
				isNamed := e != nil && (overlap(k.topic.measures, e.label.measures) || k.label.shared(e.terms()) != nil)
				switch {
				case k.guessed && !isNamed && (k.unscaled || k.digitCount() < 3 || f.unit == plain),
					doubted && (contradicted || !isNamed) && !k.agrees(u.Source.around(f, 120, 80), contradicted),
					(k.unit == percent || k.unit == points) && e.isAmount():
					continue
				}
				if e != nil {
					t.work += len(e.line.head()) + len(e.row.head())
				}
				if e != nil && k.words != "" && t.work < maxWork && (k.rulesOut(e) || t.isOfAnother(k, e)) {
					k.excerpt = cmp.Or(k.excerpt, "the source has it as something else: "+u.Source.excerpt(f))
					continue
				}
				k.finding = finding{events.Traced, u.ID, u.Source.excerpt(f), point{value: f.value * r.factor, entry: e}}
				if f.negative || k.sign < 0 || e != nil && e.value < 0 {
					k.point.value = -k.point.value
				}
				return true
			}
		}
	}
	return false
}

func crowded(s *Source, b band) bool {
	c := crowdAround(b)
	reach := (float64(c.reach) + 0.5) * c.width
	near := s.between(c.center-reach, c.center+reach)
	for i := 0; i < len(near); i += 1 + len(near)/1000 {
		c.add(s.fact(near[i]).value)
	}
	return c.chance() > factChance
}

// agrees reports whether the text around a fact has one of k's dates or, unless a date is needed, a word or another figure of its sentence.
func (k *claim) agrees(around string, needsDate bool) bool {
	for t := range scan(around) {
		if slices.ContainsFunc(k.dates, func(d date) bool {
			return d.weekday == 0 && (d.year == t.date.year || d.year == 0) && (d.month == t.date.month || d.month == 0) && (d.day == t.date.day || d.day == 0)
		}) {
			return true
		}
		for _, other := range k.neighbours() { // which also works across languages
			if other != nil && !needsDate && t.isNumber() && t.unit == other.unit && other.band().holds(t.value) && !k.band().holds(t.value) {
				return true
			}
		}
	}
	if needsDate {
		return false
	}
	const longest = 400
	around = strings.ToLower(around)
	for word := range strings.FieldsFuncSeq(k.words[:min(len(k.words), longest)], func(r rune) bool { return !unicode.IsLetter(r) }) {
		if word[0] < utf8.RuneSelf {
			if (len(word) > 4 || len(word) > 2 && word == strings.ToUpper(word)) && strings.Contains(around, strings.ToLower(word[:min(len(word), 6)])) {
				return true
			}
			continue
		}
		for i := 0; i+6 <= len(word); i += 3 { // each pair of Chinese characters
			if strings.Contains(around, word[i:i+6]) {
				return true
			}
		}
	}
	return false
}

// neighbours lists the two figures before k in its paragraph and the one after it in its sentence, or nil for each that is missing.
func (k *claim) neighbours() []*claim {
	if k.follows == nil {
		return []*claim{k.next}
	}
	return []*claim{k.follows.follows, k.follows, k.next}
}
