package pricefile

import (
	"math"
	"slices"
	"time"

	"swarm/worker/market"
)

// rollUp makes one bar of each day's rows, which are in order.
func rollUp(series *market.Series, rows []row) {
	if rows[0].at.epoch && startsOnEve(rows) {
		for i := range rows {
			if rows[i].at.second >= daySeconds/2 {
				rows[i].at.day++
			}
		}
	}
	days := min(len(rows), int(rows[len(rows)-1].at.day-rows[0].at.day)+1)
	series.Bars = make([]market.Bar, 0, days)
	ends := make([]int32, 0, days) // the time of each day's last row
	for i := range rows {
		r := &rows[i]
		if i > 0 && r.at.day == rows[i-1].at.day {
			series.Bars[len(ends)-1].Extend(r.bar())
			ends[len(ends)-1] = r.at.second
			continue
		}
		bar := r.bar()
		bar.Date = r.at.date()
		series.Bars, ends = append(series.Bars, bar), append(ends, r.at.second)
	}
	if len(ends) == len(rows) {
		return
	}
	note := "intraday rows were rolled up to days"
	if rows[0].at.epoch {
		note += " in UTC"
	}
	series.Notes = append(series.Notes, note)
	// A last day that stops before any day of the week before it is not all there.
	if last := len(ends) - 1; last > 0 && ends[last] < slices.Min(ends[max(0, last-5):last]) {
		series.Bars[last].Unfinished = true
	}
}

// startsOnEve reports whether daily bars are stamped on the UTC evening before
// their day, as those of Sydney and of currencies are: Sundays, but no Fridays.
func startsOnEve(rows []row) bool {
	sundays := false
	for i, r := range rows {
		evening, day := r.at.second >= daySeconds/2, r.at.time().Weekday()
		if evening && (day == time.Friday || day == time.Saturday) || i > 0 && r.at.instant()-rows[i-1].at.instant() < daySeconds/2 {
			return false
		}
		sundays = sundays || evening && day == time.Sunday
	}
	return sundays
}

// adjustByReference derives AdjClose from the days on which the exchange restated the previous close.
func adjustByReference(series *market.Series, rows []row) {
	adjusted := make([]float64, len(rows))
	factor, restated := 1.0, 0
	for i := len(rows) - 1; i >= 0; i-- {
		adjusted[i] = market.Round(rows[i].values[colClose]*factor, 8)
		if i == 0 {
			break
		}
		reference, previous := rows[i].values[colReference], rows[i-1].values[colClose]
		if reference <= 0 || previous <= 0 {
			return
		}
		if math.Abs(reference-previous) > 1e-6*previous {
			factor, restated = factor*reference/previous, restated+1
		}
	}
	if restated > 1+len(rows)/20 { // too many for ex-dates: days are missing from the file
		return
	}
	series.Notes = append(series.Notes, "adj_close is derived from the file's pre_close, which assumes that no trading day is left out")
	for i := range series.Bars {
		series.Bars[i].AdjClose = adjusted[i]
	}
}
