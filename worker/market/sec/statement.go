package sec

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"swarm/worker/market"
)

// Period is one column of a statement.
type Period struct {
	Start   string             `json:"start,omitzero"`
	End     string             `json:"end"`
	Filed   string             `json:"filed"` // the newest filing that a value comes from
	Values  map[string]float64 `json:"values"`
	Derived []string           `json:"derived,omitempty"` // the values that were calculated, not filed
}

// span identifies a period. Later filings repeat it.
type span struct{ start, end string }

func (s span) lasts(least, most int) bool {
	days := market.DaysBetween(s.start, s.end)
	return s.start != "" && days >= least && days <= most
}

func (s span) isQuarter() bool { return s.lasts(60, 120) }
func (s span) isYear() bool    { return s.lasts(330, 380) }

// figure is the latest word on a line for a span.
type figure struct {
	Fact
	derived bool
}

// Currency is the one that the company's newest figures are most often in.
func (f Facts) Currency() string {
	counts, newest := map[string]int{}, map[string]string{}
	for _, units := range f {
		for unit, facts := range units {
			for _, fact := range facts {
				if len(unit) == 3 {
					counts[unit], newest[unit] = counts[unit]+1, max(newest[unit], fact.End)
				}
			}
		}
	}
	return slices.MaxFunc(append(slices.Sorted(maps.Keys(counts)), "USD"), func(a, b string) int {
		return cmp.Or(strings.Compare(newest[a], newest[b]), cmp.Compare(counts[a], counts[b]))
	})
}

// Statement gives the years or quarters of a statement, newest first, each as last restated.
func (f Facts) Statement(statement string, quarterly bool) []Period {
	currency, byEnd := f.Currency(), map[string]*Period{}
	reported := f.periodEnds(quarterly)
	for _, l := range linesOf(statement) {
		figures := f.figures(l, currency, quarterly)
		// Where two spans end on one day, the one filed later has the last word.
		for _, s := range slices.SortedFunc(maps.Keys(figures), func(a, b span) int {
			return cmp.Or(strings.Compare(figures[b].Filed, figures[a].Filed), strings.Compare(a.start, b.start))
		}) {
			if !reported[s.end] || s.start != "" && (quarterly && !s.isQuarter() || !quarterly && !s.isYear()) {
				continue
			}
			if byEnd[s.end] == nil {
				byEnd[s.end] = &Period{Start: s.start, End: s.end, Values: map[string]float64{}}
			}
			byEnd[s.end].set(l.name, figures[s])
		}
	}
	var periods []Period
	for _, end := range slices.Backward(slices.Sorted(maps.Keys(byEnd))) {
		p := byEnd[end]
		operating, hasOperating := p.Values["operating_cash_flow"]
		if spent, ok := p.Values["capital_expenditure"]; ok && hasOperating {
			p.set("free_cash_flow", figure{Fact{Value: operating - spent}, true})
		}
		periods = append(periods, *p)
	}
	return periods
}

func (p *Period) set(name string, f figure) {
	if _, done := p.Values[name]; done {
		return
	}
	if p.Values[name], p.Filed = f.Value, max(p.Filed, f.Filed); f.derived {
		p.Derived = append(p.Derived, name)
	}
}

// periodEnds finds the last days of the company's years, or of its quarters too. A span
// of twelve months in a quarterly report is a trailing figure, not a year.
func (f Facts) periodEnds(quarterly bool) map[string]bool {
	ends := map[string]bool{}
	for _, units := range f {
		for _, facts := range units {
			for _, fact := range facts {
				s := span{fact.Start, fact.End}
				if quarterly && s.lasts(60, 380) || s.isYear() && !strings.HasPrefix(fact.Form, "10-Q") {
					ends[s.end] = true
				}
			}
		}
	}
	return ends
}

// figures merges a line's concepts span by span. The latest filing wins, then the better concept.
func (f Facts) figures(l line, currency string, quarterly bool) map[span]figure {
	merged := map[span]figure{}
	var all [][]Fact
	for concept := range strings.FieldsSeq(l.concepts) {
		all = append(all, f[concept][l.measure.unit(currency)])
	}
	for _, facts := range all {
		for _, fact := range facts {
			if s := (span{fact.Start, fact.End}); fact.Filed > merged[s].Filed && isStatementForm(fact.Form) {
				merged[s] = figure{Fact: fact}
			}
		}
	}
	if quarterly && l.measure != shares {
		deriveQuarters(merged, slices.Concat(all...))
	}
	return merged
}

// isStatementForm leaves out proxy statements, whose pay tables repeat net income, often rounded or in the wrong scale.
func isStatementForm(form string) bool { return !strings.Contains(form, " 14") }

// deriveQuarters fills in each quarter that was filed only as part of a year to date,
// as the difference of two such figures. That gives Q4, and quarterly cash flow.
func deriveQuarters(figures map[span]figure, facts []Fact) {
	filed, versions := map[string]bool{}, map[span][]Fact{}
	for _, fact := range facts {
		if s := (span{fact.Start, fact.End}); s.start != "" && isStatementForm(fact.Form) {
			filed[s.end], versions[s] = filed[s.end] || s.isQuarter(), append(versions[s], fact)
		}
	}
	byStart := map[string][]span{}
	for s := range versions {
		byStart[s.start] = append(byStart[s.start], s)
	}
	for long, wholes := range versions {
		if filed[long.end] || !long.lasts(120, 380) {
			continue
		}
		for _, short := range byStart[long.start] {
			quarter := span{market.Day(short.end).AddDate(0, 0, 1).Format(time.DateOnly), long.end}
			if difference, ok := subtract(wholes, versions[short]); quarter.isQuarter() && ok && difference.Filed > figures[quarter].Filed {
				figures[quarter] = figure{difference, true}
			}
		}
	}
}

// subtract takes the latest two versions that were filed within months of each
// other. A year is refiled for longer than its first nine months are, and one
// restated, or after a split, must not be set against the other as it was.
func subtract(wholes, parts []Fact) (difference Fact, ok bool) {
	const maxApart = 200 // days
	var best [2]string
	for _, whole := range wholes {
		for _, part := range parts {
			apart := market.DaysBetween(part.Filed, whole.Filed)
			if apart < 0 || apart > maxApart || slices.Compare([]string{whole.Filed, part.Filed}, best[:]) <= 0 {
				continue
			}
			if isRestated(whole, wholes) && !isRestated(part, parts) { // the change would all fall on one quarter
				continue
			}
			best = [2]string{whole.Filed, part.Filed}
			difference = Fact{Value: math.Round((whole.Value-part.Value)*1e4) / 1e4, Filed: whole.Filed}
		}
	}
	return difference, best[0] != ""
}

// isRestated reports whether a version differs from the first one filed.
func isRestated(version Fact, versions []Fact) bool {
	return version.Value != slices.MinFunc(versions, func(a, b Fact) int { return strings.Compare(a.Filed, b.Filed) }).Value
}
