package shell

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
)

const (
	// maxOutput is how much of a command's output is kept on disk, besides its end.
	maxOutput = 64 << 20
	// maxTail is how much of the end is always kept.
	maxTail = 64 << 10
)

// output takes all that a command prints, so that the command never blocks, and keeps its start and its end.
type output struct {
	file  *os.File // nil keeps only the end
	limit int64
	full  func() // if set, is called once the output passes limit

	mu   sync.Mutex
	size int64
	tail []byte
	err  error
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if room := o.limit - o.size; room > 0 && o.err == nil {
		_, o.err = o.file.Write(p[:min(room, int64(len(p)))])
	}
	if o.size += int64(len(p)); o.size > o.limit && o.full != nil {
		go o.full()
		o.full = nil
	}
	if len(o.tail) > 2*maxTail {
		o.tail = append(o.tail[:0], o.tail[len(o.tail)-maxTail:]...)
	}
	o.tail = append(o.tail, p...)
	return len(p), nil
}

// end returns up to n of the last bytes, and how many there have been in all.
func (o *output) end(n int) (string, int64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return strings.ToValidUTF8(string(o.tail[max(0, len(o.tail)-n):]), "\ufffd"), o.size
}

// close completes the file with the output's end, and says what is missing before it.
func (o *output) close() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if over := o.size - o.limit; over > 0 && o.err == nil {
		end := o.tail[int64(len(o.tail))-min(over, maxTail):]
		if lost := over - int64(len(end)); lost > 0 {
			end = fmt.Appendf(nil, "\n[%d bytes were dropped here: only the first %d MB and the end of an output are kept]\n%s", lost, o.limit>>20, end)
		}
		_, o.err = o.file.Write(end)
	}
	o.tail = nil
	return errors.Join(o.err, o.file.Close())
}
