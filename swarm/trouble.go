package swarm

import (
	"maps"
	"time"
)

// Trouble is what one worker has found out about a provider, and the run's other workers must heed.
type Trouble struct {
	Subject
	Reason string  `json:"reason"`
	Text   string  `json:"text"`
	LeftS  float64 `json:"left_s"` // lengths and not times, since machines' clocks differ
	AgeS   float64 `json:"age_s,omitzero"`
}

// Subject is whom a Trouble concerns.
type Subject struct {
	Provider string `json:"provider"`
	Model    string `json:"model,omitzero"` // empty for all
	// Account is set for a refusal, which holds for workers with the same key and endpoint.
	Account string `json:"account,omitzero"`
	// Endpoint is set for a pause, which holds for workers with any key.
	Endpoint string `json:"endpoint,omitzero"`
}

// Troubles are those of a run's present coordinator. They are not logged, so a resume starts afresh.
type Troubles struct{ known map[Subject]knownTrouble }

type knownTrouble struct {
	Trouble
	worker string
	since  time.Time
}

func (k knownTrouble) at(now time.Time) Trouble {
	k.AgeS = now.Sub(k.since).Seconds()
	k.LeftS -= k.AgeS
	return k.Trouble
}

// Add keeps, of each subject, the trouble that lasts longest.
func (t *Troubles) Add(worker string, found []Trouble, now time.Time) {
	for _, trouble := range found {
		if t.known == nil {
			t.known = map[Subject]knownTrouble{}
		}
		if old, ok := t.known[trouble.Subject]; !ok || old.at(now).LeftS < trouble.LeftS {
			t.known[trouble.Subject] = knownTrouble{trouble, worker, now}
		}
	}
}

// For lists the troubles that last, apart from the worker's own.
func (t *Troubles) For(worker string, now time.Time) (news []Trouble) {
	maps.DeleteFunc(t.known, func(_ Subject, k knownTrouble) bool { return k.at(now).LeftS <= 0 })
	for _, k := range t.known {
		if k.worker != worker {
			news = append(news, k.at(now))
		}
	}
	return news
}
