// Package web has read_url and web_search.
package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"swarm/worker/remote"
	"swarm/worker/tool"
)

// Limits on one request, redirects included.
const (
	maxBodyBytes = 32 << 20 // after decompression
	fetchTimeout = 45 * time.Second
)

const defaultUserAgent = "Mozilla/5.0 (compatible; swarm research agent)"

func get(ctx context.Context, client *http.Client, address string, header http.Header) (*remote.Reply, error) {
	return remote.Get(ctx, client, address, header, maxBodyBytes, func(read, total int64) {
		tool.Report(ctx, tool.Progress{Stage: "download", Current: read, Total: total})
	})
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
