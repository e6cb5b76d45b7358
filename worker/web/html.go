package web

import (
	"context"
	"io"
	"net/url"
	"strings"

	readability "codeberg.org/readeck/go-readability/v2"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"swarm/worker/tool"
)

// maxArticleBytes is the size past which a page is a report, not an article: all of it is kept.
const maxArticleBytes = 2 << 20

// fromHTML gives the page's main text as Markdown, or all of it where no main text stands out.
func fromHTML(ctx context.Context, source io.Reader, size int, at *url.URL, whole bool) (page, error) {
	root, err := html.Parse(source)
	if err != nil {
		return page{}, tool.Errorf("unsupported", "the page cannot be parsed: %w", err)
	}
	p := page{Title: title(root), MainOnly: !whole && dropHidden(root)}
	if !whole && size <= maxArticleBytes && readability.CheckDocument(root) {
		if article, err := readability.FromDocument(root, at); err == nil && article.Node != nil {
			root, p.MainOnly = article.Node, true
		}
	}
	flattenHugeTables(root)
	markdown, err := newConverter().ConvertNode(root, converter.WithContext(ctx), converter.WithDomain(at.Redacted()))
	p.text = markdown
	return p, err
}

func title(root *html.Node) string {
	for n := range root.Descendants() {
		if n.DataAtom == atom.Title && n.FirstChild != nil {
			return strings.Join(strings.Fields(n.FirstChild.Data), " ")
		}
	}
	return ""
}

func newConverter() *converter.Converter {
	c := converter.NewConverter(converter.WithEscapeMode(converter.EscapeModeDisabled), converter.WithPlugins(
		base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(commonmark.WithListEndComment(false)), strikethrough.NewStrikethroughPlugin(),
		table.NewTablePlugin(
			table.WithNewlineBehavior(table.NewlineBehaviorPreserve), table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal),
			table.WithSkipEmptyRows(true), table.WithHeaderPromotion(true), table.WithPresentationTables(true),
		),
	))
	for _, tag := range []string{"img", "svg", "template"} {
		c.Register.TagType(tag, converter.TagTypeRemove, converter.PriorityEarly)
	}
	c.Register.PreRenderer(joinText, converter.PriorityEarly-1)
	// Where a table is too tangled for Markdown, its figures must still not run together.
	for _, tag := range []string{"td", "th"} {
		c.Register.RendererFor(tag, converter.TagTypeBlock, func(ctx converter.Context, w converter.Writer, n *html.Node) converter.RenderStatus {
			ctx.RenderChildNodes(ctx, w, n)
			_, _ = w.WriteString(" ")
			return converter.RenderSuccess
		}, converter.PriorityLate)
	}
	// A footnote's mark or an exponent must not become a digit of the figure beside it.
	c.Register.RendererFor("sup", converter.TagTypeInline, func(ctx converter.Context, w converter.Writer, n *html.Node) converter.RenderStatus {
		_, _ = w.WriteString("<sup>")
		ctx.RenderChildNodes(ctx, w, n)
		_, _ = w.WriteString("</sup>")
		return converter.RenderSuccess
	}, converter.PriorityStandard)
	return c
}
