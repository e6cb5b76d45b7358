package store

import (
	"swarm/events"
	"swarm/goal"
	"swarm/swarm"
)

// OpenLedger opens the goal ledger, and makes it if there is none.
func (s Store) OpenLedger() (*goal.Ledger, error) {
	if err := s.Init(); err != nil {
		return nil, err
	}
	ledger, err := goal.Open(s.Ledger())
	if err == nil {
		ledger.Artifacts = func(run, task string) string { return Artifacts(s.Dir(run), task) }
	}
	return ledger, err
}

// Session is the name under which a run's goal is kept.
func (s Store) Session(ref string) (string, error) {
	id, err := s.Find(ref)
	if err != nil {
		return "", err
	}
	first, _, err := events.Ends(s.Dir(id))
	if err != nil {
		return "", err
	}
	state := &swarm.State{}
	if err := Apply(s.Dir(id), state, &first); err != nil {
		return "", err
	}
	return state.Session(), nil
}
