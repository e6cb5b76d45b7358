// Package sec reads company filings and XBRL facts from the SEC's EDGAR, and
// builds financial statements from the facts.
package sec

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"swarm/swarm/config"
	"swarm/worker/market/feed"
)

// errNoUserAgent is returned in place of a request that the SEC would refuse.
var errNoUserAgent = errors.New(`the SEC requires a name and an e-mail address with each request: set SEC_USER_AGENT="Your Name you@example.com", or market.sec.user_agent in swarm.yaml`)

// Edgar is the SEC's service, as the user has set it up.
type Edgar config.MarketSource

// Check says whether requests can be made.
func (e Edgar) Check() error {
	if e.UserAgent == "" && e.BaseURL == "" {
		return errNoUserAgent
	}
	return nil
}

func (e Edgar) get(ctx context.Context, host, path string, v any) error {
	client := feed.Client{Name: "sec", BaseURL: "https://" + host, PerMinute: 480, Ban: 10 * time.Minute}.With(config.MarketSource(e))
	err := e.Check()
	if err == nil {
		err = client.Get(ctx, path, nil, v)
	}
	if err != nil {
		return fmt.Errorf("sec: %w", err)
	}
	return nil
}

// Tickers maps today's tickers, with a dash before a share class, to the companies' CIK numbers.
func (e Edgar) Tickers(ctx context.Context) (map[string]int, error) {
	var reply map[string]struct {
		CIK    int    `json:"cik_str"`
		Ticker string `json:"ticker"`
	}
	if err := e.get(ctx, "www.sec.gov", "/files/company_tickers.json", &reply); err != nil {
		return nil, err
	}
	tickers := map[string]int{}
	for _, company := range reply {
		tickers[company.Ticker] = company.CIK
	}
	return tickers, nil
}

// Filing is one submission.
type Filing struct {
	Form      string `json:"form"`
	Filed     string `json:"filed"`
	Period    string `json:"period,omitzero"`
	Items     string `json:"items,omitzero"` // of an 8-K
	Accession string `json:"accession"`
	URL       string `json:"url"`
}

// filingColumns are parallel. Their acceptanceDateTime is not read: its zone varies.
type filingColumns struct {
	Accession []string `json:"accessionNumber"`
	Form      []string `json:"form"`
	Filed     []string `json:"filingDate"`
	Period    []string `json:"reportDate"`
	Items     []string `json:"items"`
	Document  []string `json:"primaryDocument"`
}

func (c filingColumns) filings(cik int) []Filing {
	filings := make([]Filing, len(c.Accession))
	for i, accession := range c.Accession {
		at := func(column []string) string {
			if i < len(column) {
				return column[i]
			}
			return ""
		}
		filings[i] = Filing{
			Form: at(c.Form), Filed: at(c.Filed), Period: at(c.Period), Items: at(c.Items), Accession: accession,
			URL: fmt.Sprintf("https://www.sec.gov/Archives/edgar/data/%d/%s/%s", cik, strings.ReplaceAll(accession, "-", ""), at(c.Document)),
		}
	}
	return filings
}

// Page is a list of older filings.
type Page struct {
	Name string `json:"name"`
	From string `json:"filingFrom"`
	To   string `json:"filingTo"`
}

// Submissions is about a thousand recent filings, newest first, and where the rest are.
type Submissions struct {
	Filings []Filing `json:"filings"`
	Older   []Page   `json:"older"`
}

// Submissions fetches a company's recent filings.
func (e Edgar) Submissions(ctx context.Context, cik int) (Submissions, error) {
	var reply struct {
		Filings struct {
			Recent filingColumns `json:"recent"`
			Files  []Page        `json:"files"`
		} `json:"filings"`
	}
	err := e.get(ctx, "data.sec.gov", fmt.Sprintf("/submissions/CIK%010d.json", cik), &reply)
	return Submissions{reply.Filings.Recent.filings(cik), reply.Filings.Files}, err
}

// Older fetches one page of a company's older filings.
func (e Edgar) Older(ctx context.Context, cik int, page Page) ([]Filing, error) {
	var reply filingColumns
	err := e.get(ctx, "data.sec.gov", "/submissions/"+url.PathEscape(page.Name), &reply)
	return reply.filings(cik), err
}

// Fact is a figure as one filing gave it. A balance has no Start. The SEC's fy,
// fp and frame are not read: they describe the filing, or come from later ones.
type Fact struct {
	Start string  `json:"start,omitzero"`
	End   string  `json:"end"`
	Value float64 `json:"val"`
	Form  string  `json:"form"`
	Filed string  `json:"filed"`
}

// Facts are a company's figures by us-gaap concept, then by unit.
type Facts map[string]map[string][]Fact

// Facts fetches the concepts that statements are made of.
func (e Edgar) Facts(ctx context.Context, cik int) (Facts, error) {
	var reply struct {
		Facts struct {
			GAAP map[string]struct {
				Units map[string][]Fact `json:"units"`
			} `json:"us-gaap"`
		} `json:"facts"`
	}
	if err := e.get(ctx, "data.sec.gov", fmt.Sprintf("/api/xbrl/companyfacts/CIK%010d.json", cik), &reply); err != nil {
		return nil, err
	}
	facts := Facts{}
	for _, kind := range Statements {
		for _, l := range linesOf(kind) {
			for concept := range strings.FieldsSeq(l.concepts) {
				if units := reply.Facts.GAAP[concept].Units; units != nil {
					facts[concept] = units
				}
			}
		}
	}
	return facts, nil
}
