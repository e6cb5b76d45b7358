package web

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/html/charset"

	"swarm/events"
	"swarm/swarm/config"
	"swarm/worker/document"
	"swarm/worker/files"
	"swarm/worker/remote"
	"swarm/worker/tool"
)

const maxURL = 8000

type reader struct {
	client    *http.Client
	userAgent string
}

// ReadURL is read_url.
func ReadURL(c *config.Config) *tool.Tool {
	return readURL(c.Web, &guard{lookup: net.DefaultResolver.LookupNetIP, dial: (&net.Dialer{Timeout: connectTimeout}).DialContext})
}

func readURL(c config.Web, g *guard) *tool.Tool {
	// There is no proxy: it would make the connections that the guard is to check.
	transport := &http.Transport{DialContext: g.connect, ForceAttemptHTTP2: true, IdleConnTimeout: time.Minute}
	r := reader{&http.Client{Transport: transport, Timeout: fetchTimeout}, cmp.Or(c.UserAgent, defaultUserAgent)}
	t := tool.New("read_url", "Read a web page as Markdown, or a PDF or text file on the web.", tool.Source|tool.Live, r.read)
	err := g.allow(c.Allow)
	t.Timeout, t.Check = 2*time.Minute, func() error { return err }
	return t
}

type readInput struct {
	URL   string `json:"url"`
	Whole bool   `json:"whole_page,omitzero" jsonschema:"Keep menus, side tables and all else around the main text."`
	tool.Offset
}

// page is what a URL holds, as text.
type page struct {
	URL      string `json:"url"`
	Title    string `json:"title,omitzero"`
	MainOnly bool   `json:"main_only,omitzero"`

	text []byte
}

func (r reader) read(ctx context.Context, env *tool.Env, in readInput) (any, error) {
	if len(in.URL) > maxURL {
		return nil, tool.Errorf("bad_arguments", "url is longer than the limit of %d bytes", maxURL)
	}
	u, err := parseURL(strings.TrimSpace(in.URL))
	if err != nil {
		return nil, tool.Errorf("bad_arguments", "url: %w", err)
	}
	// The run keeps a line of JSON and then the bare text, which each later page can read without decoding it.
	kept, err := env.Shared(ctx, fmt.Sprint("read_url ", in.Whole, " ", u), func(ctx context.Context) ([]byte, error) {
		got, err := get(ctx, r.client, u.String(), http.Header{"User-Agent": {r.userAgent}, "Accept": {"text/html,*/*;q=0.8"}})
		if err != nil {
			return nil, err
		}
		p, err := toPage(ctx, got, in.Whole)
		return slices.Concat(events.Encode(p), []byte{'\n'}, p.text), err
	})
	var p page
	head, text, _ := bytes.Cut(kept, []byte{'\n'})
	if err := cmp.Or(err, events.Decode(head, &p)); err != nil {
		return nil, err
	}
	fields := tool.Fields{"url": clip(p.URL, 500)}
	if p.Title != "" {
		fields["title"] = clip(p.Title, 200)
	}
	if p.MainOnly {
		fields["note"] = "This is the main text only. Set whole_page for the rest."
	}
	return tool.PageText(fields, bytes.NewReader(text), in.Offset.Offset, tool.Room)
}

func toPage(ctx context.Context, got *remote.Reply, whole bool) (p page, err error) {
	kind, params, _ := mime.ParseMediaType(cmp.Or(got.ContentType, http.DetectContentType(got.Body)))
	isHTML := kind == "text/html" || kind == "application/xhtml+xml"
	var text io.Reader = bytes.NewReader(got.Body)
	switch {
	case len(got.Body) == 0:
	case files.IsPDF(got.Body):
		var content []byte
		content, err = document.PDFText(ctx, got.Body)
		text, isHTML = bytes.NewReader(content), false
	case isHTML || params["charset"] != "":
		// The library looks at 1,024 bytes. The é has it take plain ASCII there for UTF-8, and not Windows-1252.
		encoding, _, _ := charset.DetermineEncoding(fmt.Appendf(nil, "%.1020sé ", got.Body), got.ContentType)
		text = encoding.NewDecoder().Reader(text)
	}
	if err != nil {
		return p, err
	}
	if text, err = files.Text(text); err != nil {
		return p, fmt.Errorf("the answer is %.100s: %w", kind, err)
	}
	if isHTML {
		p, err = fromHTML(ctx, text, len(got.Body), got.URL, whole)
	} else {
		p.text, err = io.ReadAll(text)
	}
	if p.URL = got.URL.Redacted(); err == nil && len(bytes.TrimSpace(p.text)) == 0 {
		err = tool.Errorf("empty", "the page shows no text; it may need JavaScript, which is not run. whole_page includes hidden text")
	}
	return p, err
}
