package market

import (
	"strings"
	"sync"
)

// notTickers are capitals that people write for other reasons. Some are tickers
// too; those are found when written as $AI or AI.US.
var notTickers = sync.OnceValue(func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(`
		ADR AMEX APR APY ATH ATR AUM BPS CAGR CAPEX CAPM CDS CEO CFA CFO CIO COGS COO CPI CSI CTO CVAR DAX DCA DCF DEFI DJIA EBIT EM EMA
		EOD EPS ESG ETF ETFS ETN EV FCF FOMC FTSE FX FY GAAP GDP HSI IC IFRS IG HY IPO IR IRR IV KPI LBO LTM MA MACD MOM MTD NAV NFP NFT NPV NTM NYSE
		OHLC OHLCV OPEX OTC PB PCE PE PEG PMI PNL PPI PS QE QOQ QT QTD REIT REITS ROA ROE ROI ROIC RSI SMA SPAC SPX SSE SWOT SZSE TAM TSX TTM TVL VAR VC
		VIX VWAP WACC WTI YOY YTD HKEX LSE MSCI CME CBOE STAR
		AUD CAD CHF CNH CNY EUR GBP HKD INR JPY KRW NZD RMB SGD USD USDC USDT
		APAC ASEAN BOE BOJ BRICS CN DOJ ECB EMEA EU FAA FCC FDA FED FTC HK IMF IRS JP LATAM NASA NATO NYC OECD OPEC PBOC PRC SEC UAE UK UN US USA WHO WTO
		AGI AI API AR AWS CPU CSS CSV EDGAR EST FAQ GMT GPT GPU HBM HR HTML HTTP ID IOT IP IT JSON LLC LLM LLMS LNG LTD INC CORP PLC ML NATS NLP OEM OS PC PDF
		PM PR QA RAG SAAS SDK SQL TBD TLDR TODO TV UI URL UTC UX VR XBRL XML YAML ASAP FYI ETA II III IV VI
		A I ALL AM AN AND ANY ARE AS AT BE BEAR BULL BUT BUY BY CALL CAN DO DOWN FOR FROM GO HAS HIGH HOLD HOW IF IN IS LONG LOW ME MUST MY NEVER NEW NO NONE NOT
		NOTE NOW OF OK ON ONLY OR OUR PUT RISK SELL SHORT SO STOCK THAT THE THIS TO TOP UP VERY VS WE WHAT WHEN WHY WILL WITH YES YOU TRUE FALSE`) {
		set[word] = true
	}
	return set
})

// alsoTickers are those of the above that mean a company when they are a variable's whole value.
const alsoTickers = "MA PM CME CBOE MSCI"

// Detect lists the symbols in free text, in order, repeats included. Those with
// an exchange always count; bare tickers such as NVDA only if bare is set.
func Detect(text string, bare bool) []string {
	var found []string
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool {
		return (r < 'a' || r > 'z') && !strings.ContainsRune(letters+digits+".-$&_^=", r)
	}) {
		alone := word == strings.TrimSpace(text)
		word, tagged := strings.CutPrefix(strings.Trim(word, ".-="), "$")
		if len(word) > 24 || !bare && !strings.ContainsAny(word, ".-^=") {
			continue
		}
		name := strings.ToUpper(word)
		base, suffix := cutLast(name, ".")
		switch capitals := name == word; {
		case name == "" || !capitals && !alone && !madeOf(base, digits):
		case isQualified(name, capitals):
			found = append(found, name)
		case bare && capitals && suffix == "" && len(name) <= 5 && madeOf(name, letters):
			if tagged || alone && among(name, alsoTickers) || !notTickers()[name] && (len(name) > 1 || alone) {
				found = append(found, name)
			}
		}
	}
	return found
}

// isQualified reports whether a word can hardly be anything but a symbol.
// In small letters, few can be told from the names of files and sites.
func isQualified(name string, capitals bool) bool {
	symbol, err := Parse(name)
	if err != nil {
		return false
	}
	base, suffix := cutLast(name, ".")
	switch symbol.Venue {
	case US:
		ticker, class := cutLast(symbol.Code, "-")
		return suffix == "US" && len(base) <= 7 || capitals && class != "" && len(ticker) > 1 && len(ticker) <= 3
	case Crypto:
		return !among(name, coins)
	case Other:
		coin, quote := cutLast(name, "-")
		listed := len(base) > 1 && madeOf(base, letters+digits+"-&") && among(suffix, exchanges)
		index := name[0] == '^' && len(name) > 3 && madeOf(name[1:2], letters)
		return capitals && (listed || index || quote == "USD" && among(coin, coins) || strings.HasSuffix(name, "=X") || strings.HasSuffix(name, "=F"))
	}
	return true
}
