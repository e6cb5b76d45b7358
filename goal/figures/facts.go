package figures

import (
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
	case isRate(f.unit) && (k.money || k.unit == times || k.scale > 1), f.unit == times && isRate(k.unit):
		return false
	}
	return !f.negative || k.sign <= 0 && (k.direction <= 0 || k.unit == plain)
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
				if !k.fits(f, r) || u.typed(f.value, float64(f.step)) || doubted && !k.agrees(u.Source.around(f, 100, 60), contradicted) {
					continue
				}
				e := t.entry(u, int(uint32(entry)))
				if e != nil && k.unit == percent && f.unit == plain && e.row != nil && e.label.measures != nil && !e.label.isRate() {
					continue
				}
				if k.unscaled && (e == nil || !overlap(k.label.measures, e.label.measures)) {
					continue
				}
				if e != nil {
					if meant := k.misnames(e); meant != nil {
						k.excerpt = "the source has " + u.Source.excerpt(f)
						continue
					}
				}
				k.finding = finding{events.Traced, u.ID, u.Source.excerpt(f), point{value: f.value * r.factor, entry: e}}
				if f.negative || k.sign < 0 {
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

// agrees reports whether the text around a fact has one of k's dates or, unless a date is needed, a word of its sentence.
func (k *claim) agrees(around string, needsDate bool) bool {
	for t := range scan(around) {
		if slices.ContainsFunc(k.dates, func(d date) bool {
			return d.weekday == 0 && (d.year == t.date.year || d.year == 0) && (d.month == t.date.month || d.month == 0) && (d.day == t.date.day || d.day == 0)
		}) {
			return true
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
