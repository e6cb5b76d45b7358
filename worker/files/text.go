package files

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"swarm/worker/tool"
)

// Text reads UTF-8, or UTF-16 with a byte order mark. It refuses binary content,
// which would fill a model's context with noise.
func Text(r io.Reader) (io.Reader, error) {
	text := bufio.NewReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	start, err := text.Peek(text.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if bytes.IndexByte(start, 0) >= 0 || IsPDF(start) {
		return nil, tool.Errorf("unsupported", "it is not text")
	}
	return text, nil
}

// IsPDF reports whether content starts as a PDF does.
func IsPDF(content []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(content, "\ufeff \r\n\t"), []byte("%PDF-"))
}
