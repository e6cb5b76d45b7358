package market

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// Target is the portfolio that is wanted once a day has closed: for each symbol, a fraction of the whole.
type Target struct {
	Date    string
	Weights []float64
}

// Adjusted scales every price by AdjClose, where there is one, so that a
// split or a dividend is no gain or loss. The newest close stays as it is.
func (s Series) Adjusted() Series {
	if s = s.AsOf(""); !s.HasAdjClose() {
		return s
	}
	if s.Adjustment != NotNeeded {
		s.Adjustment = Total
	}
	for i := range s.Bars {
		b := &s.Bars[i]
		scale := b.AdjClose / b.Close
		b.Open, b.High, b.Low, b.Close = b.Open*scale, b.High*scale, b.Low*scale, b.AdjClose
	}
	return s
}

// CheckReturns says how returns from these bars may mislead, and fails where they would mean nothing.
func (s Series) CheckReturns() (warnings []string, err error) {
	if i := slices.IndexFunc(s.Bars, func(b Bar) bool { return b.Close <= 0 }); i >= 0 {
		return nil, fmt.Errorf("returns cannot be calculated across a price that is not positive, and %s closed at %s on %s; choose a period without it",
			s.Symbol, Format(s.Bars[i].Close), s.Bars[i].Date)
	}
	switch {
	case s.HasAdjClose() || s.Adjustment == NotNeeded:
	case s.Adjustment == Subtracted:
		warnings = append(warnings, "dividends were subtracted from past prices, so returns are overstated, the more the older they are")
	case s.Adjustment == Splits:
		warnings = append(warnings, "returns leave out dividends")
	case s.Adjustment == Unadjusted:
		warnings = append(warnings, "prices are not adjusted: a dividend or a split counts as a loss")
	default:
		warnings = append(warnings, "it is not known whether the prices are adjusted: if not, a dividend or a split counts as a loss")
	}
	return append(warnings, s.jumps()...), nil
}

// jumps names the first few moves that look like a split, or like a slip between pounds and pence.
func (s Series) jumps() []string {
	const most = 3
	limit, cause := 1.4, "a split that the prices do not allow for"
	if s.HasAdjClose() || s.Adjustment == Splits || s.Adjustment == NotNeeded {
		limit, cause = 10, "an error of units at the source"
	}
	var found []string
	for i := 1; i < len(s.Bars) && len(found) < most; i++ {
		before, after := s.Bars[i-1], s.Bars[i]
		ratio := cmp.Or(after.AdjClose, after.Close) / cmp.Or(before.AdjClose, before.Close)
		if before.Close > 0 && after.Close > 0 && max(ratio, 1/ratio) > limit {
			found = append(found, fmt.Sprintf("the close went from %s to %s on %s, which may be %s", Format(before.Close), Format(after.Close), after.Date, cause))
		}
	}
	return found
}

// BarsPerYear judges from their dates whether the bars are of every day, of weekdays, or rarer.
func BarsPerYear(bars []Bar) float64 {
	if len(bars) < 2 {
		return 252
	}
	gaps, weekends := make([]int, len(bars)-1), 0
	for i := range gaps {
		gaps[i] = DaysBetween(bars[i].Date, bars[i+1].Date)
		if day := Day(bars[i].Date).Weekday(); day == time.Saturday || day == time.Sunday {
			weekends++
		}
	}
	slices.Sort(gaps)
	switch usual := gaps[(len(gaps)-1)/2]; {
	case usual >= 25:
		return 12 / float64((usual+15)/30)
	case usual >= 5:
		return 52 / float64((usual+3)/7)
	case weekends*4 > len(gaps):
		return 365
	}
	return 252
}
