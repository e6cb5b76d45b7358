package goal

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"swarm/events"
	"swarm/goal/figures"
)

// Witness tells the ledger what a model's run recorded. Call and Artifact fail
// with a Doubt where it recorded no such source.
type Witness interface {
	// Call finds the result that f.ToolCallID names.
	Call(ctx context.Context, f *events.Finding) (Source, error)
	// Artifact finds a file, and the call that produced it.
	Artifact(ctx context.Context, path string) (Source, error)
	// Trace says where each figure of text came from.
	Trace(ctx context.Context, text string) ([]events.Figure, error)
}

// Doubt is why evidence is unverified.
type Doubt string

func (d Doubt) Error() string { return string(d) }

// Doubtf makes a Doubt.
func Doubtf(format string, args ...any) error { return Doubt(fmt.Sprintf(format, args...)) }

// Source is a result or a file that came from a call.
type Source struct {
	Call    string // the run's own id for it
	Tool    string
	Task    string // for a file, the task whose folder has it
	Path    string // and its path there
	Content []byte
	Date    string // of its data, where the tool reports one

	Output []byte // Content without the tool's own words around it
	Typed  []byte // what models had written that the call could have handed back
}

// verify fills in row's verdict. An error means that the row is not to be stored at all.
func (l *Ledger) verify(ctx context.Context, by Actor, today string, row *events.Evidence) error {
	claimed := dayOf(row.DataAsOf)
	if claimed == "" && row.DataAsOf != "" {
		return refuse(Invalid, "data_as_of is %.40q, which is no date; write it as YYYY-MM-DD", row.DataAsOf)
	}
	row.DataAsOf, row.ArtifactHash = claimed, strings.TrimPrefix(strings.ToLower(strings.TrimSpace(row.ArtifactHash)), "sha256:")
	var reported string
	var err error
	if by.isPerson() {
		err = l.vouch(row)
	} else {
		reported, err = l.witness(ctx, by.Witness, row)
	}
	if claimed > today && claimed != reported {
		return refuse(Invalid, "data_as_of is %s, which is in the future: today is %s", claimed, today)
	}
	row.Verification = events.Verified
	if doubt, ok := errors.AsType[Doubt](err); ok {
		row.Verification, row.Reason, err = events.Unverified, string(doubt), nil
	}
	return err
}

// vouch takes a person's word for a file, and keeps a copy.
func (l *Ledger) vouch(row *events.Evidence) (err error) {
	if row.ArtifactPath == "" {
		return Doubt("it cites no file")
	}
	if row.ArtifactPath, err = filepath.Abs(row.ArtifactPath); err != nil {
		return err
	}
	switch info, err := os.Stat(row.ArtifactPath); {
	case err != nil:
		return refuse(Invalid, "%v", err)
	case !info.Mode().IsRegular():
		return refuse(Invalid, "%s is not a file", row.ArtifactPath)
	case info.Size() == 0:
		return refuse(Invalid, "%s is empty", row.ArtifactPath)
	case info.Size() > MaxFileBytes:
		return refuse(Invalid, "%s is larger than the limit of %d MB", row.ArtifactPath, MaxFileBytes>>20)
	}
	file, err := os.Open(row.ArtifactPath)
	if err != nil {
		return refuse(Invalid, "%v", err)
	}
	defer file.Close()
	if row.Copy, err = l.Copies.Copy(io.LimitReader(file, MaxFileBytes)); err != nil {
		return err
	}
	row.Reason = "the user cited the file"
	return matchHash(row, row.Copy.Hash)
}

func matchHash(row *events.Evidence, hash string) error {
	if row.ArtifactHash = cmp.Or(row.ArtifactHash, hash); row.ArtifactHash != hash {
		return Doubtf("artifact_hash does not match the file, whose SHA-256 is %s", hash)
	}
	return nil
}

// witness checks a model's evidence against its run, and returns the date that the source's tool reported.
func (l *Ledger) witness(ctx context.Context, w Witness, row *events.Evidence) (string, error) {
	if w == nil {
		return "", Doubt("it was not added in a run, so no recorded call can vouch for it")
	}
	source, err := cited(ctx, w, row)
	if err != nil {
		return "", err
	}
	// The model's word alone dates nothing.
	reported := dayOf(source.Date)
	if reported != "" || !statesDay(source.Content, row.DataAsOf) || statesDay(source.Typed, row.DataAsOf) {
		row.DataAsOf = reported
	}
	found, err := w.Trace(ctx, row.Text)
	if err != nil {
		return reported, err
	}
	if untraced := events.UntracedOf(found); len(untraced) > 0 {
		return reported, Doubtf("no source has these figures: %.300s", strings.Join(untraced, "; "))
	}
	if borrows(row.Text, found, source) {
		row.DataAsOf = ""
	}
	row.ToolCallID, row.Reason = source.Call, "it cites the result of "+source.Tool
	if source.Path != "" {
		row.ArtifactPath, row.FileOf, row.Reason = source.Path, source.Task, "it cites a file that "+source.Tool+" produced"
	}
	row.Copy.Size = int64(len(source.Content))
	row.Copy.Hash, err = l.Copies.Put(source.Content)
	return reported, err
}

// borrows reports whether text takes its figures from other sources and none from the one that it
// cites. That one's date then says nothing of them: last year's revenue is not as fresh as today's prices.
func borrows(text string, found []events.Figure, cited Source) bool {
	own := func(f events.Figure) bool { return f.Source == cited.Call }
	if slices.ContainsFunc(found, own) || !slices.ContainsFunc(found, func(f events.Figure) bool { return f.Status == events.Traced && f.Source != "user" }) {
		return false
	}
	// Of several sources that have a figure, only the first was named.
	return !slices.ContainsFunc(figures.Trace(text, []figures.Use{{ID: cited.Call, Source: figures.Index(string(cited.Content))}}), own)
}

// cited returns the file if row cites one, and otherwise the call. Where it cites both, both must hold.
func cited(ctx context.Context, w Witness, row *events.Evidence) (source Source, err error) {
	if row.ToolCallID == "" && row.ArtifactPath == "" {
		return source, Doubt("it cites nothing: give the tool_call_id of a result, prefetch, or the artifact_path of a file that a call produced")
	}
	if row.ToolCallID != "" {
		if source, err = w.Call(ctx, &row.Finding); err != nil {
			return source, err
		}
	}
	if row.ArtifactPath != "" {
		if source, err = w.Artifact(ctx, row.ArtifactPath); err != nil {
			return source, err
		}
		if err := matchHash(row, events.Hash(source.Content)); err != nil {
			return source, err
		}
	}
	what := cmp.Or(source.Path, "the result of "+source.Call)
	if len(bytes.TrimSpace(source.Output)) == 0 {
		return source, Doubtf("%s is empty", what)
	}
	if onlyRepeats(source.Output, source.Typed) {
		return source, Doubtf("%s holds only what a model typed itself", what)
	}
	return source, nil
}

// changed hashes again what g's verified evidence cites, and gives the reason for each that fails.
func (l *Ledger) changed(g *events.Goal) map[string]string {
	reasons, hashes := map[string]string{}, map[string]string{}
	hash := func(path string) string {
		if _, done := hashes[path]; !done {
			hashes[path] = hashFile(path)
		}
		return hashes[path]
	}
	for i := range g.Evidence {
		e := &g.Evidence[i]
		if e.Verification != events.Verified {
			continue
		}
		if hash(l.Copies.Path(e.Copy.Hash)) != e.Copy.Hash {
			reasons[e.ID] = "the kept copy of its source is missing, or no longer matches its hash"
		} else if original := l.original(e); original != "" && hash(original) != "" && hash(original) != e.Copy.Hash {
			reasons[e.ID] = e.ArtifactPath + " changed after it was cited"
		}
	}
	return reasons
}

// original is where a cited file is on this machine, if it is still there. For one that is gone, the copy stands.
func (l *Ledger) original(e *events.Evidence) string {
	if e.By == events.ByPerson {
		return e.ArtifactPath
	}
	if e.FileOf == "" || l.Artifacts == nil {
		return ""
	}
	return filepath.Join(l.Artifacts(e.Run, e.FileOf), e.ArtifactPath)
}

// hashFile is empty for a file that does not exist, and no hash for one that cannot be read.
func hashFile(path string) string {
	hash, err := events.HashFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "unreadable"
	}
	return hash
}
