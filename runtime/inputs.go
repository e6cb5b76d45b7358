package runtime

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"swarm/events"
	"swarm/runtime/store"
	"swarm/swarm/config"
	"swarm/swarm/yamlfile"
	"swarm/worker/model"
)

// Limits on a run's inputs.
const (
	maxInputFiles = 10_000
	maxInputBytes = 1 << 30
)

// pendingFile is to be copied into the run, so that the run stands alone, and listed in the plan.
type pendingFile struct {
	into events.Files
	name string
	open func() (io.ReadCloser, error)
}

func (p *prepared) include(into events.Files, name, path string) {
	into[name] = events.File{}
	p.pending = append(p.pending, pendingFile{into, name, func() (io.ReadCloser, error) { return os.Open(path) }})
}

func (p *prepared) keepFiles(blobs events.Blobs) error {
	group, kept := events.Together(), make([]events.File, len(p.pending))
	for i, f := range p.pending {
		group.Go(func() error {
			content, err := f.open()
			if err != nil {
				return BadInput(err)
			}
			kept[i], err = blobs.Copy(content)
			return errors.Join(err, content.Close())
		})
	}
	err := group.Wait()
	for i, f := range p.pending {
		f.into[f.name] = kept[i]
	}
	return err
}

// isPrivate names what a task file may never hand to a model.
func isPrivate(name string) bool {
	name = strings.ToLower(name)
	return name == ".env" || strings.HasPrefix(name, ".env.") || name == ".swarm" || name == config.FileName
}

// confine resolves a path of the task file, links included, and refuses one that leaves its folder or is private.
func (p *prepared) confine(name string) (string, error) {
	if name == "" {
		return "", errors.New("the path is empty")
	}
	if !filepath.IsLocal(name) {
		return "", fmt.Errorf("%s is outside the task file's folder; move it there, or grant it with --input", name)
	}
	path, err := realPath(filepath.Join(p.folder, name))
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s does not exist (paths start from the task file's folder)", name)
	} else if err != nil {
		return "", err
	}
	folder, err := realPath(p.folder)
	if err != nil {
		return "", err
	}
	inside, err := filepath.Rel(folder, path)
	if err != nil || !filepath.IsLocal(inside) {
		return "", fmt.Errorf("%s is a link that leads outside the task file's folder; grant its target with --input", name)
	}
	if slices.ContainsFunc(strings.Split(inside+"/"+name, "/"), isPrivate) {
		return "", fmt.Errorf("%s may hold keys or the state of runs, and cannot be given to agents", name)
	}
	return path, nil
}

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// planInputs lists the task file's inputs under their own paths, and the user's under their last names.
func (p *prepared) planInputs(granted []string, state store.Store) error {
	p.plan.Inputs = events.Files{}
	if len(granted)+len(p.plan.File.Inputs) == 0 {
		return nil
	}
	w := inputWalk{prepared: p, sources: map[string]string{}}
	w.state, _ = realPath(string(state)) // it may not exist yet
	for i, name := range p.plan.File.Inputs {
		if !p.toRun && unfilled(name) {
			continue
		}
		path, err := p.confine(name)
		if err == nil {
			err = w.add(filepath.Clean(name), path)
		}
		if err != nil {
			p.source.Problem(yamlfile.Path{"inputs", i}, "%v", err)
		}
	}
	for _, name := range granted {
		path, err := realPath(name)
		if err == nil {
			absolute, _ := filepath.Abs(name)
			err = w.add(filepath.Base(absolute), path)
		}
		if err != nil {
			return fmt.Errorf("--input %s: %w", name, err)
		}
	}
	return nil
}

type inputWalk struct {
	*prepared
	state   string
	sources map[string]string
	bytes   int64
}

// add takes a file, or the regular files of a folder, less private ones and .git.
func (w *inputWalk) add(as, root string) error {
	if w.state != "" && strings.HasPrefix(root+"/", w.state+"/") && !strings.Contains(root, "/artifacts/") {
		return errors.New("the state folder cannot be given to agents, other than a task's artifacts")
	}
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		hidden := path != root && (isPrivate(entry.Name()) || entry.Name() == ".git" || path == w.state)
		if left, skip := w.leavesOut(entry, hidden, "input "+path); left {
			return skip
		}
		name := filepath.Join(as, strings.TrimPrefix(path, root))
		if other, ok := w.sources[name]; ok && other != path {
			return fmt.Errorf("%s and %s would both be the input %s", other, path, name)
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if w.sources[name], w.bytes = path, w.bytes+info.Size(); len(w.sources) > maxInputFiles || w.bytes > maxInputBytes {
			return fmt.Errorf("the inputs are more than the limit of %d files or %d MB", maxInputFiles, maxInputBytes>>20)
		}
		w.include(w.plan.Inputs, name, path)
		return nil
	})
}

// leavesOut reports whether a walk passes over an entry, as it does all but regular files that are not hidden.
// skip is what the walk must then return.
func (p *prepared) leavesOut(entry fs.DirEntry, hidden bool, what string) (left bool, skip error) {
	if hidden && entry.IsDir() {
		return true, fs.SkipDir
	}
	if !hidden && entry.Type() == fs.ModeSymlink {
		p.warnf("%s is a link, and is left out", what)
	}
	return hidden || !entry.Type().IsRegular(), nil
}

// planScripts finds the files of script/ models, beside the task file or else from the working folder.
func (p *prepared) planScripts() error {
	p.plan.Scripts = events.Files{}
	for _, agent := range p.plan.UsedAgents() {
		for _, ref := range agent.Models() {
			path, ok := strings.CutPrefix(ref, model.ScriptProvider+"/")
			if _, done := p.plan.Scripts[ref]; !ok || done {
				continue
			}
			if beside, err := p.confine(path); err == nil {
				path = beside
			}
			content, err := yamlfile.ReadFile(path)
			if err == nil {
				err = model.CheckScript(path, content)
			}
			if err != nil {
				return fmt.Errorf("model %s: %w", ref, err)
			}
			p.include(p.plan.Scripts, ref, path)
			p.warnf("%s is a script, not a model: its answers are played from that file", ref)
		}
	}
	return nil
}
