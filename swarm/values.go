package swarm

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"swarm/events"
)

// Text is a variable or an item as it appears in a prompt: text as it is, a
// list of texts joined by commas, and anything else as JSON.
func Text(value any) string {
	switch v := value.(type) {
	case string:
		return v
	case []any:
		texts := make([]string, len(v))
		for i, item := range v {
			text, ok := item.(string)
			if !ok {
				return string(events.Encode(v))
			}
			texts[i] = text
		}
		return strings.Join(texts, ", ")
	}
	return string(events.Encode(value))
}

// ParseList reads a list as people give one: a JSON array, one item a line, or
// a single line with commas.
func ParseList(text string) ([]any, error) {
	text, _, err := transform.String(unicode.BOMOverride(encoding.UTF8Validator), text)
	if err != nil {
		return nil, errors.New("it is not UTF-8 text; save the file as UTF-8")
	}
	text = strings.TrimSpace(text)
	items := []any{}
	if strings.HasPrefix(text, "[") {
		if longerThan(MaxItems, text) {
			return nil, errTooManyItems
		}
		if events.Crowded([]byte(text), maxListValues) {
			return nil, fmt.Errorf("it has more than the limit of %d keys, values and brackets; give long data as an input", maxListValues)
		}
		if err := events.Decode([]byte(text), &items); err != nil {
			return nil, fmt.Errorf("it starts with [ but is no JSON array: %w", err)
		}
		return items, nil
	}
	separators := ",，"
	if strings.ContainsAny(text, "\r\n") {
		separators = "\r\n"
	}
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
		if item = strings.Trim(item, " \t,"); item != "" {
			items = append(items, item)
		}
		if len(items) > MaxItems {
			return nil, errTooManyItems
		}
	}
	return items, nil
}

// maxListValues allows 24 fields in each of MaxItems.
const maxListValues = 2_500_000

var errTooManyItems = fmt.Errorf("it has more than the limit of %d items", MaxItems)

// longerThan reports whether a JSON array has over n items, without making them.
func longerThan(n int, array string) bool {
	decoder := jsontext.NewDecoder(strings.NewReader(array), jsontext.AllowDuplicateNames(true))
	_, err := decoder.ReadToken()
	for ; err == nil && n >= 0; n-- {
		err = decoder.SkipValue()
	}
	return err == nil
}

// lookup gives the value of a {name} in one of t's templates.
func (s *State) lookup(t *Task, name string) (any, bool) {
	if path, ok := strings.CutPrefix(name, "item"); ok && t.IsItem() && (path == "" || path[0] == '.') {
		value := t.Item
		for _, field := range strings.Split(path, ".")[1:] {
			object, _ := value.(map[string]any)
			if value, ok = object[field]; !ok {
				return nil, false
			}
		}
		return value, true
	}
	if name == "round" && t.Round > 0 {
		return t.Round, true
	}
	value, ok := s.Plan.Vars[name]
	return value, ok
}

// Values gives every {name} that t's templates use. An item that lacks a field is an error.
func (s *State) Values(t *Task) (values map[string]any, err error) {
	values = map[string]any{}
	collect := func(name string) (string, bool) {
		if value, ok := s.lookup(t, name); ok {
			values[name] = value
		} else if name != upstreamSlot {
			err = fmt.Errorf("{%s} has no value: the item is %.200s", name, events.Encode(t.Item))
		}
		return "", false
	}
	FillCommand(t.Def.Command, collect)
	for _, template := range []string{t.Def.Prompt, t.Agent.Role, t.Agent.SystemPrompt} {
		Fill(template, collect)
	}
	return values, err
}

// asJSON gives a list as it will read back from the log. An expression can
// yield what JSON cannot hold, such as NaN.
func asJSON(list any) ([]any, error) {
	text, err := events.Marshal(list)
	if err != nil {
		return nil, fmt.Errorf("its items are not plain data: %w", err)
	}
	var items []any
	err = events.Decode(text, &items)
	return items, err
}
