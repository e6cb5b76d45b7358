package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"swarm/cmd/swarm/swarmtest"
	"swarm/events"
	"swarm/runtime/audit"
	"swarm/swarm"
)

const acmePrices = `Date,Open,High,Low,Close,Volume
2024-06-03,180.90,184.75,179.65,183.15,1722300
2024-06-04,183.40,191.30,182.85,190.55,4480900
2024-06-05,190.10,190.95,186.35,187.44,2341200
`

const acmeMarket = "market: {symbols: [ACME], as_of: 2024-06-05, files: {ACME: acme.csv}}\n"

// figuresProject plays the turns listed under each task's prompt; the last is repeated.
func figuresProject(t *testing.T, task string, turns map[string][]swarmtest.Reply) (*swarmtest.Project, *swarmtest.Model) {
	t.Parallel()
	model := swarmtest.NewModel(t, func(c *swarmtest.Call) swarmtest.Reply {
		for prompt, replies := range turns {
			if strings.Contains(c.Messages[1].Content, prompt) {
				return replies[min(c.Turn(), len(replies)-1)]
			}
		}
		return swarmtest.Reply{Text: "Done."}
	})
	return swarmtest.NewProject(t, "task.yaml", task, "acme.csv", acmePrices).Use(model), model
}

func figuresUntraced(p *swarmtest.Project, want map[string]string) {
	p.T.Helper()
	for _, task := range p.Status().Tasks {
		if got := strings.Join(task.Untraced, " "); got != want[task.ID] {
			p.T.Errorf("%s: untraced %q, want %q", task.ID, got, want[task.ID])
		}
	}
}

func TestFigureModes(t *testing.T) {
	const wrong, right = "ACME closed at $187.40.", "ACME closed at $187.44."
	for name, c := range map[string]struct {
		head, second, untraced string
		exit, calls            int
	}{
		"repair is the default with prices": {acmeMarket, right, "", 0, 2},
		"repair gives one turn":             {acmeMarket, wrong, "187.40", 0, 2},
		"flag gives none":                   {acmeMarket + "figures: flag\n", right, "187.40", 0, 1},
		"strict takes a repair":             {acmeMarket + "figures: strict\n", right, "", 0, 2},
		"strict fails":                      {acmeMarket + "figures: strict\n", wrong, "187.40", 1, 2},
		"off":                               {acmeMarket + "figures: off\n", right, "", 0, 1},
		"off is the default elsewhere":      {"", right, "", 0, 1},
	} {
		t.Run(name, func(t *testing.T) {
			p, model := figuresProject(t, c.head+"agents: [{id: a}]\ntasks: [{id: one, agent_id: a, prompt_template: Quote}]",
				map[string][]swarmtest.Reply{"Quote": {{Text: wrong}, {Text: c.second}}})
			run := p.Run(c.exit, "run", "task.yaml")
			figuresUntraced(p, map[string]string{"one": c.untraced})
			calls := model.Calls()
			if len(calls) != c.calls {
				t.Fatalf("%d calls, want %d", len(calls), c.calls)
			}
			if c.calls == 2 {
				swarmtest.Contains(t, calls[1].Last(), "- 187.40 (the data has 187.44 (ACME close 2024-06-05))")
			}
			if c.untraced != "" {
				swarmtest.Contains(t, run.Err.String(), "one has figures without a source: 187.40")
			}
			p.Run(0, "verify")
		})
	}
}

func TestFigureRepairSaysHowToAnswer(t *testing.T) {
	p, model := figuresProject(t, acmeMarket+`agents: [{id: a, tools: [write_file]}]
tasks:
  - {id: file, agent_id: a, prompt_template: Write}
  - {id: json, agent_id: a, prompt_template: Fill, output_schema: {type: object}}`, map[string][]swarmtest.Reply{
		"Write": {
			swarmtest.Tool("write_file", "path", "report.md", "content", "Close: 181.11"), {Text: "Done."},
			swarmtest.Tool("write_file", "path", "report.md", "content", "Close: 187.44"), {Text: "Done."},
		},
		"Fill": {{Text: `{"close":181.11}`}, {Text: `{"close":187.44}`}},
	})
	p.Run(0, "run", "task.yaml")
	figuresUntraced(p, nil)
	var told string
	for _, c := range model.Calls() {
		told += c.Last()
	}
	swarmtest.Contains(t, told, "rewrite that file", "only the corrected JSON")
}

func TestWhatIsASourceOfFigures(t *testing.T) {
	p, model := figuresProject(t, `figures: flag
market: {days: 1, as_of: 2024-06-05, files: {ACME: acme.csv}}
inputs: [notes.txt]
variables: [{name: cost, default: "41.25"}]
agents: [{id: a, tools: [get_market_data, read_file, write_file, read_document, calculate]}]
tasks:
  - {id: fetch, agent_id: a, prompt_template: "Fetch, at a rate of 4.35%"}
  - {id: beside, agent_id: a, prompt_template: Guess}
  - {id: middle, agent_id: a, prompt_template: Pass, depends_on: [fetch]}
  - {id: last, agent_id: a, prompt_template: Conclude, depends_on: [middle]}`, map[string][]swarmtest.Reply{
		"Fetch": {swarmtest.Tool("get_market_data", "codes", []string{"ACME"}).And("write_file", "path", "mine.txt", "content", "Margin 61.8%"), {Text: "Got it."}},
		"Guess": {{Text: "ACME closed at 183.15 on June 3."}},
		"Pass":  {swarmtest.Tool("write_file", "path", "made.txt", "content", "Debt is 912.5M"), {Text: "Churn is 7.75%."}},
		"Conclude": {
			swarmtest.Tool("read_document", "file_path", "../upstream/middle/made.txt").And("write_file", "path", "own.txt", "content", "Cash is 333.3M").
				And("read_document", "file_path", "own.txt").And("read_file", "path", "own.txt").And("calculate", "expression", "187.44 / 41.25").And("calculate", "expression", "55.5 * 3.3"),
			{Text: "ACME closed at 183.15 on June 3.\n\nCost 41.25, rate 4.35%, staff 5,120.\n\nMultiple 4.544.\n\nChurn 7.75%, debt 912.5M, cash 333.3M, size 183.15M."},
		},
	})
	p.Write("notes.txt", "They have 5120 staff.")
	p.Run(0, "run", "task.yaml")
	figuresUntraced(p, map[string]string{"beside": "183.15", "middle": "7.75%", "last": "7.75% 912.5M 333.3M 183.15M"})
	for _, result := range p.Events(events.ToolResult) {
		if result.Data.Status != "ok" {
			t.Errorf("%s: %s", result.Data.Tool, result.Body.Text)
		}
	}
	if !slices.ContainsFunc(model.Calls(), func(c *swarmtest.Call) bool { return strings.Contains(c.Raw, "figures in this result: 7.75%") }) {
		t.Error("the dependant was not told of the flag")
	}
	swarmtest.Contains(t, strings.Join(strings.Fields(p.Run(0, "verify").Out.String()), " "),
		"183.15 traced fetch#1", "41.25 traced user", "4.35% traced user", "5,120 traced inputs/notes.txt", "4.544 derived last#5 187.44 / 41.25")
}

func TestADependantMayCopyADerivedFigure(t *testing.T) {
	p, _ := figuresProject(t, acmeMarket+`figures: flag
agents: [{id: a}]
tasks:
  - {id: first, agent_id: a, prompt_template: Measure}
  - {id: beside, agent_id: a, prompt_template: Guess}
  - {id: last, agent_id: a, prompt_template: Conclude, depends_on: [first]}`, map[string][]swarmtest.Reply{
		"Measure":  {{Text: "ACME went from 184.75 on June 3 to 190.10 on June 5, a swing of 2.90%.\n\nChurn is 7.75%."}},
		"Guess":    {{Text: "The swing was 2.90%."}},
		"Conclude": {{Text: "The analyst's figures: a swing of 2.90% and churn of 7.75%."}},
	})
	p.Run(0, "run", "task.yaml")
	figuresUntraced(p, map[string]string{"first": "7.75%", "beside": "2.90%", "last": "7.75%"})
	p.Run(0, "verify")
}

func TestShellsVouchOnlyForFiguresThatNoModelTyped(t *testing.T) {
	p, _ := figuresProject(t, `figures: flag
agents: [{id: a, tools: [bash]}]
tasks:
  - {id: list, agent_id: a, prompt_template: Invent, output_schema: {type: array}}
  - {id: echo, command: "echo {item} $((700+77))", for_each: tasks.list.output, depends_on: [list]}
  - {id: last, agent_id: a, prompt_template: Conclude, depends_on: [echo]}`, map[string][]swarmtest.Reply{
		"Invent":   {{Text: "[64.25]"}},
		"Conclude": {swarmtest.Tool("bash", "command", "echo 88.15 > x; echo $((500+55))").And("bash", "command", "cat x"), {Text: "Seen: 777; 555; 64.25; 88.15"}},
	})
	p.Run(0, "run", "task.yaml")
	figuresUntraced(p, map[string]string{"list": "64.25", "last": "64.25 88.15"})
	p.Run(0, "verify")
}

func TestFigureFlagsHoldForBatchesLoopsAndReuse(t *testing.T) {
	p, model := figuresProject(t, acmeMarket+`figures: flag
agents: [{id: a}]
tasks:
  - {id: each, agent_id: a, prompt_template: "Item {item}", for_each: '["x", "y"]'}
  - {id: talk, agent_id: a, prompt_template: Argue}
loops: [{tasks: [talk], max_rounds: 2}]`, map[string][]swarmtest.Reply{
		"Item x": {{Text: " Close 187.44, debt 12.75M"}}, "Item y": {{Text: "Cash 14.25M"}}, "Argue": {{Text: "Churn is 7.75%."}},
	})
	want := map[string]string{"each": "12.75M 14.25M", "each.1": "12.75M", "each.2": "14.25M", "talk": "7.75%", "talk.r1": "7.75%", "talk.r2": "7.75%"}
	p.Run(0, "run", "task.yaml")
	figuresUntraced(p, want)
	swarmtest.Contains(t, p.Run(0, "run", "task.yaml", "--reuse", "latest").Err.String(), "each.2 has figures without a source: 14.25M")
	figuresUntraced(p, want)
	p.Run(0, "verify")
	if n := len(model.Calls()); n != 4 {
		t.Errorf("%d calls", n)
	}
	state := &swarm.State{}
	for _, e := range p.Events("") {
		if err := state.Apply(&e); err != nil {
			t.Fatal(err)
		}
	}
	for task := range state.Tasks() {
		for _, f := range task.Figures {
			if got := task.Result[f.Start:f.End]; got != f.Text {
				t.Errorf("%s: %q stands where %q should", task.ID, got, f.Text)
			}
		}
	}
}

func TestVerifyFindsEachChange(t *testing.T) {
	const report = "ACME closed at 187.44."
	replace := func(old, with string) func(string) string {
		return func(content string) string { return strings.ReplaceAll(content, old, with) }
	}
	for name, c := range map[string]struct {
		file string
		edit func(string) string
		want string
	}{
		"artifact":     {"artifacts/one/report.md", replace("44", "45"), "artifacts/one/report.md does not match its hash"},
		"lost":         {"artifacts/one/report.md", nil, "artifacts/one/report.md is missing"},
		"blob":         {"blobs/" + events.Hash([]byte(report)), replace("44", "45"), "does not match its hash"},
		"lost blob":    {"blobs/" + events.Hash([]byte(acmePrices)), nil, "is missing"},
		"result":       {events.FileName, replace(`"text":"`+report, `"text":"ACME closed at 197.44.`), "does not have the figures that the run recorded"},
		"source":       {events.FileName, replace(`"close":187.44`, `"close":187.11`), "187.44 was recorded as traced, and is now untraced"},
		"damaged line": {events.FileName, replace(`"seq":3,`, `"seq":`), "line 3 is damaged"},
		"evidence":     {"", nil, "the copy of its source is missing"},
	} {
		t.Run(name, func(t *testing.T) {
			p, _ := figuresProject(t, acmeMarket+`goal: {objective: Price ACME, criteria: [Give the close]}
agents: [{id: a, tools: [write_file]}]
tasks: [{id: one, agent_id: a, prompt_template: Quote}]`, map[string][]swarmtest.Reply{"Quote": {
				swarmtest.Tool("write_file", "path", "report.md", "content", report).And("add_goal_evidence", "text", "The close is 187.44.", "criterion_index", 1, "tool_call_id", "prefetch"),
				{Text: "Done."},
			}})
			p.Run(3, "run", "task.yaml")
			var before, after audit.Report
			if err := events.Decode([]byte(p.Run(0, "verify", "--json").Out.String()), &before); err != nil || !before.OK || before.Evidence != 1 || before.Tasks[0].Figures[0].Source != "prefetch" {
				t.Fatalf("%v: %+v", err, before)
			}
			if c.file == "" {
				c.file = "blobs/" + p.Status().Goal.Evidence[0].Copy.Hash
			}
			path := filepath.Join(".swarm", "latest", c.file)
			content := p.Read(path)
			if err := os.Remove(filepath.Join(p.Dir, path)); err != nil {
				t.Fatal(err)
			}
			if c.edit != nil {
				p.Write(path, c.edit(content))
			}
			if err := events.Decode([]byte(p.Run(1, "verify", "--json").Out.String()), &after); err != nil || after.OK {
				t.Fatalf("%v: %+v", err, after)
			}
			swarmtest.Contains(t, p.Run(1, "verify").Out.String(), c.want)
		})
	}
}

func TestVerifyTellsOtherRulesFromDamage(t *testing.T) {
	p, _ := figuresProject(t, acmeMarket+"agents: [{id: a}]\ntasks: [{id: one, agent_id: a, prompt_template: Quote}]",
		map[string][]swarmtest.Reply{"Quote": {{Text: "ACME closed at 187.44."}}})
	p.Run(0, "run", "task.yaml")
	edit := func(old, with string) {
		path := filepath.Join(".swarm", "latest", events.FileName)
		p.Write(path, strings.ReplaceAll(p.Read(path), old, with))
	}
	edit(`"status":"traced"`, `"status":"derived"`)
	swarmtest.Contains(t, p.Run(1, "verify").Out.String(), "mismatch: one: 187.44 was recorded as derived")
	edit(fmt.Sprintf(`"rules":%d`, events.TracingRules), fmt.Sprintf(`"rules":%d`, events.TracingRules+1))
	swarmtest.Contains(t, p.Run(0, "verify").Out.String(), "under today's rules: one: 187.44 was recorded as derived, and is now traced", "it is intact")
	edit("closed at 187.44", "closed at 197.44")
	swarmtest.Contains(t, p.Run(1, "verify").Out.String(), "does not have the figures that the run recorded")
}

func TestABareAnswerIsTracedAsWhatWasAsked(t *testing.T) {
	p, _ := figuresProject(t, acmeMarket+`figures: flag
agents: [{id: a}]
tasks:
  - {id: close, agent_id: a, prompt_template: "What was ACME's close on June 5? Give only the number."}
  - {id: open, agent_id: a, prompt_template: "What was ACME's open on June 5? Give only the number."}`,
		map[string][]swarmtest.Reply{"What was": {{Text: "187.44"}}})
	p.Run(0, "run", "task.yaml")
	figuresUntraced(p, map[string]string{"open": "187.44"})
	p.Run(0, "verify")
}
