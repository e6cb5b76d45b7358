package worker

import (
	"context"
	"errors"

	"swarm/events"
)

// prefetch returns the snapshot: Text for the agents, Detail for charts and tracing.
func (a *attempt) prefetch(context.Context) (events.Body, error) {
	return events.Body{}, errors.New("this build has no market data sources")
}
