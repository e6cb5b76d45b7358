package wire

import (
	"bytes"
	"cmp"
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
)

// Bucket names a run's object store.
func Bucket(run string) string { return "swarm-" + run }

// Fits reports whether data can be one message.
func (l *Link) Fits(data []byte) bool {
	return int64(len(data)) < l.NC.MaxPayload()-1024 && (l.Near || len(data) <= chunkSize)
}

// Pack makes a message of data, through the object store if it does not fit.
func (l *Link) Pack(ctx context.Context, run, subject string, data []byte) (*nats.Msg, error) {
	if l.Fits(data) {
		return &nats.Msg{Subject: subject, Data: data}, nil
	}
	if len(data) > maxPacked {
		return nil, ErrTooLarge
	}
	hash := events.Hash(data)
	return &nats.Msg{Subject: subject, Header: nats.Header{objectHeader: {hash}}}, l.put(ctx, run, hash, bytes.NewReader(data), int64(len(data)))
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
		err := l.read(ctx, store, hash, func(object io.Reader) (_ string, err error) {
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
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return l.put(ctx, run, hash, file, info.Size())
}

func (l *Link) put(ctx context.Context, run, hash string, content io.ReaderAt, size int64) error {
	_, err := l.transfer(ctx, "put", run, hash, func(store *bucket) (any, error) {
		if whole, err := l.isWhole(ctx, store, hash); whole || err != nil {
			return nil, err
		}
		step, left, leave := &io.LimitedReader{R: io.NewSectionReader(content, 0, size)}, size, func() {}
		defer func() { leave() }()
		return store.Put(ctx, jetstream.ObjectMeta{Name: hash, Opts: &jetstream.ObjectMetaOptions{ChunkSize: chunkSize}}, readerFunc(func(buf []byte) (_ int, err error) {
			if step.N == 0 && left > 0 {
				if left < size { // answered only after the chunks before it; each replaces the last
					_, err = l.JS.PublishMsg(ctx, &nats.Msg{Subject: chunkSubject(Bucket(run), "pace"), Header: nats.Header{jetstream.MsgRollup: {jetstream.MsgRollupSubject}}})
				}
				if leave(); err != nil {
					return 0, err
				}
				if step.N, leave, err = l.up.enter(ctx, left); err != nil {
					return 0, err
				}
				left -= step.N
			}
			return step.Read(buf)
		}))
	})
	return err
}

type readerFunc func([]byte) (int, error)

func (r readerFunc) Read(buf []byte) (int, error) { return r(buf) }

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
		return nil, l.read(ctx, store, hash, func(object io.Reader) (string, error) {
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
func (l *Link) read(ctx context.Context, b *bucket, hash string, take func(io.Reader) (string, error)) error {
	info, err := b.GetInfo(ctx, hash)
	if err != nil {
		return err
	}
	object := &chunks{stream: b.stream, subject: chunkSubject(info.Bucket, info.NUID), left: int64(info.Size)}
	defer object.close(ctx)
	got, err := take(readerFunc(func(buf []byte) (int, error) {
		if object.arrived.Len() == 0 && object.left > 0 {
			if err := object.pull(ctx, l.down); err != nil {
				return 0, err
			}
		}
		return object.arrived.Read(buf)
	}))
	if err == nil && got != hash {
		return Final(errors.New("it has other content than its name says"))
	}
	return err
}

// chunks reads an object at the link's pace. The store's own Get has the server send megabytes ahead.
type chunks struct {
	stream   jetstream.Stream
	subject  string
	left     int64
	consumer jetstream.Consumer
	arrived  bytes.Buffer
}

func (c *chunks) pull(ctx context.Context, w *window) error {
	n, leave, err := w.enter(ctx, c.left)
	if err != nil {
		return err
	}
	defer leave()
	ctx, cancel := context.WithTimeout(ctx, stepPatience)
	defer cancel()
	if c.consumer == nil && c.left <= chunkSize { // without a consumer, which a cluster must agree on
		chunk, err := c.stream.GetLastMsgForSubject(ctx, c.subject)
		if err == nil {
			c.arrived, c.left = *bytes.NewBuffer(chunk.Data), 0
		}
		return err
	}
	if c.consumer == nil {
		if c.consumer, err = c.stream.CreateConsumer(ctx, jetstream.ConsumerConfig{
			FilterSubject: c.subject, AckPolicy: jetstream.AckNonePolicy, Replicas: 1, MemoryStorage: true, InactiveThreshold: Patience,
		}); err != nil {
			return err
		}
	}
	batch, err := c.consumer.Fetch(int((n+chunkSize-1)/chunkSize), jetstream.FetchContext(ctx))
	if err != nil {
		return err
	}
	for chunk := range batch.Messages() {
		c.arrived.Write(chunk.Data())
	}
	if c.left -= n; int64(c.arrived.Len()) < n {
		return cmp.Or(batch.Error(), nats.ErrTimeout)
	}
	return nil
}

func (c *chunks) close(ctx context.Context) {
	if c.consumer != nil {
		go func() { _ = c.stream.DeleteConsumer(context.WithoutCancel(ctx), c.consumer.CachedInfo().Name) }() // or it expires
	}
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
