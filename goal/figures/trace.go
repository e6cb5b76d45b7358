// Package figures says where each number in a text came from. It does no I/O,
// and the same text and sources always give the same answer.
//
// Index reads a source once. Trace reads a text into claims, each a figure with
// the date, symbol, field and direction that its words give it, and looks for
// each where those words point. A year of bars holds nearly every price by
// chance, so a match that the words do not single out counts only where chance
// is unlikely. docs/figures.md has the rules.
package figures

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"swarm/events"
)

// MaxFigures bounds the figures of one text. The rest are flagged as one.
const MaxFigures = 50_000

// finding is what was found for a claim.
type finding struct {
	status, source, excerpt string
	point                   point
}

type tracer struct {
	question, text string
	claims         []*claim
	histories      []*history
	bySymbol       map[string]*history
	unnamed        []*history
	named          []*history // those that the text mentions
	factual        []*Use
	calculations   []*Use
	judged         []string  // the status of each calculation, once known
	list           []outcome // scratch

	sheets            map[sheetID]sheet
	entries, passages int  // how many have been read
	read              bool // by readSources
	lines             []*line
	byMeasure         map[string][]*line
	joints            map[joint]*line
}

// Trace lists the figures of text, in order. Where several uses have a figure, the first is named.
func Trace(text string, uses []Use) []events.Figure { return TraceAnswer("", text, uses) }

// TraceAnswer is Trace for the answer to a question, which says what a figure without words of its own is.
func TraceAnswer(question, text string, uses []Use) []events.Figure {
	t := newTracer(question, text, uses)
	var rest []*claim
	if len(t.claims) > MaxFigures {
		t.claims, rest = t.claims[:MaxFigures], t.claims[MaxFigures:]
	}
	for _, k := range t.claims {
		t.lookUp(k)
	}
	for range 2 { // a figure may come from one that is itself derived
		for i, k := range t.claims {
			if k.status == "" {
				t.derive(i)
			}
		}
		clear(t.judged)
	}
	found := make([]events.Figure, len(t.claims))
	for i, k := range t.claims {
		found[i] = events.Figure{
			Text: text[k.start:k.end], Start: k.start, End: k.end, Status: cmp.Or(k.status, events.Untraced),
			Source: k.source, Excerpt: fmt.Sprintf("%.300s", k.excerpt),
		}
	}
	if rest != nil {
		found = append(found, events.Figure{
			Text: fmt.Sprintf("all %d after the first %d", len(rest), MaxFigures), Start: rest[0].start, End: rest[0].end, Status: events.Untraced,
		})
	}
	return found
}

func newTracer(question, text string, uses []Use) *tracer {
	uses = slices.Clone(uses)
	t := &tracer{question: question, text: text, sheets: map[sheetID]sheet{}, byMeasure: map[string][]*line{}, joints: map[joint]*line{}}
	for i := range uses {
		if u := &uses[i]; u.Source == nil {
			t.calculations = append(t.calculations, u)
		} else if len(u.Source.facts) > 0 {
			t.factual = append(t.factual, u)
		}
	}
	t.judged = make([]string, len(t.calculations))
	t.histories, t.bySymbol = historiesOf(uses)
	symbols := spellings(t.bySymbol)
	if t.claims = claimsOf(text, symbols); len(t.claims) == 1 {
		t.claims[0].answer(question, symbols)
	}
	seen := map[string]bool{"": true}
	for _, k := range t.claims {
		if !seen[k.symbol] {
			seen[k.symbol], t.named = true, append(t.named, t.bySymbol[k.symbol])
		}
	}
	for _, h := range t.histories {
		if h.symbol == "" {
			t.unnamed = append(t.unnamed, h)
		}
	}
	return t
}

// about lists the histories that k may be about: the likely ones, and then, unless
// its sentence names the symbol, the others. near is the traced figures of that sentence.
func (t *tracer) about(k *claim, near []*claim) [][]*history {
	const few = 16 // of more symbols than this, only those that the text mentions are a fallback
	var likely []*history
	if h := t.bySymbol[k.symbol]; h != nil {
		likely = append(likely, h)
	}
	for _, other := range near {
		if h := other.point.h; h != nil && !k.sure && !slices.Contains(likely, h) {
			likely = append(likely, h)
		}
	}
	tiers := [][]*history{slices.Concat(likely, t.unnamed)}
	switch {
	case len(likely) == 0:
		tiers[0] = slices.Clone(t.histories)
	case k.sure || len(t.histories) == len(tiers[0]):
	case len(t.histories) <= few:
		tiers = append(tiers, slices.Clone(t.histories))
	default:
		tiers = append(tiers, slices.Clone(t.named[:min(len(t.named), few)]))
	}
	for i := range tiers {
		tiers[i] = slices.DeleteFunc(tiers[i], func(h *history) bool { return len(h.load().bars) == 0 })
	}
	return tiers
}

// lookUp finds the figures that a source holds as they are, and those that the text proposes.
func (t *tracer) lookUp(k *claim) {
	ofBars := k.unit == plain && (!k.cues.has(cOther) || k.cues.has(cPrice|cVolume|cTo))
	ofBars = ofBars && (!k.proposed || k.step < 1) // a round target is near some price by chance
	if ofBars && t.inBars(k) || t.inFacts(k, k.excerpt != "" && k.symbol != "" && k.cues.has(cPrice|cVolume) && k.dating != loosely) || ofBars && t.inAnyBar(k) {
		return
	}
	if k.proposed || k.isRoundLevel() {
		k.finding = finding{status: events.Proposed, point: point{value: k.value}}
	}
}

// isRoundLevel reports whether k is a line that the writer draws, as in "the $200 level" or "an RSI above 70".
func (k *claim) isRoundLevel() bool {
	if k.unit == percent { // of confidence
		return k.wide.has(cConfidence) && slices.Contains([]float64{90, 95, 97.5, 99}, k.value)
	}
	if k.bare() && (k.value == 30 || k.value == 70) && strings.Contains(k.words, "RSI") && strings.Contains(k.words, "30") && strings.Contains(k.words, "70") {
		return true
	}
	unit := max(5, math.Pow10(k.digitCount()-2))
	return k.unit == plain && k.scale == 1 && k.step == 1 && math.Mod(k.value, unit) == 0 && (k.cues.has(cLevel) || k.hedge.has(cOver|cUnder) && !k.cues.has(cVolume) && k.value <= 100 && !k.money)
}

func (k *claim) found(p point) bool {
	k.finding = finding{events.Traced, p.h.sourceOf(p.bar), p.String(), p}
	if p.mean > 0 {
		k.status = events.Derived
	}
	return true
}

// inBars looks k up among the values that its words single out.
func (t *tracer) inBars(k *claim) bool {
	price, volumes := k.band(), k.volumeBands(t.text)
	for tier, histories := range t.about(k, nil) {
		var match point
		crowd := crowdAround(price)
		for _, h := range histories {
			if !h.mayHold(price, volumes) && len(histories) > 1 {
				continue
			}
			s := h.settingOf(k)
			points := s.points()
			for _, p := range points {
				v := math.Abs(p.value)
				crowd.add(v)
				if match.h == nil && v != 0 && (p.field != volume && price.holds(v) || p.field == volume && slices.ContainsFunc(volumes, func(b band) bool { return b.holds(v) })) {
					match = p
				}
			}
			if len(histories) == 1 && len(points) > 0 && k.cues.has(cField) && math.Abs(math.Log(points[0].value/k.value)) < math.Ln2 {
				k.excerpt = "the data has " + points[0].String()
			}
		}
		if match.h != nil && (tier == 0 && len(histories) <= 2 || crowd.chance() <= factChance) {
			return k.found(match)
		}
	}
	return false
}

// mayHold is a quick test of whether a figure is in the range of any bar.
func (h *history) mayHold(price band, volumes []band) bool {
	s := h.statsOf(h.whole[0])
	for f := range volume + 1 {
		least, most := h.point(s.least[f], f).value, h.point(s.most[f], f).value
		if f == volume && volumes[len(volumes)-1].high >= least && price.low <= most || price.high >= least && price.low <= most {
			return true
		}
	}
	return false
}

// inAnyBar looks for a figure that names no day among all the bars that it could mean.
func (t *tracer) inAnyBar(k *claim) bool {
	const fewValues = 40
	b, fields := k.band(), k.fields()
	if k.digitCount() < 3 {
		return false
	}
	if !k.cues.has(cPrice|cLevel) && !k.isVolume() {
		fields = []field{closing, adjusted}
	}
	isTurn := k.cues.has(cHigh | cLow | cRange | cExtreme)
	var match point
	crowd, count := crowdAround(b), 0
	for _, h := range t.about(k, nil)[0] {
		if !h.mayHold(b, []band{b}) {
			continue
		}
		for _, w := range h.settingOf(k).anyBar() {
			for i := w.first; i <= w.last; i++ {
				for _, f := range fields {
					v := h.bars[i].values[f]
					if crowd.add(v); b.holds(v) && (!isTurn || h.turns(i, f)) {
						match = h.point(i, f)
					}
					if v != 0 && f != adjusted {
						count++
					}
				}
			}
		}
	}
	return match.h != nil && (crowd.chance() <= barChance || count <= fewValues && k.digitCount() >= 4) && k.found(match)
}
