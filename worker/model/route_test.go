package model

import (
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

// fleet is models on a fake clock. Each fails with its fault, if it has one.
type fleet struct {
	mu     sync.Mutex
	faults map[*Model]*Error
	calls  map[*Model]int
	spent  bool
	slow   time.Duration
}

func onFleet(t *testing.T, test func(t *testing.T, f *fleet, a, sibling, other *Model)) {
	synctest.Test(t, func(t *testing.T) {
		shared := &health{}
		test(t, &fleet{faults: map[*Model]*Error{}, calls: map[*Model]int{}},
			&Model{Name: "p/a", health: shared}, &Model{Name: "p/b", health: shared}, &Model{Name: "q/c", health: &health{}})
	})
}

func (f *fleet) set(m *Model, fault *Error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.faults[m] = fault
}

func (f *fleet) turn(run string, models ...*Model) (by *Model, took time.Duration, fault *Error) {
	route, start := NewRoute(models, run), time.Now()
	for time.Since(start) < 24*time.Hour {
		m, wait, cause := route.Next()
		if m == nil {
			return nil, time.Since(start), cause
		}
		if time.Sleep(wait); wait > 0 {
			continue
		}
		began := time.Now()
		time.Sleep(time.Millisecond + f.slow)
		f.mu.Lock()
		f.calls[m]++
		fault := f.faults[m]
		f.mu.Unlock()
		if fault == nil {
			route.Answered(m, began)
			return m, time.Since(start), nil
		}
		if last := route.Failed(m, began, fault, f.spent); last != nil {
			return nil, time.Since(start), last
		}
	}
	return nil, time.Since(start), nil
}

func TestWaitingHasALimit(t *testing.T) {
	onFleet(t, func(t *testing.T, f *fleet, a, _, _ *Model) {
		f.set(a, errorf(Overloaded, "down"))
		_, took, fault := f.turn("1", a)
		if holds(t, fault.Text, "down", "10 minutes"); took < patience-maxBackOff || took > patience+3*time.Second || f.calls[a] > 50 {
			t.Errorf("%d calls in %s", f.calls[a], took)
		}
		if _, took, _ = f.turn("1", a); took > 2*maxBackOff {
			t.Errorf("the next task waited %s for the same outage", took)
		}
		time.AfterFunc(5*time.Minute, func() { f.set(a, nil) })
		if by, _, fault := f.turn("2", a); by != a {
			t.Errorf("a resumed run did not wait anew: %v", fault)
		}
	})
}

func TestRetryAfterHoldsTheWholeProvider(t *testing.T) {
	onFleet(t, func(t *testing.T, f *fleet, a, sibling, other *Model) {
		f.set(a, &Error{Kind: RateLimited, RetryAfter: 20 * time.Second})
		var tasks sync.WaitGroup
		defer tasks.Wait()
		for i, m := range []*Model{a, a, sibling, other} {
			tasks.Go(func() {
				if by, took, _ := f.turn(fmt.Sprint(i), m); by != m || (took > 19*time.Second) != (m != other) || took > 23*time.Second {
					t.Errorf("%s took %s", m.Name, took)
				}
			})
			time.Sleep(10 * time.Millisecond)
			f.set(a, nil)
		}
	})
}

func TestOneWaveOfFaultsIsOneStrike(t *testing.T) {
	onFleet(t, func(t *testing.T, f *fleet, a, _, _ *Model) {
		f.set(a, errorf(Overloaded, "down"))
		time.AfterFunc(100*time.Millisecond, func() { f.set(a, nil) })
		var tasks sync.WaitGroup
		defer tasks.Wait()
		for range 100 {
			tasks.Go(func() {
				if _, took, fault := f.turn("1", a); fault != nil || took > time.Second {
					t.Errorf("%v after %s", fault, took)
				}
			})
		}
	})
}

func TestAFallbackStandsInUntilTheModelIsBack(t *testing.T) {
	onFleet(t, func(t *testing.T, f *fleet, a, sibling, _ *Model) {
		f.set(a, errorf(Overloaded, "down"))
		if by, took, _ := f.turn("1", a, sibling); by != sibling || took > fallbackPatience+time.Second {
			t.Fatalf("%v after %s", by, took)
		}
		tried := f.calls[a]
		for range 50 { // two and a half minutes
			if by, took, _ := f.turn("1", a, sibling); by != sibling || took > 10*time.Millisecond {
				t.Fatalf("%v after %s", by, took)
			}
			time.Sleep(3 * time.Second)
		}
		if f.calls[a] != tried+2 {
			t.Errorf("it was tried %d more times", f.calls[a]-tried)
		}
		f.set(a, nil)
		time.Sleep(avoidFor)
		for range 2 {
			if by, _, _ := f.turn("1", a, sibling); by != a {
				t.Errorf("%v answered", by)
			}
		}
	})
}

func TestWhenAllAreDownTheFirstBackAnswers(t *testing.T) {
	for _, kind := range []Kind{Overloaded, BadKey} {
		onFleet(t, func(t *testing.T, f *fleet, a, _, other *Model) {
			f.set(a, errorf(Overloaded, "down"))
			f.set(other, errorf(kind, "down too"))
			if _, took, fault := f.turn("1", a, other); fault == nil || took < patience-maxBackOff || took > patience+maxBackOff {
				t.Errorf("%v after %s", fault, took)
			}
			time.AfterFunc(3*time.Minute, func() { f.set(a, nil) })
			if by, took, fault := f.turn("2", a, other); by != a || took > 4*time.Minute {
				t.Errorf("%v after %s", fault, took)
			}
		})
	}
}

func TestADenialLastsForTheRun(t *testing.T) {
	onFleet(t, func(t *testing.T, f *fleet, a, sibling, other *Model) {
		f.set(a, errorf(BadKey, "refused"))
		for _, m := range []*Model{a, a, sibling} {
			if _, _, fault := f.turn("1", m); fault.Text != "refused" || f.calls[a]+f.calls[sibling] != 1 {
				t.Errorf("%v after %v", fault, f.calls)
			}
			time.Sleep(time.Hour)
		}
		if by, _, _ := f.turn("1", a, other); by != other {
			t.Error("the fallback did not take over")
		}
		f.set(a, errorf(NoAccess, "no such model"))
		if by, _, _ := f.turn("2", a, sibling); by != sibling || f.calls[a] != 2 {
			t.Errorf("in a new run %v answered, after %v", by, f.calls)
		}
	})
}

func TestOneRefusedPromptDoesNotEndTheRun(t *testing.T) {
	onFleet(t, func(t *testing.T, f *fleet, a, _, _ *Model) {
		for i, refuses := range []bool{false, true, false, true, true, true} {
			if f.set(a, nil); refuses {
				f.set(a, errorf(NoAccess, "forbidden"))
			}
			if _, _, fault := f.turn("1", a, a); (fault != nil) != refuses || f.calls[a] != min(i+1, 5) {
				t.Errorf("turn %d: %v after %d calls", i, fault, f.calls[a])
			}
		}
	})
}

func TestEveryTurnEnds(t *testing.T) {
	kinds := []Kind{RateLimited, Overloaded, Unreachable, BadKey, NoAccess, Broken}
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			f := &fleet{faults: map[*Model]*Error{}, calls: map[*Model]int{}, spent: rapid.Bool().Draw(t, "spent")}
			f.slow = time.Duration(rapid.IntRange(0, 200).Draw(t, "slow")) * time.Second
			providers := []*health{{}, {}}
			var models []*Model
			for range rapid.IntRange(1, 3).Draw(t, "models") {
				m := &Model{Name: fmt.Sprint(len(models)), health: providers[rapid.IntRange(0, 1).Draw(t, "provider")]}
				m.health.answered.Store(rapid.Bool().Draw(t, "answered"))
				f.set(m, &Error{Kind: rapid.SampledFrom(kinds).Draw(t, "kind"), RetryAfter: time.Duration(rapid.IntRange(0, 700).Draw(t, "wait")) * time.Second})
				models = append(models, m)
			}
			for range 3 {
				if _, took, fault := f.turn("1", models...); fault == nil || fault.Kind == "" || took > 4*patience {
					t.Fatalf("%#v after %s", fault, took)
				}
			}
		})
	})
}

func TestHopelessWaitsEndAtOnce(t *testing.T) {
	for _, fault := range []*Error{{Kind: Unreachable}, {Kind: RateLimited, RetryAfter: time.Hour}} {
		onFleet(t, func(t *testing.T, f *fleet, a, _, _ *Model) {
			f.set(a, fault)
			for _, limit := range []time.Duration{firstPatience + time.Second, 0} {
				if _, took, got := f.turn("1", a); got.Kind != fault.Kind || took > limit {
					t.Errorf("%v after %s", got, took)
				}
			}
		})
	}
}

func TestAServerThatAnsweredMayRestart(t *testing.T) {
	onFleet(t, func(t *testing.T, f *fleet, a, _, _ *Model) {
		a.health.answered.Store(true)
		f.set(a, errorf(Unreachable, "refused"))
		time.AfterFunc(2*time.Minute, func() { f.set(a, nil) })
		if by, _, fault := f.turn("1", a); by != a {
			t.Error(fault)
		}
	})
}

func TestBrokenStreams(t *testing.T) {
	onFleet(t, func(t *testing.T, f *fleet, a, sibling, other *Model) {
		f.set(a, errorf(Broken, "cut"))
		for _, want := range []*Model{nil, sibling, sibling} {
			if by, _, _ := f.turn("1", a, sibling); by != want || f.calls[a] > maxBroken {
				t.Errorf("%v answered, after %v", by, f.calls)
			}
		}
		f.spent = true
		f.set(other, errorf(Overloaded, "failed halfway"))
		if _, _, fault := f.turn("1", other); fault.Kind != Broken || f.calls[other] != maxPaidFaults {
			t.Errorf("%#v after %d paid calls", fault, f.calls[other])
		}
	})
}
