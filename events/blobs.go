package events

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// Blobs is a folder of content named by its SHA-256, made on first use.
type Blobs struct {
	Dir     string
	Scratch bool // a cache: nothing is synced
}

// BlobsOf returns the blobs of the run in dir.
func BlobsOf(dir string) Blobs { return Blobs{Dir: filepath.Join(dir, "blobs")} }

// Hash names content.
func Hash(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// IsHash reports whether s is a hash, and so safe in a path or a subject.
func IsHash(s string) bool {
	return len(s) == 2*sha256.Size && strings.Trim(s, "0123456789abcdef") == ""
}

// Path is where the blob is kept. What is no hash leads to no file.
func (b Blobs) Path(hash string) string {
	if !IsHash(hash) {
		hash = "invalid"
	}
	return filepath.Join(b.Dir, hash)
}

// Has reports whether the blob is stored.
func (b Blobs) Has(hash string) bool {
	_, err := os.Stat(b.Path(hash))
	return err == nil
}

// Put stores content durably and returns its hash.
func (b Blobs) Put(content []byte) (string, error) {
	if hash := Hash(content); b.Has(hash) {
		return hash, nil
	}
	file, err := b.Copy(bytes.NewReader(content))
	return file.Hash, err
}

// Copy stores what r holds durably, in constant memory.
func (b Blobs) Copy(r io.Reader) (File, error) {
	if err := os.MkdirAll(b.Dir, 0o700); err != nil {
		return File{}, err
	}
	tmp, err := os.CreateTemp(b.Dir, ".part-")
	if err != nil {
		return File{}, err
	}
	sum := sha256.New()
	size, err := io.Copy(io.MultiWriter(tmp, sum), r)
	if err == nil && !b.Scratch {
		err = tmp.Sync()
	}
	file := File{Hash: hex.EncodeToString(sum.Sum(nil)), Size: size}
	if err = errors.Join(err, tmp.Close()); err == nil {
		err = os.Rename(tmp.Name(), b.Path(file.Hash))
	}
	if err != nil {
		_ = os.Remove(tmp.Name())
		return File{}, err
	}
	if b.Scratch {
		return file, nil
	}
	return file, SyncDir(b.Dir)
}

// Get returns a blob after checking it against its hash.
func (b Blobs) Get(hash string) ([]byte, error) {
	content, err := os.ReadFile(b.Path(hash))
	if err == nil && Hash(content) != hash {
		return nil, fmt.Errorf("%s is damaged: its content does not match its hash", b.Path(hash))
	}
	return content, err
}

// Inflate replaces a body that is a reference by the body itself.
func (b Blobs) Inflate(e *Event) error {
	if e.Body == nil || e.Body.Ref == "" {
		return nil
	}
	content, err := b.Get(e.Body.Ref)
	if err != nil {
		return fmt.Errorf("the body of event %d: %w", e.Seq, err)
	}
	e.Body = &Body{}
	return Decode(content, e.Body)
}

// SyncDir makes the names in dir durable.
func SyncDir(dir string) error {
	d, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(d.Sync(), d.Close())
}
