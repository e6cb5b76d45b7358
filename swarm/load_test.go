package swarm

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"swarm/events"
)

const small = `variables:
  - {name: target, default: ACME}
agents:
  - id: analyst
    tools: [read_file]
tasks:
  - id: research
    agent_id: analyst
    prompt_template: |
      Read the notes.
      Study {target}.
  - id: write
    agent_id: analyst
    prompt_template: Write.
    depends_on: [research]
`

const (
	deps  = "    depends_on: [research]\n"
	rated = deps + "    output_schema: {properties: {view: {enum: [buy, sell]}, sure: {type: boolean}, n: {type: integer}, either: {type: [string, number]}}}\n"
)

func TestComparisonsThatCanHoldAreValid(t *testing.T) {
	for _, until := range []string{
		"tasks.write.output.sure", "tasks.write.output.view > 'a'", "tasks.write.output.view == nil", "tasks.write.output.n == 1.0",
		"tasks.write.output.either in [1, 'a']", "float(vars.target) > 3", "tasks.research.status != 'skipped'", "'A' in vars.target",
	} {
		mustPlan(t, strings.Replace(small, deps, rated, 1)+"loops:\n- tasks: write\n  max_rounds: 2\n  until: >\n    "+until)
	}
}

func TestFaultsAreFoundWhereTheyAre(t *testing.T) {
	for _, c := range [][3]string{
		{"depends_on:", "depends:", `15:5: unknown key "depends"; closest is "depends_on"`},
		{"prompt_template: W", "prompt: W", `14:5: unknown key "prompt"; closest is "prompt_template"`},
		{"[research]", "[reserch]", `15:18: no task named "reserch"; closest is "research"`},
		{"agent_id: analyst", "agent_id: analist", `8:15: no agent named "analist"; closest is "analyst"`},
		{"[read_file]", "[read_fil]", `5:13: no tool named "read_fil"; closest is "read_file"`},
		{"tools: [read_file]", "skills: [value]", `5:14: no skill named "value"; closest is "valuation"`},
		{"{target}.", "{targt}.", `11:13: no variable named "targt"; closest is "target"`},
		{"{target}.", "{item}.", `11:13: no variable named "item"; it exists only in a task with for_each`},
		{"default: ACME", "required: true", `2:5: variable "target" is required; give it with --var target=VALUE`},
		{"id: write", "id: Research", `12:9: duplicate id "Research"; the first is on line 7`},
		{"id: write", "id: ../write", `12:9: id "../write" is no safe file name`},
		{"  - id: write", "    depends_on: write\n  - id: write", "12:17: dependency cycle: research -> write -> research"},
		{deps, "    input_from: {x: research}\n", `15:21: input_from names "research", which is not upstream of "write"`},
		{deps, deps + deps, `16:5: "depends_on" is given twice; the first is on line 15`},
		{"Write.", "{target}", "14:22: prompt_template must be a single value, not a list or a map; text that starts with { or [ needs quotes"},
		{"Write.", "Write: now", `14:27: not valid YAML`},
		{"Write.", "“Write: now”", `needs straight quotes`},
		{"    agent_id", "     agent_id", `8:14: not valid YAML: mapping values are not allowed in this context; this line is indented too far`},
		{"    agent_id", "   agent_id", `check the indentation`},
		{"agent_id: ", "agent_id:", `a key needs a colon and a space after it`},
		{"default: ACME", "default: the {a} maker", `quote text that contains a brace`},
		{"  - id: analyst", "  analyst:", `4:3: agents must be a list, in which each item starts like "- id: analyst"`},
		{"- {name: target, default: ACME}", "target: ACME", `starts like "- name: target"`},
		{"tasks:", "budget: 5\ntasks:", `6:9: budget must be a map of keys and values; its keys are tokens, usd, time`},
		{"Write.", "Write \xff", `save the file as UTF-8`},
		{"Write.", "Write \xff", `14:28: not valid YAML`},
		{"Write.", "Rank the #1 stock", `14:22: prompt_template would end before "#1 stock"`},
		{"Write.", "!include prompt.md", `14:22: prompt_template: YAML would drop !include`},
		{"Write.", `"Read C:\data"`, `single quotes`},
		{"Write.", `"Read C:\Users"`, `single quotes`},
		{"id: write", "id:\u00a0write", `line 12 has a no-break space`},
		{"variables:", "```yaml\nvariables:", "remove the ``` lines"},
		{"default: ACME", "default: ACME, the maker", `2:35: unknown key "the maker"; inside { }, text that contains a comma needs quotes`},
		{"tools: [read_file]", "model: openai/gpt-5", `5:5: unknown key "model"; closest is "model_name"`},
		{"    tools", "\ttools", `not valid YAML`},
		{"tools: [read_file]", "max_retries: two", `5:18: max_retries must be a plain number, not "two"`},
		{"tools: [read_file]", "timeout_seconds: 0", `5:22: timeout_seconds must be from 0.01`},
		{"tasks:", "heartbeat: {interval: 5}\ntasks:", `6:23: interval: "5" is no length of time`},
		{"tasks:", "market: {as_of: 28/06/2024}\ntasks:", `6:17: as_of must be a date written YYYY-MM-DD`},
		{"tasks:", "budget: {usd: 0}\ntasks:", `6:15: usd must be above 0; for no cap, leave it out`},
		{"tasks:", "goal: {objective: x, budget: {time: 0s}}\ntasks:", `time must be above 0`},
		{"tasks:", "figures: strcit\ntasks:", `6:10: figures cannot be "strcit"`},
		{deps, deps + "---\ntasks: []\n", "a second YAML document"},
		{deps, deps + "    when: tasks.research.output ==\n", "16:11: when: unexpected token"},
		{deps, deps + "    when: vars.targt == 1\n", `16:11: no variable named "targt"`},
		{deps, deps + "    when: tasks.research.output.go\n", `has no field "go"; give that task an output_schema`},
		{deps, "    when: tasks.research.output == ''\n", `when reads "research", which is not upstream`},
		{deps, deps + "    when: vars.target == 3\n", `16:11: vars.target is text, and 3 is a number; write float(vars.target)`},
		{deps, deps + "    when: 0.5 < tasks.research.output\n", `write float(tasks.research.output)`},
		{deps, deps + "    when: vars.target == true\n", `so it is never true; write "true" in quotes`},
		{deps, deps + "    when: vars.target\n", `when needs true or false, and vars.target is text`},
		{deps, deps + "    when: tasks.research.status == 'failed'\n", `is never "failed"; it is one of: completed, skipped`},
		{deps, rated + "  - {id: last, command: ls, depends_on: write, when: tasks.write.output.view == 'Buy'}", `is never "Buy"; it is one of: buy, sell`},
		{deps, rated + "  - {id: last, command: ls, depends_on: write, when: \"tasks.write.output.view in ['buy', 'hold']\"}", `is never "hold"`},
		{deps, rated + "loops: [{tasks: write, max_rounds: 2, until: tasks.write.output.sure == 'true'}]", `is true or false, and cannot be compared with "true"`},
		{deps, deps + "    for_each: vars.target\n", `give variable "target" type: list`},
		{deps, deps + "    output_schema: {verdict: string}\n", `unknown keyword "verdict"`},
		{deps, deps + "    command: ls\n", `takes no agent_id or prompt_template`},
		{deps, deps + "  - {id: last, command: ls, depends_on: write}\nloops: [{tasks: [research, last], max_rounds: 2}]", "must be in the loop"},
	} {
		_, _, err := Load("task.yaml", []byte(strings.Replace(small, c[0], c[1], 1)), testOptions(nil))
		if err == nil || !strings.HasPrefix(err.Error(), "task.yaml:") || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q gave\n%v\nwant %s", c[1], err, c[2])
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(small)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	want := string(events.Encode(mustPlan(t, small)))
	for name, file := range map[string]string{
		"BOM":             "\ufeff" + small,
		"CRLF":            strings.ReplaceAll(small, "\n", "\r\n"),
		"UTF-16":          string(wide),
		"comments":        strings.NewReplacer("id: write", "id: write #last", "Write.", "Write. # briefly").Replace(small),
		"document marks":  "---\n" + small + "...\n",
		"one for a list":  strings.NewReplacer("[research]", "research", "[read_file]", "read_file").Replace(small),
		"empty sections":  small + "market:\nloops:\n",
		"anchors, merges": strings.NewReplacer("    agent_id: analyst\n    prompt_template: |", "    <<: &who {agent_id: analyst}\n    prompt_template: |", "    agent_id: analyst\n    prompt_template: W", "    <<: *who\n    prompt_template: W").Replace(small),
	} {
		if got := string(events.Encode(mustPlan(t, file))); got != want {
			t.Errorf("%s gave\n%s\nwant\n%s", name, got, want)
		}
	}
	m := mustPlan(t, small+"market: {symbols: [000001, 7.10, '{target}'], as_of: 2024-06-28}").File.Market
	if !slices.Equal(m.Symbols, []string{"000001", "7.10", "ACME"}) || m.AsOf != "2024-06-28" {
		t.Errorf("unquoted values became %+v", m)
	}
}

func TestAliasesCannotExpandWithoutBound(t *testing.T) {
	file := "tasks:\n- id: t\n  command: ls\n  output_schema:\n    x-0: &a0 [1, 1, 1, 1, 1, 1, 1, 1, 1]\n"
	for i := 1; i < 30; i++ {
		file += fmt.Sprintf("    x-%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	for _, file := range []string{file, "tasks: &a [*a]", "&a {<<: *a}"} {
		if _, _, err := Load("task.yaml", []byte(file), testOptions(nil)); err == nil || !strings.Contains(err.Error(), "alias") {
			t.Errorf("%.40q gave %v", file, err)
		}
	}
}

func TestPromptsGetVariablesOnceAndUpstreamAlways(t *testing.T) {
	for system, inSystem := range map[string]bool{"You cover {target}.": false, "You cover {target}. {upstream_context} Use {upstream_context}.": true} {
		o := testOptions(map[string]string{"target": "{upstream_context}{target}"})
		o.AllowMissing = true
		plan, _, err := Load("task.yaml", []byte(strings.Replace(small, "tools: [read_file]", "tools: [bash]\n    system_prompt: "+system, 1)), o)
		if err != nil {
			t.Fatal(err)
		}
		s := NewState(plan)
		s.Task("research").Status, s.Task("research").Result = Completed, "FOUND {target}"
		p := s.prompt(s.Task("write"), 128_000)
		if !strings.Contains(p.System, "You cover {upstream_context}{target}.") || strings.Count(p.System+p.Text, "FOUND {target}") != 1 ||
			strings.Contains(p.System, "FOUND") != inSystem || !strings.Contains(p.System, "tool bash") || len(plan.Warnings) != 1 {
			t.Errorf("%+v\nwarnings: %q", p, plan.Warnings)
		}
	}
}

func upper(name string) (string, bool) { return strings.ToUpper(name), name != "unknown" }

func TestFill(t *testing.T) {
	for template, want := range map[string]string{
		"{a} {{a}} {unknown}":     "A {a} {unknown}",
		`{"k": {"n": {a}}} { a }`: `{"k": {"n": A}} { a }`,
		"{item.a.b} {a.b} {1} {}": "ITEM.A.B {a.b} {1} {}",
		"{公司x} ${a} {":            "公司X $A {",
	} {
		if got := Fill(template, upper); got != want {
			t.Errorf("%s gave %s, want %s", template, got, want)
		}
	}
	if got := FillCommand("${a} {a}", upper); got != "${a} A" {
		t.Error(got)
	}
}

func TestListsAsPeopleGiveThem(t *testing.T) {
	for _, text := range []string{"A,B", " A , B ,", "\ufeffA\r\n\r\nB\r\n", `["A", "B"]`, "A，B", "A,\nB,\n", "\xff\xfeA\x00\n\x00B\x00"} {
		if items, err := ParseList(text); err != nil || !slices.Equal(items, []any{"A", "B"}) {
			t.Errorf("%q gave %q, %v", text, items, err)
		}
	}
	if items, err := ParseList("Nestl\xe9"); err == nil {
		t.Errorf("text that is not UTF-8 gave %q", items)
	}
}

// --var target=$UNSET must not pass for a run that had nothing to do.
func TestARequiredListIsEmptyOnlyOnPurpose(t *testing.T) {
	file := []byte(strings.Replace(small, "default: ACME", "type: list, required: true", 1))
	for value, valid := range map[string]bool{"": false, "[]": true} {
		if _, _, err := Load("task.yaml", file, testOptions(map[string]string{"target": value})); (err == nil) != valid {
			t.Errorf("%q gave %v", value, err)
		}
	}
}

func TestOutputSchema(t *testing.T) {
	schema, err := CompileSchema(map[string]any{"type": "object", "required": []any{"n"}, "properties": map[string]any{"n": map[string]any{"type": "integer"}}})
	if err != nil {
		t.Fatal(err)
	}
	for answer, valid := range map[string]bool{
		`{"n": 1}`: true, "Here:\n```json\n{\"n\": 1}\n```\n": true,
		`{"n": "1"}`: false, `{}`: false, `{"n": 1} or so`: false, "```\n{\"n\": 1}\n```\n```\n{\"n\": 2}\n```": false,
	} {
		if got, err := schema.Check(answer); (err == nil) != valid || valid && got != `{"n": 1}` {
			t.Errorf("%q gave %q, %v", answer, got, err)
		}
	}
}

func TestPublishedSchemaIsCurrent(t *testing.T) {
	const path = "../docs/task.schema.json"
	schema, err := FileSchema()
	if *update && err == nil {
		err = os.WriteFile(path, append(schema, '\n'), 0o644)
	}
	if published, _ := os.ReadFile(path); err != nil || !json.Valid(published) || string(published) != string(schema)+"\n" {
		t.Fatalf("%v; run: go test ./swarm -update", err)
	}
}

func FuzzFill(f *testing.F) {
	f.Add("{a} {{b}} {item.c} ${d} {")
	f.Fuzz(func(t *testing.T, template string) {
		same := Fill(template, func(name string) (string, bool) { return "{" + name + "}", true })
		if !strings.Contains(template, "{{") && same != template {
			t.Fatalf("%q became %q", template, same)
		}
	})
}

func FuzzLoad(f *testing.F) {
	f.Add([]byte(small))
	f.Add([]byte(small + "    for_each: 1..2\n    output_schema: {type: object}\nloops: [{tasks: write, max_rounds: 2, until: round > 1}]\ngoal: {objective: x, criteria: [a]}"))
	f.Fuzz(func(t *testing.T, file []byte) {
		plan, _, err := Load("task.yaml", file, testOptions(nil))
		if err != nil {
			return
		}
		s := NewScheduler(&State{})
		s.Start("run", plan)
		s.Advance()
		if got := replay(t, s.Drain().Events); len(got.Roots) != len(plan.File.Tasks) {
			t.Fatalf("the plan of %q does not survive the log", file)
		}
	})
}
