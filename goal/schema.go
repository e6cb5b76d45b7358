package goal

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"swarm/events"
)

// migrations[n] takes the schema from version n to n+1. One that has been
// released never changes: testdata has a ledger of each version.
//
// A row is its type in package events, as JSON. The columns beside it are
// those that the database orders by or enforces.
var migrations = []string{`
CREATE TABLE goals (
	seq       INTEGER PRIMARY KEY,
	id        TEXT NOT NULL UNIQUE,
	session   TEXT NOT NULL,
	status    TEXT NOT NULL CHECK (status IN ('active', 'paused', 'waiting_user', 'needs_refresh', 'insufficient_evidence',
		'compliance_blocked', 'blocked', 'budget_limited', 'usage_limited', 'complete', 'cancelled', 'superseded')),
	risk_tier TEXT NOT NULL CHECK (risk_tier IN ('research_general', 'market_specific_short_term', 'personalized_advice_or_position_sizing')),
	revision  INTEGER NOT NULL,
	body      TEXT NOT NULL
) STRICT;
CREATE UNIQUE INDEX one_current_goal ON goals (session) WHERE status NOT IN ('complete', 'cancelled', 'superseded');
CREATE INDEX goals_of_session ON goals (session, seq);
CREATE TABLE claims   (goal TEXT NOT NULL REFERENCES goals (id), position INTEGER NOT NULL, body TEXT NOT NULL, PRIMARY KEY (goal, position)) STRICT;
CREATE TABLE criteria (goal TEXT NOT NULL REFERENCES goals (id), position INTEGER NOT NULL, body TEXT NOT NULL, PRIMARY KEY (goal, position)) STRICT;
CREATE TABLE evidence (goal TEXT NOT NULL REFERENCES goals (id), position INTEGER NOT NULL, body TEXT NOT NULL, PRIMARY KEY (goal, position)) STRICT;
CREATE TABLE audits   (goal TEXT NOT NULL REFERENCES goals (id), position INTEGER NOT NULL, body TEXT NOT NULL, PRIMARY KEY (goal, position)) STRICT;
`}

// patience is how long a writer waits for one in another process.
const patience = 30 * time.Second

// Ledger is safe for concurrent use, by several processes too. Readers never wait for writers.
type Ledger struct {
	// Copies holds what evidence cites, so that it outlives the run that found it.
	Copies events.Blobs
	// Artifacts, if set, gives the folder of a completed task, whose cited files must not have changed.
	Artifacts func(run, task string) string

	writer, reader *sql.DB
	now            func() time.Time
	recent         recentEvidence
}

// Exists reports whether there is a ledger at path, so that reading need not make one.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// Open opens the ledger at path, and makes it, readable by its owner alone, if there is none.
func Open(path string) (*Ledger, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// SQLite gives its other files the mode of this one. Closing a file drops the
	// process's locks on it, so one that exists is left alone.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = file.Close() // nothing was written
	} else if !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	address := fmt.Sprintf("%s?_pragma=busy_timeout(%d)", &url.URL{Scheme: "file", Path: path}, patience.Milliseconds())
	l := &Ledger{Copies: events.Blobs{Dir: filepath.Join(filepath.Dir(path), "evidence")}, now: time.Now}
	if l.writer, err = sql.Open("sqlite", address+"&_txlock=immediate&_pragma=foreign_keys(1)&_pragma=synchronous(FULL)"); err != nil {
		return nil, err
	}
	if l.reader, err = sql.Open("sqlite", address+"&_pragma=query_only(1)"); err != nil {
		return nil, errors.Join(err, l.writer.Close())
	}
	l.writer.SetMaxOpenConns(1) // our own writers queue here, and do not poll the lock
	l.reader.SetMaxOpenConns(4)
	if err := l.migrate(); err != nil {
		return nil, errors.Join(fmt.Errorf("the goal ledger %s: %w", path, err), l.Close())
	}
	return l, nil
}

// Close waits for the queries under way.
func (l *Ledger) Close() error { return errors.Join(l.reader.Close(), l.writer.Close()) }

func (l *Ledger) migrate() error {
	if version, err := schemaVersion(l.writer.QueryRow); err != nil || version == len(migrations) {
		return err
	}
	// The switch to WAL does not wait for a process that is making the same ledger.
	for deadline := time.Now().Add(patience); ; time.Sleep(5 * time.Millisecond) {
		_, err := l.writer.Exec("PRAGMA journal_mode = WAL")
		if err == nil {
			break
		}
		if e, ok := errors.AsType[*sqlite.Error](err); !ok || e.Code()&0xff != sqlite3.SQLITE_BUSY || time.Now().After(deadline) {
			return err
		}
	}
	return transact(context.Background(), l.writer, func(tx *sql.Tx) error {
		version, err := schemaVersion(tx.QueryRow)
		for ; err == nil && version < len(migrations); version++ {
			_, err = tx.Exec(fmt.Sprintf("%s PRAGMA user_version = %d", migrations[version], version+1))
		}
		return err
	})
}

func schemaVersion(query func(string, ...any) *sql.Row) (version int, err error) {
	if err = query("PRAGMA user_version").Scan(&version); err == nil && (version < 0 || version > len(migrations)) {
		err = fmt.Errorf("its schema is version %d, and this swarm knows up to %d; use a newer swarm", version, len(migrations))
	}
	return version, err
}

func transact(ctx context.Context, db *sql.DB, work func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it fails only after a commit
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit()
}
