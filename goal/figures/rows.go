package figures

import (
	"strconv"
	"strings"
)

// column is what a key or a heading says of the values under it.
type column struct {
	field field
	kind  uint8
}

// Kinds of column.
const (
	other = iota
	ofBar
	ofRate // in percent
	dated
	named  // a symbol
	silent // an id, a time or paging: it vouches for nothing
)

func columnOf(name string) column {
	name = strings.ToLower(strings.Trim(name, "\" *"))
	switch name {
	case "open", "开盘", "开盘价":
		return column{open, ofBar}
	case "high", "最高", "最高价":
		return column{high, ofBar}
	case "low", "最低", "最低价":
		return column{low, ofBar}
	case "close", "close/last", "price", "收盘", "收盘价":
		return column{closing, ofBar}
	case "adj_close", "adj close", "adjclose":
		return column{adjusted, ofBar}
	case "volume", "vol", "vol.", "成交量":
		return column{volume, ofBar}
	case "date", "datetime", "trade_date", "日期":
		return column{kind: dated}
	case "symbol", "ticker", "code", "ts_code", "代码":
		return column{kind: named}
	case "paging", "id", "cik", "accn", "accession", "offset", "time", "timestamp", "ts", "year", "fy", "url", "uri", "path", "file",
		"bytes", "exit_code", "elapsed_s", "remaining_s", "pid", "hash", "sha256":
		return column{kind: silent}
	}
	if strings.HasSuffix(name, "_id") || strings.HasSuffix(name, "_at") || strings.HasSuffix(name, "_date") || strings.HasSuffix(name, "_url") {
		return column{kind: silent}
	}
	if strings.Contains(name, "pct") || strings.Contains(name, "%") {
		return column{kind: ofRate}
	}
	return column{}
}

// cell is a value under a column.
type cell struct {
	column
	text string
	at   int
}

// group gathers the bars of one table or list, by symbol.
type group map[string]*series

// addRow adds a row as a bar if it has a date and a close, and otherwise as facts. It returns the row's symbol.
func (p place) addRow(cells []cell, g *group) (symbol string) {
	b := bar{}
	for _, c := range cells {
		switch t := (token{}); c.kind {
		case dated:
			if t.readDate(c.text) && t.date.year > 0 && t.date.day > 0 {
				b.day, b.at = dayOf(t.date.year, t.date.month, t.date.day), int32(c.at)
			}
		case named:
			symbol = c.text
		case ofBar:
			b.values[c.field] = valueOf(c.text)
		}
	}
	// A close among many other columns heads a row of indicators, which may be adjusted and is no bar.
	isBar := b.day != 0 && b.values[closing] != 0 && (b.values[high] != 0 || len(cells) <= 6)
	for _, c := range cells {
		first := len(p.facts)
		if c.kind == other || c.kind == ofRate || c.kind == ofBar && !isBar {
			p.addAll(c.at, c.at+len(c.text))
		}
		if c.kind == ofRate && len(p.facts) > first {
			p.facts[first].unit = percent
		}
	}
	if !isBar {
		return symbol
	}
	rows := (*g)[symbol]
	if rows == nil {
		if *g == nil {
			*g = group{}
		}
		rows = &series{symbol: symbol, text: p.id}
		(*g)[symbol], p.series = rows, append(p.series, rows)
	}
	rows.bars = append(rows.bars, b)
	return symbol
}

func valueOf(text string) float64 {
	if isDigit(at(text, 0)) && isDigit(at(text, len(text)-1)) {
		if v, err := strconv.ParseFloat(text, 64); err == nil {
			return v
		}
	}
	for t := range scan(text) {
		if t.sign < 0 {
			return -t.value
		}
		if !t.isNumber() { // a price such as 2020
			t.readDigits(text)
		}
		return t.value
	}
	return 0
}
