package skills

import (
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for text, want := range map[string][2]string{
		"---\nname: dcf\ndescription: Value a firm.\n---\n\n# DCF\nSteps\n": {"Value a firm.", "# DCF\nSteps"},
		"---\ndescription: >\n  Two\n  lines.\ntags: [a]\n---\nSteps":       {"Two lines.", "Steps"},
		"---\nname: x\ndescription: Use when: prices move\n---\nSteps":      {"Use when: prices move", "Steps"},
		"---\nname: x\n---\n# Title\nA\n---\nB":                             {"Title", "# Title\nA\n---\nB"},
		"# Title\nSteps":                                                    {"Title", "# Title\nSteps"},
		"":                                                                  {"", ""},
	} {
		if about, body := parse(text); [2]string{about, body} != want {
			t.Errorf("%q: got %q, %q", text, about, body)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("---\nname: a\ndescription: |\n  b\n  c\n---\nd")
	f.Fuzz(func(t *testing.T, text string) {
		if about, body := parse(text); strings.Contains(about, "\n") || !strings.Contains(text, body) {
			t.Fatalf("got %q, %q", about, body)
		}
	})
}
