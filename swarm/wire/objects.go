package wire

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"swarm/events"
)

const (
	// MaxInline is the largest blob that rides in a message.
	MaxInline = 64 << 10
	// maxPacked is the largest message that is read back into memory.
	maxPacked = 512 << 20

	// objectHeader names the object that stands in for an oversized message.
	objectHeader = "Swarm-Object"

	// A download may take transferGrace, and a second for each slowestRate bytes.
	transferGrace = 10 * time.Second
	slowestRate   = 256 << 10
)

// Bucket names a run's object store.
func Bucket(run string) string { return "swarm-" + run }

// Fits reports whether data can be one message.
func (l *Link) Fits(data []byte) bool { return int64(len(data)) < l.NC.MaxPayload()-1024 }

// Pack makes a message of data, through the object store if it does not fit.
func (l *Link) Pack(ctx context.Context, run, subject string, data []byte) (*nats.Msg, error) {
	if l.Fits(data) {
		return &nats.Msg{Subject: subject, Data: data}, nil
	}
	if len(data) > maxPacked {
		return nil, ErrTooLarge
	}
	hash := events.Hash(data)
	return &nats.Msg{Subject: subject, Header: nats.Header{objectHeader: {hash}}}, l.put(ctx, run, hash, bytes.NewReader(data))
}

// ErrTooLarge is returned for a message that no receiver would take.
var ErrTooLarge = fmt.Errorf("a message is over the limit of %d MB", maxPacked>>20)

// Packed reports whether Unpack must go to the object store.
func Packed(msg *nats.Msg) bool { return msg.Header.Get(objectHeader) != "" }

// Unpack returns the data that Pack was given.
func (l *Link) Unpack(ctx context.Context, run string, msg *nats.Msg) ([]byte, error) {
	if !Packed(msg) {
		return msg.Data, nil
	}
	hash := msg.Header.Get(objectHeader)
	data, err := l.transfer(ctx, "unpack", run, hash, func(store *bucket) (any, error) {
		var data []byte
		err := store.read(ctx, hash, func(object io.Reader) (_ string, err error) {
			data, err = io.ReadAll(io.LimitReader(object, maxPacked))
			return events.Hash(data), err
		})
		return data, err
	})
	if err != nil {
		return nil, err
	}
	return data.([]byte), nil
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

func (l *Link) put(ctx context.Context, run, hash string, content io.ReadSeeker) error {
	_, err := l.transfer(ctx, "put", run, hash, func(store *bucket) (any, error) {
		if whole, err := l.isWhole(ctx, store, hash); whole || err != nil {
			return nil, err
		}
		if _, err := content.Seek(0, io.SeekStart); err != nil {
			return nil, err
		}
		return store.Put(ctx, jetstream.ObjectMeta{Name: hash}, &paced{Reader: content, settle: func() error {
			// Answered only after the chunks before it; each replaces the last.
			_, err := l.JS.PublishMsg(ctx, &nats.Msg{Subject: chunkSubject(Bucket(run), "pace"), Header: nats.Header{jetstream.MsgRollup: {jetstream.MsgRollupSubject}}})
			return err
		}})
	})
	return err
}

// paced keeps a Put from running ahead of the stream, which drops what it cannot buffer.
type paced struct {
	io.Reader
	settle func() error
	ahead  int
}

func (p *paced) Read(buf []byte) (int, error) {
	const window = 4 << 20
	if p.ahead >= window {
		if err := p.settle(); err != nil {
			return 0, err
		}
		p.ahead = 0
	}
	n, err := p.Reader.Read(buf)
	p.ahead += n
	return n, err
}

// isWhole counts an object's chunks, since a Put that failed can leave its name without them.
func (l *Link) isWhole(ctx context.Context, store *bucket, hash string) (bool, error) {
	object, err := store.GetInfo(ctx, hash)
	if errors.Is(err, jetstream.ErrObjectNotFound) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	stream, err := l.JS.Stream(ctx, BucketStream(object.Bucket)) // Info writes to its handle, so not the shared one
	if err != nil {
		return false, err
	}
	chunks := chunkSubject(object.Bucket, object.NUID)
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(chunks))
	return err == nil && info.State.Subjects[chunks] == uint64(object.Chunks), err
}

func chunkSubject(bucket, object string) string { return "$O." + bucket + ".C." + object }

// BucketStream names the stream that NATS keeps an object store in.
func BucketStream(bucket string) string { return "OBJ_" + bucket }

// Download copies a blob out of the run's object store, unless to has it.
func (l *Link) Download(ctx context.Context, run string, to events.Blobs, hash string) error {
	if to.Has(hash) {
		return nil
	}
	_, err := l.transfer(ctx, to.Dir, run, hash, func(store *bucket) (any, error) {
		return nil, store.read(ctx, hash, func(object io.Reader) (string, error) {
			file, err := to.Copy(object)
			return file.Hash, err
		})
	})
	return err
}

// bucket is an object store and the stream beneath it.
type bucket struct {
	jetstream.ObjectStore
	stream jetstream.Stream
}

// read hands an object to take, which returns the hash of what it read.
func (b *bucket) read(ctx context.Context, hash string, take func(io.Reader) (string, error)) error {
	info, err := b.GetInfo(ctx, hash)
	if err != nil {
		return err
	}
	// Without a deadline the client allows five seconds, whatever the size.
	ctx, cancel := context.WithTimeout(ctx, transferGrace+time.Duration(info.Size/slowestRate)*time.Second)
	defer cancel()
	object, err := b.open(ctx, info)
	if err != nil {
		return err
	}
	defer object.Close()
	got, err := take(object)
	if err == nil && got != hash {
		return Final(errors.New("it has other content than its name says"))
	}
	return err
}

// open reads a single chunk directly. Get would make a consumer, which a cluster must agree on.
func (b *bucket) open(ctx context.Context, info *jetstream.ObjectInfo) (io.ReadCloser, error) {
	if info.Chunks != 1 {
		return b.Get(ctx, info.Name)
	}
	chunk, err := b.stream.GetLastMsgForSubject(ctx, chunkSubject(info.Bucket, info.NUID))
	if err != nil {
		return nil, err
	}
	return io.NopCloser(bytes.NewReader(chunk.Data)), nil
}

// transfer persists with move, which callers that want the same thing at once share.
func (l *Link) transfer(ctx context.Context, kind, run, hash string, move func(*bucket) (any, error)) (result any, err error) {
	if !events.IsHash(hash) {
		return nil, fmt.Errorf("%.80q is no hash", hash)
	}
	err = Persist(ctx, func() (err error) {
		result, err, _ = l.transfers.Do(kind+run+hash, func() (any, error) {
			store, err := l.store(ctx, run)
			if err != nil {
				return nil, err
			}
			return move(store)
		})
		if err != nil {
			l.stores.Delete(run) // an embedded server that started anew has no bucket
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("object %s: %w", hash, err)
	}
	return result, nil
}

// store opens a run's bucket. On a cluster the coordinator has made it. One
// made here only carries copies, so its objects may expire.
func (l *Link) store(ctx context.Context, run string) (_ *bucket, err error) {
	if known, ok := l.stores.Load(run); ok {
		return known.(*bucket), nil
	}
	b := &bucket{}
	if b.ObjectStore, err = l.JS.ObjectStore(ctx, Bucket(run)); errors.Is(err, jetstream.ErrBucketNotFound) {
		b.ObjectStore, err = l.JS.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: Bucket(run), TTL: 24 * time.Hour})
	}
	if err == nil {
		b.stream, err = l.JS.Stream(ctx, BucketStream(Bucket(run)))
	}
	if err == nil {
		l.stores.Store(run, b)
	}
	return b, err
}
