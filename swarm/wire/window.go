package wire

import (
	"context"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/semaphore"
)

const (
	// chunkSize is the most that crosses a network in one message.
	chunkSize = 128 << 10
	// Light is the size up to which a message is sent without waiting for its turn.
	Light = 16 << 10

	maxStep   = 4 << 20 // of one transfer, since a stream drops what it cannot buffer
	maxWindow = 4 * maxStep
	// maxQueue is how long the content under way should take to cross.
	maxQueue = 700 * time.Millisecond
	// stepPatience is how long content that has had its turn may take to cross.
	stepPatience = 10 * time.Second
)

// window keeps the content under way in one direction to what crosses it in
// maxQueue. Heartbeats, pings and requests queue behind that content, so
// their fixed waits hold whatever its size and however slow the link.
type window struct {
	turns *semaphore.Weighted // maxWindow shares, of which a byte takes more the smaller size is

	mu         sync.Mutex
	size, load int64
}

func newWindow() *window {
	return &window{turns: semaphore.NewWeighted(maxWindow), size: 2 * chunkSize}
}

// enter waits until some of want bytes may go: all, or whole chunks. Call leave once they have crossed.
func (w *window) enter(ctx context.Context, want int64) (n int64, leave func(), err error) {
	w.mu.Lock()
	n = min(want, maxStep, w.size/chunkSize*chunkSize)
	shares := n * maxWindow / w.size
	w.mu.Unlock()
	if err := w.turns.Acquire(ctx, shares); err != nil {
		return 0, func() {}, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.load += n
	load, began := w.load, time.Now()
	return n, sync.OnceFunc(func() {
		defer w.turns.Release(shares)
		w.mu.Lock()
		defer w.mu.Unlock()
		w.load -= n
		// A light load that was quick says nothing of a heavy one.
		took := max(time.Since(began), maxQueue/2)
		if fit := load * int64(maxQueue) / int64(took); took > maxQueue || fit > w.size {
			w.size = min(max(fit, chunkSize), maxWindow)
		}
	}), nil
}

// Send publishes a message from Pack, in its turn if it is not light.
func (l *Link) Send(ctx context.Context, msg *nats.Msg) error {
	if l.Near || len(msg.Data) <= Light {
		return l.NC.PublishMsg(msg)
	}
	_, leave, err := l.up.enter(ctx, int64(len(msg.Data)))
	defer leave()
	if err == nil {
		err = l.NC.PublishMsg(msg)
	}
	if err == nil {
		l.Drained(ctx)
	}
	return err
}

// Drained waits until what was queued for the connection, either way, has crossed or is lost.
func (l *Link) Drained(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, stepPatience)
	defer cancel()
	_ = l.NC.FlushWithContext(ctx)
}
