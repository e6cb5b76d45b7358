package wire

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/singleflight"

	"swarm/swarm/sleep"
)

const (
	// Patience is how long NATS may be out before an operation is given up.
	Patience = 5 * time.Minute
	// lagPatience is how long a replica may lack what its leader has.
	lagPatience = 10 * time.Second
)

// Link is a connection to NATS, for either end.
type Link struct {
	NC       *nats.Conn
	JS       jetstream.JetStream
	Replicas int  // of the streams that this end creates
	Near     bool // both ends are on this machine, so a message may be as large as the server allows

	up, down  *window // one for each way, since many links receive much faster than they send
	transfers singleflight.Group
	stores    sync.Map // by run
}

// NewLink wraps a connection.
func NewLink(nc *nats.Conn) (*Link, error) {
	js, err := jetstream.New(nc)
	return &Link{NC: nc, JS: js, Replicas: 1, up: newWindow(), down: newWindow()}, err
}

// Persist repeats an operation that NATS may fail while a node restarts or a
// leader is elected. It returns at once with an error that time will not mend.
func Persist(ctx context.Context, operation func() error) error {
	for failed := (time.Time{}); ; {
		err := operation()
		if failed.IsZero() { // patience counts from here, since a large transfer may itself take longer
			failed = time.Now()
		}
		if err == nil || time.Since(failed) >= patienceFor(err) {
			return err
		}
		if ended := sleep.For(ctx, 100*time.Millisecond); ended != nil {
			return errors.Join(ended, err)
		}
	}
}

// Final marks err as one that Persist does not try again.
func Final(err error) error { return finalError{err} }

type finalError struct{ error }

func (e finalError) Unwrap() error { return e.error }

func patienceFor(err error) time.Duration {
	_, final := errors.AsType[finalError](err)
	_, ourDisk := errors.AsType[*fs.PathError](err)
	refusal, refused := errors.AsType[*jetstream.APIError](err)
	switch {
	case final || ourDisk || IsFull(err) || errors.Is(err, nats.ErrConnectionClosed):
		return 0
	case errors.Is(err, jetstream.ErrObjectNotFound) || refused && refusal.Code/100 == 4:
		return lagPatience
	}
	return Patience
}

// IsFull reports whether err means that a disk, ours or the server's, has no room. Trying again will not help.
func IsFull(err error) bool {
	return err != nil && (errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) ||
		strings.Contains(err.Error(), syscall.ENOSPC.Error()) || strings.Contains(err.Error(), "insufficient"))
}
