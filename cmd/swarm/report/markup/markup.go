// Package markup makes a model's text inert and marks spans of it. Markdown and
// JSON come out as HTML or as Markdown, either way with no raw HTML, no image,
// and no link but to the web or to mail.
package markup

import (
	"cmp"
	"net/url"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
)

// Text past these limits is shown as it was typed, since parsing it could take minutes.
const (
	maxMarkdown = 256 << 10
	maxDepth    = 32
	maxCells    = 50_000
)

// maxAddress bounds a link, whose address a reference can repeat for three bytes.
const maxAddress = 2048

// Mark is a span of the source, and what goes around it in the output. Open and
// Close are written as they are.
type Mark struct {
	Start, End  int
	Open, Close string
}

// Doc is a parsed text.
type Doc struct {
	source []byte
	root   ast.Node
	marks  []Mark
}

var markdownParser = sync.OnceValue(func() parser.Parser {
	return parser.New(
		parser.WithParseDelimiterFunc(parser.ParseDelimiterSimple), // bold next to CJK punctuation
		parser.WithExtensions(extension.NewTableParser()),
	)
})

// Markdown parses CommonMark with tables.
func Markdown(source string, marks []Mark) *Doc {
	if len(source) > maxMarkdown || cells(source) > maxCells {
		return Plain(source, marks)
	}
	d := &Doc{source: []byte(source), marks: orderly(marks, len(source))}
	if d.root = markdownParser().Parse(d.source); deeper(d.root, maxDepth) {
		return Plain(source, marks)
	}
	return d
}

// Plain is text to be shown as it is, such as a command's output.
func Plain(source string, marks []Mark) *Doc {
	lines := text.NewLinesFromSegments([]text.Segment{text.NewSegment(0, len(source))})
	root := ast.NewDocument()
	root.AppendChild(ast.NewCodeBlock(ast.CodeBlockKindFenced, lines))
	return &Doc{source: []byte(source), root: root, marks: orderly(marks, len(source))}
}

// cells is the most that the tables of source can have, once short rows are filled up.
func cells(source string) (total int) {
	widest := 0
	for line := range strings.Lines(source) {
		if widest = max(widest, strings.Count(line, "|")); strings.Trim(line, " \r\n") == "" {
			widest = 0
		}
		total += widest
	}
	return total
}

func deeper(n ast.Node, levels int) bool {
	for child := range n.Children() {
		if levels == 0 || deeper(child, levels-1) {
			return true
		}
	}
	return false
}

// orderly sorts marks, and drops those that overlap or lie outside the source.
func orderly(marks []Mark, size int) []Mark {
	var kept []Mark
	end := 0
	for _, m := range slices.SortedFunc(slices.Values(marks), func(a, b Mark) int { return cmp.Compare(a.Start, b.Start) }) {
		if m.Start >= end && m.Start < m.End && m.End <= size {
			kept, end = append(kept, m), m.End
		}
	}
	return kept
}

// piece is text that lies wholly inside one mark, or outside all.
type piece struct {
	text string
	mark *Mark
	last bool // it ends its mark, which Markdown syntax may have split
}

// cut splits source[start:end] at the edges of marks.
func (d *Doc) cut(start, end int) []piece {
	var pieces []piece
	first := sort.Search(len(d.marks), func(i int) bool { return d.marks[i].End > start })
	for i := first; i < len(d.marks) && d.marks[i].Start < end; i++ {
		m := &d.marks[i]
		from, to := max(m.Start, start), min(m.End, end)
		if from > start && d.source[from-1] == '\\' {
			from-- // an escape stays with its character
		}
		pieces = append(pieces, piece{text: string(d.source[start:from])}, piece{string(d.source[from:to]), m, to == m.End})
		start = to
	}
	return append(pieces, piece{text: string(d.source[start:end])})
}

func (d *Doc) cutValue(v text.Value) []piece {
	if v.IsOwned() {
		return []piece{{text: v.Str(d.source)}}
	}
	var pieces []piece
	for _, at := range v.Indices() {
		pieces = append(pieces, d.cut(at.Start, at.Stop)...)
	}
	return pieces
}

func (d *Doc) cutLines(lines text.Lines) []piece {
	var pieces []piece
	for _, line := range lines.Segments() {
		pieces = append(append(pieces, piece{text: strings.Repeat(" ", line.Padding)}), d.cut(line.Start, line.Stop)...)
	}
	return pieces
}

// pieces gives the characters that a leaf shows. Raw HTML shows as its source.
func (d *Doc) pieces(n ast.Node) []piece {
	switch n := n.(type) {
	case *ast.Text:
		pieces := d.cutValue(n.Value)
		for i, p := range pieces {
			pieces[i].text = text.NewSingleLineValueFromString(p.text, decoder()).Value(nil)
		}
		return pieces
	case *ast.CodeSpan:
		return d.cutValue(n.Value)
	case *ast.RawHTML:
		return d.cutValue(n.Value)
	case *ast.CodeBlock:
		return d.cutLines(n.Value)
	case *ast.HTMLBlock:
		return d.cutLines(n.Value)
	}
	return nil
}

var decoder = sync.OnceValue(func() text.Decoder { return text.NewDecoder() })

// isBreak reports whether n is <br>, the only way to break a line in a table's cell.
func (d *Doc) isBreak(n *ast.RawHTML) bool {
	return strings.EqualFold(strings.Trim(n.Value.Str(d.source), "< />"), "br")
}

// destination is a link's address, or empty if it may not be followed.
func (d *Doc) destination(v text.SingleLineValue) string {
	if len(v.Bytes(d.source)) > maxAddress {
		return ""
	}
	u, err := url.Parse(v.Value(d.source))
	if err != nil || u.Scheme != "mailto" && (u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		return ""
	}
	var out strings.Builder
	for _, c := range []byte(u.String()) {
		if c <= ' ' || c >= 0x7f || strings.IndexByte("\"'()<>[]\\`|", c) >= 0 {
			const hex = "0123456789ABCDEF"
			out.Write([]byte{'%', hex[c>>4], hex[c&15]})
		} else {
			out.WriteByte(c)
		}
	}
	return out.String()
}
