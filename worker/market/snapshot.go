package market

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// staleAfter is the most days that a weekend and a holiday explain.
const staleAfter = 5

// Snapshot is the prices that every agent of a run is given.
type Snapshot struct {
	AsOf    string    `json:"as_of"` // the day that agents are told
	Series  []Series  `json:"series"`
	Missing []Missing `json:"missing"`
}

// Missing is a symbol for which no data could be had.
type Missing struct {
	Symbol string `json:"symbol"`
	Error  string `json:"error"`
}

// Text is the snapshot for a prompt. The same prices give the same text,
// whenever they were fetched, so that a later run can reuse results.
func (s Snapshot) Text() string {
	var out strings.Builder
	fmt.Fprintf(&out, "Market data as of %s. Daily bars, oldest first. Take prices from here or from a tool, never from memory.\n", s.AsOf)
	for _, series := range s.Series {
		fmt.Fprintf(&out, "\n%s\n", series.Title())
		for _, note := range series.Caveats(s.AsOf) {
			fmt.Fprintf(&out, "Note: %s.\n", note)
		}
		// A source's adjusted closes differ in their last digits from one fetch to the next, so only a file's are shown.
		differs := slices.ContainsFunc(series.Bars, func(b Bar) bool { return Round(b.AdjClose, 6) != Round(b.Close, 6) })
		out.WriteString(CSV(series.Table(differs && series.Adjustment == Unknown)))
	}
	for _, m := range s.Missing {
		fmt.Fprintf(&out, "\n%s: market data is missing. Say so, and state no price for it from memory.\n", m.Symbol)
	}
	return strings.TrimSpace(out.String())
}

// Warnings is what the user should hear of.
func (s Snapshot) Warnings() []string {
	var warnings []string
	for _, series := range s.Series {
		if age := series.misdated(s.AsOf); age != "" {
			warnings = append(warnings, series.Symbol+": "+age)
		}
		if series.Currency == "" && series.Source != FileSource {
			warnings = append(warnings, fmt.Sprintf("%s: %s gives it no currency, as happens with a misspelled symbol", series.Symbol, series.Source))
		}
	}
	for _, m := range s.Missing {
		warnings = append(warnings, fmt.Sprintf("market data for %s is missing, and the agents are told so: %s", m.Symbol, m.Error))
	}
	return warnings
}

// Title names the series and where it came from.
func (s Series) Title() string {
	return fmt.Sprintf("%s (source: %s, currency: %s, adjustment: %s)", s.Symbol, s.Source, cmp.Or(s.Currency, "unknown"), s.Adjustment)
}

// Caveats is the notes, and what the bars themselves show, for a reader on the given date.
func (s Series) Caveats(date string) []string {
	caveats := append([]string{}, s.Notes...)
	if len(s.Bars) == 0 {
		return caveats
	}
	if age := s.misdated(date); age != "" {
		caveats = append(caveats, age)
	}
	if s.Newest().Unfinished {
		caveats = append(caveats, "the bar of "+s.Newest().Date+" is unfinished: its close is only the latest price")
	}
	if i := slices.IndexFunc(s.Bars, func(b Bar) bool { return b.Close <= 0 }); i >= 0 {
		caveats = append(caveats, "the close of "+s.Bars[i].Date+" is not positive, so no return can be calculated across it")
	}
	return append(caveats, s.jumps()...)
}

func (s Series) misdated(date string) string {
	newest := s.Newest().Date
	switch age := DaysBetween(newest, date); {
	case age > staleAfter:
		return fmt.Sprintf("the data is stale: its newest bar, of %s, is %d days older than %s", newest, age, date)
	case age < -1: // an exchange to the east can be a day ahead
		return fmt.Sprintf("its newest bar is dated %s, which is after today", newest)
	}
	return ""
}
