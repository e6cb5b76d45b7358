package markup

import (
	"fmt"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	tables "github.com/yuin/goldmark/v2/extension/ast"

	"swarm/cmd/swarm/text"
)

// Markdown writes the text anew from its tree, so that no reader's parser finds
// in it what ours did not. A mark's Close follows it, except in a block of code.
// Headings move down as in HTML.
func (d *Doc) Markdown() string { return d.blocks(d.root, "\n\n") }

// Escape makes s mean itself in Markdown, on one line.
func Escape(s string) string {
	var out strings.Builder
	for _, r := range text.Safe(s) {
		if r == '\n' || r == '\t' {
			r = ' '
		} else if strings.ContainsRune("\\`*_[]<>|&~#$", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

func (d *Doc) blocks(n ast.Node, gap string) string {
	var parts []string
	for child := range n.Children() {
		if part := d.block(child); part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, gap)
}

func (d *Doc) block(n ast.Node) string {
	switch n := n.(type) {
	case *ast.Paragraph:
		lines := strings.Split(d.inlines(n, "\n"), "\n")
		for i, line := range lines {
			lines[i] = opensNoBlock(strings.TrimSpace(line))
		}
		return strings.Join(lines, "  \n")
	case *ast.Heading:
		return strings.Repeat("#", min(n.Level+2, 6)) + " " + d.inlines(n, " ")
	case *ast.ThematicBreak:
		return "___"
	case *ast.CodeBlock, *ast.HTMLBlock:
		return d.fenced(n)
	case *ast.Blockquote:
		return indent(d.blocks(n, "\n\n"), "> ", "> ")
	case *ast.List:
		return d.list(n)
	case *tables.Table:
		return d.table(n)
	}
	return ""
}

// opensNoBlock escapes what would make a line of a paragraph a list item or an underline.
func opensNoBlock(line string) string {
	rest := strings.TrimLeft(line, "0123456789")
	word, _, _ := strings.Cut(rest, " ")
	if rest != line && (word == "." || word == ")") || rest == line && word != "" && strings.Trim(word, "-+=:") == "" {
		return line[:len(line)-len(rest)] + `\` + rest
	}
	return line
}

func indent(block, first, rest string) string {
	return first + strings.ReplaceAll(block, "\n", "\n"+rest)
}

// fenced gives a block of code. One with a tag or a link in it becomes a
// paragraph: parsers differ on where a fence inside a list begins and ends.
func (d *Doc) fenced(n ast.Node) string {
	var code strings.Builder
	for _, p := range d.pieces(n) {
		code.WriteString(text.Safe(p.text))
	}
	content := strings.TrimRight(code.String(), "\n")
	if _, top := n.Parent().(*ast.Document); !top && strings.ContainsAny(content, "<]") || !top && strings.Contains(content, "```") {
		var lines []string
		for line := range strings.Lines(content) {
			lines = append(lines, opensNoBlock(strings.TrimSpace(Escape(line))))
		}
		return strings.Join(lines, "  \n")
	}
	longest := 2
	for run := range strings.FieldsFuncSeq(content, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "\n" + content + "\n" + fence
}

func (d *Doc) list(n *ast.List) string {
	var items []string
	for item := range n.Children() {
		marker := string(n.Marker) + " "
		if n.IsOrdered() {
			marker = fmt.Sprintf("%d%c ", n.Start+len(items), n.Marker)
		}
		items = append(items, indent(d.blocks(item, "\n\n"), marker, strings.Repeat(" ", len(marker))))
	}
	return strings.Join(items, "\n")
}

func (d *Doc) table(n ast.Node) string {
	var rows []string
	for part := range n.Children() {
		if _, ok := part.(*tables.TableBody); ok {
			rows = append(rows, d.table(part))
			continue
		}
		row, rule := "|", "|"
		for cell := range part.Children() {
			row += " " + d.inlines(cell, " ") + " |"
			if cell.(*tables.TableCell).Alignment == tables.AlignRight {
				rule += " --: |"
			} else {
				rule += " --- |"
			}
		}
		rows = append(rows, row)
		if _, ok := part.(*tables.TableHeader); ok {
			rows = append(rows, rule)
		}
	}
	return strings.Join(rows, "\n")
}

func (d *Doc) inlines(n ast.Node, lineBreak string) string {
	var out strings.Builder
	for child := range n.Children() {
		part := d.inline(child, lineBreak)
		if strings.HasPrefix(part, "[") && strings.HasSuffix(out.String(), "!") {
			out.WriteByte(' ') // or the link would be an image
		}
		out.WriteString(part)
	}
	return out.String()
}

func (d *Doc) inline(n ast.Node, lineBreak string) string {
	switch n := n.(type) {
	case *ast.Text:
		if n.HardLineBreak() || n.SoftLineBreak() {
			return d.escaped(n) + lineBreak
		}
	case *ast.RawHTML:
		if d.isBreak(n) {
			return lineBreak
		}
	case *ast.CodeSpan:
		code := text.Safe(n.Value.Value(d.source))
		marked := strings.TrimSpace(code) == "" || len(d.pieces(n)) > 1
		if !marked && !strings.ContainsAny(code, "`<]|\\\n") {
			return "`" + code + "`"
		}
	case *ast.Emphasis:
		return "*" + d.inlines(n, lineBreak) + "*"
	case *ast.Strong:
		return "**" + d.inlines(n, lineBreak) + "**"
	case *ast.Image:
		return `\[image: ` + d.inlines(n, " ") + `\]`
	case *ast.Link:
		return linked(d.inlines(n, " "), d.destination(n.Destination))
	case *ast.AutoLink:
		return linked(Escape(n.Label.Value(d.source)), d.destination(n.Destination))
	}
	return d.escaped(n)
}

func linked(label, to string) string {
	if to == "" {
		return label
	}
	return "[" + label + "](" + to + ")"
}

func (d *Doc) escaped(n ast.Node) string {
	var out strings.Builder
	for _, p := range d.pieces(n) {
		out.WriteString(Escape(p.text))
		if p.last {
			out.WriteString(p.mark.Close)
		}
	}
	return out.String()
}
