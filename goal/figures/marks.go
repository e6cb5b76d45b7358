package figures

import (
	"encoding/json/jsontext"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// edge is the end of a part of a text. A greater edge includes the lesser.
type edge uint8

const (
	clauseEnd edge = iota + 1
	cellEnd
	sentenceEnd
	paragraphEnd
)

// mark is one thing in a text that bears on its figures.
type mark struct {
	token
	cue    cue
	symbol string
	edge   edge
}

// memberEnd stands for the commas of JSON, which end a clause and group no digits.
const memberEnd = '\x01'

// asProse rewrites JSON so that it reads as prose, byte for byte: an object is
// a sentence, a member a clause, and a key its words.
func asProse(text string) string {
	if c := at(strings.TrimSpace(text), 0); c != '{' && c != '[' || !jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)) {
		return text
	}
	out, quoted := []byte(text), false
	for i := 0; i < len(out); i++ {
		switch c := out[i]; {
		case c == '"':
			out[i], quoted = ' ', !quoted
		case c == '\\':
			size := 2
			if out[i+1] == 'u' {
				size = 6
			}
			isBreak := out[i+1] == 'n'
			copy(out[i:i+size], "      ")
			if i += size - 1; isBreak {
				out[i] = '\n'
			}
		case c == '_' && isLetter(at(text, i-1)) || c == '_' && isLetter(at(text, i+1)) || c == '\n' || !quoted && (c == '[' || c == ']'):
			out[i] = ' '
		case !quoted && c == ',':
			out[i] = memberEnd
		case !quoted && c == '}':
			out[i] = ';'
		}
	}
	return string(out)
}

// marker turns a text into marks.
type marker struct {
	text    string
	symbols map[string]string // by each way of writing one
	marks   []mark
	code    [][]int // the stretches of source code that have not ended
}

func marksOf(text string, symbols map[string]string) []mark {
	m := &marker{text: text, symbols: symbols, code: codeIn(text)}
	from := 0
	for t := range scan(text) {
		m.words(from, t.start)
		m.token(*t)
		from = t.end
	}
	m.words(from, len(text))
	return append(m.marks, mark{start: len(text), edge: paragraphEnd})
}

func (m *marker) add(start, end int, what mark) {
	what.start, what.end = start, end
	m.marks = append(m.marks, what)
}

func (m *marker) last() *mark {
	if len(m.marks) == 0 {
		return &mark{}
	}
	return &m.marks[len(m.marks)-1]
}

// token adds t, unless it is a number that is no figure.
func (m *marker) token(t token) {
	text, last := m.text, m.last()
	if symbol := m.symbols[text[t.start:t.end]]; symbol != "" {
		m.add(t.start, t.end, mark{symbol: symbol})
		return
	}
	for len(m.code) > 0 && m.code[0][1] <= t.start {
		m.code = m.code[1:]
	}
	if t.isNumber() && t.bare() && len(m.code) > 0 && m.code[0][0] < t.start {
		return
	}
	const near = 16
	head, tail := text[max(0, t.start-near):t.start], text[t.end:]
	gap := strings.Trim(text[max(min(last.end, t.start), t.start-near):t.start], " (（")
	line := strings.TrimLeft(head[strings.LastIndexByte(head, '\n')+1:], " \t#*>")
	unadorned := t.isNumber() && t.unit == plain && t.scale == 1 && !t.money && t.sign == 0
	switch {
	case t.date.year > 0 && t.end == t.start+4 && (isLevel(head, tail) || last.isNumber() && last.value > 1000 && (gap == "–" || gap == "-")):
		t.number, t.date = number{value: float64(t.date.year), step: 1, scale: 1}, date{}
	case !unadorned:
	case t.bare() && last.date.day > 0 && t.value > float64(last.date.day) && t.value <= 31 && slices.Contains([]string{"-", "–", "to", "and"}, gap): // Apr 9–21
		t.date, t.number = date{year: last.date.year, month: last.date.month, day: int(t.value)}, number{}
	case t.bare() && isDay(int(t.value)) && rangeEnd(tail).day > int(t.value): // 20–24 November
		t.date, t.number = rangeEnd(tail), number{}
		t.date.day, _ = whole(text, t.start)
	case t.bare() && (isSplit(head, tail, t.value) || strings.HasPrefix(tail, " :") && !last.cue.has(cAverage)), // 60/40, and the key rsi_14
		t.bare() && t.value == 100 && (strings.HasSuffix(strings.ToLower(head), "each ") || strings.HasSuffix(head, "每")):
		return
	case line == "" && t.bare() && t.value < 1000 && (hasAnyPrefix(tail, ". ", ") ", ".*", "、", "）")),
		line == "" && t.value < 100 && strings.Contains(head[strings.LastIndexByte(head, '\n')+1:], "#"),
		line == "" && t.value < 13 && t.step == 0.1 && at(tail, 0) == ' ' && at(tail, 1)-'A' < 26 && at(tail, 2)-'a' < 26, // 2.1 Risks
		last.cue.has(cIndex) && gap == "" && slices.Contains([]float64{20, 30, 40, 50, 100, 180, 225, 250, 300, 350, 400, 500, 600, 800, 1000, 3000}, t.value),
		t.bare() && t.end-t.start == 6 && isCode(head, tail),
		(t.value > 12 || !t.bare()) && isReference(text, &t):
		return
	case t.bare() && last.cue.has(cAverage|cOther) && gap == "" && t.value <= 250 && isAbbreviation(text[last.start:last.end]),
		t.bare() && hasAnyPrefix(tail, "- ", "-,", "-/"):
		t.span, t.number = span{bars: int(t.value)}, number{}
	case t.bare() && (t.value <= 12 || t.value <= 30 && startsNoun(tail) || isParameter(head) || t.value == 14 && (wordBefore(text, t.start-1) == "RSI" || wordBefore(text, t.start-1) == "ATR")):
		return
	}
	m.marks = append(m.marks, mark{token: t})
}

// isLevel reports whether what looks like a year stands where only a price can: "closed at 2028".
func isLevel(head, tail string) bool {
	word := wordBefore(head, len(head)-1)
	return (word == "at" || word == "above" || word == "below") && wordAfter(tail, 1) == "" || hasAnyPrefix(tail, "点", " points")
}

// rangeEnd is the day that follows a link at the start of tail, if any.
func rangeEnd(tail string) date {
	for _, link := range []string{"-", "–", " and ", " to "} {
		if t := (token{start: len(link)}); strings.HasPrefix(tail, link) && t.readDate(tail) {
			return t.date
		}
	}
	return date{}
}

// isSplit reports whether value is one side of 60/40.
func isSplit(head, tail string, value float64) bool {
	other := strconv.Itoa(100 - int(value))
	return strings.HasPrefix(tail, "/"+other) || strings.HasSuffix(head, other+"/")
}

func isAbbreviation(word string) bool {
	return len(word) <= 3 && strings.HasSuffix(strings.ToLower(word), "ma")
}

// isCode reports whether the six digits between head and tail are set off as a stock's code is.
func isCode(head, tail string) bool {
	return strings.Contains(head, "代码") || strings.HasSuffix(head, "（") && strings.HasPrefix(tail, "）") || strings.HasSuffix(head, "(") && strings.HasPrefix(tail, ")")
}

// startsNoun reports whether tail begins with something that is counted.
func startsNoun(tail string) bool {
	word := wordAfter(tail, 1)
	return at(tail, 0) == ' ' && (len(word) > 3 && strings.HasSuffix(word, "s") && word != "points" && word != "versus" || word == "of") ||
		hasAnyPrefix(strings.TrimPrefix(tail, " "), "个", "只", "家", "次", "位", "名", "条", "项")
}

// isParameter reports whether head ends inside the brackets of RSI(14) or MACD (12, 26, 9).
func isParameter(head string) bool {
	head, ok := strings.CutSuffix(strings.TrimRight(head, "0123456789, "), "(")
	word := wordBefore(head, len(strings.TrimSuffix(head, " ")))
	return ok && (word == "RSI" || word == "MACD" || word == "ATR" || word == "EMA" || word == "KDJ" || word == "Bollinger")
}

// words marks the text between two tokens.
func (m *marker) words(i, end int) {
	for i < end {
		switch c := m.text[i]; {
		case isLetter(c) || isDigit(c):
			i = m.english(i, end)
		case c >= 0x80:
			i = m.chinese(i, end)
		default:
			if cue := lexicon()[m.text[i:i+1]]; cue != 0 {
				m.add(i, i+1, mark{cue: cue})
			} else if e := m.edgeAt(i); e != 0 {
				m.add(i, i+1, mark{edge: e})
			}
			i++
		}
	}
}

func (m *marker) edgeAt(i int) edge {
	text := m.text
	switch text[i] {
	case ',', memberEnd:
		return clauseEnd
	case '|':
		return cellEnd
	case ';':
		return sentenceEnd
	case '.', '?', '!':
		if word := wordBefore(text, i); (at(text, i+1) <= ' ' || text[i+1] == '*') && word != "vs" && word != "approx" && word != "est" && word != "Inc" {
			return sentenceEnd
		}
	case '\n':
		next := strings.TrimLeft(text[i+1:min(len(text), i+40)], " \t\r")
		tail := strings.TrimRight(text[max(0, i-4):i], "\r ")
		before := at(tail, len(tail)-1)
		c := at(next, 0)
		switch {
		case c == '\n' || c == '#':
			return paragraphEnd
		case c >= 'a' && c <= 'z' && !strings.Contains(next, ":"), (before >= 'a' && before <= 'z' || before == ',') && (c == '$' || isDigit(c) && !hasAnyPrefix(next[digitsEnd(next, 0):], ". ", ") ", "-")):
			return 0 // a wrapped line
		}
		return sentenceEnd
	}
	return 0
}

func (m *marker) english(i, limit int) int {
	const longest = 24 // of a symbol
	text, end := m.text, i
	for end < min(limit, i+longest) && (isLetter(text[end]) || isDigit(text[end]) || strings.IndexByte(".-=", text[end]) >= 0 && end+1 < limit && text[end+1] > ' ' && text[end+1] <= 'Z') {
		end++
	}
	word := wordAfter(text[:limit], i)
	for _, name := range []string{text[i:end], word} {
		if symbol := m.symbols[name]; symbol != "" {
			m.add(i, i+len(name), mark{symbol: symbol})
			return i + len(name)
		}
	}
	if word == "" {
		return end
	}
	end = i + len(word)
	lower, second := strings.ToLower(word), wordAfter(text[:limit], end+1)
	if cue, ok := lexicon()[lower+"_"+strings.ToLower(second)]; ok && second != "" {
		m.add(i, end+1+len(second), mark{cue: cue})
		return end + 1 + len(second)
	}
	if s, last, ok := spanAt(text[:limit], end+1, countOf(lower)); ok && countOf(lower) > 1 {
		m.add(i, last, mark{span: s})
		return last
	}
	if d := m.dateWord(word, i); d != (date{}) {
		m.add(i, end, mark{date: d})
	} else if cue := lexicon()[lower]; cue != 0 {
		m.add(i, end, mark{cue: cue})
	}
	if n, last := whole(text[:limit], end); n > 0 && isAbbreviation(word) { // MA20
		m.add(end, last, mark{span: span{bars: n}})
	}
	return end
}

func (m *marker) dateWord(word string, i int) date {
	for d := time.Sunday; d <= time.Saturday; d++ {
		if word == d.String() || word == d.String()[:3] && d != time.Sunday && d != time.Saturday {
			return date{weekday: int(d) + 1}
		}
	}
	if word == "May" && (i < 2 || m.text[i-2] == '.' || m.text[i-1] == '\n') && wordAfter(m.text, i+4) == "be" {
		return date{}
	}
	return date{month: monthOf(word)}
}

func (m *marker) chinese(i, limit int) int {
	const longest = 4 * 3 // bytes
	text := m.text[:limit]
	r, size := utf8.DecodeRuneInString(text[i:])
	switch {
	case strings.ContainsRune("，、", r):
		m.add(i, i+size, mark{edge: clauseEnd})
	case strings.ContainsRune("。；！？", r):
		m.add(i, i+size, mark{edge: sentenceEnd})
	}
	for n, name := range [...]string{"周日", "周一", "周二", "周三", "周四", "周五", "周六"} {
		if strings.HasPrefix(text[i:], name) {
			m.add(i, i+len(name), mark{date: date{weekday: n + 1}})
			return i + len(name)
		}
	}
	for n, name := range [...]string{"一季度", "二季度", "三季度", "四季度", "上半年", "下半年"} {
		if d := (date{month: n*3 + 1, months: 3}); strings.HasPrefix(text[i:], name) {
			if n >= 4 {
				d = date{month: (n-4)*6 + 1, months: 6}
			}
			m.add(i, i+len(name), mark{date: d})
			return i + len(name)
		}
	}
	if n := slices.Index([]rune("  两三四五六七八九十"), r); n > 0 && !strings.HasSuffix(text[:i], "周") && !strings.HasSuffix(text[:i], "十") {
		if s, end, ok := spanAt(text, i+size, n); ok && !strings.HasPrefix(text[end:], "后") {
			m.add(i, end, mark{span: s})
			return end
		}
	}
	if r == '收' && strings.TrimSpace(text[i+size:]) == "" && limit < len(m.text) {
		m.add(i, i+size, mark{cue: cClose})
	}
	for end := min(limit, i+longest); end > i; end-- {
		if cue, ok := lexicon()[text[i:end]]; ok {
			m.add(i, end, mark{cue: cue})
			return end
		}
	}
	return i + size
}
