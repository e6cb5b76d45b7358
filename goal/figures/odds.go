package figures

import (
	"cmp"
	"math"
	"slices"

	"swarm/events"
)

// The weights of likeliest. An outcome at no cost weighs 1. They are fitted to the reports in testdata.
const (
	costPerFold = 1.3 // the cost at which a weight falls to 1/e
	sameSize    = 3   // outcomes further from the figure than this factor are no rivals
	mostValues  = 300 // precision beyond this proves no more
	leastOdds   = 0.65

	// The weight of all that no outcome stands for.
	otherwise        = 0.15
	otherwiseAlone   = 1.5 // the figure is compared with nothing
	otherwiseUnknown = 3   // it names a measure that no source has
	otherwiseDated   = 5   // the bars give another change for its day
)

// maxWork bounds the operands and outcomes that one trace tries, at a few seconds. Later
// figures match facts by value alone, and are derived only from bars and calculations.
const maxWork = 10_000_000

// likeliest finds k in list, where that is far likelier if k was worked out than if it was made up. Each outcome
// has a share of the first by its cost, and a made-up figure may be any of the others of its size and precision.
func (k *claim) likeliest(list []outcome, isKnown bool) *outcome {
	b := k.band()
	var found *outcome
	matching, all := 0.0, otherwise
	switch {
	case k.excerpt != "" && k.dating == byClause && len(k.mentioned) == 1 && !k.cues.has(cCompare|cSince|cFrom): // the bars give another change for that day
		all = otherwiseDated
	case k.excerpt != "" && !k.cues.has(cCompare|cSince|cFrom|cHigh|cLow) && k.wide.has(cDay|cWindow):
		all = otherwiseAlone
	case k.isAlone():
		all = otherwiseAlone
	case k.cues.has(cOther|cShare) && !isKnown && (k.before == nil || k.cues.has(cOther) && !k.carried):
		all = otherwiseUnknown
	}
	for i, o := range list {
		v, weight := math.Abs(o.value), math.Exp(-float64(o.cost)/costPerFold)
		if o.signed && o.value*float64(k.direction) < 0 || !k.isLike(v) {
			continue
		}
		if !o.again {
			all += weight
		}
		if b.holds(v) && (found == nil || o.cost < found.cost) {
			found, matching = &list[i], weight
		}
	}
	if matching/all*min(b.value/(b.high-b.low), mostValues) < leastOdds {
		return nil
	}
	return found
}

func (k *claim) isLike(v float64) bool {
	return math.Abs(v) >= k.value/sameSize && math.Abs(v) <= k.value*sameSize
}

// isAlone reports whether k is said to be of something and is compared with nothing, as a datum is.
func (k *claim) isAlone() bool {
	return !k.cues.has(cMove|cCompare|cShare|cSum|cRange|cPart|cHigh|cLow) && k.unit != points && !k.label.empty()
}

// fromOthers derives k from the lines that its words name, or from any two values.
func (t *tracer) fromOthers(k *claim, near, far []*claim) bool {
	if t.work > maxWork || k.isQuote() {
		return false
	}
	t.list = t.pairings(k, near, far, t.alongLines(k, near, far, t.list[:0]))
	t.work += len(t.list)
	o := k.likeliest(t.list, len(t.linesOf(k.topic)) > 0 && (k.label.measures == nil || len(t.linesOf(label{measures: k.label.measures})) > 0))
	switch {
	case o == nil:
		return false
	case slices.ContainsFunc(o.of[:], func(a *claim) bool { return a != nil && a.status == events.Proposed }):
		return k.derive(o, events.Proposed, "")
	}
	return k.derive(o, events.Derived, cmp.Or(sourceOf(o.to, o.of[1]), sourceOf(o.from, o.of[0])))
}

func sourceOf(p point, a *claim) string {
	switch {
	case a != nil:
		return a.source
	case p.entry != nil:
		return p.entry.use.ID
	case p.h != nil:
		return p.h.sourceOf(p.bar)
	}
	return ""
}
