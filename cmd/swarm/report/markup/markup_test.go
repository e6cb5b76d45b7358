package markup

import (
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
)

// marked takes «spans» out of a text.
func marked(text string) (source string, marks []Mark) {
	for {
		before, rest, found := strings.Cut(text, "«")
		if source += before; !found {
			return source, marks
		}
		span, after, _ := strings.Cut(rest, "»")
		marks = append(marks, Mark{len(source), len(source) + len(span), "«", "»"})
		source, text = source+span, after
	}
}

func TestMarksLandOnTheirText(t *testing.T) {
	for _, c := range []struct {
		name           string
		parse          func(string, []Mark) *Doc
		text, html, md string
	}{
		{"repeated", Markdown, "12.5 then «12.5» & 12.5", "12.5 then «12.5» &amp; 12.5", `12.5 then 12.5» \& 12.5`},
		{"table", Markdown, "| a | b |\n|---|--:|\n| x \\| y | **«$1,204»** |", `<td class="num"><strong>«$1,204»</strong></td>`, `| x \| y | **\$1,204»** |`},
		{"cell after a pipe", Markdown, "| a |\n|---|\n| x \\| «3.5» |", "<td>x | «3.5»</td>", `x \| 3.5»`},
		{"nested list", Markdown, "1. one\n   - up «4.2%»\n2. two", "<li><p>up «4.2%»</p></li>", "   - up 4.2%»\n2. two"},
		{"quote", Markdown, "> a\n> «7.25» b", "a<br>«7.25» b", "> 7.25» b"},
		{"CJK", Markdown, "营收为**「«3.5亿»」**元，增长«12%»。", "营收为<strong>「«3.5亿»」</strong>元，增长«12%»。", "增长12%»。"},
		{"escape", Markdown, `at \«$187.40» &amp; more`, "at «$187.40» &amp; more", `at \$187.40» \& more`},
		{"CRLF", Markdown, "# T\r\n\r\na\r\n«9.75»\r\n", "<h3>T</h3><p>a<br>«9.75»</p>", "a  \n9.75»"},
		{"code", Markdown, "`p = «8.5»`\n\n```\nq = «9.5»\n```", "<code>p = «8.5»</code></p><pre><code>q = «9.5»\n</code>", "p = 8.5»"},
		{"split by emphasis", Markdown, "**«1.2** billion»", "<strong>«1.2»</strong>« billion»", "**1.2** billion»"},
		{"link", Markdown, "[at «5.5»](https://example.com/a)", `>at «5.5»</a>`, "[at 5.5»](https://example.com/a)"},
		{"raw HTML", Markdown, "<div>\n«6.5»\n</div>", "&lt;div&gt;\n«6.5»", "```\n<div>\n6.5"},
		{"JSON", JSON, `{"why":"a\n\u00e9 *«4.5%»*","rows":[{"p":«-1.5»}],"no":[]}`, "<strong>why:</strong> a é *«4.5%»*", "**p:** -1.5»"},
		{"plain", Plain, "# <b> «2.5»", "<pre><code># &lt;b&gt; «2.5»</code></pre>", "```\n# <b> 2.5\n```"},
		{"too many cells", Markdown, strings.Repeat("|a", 500) + "\n" + strings.Repeat("|-", 500) + strings.Repeat("\na", 500) + "«2.5»", "a«2.5»</code>", "a2.5\n```"},
		{"too deep", Markdown, strings.Repeat(">", 50) + " «2.5»", "&gt; «2.5»</code>", "> 2.5"},
	} {
		doc := c.parse(marked(c.text))
		if got := string(doc.HTML()); !strings.Contains(got, c.html) {
			t.Errorf("%s: HTML lacks %q:\n%s", c.name, c.html, got)
		}
		if got := doc.Markdown(); !strings.Contains(got, c.md) {
			t.Errorf("%s: Markdown lacks %q:\n%s", c.name, c.md, got)
		}
	}
}

func FuzzInert(f *testing.F) {
	for _, seed := range []string{
		"<script>alert(1)</script>", "a <img src=x onerror=alert(1)> b", "![x](https://example.com/p.png)", "![x][r]\n\n[r]: //example.com/p.png",
		"[a](javascript:alert(1))", "[a](JaVa&#83;cript:x)", "<javascript:alert(1)>", "[a](data:text/html,x)", "[a](/api/runs)",
		`\![a](https://example.com)`, "[a](<https://example.com/\"x> \"t\")", "```\nnever closed", "&lt;b&gt;", "- ```\n  <b>\n  ```",
		"| a |\n|---|\n| `x\\|<b>` |", `{"<b>":"![x](https://example.com/p.png)"}`, "`a``<b>`", "``\r`\n<b>",
	} {
		f.Add(seed, 2, 5)
	}
	tags := regexp.MustCompile(`</?(p|h[3-6]|em|strong|blockquote|ul|ol( start="\d+")?|li|table|thead|tr|t[hd]( class="num")?|div( class="scroll")?|pre|code|br|hr|a( href="(https?://|mailto:)[^"<>]*" rel="[a-z ]+" target="_blank")?)>`)
	reader := parser.New(parser.WithExtensions(extension.NewTableParser()))
	f.Fuzz(func(t *testing.T, source string, start, end int) {
		for _, parse := range []func(string, []Mark) *Doc{Markdown, JSON} {
			doc := parse(source, []Mark{{start, end, "«", "»"}})
			if rest := tags.ReplaceAllString(string(doc.HTML()), ""); strings.ContainsAny(rest, "<>") {
				t.Errorf("HTML has a tag that is not ours: %s", doc.HTML())
			}
			out := []byte(doc.Markdown() + "\n\n# next\n")
			root := reader.Parse(out)
			if _, ok := root.LastChild().(*ast.Heading); !ok {
				t.Errorf("the text swallows what follows it:\n%s", out)
			}
			_ = ast.Walk(root, func(n ast.Node, _ bool) (ast.WalkStatus, error) {
				switch n := n.(type) {
				case *ast.RawHTML, *ast.HTMLBlock, *ast.Image, *ast.AutoLink, *ast.LinkReferenceDefinition:
					t.Errorf("Markdown has a %s:\n%s", n.Kind(), out)
				case *ast.Link:
					if to := n.Destination.Value(out); !strings.HasPrefix(to, "http") && !strings.HasPrefix(to, "mailto:") {
						t.Errorf("Markdown links to %q", to)
					}
				}
				return ast.WalkContinue, nil
			})
		}
	})
}
