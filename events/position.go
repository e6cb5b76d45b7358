package events

import (
	"iter"
	"os"
	"path/filepath"
)

// Position is how far a reader has come in a log. The zero Position is its start.
type Position struct{ at cursor }

// Read is the package's Read from p on. It moves p past each event that it yields.
func (p *Position) Read(dir string) iter.Seq2[*Event, error] {
	return func(yield func(*Event, error) bool) {
		file, err := os.Open(filepath.Join(dir, FileName))
		if err != nil {
			yield(nil, err)
			return
		}
		defer file.Close()
		p.at.file = file
		p.at.drain(yield)
	}
}
