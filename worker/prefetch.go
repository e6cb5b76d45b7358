package worker

import (
	"context"

	"swarm/events"
	"swarm/worker/market/desk"
)

// prefetch returns the snapshot: Text for the agents, Detail for charts and tracing.
func (a *attempt) prefetch(ctx context.Context) (events.Body, error) {
	// Each request has its own timeout; the rest is waiting for rate limits.
	a.deadline.pause()
	defer a.deadline.resume()
	d := desk.Desk{Market: *a.given.Market, Sources: a.worker.Config.MarketSources(), Host: a}
	snapshot, err := d.Snapshot(ctx)
	if err != nil {
		return events.Body{}, err
	}
	for _, warning := range snapshot.Warnings() {
		a.record(events.Event{Type: events.RunWarning, Body: &events.Body{Text: warning}})
	}
	return events.Body{Text: snapshot.Text(), Detail: events.Encode(snapshot)}, nil
}
