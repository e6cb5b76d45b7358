// Package pricefile reads dated tables as people download and save them:
// prices, and the weights of a backtest. What a file leaves ambiguous is an
// error that names the line and the fix, never a guess.
package pricefile

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// MaxBytes is the largest file that is read.
	MaxBytes     = 256 << 20
	maxLines     = 5_000_000
	maxLineBytes = 1 << 20
	// headerLines is how far down the header may be.
	headerLines = 50
)

var errTooLarge = errors.New("the file is larger than the limit of 256 MB")

// sheet is a table whose header has been found.
type sheet struct {
	content    []byte
	comma      rune
	header     []string   // as written
	names      []string   // the header, normalized
	around     [][]string // the rows before the header and just after it
	headerLine int
	date, time int // columns; time is -1 if there is none

	order   dateOrder
	decimal byte
}

func load(r io.Reader) ([]byte, error) {
	var buffer bytes.Buffer
	if file, ok := r.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Size() > MaxBytes {
			return nil, errTooLarge
		} else if err == nil {
			buffer.Grow(int(info.Size()) + bytes.MinRead)
		}
	}
	if _, err := buffer.ReadFrom(io.LimitReader(r, MaxBytes+1)); err != nil {
		return nil, err
	}
	content := bytes.TrimPrefix(buffer.Bytes(), []byte("\ufeff"))
	switch {
	case buffer.Len() > MaxBytes:
		return nil, errTooLarge
	case !utf8.Valid(content) || bytes.IndexByte(content, 0) >= 0:
		return nil, errors.New(`the file is not UTF-8 text; save it as "CSV UTF-8", or convert it, for example with iconv -f GBK -t UTF-8`)
	case len(bytes.TrimSpace(content)) == 0:
		return nil, errors.New("the file is empty")
	case bytes.IndexByte(content, '\n') < 0:
		content = bytes.ReplaceAll(content, []byte("\r"), []byte("\n"))
	}
	return content, checkLines(content)
}

// checkLines bounds the rows and the cells of one, which take far more memory than their text.
func checkLines(content []byte) error {
	n := 0
	for line := range bytes.Lines(content) {
		if n++; n > maxLines {
			return fmt.Errorf("the file has more than the limit of %d lines", maxLines)
		} else if len(line) > maxLineBytes {
			return fmt.Errorf("line %d is longer than the limit of %d MB", n, maxLineBytes>>20)
		}
	}
	return nil
}

// open finds the separator and the header: the first row that isHeader accepts.
// isHeader sets the date column. wanted describes such a row, for the error.
func open(r io.Reader, wanted string, isHeader func(*sheet) bool) (*sheet, error) {
	content, err := load(r)
	if err != nil {
		return nil, err
	}
	for _, comma := range ",;\t|" {
		s := &sheet{content: content, comma: comma}
		for line, cells := range s.records() {
			if line > headerLines || s.headerLine > 0 && len(s.around) > 0 && line > s.headerLine+2 {
				break
			}
			if s.headerLine == 0 {
				s.header, s.names = slices.Clone(cells), normalizeAll(cells)
				if s.date, s.time = s.column(dateNames), s.column(timeNames); isHeader(s) {
					s.headerLine = line
					continue
				}
			}
			s.around = append(s.around, slices.Clone(cells))
		}
		if s.headerLine > 0 {
			if s.time == s.date {
				s.time = -1
			}
			return s, nil
		}
	}
	first, _, _ := bytes.Cut(bytes.TrimSpace(content), []byte("\n"))
	return nil, fmt.Errorf("no header with %s in the first %d lines; the file starts with %.80q", wanted, headerLines, bytes.TrimSpace(first))
}

// records yields each row with its line. The slice is reused.
func (s *sheet) records() iter.Seq2[int, []string] {
	return func(yield func(int, []string) bool) {
		r := csv.NewReader(bytes.NewReader(s.content))
		r.Comma, r.FieldsPerRecord, r.LazyQuotes, r.ReuseRecord, r.TrimLeadingSpace = s.comma, -1, true, true, s.comma != '\t'
		for {
			cells, err := r.Read()
			if err != nil { // with lazy quotes, from memory, it can only be the end
				return
			}
			if line, _ := r.FieldPos(0); !yield(line, cells) {
				return
			}
		}
	}
}

// body yields the rows under the header.
func (s *sheet) body() iter.Seq2[int, []string] {
	return func(yield func(int, []string) bool) {
		for line, cells := range s.records() {
			if line > s.headerLine && !yield(line, cells) {
				return
			}
		}
	}
}

// column finds the first of the space-separated names that the header has, or -1.
func (s *sheet) column(names string) int {
	for name := range strings.FieldsSeq(names) {
		if i := slices.Index(s.names, name); i >= 0 {
			return i
		}
	}
	return -1
}

// normalizeAll keeps the letters and digits of each name, up to any remark in brackets.
func normalizeAll(cells []string) []string {
	names := make([]string, len(cells))
	for i, name := range cells {
		if at := strings.IndexAny(name, "([（"); at > 0 {
			name = name[:at]
		}
		names[i] = strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) || unicode.IsDigit(r) {
				return unicode.ToLower(r)
			}
			return -1
		}, name)
	}
	return names
}

func cell(cells []string, column int) string {
	if column < 0 || column >= len(cells) {
		return ""
	}
	return strings.TrimSpace(cells[column])
}

// record is a dated row.
type record struct {
	line   int
	at     stamp
	cells  []string
	values []float64 // of the columns asked for; NaN where a cell is blank
}

// each visits the dated rows. It passes over blank rows, further headers, and
// remarks and totals at the end, but over nothing that could be data.
func (s *sheet) each(columns []int, visit func(*record) error) error {
	if err := errors.Join(s.settleOrder(), s.settleDecimal(columns)); err != nil {
		return err
	}
	r := record{values: make([]float64, len(columns))}
	var undated error // a row with numbers and no date, which only the end of a file may have
	short, calendar, quoted := 0, false, bytes.IndexByte(s.content, '"') >= 0
	for r.line, r.cells = range s.body() {
		if quoted && slices.ContainsFunc(r.cells, s.swallowsRows) {
			return fmt.Errorf("line %d has a quote that is not closed", r.line)
		}
		text := cell(r.cells, s.date)
		var ok bool
		if r.at, ok = s.readStamp(text, cell(r.cells, s.time)); ok && !r.at.epoch {
			calendar = true
		} else if ok && calendar { // among dates such as 20240628, a longer number is a slip or their sum, and no Unix time
			_, digits := leadingNumber(text)
			ok = digits < 9
		}
		if !ok {
			if slices.ContainsFunc(columns, func(c int) bool { return s.hasNumber(cell(r.cells, c)) }) {
				undated = fmt.Errorf("line %d: %.40q is not a date; write it as YYYY-MM-DD", r.line, strings.TrimSpace(text+" "+cell(r.cells, s.time)))
				if strings.ContainsAny(text, "0123456789") || !slices.ContainsFunc(r.cells, isLabel) {
					return undated
				}
			}
			continue
		}
		if undated != nil {
			return undated
		}
		if short = 0; len(r.cells) < len(s.header) {
			short = r.line
		}
		if err := s.readValues(&r, columns); err != nil {
			return err
		}
		if err := visit(&r); err != nil {
			return err
		}
	}
	if short == r.line && short > 0 && !bytes.HasSuffix(s.content, []byte("\n")) {
		return fmt.Errorf("line %d has too few cells: the file seems to be cut off", short)
	}
	return nil
}

// swallowsRows tells a cell with a quote that was never closed from one with a line break.
func (s *sheet) swallowsRows(text string) bool {
	return strings.IndexByte(text, '\n') >= 0 && strings.Count(text, string(s.comma)) >= len(s.header)-1
}

func isLabel(text string) bool {
	return len(text) > 2 && !isBlank(text) && !strings.ContainsAny(text, "0123456789")
}

func (s *sheet) readValues(r *record, columns []int) error {
	for i := len(s.header); i < len(r.cells); i++ {
		if cell(r.cells, i) != "" {
			return fmt.Errorf("line %d has %d cells and the header has %d; put quotes around a value that contains %q", r.line, len(r.cells), len(s.header), s.comma)
		}
	}
	for i, column := range columns {
		var ok bool
		if r.values[i], ok = s.number(cell(r.cells, column)); !ok {
			return fmt.Errorf("line %d: %.40q under %.40q is not a number (this file's decimal mark is %q)", r.line, cell(r.cells, column), s.header[column], s.decimal)
		}
	}
	return nil
}
