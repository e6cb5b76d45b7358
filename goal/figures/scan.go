package figures

import (
	"iter"
	"math"
	"regexp"
	"sort"
	"strconv"
	"strings"
	"sync"
)

// unit is what a number measures, as far as its own suffix says.
type unit uint8

const (
	plain   unit = iota
	percent      // also basis points, as a hundredth of one
	points       // percentage points
	times        // 3.2x
)

// number is a figure as written. value and step include its scale word.
type number struct {
	value float64 // never negative
	step  float64 // the worth of its last digit
	scale float64
	sign  int8 // 0 where none is written
	unit  unit
	money bool
}

// token is a number, a date or a length of time.
type token struct {
	start, end int
	number
	date date
	span span
}

func (t *token) isNumber() bool { return t.scale != 0 }

// bare reports whether t is a whole number with nothing to say what it counts.
func (n *number) bare() bool { return n.step == 1 && n.scale == 1 && n.unit == plain && !n.money }

func isDigit(c byte) bool  { return c-'0' < 10 }
func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

// at is text[i], or 0 outside it.
func at(text string, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}

func digitsEnd(text string, i int) int {
	for isDigit(at(text, i)) {
		i++
	}
	return i
}

// wordAfter is the ASCII word that starts at i.
func wordAfter(text string, i int) string {
	end := i
	for isLetter(at(text, end)) {
		end++
	}
	return text[min(i, len(text)):min(end, len(text))]
}

// wordBefore is the ASCII word that ends at i.
func wordBefore(text string, i int) string {
	i = max(i, 0)
	start := i
	for isLetter(at(text, start-1)) {
		start--
	}
	return text[start:i]
}

func skipSpace(text string, i int) int {
	if at(text, i) == ' ' {
		return i + 1
	}
	for _, space := range []string{"\u00a0", "\u202f"} {
		if at(text, i) == space[0] && strings.HasPrefix(text[i:], space) {
			return i + len(space)
		}
	}
	return i
}

var fullWidth = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[－＋]?[０-９]+(，[０-９]{3})*(．[０-９]+)?`)
})

// narrowed writes full-width numbers in ASCII. place turns a position in the result into one in text.
func narrowed(text string) (result string, place func(int) int) {
	const shift, saved = '０' - '0', len("０") - 1
	var out strings.Builder
	var changed []int
	from := 0
	if strings.Contains(text, "０"[:2]) {
		for _, number := range fullWidth().FindAllStringIndex(text, -1) {
			out.WriteString(text[from:number[0]])
			for _, r := range text[number[0]:number[1]] {
				changed = append(changed, out.Len())
				out.WriteRune(r - shift)
			}
			from = number[1]
		}
		text = out.String() + text[from:]
	}
	return text, func(i int) int { return i + saved*sort.SearchInts(changed, i) }
}

// scan yields the tokens of text, and passes over digits that belong to a
// name, an address or a time of day. The token is valid until the next one.
func scan(text string) iter.Seq[*token] {
	return func(yield func(*token) bool) {
		var t token
		for i := 0; i < len(text); {
			switch c := text[i]; {
			case c == ':' && strings.HasPrefix(text[i:], "://"):
				for i < len(text) && text[i] > ' ' && text[i] < 0x80 && text[i] != ')' && text[i] != '"' {
					i++
				}
			case isDigit(c) || c == '.' && isDigit(at(text, i+1)) && (i == 0 || strings.IndexByte(" $(", text[i-1]) >= 0):
				t = token{start: i}
				if t.read(text) && !yield(&t) {
					return
				}
				i = t.end
			default:
				i++
			}
		}
	}
}

// read fills in the token that begins at t.start, and reports whether it is one. It always sets t.end.
func (t *token) read(text string) bool {
	i := t.start
	before, word := at(text, i-1), wordBefore(text, i)
	if t.readPeriod(text, word) {
		return true
	}
	if word != "" && !isCurrency(word) || before == '_' || before == '#' {
		return t.skipName(text)
	}
	if t.readDate(text) {
		return true
	}
	end := t.readDigits(text)
	if at(text, end) == ':' && t.step == 1 && t.value <= 24 && digitsEnd(text, end+1) == end+3 && at(text, end+3) != '.' {
		return t.skipName(text)
	}
	t.money = word != "" || hasCurrencySign(text[:i])
	t.readUnit(text)
	next := at(text, t.end)
	switch {
	case t.bare() && t.readSpan(text):
		t.number = number{}
		return true
	case t.end == end && (isLetter(next) && t.bare() && !isUnit(wordAfter(text, end)) || next == '_' || next == '#'),
		t.end == end && next == '.' && isDigit(at(text, end+1)),                               // 1.2.3
		t.bare() && next == '.' && isExchange(wordAfter(text, end+1)),                         // 0700.HK
		t.bare() && text[i] == '0' && end > i+1,                                               // 000001
		t.bare() && next == '-' && len(wordAfter(text, end+1)) == 1,                           // 10-K
		t.bare() && before == '-' && isLetter(at(text, i-2)) && (t.value < 1900 || end > i+4), // COVID-19
		math.IsInf(t.value, 0):
		return t.skipName(text)
	case t.bare() && end == i+4 && t.value >= 1950 && t.value < 2050:
		t.date, t.number = date{year: int(t.value)}, number{}
		return true
	}
	t.readSign(text)
	return true
}

func (t *token) skipName(text string) bool {
	inName := func(c byte) bool { return isDigit(c) || isLetter(c) || c == '_' }
	i := t.start + 1
	for inName(at(text, i)) || strings.IndexByte(".-:", at(text, i)) >= 0 && inName(at(text, i+1)) {
		i++
	}
	t.end = i
	return false
}

// readDigits reads 1,234.5 or 1.2e9.
func (t *token) readDigits(text string) int {
	end, grouped := digitsEnd(text, t.start), false
	for first := end - t.start; first <= 3 && at(text, end) == ',' && digitsEnd(text, end+1) == end+4; {
		end, grouped = end+4, true
	}
	power := 0
	if at(text, end) == '.' && isDigit(at(text, end+1)) {
		point := end + 1
		end = digitsEnd(text, point)
		power = point - end
	}
	if at(text, end)|0x20 == 'e' {
		first := end + 1
		if c := at(text, first); c == '+' || c == '-' {
			first++
		}
		if last := digitsEnd(text, first); last > first && last <= first+2 && !isLetter(at(text, last)) {
			exponent, _ := strconv.Atoi(text[end+1 : last])
			end, power = last, power+exponent
		}
	}
	digits := text[t.start:end]
	if grouped {
		digits = strings.ReplaceAll(digits, ",", "")
	}
	t.value, _ = strconv.ParseFloat(digits, 64) // infinite if out of range
	t.step, t.scale, t.end = math.Pow10(power), 1, end
	return end
}

type suffix struct {
	text  string
	scale float64
	unit  unit
}

// signs are the suffixes that are no ASCII word, longest first.
var signs = [...]suffix{
	{"%", 1, percent}, {"％", 1, percent}, {"个百分点", 1, points}, {"个基点", 0.01, points}, {"基点", 0.01, points}, {"×", 1, times}, {"倍", 1, times},
	{"万亿", 1e12, plain}, {"千亿", 1e11, plain}, {"百亿", 1e10, plain}, {"亿", 1e8, plain}, {"億", 1e8, plain}, {"千万", 1e7, plain},
	{"百万", 1e6, plain}, {"万", 1e4, plain}, {"萬", 1e4, plain}, {"千", 1e3, plain}, {"多万", 1e4, plain}, {"多亿", 1e8, plain},
}

func suffixAt(text string, i int, spaced bool) (suffix, bool) {
	word := wordAfter(text, i)
	if word == "" {
		if c := at(text, i); c == '%' || c >= 0x80 {
			for _, s := range signs {
				if strings.HasPrefix(text[i:], s.text) {
					return s, true
				}
			}
		}
		return suffix{}, false
	}
	s := suffix{word, 1, plain}
	if len(word) == 1 && spaced && word != "M" && word != "B" || isDigit(at(text, i+len(word))) {
		return s, false
	}
	switch strings.ToLower(word) {
	case "k", "thousand":
		s.scale = 1e3
	case "m", "mm", "mn", "mil", "mln", "million":
		s.scale = 1e6
	case "b", "bn", "bil", "bln", "billion":
		s.scale = 1e9
	case "t", "tn", "trillion":
		s.scale = 1e12
	case "percent", "pct":
		s.unit = percent
	case "per":
		s.text, s.unit = "per cent", percent
		return s, strings.HasPrefix(text[i:], s.text)
	case "percentage":
		s.unit = points
		if strings.HasPrefix(text[i:], "percentage point") {
			s.text = "percentage " + wordAfter(text, i+len("percentage "))
		}
	case "pp", "ppt", "ppts":
		s.unit = points
	case "basis":
		s.text, s.scale, s.unit = "basis "+wordAfter(text, i+len("basis ")), 0.01, points
		return s, strings.HasPrefix(text[i:], "basis point")
	case "bp", "bps":
		s.scale, s.unit = 0.01, points
	case "x", "times":
		s.unit = times
	default:
		return s, false
	}
	return s, true
}

func (t *token) readUnit(text string) {
	i := skipSpace(text, t.end)
	if s, ok := suffixAt(text, i, i > t.end); ok {
		t.end = i + len(s.text)
		t.rescale(s.scale, s.unit)
	}
	if i = skipSpace(text, t.end); wordAfter(text, i) == "cents" && t.value > 12 && !strings.HasPrefix(text[i:], "cents on") {
		t.value, t.step, t.money = t.value/100, t.step/100, true
	} else if at(text, i) >= 0x80 {
		t.money = t.money || hasAnyPrefix(text[i:], "元", "美元", "港元", "港币", "欧元", "日元")
	} else {
		t.money = t.money || isCurrency(wordAfter(text, i))
	}
}

func (n *number) rescale(scale float64, u unit) {
	n.value, n.step, n.scale, n.unit = n.value*scale, n.step*scale, scale, u
}

// readSign tells a minus from a dash. The sign becomes part of the token unless a currency sign stands between.
func (t *token) readSign(text string) {
	head := strings.TrimSuffix(text[:t.start], "$")
	for _, sign := range []string{"-", "+", "−"} {
		rest, ok := strings.CutSuffix(head, sign)
		if c := at(rest, len(rest)-1); !ok || isDigit(c) || isLetter(c) || c == '%' || c == '-' || c == '/' {
			continue
		}
		if t.sign = -1; sign == "+" {
			t.sign = 1
		}
		if len(head) == t.start {
			t.start = len(rest)
		}
	}
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}

func hasCurrencySign(head string) bool {
	c := at(head, len(head)-1)
	return c == '$' || c >= 0x80 && strings.ContainsAny(head[max(0, len(head)-3):], "€£¥￥₹")
}

func isCurrency(word string) bool {
	switch word {
	case "USD", "USDT", "EUR", "GBP", "JPY", "CNY", "RMB", "HKD", "CHF", "CAD", "AUD", "SGD", "INR", "KRW", "TWD", "Rs", "dollars", "yuan", "euros":
		return true
	}
	return false
}

// isUnit reports whether word may be written onto a whole number, as in 500MW.
func isUnit(word string) bool {
	return word != "" && strings.Contains(" kg kt Mt km ft sqm ms KB MB GB TB kW MW GW kWh MWh GWh TWh bbl oz pt pts ", " "+word+" ")
}

func isExchange(word string) bool {
	return word != "" && len(word) <= 2 && strings.ToUpper(word) == word
}
