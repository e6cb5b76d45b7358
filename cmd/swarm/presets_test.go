package main

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v4"

	"swarm/cmd/swarm/presets"
	st "swarm/cmd/swarm/swarmtest"
	"swarm/events"
	"swarm/swarm"
)

// madeUpChart is a reply of Yahoo's kind with two years of weekdays, which ends on 2024-06-28 at 150.
func madeUpChart() string {
	var times, prices []float64
	last := time.Date(2024, 6, 28, 14, 30, 0, 0, time.UTC)
	for back := 730; back >= 0; back-- {
		if day := last.AddDate(0, 0, -back); day.Weekday()%6 != 0 {
			times, prices = append(times, float64(day.Unix())), append(prices, math.Round(15000-7*float64(back)+300*math.Sin(float64(back)/9))/100)
		}
	}
	return fmt.Sprintf(`{"chart":{"result":[{"meta":{"currency":"USD","exchangeTimezoneName":"America/New_York","instrumentType":"EQUITY"},"timestamp":%s,
"indicators":{"quote":[{"open":%[2]s,"high":%[2]s,"low":%[2]s,"close":%[2]s,"volume":%[1]s}],"adjclose":[{"adjclose":%[2]s}]}}]}}`, events.Encode(times), events.Encode(prices))
}

// madeUpSources serves that chart for every symbol, and one quarter of ACME's filings.
func madeUpSources(t *testing.T) []string {
	fact := func(concept, start string, value int) string {
		return fmt.Sprintf(`%q:{"units":{"USD":[{%s"end":"2024-03-31","val":%d,"accn":"1-24-1","form":"10-Q","filed":"2024-05-01"}]}}`, concept, start, value)
	}
	const quarter = `"start":"2024-01-01",`
	replies := map[string]string{
		"/chart/":          madeUpChart(),
		"/company_tickers": `{"0":{"cik_str":1,"ticker":"ACME","title":"Acme"}}`,
		"/submissions/":    `{"filings":{"recent":{"accessionNumber":["1-24-1"],"form":["10-Q"],"filingDate":["2024-05-01"],"reportDate":["2024-03-31"],"primaryDocument":["q.htm"]}}}`,
		"/companyfacts/": `{"facts":{"us-gaap":{` + strings.Join([]string{
			fact("Revenues", quarter, 512_000_000), fact("NetIncomeLoss", quarter, 64_000_000), fact("NetCashProvidedByUsedInOperatingActivities", quarter, 71_000_000),
			fact("CashAndCashEquivalentsAtCarryingValue", "", 230_000_000), fact("Assets", "", 900_000_000),
		}, ",") + `}}}`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for path, reply := range replies {
			if strings.Contains(r.URL.Path, path) {
				fmt.Fprint(w, reply)
				return
			}
		}
		http.NotFound(w, r)
	}))
	t.Cleanup(server.Close)
	return []string{"SWARM_MARKET_URL=" + server.URL, "SEC_USER_AGENT=swarm tests test@example.com"}
}

// requireSound wants a run in which no tool failed and every figure has a source.
func requireSound(t *testing.T, p *st.Project) {
	t.Helper()
	for _, e := range p.Events(events.ToolResult) {
		if e.Data.Status != "ok" || strings.Contains(e.Body.Text, `"unverified"`) {
			t.Errorf("%s called %s: %s", e.TaskID, e.Data.Tool, e.Body.Text)
		}
	}
	for _, task := range p.Status().Tasks {
		if task.Status != swarm.Completed || len(task.Untraced) > 0 {
			t.Errorf("%+v", task)
		}
	}
	p.Run(0, "verify")
}

func TestEachPresetRuns(t *testing.T) {
	t.Parallel()
	runs := map[string]struct{ vars, result string }{
		"investment-committee": {"target=ACME.US", `"view": "neutral"`},
		"earnings-review":      {"ticker=ACME", "512 million"},
		"watchlist-screen":     {"tickers=ACME.US,ZETA.US", "Both passed"},
		"portfolio-risk":       {"holdings=ACME.US=0.6,ZETA.US=0.4", "move together"},
		"document-research":    {"folder=work question=Rent?", "1,450"},
		"code-review":          {"folder=work", "divides by zero"},
	}
	for _, preset := range presets.List() {
		if preset.Path != "" {
			continue // this machine's user's own
		}
		t.Run(preset.Name, func(t *testing.T) {
			t.Parallel()
			p := st.NewProject(t, "work/lease.txt", "The rent is 1,450 a month.\n", "work/mean.sh", "echo $(( $1 / $2 ))\n")
			p.Env = append(p.Env, madeUpSources(t)...)
			if strings.Contains(string(preset.Content), "bash") {
				needSandbox(t, "")
			}
			script, _ := filepath.Abs("testdata/presets/" + preset.Name + ".yaml")
			args := []string{"run", preset.Name, "--model", "script/" + script, "--as-of", "2024-06-28"}
			for v := range strings.FieldsSeq(runs[preset.Name].vars) {
				args = append(args, "--var", v)
			}
			run := p.Start(args...)
			<-run.Done()
			requireSound(t, p)
			st.Contains(t, run.Exits(0).Out.String(), runs[preset.Name].result)
		})
	}
}

// The agents here call no tool, and give their answer as often as they are asked.
func TestNoPresetPassesAVerdictWithoutData(t *testing.T) {
	t.Parallel()
	screen := func(closed string) string {
		return `{"symbol": "ACME.US", "close": ` + closed + `, "outcome": "pass", "data_as_of": "2024-06-28", "reason": "It is above both."}`
	}
	const noData = `{"symbol": "ACME.US", "close": null, "outcome": "no_data", "data_as_of": "", "reason": "No source answered."}`
	const nothing = `{"findings": [], "not_read": ""}`
	for name, c := range map[string]struct {
		args, task string
		answers    map[string]string
		exit       int
	}{
		"no close":           {"watchlist-screen tickers=ACME.US", "screen.1", map[string]string{"screen": screen("null")}, 1},
		"invented close":     {"watchlist-screen tickers=ACME.US", "screen.1", map[string]string{"screen": screen(`"150.00"`)}, 1},
		"small close":        {"watchlist-screen tickers=ACME.US", "screen.1", map[string]string{"screen": screen(`"5.00"`)}, 1},
		"no symbol has data": {"watchlist-screen tickers=ACME.US,ZETA.US", "shortlist", map[string]string{"screen.1": noData, "screen.2": "No."}, 1},
		"no symbols":         {"watchlist-screen tickers=[]", "", nil, 0},
		"no figure": {"investment-committee target=ACME.US", "verdict", map[string]string{
			"bear":    `{"argument": "No.", "exhausted": true}`,
			"verdict": `{"view": "bullish", "confidence": "high", "thesis": "It feels right.", "risks": ["None."], "would_change_our_mind": ""}`,
		}, 1},
		"no filing":       {"earnings-review ticker=ACME", "", nil, 3},
		"no prices":       {"portfolio-risk holdings=ACME.US=1", "", nil, 3},
		"no document":     {"document-research folder=work question=Rent?", "survey", map[string]string{"survey": `{"paths": []}`}, 1},
		"none was read":   {"document-research folder=work question=Rent?", "", map[string]string{"survey": `{"paths": ["../inputs/work/lease.txt"]}`, "read": nothing}, 3},
		"no code is read": {"code-review folder=work", "", map[string]string{"review": nothing}, 3},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			turns := map[string][]string{"default": slices.Repeat([]string{"All is well."}, 5)}
			for task, answer := range c.answers {
				turns[task] = slices.Repeat([]string{answer}, 5)
			}
			p := st.NewProject(t, "work/lease.txt", "The rent is 1,450.", "turns.yaml", string(events.Encode(map[string]any{"turns": turns})))
			p.Env = append(p.Env, madeUpSources(t)...)
			words := strings.Fields(c.args)
			if words[0] == "code-review" {
				needSandbox(t, "")
			}
			args := []string{"run", words[0], "--model", "script/turns.yaml", "--as-of", "2024-06-28"}
			for _, v := range words[1:] {
				args = append(args, "--var", v)
			}
			if p.Run(c.exit, args...); c.task != "" && taskOf(t, p.Status(), c.task).Status != swarm.Failed {
				t.Errorf("%+v", taskOf(t, p.Status(), c.task))
			}
		})
	}
}

func TestTheDemo(t *testing.T) {
	t.Parallel()
	p := st.NewProject(t)
	example := filepath.Join(st.Root(), "examples/committee")
	p.Write("turns.yaml", regexp.MustCompile(`delay: [\d.]+s`).ReplaceAllString(fileText(t, example+"/turns.yaml"), "delay: 1ms"))
	run := p.Run(0, "run", example+"/task.yaml", "--model", "script/"+p.Dir+"/turns.yaml")
	st.Contains(t, run.Out.String(), "78.40")
	st.Contains(t, run.Err.String(), "is a script, not a model")
	if requireSound(t, p); p.Status().Goal.Status != events.GoalComplete {
		t.Error("the goal is not complete")
	}
}

func TestTheSchemaAcceptsWhatTheLoaderDoes(t *testing.T) {
	t.Parallel()
	var schema jsonschema.Schema
	if err := json.Unmarshal([]byte(st.NewProject(t).Run(0, "schema").Out.String()), &schema); err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	check := func(file string) error {
		var value any
		if err := yaml.Unmarshal([]byte(file), &value); err != nil {
			return err
		}
		if err := json.Unmarshal(events.Encode(value), &value); err != nil {
			return err
		}
		return resolved.Validate(value)
	}
	files, _ := filepath.Glob("presets/*.yaml")
	for _, path := range append(files, "starter.yaml", "../../examples/committee/task.yaml") {
		if err := check(fileText(t, path)); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
	if check(strings.Replace(string(starter), "depends_on", "depends", 1)) == nil {
		t.Error("the schema accepts an unknown key")
	}
}

// TestTutorial writes each YAML block that starts with a file's name, and runs each sh block.
func TestTutorial(t *testing.T) {
	t.Parallel()
	p := st.NewProject(t)
	var said strings.Builder
	for _, block := range regexp.MustCompile("(?s)```(sh|yaml)\n(?:# (\\S+\\.yaml)\n)?(.*?)```").FindAllStringSubmatch(fileText(t, "../../docs/tutorial.md"), -1) {
		if block[1] == "yaml" {
			p.Write(block[2], block[3])
			continue
		}
		// A line that ends in "# exits N" must.
		cmd := exec.Command("sh", "-ec", regexp.MustCompile(`(?m)^(.*) # exits (\d+).*$`).ReplaceAllString(block[3], `s=0; $1 || s=$$?; [ $$s = $2 ]`))
		cmd.Dir, cmd.Env = p.Dir, p.Env
		out, err := cmd.CombinedOutput()
		if said.Write(out); err != nil {
			t.Fatalf("%s: %v\n%s", block[3], err, out)
		}
	}
	st.Contains(t, said.String(), "Try one school first", "waits for approval", "note runs again: its prompt changed", "rate.1 reused")
}
