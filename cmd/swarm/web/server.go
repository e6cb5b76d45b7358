// Package web is swarm serve: pages, a JSON API and metrics over a state folder.
// All that it shows is a fold of the runs' logs, and all that it changes goes
// through the same calls as the command line.
package web

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"net"
	"net/http"
	"strings"
	"time"

	"swarm/cmd/swarm/report"
	"swarm/events"
	"swarm/runtime"
	"swarm/runtime/store"
)

// DefaultAddress is where the server listens unless told otherwise.
const DefaultAddress = "127.0.0.1:7420"

//go:embed templates static
var files embed.FS

// Listen opens a loopback address. An empty one is DefaultAddress, or any free port.
func Listen(address string) (net.Listener, error) {
	if address == "" {
		if listener, err := net.Listen("tcp", DefaultAddress); err == nil {
			return listener, nil
		}
		address = ":0"
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fmt.Errorf("--listen takes HOST:PORT, such as %s: %w", DefaultAddress, err)
	}
	if host == "" || host == "localhost" {
		host = "127.0.0.1"
	}
	if !isLoopback(host) {
		return nil, fmt.Errorf("swarm serve listens on loopback only, and %.60q is not; from another machine use: ssh -L 7420:%s HOST", host, DefaultAddress)
	}
	return net.Listen("tcp", net.JoinHostPort(host, port))
}

type server struct {
	store store.Store
	token string
	root  string // what every address in its pages starts with
	runs  *folds
	pages *template.Template
}

// Serve answers on listener until ctx ends.
func Serve(ctx context.Context, listener net.Listener, st store.Store, token string) error {
	runs := &folds{store: st}
	under := func(root string) http.Handler {
		s := &server{store: st, token: token, root: root, runs: runs}
		s.pages = template.Must(report.Parts().Funcs(template.FuncMap{"root": func() string { return root }}).ParseFS(files, "templates/*.html"))
		return http.StripPrefix(root, s.guard(s.routes()))
	}
	// All is served twice, so that only a request that knows the private path is answered with it.
	path := privatePath(token)
	private, plain := under(path), under("")
	both := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, path+"/") {
			private.ServeHTTP(w, r)
		} else {
			plain.ServeHTTP(w, r)
		}
	})
	srv := &http.Server{Handler: both, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute, MaxHeaderBytes: 64 << 10}
	defer context.AfterFunc(ctx, func() { _ = srv.Close() })()
	if err := srv.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

type handler func(http.ResponseWriter, *http.Request) error

func (s *server) routes() http.Handler {
	mux := http.NewServeMux()
	for pattern, handle := range map[string]handler{
		"GET /{$}":                     s.listPage,
		"GET /runs/{run}":              s.runPage,
		"GET /runs/{run}/tasks/{task}": s.taskPage,
		"GET /static/{name}":           static,
		"GET /metrics":                 s.metrics,

		"GET /api/runs":                                    s.listRuns,
		"GET /api/runs/{run}":                              s.getRun,
		"GET /api/runs/{run}/events":                       s.streamEvents,
		"GET /api/runs/{run}/report":                       s.getReport,
		"GET /api/runs/{run}/tasks/{task}":                 s.getTask,
		"GET /api/runs/{run}/tasks/{task}/files/{path...}": s.getFile,
		"GET /api/runs/{run}/tasks/{task}/calls/{call}":    s.getCall,
		"POST /api/runs/{run}/cancel":                      s.cancel,
		"POST /api/runs/{run}/resume":                      s.resume,
		"POST /api/runs/{run}/tasks/{task}/approve":        s.decide,
		"POST /api/runs/{run}/tasks/{task}/reject":         s.decide,

		"/": func(_ http.ResponseWriter, r *http.Request) error {
			return refuse(http.StatusNotFound, "there is no %s %.200s", r.Method, r.URL.Path)
		},
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if err := handle(w, r); err != nil {
				s.fail(w, r, err)
			}
		})
	}
	return mux
}

func static(w http.ResponseWriter, r *http.Request) error {
	if name := r.PathValue("name"); name == "parts.css" {
		http.ServeContent(w, r, name, time.Time{}, strings.NewReader(report.Style))
	} else {
		http.ServeFileFS(w, r, files, "static/"+name)
	}
	return nil
}

// refusal is an error with its HTTP status.
type refusal struct {
	error
	status int
}

func refuse(status int, format string, args ...any) error {
	return refusal{fmt.Errorf(format, args...), status}
}

// fail answers a program in JSON and a person with a page.
func (s *server) fail(w http.ResponseWriter, r *http.Request, err error) {
	status := http.StatusInternalServerError
	if known, ok := errors.AsType[refusal](err); ok {
		status = known.status
	} else if errors.Is(err, store.ErrNoRun) {
		status = http.StatusNotFound
	} else if _, bad := errors.AsType[runtime.InputError](err); bad {
		status = http.StatusConflict
	}
	if isPage(r) {
		page, _ := s.render("error.html", struct{ Title, Error string }{http.StatusText(status), err.Error()})
		send(w, status, "text/html", page)
	} else {
		send(w, status, "application/json", events.Encode(map[string]string{"error": err.Error()}))
	}
}

func isPage(r *http.Request) bool {
	return !strings.HasPrefix(r.URL.Path, "/api/") && r.URL.Path != "/metrics"
}

func send(w http.ResponseWriter, status int, kind string, body []byte) {
	w.Header().Set("Content-Type", kind+"; charset=utf-8")
	w.WriteHeader(status)
	_, _ = w.Write(body) // a client that has left needs no answer
}

func sendJSON(w http.ResponseWriter, v any) error {
	body, err := events.Marshal(v)
	if err == nil {
		send(w, http.StatusOK, "application/json", append(body, '\n'))
	}
	return err
}
