package web

import (
	"io"
	"net/http"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"swarm/events"
	"swarm/swarm"
)

// getFile serves a file of a task. The path is only ever a key of the task's own list.
func (s *server) getFile(w http.ResponseWriter, r *http.Request) error {
	name := r.PathValue("path")
	return s.sendBlob(w, r, path.Base(name), func(_ events.Blobs, t *swarm.Task) (string, error) {
		return t.Files[name].Hash, nil
	})
}

// getCall serves the whole of a tool result that the agent saw a part of.
func (s *server) getCall(w http.ResponseWriter, r *http.Request) error {
	call, _ := strconv.Atoi(r.PathValue("call"))
	return s.sendBlob(w, r, "call-"+strconv.Itoa(call)+".txt", func(blobs events.Blobs, t *swarm.Task) (string, error) {
		i := slices.IndexFunc(t.Steps, func(e events.Event) bool { return e.Type == events.ToolResult && e.Data.Call == call })
		if i < 0 {
			return "", nil
		}
		result := t.Steps[i]
		err := blobs.Inflate(&result)
		return result.Content().Whole, err
	})
}

// sendBlob shows text, HTML and SVG included, as plain text and bitmaps as images. The rest is a download.
func (s *server) sendBlob(w http.ResponseWriter, r *http.Request, name string, pick func(events.Blobs, *swarm.Task) (hash string, err error)) error {
	var blob *os.File
	err := s.runs.with(r.PathValue("run"), func(state *swarm.State) error {
		t, err := taskOf(r, state)
		if err != nil {
			return err
		}
		blobs := events.BlobsOf(s.store.Dir(state.RunID))
		hash, err := pick(blobs, t)
		if err != nil {
			return err
		}
		if hash == "" {
			return refuse(http.StatusNotFound, "task %s has no %.200q", t.ID, name)
		}
		blob, err = os.Open(blobs.Path(hash))
		return err
	})
	if err != nil {
		return err
	}
	defer blob.Close()
	head, err := io.ReadAll(io.NewSectionReader(blob, 0, 512))
	if err != nil {
		return err
	}
	kind, how := http.DetectContentType(head), "inline"
	switch {
	case kind == "image/png" || kind == "image/jpeg" || kind == "image/gif" || kind == "image/webp":
	case strings.HasPrefix(kind, "text/"):
		kind = "text/plain; charset=utf-8"
	default:
		kind, how = "application/octet-stream", "attachment"
	}
	w.Header().Set("Content-Type", kind)
	w.Header().Set("Content-Security-Policy", "sandbox; default-src 'none'; frame-ancestors 'none'")
	disposition(w, how, name)
	http.ServeContent(w, r, "", time.Time{}, blob)
	return nil
}
