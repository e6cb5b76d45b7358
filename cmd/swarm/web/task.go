package web

import (
	"cmp"
	"encoding/json/jsontext"
	"html/template"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"swarm/cmd/swarm/report"
	"swarm/cmd/swarm/report/markup"
	"swarm/events"
	"swarm/swarm"
)

// maxFiles is how many of a task's files its page lists.
const maxFiles = 500

type taskView struct {
	*runView
	Task      *swarm.Task
	Files     []file
	MoreFiles int
	Steps     []step
}

type file struct {
	report.Ref
	Size  int64
	Image bool
}

// step is a prompt, a turn, a note, or a tool call with its result.
type step struct {
	events.Event
	Body      *events.Body
	Arguments string
	Wanted    bool // a figure's link led here
}

// Prose is what the model said.
func (s step) Prose() template.HTML {
	if markup.IsJSON(s.Body.Text) {
		return markup.Plain(s.Body.Text, nil).HTML()
	}
	return markup.Markdown(s.Body.Text, nil).HTML()
}

// Indented is JSON on several lines, and other text as it is.
func (step) Indented(text string) string {
	value := jsontext.Value(text)
	if value.Indent(jsontext.WithIndent("  ")) != nil {
		return text
	}
	return value.String()
}

func (s *server) taskPage(w http.ResponseWriter, r *http.Request) error {
	offset, err := number(r, "offset", 0, 0, maxOffset)
	if err != nil {
		return err
	}
	call, err := number(r, "call", 0, 0, maxOffset)
	if err != nil {
		return err
	}
	return s.answer(w, r, "text/html", func(state *swarm.State) ([]byte, error) {
		t, err := taskOf(r, state)
		if err != nil {
			return nil, err
		}
		v := &taskView{runView: s.newRunView(state), Task: t}
		if t.Status == swarm.Waiting {
			v.ask([]*swarm.Task{t})
		}
		v.listFiles()
		if len(t.Children) > 0 {
			v.list(r, t.Leaves(), offset)
		} else if err := v.converse(r, events.BlobsOf(s.store.Dir(state.RunID)), offset, call); err != nil {
			return nil, err
		}
		return s.render("task.html", v)
	})
}

func (v *taskView) listFiles() {
	names := slices.Sorted(maps.Keys(v.Task.Files))
	v.MoreFiles = max(len(names)-maxFiles, 0)
	for _, name := range window(names, 0, maxFiles) {
		link := v.taskAPI(v.Task.ID) + "/files/" + (&url.URL{Path: name}).EscapedPath()
		image := slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp"}, strings.ToLower(path.Ext(name)))
		v.Files = append(v.Files, file{report.Ref{Name: name, Link: link}, v.Task.Files[name].Size, image})
	}
}

// converse lays out a window of the conversation: the one with the wanted call, if any.
func (v *taskView) converse(r *http.Request, blobs events.Blobs, offset, wanted int) error {
	asked, answered := map[int]events.Event{}, map[int]bool{}
	for _, e := range v.Task.Steps {
		switch e.Type {
		case events.ToolCall:
			asked[e.Data.Call] = e
		case events.ToolResult:
			answered[e.Data.Call] = true
		}
	}
	shown := slices.DeleteFunc(slices.Clone(v.Task.Steps), func(e events.Event) bool {
		return e.Type == events.ToolCall && (answered[e.Data.Call] || asked[e.Data.Call].Seq != e.Seq)
	})
	isCall := func(e events.Event) bool { return e.Type == events.ToolCall || e.Type == events.ToolResult }
	if i := slices.IndexFunc(shown, func(e events.Event) bool { return isCall(e) && e.Data.Call == wanted }); i >= 0 {
		offset = i - i%pageSize
	}
	v.Pager = newPager(r, offset, len(shown), "conversation")
	for _, e := range window(shown, offset, pageSize) {
		var call events.Event
		if isCall(e) {
			call = asked[e.Data.Call]
		}
		if err := cmp.Or(blobs.Inflate(&e), blobs.Inflate(&call)); err != nil {
			return err
		}
		s := step{Event: e, Body: e.Content(), Wanted: e.Data.Call == wanted}
		if calls := call.Content().Calls; len(calls) > 0 {
			s.Arguments = calls[0].Arguments
		}
		v.Steps = append(v.Steps, s)
	}
	return nil
}
