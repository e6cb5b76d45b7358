package workspace

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"testing"

	"swarm/events"
)

type blobSource struct{ events.Blobs }

func (s blobSource) Fetch(_ context.Context, hash string) (string, error) { return s.Path(hash), nil }

func TestInputsAreCopiedOnlyForAFolderOrACommand(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	blobs := events.Blobs{Dir: t.TempDir(), Scratch: true}
	hash, err := blobs.Put([]byte("given"))
	must(err)
	w := New(t.TempDir(), blobSource{blobs}, blobs, nil, events.Files{"inputs/docs/a": {Hash: hash, Size: 5}})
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
	if _, err := os.Stat(place); err == nil {
		t.Error("reading a file copied it")
	}
	folder, err := w.Open(t.Context(), "../inputs/docs")
	must(err)
	defer folder.Close()
	if names, _ := folder.Readdirnames(-1); len(names) != 1 {
		t.Errorf("the folder lists %q", names)
	}
}
