package goal

import (
	"sync"

	"swarm/events"
)

// recentEvidence holds the stored evidence of the last few revisions, which
// never changes. Without it each new row would have all earlier ones read and
// decoded several times.
type recentEvidence struct {
	mu    sync.Mutex
	slots [4]revisionRows // by revision
}

type revisionRows struct {
	goal     string
	revision int64
	rows     []events.Evidence
}

// get returns a copy, with room for one more row.
func (r *recentEvidence) get(goal string, revision int64) ([]events.Evidence, bool) {
	r.mu.Lock()
	slot := r.slots[revision&3]
	r.mu.Unlock()
	if slot.goal != goal || slot.revision != revision || len(slot.rows) == 0 {
		return nil, false
	}
	return append(make([]events.Evidence, 0, len(slot.rows)+1), slot.rows...), true
}

func (r *recentEvidence) put(goal string, revision int64, rows []events.Evidence) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.slots[revision&3] = revisionRows{goal, revision, rows}
}

// advance follows a commit of g, which stored only the rows of g's own revision.
func (r *recentEvidence) advance(g *events.Goal) {
	rows, ok := r.get(g.ID, g.Revision-1)
	if !ok {
		return
	}
	rows = append(rows, g.Evidence[len(rows):]...)
	for i := range g.Evidence {
		if g.Evidence[i].Revision >= g.Revision {
			rows[i] = g.Evidence[i]
		}
	}
	r.put(g.ID, g.Revision, rows)
}
