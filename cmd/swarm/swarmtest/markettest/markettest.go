// Package markettest stands in for the market data sources, on loopback.
package markettest

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"swarm/cmd/swarm/swarmtest"
	"swarm/events"
	"swarm/swarm/config"
	"swarm/worker/market"
)

// Server answers for every source; their paths differ.
type Server struct {
	*httptest.Server
	mu       sync.Mutex
	requests []Request
}

// Request is one that the server got.
type Request struct {
	*http.Request
	At time.Time
}

// NewServer serves handler until the test ends.
func NewServer(t testing.TB, handler http.HandlerFunc) *Server {
	s := &Server{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests = append(s.requests, Request{r, time.Now()})
		s.mu.Unlock()
		handler(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

// Replay answers every request with body.
func Replay(t testing.TB, body []byte) *Server {
	return NewServer(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(body) })
}

// Requests lists the requests so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Sources points all sources at the server, with a rate limit that costs no time.
// The user agent is the server's own, so that a later test that gets the same port meets no ban.
func (s *Server) Sources() config.Market {
	source := config.MarketSource{BaseURL: config.SourceURL(s.URL), RequestsPerMinute: 6_000_000, UserAgent: fmt.Sprintf("test %p", s)}
	return config.Market{Yahoo: source, Eastmoney: source, OKX: source, Binance: source, SEC: source}
}

// JSON writes v as a reply.
func JSON(w http.ResponseWriter, v any) { _, _ = w.Write(events.Encode(v)) }

// Object is a JSON object.
type Object = map[string]any

// Walk makes up n weekday bars from a date on. The same seed gives the same bars.
func Walk(seed uint64, from string, n int) []market.Bar {
	random, price := rand.New(rand.NewPCG(seed, 0)), 100.0
	step := func() float64 {
		price = max(1, math.Round(price*(100+3*random.NormFloat64()))/100)
		return price
	}
	var bars []market.Bar
	for day := market.Day(from); len(bars) < n; day = day.AddDate(0, 0, 1) {
		if day.Weekday() != time.Saturday && day.Weekday() != time.Sunday {
			opens, middle, closes := step(), step(), step()
			bars = append(bars, market.Bar{
				Date: day.Format(time.DateOnly), Open: opens, High: max(opens, middle, closes), Low: min(opens, middle, closes), Close: closes,
				Volume: float64(1000 + random.IntN(9000)),
			})
		}
	}
	return bars
}

// Yahoo is the chart reply for a New York stock with these bars.
func Yahoo(bars []market.Bar) Object {
	var stamps []int64
	var adjusted []float64
	quote := map[string][]float64{}
	for _, b := range bars {
		stamps, adjusted = append(stamps, market.Day(b.Date).Add(14*time.Hour).Unix()), append(adjusted, cmp.Or(b.AdjClose, b.Close))
		for name, value := range map[string]float64{"open": b.Open, "high": b.High, "low": b.Low, "close": b.Close, "volume": b.Volume} {
			quote[name] = append(quote[name], value)
		}
	}
	return Object{"chart": Object{"result": []Object{{
		"meta": Object{"currency": "USD", "exchangeTimezoneName": "America/New_York"}, "timestamp": stamps,
		"indicators": Object{"quote": []any{quote}, "adjclose": []Object{{"adjclose": adjusted}}},
	}}}}
}

// Recorded reads a real reply or file that is kept beside the repository. The test is skipped without it.
func Recorded(t testing.TB, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(swarmtest.Shared(t, "market/recorded/"+name))
	if err != nil {
		t.Fatal(err)
	}
	return content
}
