package swarm

import (
	"unicode/utf8"
)

// EstimateTokens guesses high for any common tokenizer: words pack about four
// letters into a token, but capitals, digits, marks and CJK often take one each.
func EstimateTokens(text string) int64 {
	var twelfths int64
	var last rune
	for _, r := range text {
		switch {
		case r > 0xffff: // emoji and rare characters
			twelfths += 36
		case r >= utf8.RuneSelf:
			twelfths += 6 * int64(utf8.RuneLen(r))
		case r == ' ' || 'a' <= r && r <= 'z':
			twelfths += 4
		case last == ' ' && '0' <= r && r <= '9': // the space joins a word, but not a number
			twelfths += 12 + 8
		default:
			twelfths += 12
		}
		last = r
	}
	return (twelfths + 11) / 12
}
