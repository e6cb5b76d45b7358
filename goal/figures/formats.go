package figures

import (
	"cmp"
	"encoding/json/jsontext"
	"strings"
)

// maxNesting bounds JSON within the strings of JSON.
const maxNesting = 3

func (s *Source) readText(text string) { s.placeOf(text).readLines(0) }

// readLines reads JSON where a line begins some, tables under their headings, and the rest as prose.
func (p place) readLines(nesting int) {
	var table *table
	var lines group // of JSON values, one a line
	tries := 8      // text that only looks like JSON may run on for long before it fails
	for start := 0; start < len(p.text); {
		end := len(p.text)
		if n := strings.IndexByte(p.text[start:], '\n'); n >= 0 {
			end = start + n
		}
		if c := p.text[start]; (c == '{' || c == '[') && nesting < maxNesting && tries > 0 {
			stop, ok := p.readJSON(start, nesting, &lines)
			if ok {
				start = stop
				continue
			} else if stop > end {
				tries--
			}
		}
		if table == nil || !table.readRow(p, start, end) {
			if table = tableOf(p.text[start:end]); table == nil {
				p.addAll(start, end)
			}
		}
		start = end + 1
	}
}

// table reads the rows under a line of headings.
type table struct {
	separator byte // a space stands for any run of them
	columns   []column
	cells     []cell
	group     group
}

// tableOf is nil unless line is the headings of a table. One that is set with spaces or semicolons must have a date or an id.
func tableOf(line string) *table {
	const longest = 2000
	if len(line) > longest {
		return nil
	}
	for _, separator := range []byte("\t|,; ") {
		if strings.IndexByte(line, separator) < 0 || separator == ' ' && !strings.Contains(line, "  ") {
			continue
		}
		t, known, words := &table{separator: separator}, false, true
		for _, c := range t.split(line, 0) {
			words = words && (!isDigit(at(c.text, 0)) || len(t.columns) > 0 && dateIn(c.text).day == 0) && (separator == '|' || strings.Count(c.text, " ") < 4 && !strings.Contains(c.text, "$"))
			if !words {
				break
			}
			t.columns = append(t.columns, columnOf(c.text))
			known = known || t.columns[len(t.columns)-1].kind != other
		}
		if words && (known || separator == '|' || separator == '\t' || separator == ',' && !strings.Contains(line, ", ")) && !hasFigure(line) {
			return t
		}
	}
	return nil
}

func hasFigure(text string) bool {
	for t := range scan(text) {
		if t.isNumber() {
			return true
		}
	}
	return false
}

func (t *table) split(line string, offset int) []cell {
	t.cells = t.cells[:0]
	start, quoted := 0, false
	for i := 0; i <= len(line); i++ {
		if at(line, i) == '"' {
			quoted = !quoted
		}
		if i < len(line) && (line[i] != t.separator || quoted) {
			continue
		}
		text := strings.TrimLeft(line[start:i], "\" ")
		if text != "" || t.separator != ' ' {
			t.cells = append(t.cells, cell{text: strings.TrimRight(text, "\" \r"), at: offset + i - len(text)})
		}
		start = i + 1
	}
	return t.cells
}

func (t *table) readRow(p place, start, end int) bool {
	cells := t.split(p.text[start:end], start)
	if t.separator == ' ' && len(cells) == len(t.columns)+1 { // a data frame numbers its rows
		cells = cells[1:]
	}
	if len(cells) != len(t.columns) {
		return false
	}
	for i := range cells {
		cells[i].column = t.columns[i]
	}
	p.addRow(cells, "", &t.group)
	return true
}

// walker reads one JSON value.
type walker struct {
	place
	*jsontext.Decoder
	base, nesting int
	cells         []cell // of the objects that are open
	columns       map[string]column
	headings      []column // the latest list named columns, for rows that are lists
}

// readJSON returns where it stopped. It adds nothing unless a whole value begins at start.
func (p place) readJSON(start, nesting int, g *group) (stop int, ok bool) {
	facts, series := len(p.facts), len(p.series)
	w := &walker{place: p, base: start, nesting: nesting, columns: map[string]column{}}
	w.Decoder = jsontext.NewDecoder(strings.NewReader(p.text[start:]), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if ok = w.value(column{}, g) == nil; !ok {
		p.facts, p.series, *g = p.facts[:facts], p.series[:series], nil
	}
	return start + int(w.InputOffset()), ok
}

// scalar reads a value that holds no other. Escaped text is decoded, and then stands nowhere in w.text.
func (w *walker) scalar() (text string, at int, err error) {
	raw, err := w.ReadValue()
	if err != nil {
		return "", 0, err
	}
	end := w.base + int(w.InputOffset())
	at = end - len(raw)
	if raw[0] != '"' {
		return w.text[at:end], at, nil
	}
	if text = w.text[at+1 : end-1]; !strings.Contains(text, `\`) {
		return text, at + 1, nil
	}
	decoded, _ := jsontext.AppendUnquote(nil, raw) // it fails only on invalid UTF-8, which it replaces
	return string(decoded), -1, nil
}

func (w *walker) value(under column, g *group) error {
	kind := w.PeekKind()
	switch {
	case under.kind == silent:
		return w.SkipValue()
	case kind == '{':
		return w.object(under.name, g)
	case kind == '[':
		return w.list(under.name, g)
	}
	text, at, err := w.scalar()
	if at >= 0 {
		w.cells = append(w.cells, cell{under, text, at})
	} else {
		w.placeOf(text).readLines(w.nesting + 1)
	}
	if w.StackDepth() == 0 {
		w.endRow(0, "", g)
	}
	return err
}

func (w *walker) endRow(first int, owner string, g *group) row {
	r := w.addRow(w.cells[first:], owner, g)
	w.cells = w.cells[:first]
	return r
}

func (w *walker) list(key string, g *group) error {
	first, own := len(w.cells), new(group)
	_, err := w.ReadToken()
	for err == nil && w.PeekKind() != ']' {
		if w.PeekKind() == '{' {
			key = "" // it names the list, and tells none of its rows from another
		}
		err = w.value(column{name: key}, own)
	}
	if err != nil {
		return err
	}
	cells := w.cells[first:]
	if len(cells) > 1 && columnOf(cells[0].text).kind == dated {
		w.headings = nil
		for _, c := range cells {
			w.headings = append(w.headings, columnOf(c.text))
		}
	} else if len(cells) == len(w.headings) {
		for i := range cells {
			cells[i].column = w.headings[i]
		}
	}
	w.endRow(first, "", g)
	_, err = w.ReadToken()
	return err
}

func (w *walker) object(owner string, g *group) error {
	first, series, rows := len(w.cells), len(w.series), len(w.rows)
	_, err := w.ReadToken()
	for err == nil && w.PeekKind() != '}' {
		var key string
		if key, _, err = w.scalar(); err != nil {
			break
		}
		under, known := w.columns[key]
		if !known {
			under = columnOf(key)
			w.columns[key] = under
		}
		before, inner := len(w.series), g
		if w.PeekKind() == '{' {
			inner = new(group)
		}
		if err = w.value(under, inner); len(w.series) > before && key == strings.ToUpper(key) {
			name(w.series[before:], key)
		}
	}
	if err != nil {
		return err
	}
	own := w.endRow(first, owner, g)
	name(w.series[series:], own.symbol)
	for i := rows; i < len(w.rows) && (own.symbol != "" || own.date != date{}); i++ {
		r := &w.rows[i]
		r.symbol, r.date = cmp.Or(r.symbol, own.symbol), cmp.Or(r.date, own.date)
	}
	_, err = w.ReadToken()
	return err
}

// name gives a symbol to the series that have none.
func name(list []*series, symbol string) {
	for _, s := range list {
		if s.symbol == "" {
			s.symbol = symbol
		}
	}
}
