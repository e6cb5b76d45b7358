// Package market is the vocabulary of market data: symbols, daily bars and the
// snapshot that agents are given. It does no I/O. Package desk fetches, from
// pricefile, feed and sec; quant calculates; tools offers it all to agents.
//
// A date is the exchange's own, written YYYY-MM-DD, so dates compare as strings.
package market

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"
)

// Bar is one trading day. All but Date and Close are zero where the source has none.
type Bar struct {
	Date  string  `json:"date"`
	Open  float64 `json:"open,omitzero"`
	High  float64 `json:"high,omitzero"`
	Low   float64 `json:"low,omitzero"`
	Close float64 `json:"close"`
	// AdjClose allows for splits and dividends. All bars of a series have it, or none.
	AdjClose   float64 `json:"adj_close,omitzero"`
	Volume     float64 `json:"volume,omitzero"`     // in shares or coins, never lots
	Unfinished bool    `json:"unfinished,omitzero"` // the day's trading had not ended
}

// Extend adds a later part of the same day.
func (b *Bar) Extend(later Bar) {
	b.High = max(cmp.Or(b.High, later.High), cmp.Or(later.High, b.High))
	b.Low = min(cmp.Or(b.Low, later.Low), cmp.Or(later.Low, b.Low))
	b.Close, b.AdjClose, b.Unfinished = later.Close, later.AdjClose, later.Unfinished
	b.Volume += later.Volume
}

// Adjustment says what has been done to a series' open, high, low and close.
type Adjustment string

// The adjustments.
const (
	Unadjusted Adjustment = "none"                 // as traded
	Splits     Adjustment = "splits"               // for every split up to the fetch
	Total      Adjustment = "splits_and_dividends" // by Series.Adjusted
	Subtracted Adjustment = "subtracted"           // dividends were taken off old prices, which spoils ratios
	NotNeeded  Adjustment = "not_needed"           // the instrument has no splits or dividends
	Unknown    Adjustment = "unknown"              // a file does not say
)

// FileSource is the Source of a series from a price file.
const FileSource = "file"

// Series is the bars of one symbol from one source, oldest first.
type Series struct {
	Symbol     string     `json:"symbol"`
	Source     string     `json:"source"`
	Currency   string     `json:"currency"` // empty if unknown
	Adjustment Adjustment `json:"adjustment"`
	FetchedAt  time.Time  `json:"fetched_at"`
	Notes      []string   `json:"notes,omitempty"` // what a reader should know; they name no date
	Bars       []Bar      `json:"bars"`
}

// Newest is the last bar. A series from the desk always has one.
func (s Series) Newest() Bar { return s.Bars[len(s.Bars)-1] }

// HasAdjClose reports whether the bars carry AdjClose.
func (s Series) HasAdjClose() bool { return len(s.Bars) > 0 && s.Bars[0].AdjClose != 0 }

// Between keeps the bars from one date to another, both included. An empty date is no bound.
func (s Series) Between(from, to string) Series {
	if to != "" {
		s.Bars = s.Bars[:sort.Search(len(s.Bars), func(i int) bool { return s.Bars[i].Date > to })]
	}
	s.Bars = s.Bars[sort.Search(len(s.Bars), func(i int) bool { return s.Bars[i].Date >= from }):]
	return s
}

// Last keeps the newest n bars.
func (s Series) Last(n int) Series {
	s.Bars = s.Bars[max(0, len(s.Bars)-n):]
	return s
}

// Finished leaves out a day whose trading had not ended.
func (s Series) Finished() Series {
	for len(s.Bars) > 0 && s.Newest().Unfinished {
		s.Bars = s.Bars[:len(s.Bars)-1]
	}
	return s
}

// AsOf is the series as it could be known on a date. AdjClose is scaled to meet
// the newest close, since the gap between the two would tell of later dividends.
func (s Series) AsOf(date string) Series {
	s = s.Between("", date)
	if len(s.Bars) == 0 {
		return s
	}
	s.Bars = slices.Clone(s.Bars)
	scale := s.Newest().Close / s.Newest().AdjClose
	usable := !slices.ContainsFunc(s.Bars, func(b Bar) bool { return b.AdjClose < 1e-12 || b.Close <= 0 })
	for i := range s.Bars {
		if b := &s.Bars[i]; !usable {
			b.AdjClose = 0
		} else if scale != 1 {
			b.AdjClose = Round(b.AdjClose*scale, 8)
		}
	}
	return s
}

// Ordered sorts bars by date. Of two with one date, the later in the list stays.
func Ordered(bars []Bar) []Bar {
	slices.Reverse(bars)
	slices.SortStableFunc(bars, func(a, b Bar) int { return strings.Compare(a.Date, b.Date) })
	return slices.CompactFunc(bars, func(a, b Bar) bool { return a.Date == b.Date })
}

// Round keeps so many significant digits.
func Round(x float64, digits int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', digits-1, 64), 64)
	return rounded
}

// Finite reports whether x is a number that JSON can hold.
func Finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// Day is midnight UTC of a valid date.
func Day(date string) time.Time {
	day, _ := time.Parse(time.DateOnly, date)
	return day
}

// DaysBetween counts calendar days from one date to another.
func DaysBetween(from, to string) int { return int((Day(to).Unix() - Day(from).Unix()) / 86400) }
