package main

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"swarm/cmd/swarm/swarmtest"
	"swarm/cmd/swarm/swarmtest/markettest"
	"swarm/events"
	"swarm/worker/market"
)

// marketProject has a task.yaml, and all its market data sources at server.
func marketProject(t *testing.T, server *markettest.Server, model *swarmtest.Model, task string) *swarmtest.Project {
	p := swarmtest.NewProject(t, "task.yaml", task, "swarm.yaml", "market: {yahoo: {requests_per_minute: 600}, eastmoney: {base_url: off}}\n").Use(model)
	p.Env = append(p.Env, "SWARM_MARKET_URL="+server.URL)
	return p
}

// yahooServer has every symbol but GONE.
func yahooServer(t *testing.T, before func(context.Context)) *markettest.Server {
	return markettest.NewServer(t, func(w http.ResponseWriter, r *http.Request) {
		if before(r.Context()); path.Base(r.URL.Path) == "GONE" {
			http.NotFound(w, r)
			return
		}
		markettest.JSON(w, markettest.Yahoo(markettest.Walk(1, "2024-01-01", 200)))
	})
}

func TestMarketIsFetchedOnceForAllTasks(t *testing.T) {
	t.Parallel()
	symbols := strings.Fields("AA BB CC DD EE FF GG HH")
	// No reply comes until all eight are asked for and the prefetch has shown a heartbeat.
	release := make(chan struct{})
	server := yahooServer(t, func(ctx context.Context) {
		select {
		case <-release:
		case <-ctx.Done():
		}
	})
	model := swarmtest.NewModel(t, func(c *swarmtest.Call) swarmtest.Reply {
		if c.Turn() == 0 {
			return swarmtest.Tool("get_market_data", "codes", symbols, "start_date", "2024-0"+c.Prompt()+"-01", "end_date", "2030-01-01").
				And("technical_indicators", "symbol", "aa.us").And("technical_indicators", "symbol", "LATER").And("technical_indicators", "symbol", "GONE")
		}
		return swarmtest.Reply{Text: "done"}
	})
	task := "heartbeat: {interval: 100ms, multiple: 600}\nmarket: {as_of: 2024-06-28, symbols: [" + strings.Join(symbols, ",") + "]}\n" +
		"agents: [{id: a, tools: [get_market_data, technical_indicators]}]\ntasks:\n"
	for i := range 10 {
		task += fmt.Sprintf("- {id: t%d, agent_id: a, prompt_template: '%d'}\n", i, 1+i%5)
	}
	p := marketProject(t, server, model, task)
	run := p.Start("run", "task.yaml")
	if _, ok := swarmtest.Await(p.RunDir(), func(e *events.Event) bool {
		return e.Data.Phase == "grounding" && len(server.Requests()) == len(symbols)
	}); !ok {
		t.Fatalf("%d requests at once, or no heartbeat", len(server.Requests()))
	}
	close(release)
	run.Exits(0)

	if n := len(server.Requests()); n != len(symbols)+2 {
		t.Errorf("%d requests for the prefetched symbols, LATER and GONE", n)
	}
	for _, call := range model.Calls() {
		swarmtest.Contains(t, call.Messages[0].Content, "Today's date is 2024-06-28", "HH (source: yahoo, currency: USD", "\n2024-06-28,")
		if strings.Contains(call.Raw, "2024-07-") {
			t.Fatalf("a later date reached the model: %s", call.Raw)
		}
	}
	for _, e := range p.Events(events.ToolResult) {
		if gone := e.Data.Call == 4; e.Data.Source == gone || !gone && !strings.Contains(e.Body.Text, `"data_as_of":"2024-06-28"`) {
			t.Errorf("call %d gave %.300s", e.Data.Call, e.Body.Text)
		}
	}
	var snapshot market.Snapshot
	if err := events.Decode(p.Events(events.PrefetchCompleted)[0].Body.Detail, &snapshot); err != nil || len(snapshot.Series) != 8 || len(snapshot.Series[0].Bars) != 30 {
		t.Errorf("the snapshot is %+v, %v", snapshot, err)
	}
	swarmtest.Contains(t, p.Read(".swarm/latest/artifacts/t0/prices/HH_2024-01-01_2024-06-28.csv"), "date,open,high,low,close,adj_close,volume\n")
}

func TestMarketAnswersOutliveACrash(t *testing.T) {
	t.Parallel()
	server := yahooServer(t, func(context.Context) {})
	var resumed atomic.Bool
	waiting := make(chan struct{})
	model := swarmtest.NewModel(t, func(c *swarmtest.Call) swarmtest.Reply {
		if c.Turn() == 1 && !resumed.Load() {
			close(waiting)
			<-c.Context.Done()
		}
		if c.Turn() < 2 {
			return swarmtest.Tool("get_market_data", "codes", []string{"AA", "BB"}, "start_date", fmt.Sprintf("2024-10-0%d", c.Turn()+1))
		}
		return swarmtest.Reply{Text: "done"}
	})
	p := marketProject(t, server, model, "market: {symbols: [AA]}\nagents: [{id: a, tools: [get_market_data]}]\ntasks: [{id: t, agent_id: a, prompt_template: go}]")
	run := p.Start("run", "task.yaml")
	select {
	case <-waiting:
	case <-run.Done():
		t.Fatal(run.Err.String())
	}
	run.Kill()
	resumed.Store(true)
	p.Run(0, "resume")
	if results := p.Events(events.ToolResult); len(server.Requests()) != 2 || len(results) != 2 || !results[1].Data.Source {
		t.Errorf("%d requests, for the results %v", len(server.Requests()), results)
	}
}

func TestMarketSymbolsWithoutData(t *testing.T) {
	t.Parallel()
	server := yahooServer(t, func(context.Context) {})
	model := swarmtest.NewModel(t, func(*swarmtest.Call) swarmtest.Reply { return swarmtest.Reply{Text: "done"} })
	const team = "variables: [{name: target}]\ntasks: [{id: t, agent_id: a, prompt_template: go}]\n"
	p := marketProject(t, server, model, team+"agents: [{id: a}]\nmarket: {symbols: ['{target}']}")
	swarmtest.Contains(t, p.Run(1, "run", "task.yaml", "--var", "target=GONE.US").Err.String(), "no market data for GONE.US", "yahoo: HTTP 404")
	if p.Run(1, "resume"); len(model.Calls()) != 0 || len(server.Requests()) != 2 {
		t.Errorf("%d model calls and %d requests; a resume should ask the source again", len(model.Calls()), len(server.Requests()))
	}

	p.Write("task.yaml", team+"agents: [{id: a}]")
	swarmtest.Contains(t, p.Run(0, "run", "task.yaml", "--var", "target=AA.US, GONE.US or BB").Err.String(),
		"warning: market data for GONE.US is missing", "warning: AA.US: the data is stale")
	prompt := model.Calls()[0].Messages[0].Content
	if swarmtest.Contains(t, prompt, "AA.US (source", "GONE.US: market data is missing", "the data is stale"); strings.Contains(prompt, "BB") {
		t.Error("a bare ticker was detected without a market tool")
	}

	p.Write("task.yaml", team+"agents: [{id: a, tools: [get_market_data]}]")
	swarmtest.Contains(t, p.Run(0, "run", "task.yaml", "--var", "target=the CEO of AA AA.US BB CC DD EE FF GG HH JJ KK").Err.String(), "name 10 symbols", "JJ and those after it")
	swarmtest.Contains(t, model.Calls()[1].Messages[0].Content, "\nAA (source", "\nHH (source")
}

func TestMarketBacktestShowsItsStages(t *testing.T) {
	t.Parallel()
	model := swarmtest.NewModel(t, func(c *swarmtest.Call) swarmtest.Reply {
		if c.Turn() == 0 {
			return swarmtest.Tool("write_file", "path", "w.csv", "content", "date,AA\n2024-02-01,1\n").And("backtest", "weights_file", "w.csv")
		}
		return swarmtest.Reply{Text: "done"}
	})
	p := marketProject(t, yahooServer(t, func(context.Context) {}), model, "agents: [{id: a, tools: [write_file, backtest]}]\ntasks: [{id: t, agent_id: a, prompt_template: go}]")
	p.Run(0, "run", "task.yaml")
	var stages []string
	for _, e := range p.Events(events.ToolProgress) {
		stages = append(stages, e.Data.Stage)
	}
	if !slices.Equal(stages, []string{"validate", "simulate", "finalize"}) {
		t.Errorf("the stages are %q", stages)
	}
	swarmtest.Contains(t, p.Read(".swarm/latest/artifacts/t/backtests/w_2_equity.csv"), "date,strategy,buy_and_hold\n2024-02-01,1,1\n")
}

// BenchmarkPrefetch is eight symbols from a source that takes a second a reply, at the default
// rate of two requests a second. The least it can take is 4.5 s.
func BenchmarkPrefetch(b *testing.B) {
	server := markettest.NewServer(b, func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(time.Second)
		markettest.JSON(w, markettest.Yahoo(markettest.Walk(1, "2000-01-01", 6000)))
	})
	p := swarmtest.NewProject(b, "turns.yaml", "turns: {default: done}",
		"task.yaml", "market: {symbols: [AA, BB, CC, DD, EE, FF, GG, HH]}\nagents: [{id: a}]\ntasks: [{id: t, agent_id: a, prompt_template: go}]")
	p.Env = append(p.Env, "SWARM_MARKET_URL="+server.URL)
	for b.Loop() {
		p.Run(0, "run", "task.yaml", "--model", "script/turns.yaml")
	}
}
