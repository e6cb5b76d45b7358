package market

import (
	"fmt"
	"slices"
	"strings"
)

// Venue is where a symbol trades, as far as it decides which sources have it.
type Venue string

// The venues.
const (
	US       Venue = "US"
	HongKong Venue = "HK"
	Shanghai Venue = "SH"
	Shenzhen Venue = "SZ"
	Beijing  Venue = "BJ"
	Crypto   Venue = "crypto" // a pair on a crypto exchange
	Other    Venue = "other"  // anything else, in Yahoo's spelling
)

// Symbol is one instrument, however it was spelled.
type Symbol struct {
	Venue Venue
	Code  string // NVDA, BRK-B, 700, 600519, BTC-USDT, TD.TO
}

// String is the spelling that all others of the symbol come to.
func (s Symbol) String() string {
	if s.Venue == Crypto || s.Venue == Other {
		return s.Code
	}
	return s.Code + "." + string(s.Venue)
}

const (
	letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits  = "0123456789"

	// coins are taken for their USDT pair, although funds have some of these tickers.
	coins       = "BTC ETH SOL XRP BNB DOGE"
	stablecoins = "USDT USDC"
	// exchanges are Yahoo's suffixes.
	exchanges = "AS AT AX BA BD BK BO BR CN CO DE F HE IR IS JK JO KL KQ KS L LS MC MI MX NE NS NZ OL PA PR SA SI SN SR ST SW T TA TO TW TWO V VI WA"
)

func madeOf(s, alphabet string) bool { return s != "" && strings.Trim(s, alphabet) == "" }

func among(word, words string) bool { return slices.Contains(strings.Fields(words), word) }

func cutLast(s, separators string) (before, after string) {
	if i := strings.LastIndexAny(s, separators); i >= 0 {
		return s[:i], s[i+1:]
	}
	return s, ""
}

// Parse reads a symbol in any letter case.
func Parse(text string) (Symbol, error) {
	name := strings.ToUpper(strings.TrimSpace(text))
	base, suffix := cutLast(name, ".")
	coin, quote := cutLast(name, "-/")
	switch {
	case among(quote, stablecoins) && madeOf(coin, letters+digits) && len(coin) <= 20:
		return Symbol{Crypto, coin + "-" + quote}, nil
	case len(name) > 24 || !madeOf(name, letters+digits+".-^=&") || strings.ContainsAny(name[:1], ".-=&"):
		return Symbol{}, fmt.Errorf("%.60q is not a symbol; write it like NVDA.US, 700.HK, 600519.SH, TD.TO or BTC-USDT", text)
	case madeOf(name, digits):
		return Symbol{}, fmt.Errorf("%s needs its exchange, such as %[1]s.SH, %[1]s.SZ or %[1]s.HK", name)
	case among(name, coins):
		return Symbol{Crypto, name + "-USDT"}, nil
	case suffix == "US":
		return Symbol{US, strings.ReplaceAll(base, ".", "-")}, nil
	case suffix == "HK" && madeOf(strings.TrimLeft(base, "0"), digits):
		return Symbol{HongKong, strings.TrimLeft(base, "0")}, nil
	case among(suffix, "SH SS SZ BJ") && len(base) == 6 && madeOf(base, digits):
		return Symbol{Venue(strings.Replace(suffix, "SS", "SH", 1)), base}, nil
	case madeOf(name, letters), madeOf(coin, letters) && among(quote, "A B C"), madeOf(base, letters) && among(suffix, "A B C"):
		return Symbol{US, strings.ReplaceAll(name, ".", "-")}, nil
	}
	return Symbol{Other, name}, nil
}

// Key is the same for all spellings of a symbol. It also takes the free names of price files.
func Key(name string) string {
	if symbol, err := Parse(name); err == nil {
		return symbol.String()
	}
	return strings.ToUpper(strings.TrimSpace(name))
}
