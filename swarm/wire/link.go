package wire

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/singleflight"

	"swarm/events"
)

const (
	// MaxInline is the largest blob that rides in a message.
	MaxInline = 64 << 10
	// Retention is how long a cluster keeps a run's objects.
	Retention = 7 * 24 * time.Hour

	// objectHeader names the object that stands in for an oversized message.
	objectHeader = "Swarm-Object"
)

// Link is a connection to NATS, for either end.
type Link struct {
	NC       *nats.Conn
	JS       jetstream.JetStream
	Replicas int // of the streams that this end creates

	puts singleflight.Group
}

// NewLink wraps a connection.
func NewLink(nc *nats.Conn) (*Link, error) {
	js, err := jetstream.New(nc)
	return &Link{NC: nc, JS: js, Replicas: 1}, err
}

// Fits reports whether data can be one message.
func (l *Link) Fits(data []byte) bool { return int64(len(data)) < l.NC.MaxPayload()-1024 }

// Pack makes a message of data, through the object store if it does not fit.
func (l *Link) Pack(ctx context.Context, run, subject string, data []byte) (*nats.Msg, error) {
	if l.Fits(data) {
		return &nats.Msg{Subject: subject, Data: data}, nil
	}
	hash := events.Hash(data)
	return &nats.Msg{Subject: subject, Header: nats.Header{objectHeader: {hash}}}, l.put(ctx, run, hash, bytes.NewReader(data))
}

// Packed reports whether Unpack must go to the object store.
func Packed(msg *nats.Msg) bool { return msg.Header.Get(objectHeader) != "" }

// Unpack decodes a message that Pack made.
func (l *Link) Unpack(ctx context.Context, run string, msg *nats.Msg, v any) error {
	if !Packed(msg) {
		return events.Decode(msg.Data, v)
	}
	store, err := l.store(ctx, run)
	if err != nil {
		return err
	}
	data, err := store.GetBytes(ctx, msg.Header.Get(objectHeader))
	if err != nil {
		return err
	}
	return events.Decode(data, v)
}

// Upload puts a blob in the run's object store, unless it is there.
func (l *Link) Upload(ctx context.Context, run string, from events.Blobs, hash string) error {
	file, err := os.Open(from.Path(hash))
	if err != nil {
		return err
	}
	defer file.Close()
	return l.put(ctx, run, hash, file)
}

func (l *Link) put(ctx context.Context, run, hash string, content io.Reader) error {
	_, err, _ := l.puts.Do(run+hash, func() (any, error) {
		store, err := l.store(ctx, run)
		if err != nil {
			return nil, err
		}
		if _, err := store.GetInfo(ctx, hash); !errors.Is(err, jetstream.ErrObjectNotFound) {
			return nil, err
		}
		return store.Put(ctx, jetstream.ObjectMeta{Name: hash}, content)
	})
	return err
}

// Download copies a blob out of the run's object store.
func (l *Link) Download(ctx context.Context, run string, to events.Blobs, hash string) error {
	store, err := l.store(ctx, run)
	if err != nil {
		return err
	}
	object, err := store.Get(ctx, hash)
	if err != nil {
		return err
	}
	defer object.Close()
	file, err := to.Copy(object)
	if err == nil && file.Hash != hash {
		return fmt.Errorf("object %s has other content than its name says", hash)
	}
	return err
}

// Bucket names a run's object store.
func Bucket(run string) string { return "swarm-" + run }

func (l *Link) store(ctx context.Context, run string) (jetstream.ObjectStore, error) {
	store, err := l.JS.ObjectStore(ctx, Bucket(run))
	if !errors.Is(err, jetstream.ErrBucketNotFound) {
		return store, err
	}
	return l.JS.CreateOrUpdateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: Bucket(run), TTL: Retention, Replicas: l.Replicas})
}

// IsFull reports whether err means that a disk, ours or the server's, has no room. Trying again will not help.
func IsFull(err error) bool {
	return err != nil && (errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) ||
		strings.Contains(err.Error(), syscall.ENOSPC.Error()) || strings.Contains(err.Error(), "insufficient"))
}
