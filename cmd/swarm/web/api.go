package web

import (
	"bytes"
	"cmp"
	"fmt"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"swarm/cmd/swarm/report"
	"swarm/events"
	"swarm/runtime/store"
	"swarm/swarm"
)

// How many runs one request lists, unless it asks otherwise, and at most.
const defaultLimit, maxLimit = 50, 1000

// number reads a whole number from the query.
func number(r *http.Request, name string, absent, least, most int) (int, error) {
	given := r.URL.Query().Get(name)
	n, err := strconv.Atoi(cmp.Or(given, strconv.Itoa(absent)))
	if err != nil || n < least || n > most {
		return 0, refuse(http.StatusBadRequest, "%s must be a whole number from %d to %d, not %.40q", name, least, most, given)
	}
	return n, nil
}

// findRuns gives a window of the runs, newest first, and how many there are.
// Only a search has to open the logs outside the window.
func (s *server) findRuns(search string, offset, limit int) ([]store.Entry, int, error) {
	words := strings.Fields(strings.ToLower(search))
	if len(words) == 0 {
		ids, err := s.store.IDs()
		return s.store.Entries(window(ids, offset, limit)), len(ids), err
	}
	entries, err := s.store.List()
	entries = slices.DeleteFunc(entries, func(e store.Entry) bool {
		has := strings.ToLower(fmt.Sprint(e.RunID, " ", e.Name, " ", e.Status))
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(has, word) })
	})
	return window(entries, offset, limit), len(entries), err
}

func window[T any](list []T, offset, limit int) []T {
	list = list[min(offset, len(list)):]
	return list[:min(limit, len(list))]
}

func (s *server) listRuns(w http.ResponseWriter, r *http.Request) error {
	offset, err := number(r, "offset", 0, 0, maxOffset)
	if err != nil {
		return err
	}
	limit, err := number(r, "limit", defaultLimit, 1, maxLimit)
	if err != nil {
		return err
	}
	entries, total, err := s.findRuns(r.URL.Query().Get("q"), offset, limit)
	if err != nil {
		return err
	}
	return sendJSON(w, map[string]any{"runs": entries, "total": total})
}

func (s *server) getRun(w http.ResponseWriter, r *http.Request) error {
	return s.answer(w, r, "application/json", func(state *swarm.State) ([]byte, error) {
		return events.Marshal(struct {
			swarm.Summary
			Seq int64 `json:"seq"`
		}{state.Summary(), state.Seq})
	})
}

// answer sends what build makes of a run. It lets go of the run first, so a slow client holds up no other.
func (s *server) answer(w http.ResponseWriter, r *http.Request, kind string, build func(*swarm.State) ([]byte, error)) error {
	var body []byte
	err := s.runs.with(r.PathValue("run"), func(state *swarm.State) (err error) {
		body, err = build(state)
		return err
	})
	if err == nil {
		send(w, http.StatusOK, kind, body)
	}
	return err
}

func taskOf(r *http.Request, state *swarm.State) (*swarm.Task, error) {
	t := state.Task(r.PathValue("task"))
	if t == nil {
		return nil, refuse(http.StatusNotFound, "run %s has no task named %.200q", state.RunID, r.PathValue("task"))
	}
	return t, nil
}

func (s *server) getTask(w http.ResponseWriter, r *http.Request) error {
	return s.answer(w, r, "application/json", func(state *swarm.State) ([]byte, error) {
		t, err := taskOf(r, state)
		if err != nil {
			return nil, err
		}
		steps, err := store.Steps(s.store.Dir(state.RunID), t)
		if err != nil {
			return nil, err
		}
		return events.Marshal(map[string]any{"task": t.Summary(), "figures": t.Figures, "history": t.History, "files": t.Files, "conversation": steps})
	})
}

func (s *server) getReport(w http.ResponseWriter, r *http.Request) error {
	format := cmp.Or(r.URL.Query().Get("format"), report.HTML)
	kind, known := map[string]string{report.HTML: "text/html", report.Markdown: "text/markdown"}[format]
	if !known {
		return refuse(http.StatusBadRequest, "format is html or md, not %.40q", format)
	}
	return s.answer(w, r, kind, func(state *swarm.State) ([]byte, error) {
		var out bytes.Buffer
		if err := report.Write(&out, state, format); err != nil {
			return nil, err
		}
		disposition(w, "attachment", "report-"+state.RunID+"."+format)
		return out.Bytes(), nil
	})
}

func disposition(w http.ResponseWriter, how, name string) {
	w.Header().Set("Content-Disposition", mime.FormatMediaType(how, map[string]string{"filename": name}))
}
