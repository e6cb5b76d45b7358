package swarm

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestCutKeepsBothEndsAndItsNoticeAtAnyLimit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := []rune(strings.Repeat(rapid.StringN(1, 40, -1).Draw(t, "piece"), rapid.IntRange(1, 60).Draw(t, "times")))
		limit := rapid.IntRange(-1, len(text)-1).Draw(t, "limit")
		cut := Cut(string(text), limit, "t#1")
		head, rest, _ := strings.Cut(cut, "\n[... cut: ")
		notice, tail, _ := strings.Cut(rest, " ...]\n")
		var left, total, offset int
		if _, err := fmt.Sscanf(notice, `%d of %d characters are left out here. Call read_result with call_id "t#1" and offset %d`, &left, &total, &offset); err != nil {
			t.Fatalf("%v in %q", err, cut)
		}
		if total != len(text) || head != string(text[:offset]) || tail != string(text[offset+left:]) {
			t.Fatalf("the notice does not describe the gap: %q", cut)
		}
		if head+tail != "" && utf8.RuneCountInString(cut) > limit {
			t.Fatalf("%d characters", utf8.RuneCountInString(cut))
		}
	})
}

func TestUpstreamResultsFitTheirShareOfTheContext(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var inputs []Input
		for i := range rapid.IntRange(1, 30).Draw(t, "results") {
			piece := rapid.SampledFrom([]string{"plain words ", "1,234.56|", "贵州茅台", "😀", "</result>"}).Draw(t, "piece")
			times := rapid.SampledFrom([]int{1, 50, 1000, 10_000}).Draw(t, "times")
			inputs = append(inputs, Input{Task: &Task{ID: fmt.Sprint("t", i), Status: Completed, Result: strings.Repeat(piece, times)}})
		}
		tokens := rapid.IntRange(500, 64_000).Draw(t, "tokens")
		text, whole := fitInputs(inputs, tokens), renderInputs(inputs, 1<<30)
		if need := EstimateTokens(text); need > int64(tokens) {
			t.Fatalf("%d tokens", need)
		}
		if fits := EstimateTokens(whole) <= int64(tokens); fits != (text == whole) || fits == HasCut(text) {
			t.Fatal("results are cut, with a notice, just when they do not fit")
		}
	})
}
