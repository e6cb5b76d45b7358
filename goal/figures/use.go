package figures

import (
	"iter"
	"slices"

	"swarm/events"
)

// Use is a source as one task may cite it.
type Use struct {
	ID     string
	Source *Source
	// Typed yields the numbers that a model may have put into the source. They vouch for nothing.
	Typed iter.Seq[Numbers]
	// Expression, in place of Source, is a calculation that gave Result.
	Expression string
	Result     float64
	// Answer, in place of Source, is an upstream result with its Figures. It vouches only for those that were derived.
	Answer  string
	Figures []events.Figure
}

// typed reports whether a model typed something that prints as value, whose last digit is worth step.
func (u *Use) typed(value, step float64) bool {
	if u.Typed == nil {
		return false
	}
	slack := max(min(step/2, value/1000), value*1e-12)
	for numbers := range u.Typed {
		if i, _ := slices.BinarySearch(numbers, value-slack); i < len(numbers) && numbers[i] <= value+slack {
			return true
		}
	}
	return false
}

// Numbers is a sorted set of values.
type Numbers []float64

// NumbersIn reads every run of digits in text, in each way that it could be meant.
func NumbersIn(text string) Numbers {
	var found Numbers
	text, _ = narrowed(text)
	for i := 0; i < len(text); i++ {
		if c, before := text[i], at(text, i-1); isDigit(before) || !isDigit(c) && (c != '.' || !isDigit(at(text, i+1))) {
			continue
		}
		if at(text, i-1) == '.' && isDigit(at(text, i-2)) {
			continue
		}
		t := token{start: i}
		if n, end := whole(text, i); isYear(n) && t.readNumericDate(text, n, end) && t.date.day > 0 {
			i = t.end - 1
			continue
		}
		end := t.readDigits(text[:min(len(text), i+64)])
		found = append(found, t.value)
		if t.readUnit(text); t.scale != 1 {
			found = append(found, t.value)
		}
		if first := digitsEnd(text, i); first < end && text[first] == ',' { // 100,200 may be a list
			t.readDigits(text[:first])
			found = append(found, t.value)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}
