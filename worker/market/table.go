package market

import (
	"slices"
	"strconv"
	"strings"
)

// Table gives the bars as a header and rows, without the columns that the source lacks.
func (s Series) Table(withAdjClose bool) [][]string {
	rows := make([][]string, len(s.Bars)+1)
	column := func(name string, cell func(Bar) string) {
		if name != "date" && !slices.ContainsFunc(s.Bars, func(b Bar) bool { return cell(b) != "" }) {
			return
		}
		rows[0] = append(rows[0], name)
		for i, b := range s.Bars {
			rows[i+1] = append(rows[i+1], cell(b))
		}
	}
	known := func(x float64) string {
		if x == 0 {
			return ""
		}
		return Format(x)
	}
	column("date", func(b Bar) string { return b.Date })
	column("open", func(b Bar) string { return known(b.Open) })
	column("high", func(b Bar) string { return known(b.High) })
	column("low", func(b Bar) string { return known(b.Low) })
	column("close", func(b Bar) string { return Format(b.Close) })
	if withAdjClose {
		column("adj_close", func(b Bar) string { return known(b.AdjClose) })
	}
	column("volume", func(b Bar) string { return known(b.Volume) })
	column("status", func(b Bar) string {
		if b.Unfinished {
			return "unfinished"
		}
		return ""
	})
	return rows
}

// Format writes a number in full, without an exponent.
func Format(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }

// CSV joins rows of dates, numbers and fixed names: cells that need no quotes,
// and that no spreadsheet takes for a formula.
func CSV(rows [][]string) string {
	var out strings.Builder
	for _, row := range rows {
		out.WriteString(strings.Join(row, ","))
		out.WriteByte('\n')
	}
	return out.String()
}
