// Package feed fetches daily bars from the sources on the internet, and holds
// the rate-limited client that every source is asked through.
package feed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"swarm/events"
	"swarm/swarm/config"
	"swarm/swarm/sleep"
	"swarm/worker/remote"
	"swarm/worker/tool"
)

const (
	maxReply       = 128 << 20
	requestTimeout = 30 * time.Second
	tries          = 3
	firstBackoff   = 500 * time.Millisecond
	// maxWait is the longest Retry-After that is sat out. Past it the next source is asked.
	maxWait = time.Minute
	// faultLasts is how long a request that failed is answered with its fault, and not sent again.
	faultLasts = 30 * time.Second
)

var (
	// ErrNoData is a source's word that it has nothing, so that asking again is of no use.
	ErrNoData = errors.New("no data")
	// ErrOff is from a source that the user has turned off.
	ErrOff = errors.New("turned off")
)

// Client asks one source. Its errors never hold the address, which may have a password.
type Client struct {
	Name      string
	BaseURL   string
	PerMinute int
	UserAgent string
	// Ban is how long to stay away after a refusal that gives no Retry-After; zero means a short backoff.
	Ban time.Duration

	mirror string // the address that the user gave, if any
}

// With applies the user's settings.
func (c Client) With(settings config.MarketSource) Client {
	c.mirror = string(settings.BaseURL)
	c.BaseURL = cmp.Or(c.mirror, c.BaseURL)
	c.PerMinute = cmp.Or(int(settings.RequestsPerMinute), c.PerMinute)
	c.UserAgent = cmp.Or(settings.UserAgent, c.UserAgent, "Mozilla/5.0 (compatible; swarm)")
	return c
}

// gate spaces the requests to one source, and holds them all while it has asked for a rest.
type gate struct {
	limiter *rate.Limiter
	mu      sync.Mutex
	until   time.Time
	faults  sync.Map // recent errors by path, so that the tasks which waited for a request do not each repeat it
}

// gates belong to the process, not to a run, because a source counts by address.
var gates sync.Map

func (c Client) gate() *gate {
	c.BaseURL = c.mirror // a source's own hosts share one allowance
	g, _ := gates.LoadOrStore(c, &gate{limiter: rate.NewLimiter(rate.Limit(c.PerMinute)/60, 1)})
	return g.(*gate)
}

func (g *gate) rest(d time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if until := time.Now().Add(d); until.After(g.until) {
		g.until = until
	}
}

func (g *gate) left() time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	return time.Until(g.until)
}

// fail remembers a fault for a while. It is of one request, since a source may fail on one symbol alone.
func (g *gate) fail(path string, err error) error {
	if !errors.Is(err, ErrNoData) {
		g.faults.Store(path, err)
		time.AfterFunc(faultLasts, func() { g.faults.Delete(path) })
	}
	return err
}

func (g *gate) pass(ctx context.Context) error {
	for {
		left := g.left()
		if left > maxWait {
			return fmt.Errorf("it has refused requests, and is left alone for another %s", left.Round(time.Second))
		}
		if err := sleep.For(ctx, left); err != nil {
			return err
		}
		if err := g.limiter.Wait(ctx); err != nil || g.left() <= 0 {
			return err
		}
	}
}

// statusError is a refusal.
type statusError struct{ *remote.StatusError }

func (e statusError) Is(target error) bool {
	return target == ErrNoData && e.Code == http.StatusNotFound
}

// Get decodes a JSON reply into v. It tries again after a rate limit, a server's fault or a dropped connection.
func (c Client) Get(ctx context.Context, path string, query url.Values, v any) error {
	if c.BaseURL == string(config.SourceOff) {
		return ErrOff
	}
	if len(query) > 0 {
		path += "?" + query.Encode()
	}
	g := c.gate()
	if fault, ok := g.faults.Load(path); ok {
		return fmt.Errorf("%w (a moment ago; it is not asked again within %s)", fault.(error), faultLasts)
	}
	for try := 1; ; try++ {
		if err := g.pass(ctx); err != nil {
			return err
		}
		rest, err := c.get(ctx, path, v)
		switch {
		case err == nil || ctx.Err() != nil:
			return err
		case rest == 0:
			return g.fail(path, err)
		case rest == firstBackoff:
			rest *= time.Duration(try)
		}
		if g.rest(rest); rest > maxWait {
			return fmt.Errorf("%w; it is left alone for %s", err, rest.Round(time.Second))
		} else if try == tries {
			return g.fail(path, err)
		}
	}
}

// get makes one request. With a fault that may pass, it says how long to rest.
func (c Client) get(ctx context.Context, path string, v any) (rest time.Duration, err error) {
	reply, err := remote.Get(ctx, &http.Client{Timeout: requestTimeout}, c.BaseURL+path, http.Header{"User-Agent": {c.UserAgent}}, maxReply, nil)
	if refusal, ok := errors.AsType[*remote.StatusError](err); ok {
		return c.restAfter(refusal), statusError{refusal}
	}
	switch lasting, ok := errors.AsType[*tool.Error](err); {
	case ok:
		return 0, lasting.Err
	case err != nil:
		return firstBackoff, err
	case len(reply.Body) == 0:
		return firstBackoff, errors.New("its reply is empty, as when it blocks an address")
	case events.Decode(reply.Body, v) != nil:
		return 0, fmt.Errorf("its reply is not the expected JSON; it starts with %.30q", reply.Body)
	}
	return 0, nil
}

func (c Client) restAfter(refusal *remote.StatusError) time.Duration {
	switch code := refusal.Code; {
	case refusal.Wait >= 0:
		return max(refusal.Wait, time.Millisecond)
	case c.Ban > 0 && (code == http.StatusForbidden || code == http.StatusTooManyRequests):
		return c.Ban
	case code == http.StatusTooManyRequests || code >= http.StatusInternalServerError:
		return firstBackoff
	}
	return 0
}
