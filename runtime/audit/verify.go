package audit

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"swarm/events"
	"swarm/goal/figures"
	"swarm/runtime/store"
	"swarm/swarm"
)

// Report is what Verify found.
type Report struct {
	RunID      string   `json:"run_id"`
	OK         bool     `json:"ok"`
	Mode       string   `json:"figures"` // of tracing, when the run was made
	Blobs      int      `json:"blobs"`
	Artifacts  int      `json:"artifacts"`
	Evidence   int      `json:"evidence"`
	Tasks      []Traced `json:"tasks"`
	Mismatches []string `json:"mismatches"`
	// RuleChanges is what is traced differently now, in a run that was traced under other rules. It is no damage.
	RuleChanges []string `json:"rule_changes"`
}

// Traced is the figures of one result, traced anew.
type Traced struct {
	ID       string          `json:"id"`
	Figures  []events.Figure `json:"figures"`
	Untraced []string        `json:"untraced"`
}

type verifier struct {
	Report
	dir     string
	state   *swarm.State
	sources *Sources
	rules   int             // of tracing, at this point of the log
	checked map[string]bool // blobs
	traced  map[string][]events.Figure
	cited   map[string]bool // evidence
}

// Verify hashes again all that the run in dir keeps, and redoes its traces. It reads nothing outside dir.
func Verify(dir string) *Report {
	v := &verifier{
		RunID: filepath.Base(dir), dir: dir, state: &swarm.State{KeepSteps: true},
		checked: map[string]bool{}, traced: map[string][]events.Figure{}, cited: map[string]bool{},
	}
	if err := v.replay(); err != nil {
		v.mismatch("%v", err)
	}
	entries, _ := os.ReadDir(events.BlobsOf(dir).Dir) // a blob that the log needs has been missed already
	for _, entry := range entries {
		if events.IsHash(entry.Name()) {
			v.checkBlobs(entry.Name())
		}
	}
	if v.state.Plan != nil {
		v.RunID, v.Mode = v.state.RunID, v.state.Plan.File.Figures
		v.checkBlobs(v.state.Plan.Hashes()...)
		v.checkTasks()
		v.checkEvidence()
	}
	v.Blobs, v.OK = len(v.checked), len(v.Mismatches) == 0
	return &v.Report
}

func (v *verifier) mismatch(format string, args ...any) {
	v.Mismatches = append(v.Mismatches, fmt.Sprintf(format, args...))
}

// differs reports a trace that is not the recorded one, which only the same rules must give again.
func (v *verifier) differs(format string, args ...any) {
	if v.rules == events.TracingRules {
		v.mismatch(format, args...)
	} else {
		v.RuleChanges = append(v.RuleChanges, fmt.Sprintf(format, args...))
	}
}

// replay traces each text with the sources that its task had at that point of the log.
func (v *verifier) replay() error {
	for e, err := range events.Read(v.dir) {
		if err != nil {
			return err
		}
		v.checkBlobs(e.Content().Hashes()...)
		if err := store.Apply(v.dir, v.state, e); err != nil {
			return err
		}
		v.checkBlobs(e.Content().Hashes()...) // those of a body that was itself a blob
		switch t := v.state.Task(e.TaskID); e.Type {
		case events.RunStarted, events.RunResumed:
			v.sources, v.rules = nil, e.Data.Rules
		case events.GoalReopened:
			v.sources = nil
		case events.TaskCompleted:
			if t.Def.Command == "" && len(t.Steps) > 0 {
				v.retrace(t)
			}
		case events.GoalEvidence:
			v.retraceEvidence(e)
		}
	}
	if v.state.Plan == nil {
		return errors.New("the log is empty")
	}
	return nil
}

func (v *verifier) trace(t *swarm.Task, text string) ([]events.Figure, bool) {
	if v.sources == nil {
		v.sources = NewSources(v.dir, v.state)
	}
	found, err := v.sources.View(t).Trace(text)
	if err != nil {
		v.mismatch("%s: its sources cannot be read: %v", t.ID, err)
	}
	return found, err == nil
}

func (v *verifier) retrace(t *swarm.Task) {
	found, ok := v.trace(t, t.Result)
	if v.traced[t.ID] = found; !ok || !v.state.Plan.Traces() {
		return
	}
	const lacks = "%s: its result does not have the figures that the run recorded"
	recorded := map[int]events.Figure{}
	for i, f := range t.Figures {
		// Whatever the rules, a figure is a piece of the result. The last may stand for all beyond the limit.
		if recorded[f.Start] = f; i < figures.MaxFigures && (f.Start < 0 || !strings.HasPrefix(t.Result[min(f.Start, len(t.Result)):], f.Text)) {
			v.mismatch(lacks, t.ID)
			return
		}
	}
	if v.rules == events.TracingRules && !slices.EqualFunc(found, t.Figures, func(a, b events.Figure) bool { return a.Text == b.Text && a.Start == b.Start }) {
		v.mismatch(lacks, t.ID)
		return
	}
	for _, f := range found {
		if was := cmp.Or(recorded[f.Start].Status, "no figure"); was != f.Status {
			v.differs("%s: %s was recorded as %s, and is now %s", t.ID, f.Text, was, f.Status)
		}
	}
}

// retraceEvidence checks the text of a row that an agent of this run has just added.
func (v *verifier) retraceEvidence(e *events.Event) {
	var row events.Evidence
	if events.Decode(e.Content().Detail, &row) != nil || v.cited[row.ID] {
		return
	}
	v.cited[row.ID] = true
	t := v.state.Task(row.Task)
	if t == nil || t.Status != swarm.Running || row.Run != v.state.RunID || row.By != events.ByModel || row.Verification != events.Verified {
		return
	}
	found, _ := v.trace(t, row.Text)
	if untraced := events.UntracedOf(found); untraced != nil {
		v.differs("evidence %s is verified, but these figures have no source: %s", row.ID, strings.Join(untraced, "; "))
	}
}

func (v *verifier) checkBlobs(hashes ...string) {
	for _, hash := range hashes {
		if v.checked[hash] {
			continue
		}
		v.checked[hash] = true
		if problem := compare(events.BlobsOf(v.dir).Path(hash), hash); problem != "" {
			v.mismatch("blobs/%s %s", hash, problem)
		}
	}
}

func (v *verifier) checkTasks() {
	for t := range v.state.Tasks() {
		if t.Status != swarm.Completed {
			continue
		}
		if found := v.traced[t.ID]; len(found) > 0 {
			v.Tasks = append(v.Tasks, Traced{t.ID, found, events.UntracedOf(found)})
		}
		folder := store.Artifacts(v.dir, t.ID)
		if _, err := os.Stat(folder); err != nil && v.state.Status == swarm.Running {
			continue // they are being written, or a resume will write them
		}
		for _, name := range slices.Sorted(maps.Keys(t.Files)) {
			v.Artifacts++
			if problem := compare(filepath.Join(folder, name), t.Files[name].Hash); problem != "" {
				v.mismatch("artifacts/%s/%s %s", t.ID, name, problem)
			}
		}
	}
}

func (v *verifier) checkEvidence() {
	if v.state.Goal == nil {
		return
	}
	for _, row := range v.state.Goal.Evidence {
		if row.Verification != events.Verified {
			continue
		}
		v.Evidence++
		if problem := compare(events.BlobsOf(v.dir).Path(row.Copy.Hash), row.Copy.Hash); problem != "" {
			v.mismatch("evidence %s: the copy of its source %s", row.ID, problem)
		}
		if row.Run == v.state.RunID && row.FileOf != "" && filepath.IsLocal(row.ArtifactPath) {
			// For a file that is gone, the copy stands.
			if compare(filepath.Join(store.Artifacts(v.dir, row.FileOf), row.ArtifactPath), row.Copy.Hash) == changed {
				v.mismatch("evidence %s: %s changed after it was cited", row.ID, row.ArtifactPath)
			}
		}
	}
}

const changed = "does not match its hash"

// compare says what is wrong with the file at path, or is empty.
func compare(path, hash string) string {
	switch got, err := events.HashFile(path); {
	case errors.Is(err, fs.ErrNotExist):
		return "is missing"
	case errors.Is(err, events.ErrIrregular):
		return "is no regular file"
	case err != nil:
		return "cannot be read: " + err.Error()
	case got != hash:
		return changed
	}
	return ""
}
