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
)

// Read yields the events of the run in dir. A torn last line is left out;
// other damage ends the sequence with an error that names the line. The event
// is only valid until the next one: copy it to keep it.
func Read(dir string) iter.Seq2[*Event, error] {
	return func(yield func(*Event, error) bool) { new(Position).Read(dir)(yield) }
}

// cursor is a reader's place in the file: always the start of a line.
type cursor struct {
	file   *os.File
	offset int64
	seq    int64
	last   Type
}

// drain yields every whole line from the cursor on, and reports whether to go on.
func (c *cursor) drain(yield func(*Event, error) bool) bool {
	r := bufio.NewReaderSize(io.NewSectionReader(c.file, c.offset, math.MaxInt64-c.offset), 64<<10)
	var e Event
	for {
		line, err := r.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return true
		}
		if err == nil {
			err = parse(line, &e)
		}
		if err == nil && e.Seq != c.seq+1 {
			err = fmt.Errorf("seq is %d where %d belongs", e.Seq, c.seq+1)
		}
		if err != nil {
			yield(nil, fmt.Errorf("%s: line %d is damaged: %w", c.file.Name(), c.seq+1, err))
			return false
		}
		c.offset, c.seq, c.last = c.offset+int64(len(line)), e.Seq, e.Type
		if !yield(&e, nil) {
			return false
		}
	}
}

func parse(line []byte, e *Event) error {
	*e = Event{}
	if err := Decode(line, e); err != nil {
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
