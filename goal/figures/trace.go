// Package figures says where each number in a text came from. It does no I/O,
// and the same text and sources always give the same answer.
//
// Index reads a source once. Trace reads a text into claims, each a figure with
// the date, symbol, field and direction that its words give it, and looks for
// each where those words point: among bars by its day and field, and among other
// facts by comparing its label with their keys. What no source holds may follow
// from what one does. A year of bars holds nearly every price by chance, and a
// dozen numbers give nearly every percentage, so a match that the words do not
// single out counts only where chance is unlikely. docs/figures.md has the rules.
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
	symbols        map[string]string // by each way of writing one
	unnamed        []*history
	named          []*history // those that the text mentions
	factual        []*Use
	calculations   []*Use
	answers        []*Use // until they are read into originals
	originals      []original
	judged         []string  // the status of each calculation, once known
	list           []outcome // scratch

	sheets         map[sheetID]sheet
	entries, prose int  // how many, and how many bytes, have been read
	read           bool // by readSources
	lines          []*line
	byMeasure      map[measuredID][]*line
	byTerm         map[string][]*line // a measure, or a space and a word
	work           int                // see maxWork
	sideBySide     [][2]operand
	joints         map[joint]*line
}

// Trace lists the figures of text, in order. Where several uses have a figure, the first is named.
func Trace(text string, uses []Use) []events.Figure { return TraceAnswer("", text, uses) }

// TraceAnswer is Trace for the answer to a question, which says what a figure without words of its own is.
func TraceAnswer(question, text string, uses []Use) []events.Figure {
	narrow, place := narrowed(text)
	t := newTracer(question, narrow, uses)
	var rest []*claim
	if len(t.claims) > MaxFigures {
		t.claims, rest = t.claims[:MaxFigures], t.claims[MaxFigures:]
	}
	for _, k := range t.claims {
		t.lookUp(k)
	}
	for pass, gained := 0, true; pass < 2 && gained; pass++ { // a figure may come from one that is itself derived
		gained = false
		for i, k := range t.claims {
			if k.status == "" {
				t.derive(i)
				gained = gained || k.status != ""
			}
		}
		clear(t.judged)
	}
	found := make([]events.Figure, len(t.claims))
	for i, k := range t.claims {
		start, end := place(k.start), place(k.end)
		found[i] = events.Figure{
			Text: text[start:end], Start: start, End: end, Status: cmp.Or(k.status, events.Untraced),
			Source: k.source, Excerpt: fmt.Sprintf("%.300s", k.excerpt),
		}
	}
	if rest != nil {
		found = append(found, events.Figure{
			Text: fmt.Sprintf("all %d after the first %d", len(rest), MaxFigures), Start: place(rest[0].start), End: place(rest[0].end), Status: events.Untraced,
		})
	}
	return found
}

func newTracer(question, text string, uses []Use) *tracer {
	uses = slices.Clone(uses)
	t := &tracer{question: question, text: text, sheets: map[sheetID]sheet{}, byMeasure: map[measuredID][]*line{}, byTerm: map[string][]*line{}, joints: map[joint]*line{}}
	for i := range uses {
		if u := &uses[i]; u.Answer != "" {
			t.answers = append(t.answers, u)
		} else if u.Source == nil {
			t.calculations = append(t.calculations, u)
		} else if len(u.Source.facts) > 0 {
			t.factual = append(t.factual, u)
		}
	}
	t.judged = make([]string, len(t.calculations))
	t.histories, t.bySymbol = historiesOf(uses)
	t.symbols = spellings(t.bySymbol)
	if t.claims = claimsOf(text, t.symbols); len(t.claims) == 1 {
		t.claims[0].answer(question, t.symbols)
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
	if ofBars && t.inBars(k) || t.inFacts(k, k.excerpt != "" && k.symbol != "" && k.cues.has(cPrice|cVolume) && !k.cues.has(cLevel) && k.dating != loosely) || ofBars && t.inAnyBar(k) {
		return
	}
	if k.proposed || k.isRoundLevel() || ofBars && t.isRoundPrice(k) {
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
	if k.wide.has(cStake) && k.value >= 100 && math.Pow10(int(math.Round(math.Log10(k.value)))) == k.value {
		return true
	}
	unit := max(5, math.Pow10(k.digitCount()-2))
	return k.unit == plain && k.scale == 1 && k.step == 1 && math.Mod(k.value, unit) == 0 && (k.cues.has(cLevel) || k.hedge.has(cOver|cUnder) && !k.cues.has(cVolume) && k.value <= 100 && !k.money)
}

// isRoundPrice reports whether k is a round number near the price that is given as no value of any bar, as in "unless we lose $10k".
func (t *tracer) isRoundPrice(k *claim) bool {
	unit := math.Pow10(int(math.Log10(max(k.value, 1)))) / 20 // 185, 2,050
	isRound := k.step >= 1 && k.value >= 10 && k.digitCount() >= 2 && math.Mod(k.value, max(unit, 5)) == 0
	if !isRound || k.cues.has(cField|cPast|cFrom) || k.label.measures != nil || k.dating == byClause && k.dates[0].day > 0 {
		return false
	}
	return slices.ContainsFunc(t.about(k, nil)[0], func(h *history) bool {
		return math.Abs(math.Log(k.value/h.point(h.last(), closing).value)) < 0.15
	})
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

// inAnyBar looks for a figure that names no day among all the bars that it could mean: a high or a low where the price turned.
func (t *tracer) inAnyBar(k *claim) bool {
	isTurn := k.cues.has(cHigh | cLow | cRange | cLevel)
	return k.digitCount() >= 3 && t.amongBars(k, isTurn)
}

func (t *tracer) amongBars(k *claim, turnsOnly bool) bool {
	const fewValues = 40
	b, fields := k.band(), k.fields()
	if !k.cues.has(cPrice|cLevel) && !k.isVolume() {
		fields = []field{closing, adjusted}
	}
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
					if v == 0 || turnsOnly && !h.turns(i, f) {
						continue
					}
					if crowd.add(v); b.holds(v) {
						match = h.point(i, f)
					}
					if f != adjusted {
						count++
					}
				}
			}
		}
	}
	return match.h != nil && (crowd.chance() <= barChance || count <= fewValues && k.digitCount() >= 4) && k.found(match)
}
