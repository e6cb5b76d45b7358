package main

import (
	"fmt"
	"net/http"
	"path"
	"strings"
	"testing"
	"time"

	"swarm/cmd/swarm/swarmtest"
	"swarm/cmd/swarm/swarmtest/markettest"
	"swarm/events"
)

// measureCalls times a run in which one agent makes these calls, and requires that each succeeds.
func measureCalls(b *testing.B, env, tools string, calls []string) {
	p := swarmtest.NewProject(b, "task.yaml", "figures: off\n"+batchOf(1, tools), "turns.yaml", scriptOf(calls...),
		"swarm.yaml", "market: {sec: {requests_per_minute: 600000}}")
	p.Env = append(p.Env, env)
	measure(b, p, 1, 0, "run", "task.yaml")
	results := p.Events(events.ToolResult)
	for _, e := range results {
		if e.Data.Status != "ok" || len(results) != len(calls) {
			b.Fatalf("call %d of %d gave %.300s", e.Data.Call, len(results), e.Body.Text)
		}
	}
}

// companyFacts has 250 concepts of which 8 are in an income statement, each filed three times for every quarter and year to date.
func companyFacts(years int) []byte {
	type object = markettest.Object
	var facts []object
	for q := range 4 * years {
		year, end := time.Date(2025-years+q/4, 1, 1, 0, 0, 0, 0, time.UTC), 3*(q%4+1)
		for _, start := range []int{0, end - 3} {
			for again := 0; again < 3 && (start == 0 || end < 12); again++ {
				facts = append(facts, object{
					"start": year.AddDate(0, start, 0).Format(time.DateOnly), "end": year.AddDate(0, end, -1).Format(time.DateOnly), "val": 1000003 * (end - start),
					"filed": year.AddDate(again, end+1, 0).Format(time.DateOnly), "form": map[bool]string{true: "10-K", false: "10-Q"}[end == 12], "accn": "0000000001-24-000001",
				})
			}
		}
	}
	concepts, concept := object{}, events.Encode(object{"units": object{"USD": facts}})
	for name := range strings.FieldsSeq("Revenues CostOfRevenue GrossProfit OperatingIncomeLoss InterestExpense IncomeTaxExpenseBenefit NetIncomeLoss ProfitLoss") {
		concepts[name] = concept
	}
	for len(concepts) < 250 {
		concepts[fmt.Sprint("Other", len(concepts))] = concept
	}
	return events.Encode(object{"facts": object{"us-gaap": concepts}})
}

// filingsServer has pages of 2,000 filings, the newest first.
func filingsServer(b *testing.B, pages int) *markettest.Server {
	type object = markettest.Object
	day := func(n int) string {
		return time.Date(2025, 1, 1-n*5000/(pages*2000), 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
	}
	page := func(n int) map[string][]string {
		columns := map[string][]string{}
		for i := n * 2000; i < (n+1)*2000; i++ {
			form := map[bool]string{true: "10-K", false: "424B2"}[i%1000 == 0]
			for name, value := range map[string]string{"accessionNumber": fmt.Sprintf("0000000001-24-%06d", i), "form": form, "filingDate": day(i), "primaryDocument": "document.htm"} {
				columns[name] = append(columns[name], value)
			}
		}
		return columns
	}
	return markettest.NewServer(b, func(w http.ResponseWriter, r *http.Request) {
		var n int
		if _, err := fmt.Sscanf(path.Base(r.URL.Path), "page%d", &n); err == nil {
			markettest.JSON(w, page(n))
			return
		}
		var older []object
		for n := 1; n < pages; n++ {
			older = append(older, object{"name": fmt.Sprint("page", n), "filingTo": day(n * 2000), "filingFrom": day((n+1)*2000 - 1)})
		}
		markettest.JSON(w, object{"filings": object{"recent": page(0), "files": older}})
	})
}

// Ten calls about a company with 8 MB of facts or 50,000 filings, and with ten times that.
func BenchmarkScaleSEC(b *testing.B) {
	tenPages := func(call string) (calls []string) {
		for offset := range 10 {
			calls = append(calls, fmt.Sprintf(call, offset))
		}
		return calls
	}
	for _, times := range []int{1, 10} {
		b.Run(fmt.Sprint("statements/", times), func(b *testing.B) {
			measureCalls(b, "SWARM_MARKET_URL="+markettest.Replay(b, companyFacts(16*times)).URL, "get_financial_statements",
				tenPages("{name: get_financial_statements, arguments: {code: CIK1, period: quarterly, offset: %d}}"))
		})
		b.Run(fmt.Sprint("filings/", times), func(b *testing.B) {
			measureCalls(b, "SWARM_MARKET_URL="+filingsServer(b, 25*times).URL, "get_sec_filings",
				tenPages("{name: get_sec_filings, arguments: {ticker: CIK1, form: 10-K, offset: %d}}"))
		})
	}
}

// One command that prints 50 MB and is looked at 10 times; 40 short commands; and ten times each.
func BenchmarkScaleBackground(b *testing.B) {
	const tools, check = "background_run, check_background", "{name: check_background, arguments: {task_id: bg-%d, wait_seconds: %d}}"
	for _, times := range []int{1, 10} {
		b.Run(fmt.Sprint("output/", times), func(b *testing.B) {
			calls := []string{fmt.Sprintf("{name: background_run, arguments: {command: 'yes a line of a log | head -c %d'}}", times*50<<20)}
			for i := range 10 {
				calls = append(calls, fmt.Sprintf(check, 1, 60+i))
			}
			measureCalls(b, "TZ=UTC", tools, calls)
		})
		b.Run(fmt.Sprint("commands/", times), func(b *testing.B) {
			var calls []string
			for i := range 40 * times {
				calls = append(calls, fmt.Sprintf("{name: background_run, arguments: {command: seq %d}}", 1000+i), fmt.Sprintf(check, 2*i+1, 60))
			}
			measureCalls(b, "TZ=UTC", tools, calls)
		})
	}
}
