package runtime

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"swarm/events"
	"swarm/goal"
	"swarm/runtime/store"
	"swarm/swarm"
)

// maxCitedBytes bounds a result that is kept whole as evidence. Of a larger one, what the model saw is kept.
const maxCitedBytes = 32 << 20

// witness tells the ledger what the run recorded, on behalf of one task. It works off the loop.
type witness struct {
	c    *coordinator
	task string
}

// record is a task's conversation as it stood.
type record struct {
	task  string
	steps []events.Event
	above []swarm.Record // the conversations upstream that left it files
}

// record is nil unless the task is the witness's own or has completed: any other may yet be discarded.
func (w *witness) record(id string) (*record, error) {
	var found *record
	var own swarm.Record
	if err := w.c.do(func() {
		t := w.c.sched.Task(id)
		if t == nil || id != w.task && t.Status != swarm.Completed {
			return
		}
		found, own = &record{task: id}, t.Record()
		for _, up := range swarm.Lineage(t, (*swarm.Task).Above)[1:] {
			if len(up.Files) > 0 {
				found.above = append(found.above, up.Record())
			}
		}
	}); err != nil || found == nil {
		return nil, err
	}
	var err error
	if found.steps, err = store.ToolSteps(w.c.dir, own); err != nil {
		return nil, err
	}
	return found, nil
}

// Trace says where each figure of text came from.
func (w *witness) Trace(_ context.Context, text string) ([]events.Figure, error) {
	return w.c.trace(w.task, text)
}

// Call finds a result by the run's id for it, or by the provider's.
func (w *witness) Call(_ context.Context, f *events.Finding) (goal.Source, error) {
	id := strings.TrimSpace(f.ToolCallID)
	if id == swarm.PrefetchCite || id == swarm.PrefetchID {
		return w.prefetch(f)
	}
	task, matches := w.task, func(d *events.Data) bool { return d.CallID == id && !swarm.IsGoalTool(d.Tool) }
	if other, number, ok := strings.Cut(id, "#"); ok {
		task, matches = other, func(d *events.Data) bool { return strconv.Itoa(d.Call) == number }
	}
	r, err := w.record(task)
	if err != nil {
		return goal.Source{}, err
	}
	if r != nil {
		for i, step := range slices.Backward(r.steps) {
			if step.Type == events.ToolResult && matches(&step.Data) {
				return w.result(r, i)
			}
		}
	}
	return goal.Source{}, goal.Doubtf("no data, document, web or shell call of yours, or of a completed task, has the id %.80q", id)
}

func (w *witness) result(r *record, i int) (goal.Source, error) {
	step := r.steps[i]
	source, err := w.source(r, i)
	if err == nil {
		err = w.c.blobs.Inflate(&step)
	}
	if err != nil {
		return source, err
	}
	body := step.Content()
	source.Content = []byte(body.Text)
	if info, err := os.Stat(w.c.blobs.Path(body.Whole)); err == nil && info.Size() <= maxCitedBytes {
		if source.Content, err = w.c.blobs.Get(body.Whole); err != nil {
			return source, goal.Doubtf("%v", err)
		}
	}
	source.Output = outputOf(source.Tool, source.Content)
	return source, nil
}

// source describes the call whose result is r.steps[i], if it brought facts from outside the model.
func (w *witness) source(r *record, i int) (source goal.Source, err error) {
	step := r.steps[i]
	d := step.Data
	source = goal.Source{Call: swarm.Cite(r.task, d.Call), Tool: d.Tool}
	switch {
	case d.Status != "ok":
		return source, goal.Doubtf("call %s (%s) failed", source.Call, d.Tool)
	case !d.Source:
		return source, goal.Doubtf("call %s is %s, which brings nothing from outside; cite a data, document, web or shell call", source.Call, d.Tool)
	}
	var typed []events.Event
	for _, e := range r.steps[:i] {
		if e.Type == events.ToolCall && (e.Data.Call == d.Call || isShell(d.Tool) && writesText(e.Data.Tool)) {
			typed = append(typed, e)
		}
	}
	if isShell(d.Tool) {
		for _, above := range r.above {
			steps, err := store.ToolSteps(w.c.dir, above)
			if err != nil {
				return source, err
			}
			for _, e := range steps {
				if e.Type == events.ToolCall && writesText(e.Data.Tool) {
					typed = append(typed, e)
				}
			}
		}
	} else {
		if err := w.c.blobs.Inflate(&step); err != nil {
			return source, err
		}
		var dated struct {
			Date string `json:"data_as_of"`
		}
		_ = events.Decode([]byte(step.Content().Text), &dated) // most results state no date
		source.Date = dated.Date
	}
	source.Typed, err = w.arguments(typed)
	return source, err
}

// isShell tells the sources that can hand back what a model wrote earlier.
func isShell(tool string) bool {
	return tool == "bash" || tool == "background_run" || tool == "check_background"
}

// writesText reports whether a tool can put a model's own words in a file.
func writesText(tool string) bool { return isShell(tool) || isEditor(tool) }

func isEditor(tool string) bool { return tool == "write_file" || tool == "edit_file" }

// arguments joins the text that a model gave in these calls.
func (w *witness) arguments(calls []events.Event) (text []byte, err error) {
	for _, e := range calls {
		if err := w.c.blobs.Inflate(&e); err != nil {
			return nil, err
		}
		for _, call := range e.Content().Calls {
			var fields map[string]any
			_ = events.Decode([]byte(call.Arguments), &fields) // a call with bad arguments did nothing
			for _, value := range fields {
				text = append(append(text, swarm.Text(value)...), '\n')
			}
		}
	}
	return text, nil
}

// outputOf drops the words that a shell or document tool puts around what it read.
func outputOf(tool string, result []byte) []byte {
	if isShell(tool) {
		_, output, _ := bytes.Cut(result, []byte("\n")) // after the line with the exit status
		return output
	}
	var page struct {
		Content string `json:"content"` // the listing of a folder has none
	}
	if tool == "read_document" && events.Decode(result, &page) == nil {
		return []byte(page.Content)
	}
	return result
}

// Artifact finds a file of the task's own, or under ../upstream, and the call that left it as it is.
func (w *witness) Artifact(_ context.Context, given string) (goal.Source, error) {
	task, name := w.task, path.Clean(given)
	if rest, ok := strings.CutPrefix(name, "../upstream/"); ok {
		task, name, _ = strings.Cut(rest, "/")
	} else if strings.HasPrefix(name, "../inputs/") {
		return goal.Source{}, goal.Doubtf("no call produced %.200s; read it with read_document or a shell, and cite that call", name)
	}
	r, err := w.record(task)
	if err != nil {
		return goal.Source{}, err
	}
	last, edited := -1, false
	for i, step := range cmp.Or(r, &record{}).steps {
		if _, changed := step.Content().Files[name]; changed && step.Type == events.ToolResult {
			last, edited = i, step.Content().Files[name].Hash != "" && (edited || isEditor(step.Data.Tool))
		}
	}
	if last < 0 || r.steps[last].Content().Files[name].Hash == "" {
		return goal.Source{}, goal.Doubtf("no call of this run left a file at %.200q", given)
	}
	if edited {
		return goal.Source{}, goal.Doubtf("a model wrote %.200s itself", name)
	}
	source, err := w.source(r, last)
	if err != nil {
		return source, err
	}
	file := r.steps[last].Content().Files[name]
	if file.Size > goal.MaxFileBytes {
		return source, goal.Doubtf("%.200s is larger than the limit of %d MB", name, goal.MaxFileBytes>>20)
	}
	if source.Content, err = w.c.blobs.Get(file.Hash); err != nil {
		return source, goal.Doubtf("%v", err)
	}
	source.Task, source.Path, source.Output = task, name, source.Content
	return source, nil
}

// prefetch dates the snapshot by the oldest last bar of the series that the finding names, or else of all.
func (w *witness) prefetch(f *events.Finding) (goal.Source, error) {
	var content []byte
	if err := w.c.do(func() { content = w.c.sched.Snapshot }); err != nil {
		return goal.Source{}, err
	}
	var snapshot struct {
		Series []struct {
			Symbol string `json:"symbol"`
			Bars   []struct {
				Date string `json:"date"`
			} `json:"bars"`
		} `json:"series"`
	}
	_ = events.Decode(content, &snapshot) // a run without a prefetch has no series
	var all, named []string
	about := strings.ToUpper(f.Text + " " + strings.Join(f.Symbols, " "))
	for _, series := range snapshot.Series {
		if len(series.Bars) == 0 {
			continue
		}
		last := series.Bars[len(series.Bars)-1].Date
		if all = append(all, last); namesSymbol(about, series.Symbol) {
			named = append(named, last)
		}
	}
	if len(all) == 0 {
		return goal.Source{}, goal.Doubt("this run prefetched no market data")
	}
	if len(named) == 0 {
		named = all
	}
	return goal.Source{Call: swarm.PrefetchCite, Tool: "the prefetch", Content: content, Output: content, Date: slices.Min(named)}, nil
}

// namesSymbol finds a symbol as a word, with or without its market's suffix.
func namesSymbol(text, symbol string) bool {
	apart := func(r rune) bool { return (r < 'A' || r > 'Z') && (r < '0' || r > '9') }
	stem := strings.FieldsFunc(strings.ToUpper(symbol), apart)
	return len(stem) > 0 && slices.Contains(strings.FieldsFunc(text, apart), stem[0])
}
