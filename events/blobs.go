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

	"golang.org/x/sync/errgroup"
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

// HashFile names the content of the file at path, in constant memory.
func HashFile(path string) (string, error) {
	if info, err := os.Stat(path); err != nil {
		return "", err
	} else if !info.Mode().IsRegular() { // opening a pipe would block
		return "", ErrIrregular
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return hex.EncodeToString(sum.Sum(nil)), err
}

// ErrIrregular is HashFile's error for a folder, a pipe or a device.
var ErrIrregular = errors.New("no regular file")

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
	hash := Hash(content)
	return hash, b.putAll(map[string][]byte{hash: content})
}

// Together is for storing many blobs side by side, so that the disk can serve many syncs as one.
func Together() *errgroup.Group {
	group := &errgroup.Group{}
	group.SetLimit(64)
	return group
}

func (b Blobs) putAll(byHash map[string][]byte) error {
	group := Together()
	written := false
	for hash, content := range byHash {
		if !b.Has(hash) {
			written = true
			group.Go(func() error {
				_, err := b.write(bytes.NewReader(content))
				return err
			})
		}
	}
	if err := group.Wait(); err != nil || !written {
		return err
	}
	return b.syncNames()
}

// Copy stores what r holds durably, in constant memory.
func (b Blobs) Copy(r io.Reader) (File, error) {
	file, err := b.write(r)
	if err != nil {
		return File{}, err
	}
	return file, b.syncNames()
}

func (b Blobs) syncNames() error {
	if b.Scratch {
		return nil
	}
	return SyncDir(b.Dir)
}

func (b Blobs) write(r io.Reader) (File, error) {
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
	return file, nil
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

// Extract writes files under dir, which it makes. No path can lead outside dir.
func (b Blobs) Extract(dir string, files Files) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, file := range files {
		if err := b.extract(root, name, file); err != nil {
			return err
		}
	}
	return nil
}

func (b Blobs) extract(root *os.Root, name string, file File) error {
	content, err := os.Open(b.Path(file.Hash))
	if err != nil {
		return err
	}
	defer content.Close()
	if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	mode := os.FileMode(0o600)
	if file.Exec {
		mode = 0o700
	}
	out, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, content)
	return errors.Join(err, out.Close())
}

// Link takes a blob from a store on the same file system without copying it.
func (b Blobs) Link(from Blobs, hash string) error {
	file, err := os.Open(from.Path(hash))
	if err != nil {
		return err
	}
	defer file.Close()
	if err := errors.Join(file.Sync(), os.MkdirAll(b.Dir, 0o700)); err != nil {
		return err
	}
	if err := os.Link(from.Path(hash), b.Path(hash)); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	return SyncDir(b.Dir)
}

// Adopt links blobs of another run into this one.
func (b Blobs) Adopt(from Blobs, hashes []string) error {
	if err := os.MkdirAll(b.Dir, 0o700); err != nil {
		return err
	}
	for _, hash := range hashes {
		if b.Has(hash) || os.Link(from.Path(hash), b.Path(hash)) == nil {
			continue
		}
		content, err := from.Get(hash) // some file systems have no links
		if err == nil {
			_, err = b.Put(content)
		}
		if err != nil {
			return err
		}
	}
	return SyncDir(b.Dir)
}
