package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/html"

	"swarm/events"
	"swarm/swarm/config"
	"swarm/swarm/sleep"
	"swarm/worker/remote"
	"swarm/worker/tool"
)

const (
	braveURL = "https://api.search.brave.com/res/v1/web/search"
	braveKey = "BRAVE_API_KEY"

	maxQuery = 1000
	// searchTries covers a plan of one query a second that several agents share.
	searchTries = 6
	// maxSearchWait is the longest Retry-After that is sat out; all the waits fit in the tool's minute.
	maxSearchWait = 10 * time.Second
)

type searcher struct {
	config *config.Config
	client *http.Client
	pause  time.Duration // after the first 429; it grows with each
}

// Search is web_search. Its endpoint is the user's own choice, so it may be a private address.
func Search(c *config.Config) *tool.Tool { return search(c, time.Second) }

func search(c *config.Config, pause time.Duration) *tool.Tool {
	s := searcher{c, &http.Client{Timeout: fetchTimeout, CheckRedirect: remote.SameOrigin}, pause}
	t := tool.New("web_search", "Search the web. Each result has a title, a URL and an excerpt.", tool.Source|tool.Live, s.search)
	t.Check = func() error {
		_, _, err := s.request("")
		return err
	}
	return t
}

// SearchKey names the variable that holds the search endpoint's key, if it has one.
func SearchKey(c *config.Config) string {
	if c.Web.Search.Provider != config.Brave {
		return ""
	}
	return cmp.Or(c.Web.Search.KeyEnv, braveKey)
}

func (s searcher) request(query string) (string, http.Header, error) {
	web := s.config.Web
	header := http.Header{"Accept": {"application/json"}, "User-Agent": {cmp.Or(web.UserAgent, defaultUserAgent)}}
	values := url.Values{"q": {query}}
	endpoint := web.Search.URL
	switch web.Search.Provider {
	case config.SearXNG:
		endpoint = strings.TrimSuffix(strings.TrimSuffix(endpoint, "/"), "/search") + "/search"
		values.Set("format", "json")
	case config.Brave:
		key := s.config.Getenv(SearchKey(s.config))
		if key == "" {
			return "", nil, fmt.Errorf("it needs %s, in the environment or in .env", SearchKey(s.config))
		}
		endpoint = cmp.Or(endpoint, braveURL)
		header.Set("X-Subscription-Token", key)
		values.Set("text_decorations", "false")
		values.Set("spellcheck", "false") // or it searches for the word that a ticker resembles
	default:
		return "", nil, errors.New("it needs an endpoint in swarm.yaml: web: {search: {provider: searxng, url: URL}} or web: {search: {provider: brave}}")
	}
	u, err := parseURL(endpoint)
	if err != nil {
		return "", nil, fmt.Errorf("web.search.url in swarm.yaml: %w", err)
	}
	u.RawQuery = strings.TrimPrefix(u.RawQuery+"&"+values.Encode(), "&")
	return u.String(), header, nil
}

type searchInput struct {
	Query string `json:"query"`
	tool.Offset
}

type hit struct {
	Title   string `json:"title"`
	URL     string `json:"url"`
	Excerpt string `json:"excerpt"`
	Date    string `json:"date,omitzero"`
}

func (s searcher) search(ctx context.Context, env *tool.Env, in searchInput) (any, error) {
	query := strings.TrimSpace(in.Query)
	if query == "" || len(query) > maxQuery {
		return nil, tool.Errorf("bad_arguments", "query must be from 1 to %d bytes", maxQuery)
	}
	kept, err := env.Shared(ctx, "web_search "+query, func(ctx context.Context) ([]byte, error) {
		hits, err := s.fetch(ctx, query)
		return events.Encode(hits), err
	})
	var hits []hit
	if err := cmp.Or(err, events.Decode(kept, &hits)); err != nil {
		return nil, err
	}
	// The query is not echoed: a figure in it would then seem to have a source.
	return tool.PageList(nil, "results", hits, in.Offset.Offset, tool.Room)
}

func (s searcher) fetch(ctx context.Context, query string) ([]hit, error) {
	address, header, err := s.request(query)
	if err != nil {
		return nil, err
	}
	for try := 1; ; try++ {
		got, err := get(ctx, s.client, address, header)
		refusal, refused := errors.AsType[*remote.StatusError](err)
		switch {
		case err == nil:
			return parseHits(got.Body)
		case !refused:
			return nil, err
		case refusal.Code == http.StatusForbidden && s.config.Web.Search.Provider == config.SearXNG:
			return nil, fmt.Errorf("%w; SearXNG must have json under search.formats in its settings", err)
		case refusal.Code == http.StatusUnprocessableEntity && s.config.Web.Search.Provider == config.Brave:
			return nil, fmt.Errorf("%w; either the query is over 400 characters or 50 words, or the key in %s is wrong", err, SearchKey(s.config))
		case refusal.Code != http.StatusTooManyRequests || try == searchTries || refusal.Wait > maxSearchWait:
			return nil, err
		}
		if err := sleep.For(ctx, max(refusal.Wait, s.pause*time.Duration(try))); err != nil {
			return nil, err
		}
	}
}

// parseHits reads the answer of either provider.
func parseHits(body []byte) ([]hit, error) {
	type result struct {
		Title       string `json:"title"`
		URL         string `json:"url"`
		Content     string `json:"content"`
		Description string `json:"description"`
		Published   string `json:"publishedDate"`
		PageAge     string `json:"page_age"`
	}
	var answer struct {
		Results []result   `json:"results"`
		Down    [][]string `json:"unresponsive_engines"`
		Type    string     `json:"type"`
		Web     struct {
			Results []result `json:"results"`
		} `json:"web"`
	}
	if events.Decode(body, &answer) != nil || answer.Results == nil && answer.Type != "search" {
		return nil, errors.New("the search endpoint's answer is not a list of results; check web.search in swarm.yaml")
	}
	if len(answer.Results) == 0 && len(answer.Down) > 0 { // not the same as finding nothing
		return nil, fmt.Errorf("nothing was found, but these search engines failed: %v", answer.Down)
	}
	var hits []hit
	for _, r := range append(answer.Results, answer.Web.Results...) {
		hits = append(hits, hit{html.UnescapeString(r.Title), r.URL, html.UnescapeString(cmp.Or(r.Content, r.Description)), cmp.Or(r.Published, r.PageAge)})
	}
	return hits, nil
}
