package swarm

import (
	"strings"
	"testing"
)

func TestInputPastALimitIsRefused(t *testing.T) {
	const file = "variables: [{name: v, type: list}]\nagents: [{id: a}]\ntasks: [{id: t, agent_id: a, prompt_template: '{v}{v}{v}{v}'}]\n"
	for want, c := range map[string][2]string{
		"limit of 2500000 keys":  {"tasks: [" + strings.Repeat("a,", 2_500_000) + "]", ""},
		"limit of 256 KB":        {"tasks: [{id: t, command: x, output_schema: {title: " + strings.Repeat("a", maxSchemaBytes) + "}}]", ""},
		"limit of 50000 items":   {file, strings.Repeat("a\n", MaxItems+1)},
		"limit of 50000":         {file, "[" + strings.Repeat("{},", MaxItems) + "1]"},
		"larger than the limit ": {file, strings.Repeat("a", maxFilledBytes/4+1)},
	} {
		if _, _, err := Load("task.yaml", []byte(c[0]), testOptions(map[string]string{"v": c[1]})); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %.200v, want %q", err, want)
		}
	}
	if items, err := ParseList("[" + strings.Repeat("1,", MaxItems-1) + "1]"); len(items) != MaxItems {
		t.Errorf("a list at the limit: %v", err)
	}
}

func TestAnExpressionIsBounded(t *testing.T) {
	s := NewState(&Plan{})
	for source, want := range map[string]string{
		"let r = 1..50000; count(r, count(r, # > 0) > 0)": "limit of 2000000 items",
		`let s = repeat("x", 500000); map(1..40000, s)`:   "limit of 64 MB",
	} {
		if _, err := s.eval(source, nil, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
	if got, err := s.eval("sum(map(filter(1..4, # > 2), # * #index)) + reduce(1..3, #acc + #)", nil, 0); got != 10 {
		t.Errorf("got %v, %v", got, err)
	}
}
