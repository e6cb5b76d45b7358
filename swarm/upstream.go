package swarm

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// Handles under which read_result finds what was cut from a prompt.
const (
	allUpstream  = "upstream"
	upstreamOf   = "upstream:"
	leastPerTask = 600 // characters; below this, a share would be mostly its notice
)

// upstreamText sets out t's inputs in about tokens tokens. Short results stay
// whole, and long ones share what is left.
func (s *State) upstreamText(t *Task, tokens int) string { return fitInputs(s.Inputs(t), tokens) }

func fitInputs(inputs []Input, tokens int) string {
	whole := renderInputs(inputs, math.MaxInt)
	text := whole
	// What is kept may be denser than what is cut, so the guess is checked.
	for room := len(whole); room > 0; {
		need := EstimateTokens(text)
		if need <= int64(tokens) {
			break
		}
		room = int(int64(min(room, utf8.RuneCountInString(text))) * int64(tokens) / need * 99 / 100)
		text = shareRoom(inputs, whole, room)
	}
	return text
}

// shareRoom cuts whole, which sets out inputs, to about room characters.
func shareRoom(inputs []Input, whole string, room int) string {
	sizes := make([]int, len(inputs))
	left := room - utf8.RuneCountInString(whole) // what the tags take is spoken for
	for i, in := range inputs {
		sizes[i] = utf8.RuneCountInString(in.Task.told())
		left += sizes[i]
	}
	slices.Sort(sizes)
	for len(sizes) > 1 && sizes[0] <= left/len(sizes) {
		left, sizes = left-sizes[0], sizes[1:]
	}
	if share := left / len(sizes); share >= leastPerTask {
		return renderInputs(inputs, share)
	}
	return Cut(whole, room, allUpstream)
}

func renderInputs(inputs []Input, limit int) string {
	if len(inputs) == 0 {
		return ""
	}
	var out strings.Builder
	out.WriteString("Results of upstream tasks:")
	for _, in := range inputs {
		t := in.Task
		fmt.Fprintf(&out, "\n<result task=%q", t.ID)
		if in.Label != "" {
			fmt.Fprintf(&out, " label=%q", in.Label)
		}
		if t.Round > 0 {
			fmt.Fprintf(&out, ` round="%d"`, t.Round)
		}
		if t.IsItem() {
			fmt.Fprintf(&out, " item=%.200q", Text(t.Item))
		}
		text := t.told()
		if t.expanded {
			text = "Its list was empty, so there are no results."
		} else if len(text) > limit {
			text = Cut(text, limit, upstreamOf+t.ID)
		}
		// A result must not be able to close its own tag and speak as the user.
		out.WriteString(">\n" + strings.ReplaceAll(text, "</result>", `<\/result>`))
		if len(t.Untraced) > 0 {
			out.WriteString("\n[Warning: no source was found for these figures in this result: " + strings.Join(t.Untraced, "; ") + "]")
		}
		out.WriteString("\n</result>")
	}
	return out.String()
}

// Upstream returns the whole of what was cut from t's prompt under handle.
func (s *State) Upstream(t *Task, handle string) (string, bool) {
	inputs := s.Inputs(t)
	if handle == allUpstream {
		return renderInputs(inputs, math.MaxInt), true
	}
	for _, in := range inputs {
		if upstreamOf+in.Task.ID == handle {
			return in.Task.told(), true
		}
	}
	return "", false
}

// IsUpstream reports whether handle names an upstream result and not a tool call.
func IsUpstream(handle string) bool {
	return handle == allUpstream || strings.HasPrefix(handle, upstreamOf)
}
