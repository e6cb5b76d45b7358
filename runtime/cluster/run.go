package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"swarm/events"
	"swarm/swarm"
	"swarm/swarm/sleep"
	"swarm/swarm/wire"
)

// leasePoll is how often a silent lease is looked at.
const leasePoll = 200 * time.Millisecond

// Run is a run's stream and object store. It is for one goroutine at a time.
type Run struct {
	ID string

	cluster *Cluster
	stream  jetstream.Stream
	at      uint64          // the last message that we have copied or appended
	stored  map[string]bool // blobs known to be in the object store
}

// Create makes room for a run whose lease lasts threshold. taskFile is a hash.
func (c *Cluster) Create(ctx context.Context, id string, threshold time.Duration, taskFile string) (*Run, error) {
	ctx, cancel := context.WithTimeout(ctx, readPatience)
	defer cancel()
	// The log's stream comes first, because Sweep finds a run's leftovers by it.
	stream, err := ask(ctx, func(ctx context.Context) (jetstream.Stream, error) {
		stream, err := c.JS.CreateStream(ctx, jetstream.StreamConfig{
			Name: streamPrefix + id, Subjects: []string{wire.LogSubject(id)}, Replicas: c.Replicas,
			Discard: jetstream.DiscardNew, DenyDelete: true, DenyPurge: true,
			Duplicates: 100 * time.Millisecond, // unused, and no MaxAge may be shorter
			Metadata:   map[string]string{metaThreshold: threshold.String(), metaTaskFile: taskFile, metaKeep: c.keep.String()},
		})
		return stream, c.Explain(err)
	})
	if err == nil {
		_, err = ask(ctx, func(ctx context.Context) (jetstream.ObjectStore, error) {
			objects, err := c.JS.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: wire.Bucket(id), Replicas: c.Replicas})
			return objects, c.Explain(err)
		})
	}
	if err != nil {
		return nil, fmt.Errorf("making room for the run at %s: %w", c.URL, err)
	}
	return &Run{ID: id, cluster: c, stream: stream}, nil
}

// Lease is how the end of a run's stream stands.
type Lease struct {
	Last      events.Event
	Owner     string
	Message   uint64        // grows with every commit
	Silent    time.Duration // by the cluster's clock
	Threshold time.Duration
}

// Held reports whether the run's coordinator must be taken to be alive.
func (l Lease) Held() bool { return l.Last.Type != events.RunCompleted && l.Silent <= l.Threshold }

// finished reports whether the run has ended, and not just paused.
func (l Lease) finished() bool {
	return l.Last.Type == events.RunCompleted && swarm.Status(l.Last.Data.Status) != swarm.Paused
}

// Lease reads the lease.
func (r *Run) Lease(ctx context.Context) (Lease, error) {
	ctx, cancel := context.WithTimeout(ctx, readPatience)
	defer cancel()
	info, err := r.info(ctx)
	if err != nil {
		return Lease{}, r.failed(err)
	}
	lease := Lease{Message: info.State.LastSeq, Silent: info.TimeStamp.Sub(info.State.LastTime)}
	if lease.Threshold, err = thresholdOf(info); err != nil {
		return Lease{}, r.failed(err)
	}
	lines, owner, err := r.message(ctx, lease.Message)
	lease.Owner, lease.Last.Timestamp = owner, info.State.LastTime
	if err == nil && len(lines) > 0 { // a renewal has none
		lines = bytes.TrimSuffix(lines, []byte("\n"))
		err = events.Decode(lines[bytes.LastIndexByte(lines, '\n')+1:], &lease.Last)
	}
	return lease, r.failed(err)
}

func thresholdOf(info *jetstream.StreamInfo) (time.Duration, error) {
	return time.ParseDuration(info.Config.Metadata[metaThreshold])
}

// First returns the run's first event, without a body that is a blob.
func (r *Run) First(ctx context.Context) (first events.Event, err error) {
	lines, _, err := r.message(ctx, 1)
	if err == nil {
		line, _, _ := bytes.Cut(lines, []byte("\n"))
		err = events.Decode(line, &first)
	}
	return first, r.failed(err)
}

// Outwait waits until the lease is free, or has been renewed, which gives events.ErrLive.
func (r *Run) Outwait(ctx context.Context, seen Lease) error {
	for seen.Held() {
		if err := sleep.For(ctx, min(leasePoll, seen.Threshold-seen.Silent+time.Millisecond)); err != nil {
			return err
		}
		now, err := r.Lease(ctx)
		if err != nil {
			return err
		}
		if now.Message != seen.Message && now.Held() {
			return events.ErrLive
		}
		seen = now
	}
	return nil
}

func (r *Run) info(ctx context.Context) (*jetstream.StreamInfo, error) {
	return ask(ctx, func(ctx context.Context) (*jetstream.StreamInfo, error) { return r.stream.Info(ctx) })
}

func (r *Run) message(ctx context.Context, seq uint64) (lines []byte, owner string, err error) {
	msg, err := ask(ctx, func(ctx context.Context) (*jetstream.RawStreamMsg, error) { return r.stream.GetMsg(ctx, seq) })
	if err != nil {
		return nil, "", err
	}
	lines, err = r.cluster.Unpack(ctx, r.ID, &nats.Msg{Header: msg.Header, Data: msg.Data})
	return lines, msg.Header.Get(ownerHeader), err
}

func (r *Run) failed(err error) error {
	if err == nil || errors.Is(err, ErrFenced) {
		return err
	}
	return fmt.Errorf("run %s at %s: %w", r.ID, r.cluster.URL, err)
}
