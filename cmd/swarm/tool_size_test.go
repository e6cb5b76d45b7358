package main

import (
	"encoding/json/jsontext"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"swarm/cmd/swarm/swarmtest"
	"swarm/events"
	"swarm/swarm"
	"swarm/worker/tool"
)

// toolTask is a task file of one task, whose agent has these further settings.
func toolTask(settings string) string {
	return "agents: [{id: a, max_retries: 0, " + settings + "}]\ntasks: [{id: t, agent_id: a, prompt_template: Do the work.}]\n"
}

// inTurns answers with the replies in order, then with "done".
func inTurns(t *testing.T, replies ...swarmtest.Reply) *swarmtest.Model {
	return swarmtest.NewModel(t, swarmtest.Play(replies, func(*swarmtest.Call) string { return "done" }))
}

// shownResults lists the tool results in the model's last request.
func shownResults(m *swarmtest.Model) (results []string) {
	calls := m.Calls()
	for _, message := range calls[len(calls)-1].Messages {
		if message.Role == "tool" {
			results = append(results, message.Content)
		}
	}
	return results
}

// pageThrough answers the first request that comes after a page by asking for
// the next, and adds the pages to text. It gives other requests to otherwise.
func pageThrough(text *strings.Builder, name string, arguments []any, otherwise func(*swarmtest.Call) swarmtest.Reply) func(*swarmtest.Call) swarmtest.Reply {
	return func(c *swarmtest.Call) swarmtest.Reply {
		var page struct {
			Content string       `json:"content"`
			Paging  *tool.Paging `json:"paging"`
		}
		if events.Decode([]byte(c.Last()), &page) != nil || page.Paging == nil {
			return otherwise(c)
		}
		if text.WriteString(page.Content); page.Paging.Complete {
			return swarmtest.Reply{Text: "done"}
		}
		return swarmtest.Tool(name, append(slices.Clone(arguments), "offset", *page.Paging.NextOffset)...)
	}
}

// readAll is a model that calls a paged tool until it has all of its text.
func readAll(t *testing.T, name string, arguments ...any) (*swarmtest.Model, *strings.Builder) {
	text := &strings.Builder{}
	return swarmtest.NewModel(t, pageThrough(text, name, arguments, func(c *swarmtest.Call) swarmtest.Reply {
		if c.Turn() > 0 {
			return swarmtest.Reply{Text: c.Last()}
		}
		return swarmtest.Tool(name, arguments...)
	})), text
}

func numberedLines(n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "line %d: \"价格\" 😀\n", i)
	}
	return text.String()
}

// requireGrowingPrefix checks that each request starts with the bytes of the messages of the one before.
func requireGrowingPrefix(t *testing.T, calls []*swarmtest.Call) {
	t.Helper()
	var before struct{ messages, tools string }
	for i, call := range calls {
		raw, err := tool.Object[jsontext.Value]([]byte(call.Raw))
		messages, tools := strings.TrimSuffix(string(raw["messages"]), "]"), string(raw["tools"])
		if err != nil || messages == "" || i > 0 && (!strings.HasPrefix(messages, before.messages) || tools != before.tools) {
			t.Fatalf("request %d does not start with the one before: %v", i, err)
		}
		before.messages, before.tools = messages, tools
	}
}

func TestPagesJoinUpAndEarlierMessagesNeverChange(t *testing.T) {
	t.Parallel()
	notes := numberedLines(2000)
	m, got := readAll(t, "read_file", "path", "../inputs/notes.txt")
	p := swarmtest.NewProject(t, "task.yaml", toolTask("tools: [read_file]")+"inputs: [notes.txt]", "notes.txt", notes).Use(m)
	p.Run(0, "run", "task.yaml")
	if got.String() != notes {
		t.Errorf("the pages give %d bytes of %d", got.Len(), len(notes))
	}
	for _, result := range shownResults(m) {
		if n := utf8.RuneCountInString(result); n > tool.Limit {
			t.Errorf("a result has %d characters", n)
		}
	}
	swarmtest.Contains(t, m.Calls()[0].Raw, "paging.next_offset")
	requireGrowingPrefix(t, m.Calls())
}

func TestOversizedUpstreamResultIsCutAndCanBeRead(t *testing.T) {
	t.Parallel()
	long, got := numberedLines(40_000), &strings.Builder{} // over a NATS message
	m := swarmtest.NewModel(t, pageThrough(got, "read_result", []any{"call_id", "upstream:long"}, func(c *swarmtest.Call) swarmtest.Reply {
		switch c.Prompt() {
		case "long":
			return swarmtest.Reply{Text: long}
		case "short":
			return swarmtest.Reply{Text: "A short result."}
		}
		return swarmtest.Tool("read_result", "call_id", "upstream:long", "offset", utf8.RuneCountInString(long)-25_000)
	}))
	swarmtest.NewProject(t, "task.yaml", `
agents: [{id: a}]
tasks:
  - {id: long, agent_id: a, prompt_template: long}
  - {id: short, agent_id: a, prompt_template: short}
  - {id: sum, agent_id: a, prompt_template: sum, depends_on: [long, short]}
`, "swarm.yaml", "models: {openai/fake: {context: 32000}}").Use(m).Run(0, "run", "task.yaml")
	prompt := m.Calls()[2].Messages[1].Content
	swarmtest.Contains(t, prompt, "line 0:", "line 39999:", `call_id "upstream:long"`, "A short result.")
	if tokens := swarm.EstimateTokens(prompt); tokens < 12_000 || tokens > 16_100 {
		t.Errorf("the prompt has about %d tokens, for a context of 32000", tokens)
	}
	if utf8.RuneCountInString(got.String()) != 25_000 || !strings.HasSuffix(long, got.String()) {
		t.Errorf("read_result gave %.200q", got.String())
	}
}

func TestOldResultsAreClearedAtOnceNearTheLimit(t *testing.T) {
	t.Parallel()
	read := func(offset, tokens int) swarmtest.Reply {
		reply := swarmtest.Tool("read_file", "path", "notes.txt", "offset", offset)
		reply.Input = tokens
		return reply
	}
	m := inTurns(t, read(0, 1000), read(1, 20_000), read(2, 40_000), read(3, 85_000), swarmtest.Tool("read_result", "call_id", "t#1"))
	p := swarmtest.NewProject(t, "task.yaml", toolTask("tools: [read_file]")+"inputs: [notes.txt]", "notes.txt", numberedLines(100),
		"swarm.yaml", "models: {openai/fake: {context: 100000}}").Use(m)
	p.Run(0, "run", "task.yaml")
	requireGrowingPrefix(t, m.Calls()[:4])
	requireGrowingPrefix(t, m.Calls()[4:])
	results := shownResults(m)
	for i, result := range results[:3] {
		swarmtest.Contains(t, result, "Cleared", fmt.Sprintf(`read_result with call_id "t#%d"`, i+1))
	}
	swarmtest.Contains(t, results[3], "line 99")
	swarmtest.Contains(t, results[4], "line 0", "line 99")
	if n := len(p.Events(events.ContextCleared)); n != 1 || m.Calls()[5].Prompt() != "Do the work." {
		t.Errorf("%d clearings, and the task is %q", n, m.Calls()[5].Prompt())
	}
}

// Some servers drop the start of a long request without an error, so waiting for one is not enough.
func TestResultsAreClearedForTheModelThatIsCalled(t *testing.T) {
	t.Parallel()
	m := swarmtest.NewModel(t, func(c *swarmtest.Call) swarmtest.Reply {
		switch {
		case strings.Contains(c.Raw, `"model":"small"`):
			return swarmtest.Reply{Text: "done"}
		case c.Turn() == 3:
			return swarmtest.Reply{Status: http.StatusNotFound, Text: `{"error":{"code":"model_not_found","message":"The model does not exist."}}`}
		}
		reply := swarmtest.Tool("read_file", "path", "notes.txt", "offset", c.Turn())
		reply.Input = 30_000
		return reply
	})
	swarmtest.NewProject(t, "task.yaml", toolTask("tools: [read_file], fallback_models: [openai/small]")+"inputs: [notes.txt]", "notes.txt", numberedLines(100),
		"swarm.yaml", "models: {openai/fake: {context: 200000}, openai/small: {context: 16000}}").Use(m).Run(0, "run", "task.yaml")
	requireGrowingPrefix(t, m.Calls()[:4])
	swarmtest.Contains(t, shownResults(m)[0], "Cleared")
	swarmtest.Contains(t, shownResults(m)[2], "line 99")
}

func TestContextLengthErrorClearsResults(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ pages, exit, cleared int }{
		"old ones are enough": {1, 0, 1}, "all must go": {0, 0, 2}, "nothing helps": {-1, 1, 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := swarmtest.NewModel(t, func(c *swarmtest.Call) swarmtest.Reply {
				switch {
				case c.Turn() < 3:
					return swarmtest.Tool("read_file", "path", "notes.txt", "offset", c.Turn())
				case strings.Count(c.Raw, "line 99") > test.pages:
					return swarmtest.Reply{Status: http.StatusBadRequest, Text: `{"error":{"code":"context_length_exceeded","message":"This model's maximum context length is 8192 tokens."}}`}
				}
				return swarmtest.Reply{Text: "done"}
			})
			p := swarmtest.NewProject(t, "task.yaml", toolTask("tools: [read_file]")+"inputs: [notes.txt]", "notes.txt", numberedLines(100)).Use(m)
			run := p.Run(test.exit, "run", "task.yaml")
			if n := len(p.Events(events.ContextCleared)); n != test.cleared {
				t.Errorf("%d clearings", n)
			}
			if test.exit != 0 {
				swarmtest.Contains(t, run.Err.String(), "does not fit the model's context")
			}
		})
	}
}

func TestRepeatedCallDrawsAWarningThenALastTurn(t *testing.T) {
	t.Parallel()
	same := func(arguments string) swarmtest.Reply {
		return swarmtest.Reply{Calls: []events.Call{{ID: "c", Name: "read_file", Arguments: arguments}}}
	}
	one, other := same(`{"path":"x","offset":0}`), same(`{ "offset": 0, "path": "x" }`)
	m := inTurns(t, one, one, same(`{"path":"y"}`), one, other, one, other)
	swarmtest.NewProject(t, "task.yaml", toolTask("tools: [read_file]")).Use(m).Run(0, "run", "task.yaml")
	calls := m.Calls()
	for _, call := range calls[1:6] {
		swarmtest.Contains(t, call.Last(), `"error_type":"not_found"`)
	}
	swarmtest.Contains(t, calls[6].Last(), "Warning: you have made the same call 3 times")
	swarmtest.Contains(t, calls[7].Last(), "You have no tools in this turn")
	if len(calls[6].Tools) == 0 || len(calls[7].Tools) > 0 && !strings.Contains(calls[7].Raw, `"tool_choice":"none"`) {
		t.Error("tools must be offered with the warning, and not after it")
	}
}

func TestEndlessRepetitionIsNamedAsTheCause(t *testing.T) {
	t.Parallel()
	m := swarmtest.NewModel(t, func(*swarmtest.Call) swarmtest.Reply { return swarmtest.Tool("read_file", "path", "x") })
	p := swarmtest.NewProject(t, "task.yaml", toolTask("tools: [read_file]"), "short.yaml", toolTask("tools: [read_file], max_iterations: 2")).Use(m)
	swarmtest.Contains(t, p.Run(1, "run", "task.yaml").Err.String(), "kept repeating the same tool call")
	swarmtest.Contains(t, p.Run(1, "run", "short.yaml").Err.String(), "max_iterations is 2")
}
