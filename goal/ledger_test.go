package goal

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"swarm/events"
	"swarm/goal/policy"
)

// fixture is a ledger on 2024-06-30, with a person's goal in session "s".
type fixture struct {
	*Ledger
	t    testing.TB
	path string
	ref  Ref
}

func openAt(t testing.TB, path string) *Ledger {
	t.Helper()
	l, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	l.now = func() time.Time { return time.Date(2024, 6, 30, 12, 0, 0, 0, time.Local) }
	return l
}

// setup's first criterion takes data of any age, and its second only that of the last week.
func setup(t testing.TB) *fixture {
	f := &fixture{t: t, path: filepath.Join(t.TempDir(), "odd ?#% name.db")}
	f.Ledger = openAt(t, f.path)
	criteria := append(Required("State the thesis"), events.Criterion{Text: "Use recent prices", Required: true, MaxAgeDays: 7}, events.Criterion{Text: "Name peers"})
	f.ref = RefTo(f.must(f.Start(t.Context(), Person(), Ref{Session: "s"}, Spec{Objective: "Value ACME", Criteria: criteria})))
	return f
}

func (f *fixture) must(g *events.Goal, err error) *events.Goal {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
	return g
}

func (f *fixture) goal() *events.Goal { return f.must(f.Get(f.t.Context(), f.ref.ID)) }

// recorded is a run whose sources are all named by their keys, and in which 999 has no source.
type recorded map[string]Source

func (r recorded) Call(ctx context.Context, f *events.Finding) (Source, error) {
	return r.Artifact(ctx, f.ToolCallID)
}

func (r recorded) Artifact(_ context.Context, key string) (Source, error) {
	source, ok := r[key]
	if !ok {
		return source, Doubt("no such source")
	}
	source.Call, source.Tool, source.Output = key, "bash", source.Content
	return source, nil
}

func (recorded) Trace(_ context.Context, text string) ([]events.Figure, error) {
	if strings.Contains(text, "999") {
		return []events.Figure{{Text: "999", Status: events.Untraced}}, nil
	}
	return nil, nil
}

func agent(step string) Actor {
	by := Model()
	by.Run, by.Task, by.Step = "run", "task", step
	by.Witness = recorded{
		"new":    {Content: []byte("close 12.5"), Date: "2024-06-28"},
		"edge":   {Content: []byte("close 12.4"), Date: "2024-06-23"},
		"old":    {Content: []byte("close 9.5"), Date: "2024-06-22"},
		"page":   {Content: []byte("Published June 27, 2024. Founded 22 June 2024.")},
		"echo":   {Content: []byte("Margins are WIDE\nand rising\n"), Typed: []byte(`printf 'margins are wide\nand rising'`)},
		"dated":  {Content: []byte("2024-06-29 real rows"), Typed: []byte("echo 2024-06-29; cat prices")},
		"empty":  {Content: []byte("\n")},
		"of.csv": {Content: []byte("a,b"), Task: "task", Path: "of.csv"},
	}
	return by
}

func (f *fixture) add(by Actor, index int, found events.Finding) *events.Evidence {
	f.t.Helper()
	if found.Text == "" {
		found.Text = "It holds"
	}
	_, row, err := f.AddEvidence(f.t.Context(), by, f.ref, Which{Index: index}, found)
	if err != nil {
		f.t.Fatal(err)
	}
	return row
}

func (f *fixture) cite(index int, call string) string {
	f.t.Helper()
	return f.add(agent(""), index, events.Finding{ToolCallID: call}).ID
}

func satisfied(index int, ids ...string) Judgement {
	return Judgement{Index: index, Result: events.Satisfied, EvidenceIDs: ids}
}

func (f *fixture) complete(audit ...Judgement) error {
	_, err := f.Update(f.t.Context(), agent(""), f.ref, Update{Status: events.GoalComplete, Audit: audit})
	return err
}

func refused(t testing.TB, err error, kind string, words ...string) {
	t.Helper()
	refusal, ok := errors.AsType[*Refusal](err)
	if !ok || refusal.Kind != kind {
		t.Fatalf("got %v, want a refusal of kind %s", err, kind)
	}
	for _, word := range words {
		if !strings.Contains(refusal.Text, word) {
			t.Errorf("the refusal lacks %q: %s", word, refusal.Text)
		}
	}
}

func failure[T any](_ T, err error) error { return err }

func TestReplacingSupersedes(t *testing.T) {
	f, ctx := setup(t), t.Context()
	refused(t, failure(f.Start(ctx, Person(), Ref{Session: "s"}, Spec{Objective: "Another"})), StaleGoal, f.ref.ID)
	refused(t, failure(f.Start(ctx, Model(), f.ref, Spec{Objective: "An easier one"})), Forbidden)
	refused(t, failure(f.Start(ctx, Actor{}, f.ref, Spec{Objective: "An easier one"})), Forbidden)
	next := f.must(f.Start(ctx, Person(), f.ref, Spec{Objective: "Another"}))
	stored := f.must(f.Latest(ctx, "s"))
	if f.goal().Status != events.GoalSuperseded || stored.ID != next.ID || stored.RiskTier != policy.General {
		t.Errorf("old %+v, new %+v", f.goal(), stored)
	}
	if len(stored.Criteria) != 3 || stored.Criteria[2].Index != 3 || len(stored.Claims) != 1 || stored.Claims[0].Kind != "thesis" || stored.Claims[0].Text != "Another" {
		t.Errorf("want three default criteria and the thesis: %+v", stored)
	}
}

func TestAFailedReplacementChangesNothing(t *testing.T) {
	f := setup(t)
	if _, err := f.writer.Exec(`CREATE TRIGGER full BEFORE INSERT ON criteria BEGIN SELECT RAISE(ABORT, 'full'); END`); err != nil {
		t.Fatal(err)
	}
	if _, err := f.Start(t.Context(), Person(), f.ref, Spec{Objective: "Another"}); err == nil {
		t.Fatal("no error")
	}
	if goals, _ := f.List(t.Context(), ""); len(goals) != 1 || goals[0].Status != events.GoalActive {
		t.Errorf("%+v", goals)
	}
}

func TestTheDatabaseItselfRefuses(t *testing.T) {
	f := setup(t)
	for _, c := range []struct {
		session, status, tier string
		taken                 bool
	}{
		{"s", "blocked", policy.General, false}, {"s", "cancelled", policy.General, true},
		{"t", "active", policy.Execution, false}, {"t", "done", policy.General, false}, {"t", "active", policy.General, true},
	} {
		_, err := f.writer.Exec(`INSERT INTO goals (id, session, status, risk_tier, revision, body) VALUES (?, ?, ?, ?, 1, '{}')`, newKey(), c.session, c.status, c.tier)
		if (err == nil) != c.taken {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestOnlyResearchStarts(t *testing.T) {
	f := setup(t)
	start := func(spec Spec) error { return failure(f.Start(t.Context(), Person(), f.ref, spec)) }
	refused(t, start(Spec{Objective: "Study ACME", RiskTier: policy.Execution}), Policy)
	refused(t, start(Spec{Objective: "Buy 100 shares of ACME"}), Policy)
	refused(t, start(Spec{Objective: "Study ACME", Criteria: Required("立即下单")}), Policy)
	refused(t, start(Spec{Objective: " "}), Invalid)
	refused(t, start(Spec{Objective: strings.Repeat("x", MaxText+1)}), Invalid, "limit")
	refused(t, start(Spec{Objective: "Study ACME", Criteria: make([]events.Criterion, MaxCriteria+1)}), Invalid, "limit")
	refused(t, start(Spec{Objective: "Study ACME", Criteria: []events.Criterion{{Text: "Optional"}}}), Invalid, "must be required")
}

func TestEveryChangeNamesTheCurrentGoal(t *testing.T) {
	f, ctx := setup(t), t.Context()
	other := f.must(f.Start(ctx, Person(), Ref{Session: "other"}, Spec{Objective: "Value BETA"}))
	replaced := f.ref
	f.ref = RefTo(f.must(f.Start(ctx, Person(), f.ref, Spec{Objective: "Value ACME again"})))
	closed := RefTo(f.must(f.Start(ctx, Person(), Ref{Session: "closed"}, Spec{Objective: "Value GAMMA"})))
	f.must(f.Update(ctx, Person(), closed, Update{Status: events.GoalCancelled}))
	for _, ref := range []Ref{{"s", other.ID}, {"s", "goal_unknown"}, replaced, closed, {"none", f.ref.ID}} {
		_, _, err := f.AddEvidence(ctx, Person(), ref, Which{}, events.Finding{Text: "x"})
		refused(t, err, StaleGoal)
		refused(t, failure(f.Update(ctx, Person(), ref, Update{Status: events.GoalActive})), StaleGoal)
		refused(t, failure(f.Waive(ctx, ref, Which{Index: 1}, "why")), StaleGoal)
		refused(t, failure(f.Start(ctx, Person(), ref, Spec{Objective: "x"})), StaleGoal)
	}
}

func TestCurrentStatusesAreWritable(t *testing.T) {
	f := setup(t)
	for _, status := range settable {
		if status != events.GoalComplete && status != events.GoalCancelled {
			f.must(f.Update(t.Context(), agent(""), f.ref, Update{Status: status}))
			if f.cite(1, "new"); f.goal().Status != status {
				t.Errorf("%s became %s", status, f.goal().Status)
			}
		}
	}
}

func TestWhatOnlyAPersonMayDo(t *testing.T) {
	f, ctx := setup(t), t.Context()
	update := func(by Actor, u Update) error { return failure(f.Update(ctx, by, f.ref, u)) }
	refused(t, update(Model(), Update{Status: events.GoalCancelled}), Forbidden)
	refused(t, update(Model(), Update{Status: events.GoalSuperseded}), Invalid)
	refused(t, update(Model(), Update{Budget: events.Effort{Tokens: 9}}), Forbidden)
	refused(t, update(Model(), Update{Audit: []Judgement{{Index: 1, Result: events.Waived, Notes: "fine"}}}), Forbidden, "swarm goal waive")
	refused(t, failure(f.Waive(ctx, f.ref, Which{Index: 1}, " ")), Invalid)
	f.must(f.Update(ctx, Person(), f.ref, Update{Status: events.GoalPaused}))
	refused(t, update(Model(), Update{Status: events.GoalActive}), Forbidden)
	if g := f.must(f.Join(ctx, f.ref, "", events.Effort{}, true)); g.Status != events.GoalPaused {
		t.Errorf("a run lifted a person's pause: %s", g.Status)
	}

	own := RefTo(f.must(f.Start(ctx, Model(), Ref{Session: "own"}, Spec{Objective: "Value BETA"})))
	own = RefTo(f.must(f.Start(ctx, Model(), own, Spec{Objective: "Value GAMMA"})))
	f.must(f.Update(ctx, Model(), own, Update{Status: events.GoalCancelled}))
}

func TestARepeatedStepHasNoSecondEffect(t *testing.T) {
	f, ctx := setup(t), t.Context()
	for range 2 {
		f.ref = RefTo(f.must(f.Start(ctx, agent("1"), Ref{Session: "own"}, Spec{Objective: "Value BETA", Criteria: Required("A", "B")})))
	}
	if a, b := f.add(agent("2"), 1, events.Finding{ToolCallID: "new"}), f.add(agent("2"), 1, events.Finding{ToolCallID: "new"}); a.ID != b.ID {
		t.Error("two ids for one step")
	}
	for range 2 {
		refused(t, failure(f.Update(ctx, agent("3"), f.ref, Update{Status: events.GoalComplete, Audit: []Judgement{satisfied(1)}})), Incomplete)
	}
	f.add(agent("4"), 2, events.Finding{ToolCallID: "new"})
	for range 2 {
		f.must(f.Update(ctx, agent("5"), f.ref, Update{Status: events.GoalComplete, Audit: []Judgement{satisfied(2)}}))
	}
	f.add(agent("4"), 2, events.Finding{ToolCallID: "new"}) // even after the goal has closed
	if goals, _ := f.List(ctx, "own"); len(goals) != 1 || len(goals[0].Evidence) != 2 || len(goals[0].Audit) != 2 {
		t.Errorf("%+v", goals)
	}
}

func TestWritersOfSeveralConnectionsLoseNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "goals.db")
	var group sync.WaitGroup
	for i := range 8 { // they also race to make the ledger, and the goal
		group.Go(func() {
			l, err := Open(path)
			if err != nil {
				t.Error(err)
				return
			}
			defer l.Close()
			if _, err := l.Start(t.Context(), Person(), Ref{Session: "s"}, Spec{Objective: "Value ACME"}); err != nil && !strings.Contains(err.Error(), "already has") {
				t.Error(err)
			}
			for j := range 5 {
				g, err := l.Latest(t.Context(), "s")
				if err == nil {
					_, _, err = l.AddEvidence(t.Context(), agent(fmt.Sprint(i, j)), RefTo(g), Which{Index: 1}, events.Finding{Text: "x", ToolCallID: "new"})
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	if goals, err := openAt(t, path).List(t.Context(), ""); err != nil || len(goals) != 1 || len(goals[0].Evidence) != 40 || goals[0].Revision != 41 {
		t.Errorf("%v: %+v", err, goals)
	}
}

func TestFilesAreTheOwnersAlone(t *testing.T) {
	f := setup(t)
	hash := f.add(agent(""), 1, events.Finding{ToolCallID: "new"}).Copy.Hash
	for _, path := range []string{f.path, f.path + "-wal", f.path + "-shm", f.Copies.Dir, f.Copies.Path(hash)} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
}

func TestRestoreRebuildsAGoal(t *testing.T) {
	f, ctx := setup(t), t.Context()
	early := f.goal()
	f.cite(1, "new")
	f.must(f.Waive(ctx, f.ref, Which{Index: 2}, "unlisted"))
	empty, taken := openAt(t, filepath.Join(t.TempDir(), "goals.db")), setup(t)
	if err := errors.Join(empty.Restore(ctx, *f.goal()), empty.Restore(ctx, *early), taken.Restore(ctx, *f.goal())); err != nil {
		t.Fatal(err)
	}
	if got, want := events.Encode(f.must(empty.Latest(ctx, "s"))), events.Encode(f.goal()); string(got) != string(want) {
		t.Errorf("got %s\nwant %s", got, want)
	}
	if f.must(taken.Get(ctx, f.ref.ID)).Status != events.GoalSuperseded || f.must(taken.Latest(ctx, "s")).ID != taken.ref.ID {
		t.Error("a restored goal displaced the session's current one")
	}
}

// testdata/v1.db is never made again: every later version must open it.
func TestVersionOneOpens(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	f := &fixture{t: t, Ledger: openAt(t, filepath.Join(dir, "v1.db"))}
	goals, err := f.List(t.Context(), "s")
	if err != nil || len(goals) != 2 || goals[1].Status != events.GoalSuperseded {
		t.Fatalf("%v: %+v", err, goals)
	}
	g := &goals[0]
	e := g.Evidence[0]
	if g.Objective != "Value ACME (估值)" || g.SetBy != events.ByPerson || g.Budget.Tokens != 1000 || g.Used().Turns != 3 || g.Claims[0].Kind != "thesis" ||
		!g.Criteria[0].Covered || g.Criteria[1].MaxAgeDays != 7 || g.Criteria[1].Result != events.Waived || g.Audit[0].Notes != "unlisted" ||
		!e.Counts() || e.DataAsOf != "2024-06-28" || e.Provider != "exchange" || e.Symbols[0] != "ACME" || e.Step != "run/task/2/1" {
		t.Errorf("%+v", g)
	}
	if f.ref = RefTo(g); f.complete(satisfied(1, e.ID)) != nil {
		t.Error("its goal cannot be completed")
	}
}

func TestANewerSchemaIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "goals.db")
	db, err := sql.Open("sqlite", path)
	if err == nil {
		_, err = db.Exec(fmt.Sprintf("PRAGMA user_version = %d", len(migrations)+1))
	}
	if err := errors.Join(err, db.Close()); err != nil {
		t.Fatal(err)
	}
	before, _ := os.ReadFile(path)
	if _, err := Open(path); err == nil || !strings.Contains(err.Error(), "use a newer swarm") {
		t.Errorf("got %v", err)
	}
	if after, _ := os.ReadFile(path); string(after) != string(before) {
		t.Error("it was written to")
	}
}

// BenchmarkAddEvidence adds to a goal that has 100 pieces, and then up to 200.
func BenchmarkAddEvidence(b *testing.B) {
	var f *fixture
	for i := 0; b.Loop(); i++ {
		if i%100 == 0 {
			b.StopTimer()
			f = setup(b)
			for range 100 {
				f.cite(1, "new")
			}
			b.StartTimer()
		}
		f.cite(1, "new")
	}
}

func BenchmarkOpen(b *testing.B) {
	path := setup(b).path
	for b.Loop() {
		l, err := Open(path)
		if err == nil {
			_, err = l.Latest(b.Context(), "s")
		}
		if err != nil {
			b.Fatal(err)
		}
		l.Close()
	}
}
