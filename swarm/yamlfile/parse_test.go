package yamlfile

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
)

type sample struct {
	Tasks []struct {
		ID     string         `json:"id"`
		Schema map[string]any `json:"schema,omitzero"`
	} `json:"tasks"`
}

func TestLargeFilesAreReadOrRefusedAtTheirPlace(t *testing.T) {
	tasks := strings.Repeat(`{"id": "t"},`+"\n", maxHeld/6)
	numbers := strings.Repeat("1,", maxLoose+1000) + "1"
	for name, c := range map[string][2]string{
		"JSON":               {"\ufeff{\"tasks\": [" + tasks + `{"id": "t"}]}`, ""},
		"a list after a key": {"tasks: [" + tasks + "]", ""},
		"JSON, wrong key":    {`{"tasks": [` + tasks + `{"id": "é", "shema": {}}]}`, `f:50001:13: unknown key "shema"`},
		"JSON, no comma":     {`{"tasks": [` + tasks + `{"id": "é" "schema": {}}]}`, "f:50001:12: not valid JSON"},
		"JSON, cut":          {`{"tasks": [` + tasks, "f:50001:1: not valid JSON"},
		"not JSON":           {"# made by hand\n{tasks: [" + tasks + "]}", "f:2:1: the { } or [ ] that starts here has more than the limit"},
		"one item":           {"tasks:\n- {id: t, schema: {enum: [" + numbers + "]}}", "f:2:3: the { } or [ ] that starts here"},
		"no commas":          {"[" + strings.Repeat(`""`, 2*maxHeld) + "]", "f:1:1: the { } or [ ] that starts here"},
		"one field":          {"tasks:\n- id: t\n  schema: {enum: [" + numbers + "]}", "f:3:3: schema has more than the limit of 150000 values"},
	} {
		err := Decode("f", []byte(c[0]), &sample{}).Err()
		if got := fmt.Sprint(err); c[1] == "" && err != nil || !strings.HasPrefix(got, c[1]) || strings.Contains(got, "\n") {
			t.Errorf("%s: got %.300s, want %q", name, got, c[1])
		}
	}
}

func TestAnEmojiAsPythonWritesIt(t *testing.T) {
	var got sample
	if err := Decode("f", []byte("{\n\t\"tasks\": [{\"id\": \"\\ud83d\\udcc8\"}]\n}\n"), &got).Err(); err != nil || got.Tasks[0].ID != "📈" {
		t.Errorf("got %v, %v", got, err)
	}
}

// What both parsers take, they must read alike, places included.
func FuzzJSON(f *testing.F) {
	f.Add([]byte("{\"a\": [1, -2.5e3, \"é\\n\", true, null, {}],\r\n \"<<\": {\"b\":\"1\"}}"))
	f.Add([]byte(`{"a": 1} {`))
	type entry struct {
		kind         yaml.Kind
		value        string
		line, column int
	}
	var flatten func(*yaml.Node) []entry
	flatten = func(n *yaml.Node) []entry {
		all := []entry{{n.Kind, n.Value, n.Line, n.Column}}
		for _, child := range n.Content {
			all = append(all, flatten(child)...)
		}
		return all
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		got, err := parseJSON(content)
		otherBreaks := bytes.ContainsAny(bytes.ReplaceAll(content, []byte("\r\n"), nil), "\r\u0085\u2028\u2029")
		var want yaml.Node
		if err == nil && !otherBreaks && yaml.Unmarshal(content, &want) == nil && !reflect.DeepEqual(flatten(got), flatten(want.Content[0])) {
			t.Errorf("got %v, want %v", flatten(got), flatten(want.Content[0]))
		}
	})
}

func TestAPieceIsFoundInItsOwnValue(t *testing.T) {
	content := []byte(`{"tasks": [{"id": "é {x}"}, {"id": "a {x}"}]}`)
	doc := Decode("f", content, &sample{})
	doc.ProblemIn(content, Path{"tasks", 1, "id"}, "{x}", "here")
	if got := fmt.Sprint(doc.Err()); got != "f:1:39: here" {
		t.Error(got)
	}
}
