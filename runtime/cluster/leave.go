package cluster

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"swarm/swarm/wire"
)

// abandonedAfter is the age at which a stream that never got its first event is deleted.
const abandonedAfter = time.Hour

// Retire has a finished run leave the cluster after the time that runs are kept.
// The servers expire its content themselves; Sweep deletes the empty streams.
func (r *Run) Retire(ctx context.Context) error { return r.retire(ctx, r.cluster.keep) }

func (r *Run) retire(ctx context.Context, keep time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, readPatience)
	defer cancel()
	if err := r.expire(ctx, keep); err != nil {
		return r.failed(err)
	}
	// Somebody may have resumed it meanwhile, and found nothing to undo.
	if r.stream.CachedInfo().State.LastSeq != r.at {
		return r.Retain(ctx)
	}
	return nil
}

// Retain undoes Retire. Nothing of a run that is live, stale or paused expires.
func (r *Run) Retain(ctx context.Context) error {
	err := r.expire(ctx, 0)
	if err == nil && r.stream.CachedInfo().State.FirstSeq != 1 {
		err = errors.New("its time there ran out just now")
	}
	return r.failed(err)
}

// expire sets how long from now the run's oldest content stays; 0 is for ever.
func (r *Run) expire(ctx context.Context, after time.Duration) error {
	// The log goes last, so that what is read back from it is the newest.
	for _, name := range []string{wire.BucketStream(wire.Bucket(r.ID)), streamPrefix + r.ID} {
		stream, err := ask(ctx, func(ctx context.Context) (jetstream.Stream, error) {
			stream, err := r.cluster.JS.Stream(ctx, name)
			if err != nil || after == 0 && stream.CachedInfo().Config.MaxAge == 0 {
				return stream, err
			}
			info := stream.CachedInfo()
			config := info.Config
			config.MaxAge = 0
			delete(config.Metadata, metaLeaves)
			if after > 0 {
				if config.Metadata == nil {
					config.Metadata = map[string]string{}
				}
				config.MaxAge = max(info.TimeStamp.Sub(info.Created), 0) + after
				config.Duplicates = 100 * time.Millisecond
				config.Metadata[metaLeaves] = info.TimeStamp.Add(after).Format(time.RFC3339Nano)
			}
			return r.cluster.JS.UpdateStream(ctx, config)
		})
		if err != nil {
			return err
		}
		if name == streamPrefix+r.ID {
			r.stream = stream
		}
	}
	return nil
}

// isDue reports whether, by the cluster's clock, a run's time there is over.
func isDue(info *jetstream.StreamInfo) bool {
	if leaves, err := time.Parse(time.RFC3339Nano, info.Config.Metadata[metaLeaves]); err == nil {
		return info.TimeStamp.After(leaves)
	}
	return info.State.LastSeq == 0 && info.TimeStamp.Sub(info.Created) > abandonedAfter
}

// Sweep deletes the runs whose time is over.
func (c *Cluster) Sweep(ctx context.Context) error {
	infos, err := c.streams(ctx)
	for _, info := range infos {
		if isDue(info) {
			err = errors.Join(err, c.Remove(ctx, idOf(info.Config.Name)))
		} else {
			err = errors.Join(err, c.retireForgotten(ctx, info))
		}
	}
	return err
}

// retireForgotten retires a run whose coordinator died between finishing it and Retire.
// It is not deleted outright, because somebody may be resuming it.
func (c *Cluster) retireForgotten(ctx context.Context, info *jetstream.StreamInfo) error {
	keep, _ := time.ParseDuration(info.Config.Metadata[metaKeep])
	if keep <= 0 || info.Config.MaxAge > 0 || info.State.LastSeq == 0 || info.TimeStamp.Sub(info.State.LastTime) < keep {
		return nil
	}
	r, err := c.Find(ctx, idOf(info.Config.Name))
	if err != nil {
		return err
	}
	lease, err := r.Lease(ctx)
	if err != nil || !lease.finished() || lease.Silent < keep {
		return err
	}
	r.at = lease.Message
	return r.retire(ctx, min(keep, time.Hour))
}

// Remove deletes a run from the cluster.
func (c *Cluster) Remove(ctx context.Context, id string) error {
	// The log goes last, so that what an interrupted removal leaves can be found.
	for _, name := range []string{wire.BucketStream(wire.Bucket(id)), streamPrefix + id} {
		_, err := ask(ctx, func(ctx context.Context) (any, error) { return nil, c.JS.DeleteStream(ctx, name) })
		if err != nil && !errors.Is(err, jetstream.ErrStreamNotFound) {
			return err
		}
	}
	return nil
}
