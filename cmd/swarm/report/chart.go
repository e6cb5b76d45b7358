package report

import (
	"fmt"
	"strconv"
	"strings"

	"swarm/events"
	"swarm/worker/market"
)

const (
	maxCharts = 12
	// maxColumns is how many days of a chart have a volume bar and a tooltip of their own.
	maxColumns = 130
)

// The plot within a chart's viewBox, which the template gives.
const (
	plotWidth          = 300.0
	plotTop, plotFoot  = 10.0, 100.0
	volumeFoot, volume = 132.0, 24.0
)

// Prices is the snapshot that every agent of the run was shown.
type Prices struct {
	Charts  []Chart
	Omitted int
	Missing []market.Missing
}

// Chart is one symbol's daily closes and volumes.
type Chart struct {
	Symbol, Source, Currency string
	From, To                 string
	Last, Low, High          string
	Change, Tone             string // from the first close to the last
	Line, Area               string // SVG paths
	Days                     []Day
	Notes                    []string
}

// Day is a column of a Chart.
type Day struct{ X, Width, VolumeY, Volume, Title string }

// Prices charts the snapshot.
func (r *Run) Prices() (Prices, error) {
	var snapshot market.Snapshot
	var p Prices
	if len(r.Snapshot) == 0 {
		return p, nil
	}
	if err := events.Decode(r.Snapshot, &snapshot); err != nil {
		return p, fmt.Errorf("the market snapshot cannot be read: %w", err)
	}
	p.Missing = snapshot.Missing
	for _, s := range snapshot.Series {
		if len(s.Bars) > 0 && len(p.Charts) < maxCharts {
			p.Charts = append(p.Charts, chart(s))
		} else if len(s.Bars) > 0 {
			p.Omitted++
		}
	}
	return p, nil
}

func chart(s market.Series) Chart {
	first, last := s.Bars[0], s.Bars[len(s.Bars)-1]
	low, high, busiest := first.Close, first.Close, 1.0
	for _, bar := range s.Bars {
		low, high, busiest = min(low, bar.Close), max(high, bar.Close), max(busiest, bar.Volume)
	}
	c := Chart{Symbol: s.Symbol, Source: s.Source, Currency: s.Currency, From: first.Date, To: last.Date, Last: price(last.Close), Low: price(low), High: price(high), Tone: "good", Notes: s.Notes}
	if first.Close > 0 {
		c.Change = fmt.Sprintf("%+.1f%%", 100*(last.Close/first.Close-1))
	}
	if last.Close < first.Close {
		c.Tone = "bad"
	}
	short := func(f float64) string { return strconv.FormatFloat(f, 'f', 1, 64) }
	width := plotWidth / float64(len(s.Bars))
	points := make([]string, len(s.Bars))
	for i, bar := range s.Bars {
		level := 0.5
		if high > low {
			level = (bar.Close - low) / (high - low)
		}
		points[i] = short((float64(i)+0.5)*width) + " " + short(plotFoot-level*(plotFoot-plotTop))
		if len(s.Bars) <= maxColumns {
			height := volume * bar.Volume / busiest
			title := fmt.Sprintf("%s: close %s, volume %s", bar.Date, price(bar.Close), grouped(strconv.FormatFloat(bar.Volume, 'f', 0, 64)))
			c.Days = append(c.Days, Day{short((float64(i) + 0.1) * width), short(0.8 * width), short(volumeFoot - height), short(height), title})
		}
	}
	c.Line = "M" + strings.Join(points, "L")
	c.Area = fmt.Sprintf("%sV%gH%sZ", c.Line, plotFoot, short(width/2))
	return c
}
