package main

import (
	"net/http"
	"strings"
	"testing"

	"swarm/cmd/swarm/swarmtest"
)

// reportedProject has a goal, prices, a failed task, and a result with honest, invented and hostile parts.
func reportedProject(t *testing.T) *swarmtest.Project {
	return swarmtest.NewProject(t, "acme.csv", "Date,Close,Volume\n2024-06-26,101.25,900\n2024-06-27,103.75,1200\n2024-06-28,104.35,800\n", "task.yaml", `
title: Review of <ACME>
model: script/turns.yaml
market: {symbols: [ACME], as_of: 2024-06-28, files: {ACME: acme.csv}}
figures: flag
goal: {objective: Judge the price, criteria: [Use recent prices, Read the filings], owner: decide, max_continuations: 0}
agents: [{id: a, tools: [get_market_data]}]
tasks:
  - {id: study, agent_id: a, prompt_template: a private prompt}
  - {id: decide, agent_id: a, prompt_template: p, depends_on: [study]}
  - {id: broken, agent_id: a, prompt_template: p}
`, "turns.yaml", `
turns:
  broken: []
  study:
    - calls: [{name: add_goal_evidence, arguments: {text: ACME closed at 104.35., criterion_index: 1, tool_call_id: prefetch}}]
    - Prices are in.
  decide: |
    | 项目 | 数值 |
    |---|--:|
    | 收盘价 | **104.35** |

    - Its margin is 61.83%.
    - <img src="http://127.0.0.1:1/a.png"> ![chart](http://127.0.0.1:1/b.png) [go](javascript:alert(1)) <script>alert(1)</script>
`)
}

func TestReport(t *testing.T) {
	t.Parallel()
	p := reportedProject(t)
	p.Run(1, "run", "task.yaml")

	page := p.Run(0, "report").Out.String()
	swarmtest.Contains(t, page, "Review of &lt;ACME&gt;", "This run failed.", "<b>broken</b>: ", "Scripted, not researched.",
		"<b>decide</b>: 61.83%", `class="figure traced" popovertarget="figure-decide-1">104.35</button></strong></td>`,
		`class="figure untraced" popovertarget="figure-decide-2">61.83%</button>`, "market snapshot",
		"Judge the price", "ACME closed at 104.35.", "no verified evidence", "between 101.25 and 104.35", "Prices are in.", `id="timeline"`, `id="cost"`)
	for _, banned := range []string{"<script", "<img", "<link", "href=", "javascript:", "a private prompt", p.Dir} {
		if strings.Contains(page, banned) {
			t.Errorf("the page has %q", banned)
		}
	}
	if p.Run(0, "report", "latest", "-o", "r.html"); p.Read("r.html") != page {
		t.Error("-o writes another page than stdout gets")
	}

	md := p.Run(0, "report", "--format", "md").Out.String()
	swarmtest.Contains(t, md, `# Review of \<ACME\>`, "**This run failed.**", "**Scripted, not researched.**", `| 收盘价 | **104.35 \[1\]** |`,
		`61.83% \[2: UNTRACED\]`, "| 1 | 104.35 | traced | market snapshot |", "**covered:** Use recent prices", "**open:** Read the filings", "| broken | failed |", "## Cost", `\<script\>`)
	if strings.Contains(md, "](") {
		t.Errorf("the Markdown has a link or an image:\n%s", md)
	}
	if p.Run(0, "report", "-o", "r.md"); p.Read("r.md") != md {
		t.Error("a file named .md is not Markdown")
	}

	swarmtest.Contains(t, p.Run(2, "report", "--format", "pdf").Err.String(), "html or md")
	p.Run(2, "report", "nope", "-o", "r.html")
	if p.Read("r.html") != page {
		t.Error("a refusal spoiled the earlier report")
	}
}

func TestReportGivesTheLastRoundAsTheResult(t *testing.T) {
	t.Parallel()
	p := swarmtest.NewProject(t, "turns.yaml", `turns: {argue.r1: '{"view":"early"}', argue.r2: '{"view":"late","risks":["debt"]}'}`, "task.yaml", `
model: script/turns.yaml
agents: [{id: a}]
tasks: [{id: argue, agent_id: a, prompt_template: p, output_schema: {type: object}}]
loops: [{tasks: [argue], max_rounds: 2}]
`)
	p.Run(0, "run", "task.yaml")
	result, earlier, _ := strings.Cut(p.Run(0, "report").Out.String(), "Earlier tasks")
	swarmtest.Contains(t, result, "<strong>view:</strong> late", "<li><p>debt</p></li>", "figure tracing is off")
	swarmtest.Contains(t, earlier, "<strong>view:</strong> early")
	if strings.Contains(result, "</strong> early") {
		t.Error("an earlier round passes for the result")
	}
	startSite(p).has(http.StatusOK, "GET /runs/latest/tasks/argue", "", "Rounds", `id="task-argue.r1"`, "</strong> late")
}
