package cluster

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"swarm/events"
	"swarm/swarm"
)

// TaskFile is the name of the task file's copy in a run's folder.
const TaskFile = "task.yaml"

// pieceSize is how many bytes of the log are copied in one step.
const pieceSize = 512 << 10

// Copy is a run's folder on this machine, which follows the stream. What the
// stream holds is not trusted: no name in it can lead out of the folder.
type Copy struct {
	run   *Run
	dir   string
	blobs events.Blobs
	whole bool // every blob is wanted, not only the bodies of events

	file      *os.File
	held      *bufio.Reader // the part of the file that has yet to be compared with the stream
	seq       int64
	last      events.Type
	messages  jetstream.MessagesContext
	delivered uint64 // by messages
}

// CopyTo opens the copy in dir, whose lock the caller holds. Without whole it
// gets enough to be read, and not enough to be resumed.
func (r *Run) CopyTo(dir string, whole bool) (*Copy, error) {
	file, err := os.OpenFile(filepath.Join(dir, events.FileName), os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Copy{run: r, dir: dir, blobs: events.BlobsOf(dir), whole: whole, file: file, held: bufio.NewReader(io.NewSectionReader(file, 0, info.Size()))}, nil
}

// Close makes the copy durable.
func (c *Copy) Close() error {
	if c.messages != nil {
		c.messages.Stop()
	}
	return errors.Join(c.file.Sync(), c.file.Close())
}

// CatchUp copies the stream up to the given message.
func (c *Copy) CatchUp(ctx context.Context, message uint64) error {
	var piece []byte
	for c.run.at < message {
		lines, err := c.next(ctx, readPatience)
		if piece = append(piece, lines...); err == nil && (len(piece) >= pieceSize || c.run.at == message) {
			piece, err = piece[:0], c.take(ctx, piece)
		}
		if err != nil {
			return c.run.failed(err)
		}
	}
	hash := c.run.stream.CachedInfo().Config.Metadata[metaTaskFile]
	if _, err := os.Stat(filepath.Join(c.dir, TaskFile)); err == nil || !c.whole || hash == "" || message == 0 {
		return nil
	}
	if err := c.download(ctx, []string{hash}); err != nil {
		return c.run.failed(err)
	}
	return c.blobs.Extract(c.dir, events.Files{TaskFile: {Hash: hash}})
}

// Follow goes on copying until the run ends or its lease lapses.
func (c *Copy) Follow(ctx context.Context) error {
	for c.last != events.RunCompleted {
		lines, err := c.next(ctx, time.Second)
		if err == nil {
			err = c.take(ctx, lines)
		}
		if errors.Is(err, nats.ErrTimeout) {
			var lease Lease
			if lease, err = c.run.Lease(ctx); err != nil || !lease.Held() && lease.Message == c.run.at {
				return err
			}
		} else if err != nil {
			return c.run.failed(err)
		}
	}
	return nil
}

// next returns the message after the last one read. A reader that falls silent
// is replaced, since the node that served it may be gone.
func (c *Copy) next(ctx context.Context, patience time.Duration) ([]byte, error) {
	for deadline := time.Now().Add(patience); ctx.Err() == nil && time.Now().Before(deadline); {
		msg, err := c.read(ctx)
		if err != nil {
			continue
		}
		if meta, err := msg.Metadata(); err != nil || meta.Sequence.Stream != c.run.at+1 {
			return nil, fmt.Errorf("its stream lacks message %d", c.run.at+1)
		}
		c.run.at++
		return c.run.cluster.Unpack(ctx, c.run.ID, &nats.Msg{Header: msg.Headers(), Data: msg.Data()})
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return nil, nats.ErrTimeout
}

func (c *Copy) read(ctx context.Context) (msg jetstream.Msg, err error) {
	ctx, cancel := context.WithTimeout(ctx, askFor)
	defer cancel()
	if c.messages == nil {
		var reader jetstream.Consumer
		reader, err = c.run.stream.CreateConsumer(ctx, jetstream.ConsumerConfig{
			DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: c.run.at + 1, AckPolicy: jetstream.AckNonePolicy,
			Replicas: 1, MemoryStorage: true, InactiveThreshold: 5 * time.Second,
		})
		if err == nil {
			c.messages, err = reader.Messages(jetstream.PullMaxBytes(pieceSize))
		}
		if err != nil {
			<-ctx.Done()
			return nil, err
		}
		c.delivered = 0
	}
	if msg, err = c.messages.Next(jetstream.NextContext(ctx)); err == nil {
		c.delivered++
		if meta, _ := msg.Metadata(); meta == nil || meta.Sequence.Consumer != c.delivered {
			err = errors.New("a message was lost on the way")
		}
	}
	if err != nil {
		c.messages.Stop()
		c.messages = nil
	}
	return msg, err
}

// take stores the blobs of lines, and then those of the lines that the file lacks.
func (c *Copy) take(ctx context.Context, lines []byte) error {
	first := c.seq + 1
	if _, err := c.scan(lines, func(hashes []string) error { return c.download(ctx, hashes) }); err != nil {
		return err
	}
	have := make([]byte, len(lines))
	n, err := io.ReadFull(c.held, have)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	if !bytes.Equal(have[:n], lines[:n]) {
		same := 0
		for have[same] == lines[same] {
			same++
		}
		return fmt.Errorf("line %d of %s is not what the cluster holds. To go on from the cluster's log, move that run's folder away",
			first+int64(bytes.Count(lines[:same], []byte("\n"))), c.file.Name())
	}
	_, err = c.file.Write(lines[n:])
	return err
}

// Offer appends what the file holds beyond the stream's end: all of it for a
// run that moves to the cluster. Call it after CatchUp.
func (c *Copy) Offer(ctx context.Context, owner string, extra []string) error {
	for {
		var lines []byte
		for len(lines) < pieceSize {
			line, err := c.held.ReadBytes('\n')
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return err
			}
			lines = append(lines, line...)
		}
		if len(lines) == 0 {
			return nil
		}
		hashes, err := c.scan(lines, func([]string) error { return nil })
		if err == nil {
			err = c.run.Append(ctx, owner, lines, c.blobs, append(hashes, extra...))
		}
		if err != nil {
			return err
		}
	}
}

func (c *Copy) download(ctx context.Context, hashes []string) error {
	return c.run.move(hashes, func(hash string) error { return c.run.cluster.Download(ctx, c.run.ID, c.blobs, hash) })
}

// scan checks the lines that come next, and lists the blobs that they refer
// to. fetch is given each blob before it is read, and the others at the end.
func (c *Copy) scan(lines []byte, fetch func([]string) error) ([]string, error) {
	var batch []events.Event
	var bodies, others []string
	for line := range bytes.Lines(lines) {
		var e events.Event
		c.seq++
		if events.Decode(line, &e) != nil || e.Seq != c.seq || e.RunID != c.run.ID || line[len(line)-1] != '\n' {
			return nil, fmt.Errorf("line %d of its log is damaged", c.seq)
		}
		if c.last, batch = e.Type, append(batch, e); e.Content().Ref != "" {
			bodies = append(bodies, e.Body.Ref)
		}
	}
	if err := fetch(bodies); err != nil || !c.whole {
		return nil, err
	}
	for i := range batch {
		e := &batch[i]
		if err := c.blobs.Inflate(e); err != nil {
			return nil, err
		}
		others = append(others, e.Content().Hashes()...)
		if e.Seq == 1 {
			plan, err := readPlan(e)
			if err != nil {
				return nil, err
			}
			others = append(others, plan.Hashes()...)
		}
	}
	return append(bodies, others...), fetch(others)
}

// readPlan refuses the names in a plan that would become paths outside the run's folder.
func readPlan(e *events.Event) (*swarm.Plan, error) {
	plan := &swarm.Plan{}
	if err := events.Decode(e.Content().Detail, plan); err != nil {
		return nil, fmt.Errorf("its plan cannot be read: %w", err)
	}
	if slices.ContainsFunc(plan.File.Tasks, func(t swarm.TaskDef) bool {
		return t.ID == "" || t.ID[0] == '.' || strings.ContainsAny(t.ID, "/\x00")
	}) {
		return nil, errors.New("its plan has an id that is no safe file name")
	}
	return plan, nil
}
