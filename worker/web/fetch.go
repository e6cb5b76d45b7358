// Package web has read_url and web_search.
package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"swarm/events"
	"swarm/worker/tool"
)

// Limits on one request, redirects included.
const (
	maxBodyBytes = 32 << 20 // after decompression
	fetchTimeout = 45 * time.Second
)

const defaultUserAgent = "Mozilla/5.0 (compatible; swarm research agent)"

// reply is a successful response.
type reply struct {
	url         *url.URL // after redirects
	contentType string
	body        []byte
}

// statusError is any other.
type statusError int

func (s statusError) Error() string {
	return fmt.Sprintf("the server answered %d %s", int(s), http.StatusText(int(s)))
}

func get(ctx context.Context, client *http.Client, address string, header http.Header) (*reply, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	req.Header = header
	res, err := client.Do(req)
	if err != nil {
		return nil, plain(err, client)
	}
	defer res.Body.Close()
	if res.StatusCode/100 != 2 {
		return nil, &tool.Error{Type: "http_error", Err: statusError(res.StatusCode)}
	}
	if res.ContentLength > maxBodyBytes {
		return nil, tool.TooLarge("the answer", maxBodyBytes)
	}
	body, err := tool.ReadAll(&download{ctx: ctx, res: res}, maxBodyBytes, "the answer")
	if err != nil {
		return nil, plain(err, client)
	}
	return &reply{res.Request.URL, res.Header.Get("Content-Type"), body}, nil
}

// plain names a timeout as one, and leaves out the URL, which may hold a password.
func plain(err error, client *http.Client) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return tool.Errorf("timeout", "no whole answer came within %s", client.Timeout)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}

// download reports the bytes read as progress.
type download struct {
	ctx  context.Context
	res  *http.Response
	read int64
}

func (d *download) Read(p []byte) (int, error) {
	n, err := d.res.Body.Read(p)
	d.read += int64(n)
	tool.Report(d.ctx, tool.Progress{Stage: "download", Current: d.read, Total: max(d.res.ContentLength, 0)})
	return n, err
}

// shared fetches a value once for the whole run, so that every page of it, in every task, is of the same one.
func shared[T any](ctx context.Context, env *tool.Env, key string, fetch func(context.Context) (T, error)) (value T, err error) {
	data, err := env.Shared(ctx, key, func(ctx context.Context) ([]byte, error) {
		fetched, err := fetch(ctx)
		return events.Encode(fetched), err
	})
	if err == nil {
		err = events.Decode(data, &value)
	}
	return value, err
}

func parseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, errors.New("it must be a whole http:// or https:// address")
	}
	u.Fragment = ""
	return u, nil
}

// clip shortens what is shown beside a page, and shows that it did.
func clip(text string, limit int) string {
	if short := fmt.Sprintf("%.*s", limit, text); len(short) < len(text) {
		return short + "…"
	}
	return text
}
