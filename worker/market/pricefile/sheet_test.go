package pricefile

import (
	"strings"
	"testing"
)

func TestLinesHaveLimits(t *testing.T) {
	for want, rows := range map[string]string{
		"more than the limit of 5000000 lines": strings.Repeat("\n", maxLines),
		"line 2 is longer than the limit":      strings.Repeat(",", maxLineBytes+1),
	} {
		if _, err := load(strings.NewReader("date,close\n" + rows)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
