package text

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"swarm/worker/market"
)

func TestChartKeepsAPeakAndFitsTheTerminal(t *testing.T) {
	bars := slices.Repeat([]market.Bar{{Date: "2024-01-02", Close: 10}}, 5000)
	if flat := Chart(bars); strings.Count(flat, "\n") != 2 {
		t.Errorf("a flat series gives\n%s", flat)
	}
	bars[2600].Close = 1234567.5
	lines := strings.Split(Chart(bars), "\n")
	if !strings.Contains(lines[0], "1234568") || strings.Count(lines[0], "█") != 1 {
		t.Errorf("the top row is %q", lines[0])
	}
	for _, line := range lines {
		if utf8.RuneCountInString(line) > 80 {
			t.Errorf("too wide: %q", line)
		}
	}
}
