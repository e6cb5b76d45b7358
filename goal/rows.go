package goal

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"swarm/events"
)

// latestID finds a session's current goal, or else the one that closed last.
const latestID = `(SELECT id FROM goals WHERE session = ?1 ORDER BY status IN ('complete', 'cancelled', 'superseded'), seq DESC LIMIT 1)`

// Get returns a goal with all its rows, or nil if there is none.
func (l *Ledger) Get(ctx context.Context, id string) (*events.Goal, error) {
	return l.read(ctx, "?1", id)
}

// Latest returns the session's current goal, or else its newest, or nil.
func (l *Ledger) Latest(ctx context.Context, session string) (*events.Goal, error) {
	return l.read(ctx, latestID, session)
}

func (l *Ledger) read(ctx context.Context, which, key string) (g *events.Goal, err error) {
	err = transact(ctx, l.reader, func(tx *sql.Tx) error {
		g, err = l.load(tx, which, key)
		return err
	})
	return g, err
}

// Head gives the id and revision of what Latest would return, cheaply enough to poll.
func (l *Ledger) Head(ctx context.Context, session string) (id string, revision int64, err error) {
	err = l.reader.QueryRowContext(ctx, "SELECT id, revision FROM goals WHERE id = "+latestID, session).Scan(&id, &revision)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return id, revision, err
}

// List returns the goals of a session, or of all for "", newest first.
func (l *Ledger) List(ctx context.Context, session string) (goals []events.Goal, err error) {
	err = transact(ctx, l.reader, func(tx *sql.Tx) error {
		goals, err = bodies[events.Goal](tx, "SELECT body FROM goals WHERE ?1 IN ('', session) ORDER BY seq DESC", session)
		for i := 0; err == nil && i < len(goals); i++ {
			err = l.loadRows(tx, &goals[i])
		}
		return err
	})
	return goals, err
}

// load reads the goal whose id the SQL expression gives.
func (l *Ledger) load(tx *sql.Tx, which, key string) (*events.Goal, error) {
	goals, err := bodies[events.Goal](tx, "SELECT body FROM goals WHERE id = "+which, key)
	if err != nil || len(goals) == 0 {
		return nil, err
	}
	return &goals[0], l.loadRows(tx, &goals[0])
}

func (l *Ledger) loadRows(tx *sql.Tx, g *events.Goal) error {
	from := func(table string) string { return "SELECT body FROM " + table + " WHERE goal = ? ORDER BY position" }
	var errs [4]error
	g.Claims, errs[0] = bodies[events.Claim](tx, from("claims"), g.ID)
	g.Criteria, errs[1] = bodies[events.Criterion](tx, from("criteria"), g.ID)
	if rows, ok := l.recent.get(g.ID, g.Revision); ok {
		g.Evidence = rows
	} else if g.Evidence, errs[2] = bodies[events.Evidence](tx, from("evidence"), g.ID); errs[2] == nil {
		l.recent.put(g.ID, g.Revision, slices.Clone(g.Evidence))
	}
	g.Audit, errs[3] = bodies[events.Audit](tx, from("audits"), g.ID)
	return errors.Join(errs[:]...)
}

func bodies[T any](tx *sql.Tx, query, key string) ([]T, error) {
	rows, err := tx.Query(query, key)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var body []byte
		var row T
		if err := errors.Join(rows.Scan(&body), events.Decode(body, &row)); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// save writes the goal, and those of its rows that changed after revision since.
func save(tx *sql.Tx, g *events.Goal, since int64) error {
	head := *g
	head.Claims, head.Criteria, head.Evidence, head.Audit = nil, nil, nil, nil
	_, err := tx.Exec(`INSERT INTO goals (id, session, status, risk_tier, revision, body) VALUES (?, ?, ?, ?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET status = excluded.status, revision = excluded.revision, body = excluded.body`,
		g.ID, g.Session, g.Status, g.RiskTier, g.Revision, string(events.Encode(head)))
	put := func(table string, position int, row any, changed bool) {
		if changed && err == nil {
			_, err = tx.Exec("INSERT OR REPLACE INTO "+table+" VALUES (?, ?, ?)", g.ID, position+1, string(events.Encode(row)))
		}
	}
	for i, row := range g.Claims {
		put("claims", i, row, since == 0)
	}
	for i, row := range g.Criteria {
		put("criteria", i, row, true)
	}
	for i := range g.Evidence {
		put("evidence", i, &g.Evidence[i], g.Evidence[i].Revision > since)
	}
	for i := range g.Audit {
		put("audits", i, &g.Audit[i], g.Audit[i].Revision > since)
	}
	return err
}

// Restore puts back a goal from a run's log, unless the ledger has it as new or
// newer. It is superseded if its session has another current goal by now.
func (l *Ledger) Restore(ctx context.Context, g events.Goal) error {
	return transact(ctx, l.writer, func(tx *sql.Tx) error {
		have, err := l.load(tx, "?1", g.ID)
		if err != nil || have != nil && (have.Revision >= g.Revision || have.Closed()) {
			return err
		}
		rival, err := l.load(tx, latestID, g.Session)
		if err != nil {
			return err
		}
		if rival != nil && rival.ID != g.ID && !rival.Closed() && !g.Closed() {
			g.Status, g.StatusBy, g.Revision = events.GoalSuperseded, events.ByRuntime, g.Revision+1
		}
		return save(tx, &g, 0)
	})
}
