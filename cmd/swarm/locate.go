package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"swarm/cmd/swarm/presets"
	"swarm/runtime"
	"swarm/swarm/config"
	"swarm/swarm/yamlfile"
)

// locate points req at the file of that name, or else at the preset. A preset's paths start from the working folder.
func locate(req *runtime.Request, name string) error {
	req.File, req.Skills = name, presets.Skills()
	info, missing := os.Stat(name)
	if missing == nil && !info.IsDir() && !req.NoVarFiles { // an assistant can name only presets
		return notSettings(name)
	}
	p, err := presets.Find(name)
	switch {
	case err == nil:
		req.Content = p.Content
		return nil
	case req.NoVarFiles:
	case missing == nil:
		err = fmt.Errorf("%s is a folder; name a task file", name)
	case errors.Is(missing, fs.ErrNotExist):
		here, _ := os.Getwd()
		err = fmt.Errorf("no file or preset named %.200q in %s%s; list the presets with: swarm presets", name, here, yamlfile.Closest(name, teamsNear(name)))
	default:
		err = missing
	}
	return runtime.BadInput(err)
}

// teamsNear lists what a name that does not exist may have meant.
func teamsNear(name string) (names []string) {
	entries, _ := os.ReadDir(filepath.Dir(name))
	for _, entry := range entries {
		if ext := filepath.Ext(entry.Name()); ext == ".yaml" || ext == ".yml" {
			names = append(names, filepath.Join(filepath.Dir(name), entry.Name()))
		}
	}
	for _, p := range presets.List() {
		names = append(names, p.Name)
	}
	return names
}

// notSettings refuses a task file under the name that every command reads its settings from.
func notSettings(name string) error {
	if filepath.Clean(name) != config.FileName {
		return nil
	}
	return runtime.BadInput(fmt.Errorf("%s holds this folder's settings, which swarm doctor checks; a task file needs another name, such as task.yaml", config.FileName))
}
