package goal

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"swarm/events"
)

func TestVerdicts(t *testing.T) {
	type found = events.Finding
	for name, c := range map[string]struct {
		found           found
		reason          string // of unverified evidence
		freshness, date string
	}{
		"a call":                     {found{ToolCallID: "new"}, "", events.Fresh, "2024-06-28"},
		"exactly as old as allowed":  {found{ToolCallID: "edge"}, "", events.Fresh, "2024-06-23"},
		"the real date wins":         {found{ToolCallID: "old", DataAsOf: "2024-06-30"}, "", events.Stale, "2024-06-22"},
		"a date that the page has":   {found{ToolCallID: "page", DataAsOf: "2024-06-27T09:00:00Z"}, "", events.Fresh, "2024-06-27"},
		"a date that it has not":     {found{ToolCallID: "page", DataAsOf: "2024-06-29"}, "", events.Undated, ""},
		"a piece of another date":    {found{ToolCallID: "page", DataAsOf: "2024-06-02"}, "", events.Undated, ""},
		"a date that the model gave": {found{ToolCallID: "dated", DataAsOf: "2024-06-29"}, "", events.Undated, ""},
		"a file and its hash":        {found{ArtifactPath: "of.csv", ArtifactHash: "sha256:" + strings.ToUpper(events.Hash([]byte("a,b")))}, "", events.Undated, ""},
		"another hash":               {found: found{ArtifactPath: "of.csv", ArtifactHash: events.Hash(nil)}, reason: "does not match"},
		"nothing":                    {found: found{SourceURI: "https://example.com", DataAsOf: "2024-06-30"}, reason: "cites nothing"},
		"an unknown call":            {found: found{ToolCallID: "nope"}, reason: "no such source"},
		"a good call and a bad file": {found: found{ToolCallID: "new", ArtifactPath: "nope"}, reason: "no such source"},
		"an invented figure":         {found: found{ToolCallID: "new", Text: "It closed at 999"}, reason: "999"},
		"an echo":                    {found: found{ToolCallID: "echo"}, reason: "typed itself"},
		"no output":                  {found: found{ToolCallID: "empty"}, reason: "is empty"},
	} {
		t.Run(name, func(t *testing.T) {
			f := setup(t)
			row := f.add(agent(""), 2, c.found)
			if (row.Verification == events.Verified) != (c.reason == "") || !strings.Contains(row.Reason, c.reason) {
				t.Errorf("%s: %s", row.Verification, row.Reason)
			}
			if c.reason == "" && (row.Freshness != c.freshness || row.DataAsOf != c.date || !f.Copies.Has(row.Copy.Hash)) {
				t.Errorf("%+v", row)
			}
			if g := f.goal(); g.Criteria[1].Covered != (c.freshness == events.Fresh) || g.Criteria[0].Covered {
				t.Errorf("%+v", g.Criteria)
			}
		})
	}
}

func TestBadEvidenceIsNotStored(t *testing.T) {
	f := setup(t)
	add := func(by Actor, which Which, found events.Finding) error {
		found.Text = cmp.Or(found.Text, "x")
		_, _, err := f.AddEvidence(t.Context(), by, f.ref, which, found)
		return err
	}
	for _, by := range []Actor{agent(""), Person()} {
		refused(t, add(by, Which{}, events.Finding{ToolCallID: "new", DataAsOf: "banana"}), Invalid, "no date")
		refused(t, add(by, Which{}, events.Finding{ToolCallID: "new", DataAsOf: "2024-02-30"}), Invalid, "no date")
		refused(t, add(by, Which{}, events.Finding{ToolCallID: "new", DataAsOf: "2024-07-01"}), Invalid, "future")
		refused(t, add(by, Which{Index: 4}, events.Finding{}), Invalid, "no such criterion")
		refused(t, add(by, Which{ID: f.goal().Criteria[0].ID, Index: 2}, events.Finding{}), Invalid, "no such criterion")
		refused(t, add(by, Which{}, events.Finding{Caveat: strings.Repeat("x", MaxField+1)}), Invalid, "caveat")
	}
	refused(t, add(Person(), Which{}, events.Finding{ArtifactPath: t.TempDir()}), Invalid, "not a file")
	refused(t, add(Person(), Which{}, events.Finding{ArtifactPath: write(t, "")}), Invalid, "empty")
	if g := f.goal(); len(g.Evidence) > 0 || g.Revision != 1 {
		t.Errorf("%+v", g)
	}
}

func write(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "notes.txt")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestOnlyAPersonVouchesForAFile(t *testing.T) {
	f, path := setup(t), write(t, "margins")
	if row := f.add(Model(), 1, events.Finding{ArtifactPath: path}); row.Verification != events.Unverified {
		t.Errorf("a model outside a run: %+v", row)
	}
	if row := f.add(Person(), 1, events.Finding{}); row.Verification != events.Unverified {
		t.Errorf("a person without a file: %+v", row)
	}
	if row := f.add(Person(), 1, events.Finding{ArtifactPath: path}); !row.Counts() || row.ArtifactHash != events.Hash([]byte("margins")) {
		t.Errorf("%+v", row)
	}
}

func TestStaleEvidenceNeedsARefresh(t *testing.T) {
	f := setup(t)
	want := func(status string) {
		t.Helper()
		if got := f.goal().Status; got != status {
			t.Fatalf("the goal is %s, want %s", got, status)
		}
	}
	f.cite(2, "old")
	want(events.GoalNeedsRefresh)
	f.cite(2, "new")
	want(events.GoalActive)

	f.cite(1, "new")
	f.now = func() time.Time { return time.Date(2024, 8, 1, 0, 0, 0, 0, time.Local) }
	refused(t, f.complete(satisfied(1), satisfied(2)), Incomplete, "stale", "2024-06-28")
	want(events.GoalNeedsRefresh)

	f.must(f.Join(t.Context(), f.ref, "2024-06-01", events.Effort{}, true)) // the data is from that run's future
	want(events.GoalNeedsRefresh)
	f.must(f.Join(t.Context(), f.ref, "2024-06-29", events.Effort{}, true))
	want(events.GoalActive)
}

func TestCompletionNeedsAnAuditOfEachCriterion(t *testing.T) {
	f := setup(t)
	refused(t, f.complete(), Incomplete, "Criterion 1 (State the thesis): no verified evidence", "Criterion 2")
	refused(t, f.complete(satisfied(1), satisfied(2)), Incomplete, "Criterion 1", "Criterion 2")
	unverified, stale, first, second := f.cite(1, "echo"), f.cite(2, "old"), f.cite(1, "new"), f.cite(2, "new")
	refused(t, f.complete(), Incomplete, "no audit row")
	refused(t, f.complete(satisfied(1, unverified), satisfied(2, stale)), Incomplete, "typed itself", "stale")
	refused(t, f.complete(satisfied(1, second), satisfied(2, first)), Incomplete, "not evidence of this criterion")

	other := &fixture{Ledger: f.Ledger, t: t, ref: RefTo(f.must(f.Start(t.Context(), Person(), Ref{Session: "other"}, Spec{Objective: "Value BETA"})))}
	refused(t, f.complete(satisfied(1, other.cite(1, "new"))), Incomplete, "this goal has no evidence")
	if len(f.goal().Audit) != 0 {
		t.Fatalf("a row that does not hold was kept: %+v", f.goal().Audit)
	}

	refused(t, f.complete(satisfied(1, first), Judgement{Index: 2, Result: events.Unsatisfied}), Incomplete, "audited as unsatisfied")
	if g := f.goal(); g.Criteria[1].Result != events.Unsatisfied || g.Closed() {
		t.Fatalf("%+v", g)
	}
	if err := f.complete(Judgement{Index: 2, Result: events.SatisfiedWithCaveat}); err != nil || f.goal().Status != events.GoalComplete {
		t.Fatal(err) // the optional third criterion is not needed
	}
}

func TestHashesAreCheckedAgain(t *testing.T) {
	for name, c := range map[string]struct {
		spoil  func(original, kept, published string) error
		reason string
	}{
		"the file changed":     {func(original, _, _ string) error { return os.WriteFile(original, []byte("other"), 0o600) }, "changed after it was cited"},
		"the artifact changed": {func(_, _, published string) error { return os.WriteFile(published, []byte("other"), 0o600) }, "of.csv changed"},
		"the copy changed":     {func(_, kept, _ string) error { return os.WriteFile(kept, []byte("other"), 0o600) }, "kept copy"},
		"the file is gone":     {func(original, _, _ string) error { return os.Remove(original) }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			f, path, folder := setup(t), write(t, "margins"), t.TempDir()
			f.Artifacts = func(string, string) string { return folder }
			row := f.add(Person(), 2, events.Finding{ArtifactPath: path, DataAsOf: "2024-06-30"})
			f.add(agent(""), 1, events.Finding{ArtifactPath: "of.csv"})
			f.must(f.Update(t.Context(), agent(""), f.ref, Update{Audit: []Judgement{satisfied(1), satisfied(2)}}))
			if err := c.spoil(path, f.Copies.Path(row.Copy.Hash), filepath.Join(folder, "of.csv")); err != nil {
				t.Fatal(err)
			}
			if err := f.complete(); c.reason != "" {
				refused(t, err, Incomplete, c.reason)
			} else if err != nil {
				t.Errorf("the copy should stand in: %v", err)
			}
		})
	}
}

func TestSettleNeedsAPersonForAllThatIsOpen(t *testing.T) {
	f := setup(t)
	settled := func() bool {
		if err := f.Settle(t.Context(), f.goal()); err != nil {
			t.Fatal(err)
		}
		return f.goal().Status == events.GoalComplete
	}
	f.cite(1, "new")
	if f.must(f.Waive(t.Context(), f.ref, Which{Index: 2}, "unlisted")); settled() {
		t.Fatal("a model's evidence, which nobody has audited, completed the goal")
	}
	if f.add(Person(), 1, events.Finding{ArtifactPath: write(t, "thesis")}); !settled() {
		t.Error("the goal is still open")
	}
}

func TestNoModelCompletesAGoalWithoutEvidence(t *testing.T) {
	f := setup(t)
	rapid.Check(t, func(r *rapid.T) {
		criteria := []events.Criterion{{Text: "A", Required: true}, {Text: "B", Required: true, MaxAgeDays: 7}}
		f.ref = RefTo(f.must(f.Start(t.Context(), Person(), Ref{Session: newKey()}, Spec{Objective: "Value ACME", Criteria: criteria})))
		good, index := map[string]int{}, rapid.IntRange(1, 2) // the criterion that each good piece covers
		for range rapid.IntRange(1, 8).Draw(r, "steps") {
			switch n := index.Draw(r, "criterion"); rapid.IntRange(0, 3).Draw(r, "kind") {
			case 0, 1:
				call := rapid.SampledFrom([]string{"new", "old", "echo", "nope"}).Draw(r, "call")
				if id := f.cite(n, call); call == "new" || call == "old" && n == 1 {
					good[id] = n
				}
			case 2:
				for id, covers := range good {
					if covers == n {
						f.must(f.Withdraw(t.Context(), f.ref, map[string]string{id: "discarded"}))
						delete(good, id)
					}
				}
			default:
				_, _ = f.Update(t.Context(), agent(""), f.ref, Update{Audit: []Judgement{satisfied(n)}}) // it may be refused
			}
		}
		covered := map[int]bool{}
		for _, n := range good {
			covered[n] = true
		}
		if f.complete() == nil && len(covered) < 2 {
			r.Fatalf("complete with %v", covered)
		}
		if _ = f.complete(satisfied(1), satisfied(2)); (f.goal().Status == events.GoalComplete) != (len(covered) == 2) {
			r.Fatalf("%s with %v", f.goal().Status, covered)
		}
	})
}

func FuzzDayOf(f *testing.F) {
	for _, seed := range []string{"2024-06-28", "2024-06-28T23:00:00-04:00", "banana", "0000-01-01"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if day := dayOf(text); day != "" && (dayOf(day) != day || !statesDay([]byte("on "+day+"."), day)) {
			t.Errorf("%q gave %q", text, day)
		}
	})
}

func TestWhichAuditStands(t *testing.T) {
	f, ctx := setup(t), t.Context()
	judged := f.cite(1, "new")
	f.cite(1, "old")
	f.must(f.Waive(ctx, f.ref, Which{Index: 2}, "unlisted"))
	f.must(f.Update(ctx, agent(""), f.ref, Update{Audit: []Judgement{satisfied(1, judged), {Index: 2, Result: events.Unsatisfied}}}))
	g := f.must(f.Withdraw(ctx, f.ref, map[string]string{judged: "discarded"}))
	if c := g.Criteria[0]; !c.Covered || c.Result != "" {
		t.Errorf("an audit outlived its evidence: %+v", c)
	}
	if g.Criteria[1].Result != events.Waived {
		t.Error("a model overruled a waiver")
	}
}

func TestARunLeavesToOthersWhatIsTheirs(t *testing.T) {
	f, ctx := setup(t), t.Context()
	f.must(f.Update(ctx, agent(""), f.ref, Update{Audit: []Judgement{satisfied(1, f.cite(1, "new")), satisfied(2, f.cite(2, "new"))}}))
	if err := f.Settle(ctx, f.goal()); err != nil || f.goal().Closed() {
		t.Errorf("completed in the name of a person who did nothing (%v)", err)
	}
	f.must(f.Update(ctx, agent(""), f.ref, Update{Status: events.GoalComplianceBlocked}))
	if g := f.must(f.Join(ctx, f.ref, "", events.Effort{}, true)); g.Status != events.GoalComplianceBlocked {
		t.Errorf("a run made it %s", g.Status)
	}
}
