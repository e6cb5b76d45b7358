// Package skills is load_skill: instructions that an agent reads only when it needs them.
package skills

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"swarm/events"
	"swarm/worker/files"
	"swarm/worker/tool"
)

const (
	// Load is the name of the tool that every agent with skills has.
	Load = "load_skill"
	// Main is the file that makes a folder a skill.
	Main = "SKILL.md"

	maxAbout  = 1024     // characters of a description, as in the Agent Skills format
	maxFront  = 16 << 10 // bytes of front matter that are read as YAML, which takes hundreds of times its size
	maxListed = 30       // files named on a skill's first page
)

// Tool is load_skill.
func Tool() *tool.Tool {
	t := tool.New(Load, "Read a skill: instructions for one kind of work. Load those that fit your task before you start.", 0, load)
	t.Menu = menu
	return t
}

func menu(ctx context.Context, env *tool.Env) (string, error) {
	if len(env.Job.Skills) == 0 {
		return "You have no skills in this run.", nil
	}
	lines := []string{"Your skills:"}
	for _, name := range slices.Sorted(maps.Keys(env.Job.Skills)) {
		text, err := read(ctx, env, env.Job.Skills[name][Main])
		if err != nil {
			return "", fmt.Errorf("skill %s: %w", name, err)
		}
		about, _ := parse(text)
		lines = append(lines, fmt.Sprintf("- %s: %.*s", name, maxAbout, about))
	}
	return strings.Join(lines, "\n"), nil
}

type input struct {
	Name string `json:"name"`
	File string `json:"file,omitzero" jsonschema:"One of the skill's other files. Leave it out for the skill itself."`
	tool.Offset
}

func load(ctx context.Context, env *tool.Env, in input) (any, error) {
	skill, ok := env.Job.Skills[in.Name]
	if !ok {
		return nil, tool.Errorf("not_found", "you have no skill named %.100q; yours are: %s", in.Name, cmp.Or(strings.Join(slices.Sorted(maps.Keys(env.Job.Skills)), ", "), "none"))
	}
	name := path.Clean(cmp.Or(in.File, Main))
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(skill)), func(other string) bool { return other == Main })
	if _, ok := skill[name]; !ok {
		return nil, tool.Errorf("not_found", "the skill has no file %.100q; it has: %s", in.File, strings.Join(append(others, Main), ", "))
	}
	text, err := read(ctx, env, skill[name])
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	fields := tool.Fields{"name": in.Name}
	if name == Main {
		_, text = parse(text)
		if len(others) > maxListed {
			others = append(others[:maxListed], fmt.Sprintf("... and %d more", len(others)-maxListed))
		}
		if len(others) > 0 && in.Offset.Offset == 0 {
			fields["files"] = others
		}
	}
	return tool.PageString(fields, text, in.Offset.Offset, tool.Room)
}

func read(ctx context.Context, env *tool.Env, file events.File) (string, error) {
	name, err := env.Fetch(ctx, file.Hash)
	if err != nil {
		return "", err
	}
	blob, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer blob.Close()
	text, err := files.Text(blob)
	if err != nil {
		return "", err
	}
	content, err := io.ReadAll(text)
	return strings.ReplaceAll(string(content), "\r\n", "\n"), err
}

// parse splits a SKILL.md into its one-line description and its instructions.
// Without a description in the front matter, the first line of the instructions stands for it.
func parse(text string) (about, body string) {
	body = text
	if rest, ok := strings.CutPrefix(text, "---\n"); ok {
		if front, after, ok := strings.Cut(rest, "\n---"); ok {
			about, body = description(front), after
		}
	}
	body = strings.TrimSpace(body)
	first, _, _ := strings.Cut(body, "\n")
	return strings.Join(strings.Fields(cmp.Or(about, strings.TrimLeft(first, "#"))), " "), body
}

func description(front string) string {
	var fields struct{ Description string }
	if len(front) <= maxFront && yaml.Unmarshal([]byte(front), &fields) == nil {
		return fields.Description
	}
	// Descriptions often hold an unquoted ": ", which is not YAML.
	_, rest, _ := strings.Cut("\n"+front, "\ndescription:")
	line, _, _ := strings.Cut(rest, "\n")
	return line
}
