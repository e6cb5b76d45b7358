package workspace

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"swarm/events"
)

type blobSource struct{ events.Blobs }

func (s blobSource) Fetch(_ context.Context, hash string) (string, error) { return s.Path(hash), nil }

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// withInput makes workspaces of one run, whose input docs/a holds "given".
func withInput(t *testing.T) func() *Workspace {
	blobs, parent, shared := events.Blobs{Dir: t.TempDir(), Scratch: true}, t.TempDir(), &Shared{}
	hash, err := blobs.Put([]byte("given"))
	must(err)
	list, err := blobs.Put(events.Encode(events.Files{"docs/a": {Hash: hash, Size: 5}}))
	must(err)
	return func() *Workspace { return New(parent, blobSource{blobs}, blobs, nil, nil).WithInputs(shared, list) }
}

func TestInputsAreCopiedOnlyForACommand(t *testing.T) {
	w := withInput(t)()
	must(w.Write(t.Context(), "notes", nil))
	dir, err := w.OwnDir(t.Context())
	must(err)
	place := filepath.Join(dir, "inputs/docs/a")
	for _, name := range []string{"../inputs/docs/a", "docs/a", place} {
		file, err := w.Open(t.Context(), name)
		must(err)
		if content, _ := io.ReadAll(file); string(content) != "given" || file.Name() != place {
			t.Errorf("%s is %s, and holds %q", name, file.Name(), content)
		}
		must(file.Close())
	}
	for name, want := range map[string]string{"../inputs": "docs/", "docs": "a", ".": "notes"} {
		_, err := w.Open(t.Context(), name)
		if folder, _ := errors.AsType[Folder](err); !slices.Equal(folder, Folder{want}) {
			t.Errorf("%s lists %q: %v", name, folder, err)
		}
	}
	if _, err := os.Stat(place); err == nil {
		t.Error("reading a file or listing a folder copied it")
	}
}

func TestACopyOfTheInputsIsHandedOnUnlessItChanged(t *testing.T) {
	for name, change := range map[string]func(file string) error{
		"untouched": func(string) error { return nil },
		"rewritten": func(file string) error { return os.WriteFile(file, []byte("taken"), 0o600) },
		"deleted":   os.Remove,
		"locked":    func(file string) error { return os.Chmod(file, 0) },
		"added to":  func(file string) error { return os.Symlink("a", file+"2") },
	} {
		open := withInput(t)
		first, second := open(), open()
		dir, err := first.Dir(t.Context())
		must(err)
		held, err := os.Open(filepath.Join(dir, "inputs/docs/a")) // so that its inode is not used again
		must(err)
		before, err := held.Stat()
		must(errors.Join(err, change(held.Name()), first.Close()))
		dir, err = second.Dir(t.Context())
		must(err)
		after, err := os.Stat(filepath.Join(dir, "inputs/docs/a"))
		must(errors.Join(err, held.Close()))
		content, _ := os.ReadFile(filepath.Join(dir, "inputs/docs/a"))
		entries, _ := os.ReadDir(filepath.Join(dir, "inputs/docs"))
		if string(content) != "given" || len(entries) != 1 || os.SameFile(before, after) != (name == "untouched") {
			t.Errorf("%s: %q among %d files; the same copy: %v", name, content, len(entries), os.SameFile(before, after))
		}
	}
}

// Whether or not a snapshot looks at the whole folder, the journal must equal it.
func TestSnapshotsFollowTheFolder(t *testing.T) {
	open, old := withInput(t), time.Now().Add(-time.Hour)
	rapid.Check(t, func(t *rapid.T) {
		w, journal, calls := open(), events.Files{}, events.Files{}
		defer w.Close()
		dir, err := w.OwnDir(t.Context())
		must(err)
		names := rapid.SampledFrom([]string{"a", "b", "d", "d/a"})
		place := func(t *rapid.T) string { return filepath.Join(dir, Own, names.Draw(t, "name")) }
		command := func(run func(*rapid.T) error) func(*rapid.T) {
			return func(t *rapid.T) {
				defer w.Lend()()
				_ = run(t) // it may fail, as a command may
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"write": func(t *rapid.T) {
				_ = w.Write(t.Context(), names.Draw(t, "name"), []byte(rapid.StringN(0, 2, 2).Draw(t, "text")))
			},
			"restore": command(func(t *rapid.T) error {
				name := place(t)
				return errors.Join(os.WriteFile(name, []byte("old"), 0o600), os.Chtimes(name, old, old))
			}),
			"remove":  command(func(t *rapid.T) error { return os.RemoveAll(place(t)) }),
			"link":    command(func(t *rapid.T) error { return os.Link(place(t), place(t)) }),
			"symlink": command(func(t *rapid.T) error { return os.Symlink(names.Draw(t, "target"), place(t)) }),
			"": func(t *rapid.T) {
				preview := rapid.Bool().Draw(t, "preview")
				changes, err := w.snapshot(preview)
				must(err)
				want := events.Files{}
				must(filepath.WalkDir(filepath.Join(dir, Own), func(name string, entry fs.DirEntry, err error) error {
					if content, _ := os.ReadFile(name); entry.Type().IsRegular() {
						want[name[len(dir+"/task/"):]] = events.File{Hash: events.Hash(content), Size: int64(len(content))}
					}
					return err
				}))
				if !maps.Equal(journal.With(changes), want) {
					t.Fatalf("the journal has %v, and the folder %v", journal, want)
				}
				if !preview && !maps.Equal(calls.With(changes), want) {
					t.Fatalf("without the previews the journal has %v, and the folder %v", calls, want)
				}
			},
		})
	})
}

func TestAChangeThatKeepsSizeAndTimeIsSeen(t *testing.T) {
	t.Parallel()
	w, old := withInput(t)(), time.Now().Add(-time.Hour)
	dir, err := w.OwnDir(t.Context())
	must(err)
	at := func(name string) string { return filepath.Join(dir, Own, name) }
	unpack := func(name, content string) {
		must(errors.Join(w.Write(t.Context(), name, []byte(content)), os.Chtimes(at(name), old, old)))
	}
	for _, name := range []string{"a", "b", "c/f", "d/f"} {
		unpack(name, name)
	}
	time.Sleep(tick) // a newer file is read in any case
	journal, err := w.Snapshot()
	must(err)
	defer w.Lend()()
	must(errors.Join(os.WriteFile(at("a"), []byte("A"), 0o600), os.Chtimes(at("a"), old, old)))
	must(errors.Join(os.RemoveAll(at("c")), os.Rename(at("d"), at("c"))))
	changes, err := w.Snapshot()
	must(err)
	journal.With(changes)
	for name, want := range map[string]string{"a": "A", "b": "b", "c/f": "d/f"} {
		if journal[name].Hash != events.Hash([]byte(want)) {
			t.Errorf("%s is not journaled as %q", name, want)
		}
	}
}

func TestAWriteLooksAtNoOtherFileAndKeepsToTheLimit(t *testing.T) {
	w := withInput(t)()
	dir, err := w.OwnDir(t.Context())
	must(err)
	_, err = w.Snapshot()
	must(errors.Join(err, os.WriteFile(filepath.Join(dir, Own, "unseen"), nil, 0o600), w.Write(t.Context(), "a", nil)))
	if changes, err := w.Snapshot(); len(changes) != 1 || err != nil {
		t.Errorf("got %v, %v", changes, err)
	}
	w.files["big"] = events.File{Size: MaxBytes}
	must(w.Write(t.Context(), "a", []byte("x")))
	if _, err := w.Snapshot(); !errors.Is(err, ErrTooMuch) {
		t.Errorf("past the limit: %v", err)
	}
}
