package feed

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // exchanges' zones, on a machine without them

	"swarm/swarm/config"
	"swarm/worker/market"
)

// maxPages is far above any real history, and stops a source that never ends.
const maxPages = 200

// Query asks for a symbol's whole history.
type Query struct {
	market.Symbol
	// Until spares a source the bars that would be dropped. It may send later ones all the same.
	Until time.Time
	// Now decides which bar is unfinished.
	Now time.Time
}

// Source gives daily bars, oldest first.
type Source interface {
	Daily(ctx context.Context, q Query) (market.Series, error)
	fmt.Stringer
}

// String is the source's name.
func (c Client) String() string { return c.Name }

// Route lists the sources of a venue, best first. Yahoo leads for stocks because it alone gives adjusted closes.
func Route(settings config.Market, venue market.Venue) []Source {
	yahoo := yahoo{Client{Name: "yahoo", BaseURL: "https://query1.finance.yahoo.com", PerMinute: 120}.With(settings.Yahoo)}
	eastmoney := eastmoney{Client{Name: "eastmoney", BaseURL: "https://push2his.eastmoney.com", PerMinute: 60}.With(settings.Eastmoney)}
	switch venue {
	case market.Crypto: // Yahoo's BTC-USD is another pair
		return []Source{
			okx{Client{Name: "okx", BaseURL: "https://www.okx.com", PerMinute: 480}.With(settings.OKX)},
			binance{Client{Name: "binance", BaseURL: "https://data-api.binance.vision", PerMinute: 600}.With(settings.Binance)},
		}
	case market.Beijing:
		return []Source{eastmoney}
	case market.Other:
		return []Source{yahoo}
	}
	return []Source{yahoo, eastmoney}
}

// readNumbers parses each text into the number at the same place.
func readNumbers(texts []string, into ...*float64) error {
	if len(texts) < len(into) {
		return fmt.Errorf("a row is too short: %.60q", strings.Join(texts, ","))
	}
	for i, number := range into {
		var err error
		if *number, err = strconv.ParseFloat(texts[i], 64); err != nil || !market.Finite(*number*1e200) {
			return fmt.Errorf("a row has %.20q for a number", texts[i])
		}
	}
	return nil
}

func padded(code string, width int) string {
	return strings.Repeat("0", max(0, width-len(code))) + code
}

func itoa(n int64) string { return strconv.FormatInt(n, 10) }
