package wire

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"swarm/events"
)

// Watchable is every subject that an anonymous client may read. All others start with _swarm.
const Watchable = "swarm.>"

const jobStream = "SWARM_JOBS"

// EventSubject carries a run's events, without their bodies.
func EventSubject(run string, t events.Type) string { return "swarm." + run + "." + string(t) }

// JobSubject feeds a pool's queue.
func JobSubject(pool string) string { return "_swarm.jobs." + pool }

// RequestSubject reaches one coordinator of a run, and none that came before or after.
func RequestSubject(run, epoch string) string { return "_swarm.run." + run + "." + epoch }

// ControlSubject reaches whoever coordinates the run.
func ControlSubject(run string) string { return "_swarm.control." + run }

// SignalSubject reaches a worker.
func SignalSubject(worker string) string { return "_swarm.worker." + worker }

// PoolSubject reaches a pool's workers with a Job. Those that could do it answer.
func PoolSubject(pool string) string { return "_swarm.pool." + pool }

// AllWorkers reaches every worker, with a Takeover or, if a reply is asked for, a roll call.
const AllWorkers = "_swarm.workers"

// LogSubject feeds the stream that holds a run's log on a cluster.
func LogSubject(run string) string { return "_swarm.log." + run }

// EnsureJobs creates the work queue. It lives in memory and forgets quickly,
// because the log is the record and the coordinator offers unclaimed jobs again.
func (l *Link) EnsureJobs(ctx context.Context) error {
	_, err := l.JS.CreateStream(ctx, jetstream.StreamConfig{
		Name: jobStream, Subjects: []string{JobSubject("*")}, Retention: jetstream.WorkQueuePolicy,
		Storage: jetstream.MemoryStorage, MaxAge: 5 * time.Second, Replicas: l.Replicas,
	})
	if errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
		return nil
	}
	return l.Explain(err)
}

// AwaitJobs is EnsureJobs for a cluster, which may be electing a leader.
func (l *Link) AwaitJobs(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	return Persist(ctx, func() error {
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		return l.EnsureJobs(ctx)
	})
}

// Explain adds the likely remedy to an error from creating a stream.
func (l *Link) Explain(err error) error {
	const noPeers, notClustered = 10005, 10074
	refusal, refused := errors.AsType[*jetstream.APIError](err)
	switch {
	case errors.Is(err, nats.ErrNoResponders) || errors.Is(err, jetstream.ErrJetStreamNotEnabled) || errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount):
		return Final(fmt.Errorf("the NATS server offers no JetStream; start it with -js, and enable it for the account (%w)", err))
	case refused && (refusal.ErrorCode == noPeers || refusal.ErrorCode == notClustered):
		return fmt.Errorf("the cluster cannot keep %d replicas; bring its nodes up, or lower cluster.replicas in swarm.yaml (%w)", l.Replicas, err)
	}
	return err
}

// Queue returns the consumer that a pool's workers share. A job that was
// pulled and not claimed goes to another worker after AckWait.
func (l *Link) Queue(ctx context.Context, pool string) (jetstream.Consumer, error) {
	return l.JS.CreateOrUpdateConsumer(ctx, jobStream, jetstream.ConsumerConfig{
		Durable: "pool-" + pool, FilterSubject: JobSubject(pool), AckPolicy: jetstream.AckExplicitPolicy,
		AckWait: 400 * time.Millisecond, MaxAckPending: -1, MaxWaiting: 100_000, MemoryStorage: true,
	})
}
