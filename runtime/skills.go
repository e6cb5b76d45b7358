package runtime

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"swarm/events"
	"swarm/swarm/config"
	"swarm/swarm/yamlfile"
	"swarm/worker/files"
	"swarm/worker/skills"
)

// skillsFolder is beside a task file, and in the user's config folder.
const skillsFolder = "skills"

// Limits on one skill.
const (
	maxSkillFiles = 1000
	maxSkillBytes = 32 << 20
)

// skillSet is the skills that a task file can name. The folders are searched on first use.
type skillSet func() []foundSkill

type foundSkill struct {
	name   string
	in     fs.FS // the folder of skills that holds it
	beside bool  // the task file, which may grant nothing outside its own folder
}

// findSkills looks beside the task file, in the folders of swarm.yaml, in the
// user's own, and among the built-in ones. The first of a name wins.
func findSkills(folder string, c *config.Config, builtIn fs.FS) skillSet {
	return sync.OnceValue(func() (found []foundSkill) {
		places := []fs.FS{os.DirFS(filepath.Join(folder, skillsFolder))}
		for _, dir := range c.Skills {
			places = append(places, os.DirFS(c.FromFile(dir)))
		}
		places = append(places, os.DirFS(filepath.Join(config.UserDir(), skillsFolder)))
		if builtIn != nil {
			places = append(places, builtIn)
		}
		for i, place := range places {
			entries, _ := fs.ReadDir(place, ".") // most places do not exist
			for _, entry := range entries {
				if _, err := fs.Lstat(place, path.Join(entry.Name(), skills.Main)); err == nil {
					found = append(found, foundSkill{entry.Name(), place, i == 0})
				}
			}
		}
		return found
	})
}

func (s skillSet) names(string) (names []string) {
	for _, skill := range s() {
		names = append(names, skill.name)
	}
	return names
}

// planSkills lists the files of the agents' skills in Plan.Skills, and gives those agents load_skill.
func (p *prepared) planSkills(set skillSet) {
	p.plan.Skills = map[string]events.Files{}
	for i := range p.plan.File.Agents {
		agent := &p.plan.File.Agents[i]
		if len(agent.Skills) > 0 && !slices.Contains(agent.Tools, skills.Load) {
			agent.Tools = append(agent.Tools, skills.Load)
		}
		for _, name := range agent.Skills {
			if p.plan.Skills[name] != nil {
				continue
			}
			p.plan.Skills[name] = events.Files{}
			if err := p.includeSkill(set()[slices.Index(set.names(name), name)]); err != nil {
				p.source.Problem(yamlfile.Path{"agents", i, "skills"}, "skill %s: %v", name, err)
			}
		}
	}
}

// includeSkill follows no link inside a skill, since skills are often written by strangers.
func (p *prepared) includeSkill(skill foundSkill) error {
	if skill.beside {
		if _, err := p.confine(filepath.Join(skillsFolder, skill.name)); err != nil {
			return errors.New("its folder is a link that leads outside the task file's folder, or to a private one; name such a folder under skills: in swarm.yaml")
		}
	}
	if err := checkSkill(skill.in, path.Join(skill.name, skills.Main)); err != nil {
		return fmt.Errorf("%s: %w", skills.Main, err)
	}
	into, size := p.plan.Skills[skill.name], int64(0)
	return fs.WalkDir(skill.in, skill.name, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == skill.name {
			return err
		}
		hidden := strings.HasPrefix(entry.Name(), ".") || isPrivate(entry.Name())
		if left, skip := p.leavesOut(entry, hidden, "skill file "+name); left {
			return skip
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if size += info.Size(); len(into) == maxSkillFiles || size > maxSkillBytes {
			return fmt.Errorf("it is more than the limit of %d files or %d MB", maxSkillFiles, maxSkillBytes>>20)
		}
		inside := strings.TrimPrefix(name, skill.name+"/")
		into[inside] = events.File{}
		p.pending = append(p.pending, pendingFile{into, inside, func() (io.ReadCloser, error) { return skill.in.Open(name) }})
		return nil
	})
}

func checkSkill(in fs.FS, name string) error {
	if info, err := fs.Lstat(in, name); err != nil || !info.Mode().IsRegular() {
		return errors.New("it must be a plain file, not a link")
	}
	// A file system that ignores case finds skill.md under this name too.
	entries, err := fs.ReadDir(in, path.Dir(name))
	if err == nil && !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == skills.Main }) {
		return errors.New("its name must be written in just these capitals")
	}
	file, err := in.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = files.Text(file)
	return err
}
