// Package presets is the teams that come with swarm, their skills, and the user's own teams.
package presets

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"swarm/swarm"
	"swarm/swarm/config"
	"swarm/swarm/yamlfile"
)

//go:embed *.yaml skills
var builtIn embed.FS

// Skills holds a folder for each built-in skill.
func Skills() fs.FS {
	skills, _ := fs.Sub(builtIn, "skills") // it fails only on an invalid name
	return skills
}

// UserDir holds the user's own presets, which win over built-in ones of the same name.
func UserDir() string { return filepath.Join(config.UserDir(), "presets") }

// Preset is a task file with a name.
type Preset struct {
	Name        string           `json:"name"`
	Description string           `json:"description"`
	Variables   []swarm.Variable `json:"variables"`
	Path        string           `json:"path,omitzero"` // empty if it is built in
	Error       string           `json:"error,omitzero"`
	Content     []byte           `json:"-"`
}

// List is in name order. A user's file that does not load is listed with its error.
func List() []Preset {
	var all []Preset
	own, _ := os.ReadDir(UserDir()) // most users have none
	for _, entry := range own {
		if ext := filepath.Ext(entry.Name()); ext == ".yaml" || ext == ".yml" {
			path := filepath.Join(UserDir(), entry.Name())
			content, err := yamlfile.ReadFile(path)
			all = append(all, describe(entry.Name(), path, content, err))
		}
	}
	names, _ := fs.Glob(builtIn, "*.yaml")
	for _, name := range names {
		content, err := builtIn.ReadFile(name)
		all = append(all, describe(name, "", content, err))
	}
	slices.SortStableFunc(all, func(a, b Preset) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(all, func(a, b Preset) bool { return a.Name == b.Name })
}

func describe(name, path string, content []byte, err error) Preset {
	var file swarm.File
	if err == nil {
		err = yamlfile.Decode(name, content, &file).Err()
	}
	p := Preset{Name: strings.TrimSuffix(name, filepath.Ext(name)), Description: file.Description, Variables: file.Variables, Path: path, Content: content}
	if err != nil {
		p.Error = err.Error()
	}
	return p
}

// Find returns the preset of that name.
func Find(name string) (Preset, error) {
	var names []string
	for _, p := range List() {
		if p.Name == name {
			return p, nil
		}
		names = append(names, p.Name)
	}
	return Preset{}, fmt.Errorf("no preset named %.100q%s; list them with: swarm presets", name, yamlfile.Closest(name, names))
}
