package goal

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"time"

	"swarm/events"
)

// today is the day that g's data is judged against.
func today(g *events.Goal, now time.Time) string {
	return cmp.Or(g.AsOf, now.Local().Format(time.DateOnly))
}

// dayOf takes the day from a date or a timestamp. It is empty for anything else.
func dayOf(text string) string {
	for _, layout := range []string{time.DateOnly, time.RFC3339, "2006-01-02T15:04:05", time.DateTime} {
		if t, err := time.Parse(layout, strings.TrimSpace(text)); err == nil {
			return t.Format(time.DateOnly)
		}
	}
	return ""
}

func freshness(day string, maxAgeDays int, today string) string {
	if maxAgeDays == 0 {
		return events.Fresh
	}
	then, err := time.Parse(time.DateOnly, day)
	if err != nil {
		return events.Undated
	}
	now, _ := time.Parse(time.DateOnly, today)
	// An exchange can be a day ahead of us. Anything later is data that a backdated run cannot have.
	if then.Before(now.AddDate(0, 0, -maxAgeDays)) || then.After(now.AddDate(0, 0, 1)) {
		return events.Stale
	}
	return events.Fresh
}

// statesDay reports whether content has the day in one of its common spellings.
func statesDay(content []byte, day string) bool {
	t, err := time.Parse(time.DateOnly, day)
	return err == nil && slices.ContainsFunc([]string{
		time.DateOnly, "2006/01/02", "2006/1/2", "20060102", "01/02/2006", "1/2/2006", "02.01.2006",
		"January 2, 2006", "Jan 2, 2006", "Jan 02, 2006", "2 January 2006", "2 Jan 2006", "2006年1月2日", "2006年01月02日",
	}, func(layout string) bool { return hasWhole(content, []byte(t.Format(layout))) })
}

// hasWhole finds date where it is not part of a longer number: 2 Jan is not in 22 Jan.
func hasWhole(content, date []byte) bool {
	isDigit := func(i int) bool { return i >= 0 && i < len(content) && '0' <= content[i] && content[i] <= '9' }
	for from := 0; ; from++ {
		i := bytes.Index(content[from:], date)
		if i < 0 {
			return false
		}
		if from += i; !isDigit(from-1) && !isDigit(from+len(date)) {
			return true
		}
	}
}
