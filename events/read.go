package events

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"

	fastjson "github.com/goccy/go-json"
)

// maxLine is far above any line that is written, since large bodies are references.
const maxLine = 16 << 20

// Read yields the events of the run in dir. A torn last line is left out;
// other damage ends the sequence with an error that names the line. The event
// is only valid until the next one: copy it to keep it.
func Read(dir string) iter.Seq2[*Event, error] {
	return ReadFile(filepath.Join(dir, FileName))
}

// ReadFile is Read for a log under any name.
func ReadFile(path string) iter.Seq2[*Event, error] {
	return func(yield func(*Event, error) bool) { new(Position).readFile(path)(yield) }
}

// Position is how far a reader has come in a log: always to the start of a line. The zero Position is the log's start.
type Position struct {
	offset int64
	seq    int64
	last   Type
}

// Read is the package's Read from p on. It moves p past each event that it yields.
func (p *Position) Read(dir string) iter.Seq2[*Event, error] {
	return p.readFile(filepath.Join(dir, FileName))
}

func (p *Position) readFile(path string) iter.Seq2[*Event, error] {
	return func(yield func(*Event, error) bool) {
		file, err := os.Open(path)
		if err != nil {
			yield(nil, err)
			return
		}
		defer file.Close()
		p.drain(file, yield)
	}
}

// batch is a run of lines. Where err is set, the line after its events is at fault.
type batch struct {
	text    []byte
	sizes   []int
	decoded sync.WaitGroup
	events  []Event
	err     error
}

// drain yields every whole line from p on, and reports whether to go on. Several
// batches are decoded ahead, side by side, while the caller works on the last.
func (p *Position) drain(file *os.File, yield func(*Event, error) bool) bool {
	const ahead = 4
	full, spare, stop := make(chan *batch, ahead), make(chan *batch, ahead+2), make(chan struct{})
	defer close(stop)
	go readBatches(io.NewSectionReader(file, p.offset, math.MaxInt64-p.offset), full, spare, stop)
	for b := range full {
		b.decoded.Wait()
		for i := range b.events {
			e := &b.events[i]
			if e.Seq != p.seq+1 {
				b.err = fmt.Errorf("seq is %d where %d belongs", e.Seq, p.seq+1)
				break
			}
			p.offset, p.seq, p.last = p.offset+int64(b.sizes[i]), e.Seq, e.Type
			if !yield(e, nil) {
				return false
			}
		}
		if b.err != nil {
			yield(nil, fmt.Errorf("%s: line %d is damaged: %w", file.Name(), p.seq+1, b.err))
			return false
		}
		spare <- b
	}
	return true
}

func readBatches(r io.Reader, full chan<- *batch, spare <-chan *batch, stop <-chan struct{}) {
	const batchBytes = 128 << 10
	defer close(full)
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 64<<10), maxLine)
	lines.Split(wholeLines)
	for more := true; more; {
		b := &batch{}
		if len(spare) > 0 {
			b = <-spare
		}
		b.text, b.sizes = b.text[:0], b.sizes[:0]
		for more && len(b.text) < batchBytes {
			if more = lines.Scan(); more {
				b.text, b.sizes = append(b.text, lines.Bytes()...), append(b.sizes, len(lines.Bytes()))
			}
		}
		if b.err = lines.Err(); errors.Is(b.err, bufio.ErrTooLong) {
			b.err = fmt.Errorf("it is longer than the limit of %d MB", maxLine>>20)
		}
		b.decoded.Go(b.decode)
		select {
		case full <- b:
		case <-stop:
			return
		}
	}
}

func (b *batch) decode() {
	b.events = slices.Grow(b.events[:0], len(b.sizes))[:len(b.sizes)]
	clear(b.events)
	text := b.text
	for i, size := range b.sizes {
		if err := parse(text[:size], &b.events[i]); err != nil {
			b.events, b.err = b.events[:i], err
			return
		}
		text = text[size:]
	}
}

// wholeLines leaves out a last line that has no end.
func wholeLines(data []byte, _ bool) (int, []byte, error) {
	if i := bytes.IndexByte(data, '\n'); i >= 0 {
		return i + 1, data[:i+1], nil
	}
	return 0, nil, nil
}

// parse uses another decoder than Decode: on these lines it is three times as fast.
func parse(line []byte, e *Event) error {
	if err := fastjson.Unmarshal(line, e); err != nil {
		return err
	}
	if e.V != Version {
		return fmt.Errorf("it has format version %d, and this swarm reads version %d", e.V, Version)
	}
	return nil
}

// Ends returns the first and the last event of a run without reading the rest.
func Ends(dir string) (first, last Event, err error) {
	file, err := os.Open(filepath.Join(dir, FileName))
	if err != nil {
		return first, last, err
	}
	defer file.Close()
	tail, _, _, err := lastLine(file)
	if err != nil {
		return first, last, err
	}
	head, err := bufio.NewReader(file).ReadBytes('\n')
	if err != nil {
		return first, last, fmt.Errorf("%s holds no event: %w", file.Name(), err)
	}
	if err := errors.Join(parse(head, &first), parse(tail, &last)); err != nil {
		return first, last, fmt.Errorf("%s is damaged: %w", file.Name(), err)
	}
	return first, last, nil
}

// lastLine returns the last whole line, the offset after it, and the file's size.
func lastLine(file *os.File) (line []byte, end, size int64, err error) {
	info, err := file.Stat()
	if err != nil {
		return nil, 0, 0, err
	}
	size = info.Size()
	for span := int64(1024); ; span *= 8 {
		from := max(0, size-span)
		buf := make([]byte, size-from)
		if _, err := file.ReadAt(buf, from); err != nil {
			return nil, 0, 0, err
		}
		stop := bytes.LastIndexByte(buf, '\n')
		start := bytes.LastIndexByte(buf[:max(stop, 0)], '\n')
		if start >= 0 || from == 0 {
			return buf[start+1 : stop+1], from + int64(stop) + 1, size, nil
		}
	}
}
