package tool

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"math/bits"
	"unicode/utf8"
)

// window returns up to n characters from offset on, and how many r holds in
// all. A byte that is not UTF-8 is one character. Only the blocks that the
// window touches are decoded.
func window(r io.Reader, offset, n int) (taken []rune, total int, err error) {
	const blockSize = 64 << 10
	in := bufio.NewReaderSize(r, blockSize)
	for last := false; !last; {
		block, err := in.Peek(blockSize)
		if last = errors.Is(err, io.EOF); !last {
			if err != nil {
				return nil, 0, err
			}
			block = wholeRunes(block)
		}
		count := countRunes(block)
		if skip := max(offset-total, 0); skip < count && len(taken) < n {
			taken = append(taken, []rune(string(block))[skip:min(count, skip+n-len(taken))]...)
		}
		total += count
		_, _ = in.Discard(len(block)) // it is in the buffer
	}
	return taken, total, nil
}

// wholeRunes leaves out a character that may go on in the next block.
func wholeRunes(block []byte) []byte {
	for end := len(block) - 1; end > len(block)-utf8.UTFMax; end-- {
		if utf8.RuneStart(block[end]) {
			return block[:end]
		}
	}
	return block
}

// countRunes is utf8.RuneCount, eight bytes at a time.
func countRunes(block []byte) int {
	count := 0
	if utf8.Valid(block) {
		for ; len(block) >= 8; block = block[8:] {
			word := binary.LittleEndian.Uint64(block)
			count += 8 - bits.OnesCount64(word&^(word<<1)&0x8080808080808080) // less the bytes 10xxxxxx
		}
		for len(block) > 0 && !utf8.RuneStart(block[0]) {
			block = block[1:]
		}
	}
	return count + utf8.RuneCount(block)
}
