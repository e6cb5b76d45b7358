package config

import (
	"cmp"
	"errors"
	"net/url"
	"strconv"
	"strings"
)

// Market is where market data comes from.
type Market struct {
	Yahoo     MarketSource `json:"yahoo,omitzero"`
	Eastmoney MarketSource `json:"eastmoney,omitzero"`
	OKX       MarketSource `json:"okx,omitzero"`
	Binance   MarketSource `json:"binance,omitzero"`
	SEC       MarketSource `json:"sec,omitzero"`
}

// MarketSource changes one source. A zero field keeps the default.
type MarketSource struct {
	BaseURL SourceURL `json:"base_url,omitzero"`
	// RequestsPerMinute is for one process. Too high a rate earns a ban of the address.
	RequestsPerMinute SourceRate `json:"requests_per_minute,omitzero"`
	// UserAgent is required by the SEC, which wants a name and an e-mail address.
	UserAgent string `json:"user_agent,omitzero"`
}

// SourceURL is an http or https address, or SourceOff.
type SourceURL string

// SourceOff in place of an address means that the source is never asked.
const SourceOff SourceURL = "off"

// UnmarshalText checks the address.
func (u *SourceURL) UnmarshalText(text []byte) error {
	*u = SourceURL(strings.TrimRight(string(text), "/"))
	parsed, err := url.Parse(string(*u))
	if *u != SourceOff && (err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https") {
		return errors.New("write an address that starts with http:// or https://, or off")
	}
	return nil
}

// SourceRate is a number of requests a minute.
type SourceRate int

// UnmarshalText refuses zero, which could be meant as none or as no limit.
func (r *SourceRate) UnmarshalText(text []byte) error {
	n, err := strconv.Atoi(string(text))
	if *r = SourceRate(n); err != nil || n < 1 {
		return errors.New("write a whole number above 0")
	}
	return nil
}

// MarketSources is the market section with the environment applied: SWARM_MARKET_URL
// is the address of every source that swarm.yaml gives none.
func (c *Config) MarketSources() Market {
	m := c.Market
	for _, source := range []*MarketSource{&m.Yahoo, &m.Eastmoney, &m.OKX, &m.Binance, &m.SEC} {
		source.BaseURL = cmp.Or(source.BaseURL, SourceURL(strings.TrimRight(c.Getenv("SWARM_MARKET_URL"), "/")))
	}
	m.SEC.UserAgent = cmp.Or(c.Getenv("SEC_USER_AGENT"), m.SEC.UserAgent)
	return m
}
