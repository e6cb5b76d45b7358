// Package remote is what the clients of models, market data, the web and MCP servers
// share: a bounded GET, the rule for redirects, Retry-After, and the hiding of secrets.
package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"swarm/worker/tool"
)

// Reply is a successful response.
type Reply struct {
	URL         *url.URL // after redirects
	ContentType string
	Body        []byte
}

// StatusError is any other.
type StatusError struct {
	Code int
	Body []byte        // its start
	Wait time.Duration // from Retry-After; negative without one
}

func (e *StatusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", e.Code, http.StatusText(e.Code)))
}

// maxErrorBytes is how much of a refusal is read.
const maxErrorBytes = 64 << 10

// Get reads up to limit bytes, counted after decompression, and tells progress, which may be nil. Its
// errors leave out the address, which may hold a password. All but those of the connection are a tool.Error.
func Get(ctx context.Context, client *http.Client, address string, header http.Header, limit int64, progress func(read, total int64)) (reply *Reply, err error) {
	defer func() {
		if errors.Is(err, context.DeadlineExceeded) {
			err = tool.Errorf("timeout", "no whole answer came within %s", client.Timeout)
		} else if failed, ok := errors.AsType[*url.Error](err); ok {
			err = failed.Err
		}
	}()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, tool.Errorf("failed", "the address is not valid")
	}
	req.Header = header
	res, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	defer res.Body.Close()
	if res.StatusCode/100 != 2 {
		body, _ := io.ReadAll(io.LimitReader(res.Body, maxErrorBytes)) // the status says enough
		return nil, &tool.Error{Type: "http_error", Err: &StatusError{res.StatusCode, body, ParseWait(res.Header.Get("Retry-After"), "s")}}
	}
	if res.ContentLength > limit {
		return nil, tool.TooLarge("the answer", limit)
	}
	body, err := tool.ReadAll(&download{res: res, progress: progress}, limit, "the answer")
	return &Reply{res.Request.URL, res.Header.Get("Content-Type"), body}, err
}

type download struct {
	progress func(read, total int64)
	res      *http.Response
	read     int64
}

func (d *download) Read(p []byte) (int, error) {
	n, err := d.res.Body.Read(p)
	if d.read += int64(n); d.progress != nil {
		d.progress(d.read, max(d.res.ContentLength, 0))
	}
	return n, err
}

// SameOrigin is the CheckRedirect of a client that sends a key, which no other origin may get.
func SameOrigin(next *http.Request, via []*http.Request) error {
	if first := via[0]; len(via) > 3 || next.Method != first.Method || next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host {
		return http.ErrUseLastResponse
	}
	return nil
}

// ParseWait reads a header such as Retry-After: a number of units, or a date. It is negative if text is neither.
func ParseWait(text, unit string) time.Duration {
	if d, err := time.ParseDuration(text + unit); err == nil {
		return max(d, 0)
	}
	at, err := http.ParseTime(text)
	if err != nil {
		if at, err = time.Parse(time.RFC3339, text); err != nil {
			return -1
		}
	}
	return max(time.Until(at), 0)
}
