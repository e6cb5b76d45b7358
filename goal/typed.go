package goal

import (
	"bytes"
	"iter"
	"unicode"
)

// onlyRepeats reports whether output has no word that is not in typed. So it
// sees through echo, cat, cp, sort and a change of case, but not through a
// program written to disguise its input.
func onlyRepeats(output, typed []byte) bool {
	known := map[string]bool{}
	// In a command, "a\nb" is typed for what comes out as the words a and b.
	unescaped := bytes.ReplaceAll(bytes.ReplaceAll(typed, []byte(`\n`), []byte(" ")), []byte(`\t`), []byte(" "))
	for _, text := range [][]byte{typed, unescaped} {
		for word := range words(text) {
			known[string(bytes.ToLower(word))] = true
		}
	}
	for word := range words(output) {
		if !known[string(bytes.ToLower(word))] {
			return false
		}
	}
	return true
}

func words(text []byte) iter.Seq[[]byte] {
	return bytes.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
