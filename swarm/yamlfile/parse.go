package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// parse sets d.root, and reports whether there is anything to decode.
func (d *Doc) parse(content []byte) bool {
	if marks(content) > maxMarks {
		d.at(d.root, "the file has more than the limit of %d keys, list items and commas; give long data as an input", maxMarks)
		return false
	}
	var json *yaml.Node
	var notJSON error
	if text := bytes.TrimPrefix(content, []byte("\ufeff")); bytes.HasPrefix(bytes.TrimLeft(text, "{ \t\r\n"), []byte(`"`)) && bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		if json, notJSON = parseJSON(text); notJSON == nil {
			d.root = json
			return true
		}
	}
	var first, second yaml.Node
	input := &feed{content: bytes.NewReader(content)}
	input.decoder = yaml.NewDecoder(input)
	err := input.decoder.Decode(&first)
	if err == nil {
		err = input.decoder.Decode(&second)
	}
	switch load, located := errors.AsType[*yaml.LoadError](err); {
	case input.held != nil && notJSON != nil:
		d.at(json, "not valid JSON: %v", notJSON)
	case input.held != nil:
		d.at(input.held, "the { } or [ ] that starts here has more than the limit of %d keys, values and signs; write it in block style, or the whole file as JSON", maxHeld)
	case located:
		d.syntax(load, content)
	case err != nil && !errors.Is(err, io.EOF):
		d.at(d.root, "not valid YAML: %v", err)
	default:
		if len(second.Content) > 0 && !isNull(second.Content[0]) {
			d.at(&second, "a second YAML document starts here; the file must hold one")
		}
		if len(first.Content) > 0 && !isNull(first.Content[0]) {
			d.root = first.Content[0]
		}
		return true
	}
	return false
}

// feed gives the parser its input, until it holds back too much. A { } or [ ] that starts a line or an item could
// turn out to be a key, so the parser queues all its tokens, at some 700 bytes of peak memory each.
// It has no limit on that queue and does not export it, so feed reads its length by reflection.
type feed struct {
	content *bytes.Reader
	decoder *yaml.Decoder
	parser  reflect.Value
	held    *yaml.Node // where the queue starts, once it is too long
}

func (f *feed) Read(p []byte) (int, error) {
	if f.content.Size() > maxHeld/4 { // a byte makes fewer tokens than that
		if !f.parser.IsValid() {
			f.parser = reflect.ValueOf(f.decoder).Elem().FieldByName("loader").Elem().FieldByName("composer").Elem().FieldByName("Parser")
		}
		if tokens, head := f.parser.FieldByName("tokens"), int(f.parser.FieldByName("tokens_head").Int()); tokens.Len()-head > maxHeld {
			start := tokens.Index(head).FieldByName("StartMark")
			f.held = &yaml.Node{Line: int(start.FieldByName("Line").Int()), Column: int(start.FieldByName("Column").Int())}
			return 0, io.ErrShortBuffer
		}
	}
	return f.content.Read(p)
}

// marks counts what could begin a value. The parser takes 200 bytes for each
// value, so they are bounded before it starts.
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
	case strings.Contains(e.Message, "mapping values are not allowed") && startsWithKey(content, line, column):
		text += "; this line is indented too far, or the one before lacks a space after its colon"
	case strings.Contains(e.Message, "mapping values are not allowed"):
		text += `; text that contains ": " needs straight quotes`
	case strings.Contains(e.Message, "could not find expected ':'"):
		text += "; a key needs a colon and a space after it"
	case strings.Contains(e.Message, "did not find expected ',' or"):
		text += "; close each { and [, and inside them quote text that contains a brace or a bracket"
	case strings.Contains(e.Message, "did not find expected '-'"):
		text += "; check the indentation"
	case strings.Contains(e.Message, "cannot start any token"):
		text += "; indent with spaces, not tabs, and quote text that starts with @, % or `"
	case strings.Contains(e.Message, "did not find expected key"):
		text += "; check the indentation, and quote text that starts with { or a quote"
	}
	d.problems = append(d.problems, problem{line, column, text})
}

// startsWithKey reports whether one word is all that the line has before the column.
func startsWithKey(content []byte, line, column int) bool {
	for text := range bytes.Lines(content) {
		if line--; line == 0 {
			return len(bytes.Fields(text[:min(column-1, len(text))])) == 1
		}
	}
	return false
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
