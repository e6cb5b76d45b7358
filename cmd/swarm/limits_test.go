package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"swarm/cmd/swarm/swarmtest"
)

// excess is a project whose run meets something past a limit, or just within it.
type excess struct {
	name   string
	status int
	want   string // on stderr
	slow   bool   // so only the benchmark has it
	make   func(p *swarmtest.Project) (flags []string)
}

const plainTask = "variables: [{name: v, type: list, default: [a]}]\nagents: [{id: a, max_retries: 0}]\ntasks: [{id: t, agent_id: a, prompt_template: p}]\n"

// hollow makes a file of zeros that takes no room.
func hollow(p *swarmtest.Project, name string, size int64) {
	p.Write(name, "")
	if err := os.Truncate(filepath.Join(p.Dir, name), size); err != nil {
		p.T.Fatal(err)
	}
}

// huge has a file of 8 GB beside a task file with these settings.
func huge(name, settings string, flags ...string) func(*swarmtest.Project) []string {
	return func(p *swarmtest.Project) []string {
		p.Write("task.yaml", plainTask+settings)
		hollow(p, name, 8<<30)
		return flags
	}
}

// repeated has a file of start, n pieces and end. A piece may have its number.
func repeated(name, start, piece string, n int, end string, flags ...string) func(*swarmtest.Project) []string {
	return func(p *swarmtest.Project) []string {
		var text strings.Builder
		for i := range n {
			text.WriteString(strings.ReplaceAll(piece, "%d", fmt.Sprint(i)))
		}
		p.Write(name, start+text.String()+end)
		return flags
	}
}

// endless serves start and then piece, until the client leaves or has had 2 GB. A piece may have its number.
func endless(p *swarmtest.Project, status int, start, piece string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.WriteHeader(status)
		_, err := io.WriteString(w, start)
		for i := 0; err == nil && i*len(piece) < 2<<30; i++ {
			_, err = io.WriteString(w, strings.ReplaceAll(piece, "%d", fmt.Sprint(i)))
		}
	}))
	p.T.Cleanup(server.Close)
	return server.URL
}

// streaming has a model, of a provider with this protocol, whose reply does not end.
func streaming(protocol string, status int, start, piece string) func(*swarmtest.Project) []string {
	return func(p *swarmtest.Project) []string {
		p.Write("swarm.yaml", fmt.Sprintf("providers: {own: {protocol: %s, base_url: %s}}", protocol, endless(p, status, start, piece)))
		return []string{"--model", "own/m"}
	}
}

// calling has an agent that calls a tool once, with these arguments.
func calling(tool, arguments string) func(*swarmtest.Project) []string {
	return func(p *swarmtest.Project) []string {
		p.Write("task.yaml", batchOf(1, tool))
		p.Write("turns.yaml", scriptOf(fmt.Sprintf("{name: %s, arguments: {%s}}", tool, arguments)))
		return nil
	}
}

// misusing has an agent that calls a tool on an input of 300 MB. Its script ends there, and so the run's error quotes the result.
func misusing(tool, arguments string) func(*swarmtest.Project) []string {
	return func(p *swarmtest.Project) []string {
		calling(tool, arguments)(p)
		p.Write("turns.yaml", strings.TrimSuffix(p.Read("turns.yaml"), "  - Done.\n"))
		p.Write("data", "%PDF-1.4")
		if err := os.Truncate(filepath.Join(p.Dir, "data"), 300<<20); err != nil {
			p.T.Fatal(err)
		}
		return []string{"--input", "data"}
	}
}

func commanding(command string) func(*swarmtest.Project) []string {
	return repeated("task.yaml", "tasks: [{id: t, command: '"+command+"'}]", "", 0, "")
}

func excesses() []excess {
	const tooLarge, passed = "larger than the limit of 32 MB", "the reply passed a limit"
	const head = "agents: [{id: a}]\ntasks:\n"
	words, data := strings.Repeat("word ", 1000), func(event string) string { return "data: " + event + "\n\n" }
	delta := func(fields string) string { return data(`{"choices":[{"delta":{` + fields + `}}]}`) }
	return []excess{
		{"task file", 2, tooLarge, false, huge("task.yaml", "")},
		{"swarm.yaml", 2, tooLarge, false, huge("swarm.yaml", "")},
		{".env", 2, tooLarge, false, huge(".env", "")},
		{"script", 2, tooLarge, false, huge("turns.yaml", "")},
		{"list file", 2, tooLarge, false, huge("list", "", "--var", "v=@list")},
		{"list lines", 2, "limit of 50000", true, repeated("list", "", "a\n", 15_000_000, "", "--var", "v=@list")},
		{"list as JSON", 2, "limit of 50000", true, repeated("list", "[", "{},", 10_000_000, "1]", "--var", "v=@list")},
		{"list item", 2, "limit of 2500000", true, repeated("list", "[[", "{},", 10_000_000, "1]]", "--var", "v=@list")},
		{"aliases", 2, "aliases expand", false, repeated("task.yaml", "tasks:\n- output_schema:\n    a: &a [x,x,x,x]\n", "    k%d: &a [*a,*a,*a,*a]\n", 40, "")},
		{"schema in braces", 2, "task.yaml:3:3: the { }", true, repeated("task.yaml", head+"- {id: t, output_schema: {properties: {", "k%d: {type: string}, ", 500_000, "}}}")},
		{"schema in a block", 2, "task.yaml:4:3: output_schema has", true, repeated("task.yaml", head+"- id: t\n  output_schema:\n   properties:\n", "    k%d: {type: string}\n", 500_000, "")},
		{"listed tasks", 2, "from 1 to 200000 tasks", true, repeated("task.yaml", head, "- {id: t%d, agent_id: a, prompt_template: p}\n", 200_001, "")},
		{"items", 1, "limit of 50000", false, repeated("task.yaml", head+"- {id: t, agent_id: a, prompt_template: p, for_each: 1..60000}", "", 0, "")},
		{"range", 1, "limit of 1000000 values", false, repeated("task.yaml", head+"- {id: t, agent_id: a, prompt_template: p, for_each: 1..2000000000}", "", 0, "")},
		{"input bytes", 2, "limit of 10000 files or 1024 MB", false, huge("data", "inputs: [data]")},
		{"input files", 2, "limit of 10000 files", true, func(p *swarmtest.Project) []string {
			for i := range 10_001 {
				p.Write(fmt.Sprint("data/", i), "")
			}
			return []string{"--input", "data"}
		}},
		{"price file", 2, "limit of", false, huge("a.csv", "market: {files: {ACME: a.csv}}")},
		{"skill", 2, "limit of", false, func(p *swarmtest.Project) []string {
			p.Write("task.yaml", strings.Replace(plainTask, "max_retries: 0", "skills: [s]", 1))
			p.Write("skills/s/SKILL.md", "---\ndescription: d\n---\nSteps")
			hollow(p, "skills/s/data", 8<<30)
			return nil
		}},

		{"text", 1, passed, false, streaming("chat", 200, "", delta(`"content":"`+words+`"`))},
		{"text by the word", 1, passed, true, streaming("chat", 200, "", delta(`"content":"a longer word or two "`))},
		{"reasoning", 1, passed, true, streaming("chat", 200, "", delta(`"reasoning_content":"`+words+`"`))},
		{"reasoning details", 1, passed, true, streaming("chat", 200, "", delta(`"reasoning_details":[{"type":"t","index":%d}]`))},
		{"arguments", 1, passed, true, streaming("chat", 200, "", delta(`"tool_calls":[{"index":0,"function":{"arguments":"`+words+`"}}]`))},
		{"calls", 1, passed, false, streaming("chat", 200, "", delta(`"tool_calls":[{"index":%d,"id":"c%d","function":{"name":"f"}}]`))},
		{"calls in one event", 1, passed, true, streaming("chat", 200, "", delta(`"tool_calls":[`+strings.Repeat("{},", 5_000_000)+`{}]`))},
		{"values in one event", 1, passed, false, streaming("chat", 200, "", data(`{"choices":[`+strings.Repeat("{},", 100_000)+`{}]}`))},
		{"one event", 1, passed, true, streaming("chat", 200, "data: ", words)},
		{"no stream", 1, passed, true, streaming("chat", 200, "", words+"\n")},
		{"comments", 1, passed, true, streaming("chat", 200, "", ": "+words+"\n")},
		{"error", 1, "word word", false, streaming("chat", 400, "", words)},
		{"blocks", 1, passed, true, streaming("anthropic", 200, "", data(`{"type":"content_block_start","index":%d,"content_block":{"type":"text","text":""}}`))},
		{"output items", 1, passed, true, streaming("responses", 200, "", data(`{"type":"response.output_item.done","output_index":%d,"item":{"type":"reasoning","id":"r%d"}}`))},
		{"whole items", 1, passed, false, streaming("responses", 200, "", data(`{"type":"response.output_item.done","item":{"summary":[`+strings.Repeat("1,", 50_000)+`1]}}`))},
		{"whole blocks", 1, passed, true, streaming("anthropic", 200, "", data(`{"type":"content_block_start","index":%d,"content_block":{"more":"`+words+`"}}`))},
		{"market reply", 1, "limit of 128 MB", true, func(p *swarmtest.Project) []string {
			p.Write("task.yaml", plainTask+"market: {symbols: [ACME]}")
			p.Env = append(p.Env, "SWARM_MARKET_URL="+endless(p, 200, "", words))
			return nil
		}},

		{"artifact bytes", 1, "limit of 10000 files or 256 MB", false, commanding("dd of=big bs=1048576 seek=8000 count=0")},
		{"artifact files", 1, "limit of 10000 files", true, commanding("for i in $(seq 10001); do : > $i; done")},
		{"stdout", 1, "limit of 32 MB", false, commanding("yes | head -c 40000000; sleep 200")},
		{"bash files", 1, "limit of 10000 files or 256 MB", false, calling("bash", "command: dd of=big bs=1048576 seek=8000 count=0")},
		{"edit_file", 1, tooLarge, true, misusing("edit_file", "path: data, old_text: a, new_text: b")},
		{"PDF", 1, "limit of 200 MB", true, misusing("read_document", "file_path: data")},
		{"weights", 1, "limit of 256 MB", true, misusing("backtest", "weights_file: data")},
		{"report.md", 1, "report.md is larger than the limit", true, calling("bash", "command: yes | head -c 40000000 > report.md")},

		{"just within: reply", 0, "completed", true, func(p *swarmtest.Project) []string {
			p.Use(swarmtest.NewModel(p.T, func(*swarmtest.Call) swarmtest.Reply { return swarmtest.Reply{Text: strings.Repeat(words, 6500)} }))
			return nil
		}},
		{"just within: skill", 0, "completed", true, func(p *swarmtest.Project) []string {
			p.Write("task.yaml", strings.Replace(plainTask, "max_retries: 0", "skills: [s]", 1))
			return repeated("skills/s/SKILL.md", "---\ndescription: d\nmore: [[", "a, ", 10_000_000, "]]\n---\nSteps")(p)
		}},
		{"just within: stdout", 0, "completed", true, commanding("yes | head -c 33000000")},
		{"just within: artifact", 0, "completed", true, commanding("dd of=big bs=1048576 seek=255 count=0")},
		{"just within: input", 0, "completed", true, func(p *swarmtest.Project) []string {
			hollow(p, "data", 1000<<20)
			return append(calling("read_file", "path: data")(p), "--input", "data")
		}},
	}
}

func (c excess) prepare(t testing.TB) (*swarmtest.Project, []string) {
	p := swarmtest.NewProject(t, "task.yaml", plainTask, "turns.yaml", "turns: {default: [Done.]}")
	p.Env = append(p.Env, "SWARM_MODEL=script/turns.yaml")
	return p, append([]string{"run", "task.yaml"}, c.make(p)...)
}

func TestWhatIsPastALimitIsRefused(t *testing.T) {
	t.Parallel()
	for _, c := range excesses() {
		if !c.slow {
			t.Run(c.name, func(t *testing.T) {
				p, args := c.prepare(t)
				swarmtest.Contains(t, p.Run(c.status, args...).Err.String(), c.want)
			})
		}
	}
}

// Each refusal, with 1 GB for the data of the process; what is just within a limit has 2 GB.
func BenchmarkScaleRefusals(b *testing.B) {
	for _, c := range excesses() {
		b.Run(c.name, func(b *testing.B) {
			p, args := c.prepare(b)
			memory := 1 << 30
			if c.status == 0 {
				memory *= 2
			}
			swarmtest.Contains(b, measureUnder(b, memory, p, 1, c.status, args...), c.want)
		})
	}
}
