// Package yamlfile reads the YAML that people write into structs, strictly,
// and reports every problem with its file, line and column. Keys are the
// fields' json names; a field without omitzero is required.
package yamlfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v4"
)

// Limits on one file.
const (
	MaxBytes    = 32 << 20
	maxMarks    = 2_500_000 // see marks
	maxAliased  = 1_000_000 // values reached through aliases
	maxDepth    = 100
	maxProblems = 20
)

// Doc is a parsed file and the problems found in it so far.
type Doc struct {
	Name     string
	root     *yaml.Node
	problems []problem
	aliased  int
}

type problem struct {
	line, column int
	text         string
}

// Path leads to a value by keys (string) and list positions (int).
type Path []any

// To extends the path.
func (p Path) To(steps ...any) Path { return append(slices.Clip(p), steps...) }

// ReadFile returns the file's content, or refuses one that is over MaxBytes.
func ReadFile(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if len(content) > MaxBytes {
		return nil, fmt.Errorf("%s is larger than the limit of %d MB", name, MaxBytes>>20)
	}
	return content, err
}

// Decode fills the struct that out points to. Its problems are in Doc.Err,
// and the caller may add more.
func Decode(name string, content []byte, out any) *Doc {
	d := &Doc{Name: name, root: &yaml.Node{Kind: yaml.MappingNode, Line: 1, Column: 1}}
	if marks(content) > maxMarks {
		d.at(d.root, "the file has more than the limit of %d keys, list items and commas; give long data as an input", maxMarks)
		return d
	}
	var first, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	err := decoder.Decode(&first)
	if err == nil {
		err = decoder.Decode(&second)
	}
	if load, ok := errors.AsType[*yaml.LoadError](err); ok {
		d.syntax(load, content)
		return d
	} else if err != nil && !errors.Is(err, io.EOF) {
		d.at(d.root, "not valid YAML: %v", err)
		return d
	}
	if len(second.Content) > 0 && !isNull(second.Content[0]) {
		d.at(&second, "a second YAML document starts here; the file must hold one")
	}
	if len(first.Content) > 0 && !isNull(first.Content[0]) {
		d.root = first.Content[0]
	}
	d.decode(d.root, reflect.ValueOf(out).Elem(), "the file", 0)
	return d
}

// marks counts what could begin a value. The parser takes 200 bytes for each
// value and cannot be stopped, so they are bounded before it starts.
func marks(content []byte) (n int) {
	for i, c := range content {
		switch c {
		case ',', ':', '[', '{', '?':
			n++
		case '-':
			if i+1 == len(content) || content[i+1] <= ' ' || content[i+1] >= utf8.RuneSelf {
				n++
			}
		}
	}
	return n
}

func (d *Doc) syntax(e *yaml.LoadError, content []byte) {
	line, column := e.Mark.Line, max(e.Mark.Column, 1)
	if line == 0 { // a fault of the encoding has only its offset
		before := content[:min(e.Mark.Index, len(content))]
		line = bytes.Count(before, []byte("\n")) + 1
		column = len(bytes.Runes(before[bytes.LastIndexByte(before, '\n')+1:])) + 1
	}
	text := "not valid YAML: " + e.Message
	if e.ContextMark.Line > 0 && e.ContextMark.Line != e.Mark.Line {
		text += fmt.Sprintf(" (%s from line %d)", e.ContextMsg, e.ContextMark.Line)
	}
	pasted := noBreakSpace(content, line)
	switch {
	case strings.Contains(e.Message, "UTF-8"):
		text += "; save the file as UTF-8"
	case bytes.HasPrefix(content, []byte("```")):
		text += "; remove the ``` lines around the file"
	case pasted > 0:
		text += fmt.Sprintf("; line %d has a no-break space where YAML needs an ordinary one", pasted)
	case strings.Contains(e.Message, "escape"), strings.Contains(e.Message, "hexadecimal"), strings.Contains(e.Message, "hexdecimal"):
		text += "; put text with a backslash in single quotes"
	case strings.Contains(e.Message, "mapping values are not allowed"):
		text += `; text that contains ": " needs quotes`
	case strings.Contains(e.Message, "cannot start any token"):
		text += "; indent with spaces, not tabs, and quote text that starts with @, % or `"
	case strings.Contains(e.Message, "did not find expected key"):
		text += "; check the indentation, and quote text that starts with { or a quote"
	}
	d.problems = append(d.problems, problem{line, column, text})
}

// noBreakSpace finds, up to line last, one that indents or follows a key, as in text copied from a web page.
func noBreakSpace(content []byte, last int) (line int) {
	for text := range strings.Lines(string(content)) {
		if line++; line > last {
			break
		}
		if strings.HasPrefix(strings.TrimLeft(text, " -"), "\u00a0") || strings.Contains(text, ":\u00a0") {
			return line
		}
	}
	return 0
}

func (d *Doc) at(n *yaml.Node, format string, args ...any) {
	if !d.Full() {
		d.problems = append(d.problems, problem{n.Line, n.Column, fmt.Sprintf(format, args...)})
	}
}

// Full reports that no further problem will be kept, so looking for more is wasted.
func (d *Doc) Full() bool { return len(d.problems) >= maxProblems }

// Problem records a fault in the value at p, or in the nearest one around it.
func (d *Doc) Problem(p Path, format string, args ...any) { d.at(d.find(p), format, args...) }

// Line is where the value at p starts.
func (d *Doc) Line(p Path) int { return d.find(p).Line }

// ProblemIn is Problem for a piece of a text value: it points at the piece's
// first place in content, the file's source.
func (d *Doc) ProblemIn(content []byte, p Path, piece, format string, args ...any) {
	n := *d.find(p)
	line := 0
	for text := range bytes.Lines(content) {
		if line++; line < n.Line {
			continue
		}
		if before, _, found := bytes.Cut(text, []byte(piece)); found {
			n.Line, n.Column = line, len(bytes.Runes(before))+1
			break
		}
	}
	d.at(&n, format, args...)
}

func (d *Doc) find(p Path) *yaml.Node {
	n := d.root
	for _, step := range p {
		next := n
		if i, ok := step.(int); ok && n.Kind == yaml.SequenceNode && i < len(n.Content) {
			next = n.Content[i]
		}
		for i := 0; n.Kind == yaml.MappingNode && i < len(n.Content); i += 2 {
			if n.Content[i].Value == step {
				next = n.Content[i+1]
			}
		}
		n = next
	}
	return n
}

// Err lists the problems in file order, one a line, or is nil.
func (d *Doc) Err() error {
	slices.SortStableFunc(d.problems, func(a, b problem) int {
		return cmp.Or(cmp.Compare(a.line, b.line), cmp.Compare(a.column, b.column))
	})
	var errs []error
	for _, p := range slices.Compact(slices.Clone(d.problems)) {
		errs = append(errs, fmt.Errorf("%s:%d:%d: %s", d.Name, p.line, p.column, p.text))
	}
	if d.Full() {
		errs = append(errs, fmt.Errorf("%s: stopped after %d problems", d.Name, maxProblems))
	}
	return errors.Join(errs...)
}

// Closest gives `; closest is "x"` for the valid name nearest to got, or
// nothing where there are no names.
func Closest(got string, valid []string) string {
	const maxCompared = 100 // keeps the distance cheap on a hostile name
	got = strings.ToLower(got[:min(len(got), maxCompared)])
	best, least := "", 0
	for _, name := range valid {
		lower := strings.ToLower(name)
		distance := 2 * levenshtein.ComputeDistance(got, lower)
		if len(got) > 2 && (strings.Contains(lower, got) || strings.Contains(got, lower)) {
			distance = min(distance, 3) // "prompt" means prompt_template
			if strings.HasPrefix(lower, got) {
				distance = min(distance, 2) // and "model" means model_name, not fallback_models
			}
		}
		if best == "" || distance < least || distance == least && name < best {
			best, least = name, distance
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; closest is %q", best)
}
