package web

import (
	"bytes"
	"cmp"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"swarm/cmd/swarm/report"
	"swarm/cmd/swarm/text"
	"swarm/runtime/store"
	"swarm/swarm"
)

const (
	// pageSize is how many runs, tasks, files or steps a page shows.
	pageSize  = 50
	maxOffset = 1 << 30
	// maxApprovals is how many waiting tasks a run's page asks about at once.
	maxApprovals = 5
)

func (s *server) render(name string, data any) ([]byte, error) {
	var out bytes.Buffer
	err := s.pages.ExecuteTemplate(&out, name, data)
	return []byte(text.Safe(out.String())), err // a browser obeys a bidi override, and would show 78.40 as 04.87
}

// pager is a window on a list, with the addresses of its neighbours.
type pager struct {
	From, To, Total int // From counts from 1
	Previous, Next  string
}

func newPager(r *http.Request, offset, total int, anchor string) pager {
	p := pager{From: min(offset+1, total), To: min(offset+pageSize, total), Total: total}
	at := func(offset int) string {
		query := r.URL.Query()
		query.Del("call")
		query.Set("offset", strconv.Itoa(offset))
		return (&url.URL{RawQuery: query.Encode(), Fragment: anchor}).String()
	}
	if offset > 0 {
		p.Previous = at(max(min(offset, total)-pageSize, 0))
	}
	if p.To < total {
		p.Next = at(p.To)
	}
	return p
}

func (s *server) listPage(w http.ResponseWriter, r *http.Request) error {
	offset, err := number(r, "offset", 0, 0, maxOffset)
	if err != nil {
		return err
	}
	search := r.URL.Query().Get("q")
	entries, total, err := s.findRuns(search, offset, pageSize)
	if err != nil {
		return err
	}
	page, err := s.render("runs.html", struct {
		Runs   []store.Entry
		Search string
		Pager  pager
	}{entries, search, newPager(r, offset, total, "")})
	if err == nil {
		send(w, http.StatusOK, "text/html", page)
	}
	return err
}

// runView is what the pages of a run and of a task have in common.
type runView struct {
	*report.Run
	API       string
	Approvals []approval

	Filter   swarm.Status // the timeline shows only such tasks
	Timeline report.Timeline
	Pager    pager
}

// approval asks about one waiting task.
type approval struct {
	report.Ref
	API    string
	Task   *swarm.Task
	Prompt string
	After  []report.Ref
	Resume bool // the run has no coordinator
}

func (s *server) newRunView(state *swarm.State) *runView {
	base := "/runs/" + state.RunID
	return &runView{Run: &report.Run{State: state, Now: time.Now(), Base: s.root + base}, API: s.root + "/api" + base}
}

// Resumable reports whether a resume would do anything.
func (v *runView) Resumable() bool { return text.Resumable(v.State) }

// taskAPI is the address of a task in the JSON API.
func (v *runView) taskAPI(id string) string { return v.API + "/tasks/" + url.PathEscape(id) }

func (v *runView) ask(waiting []*swarm.Task) {
	for _, t := range window(waiting, 0, maxApprovals) {
		values, _ := v.Values(t) // a name without a value stays as typed
		prompt := swarm.Fill(cmp.Or(t.Def.Prompt, t.Def.Command), func(name string) (string, bool) {
			value, ok := values[name]
			return swarm.Text(value), ok
		})
		a := approval{Ref: v.Ref(t), API: v.taskAPI(t.ID), Task: t, Prompt: prompt, Resume: v.Status != swarm.Running}
		for _, dep := range window(t.Deps, 0, maxApprovals) {
			a.After = append(a.After, v.Ref(dep))
		}
		v.Approvals = append(v.Approvals, a)
	}
}

func (v *runView) list(r *http.Request, tasks []*swarm.Task, offset int) {
	v.Timeline, v.Pager = v.Run.Timeline(window(tasks, offset, pageSize)), newPager(r, offset, len(tasks), "timeline")
}

func (s *server) runPage(w http.ResponseWriter, r *http.Request) error {
	offset, err := number(r, "offset", 0, 0, maxOffset)
	if err != nil {
		return err
	}
	return s.answer(w, r, "text/html", func(state *swarm.State) ([]byte, error) {
		v := s.newRunView(state)
		v.ask(v.Having(swarm.Waiting))
		if v.Filter = swarm.Status(r.URL.Query().Get("status")); v.Filter == "" {
			v.list(r, v.WithPrefetch(v.Work()), offset)
		} else {
			v.list(r, v.Having(v.Filter), offset)
		}
		return s.render("run.html", v)
	})
}
