package text

import (
	"fmt"
	"strings"

	"swarm/worker/market"
)

// Chart draws the closes within 80 columns. Each column spans the range of the
// closes that fall in it, so a long series loses no peak.
func Chart(bars []market.Bar) string {
	const rows, maxColumns = 10, 64
	if len(bars) < 2 {
		return ""
	}
	extent := func(bars []market.Bar) (low, high float64) {
		low, high = bars[0].Close, bars[0].Close
		for _, b := range bars {
			low, high = min(low, b.Close), max(high, b.Close)
		}
		return low, high
	}
	bottom, top := extent(bars)
	level := func(price float64) int { // in half rows
		if top == bottom {
			return 0
		}
		return int((price-bottom)/(top-bottom)*(2*rows-1) + 0.5)
	}
	columns := min(len(bars), maxColumns)
	width := maxColumns / columns
	var out strings.Builder
	for row := level(top) / 2; row >= 0; row-- {
		label := map[int]float64{0: bottom, level(top) / 2: top}
		if price, ok := label[row]; ok {
			fmt.Fprintf(&out, "%12.7g ┤", price)
		} else {
			fmt.Fprintf(&out, "%12s │", "")
		}
		for column := range columns {
			low, high := extent(bars[max(0, column*len(bars)/columns-1) : (column+1)*len(bars)/columns]) // from the close before, so that the line is unbroken
			shape := 0
			for half := range 2 {
				if at := 2*row + half; at >= level(low) && at <= level(high) {
					shape += 1 << half
				}
			}
			out.WriteString(strings.Repeat([]string{" ", "▄", "▀", "█"}[shape], width))
		}
		out.WriteByte('\n')
	}
	fmt.Fprintf(&out, "%14s%s %*s\n", "", bars[0].Date, max(0, columns*width-11), bars[len(bars)-1].Date)
	return out.String()
}
