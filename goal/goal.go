// Package goal is the ledger: goals, their criteria, evidence and audits, in
// SQLite. It decides what is verified and what is complete, and refuses the rest.
//
// Every change is one immediate transaction that names the goal it expects.
// A change that alters anything raises the goal's revision and stamps the rows
// it touched, so a run can log exactly what is new, whoever wrote it.
package goal

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"swarm/events"
	"swarm/goal/policy"
)

// Limits on one goal. Lengths are in characters.
const (
	MaxCriteria  = 50
	MaxEvidence  = 5000
	MaxAudits    = 5000
	MaxText      = 8000 // of an objective, a finding, notes or a recap
	MaxField     = 2000 // of a criterion, or any other field
	MaxAgeDays   = 100_000
	MaxFileBytes = 256 << 20
	maxSession   = 128
)

// Actor is who makes a change. Only a person may waive a criterion, vouch for
// a file, or replace or cancel a goal that a person set.
type Actor struct {
	kind string
	// Run and Task say where a model works.
	Run, Task string
	// Step names the tool call, so that its repeat after a crash has no second effect.
	Step string
	// Witness tells what the model's run recorded. Without one, its evidence is unverified.
	Witness Witness
}

// Person is the user, at the command line or through a task file.
func Person() Actor { return Actor{kind: events.ByPerson} }

// Model is an agent, or an assistant that calls from outside.
func Model() Actor { return Actor{kind: events.ByModel} }

func (a Actor) isPerson() bool { return a.kind == events.ByPerson }

// name takes the zero Actor for a model, which may do least.
func (a Actor) name() string { return cmp.Or(a.kind, events.ByModel) }

// Kinds of Refusal.
const (
	StaleGoal  = "stale_goal"
	Invalid    = "bad_arguments"
	Forbidden  = "denied"
	Policy     = "policy"
	Incomplete = "goal_incomplete"
)

// Refusal is a change that the ledger will not make. Any other error is a fault of the machine.
type Refusal struct {
	Kind, Text string
}

func (r *Refusal) Error() string { return r.Text }

func refuse(kind, format string, args ...any) error {
	return &Refusal{kind, fmt.Sprintf(format, args...)}
}

// Ref names the goal that a change expects to be its session's current one.
type Ref struct {
	Session, ID string
}

// RefTo names g.
func RefTo(g *events.Goal) Ref { return Ref{g.Session, g.ID} }

// check refuses unless g, the session's latest goal, is the one expected and is current.
func (r Ref) check(g *events.Goal) error {
	switch {
	case g == nil:
		return refuse(StaleGoal, "this session has no goal")
	case g.ID != r.ID:
		return refuse(StaleGoal, "%.60q is not this session's current goal; its latest is %s, which is %s", r.ID, g.ID, g.Status)
	case g.Closed():
		return refuse(StaleGoal, "goal %s is %s, and can no longer change", g.ID, g.Status)
	}
	return nil
}

// Spec describes a new goal. Of a criterion, Text, Required and MaxAgeDays are read.
type Spec struct {
	Objective string
	Criteria  []events.Criterion
	RiskTier  string
	Budget    events.Effort
	AsOf      string
}

// Required makes criteria of their texts.
func Required(texts ...string) []events.Criterion {
	criteria := make([]events.Criterion, len(texts))
	for i, text := range texts {
		criteria[i] = events.Criterion{Text: text, Required: true}
	}
	return criteria
}

// CheckSession refuses a name that could not be shown or typed again.
func CheckSession(name string) error {
	if strings.TrimSpace(name) == "" || utf8.RuneCountInString(name) > maxSession || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return refuse(Invalid, "a session's name is 1 to %d printable characters", maxSession)
	}
	return nil
}

func checkLength(what, text string, most int) error {
	if n := utf8.RuneCountInString(text); n > most {
		return refuse(Invalid, "%s has %d characters, and the limit is %d", what, n, most)
	}
	return nil
}

func checkWords(what, text string, most int) error {
	if strings.TrimSpace(text) == "" {
		return refuse(Invalid, "%s is empty", what)
	}
	return checkLength(what, text, most)
}

func checkAim(what, text string, most int) error {
	if err := checkWords(what, text, most); err != nil {
		return err
	}
	return asRefusal(policy.CheckText(text))
}

func asRefusal(err error) error {
	if errors.Is(err, policy.ErrTrading) {
		return refuse(Policy, "%v", err)
	} else if err != nil {
		return refuse(Invalid, "%v", err)
	}
	return nil
}

func checkBudget(b events.Effort) error {
	if b.Tokens < 0 || b.Turns < 0 || b.Seconds < 0 {
		return refuse(Invalid, "a goal's budget cannot be negative")
	}
	return nil
}

// Problems calls found for each fault, with its place: a key, and for a criterion its index from 0.
func (s *Spec) Problems(found func(err error, place ...any)) {
	note := func(err error, place ...any) {
		if err != nil {
			found(err, place...)
		}
	}
	note(checkAim("the objective", s.Objective, MaxText), "objective")
	note(asRefusal(policy.CheckTier(s.RiskTier)), "risk_tier")
	note(checkBudget(s.Budget), "budget")
	if len(s.Criteria) > MaxCriteria {
		found(refuse(Invalid, "%d criteria are more than the limit of %d", len(s.Criteria), MaxCriteria), "criteria")
		return
	}
	if len(s.Criteria) > 0 && !slices.ContainsFunc(s.Criteria, func(c events.Criterion) bool { return c.Required }) {
		found(refuse(Invalid, "at least one criterion must be required, or the goal would be complete on no evidence"), "criteria")
	}
	for i, c := range s.Criteria {
		note(checkAim(fmt.Sprintf("criterion %d", i+1), c.Text, MaxField), "criteria", i)
		if c.MaxAgeDays < 0 || c.MaxAgeDays > MaxAgeDays {
			found(refuse(Invalid, "max_age_days must be between 0 and %d", MaxAgeDays), "criteria", i)
		}
	}
}

// Describes reports whether g is the goal that s asks for. Without criteria of its own, s takes any.
func (s *Spec) Describes(g *events.Goal) bool {
	return strings.TrimSpace(s.Objective) == g.Objective && (s.RiskTier == "" || s.RiskTier == g.RiskTier) &&
		(len(s.Criteria) == 0 || slices.EqualFunc(s.Criteria, g.Criteria, func(a, b events.Criterion) bool {
			return strings.TrimSpace(a.Text) == b.Text && a.Required == b.Required && a.MaxAgeDays == b.MaxAgeDays
		}))
}

// Start makes spec the session's current goal. It supersedes the goal that ref
// names, which must be the current one; with no ID it expects none.
func (l *Ledger) Start(ctx context.Context, by Actor, ref Ref, spec Spec) (g *events.Goal, err error) {
	err = CheckSession(ref.Session)
	spec.Problems(func(problem error, _ ...any) { err = cmp.Or(err, problem) })
	if err != nil {
		return nil, err
	}
	err = transact(ctx, l.writer, func(tx *sql.Tx) error {
		old, err := l.load(tx, latestID, ref.Session)
		if err != nil {
			return err
		}
		if old != nil && by.Step != "" && old.StartStep == by.Step {
			g = old
			return nil
		}
		g = newGoal(by, ref.Session, spec, l.now().UTC())
		if err := supersede(tx, by, ref, old, g); err != nil {
			return err
		}
		return save(tx, g, 0)
	})
	return g, err
}

func supersede(tx *sql.Tx, by Actor, ref Ref, old, next *events.Goal) error {
	current := old != nil && !old.Closed()
	switch {
	case !current && ref.ID == "":
		return nil
	case current && old.SetBy == events.ByPerson && !by.isPerson():
		return refuse(Forbidden, "goal %s was set by the user, and only the user can replace it", old.ID)
	case current && ref.ID == "":
		return refuse(StaleGoal, "this session already has a current goal, %s; to replace it, name it as the expected goal", old.ID)
	}
	if err := ref.check(old); err != nil {
		return err
	}
	setStatus(old, events.GoalSuperseded, by.name(), "replaced by "+next.ID)
	old.Revision, old.Updated = old.Revision+1, next.Created
	return save(tx, old, old.Revision)
}

func newGoal(by Actor, session string, spec Spec, now time.Time) *events.Goal {
	key, objective := newKey(), strings.TrimSpace(spec.Objective)
	g := &events.Goal{
		ID: "goal_" + key, Status: events.GoalActive, Session: session, Objective: objective, RiskTier: cmp.Or(spec.RiskTier, policy.General),
		SetBy: by.name(), StatusBy: by.name(), AsOf: spec.AsOf, Created: now, Updated: now, Revision: 1, StartStep: by.Step, Budget: spec.Budget,
		Claims: []events.Claim{{ID: "claim_" + key, Kind: "thesis", Text: objective}},
	}
	if len(spec.Criteria) == 0 {
		spec.Criteria = Required(
			"State the thesis, and the facts that it rests on",
			"Support it with data from at least one source",
			"Record the risks, caveats or evidence against it",
		)
	}
	for i, c := range spec.Criteria {
		g.Criteria = append(g.Criteria, events.Criterion{
			ID: fmt.Sprintf("crit_%s_%d", key, i+1), Index: i + 1, Text: strings.TrimSpace(c.Text), Required: c.Required, MaxAgeDays: c.MaxAgeDays,
		})
	}
	return g
}

func newKey() string { return strings.ToLower(rand.Text()[:10]) }

// change has edit alter the goal that ref names, and stores the outcome if it
// differs. edit sees the new revision and time, to stamp rows with. repeat, if
// not nil, recognises a change that has been made already.
func (l *Ledger) change(ctx context.Context, ref Ref, repeat func(*events.Goal) bool, edit func(*events.Goal) error) (g *events.Goal, err error) {
	saved := false
	err = transact(ctx, l.writer, func(tx *sql.Tx) error {
		if g, err = l.load(tx, latestID, ref.Session); err != nil || g != nil && repeat != nil && repeat(g) {
			return err
		}
		if err := ref.check(g); err != nil {
			return err
		}
		revision, updated := g.Revision, g.Updated
		g.Revision, g.Updated = revision+1, l.now().UTC()
		before := fingerprint(g)
		assess(g) // time has passed
		if err := edit(g); err != nil {
			return err
		}
		if assess(g); bytes.Equal(before, fingerprint(g)) {
			g.Revision, g.Updated = revision, updated
			return nil
		}
		saved = true
		return save(tx, g, revision)
	})
	if saved && err == nil {
		l.recent.advance(g)
	}
	return g, err
}

// fingerprint changes when anything in g does, without encoding the rows of earlier revisions.
func fingerprint(g *events.Goal) []byte {
	head := *g
	head.Evidence, head.Audit = nil, nil
	touched := 0
	for i := range g.Evidence {
		if g.Evidence[i].Revision == g.Revision {
			touched++
		}
	}
	return events.Encode([]any{head, touched, len(g.Audit)})
}

// Which names a criterion by its id or by its index from 1.
type Which struct {
	ID    string
	Index int
}

// in returns nil where w names none.
func (w Which) in(g *events.Goal) (*events.Criterion, error) {
	if w == (Which{}) {
		return nil, nil
	}
	for i, c := range g.Criteria {
		if (w.ID == "" || w.ID == c.ID) && (w.Index == 0 || w.Index == c.Index) {
			return &g.Criteria[i], nil
		}
	}
	last := g.Criteria[len(g.Criteria)-1]
	return nil, refuse(Invalid, "goal %s has no such criterion; its own are 1 (%s) to %d (%s)", g.ID, g.Criteria[0].ID, last.Index, last.ID)
}
