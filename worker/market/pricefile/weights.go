package pricefile

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"swarm/worker/market"
)

// Limits on a file of weights.
const (
	maxHoldings = 500
	maxWeights  = 5_000_000 // dates times symbols
	maxGross    = 10        // more is surely percent
)

// weights gathers what a file gives, by date and by the symbol's place in symbols.
type weights struct {
	symbols []string
	places  map[string]int
	byDate  map[string]map[int]float64
}

// ReadWeights reads dated target weights: a column for each symbol, or the
// columns date, symbol and weight. What a date leaves blank or out is not held.
func ReadWeights(r io.Reader) (symbols []string, targets []market.Target, err error) {
	s, err := open(r, "a date and weights (such as date,NVDA.US,BTC-USDT or date,symbol,weight)", func(s *sheet) bool {
		if s.date < 0 && s.names[0] == "" && s.column("weight") < 0 { // pandas' index
			s.date = 0
		}
		s.time = -1
		return s.date >= 0 && slices.ContainsFunc(s.names, func(name string) bool { return name != "" && name != s.names[s.date] })
	})
	if err != nil {
		return nil, nil, err
	}
	owner, columns := s.column(symbolNames), []int{s.column("weight targetweight target")}
	if (owner < 0) != (columns[0] < 0) {
		return nil, nil, errors.New("the header must be date,symbol,weight, or have the symbols themselves as the names of columns")
	}
	if owner < 0 {
		columns = nil
		for i := range s.header {
			if i != s.date && s.names[i] != "" {
				columns = append(columns, i)
			}
		}
	}
	w := weights{places: map[string]int{}, byDate: map[string]map[int]float64{}}
	err = s.each(columns, func(r *record) error {
		for i, weight := range r.values {
			name := cell(s.header, columns[i])
			if owner >= 0 {
				name = cell(r.cells, owner)
			}
			if err := w.add(r.at.date(), name, weight); err != nil {
				return fmt.Errorf("line %d: %w", r.line, err)
			}
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	targets, err = w.targets()
	return w.symbols, targets, err
}

func (w *weights) add(date, name string, weight float64) error {
	if w.byDate[date] == nil {
		w.byDate[date] = map[int]float64{}
	}
	if strings.EqualFold(name, "cash") { // it is what the rest leaves over; the stock is CASH.US
		return nil
	}
	key := market.Key(name)
	place, known := w.places[key]
	if !known {
		place, w.symbols = len(w.symbols), append(w.symbols, name)
		w.places[key] = place
	}
	if math.IsNaN(weight) {
		weight = 0
	}
	switch earlier, twice := w.byDate[date][place]; {
	case name == "":
		return errors.New("the symbol is blank")
	case twice && earlier != weight:
		return fmt.Errorf("%.40s has a second weight for %s", name, date)
	case len(w.symbols) > maxHoldings || len(w.symbols)*len(w.byDate) > maxWeights:
		return fmt.Errorf("the limit is %d symbols, and %d weights in all", maxHoldings, maxWeights)
	}
	w.byDate[date][place] = weight
	return nil
}

func (w *weights) targets() ([]market.Target, error) {
	var targets []market.Target
	for _, date := range slices.Sorted(maps.Keys(w.byDate)) {
		target, gross := market.Target{Date: date, Weights: make([]float64, len(w.symbols))}, 0.0
		for place, weight := range w.byDate[date] {
			target.Weights[place], gross = weight, gross+math.Abs(weight)
		}
		if gross > maxGross {
			return nil, fmt.Errorf("the weights of %s add up to %.4g times the portfolio; write half of it as 0.5 or 50%%, not 50", date, gross)
		}
		targets = append(targets, target)
	}
	if len(w.symbols) == 0 {
		return nil, errors.New("no row has a date and a weight")
	}
	return targets, nil
}
