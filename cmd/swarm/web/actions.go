package web

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"io"
	"net/http"
	"path"

	"swarm/cmd/swarm/detach"
	"swarm/runtime"
	"swarm/swarm/wire"
)

// maxBody is the size of a request, which holds at most a note.
const maxBody = 64 << 10

// readOrder decodes a request's JSON, which may be absent, and finds its run.
func (s *server) readOrder(w http.ResponseWriter, r *http.Request, into any) (id string, err error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if err != nil {
		return "", refuse(http.StatusRequestEntityTooLarge, "a request may hold %d bytes: %w", maxBody, err)
	}
	if len(body) > 0 {
		if err := json.Unmarshal(body, into, json.RejectUnknownMembers(true)); err != nil {
			return "", refuse(http.StatusBadRequest, "the request cannot be read: %w", err)
		}
	}
	return s.store.Find(r.PathValue("run"))
}

// control carries an order out even if the page is closed meanwhile.
func (s *server) control(r *http.Request, id string, order wire.Control) (live bool, err error) {
	return runtime.Control(context.WithoutCancel(r.Context()), id, order, runtime.Options{Store: s.store})
}

func done(w http.ResponseWriter, id string, live bool) error {
	return sendJSON(w, map[string]any{"run_id": id, "live": live})
}

func (s *server) cancel(w http.ResponseWriter, r *http.Request) error {
	id, err := s.readOrder(w, r, &struct{}{})
	if err != nil {
		return err
	}
	if _, err := s.control(r, id, wire.Control{Action: wire.Cancel}); err != nil {
		return err
	}
	return done(w, id, false)
}

func (s *server) resume(w http.ResponseWriter, r *http.Request) error {
	var budget struct {
		Tokens *int64   `json:"budget_tokens"`
		USD    *float64 `json:"budget_usd"`
		Time   *string  `json:"budget_time"`
	}
	id, err := s.readOrder(w, r, &budget)
	if err != nil {
		return err
	}
	var flags []string
	if budget.Tokens != nil {
		flags = append(flags, fmt.Sprint("--budget-tokens=", *budget.Tokens))
	}
	if budget.USD != nil {
		flags = append(flags, fmt.Sprint("--budget-usd=", *budget.USD))
	}
	if budget.Time != nil {
		flags = append(flags, "--budget-time="+*budget.Time)
	}
	if _, err := detach.Resume(r.Context(), s.store, id, flags...); err != nil {
		return err
	}
	return done(w, id, true)
}

// decide approves or rejects a task, as the path's last word says.
func (s *server) decide(w http.ResponseWriter, r *http.Request) error {
	var decision struct {
		Note   string `json:"note"`
		Resume bool   `json:"resume"`
	}
	id, err := s.readOrder(w, r, &decision)
	if err != nil {
		return err
	}
	live, err := s.control(r, id, wire.Control{Action: path.Base(r.URL.Path), Task: r.PathValue("task"), Note: decision.Note})
	if err != nil {
		return err
	}
	if decision.Resume && !live {
		if _, err := detach.Resume(r.Context(), s.store, id); err != nil {
			return fmt.Errorf("the decision is recorded, but the run did not resume: %w", err)
		}
	}
	return done(w, id, live || decision.Resume)
}
