package wire

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"swarm/events"
)

// rollPatience is how long a roll call waits for one more answer.
const rollPatience = 500 * time.Millisecond

// Presence is a worker's answer to a roll call.
type Presence struct {
	ID       string    `json:"id"`
	Pool     string    `json:"pool"`
	Busy     int       `json:"busy"`
	Slots    int       `json:"slots"`
	Served   int64     `json:"served"` // attempts, since it started
	Started  time.Time `json:"started"`
	Protocol int       `json:"protocol"`
	OnlyRun  string    `json:"only_run,omitzero"` // set for a coordinator's own worker
	Draining bool      `json:"draining,omitzero"`
}

// Roll lists the workers that answer now. A frozen or cut-off one does not.
func (l *Link) Roll() ([]Presence, error) {
	answers, err := l.NC.SubscribeSync(l.NC.NewInbox())
	if err != nil {
		return nil, err
	}
	defer func() { _ = answers.Unsubscribe() }()
	present := []Presence{}
	for err = l.NC.PublishRequest(AllWorkers, answers.Subject, nil); err == nil; {
		var msg *nats.Msg
		var p Presence
		if msg, err = answers.NextMsg(rollPatience); err == nil && events.Decode(msg.Data, &p) == nil {
			present = append(present, p)
		}
	}
	if !errors.Is(err, nats.ErrTimeout) && !errors.Is(err, nats.ErrNoResponders) {
		return nil, err
	}
	slices.SortFunc(present, func(a, b Presence) int { return cmp.Or(cmp.Compare(a.Pool, b.Pool), cmp.Compare(a.ID, b.ID)) })
	return present, nil
}

// Takeover tells all workers that a run has a new coordinator, so that they
// drop the attempts of earlier ones without waiting for the stale threshold.
type Takeover struct {
	Run   string `json:"run"`
	Epoch string `json:"epoch"`
}

// Mismatch is why a worker of one protocol cannot serve a run of another.
func Mismatch(worker, run int) error {
	return fmt.Errorf("it speaks protocol %d and the run speaks %d; use the same version of swarm on both", worker, run)
}
