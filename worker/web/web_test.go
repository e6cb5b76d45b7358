package web

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"swarm/events"
	"swarm/swarm/config"
	"swarm/worker/remote"
	"swarm/worker/tool"
)

// host shares nothing: every call fetches.
type host struct{ tool.Host }

func (host) Shared(ctx context.Context, _ string, fetch func(context.Context) ([]byte, error)) ([]byte, error) {
	return fetch(ctx)
}

// call returns what the model would be shown.
func call(t *testing.T, target *tool.Tool, arguments tool.Fields) string {
	value, err := target.Call(t.Context(), &tool.Env{Host: host{}}, string(events.Encode(arguments)))
	if err != nil {
		return tool.ErrorText(err)
	}
	return string(events.Encode(value))
}

func contains(t *testing.T, text string, pieces ...string) {
	t.Helper()
	for _, piece := range pieces {
		if wanted, unwanted := strings.CutPrefix(piece, "NOT "); strings.Contains(text, wanted) == unwanted {
			t.Errorf("want %q in: %.1500s", piece, text)
		}
	}
}

// fakeNet resolves names from a table, and takes every connection to the test's own server.
type fakeNet struct {
	server *httptest.Server
	mu     sync.Mutex
	dialed []string
}

func newFakeNet(t *testing.T, serve http.HandlerFunc) *fakeNet {
	n := &fakeNet{server: httptest.NewServer(serve)}
	t.Cleanup(n.server.Close)
	return n
}

func (n *fakeNet) guard() *guard {
	return &guard{
		lookup: func(_ context.Context, _, host string) (addrs []netip.Addr, err error) {
			names := map[string]string{"news.test": "203.0.113.7", "wiki.test": "10.1.2.3", "mixed.test": "127.0.0.1 203.0.113.8"}
			if known, ok := names[host]; ok {
				host = known
			}
			for text := range strings.FieldsSeq(host) {
				addrs = append(addrs, netip.MustParseAddr(text))
			}
			return addrs, nil
		},
		dial: func(ctx context.Context, network, address string) (net.Conn, error) {
			n.mu.Lock()
			n.dialed = append(n.dialed, address)
			n.mu.Unlock()
			return (&net.Dialer{}).DialContext(ctx, network, n.server.Listener.Addr().String())
		},
	}
}

func serveText(w http.ResponseWriter, r *http.Request) {
	if to := r.URL.Query().Get("to"); to != "" {
		http.Redirect(w, r, to, http.StatusFound)
		return
	}
	fmt.Fprint(w, "the text")
}

func TestOnlyPublicAddressesAreDialed(t *testing.T) {
	for _, host := range []string{
		"127.0.0.1", "127.9.9.9", "0.0.0.0", "10.0.0.1", "172.16.0.1", "192.168.1.1", "169.254.0.9", "100.64.0.1", "224.0.0.1", "255.255.255.255", "wiki.test",
		"[::1]", "[::]", "[fe80::1%25eth0]", "[fd00::1]", "[::ffff:127.0.0.1]", "[::127.0.0.1]", "[64:ff9b::10.0.0.1]", "[2002:7f00:1::]",
	} {
		n := newFakeNet(t, serveText)
		read := readURL(config.Web{}, n.guard())
		contains(t, call(t, read, tool.Fields{"url": "http://" + host + "/"}), `"error_type":"denied"`, "web.allow")
		contains(t, call(t, read, tool.Fields{"url": "http://news.test/?to=" + url.QueryEscape("http://"+host+"/")}), `"error_type":"denied"`)
		contains(t, call(t, read, tool.Fields{"url": "http://mixed.test/"}), "the text")
		if want := []string{"203.0.113.7:80", "203.0.113.8:80"}; !slices.Equal(n.dialed, want) {
			t.Errorf("%s: dialed %v", host, n.dialed)
		}
	}
}

func TestAllowOpensOnlyWhatItNames(t *testing.T) {
	for _, entry := range []string{"Wiki.test", "wiki.test:8080", "10.1.2.3", "10.1.0.0/16"} {
		read := readURL(config.Web{Allow: []string{entry}}, newFakeNet(t, serveText).guard())
		contains(t, call(t, read, tool.Fields{"url": "http://wiki.test:8080/"}), "the text")
		contains(t, call(t, read, tool.Fields{"url": "http://wiki.test:8080/?to=http://10.2.0.1/"}), "denied")
	}
	n := newFakeNet(t, serveText)
	contains(t, call(t, readURL(config.Web{Allow: []string{"wiki.test:8080"}}, n.guard()), tool.Fields{"url": "http://wiki.test:81/"}), "denied")
	contains(t, fmt.Sprint(readURL(config.Web{Allow: []string{"http://wiki.test"}}, n.guard()).Check()), "is no host")
}

var article = `<html><head><title>Q2  results</title><script>track()</script></head><body><nav><a href="/">Home menu</a></nav><article><h2>Sales</h2>` +
	strings.Repeat("<p>Sales rose in the quarter, as the firm had said they would, and costs fell by a little more than the analysts who follow it had expected, in every region.</p>", 8) +
	`<p>See <a href="/more">more</a> on R&amp;D_costs. <img src="data:image/png;base64,AAAA"></p>
<table><tr><th>Item</th><th>2024</th></tr><tr><td>Revenue</td><td><p>1,234.5</p></td></tr></table></article></body></html>`

func TestReadURL(t *testing.T) {
	var bomb bytes.Buffer
	zipper, _ := gzip.NewWriterLevel(&bomb, gzip.BestSpeed)
	_, _ = zipper.Write(make([]byte, maxBodyBytes+1))
	_ = zipper.Close()
	pages := map[string][2]string{
		"/article": {"text/html", article},
		"/short":   {"text/html", "<p>Close: <b>187.44</b></p>"},
		"/tangled": {"text/html", "<table><tr><td>11</td><td>22</td><td><table><tr><td>33</td><td>44</td></tr></table></td></tr></table>"},
		"/spans":   {"text/html", "<table><tr><td>11</td></tr><tr><td colspan=99999 rowspan=99999>22</td><td>33</td></tr></table>"},
		"/filing":  {"text/html", `<div style="display: none">tags</div><p>Report</p>`},
		"/marks":   {"text/html", "<p>Margin 12.5<sup>3</sup>, price <s>99</s> 79</p>"},
		"/gbk":     {"text/html", "<meta charset=gbk><p>\xc3\xa9\xcc\xa8</p>"},
		"/pieces":  {"text/html", "<p>1<!-- br -->2<img src=a> and<script>x</script> 3<br>4</p><ul><li>a</ul><ul><li>b</ul>"},
		"/late":    {"text/html", "<style>" + strings.Repeat(" ", 2000) + "</style><p>−5 €</p>"},
		"/latin":   {"text/html", "<p>\xa35 caf\xe9s</p>"},
		"/header":  {"text/html; charset=latin1", strings.Repeat(" ", 2000) + "<p>\xa35</p>"},
		"/utf16":   {"text/html", "\xff\xfe5\x00\xac\x20"},
		"/json":    {"application/json", strings.Repeat(" ", 2000) + `["茅台"]`},
		"/app":     {"text/html", "<div id=root></div><script>start()</script>"},
		"/image":   {"image/png", "\x89PNG\x00\x00"},
		"/bomb":    {"text/plain", bomb.String()},
	}
	read := readURL(config.Web{}, newFakeNet(t, func(w http.ResponseWriter, r *http.Request) {
		page, ok := pages[r.URL.Path]
		if !ok {
			http.NotFound(w, r)
			return
		}
		if w.Header().Set("Content-Type", page[0]); r.URL.Path == "/bomb" {
			w.Header().Set("Content-Encoding", "gzip")
		}
		_, _ = io.WriteString(w, page[1])
	}).guard())
	for path, want := range map[string][]string{
		"/article": {`"title":"Q2 results"`, "## Sales", "[more](http://news.test/more) on R&D_costs", "| Revenue | 1,234.5 |", "whole_page", "NOT Home menu", "NOT track()", "NOT AAAA"},
		"/short":   {"Close: **187.44**", "NOT whole_page"},
		"/marks":   {"12.5<sup>3</sup>", "~~99~~ 79"},
		"/spans":   {"22 33", `"complete":true`},
		"/filing":  {`"content":"Report"`, "whole_page"},
		"/tangled": {"11", "NOT 1122", "NOT 2233", "NOT 3344"},
		"/gbk":     {"茅台"}, "/json": {"茅台"}, "/app": {"JavaScript"}, "/image": {"unsupported", "image/png"},
		"/pieces": {`12 and 3  \n4`, "NOT THE END"},
		"/late":   {"−5 €"}, "/latin": {"£5 cafés"}, "/header": {"£5"}, "/utf16": {`"content":"5€"`},
		"/bomb": {"too_large", "32 MB"}, "/gone": {"http_error", "404"},
	} {
		contains(t, call(t, read, tool.Fields{"url": "http://news.test" + path}), want...)
	}
	contains(t, call(t, read, tool.Fields{"url": "http://news.test/article", "whole_page": true}), "Home menu", "NOT track()")
	for _, address := range []string{"file:///notes.txt", "news.test/article", "http://", ""} {
		contains(t, call(t, read, tool.Fields{"url": address}), "bad_arguments")
	}
}

func FuzzFromHTML(f *testing.F) {
	f.Add(article, false)
	f.Add(`<table><tr><th colspan=2 rowspan=3>a<tr hidden><td><ol start=9><li><a href="../x">b</a></table><pre>c</pre>`, true)
	f.Fuzz(func(t *testing.T, source string, whole bool) {
		if p, err := fromHTML(t.Context(), strings.NewReader(source), len(source), &url.URL{Scheme: "http", Host: "news.test"}, whole); err == nil && len(p.text) > 20*maxCells {
			t.Fatalf("%d bytes gave %d", len(source), len(p.text))
		}
	})
}

func TestStalledBodyIsATimeout(t *testing.T) {
	n := newFakeNet(t, func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	_, err := get(t.Context(), &http.Client{Timeout: 100 * time.Millisecond}, n.server.URL, http.Header{})
	contains(t, tool.ErrorText(err), `"error_type":"timeout"`)
}

func TestSearch(t *testing.T) {
	t.Setenv("TEST_SEARCH_KEY", "search-secret")
	busy, later := 2, 0
	server := newFakeNet(t, func(w http.ResponseWriter, r *http.Request) {
		switch query := r.URL.Query(); {
		case query.Get("q") == "down":
			fmt.Fprint(w, `{"results":[],"unresponsive_engines":[["google","timeout"]]}`)
		case query.Get("q") == "later":
			later++
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusTooManyRequests)
		case len(query.Get("q")) > 400:
			w.WriteHeader(http.StatusUnprocessableEntity)
		case query.Get("q") == "nothing" && query.Get("spellcheck") == "false":
			fmt.Fprint(w, `{"type":"search"}`)
		case query.Get("q") != "AT&T #1=x":
			fmt.Fprint(w, "<html>")
		case r.URL.Path == "/search" && query.Get("format") == "json":
			fmt.Fprint(w, `{"results":[{"title":"One","url":"https://a.test","content":"First","publishedDate":null}]}`)
		case r.Header.Get("X-Subscription-Token") != "search-secret":
			w.WriteHeader(http.StatusForbidden)
		case busy > 0:
			busy--
			w.WriteHeader(http.StatusTooManyRequests)
		default:
			fmt.Fprint(w, `{"type":"search","web":{"results":[{"title":"AT&amp;T","url":"https://b.test","description":"Second","page_age":"2024-06-28"}]}}`)
		}
	}).server
	with := func(provider, path, key string) *tool.Tool {
		return search(&config.Config{Web: config.Web{Search: config.Search{Provider: provider, URL: server.URL + path, KeyEnv: key}}}, time.Millisecond)
	}
	query := tool.Fields{"query": "AT&T #1=x"}
	contains(t, call(t, with(config.SearXNG, "/", ""), query), `[{"title":"One","url":"https://a.test","excerpt":"First"}]`, `"complete":true`)
	contains(t, call(t, with(config.Brave, "", "TEST_SEARCH_KEY"), query), `"title":"AT&T"`, `"excerpt":"Second","date":"2024-06-28"`)
	contains(t, call(t, with(config.SearXNG, "/locked", ""), query), "403", "search.formats")
	contains(t, call(t, with(config.SearXNG, "", ""), tool.Fields{"query": "down"}), `"status":"error"`, "google")
	contains(t, call(t, with(config.SearXNG, "", ""), tool.Fields{"query": "html"}), "not a list of results")
	contains(t, call(t, with(config.Brave, "", "TEST_SEARCH_KEY"), tool.Fields{"query": "nothing"}), `"results":[]`)
	contains(t, call(t, with(config.Brave, "", "TEST_SEARCH_KEY"), tool.Fields{"query": strings.Repeat("x", 401)}), "400 characters", "TEST_SEARCH_KEY")
	contains(t, fmt.Sprint(call(t, with(config.SearXNG, "", ""), tool.Fields{"query": "later"}), later), `429 Too Many Requests"}1`)
	contains(t, fmt.Sprint(with(config.Brave, "", "TEST_UNSET_KEY").Check()), "TEST_UNSET_KEY")
	contains(t, fmt.Sprint(with("", "", "").Check()), "swarm.yaml")
}

func TestUndeclaredUTF8IsReadWhereverItStarts(t *testing.T) {
	for start := 1000; start < 1030; start++ {
		for _, text := range []string{"é", "€", "😀", strings.Repeat("茅台", 20)} {
			p, err := toPage(t.Context(), &remote.Reply{URL: &url.URL{}, ContentType: "text/html", Body: []byte(strings.Repeat(" ", start) + text)}, false)
			if err != nil || string(p.text) != text {
				t.Errorf("%s at byte %d gave %q, %v", text, start, p.text, err)
			}
		}
	}
}
