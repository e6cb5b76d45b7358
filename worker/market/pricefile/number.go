package pricefile

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	"swarm/worker/market"
)

func isBlank(text string) bool {
	switch strings.ToLower(text) {
	case "", "null", "nan", "n/a", "na", "n/d", "n.a.", "#n/a", "none", "nil", "-", "--", "–", "—", ".":
		return true
	}
	return false
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// settleDecimal finds the decimal mark, from the first number that can be read in one way only.
func (s *sheet) settleDecimal(columns []int) error {
	s.decimal = '.'
	var doubt error
	for line, cells := range s.body() {
		if _, dated := splitDate(cell(cells, s.date)); !dated {
			continue
		}
		for _, column := range columns {
			text, _ := bareNumber(cell(cells, column))
			at := strings.LastIndexAny(text, ".,")
			if at < 0 {
				continue
			}
			mark, whole := text[at], strings.TrimLeft(text[:at], "+-")
			switch {
			case strings.IndexByte(whole, mark) >= 0: // it is repeated, so it groups
				s.decimal = '.' + ',' - mark
				return nil
			case len(text)-at != 4 || len(whole) > 3 || strings.Trim(whole, "0") == "":
				s.decimal = mark
				return nil
			case (mark == ',') == (s.comma == ';'): // what such a file is expected to have
				s.decimal = mark
			case doubt == nil:
				doubt = fmt.Errorf("line %d: in %q the %q could mark decimals or thousands, and no other number settles it; write one value with its decimals, such as 1234%c00",
					line, text, mark, '.'+','-mark)
			}
		}
	}
	return doubt
}

// bareNumber takes off a currency, and a suffix that stands for a power of ten.
func bareNumber(text string) (bare string, power int) {
	if inner, ok := strings.CutPrefix(text, "("); ok && strings.HasSuffix(inner, ")") {
		text = "-" + strings.TrimSuffix(inner, ")")
	}
	text = strings.Map(plainMark, strings.TrimPrefix(text, "'"))
	first, last := strings.IndexAny(text, "0123456789.,"), strings.LastIndexAny(text, "0123456789")
	if first < 0 || last < first {
		return "", 0
	}
	before, after := text[:first], strings.TrimSpace(text[last+1:])
	switch after {
	case "-":
		before = "-" + before
	case "%":
		power = -2
	case "K", "k":
		power = 3
	case "万":
		power = 4
	case "M", "m":
		power = 6
	case "亿":
		power = 8
	case "B", "b":
		power = 9
	default:
		if !isCurrency(after) {
			return "", 0
		}
	}
	if bare = text[first : last+1]; strings.Contains(before, "-") {
		bare, before = "-"+bare, strings.Replace(before, "-", "", 1)
	}
	if !isCurrency(strings.Trim(before, "+ ")) {
		return "", 0
	}
	return bare, power
}

func plainMark(r rune) rune {
	switch r {
	case '−':
		return '-'
	case '’':
		return '\''
	case '\u00a0', '\u202f':
		return ' '
	}
	if r >= '！' && r <= '～' { // full-width forms
		return r - '！' + '!'
	}
	return r
}

// isCurrency accepts nothing, $, HK$, EUR and the like.
func isCurrency(text string) bool {
	code := strings.TrimRightFunc(text, func(r rune) bool { return unicode.Is(unicode.Sc, r) })
	if code == "" || code == "zł" || code == "kr" || code == "元" {
		return true
	}
	return strings.TrimFunc(code, unicode.IsUpper) == "" && (len(code) == 3 || len(code) < 3 && code != text)
}

func (s *sheet) hasNumber(text string) bool {
	value, ok := s.number(text)
	return ok && !math.IsNaN(value)
}

// number reads a cell. A blank one gives NaN.
func (s *sheet) number(text string) (float64, bool) {
	if text == "" {
		return math.NaN(), true
	}
	if value, ok := s.plainNumber(text); ok {
		return value, true
	}
	if isBlank(text) {
		return math.NaN(), true
	}
	bare, power := bareNumber(text)
	whole, fraction, _ := strings.Cut(bare, string(s.decimal))
	whole, ok := ungroup(whole)
	if fraction != "" {
		whole += "." + fraction
	}
	if power != 0 {
		whole += "e" + strconv.Itoa(power)
	}
	value, err := strconv.ParseFloat(whole, 64)
	return value, ok && err == nil && market.Finite(value)
}

// plainNumber is the quick way for nearly every cell: digits, and perhaps the decimal mark.
// Up to 15 digits both numbers of the division are exact, so the result is what ParseFloat gives.
func (s *sheet) plainNumber(text string) (float64, bool) {
	if len(text) > 15 {
		value, err := strconv.ParseFloat(text, 64)
		return value, err == nil && s.decimal == '.'
	}
	digits, mark := 0, len(text)-1
	for i := range len(text) {
		if c := text[i]; isDigit(c) {
			digits = digits*10 + int(c-'0')
		} else if c == s.decimal && mark == len(text)-1 && i < mark {
			mark = i
		} else {
			return 0, false
		}
	}
	return float64(digits) / math.Pow10(len(text)-1-mark), true
}

// ungroup takes out thousands marks, which must stand where they belong: before
// the last three digits, and before every two (as in India) or three above.
func ungroup(whole string) (string, bool) {
	const marks = ".,' "
	if !strings.ContainsAny(whole, marks) {
		return whole, true
	}
	groups := strings.FieldsFunc(whole, func(r rune) bool { return strings.ContainsRune(marks, r) })
	for i, group := range groups {
		lead := strings.TrimPrefix(group, "-")
		if i == 0 && (len(lead) > 3 || strings.Trim(lead, "0") == "") || i > 0 && len(group) != 3 && (len(group) != 2 || i == len(groups)-1) {
			return "", false
		}
	}
	return strings.Join(groups, ""), len(groups) > 1
}
