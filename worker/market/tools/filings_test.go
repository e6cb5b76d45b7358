package tools

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"

	"swarm/cmd/swarm/swarmtest"
	"swarm/cmd/swarm/swarmtest/markettest"
)

// recordedSEC has Tesla's older page in place of Apple's, which was not recorded.
func recordedSEC(t *testing.T) *markettest.Server {
	notFound := markettest.Recorded(t, "sec/not-found.xml")
	replies := map[string][]byte{
		"/files/company_tickers.json":                     markettest.Recorded(t, "sec/company_tickers.json"),
		"/api/xbrl/companyfacts/CIK0000320193.json":       markettest.Recorded(t, "sec/companyfacts-aapl.json"),
		"/submissions/CIK0000320193.json":                 markettest.Recorded(t, "sec/submissions-aapl.json"),
		"/submissions/CIK0000320193-submissions-001.json": markettest.Recorded(t, "sec/submissions-tsla-001.json"),
	}
	return markettest.NewServer(t, func(w http.ResponseWriter, r *http.Request) {
		reply, ok := replies[r.URL.Path]
		if !ok {
			w.WriteHeader(http.StatusNotFound)
			reply = notFound
		}
		_, _ = w.Write(reply)
	})
}

func TestApplesFigures(t *testing.T) {
	server, agents := recordedSEC(t), map[string]*agent{}
	for _, c := range []struct {
		asOf, statement, period, end, line string
		want                               float64
		derived                            bool
	}{
		{"2026-03-21", "income", "annual", "2023-09-30", "revenue", 383_285e6, false},
		{"2026-03-21", "income", "annual", "2025-09-27", "revenue", 416_161e6, false},
		{"2026-03-21", "income", "annual", "2015-09-26", "revenue", 233_715e6, false},
		{"2026-03-21", "income", "quarterly", "2025-06-28", "revenue", 94_036e6, false},
		{"2026-03-21", "income", "quarterly", "2025-09-27", "revenue", 102_466e6, true},
		{"2026-03-21", "income", "quarterly", "2025-09-27", "eps_diluted", 1.84, true},
		{"2026-03-21", "income", "quarterly", "2020-09-26", "revenue", 64_698e6, false},
		{"2026-03-21", "cashflow", "quarterly", "2024-12-28", "operating_cash_flow", 29_935e6, false},
		{"2026-03-21", "cashflow", "quarterly", "2025-03-29", "operating_cash_flow", 53_887e6 - 29_935e6, true},
		{"2026-03-21", "cashflow", "quarterly", "2025-06-28", "operating_cash_flow", 81_754e6 - 53_887e6, true},
		{"2026-03-21", "cashflow", "quarterly", "2025-09-27", "operating_cash_flow", 111_482e6 - 81_754e6, true},
		{"2026-03-21", "cashflow", "annual", "2025-09-27", "free_cash_flow", 111_482e6 - 12_715e6, true},
		{"2026-03-21", "balance", "annual", "2023-09-30", "total_assets", 352_583e6, false},
		{"2009-12-31", "income", "annual", "2009-09-26", "net_income", 5_704e6, false},
		{"2026-03-21", "income", "annual", "2009-09-26", "net_income", 8_235e6, false},
		{"2020-06-30", "income", "annual", "2019-09-28", "eps_diluted", 11.89, false},
		{"2026-03-21", "income", "annual", "2019-09-28", "eps_diluted", 2.97, false},
	} {
		if agents[c.asOf] == nil {
			agents[c.asOf] = newAgent(t, server, c.asOf)
		}
		_, periods := agents[c.asOf].call(Statements, "periods", object{"code": "AAPL.US", "statement": c.statement, "period": c.period})
		periods = slices.DeleteFunc(periods, func(p object) bool { return p["end"] != c.end })
		if len(periods) != 1 || periods[0]["values"].(object)[c.line] != c.want || strings.Contains(fmt.Sprint(periods[0]["derived"]), c.line) != c.derived {
			t.Errorf("%+v: got %v", c, periods)
		}
	}
}

func TestApplesQuartersAddUpToItsYears(t *testing.T) {
	a := newAgent(t, recordedSEC(t), "2026-03-21")
	for statement, line := range map[string]string{"income": "revenue", "cashflow": "capital_expenditure"} {
		_, years := a.call(Statements, "periods", object{"code": "AAPL", "statement": statement})
		_, quarters := a.call(Statements, "periods", object{"code": "AAPL", "statement": statement, "period": "quarter"})
		for _, year := range years[:10] {
			sum := 0.0
			for _, q := range quarters {
				if q["end"].(string) > year["start"].(string) && q["end"].(string) <= year["end"].(string) {
					value, _ := q["values"].(object)[line].(float64)
					sum += value
				}
			}
			if want := year["values"].(object)[line]; sum != want {
				t.Errorf("%s of the year to %s is %v, and its quarters give %v", line, year["end"], want, sum)
			}
		}
	}
}

func TestRecordedFilings(t *testing.T) {
	server := recordedSEC(t)
	a := newAgent(t, server, "2024-10-31")
	result, filings := a.call(Filings, "filings", object{"ticker": "aapl", "form": "10k", "start_date": "2020-01-01"})
	if len(filings) != 4 || result["data_as_of"] != "2023-11-03" || filings[0]["period"] != "2023-09-30" ||
		filings[0]["url"] != "https://www.sec.gov/Archives/edgar/data/320193/000032019323000106/aapl-20230930.htm" {
		t.Errorf("got %v", filings)
	}
	if last := server.Requests()[len(server.Requests())-1]; path.Base(last.URL.Path) != "CIK0000320193.json" || !strings.HasPrefix(last.UserAgent(), "test") {
		t.Errorf("the last request was for %s, by %q", last.URL, last.UserAgent())
	}
	_, filings = a.call(Filings, "filings", object{"ticker": "CIK320193"})
	if len(filings) < 1500 || !slices.ContainsFunc(filings, func(f object) bool { return f["accession"] == "0000950103-18-001851" }) {
		t.Errorf("%d filings, without the older page", len(filings))
	}
	for ticker, want := range map[string]string{"BRK.B": "HTTP 404", "NOSUCH": "has no NOSUCH", "TD.TO": "not a US ticker"} {
		swarmtest.Contains(t, a.text(Filings, object{"ticker": ticker}), `"no_data"`, want)
	}
	swarmtest.Contains(t, a.text(Filings, object{"ticker": "AAPL", "start_date": "2090-01-01"}), `"no_data"`, "has no filings in that time")
	if last := server.Requests()[len(server.Requests())-1]; path.Base(last.URL.Path) != "CIK0001067983.json" {
		t.Errorf("BRK.B was looked for at %s", last.URL)
	}
}
