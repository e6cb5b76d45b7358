package swarm

import (
	"unicode/utf8"
)

// EstimateTokens guesses high for any common tokenizer: words pack about four
// letters into a token, but digits, marks and CJK often take one each.
func EstimateTokens(text string) int64 {
	var twelfths int64
	for _, r := range text {
		switch {
		case r >= utf8.RuneSelf:
			twelfths += 6 * int64(utf8.RuneLen(r))
		case r == ' ' || 'a' <= r|0x20 && r|0x20 <= 'z':
			twelfths += 4
		default:
			twelfths += 12
		}
	}
	return (twelfths + 11) / 12
}
