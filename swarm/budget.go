package swarm

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"swarm/events"
)

// leastOutput is the smallest lowered limit worth paying a call's input for.
const leastOutput = 16

// Reservation is the worst that one model call can cost.
type Reservation struct {
	Provider string `json:"provider"`
	Model    string `json:"model"`
	Input    int64  `json:"input"`
	Doubt    int64  `json:"doubt,omitzero"`  // how much more the input may be, if its text is dense
	Hidden   int64  `json:"hidden,omitzero"` // how much the provider may add, until the model has reported a count
	Output   int64  `json:"output"`
	Price    *Price `json:"price,omitzero"`
	Rate     Rate   `json:"rate,omitzero"`
}

// Price is in dollars per million tokens.
type Price struct {
	Input  float64 `json:"input"`
	Output float64 `json:"output"`
}

func (p *Price) cost(input, output int64) float64 {
	return (float64(input)*p.Input + float64(output)*p.Output) / 1e6
}

// Rate caps a provider per minute. A zero field is no cap.
type Rate struct {
	Requests int64 `json:"requests,omitzero"`
	Tokens   int64 `json:"tokens,omitzero"`
}

// Permit answers a Reservation. With no Output the call must not be made: the
// run is pausing, or Error says what is wrong.
type Permit struct {
	Attempt
	Output int64  `json:"output,omitzero"`
	Error  string `json:"error,omitzero"`
}

// Ceiling caps a run's totals from outside. A nil field is no cap.
type Ceiling struct {
	Tokens, Turns *int64
	Time          *time.Duration
}

type call struct {
	Reservation
	slot    *slot
	granted time.Time
	tokens  int64 // of the budget, while it is in flight
	usd     float64
	rated   int64 // tokens that count against the provider's rate: the guess, and once settled, those used
}

// openCall is a reserved call whose end the log does not hold.
type openCall struct {
	Reservation
	streamed int64 // tokens
}

// spending tracks the calls that are not yet in State.Usage.
type spending struct {
	waiting  []*call
	inFlight int64
	tokens   int64
	usd      float64
	minute   map[string][]*call // by provider: the calls of the last minute
}

// Metered reports whether model calls need a Permit.
func (s *Scheduler) Metered() bool {
	b := s.Plan.File.Budget
	return b.Tokens > 0 || b.USD > 0 || s.Ceiling.Tokens != nil || s.Ceiling.Turns != nil
}

// Reserve asks leave for a model call. The answer comes as a Permit, in this
// Output or a later one. It returns false for an attempt that has been replaced.
func (s *Scheduler) Reserve(a Attempt, r Reservation) bool {
	slot := s.slotOf(a, true)
	if slot == nil {
		return false
	}
	s.ledger.forget(slot)
	if s.Plan.File.Budget.USD > 0 && r.Price == nil {
		s.out.Permits = append(s.out.Permits, Permit{Attempt: a, Error: "the run has a dollar budget, and this worker knows no price for its model"})
		return true
	}
	slot.call = &call{Reservation: r, slot: slot}
	s.ledger.waiting = append(s.ledger.waiting, slot.call)
	return true
}

// settle returns by how much the call's input was guessed too low.
func (l *spending) settle(slot *slot, used *events.Usage) (excess int64) {
	c := slot.call
	if c == nil {
		return 0
	}
	l.forget(slot)
	used = cmp.Or(used, &events.Usage{})
	c.rated = used.Tokens()
	return max(0, used.InputTokens-c.Input)
}

// writeOff counts t's call, if it is making one, when its worker can no longer
// report it: its input and the text that was seen, as for a broken stream.
func (s *Scheduler) writeOff(t *Task) {
	c := t.call
	if c == nil {
		return
	}
	used := &events.Usage{InputTokens: c.Input, OutputTokens: min(c.streamed, c.Output), Estimated: true}
	if c.Price != nil {
		used.USD = new(c.Price.cost(used.InputTokens, used.OutputTokens))
	}
	s.Emit(events.Event{
		Type: events.ModelFault, TaskID: t.ID, Attempt: t.Attempts, Data: events.Data{Model: c.Model, Reason: FaultInterrupted, Usage: used},
		Body: &events.Body{Error: "the call was in flight when its attempt ended"},
	})
}

func (l *spending) forget(slot *slot) {
	if c := slot.call; c != nil && !c.granted.IsZero() {
		l.inFlight, l.tokens, l.usd = l.inFlight-1, l.tokens-c.tokens, l.usd-c.usd
	}
	slot.call = nil
}

// grant answers the waiting calls in order. One that does not fit the budget
// holds up those behind it, so that a large call is not starved by small ones.
func (s *Scheduler) grant() {
	l, full := &s.ledger, false
	throttled := map[string]bool{}
	l.waiting = slices.DeleteFunc(l.waiting, func(c *call) bool {
		if c.slot.call != c {
			return true
		}
		if s.halt.status == "" && (full || throttled[c.Provider]) {
			return false
		}
		excess, counted := s.excess[c.Model]
		input := c.Input + excess
		most := input + c.Doubt // doubt only makes calls take turns; it lowers no limit
		if !counted {
			most += c.Hidden
		}
		output := s.affordable(c, input)
		switch {
		case s.halt.status != "":
			output = 0
		case l.inFlight > 0 && s.affordable(c, most) < c.Output:
			full = true
			return false
		case output < min(c.Output, leastOutput):
			output = 0
			s.Pause(ReasonBudget, s.spent())
		case !l.withinRate(c, input+output, s.now):
			throttled[c.Provider] = true
			return false
		default:
			c.rated = input + output
			l.hold(c, most, output, s.now)
			s.logReserved(c, input, output)
		}
		s.out.Permits = append(s.out.Permits, Permit{Attempt: c.slot.Attempt, Output: output})
		return true
	})
}

// logReserved lets a budget count the call even after a crash.
func (s *Scheduler) logReserved(c *call, input, output int64) {
	if s.Metered() {
		s.Emit(events.Event{
			Type: events.ModelReserved, TaskID: c.slot.Task, Attempt: c.slot.Number, Data: events.Data{Model: c.Model},
			Body: &events.Body{Detail: events.Encode(Reservation{Provider: c.Provider, Model: c.Model, Input: input, Output: output, Price: c.Price})},
		})
	}
}

// affordable is the most output that c can have, with that input, beside the calls in flight.
func (s *Scheduler) affordable(c *call, input int64) int64 {
	b, l := s.Plan.File.Budget, &s.ledger
	output := c.Output
	committed := s.Usage.Tokens() + l.tokens + input
	if b.Tokens > 0 {
		output = min(output, b.Tokens-committed)
	}
	if s.Ceiling.Tokens != nil {
		output = min(output, *s.Ceiling.Tokens-committed)
	}
	if s.Ceiling.Turns != nil && s.Turns+l.inFlight >= *s.Ceiling.Turns {
		return 0
	}
	if b.USD > 0 {
		left := (b.USD-s.PricedUSD-l.usd)*1e6 - float64(input)*c.Price.Input
		if left < 0 {
			return 0
		}
		if left < float64(output)*c.Price.Output {
			output = int64(math.Floor(left / c.Price.Output))
		}
	}
	return output
}

func (l *spending) withinRate(c *call, tokens int64, now time.Time) bool {
	recent := l.minute[c.Provider]
	for len(recent) > 0 && now.Sub(recent[0].granted) >= time.Minute {
		recent = recent[1:]
		l.minute[c.Provider] = recent
	}
	if c.Rate.Requests > 0 && int64(len(recent)) >= c.Rate.Requests {
		return false
	}
	if c.Rate.Tokens == 0 || len(recent) == 0 { // alone, even a call over the cap must go
		return true
	}
	for _, other := range recent {
		tokens += other.rated
	}
	return tokens <= c.Rate.Tokens
}

func (l *spending) hold(c *call, input, output int64, now time.Time) {
	c.granted, c.tokens = now, input+output
	if c.Price != nil {
		c.usd = c.Price.cost(input, output)
	}
	l.inFlight, l.tokens, l.usd = l.inFlight+1, l.tokens+c.tokens, l.usd+c.usd
	if c.Rate != (Rate{}) {
		if l.minute == nil {
			l.minute = map[string][]*call{}
		}
		l.minute[c.Provider] = append(l.minute[c.Provider], c)
	}
}

func (s *Scheduler) outOfTime() bool {
	active := s.Active + min(s.now.Sub(s.Updated), s.Timing.Threshold)
	limit := s.Plan.File.Budget.Time.D()
	return limit > 0 && active >= limit || s.Ceiling.Time != nil && active >= *s.Ceiling.Time
}

// spent describes the budget for a run that pauses on it.
func (s *Scheduler) spent() string {
	b := s.Plan.File.Budget
	text := "the budget does not cover more:"
	if b.Tokens > 0 {
		text += fmt.Sprintf(" %d of %d tokens used;", s.Usage.Tokens(), b.Tokens)
	}
	if b.USD > 0 {
		text += fmt.Sprintf(" $%.4f of $%g used;", s.PricedUSD, b.USD)
	}
	if b.Time > 0 {
		text += fmt.Sprintf(" %s of %s used;", (s.Active + s.now.Sub(s.Updated)).Round(100*time.Millisecond), b.Time.D())
	}
	if s.Ceiling != (Ceiling{}) && s.Goal != nil {
		text += " the goal has a budget across its runs, which this raises: " + raiseBudget(s.Goal) + ";"
	}
	return text[:len(text)-1]
}
