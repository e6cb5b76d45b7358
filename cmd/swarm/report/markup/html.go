package markup

import (
	"fmt"
	"html"
	"html/template"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	tables "github.com/yuin/goldmark/v2/extension/ast"
)

// HTML renders the text. Only the elements named here can appear in it.
// Headings move down by two levels, below those of the page.
func (d *Doc) HTML() template.HTML {
	w := &htmlWriter{Doc: d}
	w.node(d.root)
	return template.HTML(w.String())
}

type htmlWriter struct {
	*Doc
	strings.Builder
}

func (w *htmlWriter) node(n ast.Node) {
	switch n := n.(type) {
	case *ast.Text:
		w.leaf(n, "", "")
		if n.HardLineBreak() || n.SoftLineBreak() {
			w.WriteString("<br>") // models mean their line breaks
		}
	case *ast.RawHTML:
		if w.isBreak(n) {
			w.WriteString("<br>")
		} else {
			w.leaf(n, "", "")
		}
	case *ast.CodeSpan:
		w.leaf(n, "<code>", "</code>")
	case *ast.CodeBlock, *ast.HTMLBlock:
		w.leaf(n, "<pre><code>", "</code></pre>\n")
	case *ast.Link:
		w.link(w.destination(n.Destination), func() { w.children(n) })
	case *ast.AutoLink:
		w.link(w.destination(n.Destination), func() { w.WriteString(html.EscapeString(n.Label.Value(w.source))) })
	case *ast.Image:
		w.WriteString("[image: ")
		w.children(n)
		w.WriteString("]")
	case *ast.ThematicBreak:
		w.WriteString("<hr>\n")
	case *tables.Table:
		w.WriteString(`<div class="scroll">`)
		w.element(n, "table", "")
		w.WriteString("</div>\n")
	case *tables.TableHeader:
		w.WriteString("<thead>")
		w.element(n, "tr", "")
		w.WriteString("</thead>")
	default:
		tag, attributes := tagOf(n)
		w.element(n, tag, attributes)
	}
}

// tagOf is empty for a node that only holds others.
func tagOf(n ast.Node) (tag, attributes string) {
	switch n := n.(type) {
	case *ast.Paragraph:
		return "p", ""
	case *ast.Heading:
		return fmt.Sprintf("h%d", min(n.Level+2, 6)), ""
	case *ast.Emphasis:
		return "em", ""
	case *ast.Strong:
		return "strong", ""
	case *ast.Blockquote:
		return "blockquote", ""
	case *ast.List:
		if n.IsOrdered() {
			return "ol", fmt.Sprintf(` start="%d"`, n.Start)
		}
		return "ul", ""
	case *ast.ListItem:
		return "li", ""
	case *tables.TableRow:
		return "tr", ""
	case *tables.TableCell:
		if n.Alignment == tables.AlignRight {
			attributes = ` class="num"`
		}
		if _, heads := n.Parent().(*tables.TableHeader); heads {
			return "th", attributes
		}
		return "td", attributes
	}
	return "", ""
}

func (w *htmlWriter) element(n ast.Node, tag, attributes string) {
	if tag == "" {
		w.children(n)
		return
	}
	fmt.Fprintf(w, "<%s%s>", tag, attributes)
	w.children(n)
	fmt.Fprintf(w, "</%s>", tag)
}

func (w *htmlWriter) children(n ast.Node) {
	for child := range n.Children() {
		w.node(child)
	}
}

func (w *htmlWriter) link(to string, label func()) {
	if to == "" {
		label()
		return
	}
	fmt.Fprintf(w, `<a href="%s" rel="noopener noreferrer nofollow" target="_blank">`, html.EscapeString(to))
	label()
	w.WriteString("</a>")
}

func (w *htmlWriter) leaf(n ast.Node, before, after string) {
	w.WriteString(before)
	for _, p := range w.pieces(n) {
		if p.mark == nil {
			w.WriteString(html.EscapeString(p.text))
		} else {
			w.WriteString(p.mark.Open + html.EscapeString(p.text) + p.mark.Close)
		}
	}
	w.WriteString(after)
}
