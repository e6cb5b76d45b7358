package figures

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// column is what a key or a heading says of the values under it.
type column struct {
	field field
	kind  uint8
	name  string
}

// Kinds of column.
const (
	other = iota
	ofBar
	ofRate // in percent
	dated
	ofPeriod
	named  // a symbol
	silent // an id, a time or paging: it vouches for nothing
)

func columnOf(name string) column {
	c := kindOf(name)
	c.name = name
	return c
}

func kindOf(name string) column {
	name = strings.ToLower(strings.Trim(name, "\" *"))
	switch name {
	case "open", "开盘", "开盘价":
		return column{field: open, kind: ofBar}
	case "high", "最高", "最高价":
		return column{field: high, kind: ofBar}
	case "low", "最低", "最低价":
		return column{field: low, kind: ofBar}
	case "close", "close/last", "price", "收盘", "收盘价":
		return column{field: closing, kind: ofBar}
	case "adj_close", "adj close", "adjclose":
		return column{field: adjusted, kind: ofBar}
	case "volume", "vol", "vol.", "成交量":
		return column{field: volume, kind: ofBar}
	case "date", "datetime", "trade_date", "日期":
		return column{kind: dated}
	case "end", "period", "period_end", "end_date", "year", "fy", "fiscal_year", "quarter", "month", "week", "报告期", "年份", "年度", "季度", "月份":
		return column{kind: ofPeriod}
	case "symbol", "ticker", "code", "ts_code", "代码":
		return column{kind: named}
	case "paging", "id", "cik", "accn", "accession", "offset", "time", "timestamp", "ts", "url", "uri", "path", "file",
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

// addRow adds a row as a bar if it has a date and a close, and otherwise as facts. owner is the key that it stands under.
func (p place) addRow(cells []cell, owner string, g *group) (r row) {
	b := bar{}
	for _, c := range cells {
		switch t := (token{}); c.kind {
		case dated:
			if t.readDate(c.text) && t.date.year > 0 && t.date.day > 0 {
				b.day, b.at = dayOf(t.date.year, t.date.month, t.date.day), int32(c.at)
			}
			r.date = t.date
		case named:
			r.symbol = c.text
		case ofBar:
			b.values[c.field] = valueOf(c.text)
		}
	}
	// A close among many other columns heads a row of indicators, which may be adjusted and is no bar.
	isBar := b.day != 0 && b.values[closing] != 0 && (b.values[high] != 0 || len(cells) <= 6)
	if r.owner = owner; !isBar || slices.ContainsFunc(cells, func(c cell) bool { return c.kind == other || c.kind == ofRate }) {
		p.addFacts(cells, &r, isBar)
	}
	if !isBar {
		return r
	}
	rows := (*g)[r.symbol]
	if rows == nil {
		if *g == nil {
			*g = group{}
		}
		rows = &series{symbol: r.symbol, text: p.id}
		(*g)[r.symbol], p.series = rows, append(p.series, rows)
	}
	rows.bars = append(rows.bars, b)
	return r
}

// addFacts gives each cell that is one number its key and its row. The first few words among the others say whose row it is.
func (p place) addFacts(cells []cell, r *row, isBar bool) {
	const longestNumber, longestName = 24, 60
	keyed := false
	for _, c := range cells {
		first := len(p.facts)
		switch {
		case c.kind == other || c.kind == ofRate || c.kind == ofBar && !isBar:
			p.addAll(c.at, c.at+len(c.text))
		case c.kind == ofPeriod || c.kind == dated && r.date == date{}:
			d := dateIn(c.text)
			r.date = date{year: cmp.Or(d.year, r.date.year), month: cmp.Or(d.month, r.date.month), day: cmp.Or(d.day, r.date.day), months: cmp.Or(d.months, r.date.months)}
		}
		if len(p.facts) == first+1 && len(c.text) <= longestNumber && c.name != "" && len(wordAfter(c.text, 0)) <= len("USD") {
			if _, ok := p.keyIDs[c.name]; !ok {
				p.keyIDs[c.name], p.keys = int32(len(p.keys)), append(p.keys, c.name)
			}
			f := &p.facts[first]
			if f.key, f.row, keyed = p.keyIDs[c.name], int32(len(p.rows)+1), true; c.kind == ofRate {
				f.unit = percent
			}
		} else if c.kind == other && len(r.owner)+len(c.text) <= longestName && !isDigit(at(c.text, 0)) && c.text != "null" {
			r.owner = strings.TrimSpace(r.owner + " " + c.text)
		}
	}
	if keyed {
		p.rows = append(p.rows, *r)
	}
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
