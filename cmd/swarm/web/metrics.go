package web

import (
	"bytes"
	"fmt"
	"net/http"
	"time"

	"swarm/events"
	"swarm/runtime/store"
	"swarm/swarm"
)

// family is one metric with its samples. All are gauges, since swarm rm lowers any total.
type family struct {
	name, help string
	samples    bytes.Buffer
}

// add takes label, value, label, value. The values are ids and fixed words, which need no escaping.
func (f *family) add(value any, labels ...string) {
	f.samples.WriteString(f.name)
	for i, separator := 0, "{"; i < len(labels); i, separator = i+2, "," {
		fmt.Fprintf(&f.samples, "%s%s=%q", separator, labels[i], labels[i+1])
	}
	if len(labels) > 0 {
		f.samples.WriteByte('}')
	}
	fmt.Fprintln(&f.samples, "", value)
}

// metrics writes Prometheus's text format. The client library would cost every command its start-up time.
func (s *server) metrics(w http.ResponseWriter, _ *http.Request) error {
	entries, err := s.store.List()
	if err != nil {
		return err
	}
	var families []*family
	gauge := func(name, help string) *family {
		families = append(families, &family{name: name, help: help})
		return families[len(families)-1]
	}
	runs := gauge("swarm_runs", "Runs in the state folder.")
	tokens := gauge("swarm_tokens", "Tokens used by all runs in the state folder.")
	usd := gauge("swarm_cost_usd", "Known cost of all runs in the state folder.")
	open := openRuns{
		tasks:    gauge("swarm_run_tasks", "Tasks of a running or stale run."),
		setbacks: gauge("swarm_run_attempts_lost", "Attempts of a running or stale run that were retried, went stale or were interrupted."),
		tokens:   gauge("swarm_run_tokens", "Tokens used by a running or stale run."),
		usd:      gauge("swarm_run_cost_usd", "Known cost of a running or stale run."),
		silence:  gauge("swarm_run_heartbeat_age_seconds", "Time since the quietest running task of a run was heard."),
		goal:     gauge("swarm_run_goal_criteria", "Required criteria of the goal of a running or stale run."),
	}
	counts, total, spent := map[swarm.Status]int{}, events.Usage{}, 0.0
	for _, entry := range entries {
		if entry.Status == swarm.Running || entry.Status == swarm.Stale {
			if s.runs.with(entry.RunID, func(state *swarm.State) error {
				open.add(state)
				entry.Usage = new(state.Usage)
				entry.Usage.USD = new(state.PricedUSD)
				return nil
			}) != nil {
				entry.Status = store.Damaged
			}
		}
		counts[entry.Status]++
		if u := entry.Usage; u != nil {
			if total.Add(*u); u.USD != nil {
				spent += *u.USD
			}
		}
	}
	for _, status := range []swarm.Status{swarm.Running, swarm.Completed, swarm.Failed, swarm.Cancelled, swarm.Paused, swarm.Stale, store.Damaged} {
		runs.add(counts[status], "status", string(status))
	}
	tokens.add(total.InputTokens, "kind", "input")
	tokens.add(total.OutputTokens, "kind", "output")
	usd.add(spent)

	var out bytes.Buffer
	for _, f := range families {
		fmt.Fprintf(&out, "# HELP %s %s\n# TYPE %[1]s gauge\n%[3]s", f.name, f.help, &f.samples)
	}
	send(w, http.StatusOK, "text/plain; version=0.0.4", out.Bytes())
	return nil
}

// openRuns holds the metrics that name a run. Runs that have ended have none, which keeps the series few.
type openRuns struct{ tasks, setbacks, tokens, usd, silence, goal *family }

func (o openRuns) add(state *swarm.State) {
	statuses, outcomes, silence := map[swarm.Status]int{}, map[string]int{}, time.Duration(0)
	for t := range state.Tasks() {
		if len(t.Children) > 0 {
			continue
		}
		statuses[t.Status]++
		for _, span := range t.History {
			outcomes[span.Outcome]++
		}
		if t.Status == swarm.Running {
			silence = max(silence, time.Since(t.Seen))
		}
	}
	id := state.RunID
	for _, status := range []swarm.Status{swarm.Pending, swarm.Running, swarm.Waiting, swarm.Completed, swarm.Failed, swarm.Blocked, swarm.Skipped, swarm.Cancelled} {
		o.tasks.add(statuses[status], "run", id, "status", string(status))
	}
	for _, outcome := range []string{swarm.OutcomeRetried, swarm.OutcomeStale, swarm.OutcomeInterrupted} {
		o.setbacks.add(outcomes[outcome], "run", id, "outcome", outcome)
	}
	o.tokens.add(state.Usage.InputTokens, "run", id, "kind", "input")
	o.tokens.add(state.Usage.OutputTokens, "run", id, "kind", "output")
	o.usd.add(state.PricedUSD, "run", id)
	o.silence.add(events.Seconds(silence), "run", id)
	if state.Goal != nil {
		covered, required := state.Goal.Coverage()
		o.goal.add(covered, "run", id, "state", "covered")
		o.goal.add(required-covered, "run", id, "state", "open")
	}
}
