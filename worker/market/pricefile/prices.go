package pricefile

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"strings"

	"swarm/worker/market"
)

// The columns that are read, as indexes of a row's values.
const (
	colOpen = iota
	colHigh
	colLow
	colClose
	colAdjusted
	colVolume
	colReference // the previous close as the exchange restates it on an ex-date
	columnCount
)

const (
	adjustedNames = "adjclose adjustedclose closeadj adjcloseprice"
	symbolNames   = "symbol ticker tscode code 股票代码 代码 证券代码"
)

// columnNames holds the names of each column, best first.
var columnNames = [columnCount]string{
	colOpen:      "open openprice opening 开盘 开盘价 開盤 開盤價 开市 开市价 開市 開市價 始値 otwarcie eröffn eröffnung eröffnungskurs ouv ouverture apertura",
	colHigh:      "high highprice 高 最高 最高价 最高價 高値 najwyzszy hoch plushaut máximo",
	colLow:       "low lowprice 低 最低 最低价 最低價 安値 najnizszy tief plusbas mínimo",
	colClose:     "close closelast closeprice closingprice closing 收盘 收盘价 收盤 收盤價 收市 收市价 收市價 終値 zamkniecie schluss schlusskurs zuletzt clôture dernier cierre último last lastprice pxlast settle " + adjustedNames + " price nav value",
	colAdjusted:  adjustedNames,
	colVolume:    "volume vol 成交量 交易量 出来高 wolumen volumen",
	colReference: "preclose",
}

type row struct {
	at     stamp
	line   int32
	values [columnCount]float64 // zero where blank
}

func (r *row) bar() market.Bar {
	v := &r.values
	return market.Bar{Open: v[colOpen], High: v[colHigh], Low: v[colLow], Close: v[colClose], AdjClose: v[colAdjusted], Volume: v[colVolume]}
}

// ReadFile is Read for a file on disk.
func ReadFile(path, symbol string) (market.Series, error) {
	file, err := os.Open(path)
	if err != nil {
		return market.Series{}, err
	}
	defer file.Close()
	return Read(file, symbol)
}

// Read gives the daily bars of a price file. symbol chooses where the file has several.
func Read(r io.Reader, symbol string) (market.Series, error) {
	series := market.Series{Symbol: symbol, Source: market.FileSource, Adjustment: market.Unknown}
	s, err := open(r, "a date and a closing price (such as Date,Close)", isPriceHeader)
	if err != nil {
		return series, err
	}
	if err := s.chooseTicker(&series); err != nil {
		return series, err
	}
	rows, err := s.readRows(&series)
	if err != nil {
		return series, err
	}
	if rows, err = ordered(rows); err != nil {
		return series, err
	}
	rollUp(&series, rows)
	if s.column(columnNames[colReference]) >= 0 && len(rows) == len(series.Bars) && !series.HasAdjClose() {
		adjustByReference(&series, rows)
	}
	// Chinese vendors adjust by subtraction. Elsewhere a negative price may be real.
	if s.column("收盘 收盘价") >= 0 && slices.ContainsFunc(series.Bars, func(b market.Bar) bool { return b.Close < 0 }) {
		series.Adjustment = market.Subtracted
	}
	if s.countsLots() {
		series.Notes = append(series.Notes, "the file's volume was read as lots of 100, and is given in shares")
		for i := range series.Bars {
			series.Bars[i].Volume = math.Round(series.Bars[i].Volume * 100)
		}
	}
	return series, nil
}

func isPriceHeader(s *sheet) bool {
	closing := s.column(columnNames[colClose])
	switch {
	case s.date >= 0:
		if closing < 0 && len(s.names) == 2 && s.names[0] == "observationdate" {
			s.names[1], closing = "close", 1 // FRED heads the column with the name of the series
		}
	case closing > 0 && (s.names[0] == "price" || s.names[0] == "" || s.names[0] == "index"): // what pandas puts over an index
		s.date, s.names[0] = 0, "date"
	}
	return s.date >= 0 && closing >= 0
}

// chooseTicker hides the columns of other symbols, where a second header row names several.
func (s *sheet) chooseTicker(series *market.Series) error {
	symbol := series.Symbol
	if i := slices.IndexFunc(s.around, func(cells []string) bool { return strings.EqualFold(cell(cells, 0), "ticker") }); i >= 0 {
		tickers := s.around[i][1:]
		distinct := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(tickers))), isBlank) // a column that the user added has none
		if len(distinct) > 1 && len(tickers) == len(s.names)-1 {
			for column, ticker := range tickers {
				if !sameSymbol(ticker, symbol) {
					s.names[column+1] = ""
				}
			}
			if s.column(columnNames[colClose]) < 0 {
				return notAmong(symbol, distinct)
			}
		} else if len(distinct) == 1 {
			noteOwner(series, distinct[0])
		}
	}
	for _, names := range columnNames {
		if i := s.column(names); i >= 0 && slices.Contains(s.names[i+1:], s.names[i]) {
			return fmt.Errorf("line %d has two columns named %.40q; remove or rename one", s.headerLine, s.header[i])
		}
	}
	return nil
}

// sameSymbol lets a file leave out the exchange.
func sameSymbol(inFile, wanted string) bool {
	code, _, _ := strings.Cut(wanted, ".")
	return market.Key(inFile) == market.Key(wanted) || strings.EqualFold(inFile, code)
}

// noteOwner points out a file of one symbol that is read as another. It is no error, since a file's symbol is a free name.
func noteOwner(series *market.Series, inFile string) {
	if inFile != "" && !sameSymbol(inFile, series.Symbol) {
		series.Notes = append(series.Notes, fmt.Sprintf("the file says that its prices are those of %.24q", inFile))
	}
}

func notAmong(symbol string, others []string) error {
	return fmt.Errorf("the file has several symbols (%.100s), and %s is not among them", strings.Join(others, ", "), symbol)
}

// readRows drops the rows without a close, and those of other symbols.
func (s *sheet) readRows(series *market.Series) ([]row, error) {
	symbol, columns := series.Symbol, make([]int, columnCount)
	for i, names := range columnNames {
		columns[i] = s.column(names)
	}
	owner := s.column(symbolNames)
	rows := make([]row, 0, min(bytes.Count(s.content, []byte("\n"))+1, len(s.content)/16))
	wanted := map[string]bool{}
	var owners []string // of each row
	err := s.each(columns, func(r *record) error {
		if math.IsNaN(r.values[colClose]) {
			return nil
		}
		next := row{at: r.at, line: int32(r.line)}
		for i, value := range r.values {
			if !math.IsNaN(value) {
				next.values[i] = value
			}
			if math.Abs(value) > 1e18 {
				return fmt.Errorf("line %d: %.40q is too large for a price or a volume", r.line, cell(r.cells, columns[i]))
			}
		}
		if rows = append(rows, next); owner >= 0 {
			name := cell(r.cells, owner)
			if _, seen := wanted[name]; !seen && name != "" {
				wanted[name] = sameSymbol(name, symbol)
			}
			owners = append(owners, name)
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case len(rows) == 0:
		return nil, fmt.Errorf("no row under the header on line %d has a date and a closing price", s.headerLine)
	case len(wanted) <= 1:
		for name := range wanted {
			noteOwner(series, name)
		}
		return rows, nil
	}
	kept := rows[:0]
	for i, r := range rows {
		if wanted[owners[i]] {
			kept = append(kept, r)
		}
	}
	if len(kept) == 0 {
		return nil, notAmong(symbol, slices.Sorted(maps.Keys(wanted)))
	}
	return kept, nil
}

// ordered sorts by time. A row that is there twice counts once; two that disagree are an error.
func ordered(rows []row) ([]row, error) {
	slices.SortFunc(rows, func(a, b row) int {
		return cmp.Or(cmp.Compare(a.at.day, b.at.day), cmp.Compare(a.at.instant(), b.at.instant()))
	})
	for i := 1; i < len(rows); i++ {
		if a, b := &rows[i-1], &rows[i]; a.at == b.at && a.values != b.values {
			return nil, fmt.Errorf("lines %d and %d give different prices for the same time on %s; remove one", min(a.line, b.line), max(a.line, b.line), a.at.date())
		}
	}
	return slices.CompactFunc(rows, func(a, b row) bool { return a.at == b.at }), nil
}

// countsLots knows the files of Tushare and akshare, which count A-shares in lots and other markets in shares.
func (s *sheet) countsLots() bool {
	volume, amount, closing := s.column(columnNames[colVolume]), s.column("成交额 成交金额"), s.column(columnNames[colClose])
	code, name := s.column("tscode 股票代码"), cell(s.header, volume)
	if volume < 0 || code < 0 && amount < 0 || strings.ContainsAny(name, "手股") {
		return strings.Contains(name, "手")
	}
	votes := 0
	for _, cells := range s.body() {
		if _, digits := leadingNumber(cell(cells, code)); digits == 6 {
			return true
		}
		// Without a code, the money traded shows the unit. Adjusted prices can blur single rows.
		money, _ := s.number(cell(cells, amount))
		units, _ := s.number(cell(cells, volume))
		price, _ := s.number(cell(cells, closing))
		if ratio := money / units / price; ratio > 10 {
			votes++
		} else if ratio > 0 {
			votes--
		}
	}
	return votes > 0
}
