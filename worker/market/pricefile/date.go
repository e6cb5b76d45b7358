package pricefile

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

const (
	dateNames = "date tradedate tradingdate tradingday datetime timestamp observationdate opentime 日期 交易日期 日付 data datum fecha day time 时间"
	timeNames = "time 时间"

	daySeconds = 86400
	// plainLines of dates that need no settling spare a large file a second reading.
	plainLines = 20_000
)

// stamp is when a row is from.
type stamp struct {
	day    int32 // since 1970, as written
	second int32 // of that day
	zone   int32 // seconds east of UTC, where written
	epoch  bool  // it was a count of seconds, so the day is UTC's
}

func (s stamp) instant() int64  { return int64(s.day)*daySeconds + int64(s.second-s.zone) }
func (s stamp) time() time.Time { return time.Unix(int64(s.day)*daySeconds, 0).UTC() }
func (s stamp) date() string    { return s.time().Format(time.DateOnly) }

// dateOrder is how to read three numbers that do not start with a whole year.
type dateOrder int

const (
	yearFirst dateOrder = iota + 1
	dayFirst
	monthFirst
)

// written is a date cell taken apart.
type written struct {
	parts  [3]int
	order  dateOrder // zero where the cell alone does not tell
	dotted bool
	clock  string // what follows the date
	epoch  int64  // in place of all else
}

func leadingNumber(text string) (value, length int) {
	for ; length < len(text) && length < 19 && isDigit(text[length]); length++ {
		value = value*10 + int(text[length]-'0')
	}
	return value, length
}

func leadingLetters(text string) (length int) {
	for length < len(text) && text[length]|' ' >= 'a' && text[length]|' ' <= 'z' {
		length++
	}
	return length
}

func splitDate(text string) (w written, ok bool) {
	text = strings.TrimPrefix(text, "'")
	value, length := leadingNumber(text)
	switch whole := length == len(text) || text[length:] == ".0"; {
	case length == 8:
		return written{parts: [3]int{value / 10000, value / 100 % 100, value % 100}, order: yearFirst, clock: strings.TrimPrefix(text[8:], ".0")}, true
	case length == 5 && (whole || text[5] == '.'): // a spreadsheet's count of days
		days, err := strconv.ParseFloat(text, 64)
		return written{epoch: int64((days-25569)*daySeconds + 0.5)}, err == nil && days > 25569 && days < 73000
	case whole && (length == 12 || length == 14) && (text[:2] == "19" || text[:2] == "20"):
		return splitDate(text[:8] + " " + text[8:length])
	case whole && length >= 9:
		for value > 1e11 { // milliseconds and finer
			value /= 1000
		}
		return written{epoch: int64(value)}, true
	}
	month, wide := -1, false
	for n := 0; n < 3; {
		if text == "" || text[0] == ':' {
			return w, false
		}
		if w.parts[n], length = leadingNumber(text); length > 0 {
			wide = wide || n == 0 && length == 4
			n++
		} else if length = leadingLetters(text); length > 0 {
			if w.parts[n] = monthNamed(text[:length]); w.parts[n] > 0 {
				month = n
				n++
			} else if n == 0 && !isWeekday(text[:length]) {
				return w, false
			}
		} else {
			w.dotted, length = w.dotted || text[0] == '.', 1
		}
		text = text[length:]
	}
	switch w.clock = strings.TrimPrefix(text, "日"); {
	case wide:
		w.order = yearFirst
	case month == 0:
		w.order = monthFirst
	case month == 1:
		w.order = dayFirst
	}
	return w, month != 2
}

func abbreviates(word, name string) bool {
	return len(word) >= 3 && len(word) <= len(name) && strings.EqualFold(word, name[:len(word)])
}

func monthNamed(word string) int {
	for month := time.January; month <= time.December; month++ {
		if abbreviates(word, month.String()) {
			return int(month)
		}
	}
	return 0
}

func isWeekday(word string) bool {
	for day := time.Sunday; day <= time.Saturday; day++ {
		if abbreviates(word, day.String()) {
			return true
		}
	}
	return false
}

// settleOrder finds which of day and month comes first: the header may say, or a number above 12.
func (s *sheet) settleOrder() error {
	switch hint := strings.ToLower(strings.NewReplacer("/", "", "-", "", ".", "").Replace(s.header[s.date])); {
	case strings.Contains(hint, "yymmdd"):
		s.order = yearFirst
	case strings.Contains(hint, "ddmm"):
		s.order = dayFirst
	case strings.Contains(hint, "mmdd"), s.column("closelast") >= 0: // the second is Nasdaq's
		s.order = monthFirst
	}
	if s.order != 0 {
		return nil
	}
	var doubt error
	var previous written
	var changes [3]int
	for line, cells := range s.body() {
		w, ok := splitDate(cell(cells, s.date))
		if !ok {
			continue
		}
		if w.order != 0 || w.epoch != 0 {
			if previous == (written{}) && line > plainLines {
				return nil
			}
			continue
		}
		for i := range changes {
			if previous != (written{}) && w.parts[i] != previous.parts[i] {
				changes[i]++
			}
		}
		switch previous = w; {
		case s.order != 0:
		case w.parts[0] > 12:
			s.order = dayFirst
		case w.parts[1] > 12:
			s.order = monthFirst
		case doubt == nil && w.parts[0] != w.parts[1] && !w.dotted:
			doubt = fmt.Errorf(`line %d: in %.40q day and month cannot be told apart, and no other date settles it; write dates as YYYY-MM-DD, or name the column "Date (DD/MM/YYYY)" or "Date (MM/DD/YYYY)"`,
				line, cell(cells, s.date))
		}
		if s.order != 0 && w.parts[2] > 31 {
			return nil
		}
	}
	switch {
	case previous.parts[2] <= 31 && changes[2] > max(changes[0], changes[1]): // 24-01-15: years do not change daily
		s.order = yearFirst
	case s.order == 0: // with dots the day is first everywhere
		s.order = dayFirst
		return doubt
	}
	return nil
}

func (s *sheet) readStamp(text, clock string) (stamp, bool) {
	w, ok := splitDate(text)
	if !ok {
		return stamp{}, false
	}
	if w.epoch != 0 {
		return stamp{day: int32(w.epoch / daySeconds), second: int32(w.epoch % daySeconds), epoch: true}, w.epoch > 0
	}
	if w.order == 0 {
		w.order = s.order
	}
	year, month, day := w.parts[0], w.parts[1], w.parts[2]
	switch w.order {
	case dayFirst:
		year, day = day, year
	case monthFirst:
		year, month, day = day, year, month
	case 0:
		return stamp{}, false
	}
	if year < 69 {
		year += 2000
	} else if year < 100 {
		year += 1900
	}
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if year < 1000 || year > 9999 || month < 1 || month > 12 || day < 1 || day > 31 || day > 28 && t.Day() != day {
		return stamp{}, false
	}
	if clock == "" {
		clock = w.clock
	}
	at := stamp{day: int32(t.Unix() / daySeconds)}
	return at, clock == "" || at.readClock(clock)
}

// readClock reads 09:30, 9:30:00.5 PM or 093000, with any zone after it.
func (s *stamp) readClock(text string) bool {
	text = strings.TrimLeft(text, "T ,")
	hour, length := leadingNumber(text)
	minute, second := 0, 0
	switch text = text[length:]; {
	case strings.HasPrefix(text, ":"):
		minute, length = leadingNumber(text[1:])
		if text = text[1+length:]; strings.HasPrefix(text, ":") {
			second, length = leadingNumber(text[1:])
			text = text[1+length:]
		}
	case length > 4:
		hour, minute, second = hour/10000, hour/100%100, hour%100
	case length > 2:
		hour, minute = hour/100, hour%100
	}
	switch text = strings.TrimLeft(text, ".0123456789 \u202f"); {
	case text == "":
	case len(text) >= 2 && strings.EqualFold(text[:2], "pm"):
		hour = hour%12 + 12
	case len(text) >= 2 && strings.EqualFold(text[:2], "am"):
		hour %= 12
	case text[0] == '+' || text[0] == '-':
		hours, _ := leadingNumber(text[1:min(3, len(text))])
		if s.zone = int32(hours * 3600); text[0] == '-' {
			s.zone = -s.zone
		}
	}
	s.second = int32(hour*3600 + minute*60 + second)
	return hour >= 0 && hour <= 24 && minute >= 0 && minute < 60 && second >= 0 && second <= 60
}
