package figures

import (
	"regexp"
	"strings"
	"sync"
)

// A number that points to a place or names a thing measures nothing, and is no figure.

// places are the words that also name their number as a key or the heading of a column.
const places = `line|page|slide|paragraph|section|clause|chapter|footnote|version|port|id|status|code|rank`

var references = sync.OnceValue(func() (r struct{ whole, dotted, key, column, after *regexp.Regexp }) {
	const (
		numbered = `section|clause|chapter|article|exhibit|table|figure|fig|item|note|appendix|rule|step|version|release`
		counted  = places + `|` + numbered + `|pp?|para|row|column|chart|form|criterion|round|out of|issue|commit|no\.`
		ranged   = `([\d.]+ ?(-|–|:|to|至|到) ?)?$`
		listed   = `([\d.–-]+(,|,? and|,? or) )*`
	)
	r.whole = regexp.MustCompile(`((?i:\b(` + counted + `)\.?[ (]*|\b(` + counted + `)s ` + listed + `)|第 ?|(^|[^\p{Han}]|[见如附])[图表] ?` +
		`|\b(HTTP|RFC|ISO|IFRS|IAS|ASC|PR|Node|Java|iPhone) |\bCVE-\d+-|\blocalhost:|\w\.[a-z]{1,4}:|\w[./][\w-]+/)` + ranged)
	r.dotted = regexp.MustCompile(`((?i:\b(` + numbered + `)\.? |\b(` + numbered + `)s ` + listed + `|\b(arxiv|doi):? ?)|§ ?|第 ?|(^|[^\p{Han}]|[见如附])[图表] ?` +
		`|\b(Go|Python|Ubuntu|TLS|Basel) |\bHTTP/)` + ranged)
	r.key = regexp.MustCompile(`(?i)\b(` + places + `|(line|page)s)( number)?[ *]*:[ *]*([\d.]+[-–\x01] ?)*$`)
	r.column = regexp.MustCompile(`(?i)^[ *]*(#|no\.|(` + places + `)|(line|page)\(?s\)?|页码|行号|序号)[ *]*$`)
	r.after = regexp.MustCompile(`^( ?页|\.[a-z]{2,4}\b|\(k\)|/7\b| (error|response|status)\b)`)
	return r
})

// isReference reports whether t, a number without a unit, is a line, a page, a section, a version, a status or a citation.
func isReference(text string, t *token) bool {
	const near = 40
	r, head, tail := references(), text[max(0, t.start-near):t.start], text[t.end:min(len(text), t.end+near)]
	if c := at(tail, 1); at(tail, 0) == ' ' && (isLetter(c) || c >= 0x80) && isOwnClause(head) { // "Bottom line: 450 shops closed"
		return false
	}
	if !t.bare() {
		return r.dotted.MatchString(head) && !strings.HasSuffix(head, "figure ") || r.key.MatchString(head)
	}
	before, after := strings.TrimRight(head, "0123456789,-– ^"), strings.TrimLeft(tail, "0123456789,-– ")
	isAlone := len(before)+len(after)+1 >= len(head)+len(tail)
	isCitation := (t.value < 100 || isAlone && t.value < 1000) && (strings.HasSuffix(before, "[") || strings.HasSuffix(before, "【")) && hasAnyPrefix(after, "]", "】")
	return isCitation || r.after.MatchString(tail) || r.whole.MatchString(head) || r.key.MatchString(head) || strings.HasSuffix(strings.TrimRight(head, " "), "§")
}

func isOwnClause(head string) bool { return strings.HasSuffix(strings.TrimRight(head, " *"), ":") }

// code matches a fenced block in a programming language, and a span with the signs of one.
var code = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?s)```(?:go|py|python|js|javascript|ts|typescript|java|c|cpp|rust|ruby|sh|bash|sql|diff)\n.*?(?:```|$)|```|`[^`\n]*`")
})

// codeIn lists the stretches of text that are source code, in order.
func codeIn(text string) (found [][]int) {
	if !strings.Contains(text, "`") {
		return nil
	}
	for _, place := range code().FindAllStringIndex(text, -1) {
		if strings.ContainsAny(text[place[0]:place[1]], "=<>([{;\n") {
			found = append(found, place)
		}
	}
	return found
}
