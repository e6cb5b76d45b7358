package events

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sort"
	"strconv"
)

// Find returns the events with these seqs from the log in dir, each by binary search.
func Find(dir string, seqs []int64) ([]Event, error) {
	if len(seqs) == 0 {
		return nil, nil
	}
	file, err := os.Open(filepath.Join(dir, FileName))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	lines := bufio.NewReader(nil)
	// lineFrom is the first whole line that starts at offset or later, or nil.
	lineFrom := func(offset int) []byte {
		lines.Reset(io.NewSectionReader(file, int64(max(offset-1, 0)), size))
		if offset > 0 {
			_, _ = lines.ReadBytes('\n') // the next read fails too
		}
		if line, err := lines.ReadBytes('\n'); err == nil {
			return line
		}
		return nil
	}
	found := make([]Event, len(seqs))
	for i, seq := range seqs {
		offset := sort.Search(int(size), func(offset int) bool {
			_, rest, _ := bytes.Cut(lineFrom(offset), []byte(`"seq":`))
			digits, _, _ := bytes.Cut(rest, []byte(","))
			n, err := strconv.ParseInt(string(digits), 10, 64)
			return err != nil || n >= seq
		})
		if parse(lineFrom(offset), &found[i]) != nil || found[i].Seq != seq {
			return nil, fmt.Errorf("%s: line %d is missing or damaged", file.Name(), seq)
		}
	}
	return found, nil
}
