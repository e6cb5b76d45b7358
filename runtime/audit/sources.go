// Package audit gathers what a task's figures may be traced to, and checks a
// finished run again from its folder alone.
package audit

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"

	"swarm/events"
	"swarm/goal/figures"
	"swarm/swarm"
)

// Ids of the sources that are no tool call.
const (
	prefetchID = swarm.PrefetchCite
	userID     = "user"
	inputsID   = "inputs/"
)

// Limits on what is indexed. Of a larger result only what the model was shown
// counts, and of further inputs only the pages that an agent read.
const (
	maxSourceBytes = 32 << 20
	maxInputBytes  = 64 << 20
)

// The indexes of the latest texts are kept: up to so many bytes of them, or else so many.
const (
	maxRecentBytes = 2 << 20
	minRecent      = 16
)

// Sources holds the sources of one run.
type Sources struct {
	dir    string
	blobs  events.Blobs
	plan   *swarm.Plan
	shared func() ([]figures.Use, error)
	inputs map[string]bool // the input files that are indexed whole
	ended  map[*swarm.Task]*View

	mu            sync.Mutex
	recent, older map[string]func() *figures.Source // by hash of a text
	recentBytes   int
}

// NewSources reads the sources of the run in dir. Its prefetch must have ended.
func NewSources(dir string, state *swarm.State) *Sources {
	s := &Sources{dir: dir, blobs: events.BlobsOf(dir), plan: state.Plan, inputs: map[string]bool{}, ended: map[*swarm.Task]*View{}}
	snapshot, told, given := state.Snapshot, state.SnapshotText(), userText(state)
	s.shared = sync.OnceValues(func() ([]figures.Use, error) {
		uses := []figures.Use{
			{ID: prefetchID, Source: figures.Index(string(snapshot))},
			{ID: prefetchID, Source: figures.Index(withoutRows(told))},
			{ID: userID, Source: figures.Index(given)},
		}
		inputs, err := s.readInputs()
		return append(uses, inputs...), err
	})
	return s
}

// withoutRows drops the bars from the prefetch's text: the snapshot has them, with their symbols.
func withoutRows(text string) string {
	var rest strings.Builder
	for line := range strings.Lines(text) {
		if row := strings.TrimLeft(line, "| "); row == "" || row[0] < '0' || row[0] > '9' || strings.Count(row[:min(10, len(row))], "-") < 2 {
			rest.WriteString(line)
		}
	}
	return rest.String()
}

func userText(state *swarm.State) string {
	plan := state.Plan
	var texts []string
	for _, name := range slices.Sorted(maps.Keys(plan.Vars)) {
		texts = append(texts, name+": "+swarm.Text(plan.Vars[name]))
	}
	if goal := plan.File.Goal; goal != nil {
		texts = append(texts, goal.Objective)
		for _, c := range goal.Criteria {
			texts = append(texts, c.Text)
		}
	}
	if goal := state.Goal; goal != nil && goal.SetBy == events.ByPerson { // perhaps before this run
		texts = append(texts, goal.Objective)
		for _, c := range goal.Criteria {
			texts = append(texts, c.Text)
		}
	}
	return strings.Join(texts, "\n\n")
}

func (s *Sources) readInputs() ([]figures.Use, error) {
	var uses []figures.Use
	room := int64(maxInputBytes)
	for _, path := range slices.Sorted(maps.Keys(s.plan.Inputs)) {
		file := s.plan.Inputs[path]
		if file.Size > min(room, maxSourceBytes) {
			continue
		}
		content, err := s.blobs.Get(file.Hash)
		if err != nil {
			return nil, err
		}
		if bytes.IndexByte(content, 0) < 0 && !bytes.HasPrefix(content, []byte("%PDF")) { // the rest are sources through read_document
			room, s.inputs[path] = room-file.Size, true
			uses = append(uses, figures.Use{ID: inputsID + path, Source: figures.Index(string(content))})
		}
	}
	return uses, nil
}

// index reads a text once, however many tasks use it in turn. It forgets those that
// have not been asked for in a while, so that a long run does not keep all that it read.
func (s *Sources) index(text string) *figures.Source {
	hash := events.Hash([]byte(text))
	s.mu.Lock()
	read := s.recent[hash]
	if read == nil {
		if read = s.older[hash]; read == nil {
			read = sync.OnceValue(func() *figures.Source { return figures.Index(text) })
		}
		if s.recent == nil || s.recentBytes > maxRecentBytes && len(s.recent) >= minRecent {
			s.older, s.recent, s.recentBytes = s.recent, map[string]func() *figures.Source{}, 0
		}
		s.recent[hash], s.recentBytes = read, s.recentBytes+len(text)
	}
	s.mu.Unlock()
	return read()
}

// View is a task and all that is upstream of it, as they stood. Any goroutine may use it.
type View struct {
	sources *Sources
	id      string
	def     *swarm.TaskDef
	agent   *swarm.Agent
	note    string
	result  string
	figures []events.Figure // of result, if the task completed and any was derived
	item    any             // if it came from another task's answer
	record  swarm.Record
	above   []*View
	work    func() (*work, error)
}

// View must be called where the state may be read. It does no I/O.
func (s *Sources) View(t *swarm.Task) *View {
	if v := s.ended[t]; v != nil {
		return v
	}
	v := &View{sources: s, id: t.ID, def: t.Def, agent: t.Agent, note: t.Note, result: t.Result}
	if !t.Status.Bad() {
		v.record = t.Record()
	}
	if t.Status == swarm.Completed && len(t.Children) == 0 && slices.ContainsFunc(t.Figures, func(f events.Figure) bool { return f.Status == events.Derived }) {
		v.figures = t.Figures
	}
	if strings.Contains(t.Def.ForEach, "tasks") {
		v.item = t.Item
	}
	for _, above := range t.Above() {
		v.above = append(v.above, s.View(above))
	}
	v.work = sync.OnceValues(v.read)
	if t.Status.Ended() {
		s.ended[t] = v
	}
	return v
}

// lineage lists v and then everything upstream, nearest first.
func (v *View) lineage() []*View {
	return swarm.Lineage(v, func(v *View) []*View { return v.above })
}

// Trace says where each figure of text came from.
func (v *View) Trace(text string) ([]events.Figure, error) {
	if !strings.ContainsFunc(text, unicode.IsDigit) {
		return nil, nil
	}
	shared, err := v.sources.shared()
	if err != nil {
		return nil, err
	}
	uses, prompts := slices.Clone(shared), map[*figures.Source]bool{}
	var calculations []figures.Use
	for _, from := range v.lineage() {
		w, err := from.work()
		if err != nil {
			return nil, err
		}
		if !prompts[w.prompt] { // the items of a batch share one
			prompts[w.prompt], uses = true, append(uses, figures.Use{ID: userID, Source: w.prompt})
		}
		uses = append(uses, w.uses...)
		if from != v && from.figures != nil {
			uses = append(uses, figures.Use{Answer: from.result, Figures: from.figures})
		}
		for _, c := range slices.Backward(w.calculations) {
			calculations = append(calculations, c)
		}
	}
	slices.Reverse(calculations) // each may build on those before it
	return figures.TraceAnswer(v.def.Prompt, text, append(uses, calculations...)), nil
}
