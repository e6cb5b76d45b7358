package figures

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// date is a day, or months from month on, or a year. What the text leaves out is 0.
type date struct {
	year, month, day, months int
	weekday                  int // from 1 for Sunday, where that is all the text says
}

// day is a full date as YYYYMMDD.
type day int32

func dayOf(year, month, d int) day { return day(year*10000 + month*100 + d) }

func (d day) String() string { return fmt.Sprintf("%04d-%02d-%02d", d/10000, d/100%100, d%100) }

func (d day) time() time.Time {
	return time.Date(int(d/10000), time.Month(d/100%100), int(d%100), 0, 0, 0, 0, time.UTC)
}

func (d day) weekday() time.Weekday { return d.time().Weekday() }

func (d day) add(months, days int) day {
	year, month, n := d.time().AddDate(0, months, days).Date()
	return dayOf(year, int(month), n)
}

// bounds are the first and last day of d, in year if it names none.
func (d date) bounds(year int) (first, last day) {
	year = cmp.Or(d.year, year)
	switch {
	case d.day > 0:
		return dayOf(year, d.month, d.day), dayOf(year, d.month, d.day)
	case d.month > 0:
		return dayOf(year, d.month, 1), dayOf(year, d.month+max(d.months, 1)-1, 31)
	}
	return dayOf(year, 1, 1), dayOf(year, 12, 31)
}

// span is a length of time, as in "50-day" or "three months".
type span struct{ bars, days, months int }

func monthOf(word string) int {
	if len(word) < 3 || word[0] > 'Z' {
		return 0
	}
	for m := time.January; m <= time.December; m++ {
		if name := m.String(); len(word) <= len(name) && (len(word) <= 4 || len(word) == len(name)) && strings.EqualFold(word, name[:len(word)]) &&
			(len(word) != 4 || len(name) == 4 || m == time.September) {
			return int(m)
		}
	}
	return 0
}

// whole reads up to eight digits at i.
func whole(text string, i int) (value, end int) {
	if end = digitsEnd(text, i); end == i || end > i+8 {
		return -1, end
	}
	value, _ = strconv.Atoi(text[i:end])
	return value, end
}

func isYear(n int) bool  { return n >= 1900 && n <= 2100 }
func isMonth(n int) bool { return n >= 1 && n <= 12 }
func isDay(n int) bool   { return n >= 1 && n <= 31 }

// goesOn reports whether the digits that end at i are only the start of a number.
func goesOn(text string, i int) bool {
	c := at(text, i)
	return c == '%' || c == '.' && isDigit(at(text, i+1)) || c == ',' && digitsEnd(text, i+1) == i+4
}

func (t *token) readDate(text string) bool {
	n, end := whole(text, t.start)
	if n < 0 || at(text, t.start-1) == '$' {
		return false
	}
	return t.readNumericDate(text, n, end) || !goesOn(text, end) && (t.readChineseDate(text) || t.readEnglishDate(text, n, end))
}

func (t *token) readNumericDate(text string, a, end int) bool {
	sep := at(text, end)
	if end == t.start+8 && a/10000 >= 1990 && a/10000 < 2050 && isMonth(a/100%100) && isDay(a%100) && !goesOn(text, end) {
		t.date, t.end = date{year: a / 10000, month: a / 100 % 100, day: a % 100}, end
		return true
	}
	if sep != '-' && sep != '/' && sep != '.' {
		return false
	}
	b, second := whole(text, end+1)
	c, third := -1, second
	if at(text, second) == sep {
		c, third = whole(text, second+1)
	}
	switch {
	case isYear(a) && isMonth(b) && isDay(c):
		t.date = date{year: a, month: b, day: c}
	case isYear(c) && isMonth(a) && isDay(b):
		t.date = date{year: c, month: a, day: b}
	case isYear(c) && isDay(a) && isMonth(b):
		t.date = date{year: c, month: b, day: a}
	case sep == '/' && third == second+3 && isMonth(a) && isDay(b):
		t.date = date{year: 2000 + c, month: a, day: b}
	case sep == '.' || c >= 0 || goesOn(text, second):
		return false
	case isYear(a) && isMonth(b) && second == end+3:
		t.date = date{year: a, month: b}
	case isYear(a) && b == (a+1)%100:
		t.date = date{year: a + 1}
	case isMonth(a) && isDay(b) && (sep == '/' || text[t.start] == '0' || text[end+1] == '0'):
		t.date = date{month: a, day: b}
	default:
		return false
	}
	t.end = third
	if c := at(text, third); (c == 'T' || c == ' ') && isDigit(at(text, third+1)) && at(text, third+3) == ':' {
		for t.end++; isDigit(at(text, t.end)) || strings.IndexByte(":.+-", at(text, t.end)) >= 0 && isDigit(at(text, t.end+1)); {
			t.end++
		}
	}
	return true
}

func (t *token) readChineseDate(text string) bool {
	i := t.start
	part := func(valid func(int) bool, marks ...string) int {
		n, end := whole(text, skipSpace(text, i))
		if end = skipSpace(text, end); at(text, end) < 0x80 || !valid(n) || !hasAnyPrefix(text[end:], marks...) {
			return 0
		}
		i = end + len(marks[0])
		return n
	}
	d := date{year: part(isYear, "年")}
	d.month = part(isMonth, "月")
	if d.month > 0 || d.year == 0 && !isChineseSpan(text, t.start) {
		d.day = part(isDay, "日", "号")
	}
	t.date, t.end = d, i
	return i > t.start
}

// isChineseSpan tells the 20 days of 近20日 and 20日均线 from the 20th.
func isChineseSpan(text string, i int) bool {
	head := strings.TrimSuffix(text[:i], " ")
	_, end := whole(text, i)
	tail := strings.TrimPrefix(text[skipSpace(text, end):], "日")
	return strings.HasSuffix(head, "近") || strings.HasSuffix(head, "过去") || strings.HasSuffix(head, "连续") ||
		hasAnyPrefix(tail, "均", "线", "平均", "移动", "内", "RSI", "新", "波动", "年化", "累计", "和", "与", "、")
}

func (t *token) readEnglishDate(text string, n, end int) bool {
	before := t.start - 1
	if at(text, before-1) == '.' || at(text, before-1) == ',' && isYear(n) {
		before--
	}
	name := wordBefore(text, before)
	month := 0
	if at(text, t.start-1) == ' ' && (before == t.start-1 || len(name) <= 4 || isYear(n)) {
		month = monthOf(name)
	}
	if month > 0 && isYear(n) {
		t.date, t.start, t.end = date{year: n, month: month}, before-len(name), end
		return true
	}
	if !isDay(n) {
		return false
	}
	ordinal := hasAnyPrefix(text[end:], "st", "nd", "rd", "th") && len(wordAfter(text, end)) == 2
	if ordinal {
		end += 2
	}
	if month > 0 {
		t.start = before - len(name)
	} else {
		next := skipSpace(text, end)
		if strings.HasPrefix(text[next:], "of ") {
			next += 3
		} else if at(text, next) == '-' {
			next++
		}
		name = wordAfter(text, next)
		if month = monthOf(name); month > 0 {
			end = next + len(name)
		} else if !ordinal || wordBefore(text, t.start-1) != "the" {
			return false
		}
	}
	t.date, t.end = date{month: month, day: n}, end
	if c := at(text, end); c == ',' || c == '-' {
		end++
	}
	if year, last := whole(text, skipSpace(text, end)); isYear(year) && !goesOn(text, last) {
		t.date.year, t.end = year, last
	}
	return true
}

// dateIn is the period that a heading or a cell names, if any.
func dateIn(text string) (d date) {
	text = strings.ReplaceAll(text, "_", " ")
	for _, m := range marksOf(text[:min(len(text), 80)], nil) {
		d = date{year: cmp.Or(d.year, m.date.year), month: cmp.Or(d.month, m.date.month), day: cmp.Or(d.day, m.date.day), months: cmp.Or(d.months, m.date.months)}
	}
	return d
}

// fiscalYear reads 2024, FY2024 or FY24 at i.
func fiscalYear(text string, i int) (year, end int) {
	start := i
	if strings.EqualFold(wordAfter(text, i), "FY") {
		start = skipSpace(text, i+2)
	}
	if year, end = whole(text, start); start > i && end == start+2 {
		year += 2000
	}
	if !isYear(year) || goesOn(text, end) {
		return 0, i
	}
	return year, end
}

// readPeriod reads Q3, Q3 2024, 2024Q3, H1 and FY24. word is the letters before the digits.
func (t *token) readPeriod(text, word string) bool {
	start := t.start - len(word)
	if len(word) > 2 || word == "" && at(text, start+4) != 'Q' && at(text, start+5) != 'Q' && at(text, start+4) != 'H' {
		return false
	}
	year, end := fiscalYear(text, start)
	d, i := date{year: year}, end
	if year > 0 && (at(text, i) == ' ' || at(text, i) == '-') {
		i++
	}
	months := map[byte]int{'Q': 3, 'H': 6}[at(text, i)]
	if n, last := whole(text, min(i+1, len(text))); months > 0 && n >= 1 && n*months <= 12 && !isLetter(at(text, last)) {
		d.month, d.months, end = (n-1)*months+1, months, last
		if year, last := fiscalYear(text, skipSpace(text, end)); year > 0 && d.year == 0 {
			d.year, end = year, last
		}
	} else if year == 0 || word == "" {
		return false
	}
	t.date, t.start, t.end = d, start, end
	return true
}

// readSpan reads the unit of "50-day", "30 trading days" or 20个交易日.
func (t *token) readSpan(text string) bool {
	i := skipSpace(text, t.end)
	if at(text, i) == '-' {
		i++
	} else if at(text, i) >= 0x80 && strings.HasPrefix(text[i:], "‑") {
		i += len("‑")
	}
	var ok bool
	if t.span, i, ok = spanAt(text, i, int(min(t.value, 1e5))); ok {
		t.end = i
	}
	return ok
}

func spanAt(text string, i, n int) (s span, end int, ok bool) {
	if at(text, i) >= 0x80 {
		for _, u := range [...]struct {
			name string
			span span
		}{
			{"个交易日", span{bars: n}}, {"交易日", span{bars: n}}, {"根", span{bars: n}}, {"日", span{bars: n, days: n}}, {"天", span{bars: n, days: n}},
			{"周", span{bars: 5 * n, days: 7 * n}}, {"个季度", span{months: 3 * n}}, {"个月", span{bars: 21 * n, months: n}},
			{"年", span{bars: 252 * n, months: 12 * n}}, {"小时", span{}}, {"分钟", span{}},
		} {
			if strings.HasPrefix(text[i:], u.name) {
				return u.span, i + len(u.name), true
			}
		}
		return s, i, false
	}
	word := wordAfter(text, i)
	for range 2 { // "five consecutive trading days"
		if slices.Contains([]string{"trading", "daily", "calendar", "consecutive", "straight"}, strings.ToLower(word)) {
			i += len(word) + 1
			word = wordAfter(text, i)
		}
	}
	end = i + len(word)
	switch strings.TrimSuffix(strings.ToLower(word), "s") {
	case "session", "bar", "period", "candle", "close":
		s.bars = n
	case "day", "d", "dma", "sma", "ema":
		s.bars, s.days = n, n
	case "week", "wk", "w":
		s.bars, s.days = 5*n, 7*n
	case "month", "mo":
		s.bars, s.months = 21*n, n
	case "year", "yr", "y":
		s.bars, s.months = 252*n, 12*n
	case "quarter":
		s.months = 3 * n
	case "hour", "h", "minute", "min":
	default:
		return s, i, false
	}
	return s, end, true
}
