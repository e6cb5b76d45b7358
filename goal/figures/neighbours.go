package figures

import (
	"math"
	"strings"

	"swarm/events"
)

// A report seldom prints both ends of a change: "revenue rose 9% to 843M" leaves
// last year's in the source. This file finds that other end beside the one that is printed.

// fromNeighbours derives a percentage from a traced figure of its paragraph and a number beside that one in its source.
func (k *claim) fromNeighbours(others []*claim) bool {
	if k.unit != percent {
		return false
	}
	var list []outcome
	add := func(a *claim, others []*fact, formula string) {
		for _, f := range others {
			if f.unit != plain || f.value == 0 || a.use.typed(f.value, float64(f.step)) {
				continue
			}
			own, other := point{value: a.use.Source.facts[a.fact].signed()}, point{value: f.signed()}
			o := outcome{value: other.value / own.value * 100, formula: formula, pair: pair{own, other}, of: [2]*claim{a, a}}
			if formula == ratio && f.value > math.Abs(own.value) { // the part over the whole
				o.value, o.pair = own.value/other.value*100, pair{other, own}
			} else if formula == change {
				o.value, o.signed, o.pair = (own.value-other.value)/f.value*100, true, pair{other, own}
			}
			list = append(list, o)
		}
	}
	for _, a := range others {
		switch {
		case a.use == nil || a.unit != plain || a.value == 0:
		case k.cues.has(cMove) && (a.next == k || k.next == a):
			add(a, a.use.Source.peers(a.fact), change)
		case k.cues.has(cShare) && k.digitCount() >= 3:
			add(a, a.use.Source.row(a.fact), ratio)
		}
	}
	o := k.among(list, false)
	return o != nil && k.derive(o, events.Derived, o.of[0].source)
}

func (f *fact) signed() float64 {
	if f.negative {
		return -f.value
	}
	return f.value
}

// key is the JSON name that f stands under, if any.
func (s *Source) key(f *fact) string {
	const longest = 80
	head, ok := strings.CutSuffix(strings.TrimRight(s.texts[f.text][max(0, f.at-longest):f.at], " -"), `":`)
	if !ok {
		return ""
	}
	return head[strings.LastIndexByte(head, '"')+1:]
}

// peers lists what the ith fact may be compared with: its key's value one and four rows away, or the numbers next to it on its line.
func (s *Source) peers(i int) (found []*fact) {
	const farthest = 200
	key := s.key(&s.facts[i])
	if key == "" {
		return s.beside(i, 1)
	}
	for _, step := range []int{-1, 1} {
		rows := 0
		for j := i + step; j >= max(0, i-farthest) && j < min(len(s.facts), i+farthest) && rows < 4; j += step {
			if s.key(&s.facts[j]) != key {
				continue
			}
			if rows++; rows == 1 || rows == 4 {
				found = append(found, &s.facts[j])
			}
		}
	}
	return found
}

// row lists the other numbers of the ith fact's JSON object or line.
func (s *Source) row(i int) []*fact { return s.beside(i, 20) }

func (s *Source) beside(i, reach int) (found []*fact) {
	const farthest = 1000 // bytes
	own := &s.facts[i]
	for j := max(0, i-reach); j <= min(len(s.facts)-1, i+reach); j++ {
		f := &s.facts[j]
		first, last := min(f.at, own.at), max(f.at, own.at)
		if j != i && f.text == own.text && last-first <= farthest && !strings.ContainsAny(s.texts[f.text][first:last], "{}\n") {
			found = append(found, f)
		}
	}
	return found
}
