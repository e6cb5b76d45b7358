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
	maxHeld     = 300_000   // see feed
	maxLoose    = 150_000   // values in one field of no fixed shape; an output_schema within its own limit has fewer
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
	loose    int // values of no fixed shape in the field being decoded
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
	if d.parse(content) {
		d.decode(d.root, reflect.ValueOf(out).Elem(), "the file", 0)
	}
	return d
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

// Given reports whether the file has a value under the key that p ends in.
func (d *Doc) Given(p Path) bool {
	n := d.find(p)
	return n != d.find(p[:len(p)-1]) && !isNull(n)
}

// ProblemIn is Problem for a piece of a text value: it points at the piece's
// first place in content, the file's source.
func (d *Doc) ProblemIn(content []byte, p Path, piece, format string, args ...any) {
	n := *d.find(p)
	line := 0
	for text := range bytes.Lines(content) {
		if line++; line < n.Line {
			continue
		}
		column := 1
		for ; line == n.Line && column < n.Column; column++ { // JSON may have all its tasks on one line
			_, size := utf8.DecodeRune(text)
			text = text[size:]
		}
		if before, _, found := bytes.Cut(text, []byte(piece)); found {
			n.Line, n.Column = line, column+utf8.RuneCount(before)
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
