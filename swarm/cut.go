package swarm

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Cut shortens text to about limit characters, keeping its head and its tail.
// The notice between them says how to read the rest under handle, and is there
// however small the limit.
func Cut(text string, limit int, handle string) string {
	total := utf8.RuneCountInString(text)
	if total <= limit {
		return text
	}
	return CutEnds(text, text, total, limit, handle)
}

// CutEnds is Cut for a text of total characters of which only the start and
// the end, each at least limit/2 long, are at hand.
func CutEnds(start, end string, total, limit int, handle string) string {
	const form = "\n[... cut: %d of %d characters are left out here. Call read_result with call_id %q and offset %d to read on. ...]\n"
	room := max(0, limit-utf8.RuneCountInString(fmt.Sprintf(form, total, total, handle, total)))
	head, tail := 0, len(end)
	for range room - room/2 {
		_, size := utf8.DecodeRuneInString(start[head:])
		head += size
	}
	for range room / 2 {
		_, size := utf8.DecodeLastRuneInString(end[:tail])
		tail -= size
	}
	return start[:head] + fmt.Sprintf(form, total-room, total, handle, room-room/2) + end[tail:]
}

// HasCut reports whether text holds the notice of a Cut.
func HasCut(text string) bool { return strings.Contains(text, "\n[... cut: ") }
