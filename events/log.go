package events

import (
	"bytes"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

// FileName is the log's name in a run's folder.
const FileName = "events.jsonl"

// maxInline is the largest body kept in its line, so that tail stays readable.
const maxInline = 4096

// ErrLive means that another process is writing the run.
var ErrLive = errors.New("the run is live: another process is its coordinator")

// Log is the one writer of a run. It holds the run's lock until Close.
type Log struct {
	// Mirror, if set, is given each batch of lines, and the blobs they refer
	// to, before the file is. An error refuses the batch.
	Mirror func(lines []byte, hashes []string) error

	file  *os.File
	blobs Blobs
	lines bytes.Buffer
	heads bytes.Buffer
	err   error
}

// Open locks the log in dir, creating it if need be, and drops a torn last line.
func Open(dir string) (*Log, error) {
	file, err := os.OpenFile(filepath.Join(dir, FileName), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	if err = lock(file); err == nil {
		err = dropTorn(file)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Log{file: file, blobs: BlobsOf(dir)}, nil
}

// lock tries for a moment, because a reader's probe holds the lock briefly.
func lock(file *os.File) error {
	for range 40 {
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return err
		}
		time.Sleep(5 * time.Millisecond)
	}
	return ErrLive
}

// Live reports whether a process on this machine is writing the run in dir.
func Live(dir string) bool { return Locked(filepath.Join(dir, FileName)) }

// Locked reports whether a process holds the file's lock, which a killed one does not.
func Locked(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

func dropTorn(file *os.File) error {
	_, end, size, err := lastLine(file)
	if err != nil || end == size {
		return err
	}
	return file.Truncate(end)
}

// Commit appends the events with one write and at most one sync, then hands
// each, without its body, to public. After one failure every Commit fails,
// since the file may end in half a line.
func (l *Log) Commit(batch []Event, public func(Type, []byte)) error {
	if l.err != nil || len(batch) == 0 {
		return l.err
	}
	if err := l.write(batch); err != nil {
		l.err = fmt.Errorf("cannot append to the run's log: %w", err)
		return l.err
	}
	if public != nil {
		i := 0
		for head := range bytes.Lines(l.heads.Bytes()) {
			public(batch[i].Type, head[:len(head)-1])
			i++
		}
	}
	return nil
}

func (l *Log) write(batch []Event) error {
	l.lines.Reset()
	l.heads.Reset()
	var hashes []string
	large, durable := map[string][]byte{}, false
	for i := range batch {
		if err := l.encode(batch[i], large); err != nil {
			return err
		}
		if l.Mirror != nil {
			hashes = append(hashes, batch[i].Content().Hashes()...)
		}
		durable = durable || batch[i].Type.Durable()
	}
	if len(large) > 0 {
		if err := l.blobs.putAll(large); err != nil {
			return err
		}
	}
	if l.Mirror != nil {
		if err := l.Mirror(l.lines.Bytes(), slices.AppendSeq(hashes, maps.Keys(large))); err != nil {
			return err
		}
	}
	if _, err := l.file.Write(l.lines.Bytes()); err != nil || !durable {
		return err
	}
	return l.file.Sync()
}

// encode adds e to both buffers, encoding the shared part once. A body that
// must be a blob goes into large, by hash.
func (l *Log) encode(e Event, large map[string][]byte) error {
	body, start := e.Body, l.heads.Len()
	e.Body = nil
	if err := json.MarshalWrite(&l.heads, &e, encoding); err != nil {
		return err
	}
	l.lines.Write(l.heads.Bytes()[start : l.heads.Len()-1])
	l.heads.WriteByte('\n')
	if body != nil {
		content := Encode(body)
		if len(content) > maxInline {
			hash := Hash(content)
			large[hash], content = content, Encode(Body{Ref: hash, Bytes: len(content)})
		}
		l.lines.WriteString(`,"body":`)
		l.lines.Write(content)
	}
	l.lines.WriteString("}\n")
	return nil
}

// Close releases the lock.
func (l *Log) Close() error { return l.file.Close() }
