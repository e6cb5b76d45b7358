package figures

import (
	"math"
	"math/bits"
	"strings"
)

// Where the words do not single out a value, a match counts only if few of the
// figures near it would have matched too. These are the most that may.
const (
	barChance  = 0.06
	pairChance = 0.10
	factChance = 0.25
)

// band is the values that a figure may have been rounded from.
type band struct{ value, low, high float64 }

func (b band) holds(v float64) bool { return b.low <= v && v <= b.high }

func (b band) times(x float64) band { return band{b.value * x, b.low * x, b.high * x} }

func (n *number) band() band {
	half := n.step/2 + n.value*1e-7 // sources hold float32 noise
	return band{n.value, n.value - half, n.value + half}
}

// digitCount counts the significant digits.
func (n *number) digitCount() int { return int(math.Log10(max(n.value/n.step, 1))+1e-9) + 1 }

// band allows for a hedge, and for zeros that only fill places: 45,000,000, 60 basis points, or "about 9,280".
func (k *claim) band() band {
	n := k.number
	isRound := func() bool { return n.value > 0 && math.Mod(math.Round(n.value/n.step), 10) == 0 }
	if k.hedge != 0 || n.value >= 1e5 || n.scale < 1 {
		for n.step >= n.scale && isRound() && (n.step*100 <= n.value || k.hedge != 0 || n.scale < 1) {
			n.step *= 10
		}
		n.step = max(k.step, min(n.step, n.value/6))
	}
	b := n.band()
	switch {
	case k.hedge.has(cOver):
		b.low, b.high = k.number.band().low, n.value+n.step
	case k.hedge.has(cUnder):
		b.low, b.high = n.value-n.step, k.number.band().high
	}
	return b
}

// crowd measures how many of the figures around one would have found a match.
type crowd struct {
	center, width float64
	reach         int // figures on each side
	hit           [2]uint64
}

func crowdAround(b band) crowd {
	const farthest = 50
	width := b.high - b.low
	return crowd{center: (b.low + b.high) / 2, width: width, reach: int(max(2, min(farthest, b.value/2/width)))}
}

func (c *crowd) add(v float64) {
	if d := (v - c.center) / c.width; math.Abs(d) < float64(c.reach)+0.5 {
		if cell := int(math.Round(d)); cell > 0 {
			c.hit[0] |= 1 << cell
		} else if cell < 0 {
			c.hit[1] |= 1 << -cell
		}
	}
}

func (c *crowd) chance() float64 {
	return float64(bits.OnesCount64(c.hit[0])+bits.OnesCount64(c.hit[1])) / float64(2*c.reach)
}

// volumeBands adds the ways in which a volume is written: in lots of 100, or in the unit of its column.
func (k *claim) volumeBands(text string) []band {
	b := k.band()
	switch {
	case strings.HasPrefix(text[k.end:], "手"):
		return []band{b, b.times(100)}
	case k.scale == 1 && k.cues.has(cVolume) && k.digitCount() >= 3 && k.step < 1:
		return []band{b, b.times(1e3), b.times(1e4), b.times(1e6), b.times(1e8)}
	}
	return []band{b}
}
