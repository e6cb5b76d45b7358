package swarm

import (
	"strings"
	"unicode"
)

// maxIDBytes leaves room in a file name for the suffixes of rounds and items.
const maxIDBytes = 128

func isNameRune(r rune, first bool) bool {
	return r == '_' || unicode.IsLetter(r) || !first && unicode.IsDigit(r)
}

// isID reports whether id is safe as a file name and as a command's argument.
func isID(id string) bool {
	for i, r := range id {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) && (i == 0 || !strings.ContainsRune("_-.", r)) {
			return false
		}
	}
	return id != "" && len(id) <= maxIDBytes && !strings.HasSuffix(id, ".")
}

// IsToken reports whether s can be one token of a NATS subject or stream name.
func IsToken(s string) bool {
	return s != "" && len(s) <= 64 && !strings.ContainsFunc(s, func(r rune) bool {
		return r > unicode.MaxASCII || !isNameRune(r, false) && r != '-'
	})
}
