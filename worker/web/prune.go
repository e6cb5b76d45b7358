package web

import (
	"slices"
	"strconv"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxCells bounds the tables of one page. Markdown spells out every cell that
// a span or a short row implies, so a few bytes of HTML can ask for billions.
const maxCells = 2_000_000

func attribute(n *html.Node, name string) (string, bool) {
	if i := slices.IndexFunc(n.Attr, func(a html.Attribute) bool { return a.Key == name }); i >= 0 {
		return n.Attr[i].Val, true
	}
	return "", false
}

// dropHidden removes what a browser would not show, such as the XBRL that opens a filing, and reports whether there was any.
func dropHidden(root *html.Node) bool {
	var hidden []*html.Node
	for n := range root.Descendants() {
		style, _ := attribute(n, "style")
		_, marked := attribute(n, "hidden")
		// Some pages hide their whole body until a script has run.
		if n.DataAtom != atom.Body && n.DataAtom != atom.Html && (marked || strings.Contains(strings.ReplaceAll(style, " ", ""), "display:none")) {
			hidden = append(hidden, n)
		}
	}
	for _, n := range hidden {
		n.Parent.RemoveChild(n)
	}
	return len(hidden) > 0
}

// joinText makes one node of text that only comments, pictures and the like divide.
// The converter would add piece to piece, in time that grows with the square of their number.
func joinText(ctx converter.Context, root *html.Node) {
	for n := range root.Descendants() {
		if n.Type != html.TextNode {
			continue
		}
		pieces := []string{n.Data}
		for next := n.NextSibling; next != nil; next = n.NextSibling {
			if next.Type == html.TextNode {
				pieces = append(pieces, next.Data)
			} else if kind, _ := ctx.GetTagType(next.Data); next.Type != html.CommentNode && kind != converter.TagTypeRemove {
				break
			}
			n.Parent.RemoveChild(next)
		}
		n.Data = strings.Join(pieces, "")
	}
}

// flattenHugeTables turns the tables past maxCells into plain blocks.
func flattenHugeTables(root *html.Node) {
	left := float64(maxCells)
	for n := range root.Descendants() {
		if n.DataAtom != atom.Table {
			continue
		}
		if cells := cellsOf(n); cells <= left {
			left -= cells
		} else {
			n.Data, n.DataAtom = "div", atom.Div
		}
	}
}

// cellsOf is an upper bound on a table's size with its spans filled in.
func cellsOf(table *html.Node) float64 {
	span := func(n *html.Node, name string) float64 {
		text, _ := attribute(n, name)
		count, _ := strconv.Atoi(strings.TrimSpace(text))
		return float64(max(count, 1))
	}
	var rows, width, widest, tallest, carried float64
	for n := range table.Descendants() {
		switch n.DataAtom {
		case atom.Tr:
			rows, width = rows+1, 0
		case atom.Td, atom.Th:
			across, down := span(n, "colspan"), span(n, "rowspan")
			width += across
			if widest, tallest = max(widest, width), max(tallest, down); down > 1 {
				carried += across
			}
		}
	}
	return (rows + tallest) * (widest + carried)
}
