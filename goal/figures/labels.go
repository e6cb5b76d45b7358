package figures

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// label is what some words say that a number is of. A key, a heading and a sentence are all read into one, so that they can be compared.
type label struct {
	measures []string
	words    []string // the stems of the rest; in Chinese, each pair of characters
}

// wordsOf cuts text into lower-case words in the singular, runs of digits and single Chinese characters.
func wordsOf(text string) []string {
	var words []string
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		end := i + size
		switch {
		case isDigit(text[i]):
			end = digitsEnd(text, i)
			words = append(words, text[i:end])
		case isLetter(text[i]):
			for isLetter(at(text, end)) && (text[end] >= 'a' || text[end-1] < 'a') { // netIncome is two
				end++
			}
			words = append(words, singular(strings.ToLower(text[i:end])))
		case unicode.Is(unicode.Han, r):
			words = append(words, text[i:end])
		}
		i = end
	}
	return words
}

func singular(word string) string {
	if len(word) > 3 && word != "shares" && !strings.HasSuffix(word, "ss") {
		return strings.TrimSuffix(word, "s")
	}
	return word
}

func labelOf(text string) (l label) {
	const longest, stem = 300, 6
	g, words := vocabulary(), wordsOf(text[max(0, len(text)-longest):])
	before := "" // a Chinese character
	for i := 0; i < len(words); i++ {
		word, last := words[i], before
		before = ""
		list := g.phrases[word]
		if n := slices.IndexFunc(list, func(p *phrase) bool { return slices.Equal(p.words, words[i:min(len(words), i+len(p.words))]) }); n >= 0 {
			i += len(list[n].words) - 1
			l.measures, word = append(l.measures, list[n].measures...), list[n].word
		} else if g.idle[word] || isLetter(word[0]) && len(word) < 3 || isDigit(word[0]) && len(word) > 3 {
			continue
		} else if word[0] >= utf8.RuneSelf {
			if before, word = word, last+word; last == "" {
				continue
			}
		}
		if word != "" {
			l.words = append(l.words, word[:min(len(word), stem)])
		}
	}
	return l
}

func (l label) with(more label) label {
	return label{slices.Concat(l.measures, more.measures), slices.Concat(l.words, more.words)}
}

func (l label) empty() bool { return len(l.measures)+len(l.words) == 0 }

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(s string) bool { return slices.Contains(b, s) })
}

// shared lists the terms of l that other has too.
func (l label) shared(other label) (terms []string) {
	for _, term := range slices.Concat(l.measures, l.words) {
		if (slices.Contains(other.measures, term) || slices.Contains(other.words, term)) && !slices.Contains(terms, term) {
			terms = append(terms, term)
		}
	}
	return terms
}

// isRate reports whether l may name something that is given in percent.
func (l label) isRate() bool {
	return slices.ContainsFunc(l.measures, func(name string) bool { return vocabulary().measures[name].isRate })
}

// trail is the words after a figure that are about it, as in "$48B of net income", and where those of the next figure begin.
// gap runs to that figure, or else to the end of the sentence.
func trail(gap string, last bool) (words string, next int) {
	const longest = 80
	end := strings.IndexAny(gap, ",;:|()\x01，、（）：—")
	if end < 0 {
		end = len(gap)
	}
	for i := 0; i < min(end, longest); i++ {
		word := wordAfter(gap, i)
		switch word {
		case "and", "but", "while", "versus", "vs", "against", "compared", "or":
			return gap[:i], i
		case "on", "from", "with", "than", "as", "at", "by", "after", "to":
			if !strings.HasPrefix(gap[i:], "to shareholders") && (!last || word != "on" || i > 1) {
				return gap[:i], 0
			}
		}
		i += len(word)
	}
	if end == len(gap) && !last {
		if noun := wordAfter(gap, 1); at(gap, 0) == ' ' && strings.HasSuffix(noun, "s") { // what it counts
			return noun, 0
		}
		return "", 0
	}
	return gap[:min(end, longest)], end
}

// name labels the figures of a sentence that begins at start. One whose own words name no measure is about that of the one before.
func (s *sentence) name(claims []*claim, start int) {
	end, whole := start+len(s.words), labelOf(s.words)
	isInTurn := containsAny(s.words, "respectively", "分别")
	var row label
	if s.isRow {
		for cell := range strings.SplitSeq(s.words, "|") {
			if hasFigure(cell) {
				break
			}
			row = row.with(labelOf(cell))
		}
	}
	for i, k := range claims {
		lead, stop := s.text[min(start, k.start):k.start], end
		if i+1 < len(claims) {
			stop = claims[i+1].start
		}
		after, next := trail(s.text[k.end:max(stop, k.end)], i+1 == len(claims))
		start = k.end + next
		k.label = labelOf(lead)
		if cut := strings.LastIndexAny(lead, ",，|\x01"); cut >= 0 && !isInTurn {
			if own := labelOf(lead[cut:]); own.measures != nil || s.isRow {
				k.label = own
			}
		}
		if k.label = k.label.with(labelOf(after)).with(row); s.isRow && k.cell < len(s.titles) {
			k.label = k.label.with(s.titles[k.cell])
		}
		k.label.words = slices.DeleteFunc(k.label.words, func(word string) bool { return len(word) > 2 && strings.HasPrefix(strings.ToLower(k.symbol), word) })
		k.topic, k.context, k.place = k.label, whole, i
		if k.label.measures == nil && (!s.isRow || len(k.label.words) <= 1) {
			k.topic = k.label.with(s.topic)
			k.carried = i > 0 && k.label.empty() && !s.isRow && k.own&(cPrice|cVolume)&^claims[i-1].cues == 0
		}
		if s.topic = k.label; k.label.measures == nil {
			s.topic = label{k.topic.measures, k.topic.words[:min(len(k.topic.words), 12)]}
		}
	}
	if len(claims) == 0 && whole.measures != nil {
		s.topic = whole
	}
}
