package markup

import (
	"encoding/json/jsontext"
	"fmt"
	"strings"
)

// JSON lays a structured answer out as nested lists, with the marks on the same
// values. What is not an object or an array is Plain.
func JSON(source string, marks []Mark) *Doc {
	if !IsJSON(source) || len(source) > maxMarkdown {
		return Plain(source, marks)
	}
	o := &outline{from: Doc{source: []byte(source), marks: orderly(marks, len(source))}, tokens: jsontext.NewDecoder(strings.NewReader(source))}
	if !o.members(0) {
		return Plain(source, marks)
	}
	return Markdown(o.out.String(), o.marks)
}

// IsJSON reports whether source is one JSON object or array.
func IsJSON(source string) bool {
	source = strings.TrimSpace(source)
	return (strings.HasPrefix(source, "{") || strings.HasPrefix(source, "[")) && jsontext.Value(source).IsValid()
}

// outline turns JSON into Markdown, and moves the marks along.
type outline struct {
	from   Doc
	tokens *jsontext.Decoder
	out    strings.Builder
	marks  []Mark
}

// members writes an object or an array. It gives up on one that is empty at the top, or too deep.
func (o *outline) members(depth int) bool {
	opening, err := o.tokens.ReadToken()
	if err != nil || depth > maxDepth/3 {
		return false
	}
	isObject := opening.Kind() == '{'
	n := 0
	for ; o.tokens.PeekKind() != '}' && o.tokens.PeekKind() != ']'; n++ {
		o.out.WriteString("\n" + strings.Repeat("  ", depth) + "- ")
		if isObject {
			o.out.WriteString("**")
			o.scalar()
			o.out.WriteString(":** ")
		}
		if kind := o.tokens.PeekKind(); kind != '{' && kind != '[' {
			o.scalar()
			continue
		}
		if !isObject {
			fmt.Fprintf(&o.out, "**%d**", n+1)
		}
		if !o.members(depth + 1) {
			return false
		}
	}
	if n == 0 {
		o.out.WriteString(" none")
	}
	_, err = o.tokens.ReadToken()
	return err == nil && n+depth > 0
}

func (o *outline) scalar() {
	raw, _ := o.tokens.ReadValue() // the source is valid
	end := int(o.tokens.InputOffset())
	start := end - len(raw)
	if raw.Kind() == '"' {
		start, end = start+1, end-1
	}
	for _, p := range o.from.cut(start, end) {
		if plain, err := jsontext.AppendUnquote(nil, `"`+p.text+`"`); err == nil {
			p.text = string(plain)
		}
		at := o.out.Len()
		o.out.WriteString(opensNoBlock(Escape(p.text)))
		if p.mark != nil {
			o.marks = append(o.marks, Mark{at, o.out.Len(), p.mark.Open, p.mark.Close})
		}
	}
}
