// Package cluster keeps runs on an outside NATS cluster. Each has a stream,
// with one message for each commit, and an object store for its blobs.
//
// A commit is durable once its message is appended at the expected sequence.
// That condition also fences an earlier coordinator. The lease is the stream's
// own traffic, since a coordinator logs something every heartbeat interval.
// The lease only prevents needless takeovers; safety rests on the condition.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"swarm/runtime/store"
	"swarm/swarm"
	"swarm/swarm/config"
	"swarm/swarm/wire"
)

const (
	streamPrefix = "SWARM_RUN_"
	// ownerHeader names the coordinator that appended a message.
	ownerHeader = "Swarm-Owner"

	// Metadata of a run's stream.
	metaThreshold = "swarm.threshold" // how long the lease lasts
	metaTaskFile  = "swarm.task_file" // its hash
	metaKeep      = "swarm.keep"      // how long it stays, should its coordinator not live to say
	metaLeaves    = "swarm.leaves"    // when a finished run is deleted

	// askFor is how long one request to JetStream waits before it is sent again.
	askFor = 2 * time.Second
	// readPatience bounds a read that somebody is waiting for.
	readPatience = 30 * time.Second
)

// Cluster is a connection to one.
type Cluster struct {
	*wire.Link
	URL  string // without credentials
	keep time.Duration
}

// Open connects to target, as wire.Dial takes it.
func Open(target string, c *config.Config) (*Cluster, error) {
	link, err := wire.Dial(target, c)
	if err != nil {
		return nil, err
	}
	if link.NC.ConnectedServerName() == wire.EmbeddedName {
		link.NC.Close()
		return nil, fmt.Errorf("%s is the embedded server of a run, which only workers can join; runs are kept on a nats-server of their own", wire.Public(target))
	}
	return &Cluster{Link: link, URL: wire.Public(target), keep: c.Cluster.KeepFor()}, nil
}

// Close sends what is still buffered, and disconnects.
func (c *Cluster) Close() {
	_ = c.NC.FlushTimeout(time.Second)
	c.NC.Close()
}

// ask persists with one request to JetStream.
func ask[T any](ctx context.Context, request func(context.Context) (T, error)) (answer T, err error) {
	err = wire.Persist(ctx, func() error {
		ctx, cancel := context.WithTimeout(ctx, askFor)
		defer cancel()
		if answer, err = request(ctx); errors.Is(err, jetstream.ErrStreamNotFound) || errors.Is(err, jetstream.ErrMsgNotFound) {
			return wire.Final(err)
		}
		return err
	})
	return answer, err
}

// streams describes the stream of every run, newest first.
func (c *Cluster) streams(ctx context.Context) ([]*jetstream.StreamInfo, error) {
	return ask(ctx, func(ctx context.Context) ([]*jetstream.StreamInfo, error) {
		var infos []*jetstream.StreamInfo
		list := c.JS.ListStreams(ctx, jetstream.WithStreamListSubject(wire.LogSubject("*")))
		for info := range list.Info() {
			if idOf(info.Config.Name) != "" {
				infos = append(infos, info)
			}
		}
		slices.SortFunc(infos, func(a, b *jetstream.StreamInfo) int { return strings.Compare(b.Config.Name, a.Config.Name) })
		return infos, c.Explain(list.Err())
	})
}

// idOf is empty for a stream that is no run's. An id is safe in a path.
func idOf(stream string) string {
	if id, ok := strings.CutPrefix(stream, streamPrefix); ok && swarm.IsToken(id) {
		return id
	}
	return ""
}

// Runs lists the runs that have begun and have not left, newest first.
func (c *Cluster) Runs(ctx context.Context) ([]*Run, error) {
	return c.matching(ctx, "", -1)
}

// matching asks for names, which the cluster knows even of a stream that has no leader just now.
func (c *Cluster) matching(ctx context.Context, prefix string, most int) ([]*Run, error) {
	ctx, cancel := context.WithTimeout(ctx, readPatience)
	defer cancel()
	ids, err := ask(ctx, func(ctx context.Context) ([]string, error) {
		var ids []string
		list := c.JS.StreamNames(ctx, jetstream.WithStreamListSubject(wire.LogSubject("*")))
		for name := range list.Name() {
			if id := idOf(name); id != "" && strings.HasPrefix(id, prefix) {
				ids = append(ids, id)
			}
		}
		return ids, c.Explain(list.Err())
	})
	if err != nil {
		return nil, fmt.Errorf("listing the runs at %s: %w", c.URL, err)
	}
	slices.Sort(ids)
	var runs []*Run
	for _, id := range slices.Backward(ids) {
		if len(runs) == most {
			break
		}
		stream, err := ask(ctx, func(ctx context.Context) (jetstream.Stream, error) { return c.JS.Stream(ctx, streamPrefix+id) })
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("reading run %s at %s: %w", id, c.URL, err)
		}
		if info := stream.CachedInfo(); info.State.FirstSeq == 1 && !isDue(info) {
			runs = append(runs, &Run{ID: id, cluster: c, stream: stream})
		}
	}
	return runs, nil
}

// Find resolves an id, a unique prefix, or latest.
func (c *Cluster) Find(ctx context.Context, ref string) (*Run, error) {
	prefix, most := ref, 2
	if ref == store.Latest || ref == "" {
		prefix, most = "", 1
	}
	runs, err := c.matching(ctx, prefix, most)
	switch {
	case err != nil:
		return nil, err
	case len(runs) == 0:
		return nil, fmt.Errorf("%w: %q at %s; list them with: swarm ls --nats %s", store.ErrNoRun, ref, c.URL, c.URL)
	case len(runs) > 1:
		return nil, AmbiguousError{fmt.Errorf("%w: %q starts several ids, such as %s and %s", store.ErrNoRun, ref, runs[0].ID, runs[1].ID)}
	}
	return runs[0], nil
}

// AmbiguousError is a prefix of several runs.
type AmbiguousError struct{ error }

func (e AmbiguousError) Unwrap() error { return e.error }
