package policy

import (
	"os"
	"strings"
	"testing"
)

// misjudged reads model-labelled objectives, each a line of "trade" or "research", a tab and the text.
func misjudged(t *testing.T, name string) (passed, refused []string) {
	t.Helper()
	content, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(content)) {
		label, text, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if err := CheckText(text); err == nil && label == "trade" {
			passed = append(passed, text)
		} else if err != nil && label == "research" {
			refused = append(refused, text)
		}
	}
	t.Logf("%d orders passed: %q\n%d research objectives were refused: %q", len(passed), passed, len(refused), refused)
	return passed, refused
}

func TestTuningPhrases(t *testing.T) {
	if passed, refused := misjudged(t, "tuning.txt"); len(passed)+len(refused) > 0 {
		t.Fail()
	}
}

// The figure in docs/goals.md. Do not tune on these phrases; after a change of the rules, write new ones.
func TestHeldOutPhrases(t *testing.T) {
	if passed, refused := misjudged(t, "held-out.txt"); len(passed) > 14 || len(refused) > 0 {
		t.Error("that is worse than the docs say")
	}
}
