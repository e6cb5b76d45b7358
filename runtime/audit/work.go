package audit

import (
	"encoding/json/jsontext"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"swarm/events"
	"swarm/goal/figures"
	"swarm/runtime/store"
	"swarm/swarm"
	"swarm/worker/market/tools"
)

// work is what one task brought in from outside, and what its model typed.
type work struct {
	prompt       *figures.Source // as the user wrote it, with the approval note
	uses         []figures.Use
	calculations []figures.Use
	written      []figures.Numbers // by each call that can leave something behind
}

// sealed reports whether a tool neither reads nor writes anything that a model can write.
func sealed(tool string) bool {
	switch tool {
	case "calculate", "web_search", "read_url", "read_file", "read_result", "load_skill":
		return true
	}
	return slices.Contains(tools.Names, tool) || swarm.IsGoalTool(tool)
}

func (v *View) read() (*work, error) {
	s, w := v.sources, &work{}
	asked := strings.Join([]string{v.agent.Role, v.agent.SystemPrompt, v.def.Prompt, v.def.ForEach, v.note}, "\n\n")
	w.prompt = s.index(asked)
	upstream := sync.OnceValue(v.typedUpstream)
	if v.def.Command != "" && v.result != "" && v.record.Start() > 0 {
		w.uses = append(w.uses, figures.Use{ID: v.id, Source: s.index(v.result), Typed: func(yield func(figures.Numbers) bool) {
			slices.Values(upstream())(yield)
		}})
		return w, nil
	}
	steps, err := store.ToolSteps(s.dir, v.record)
	if err != nil {
		return nil, err
	}
	arguments := map[int]string{}
	for _, step := range steps {
		if step.Type != events.ToolCall && step.Type != events.ToolResult {
			continue
		}
		if err := s.blobs.Inflate(&step); err != nil {
			return nil, err
		}
		d, body := step.Data, step.Content()
		if step.Type == events.ToolCall {
			for _, call := range body.Calls {
				arguments[d.Call] = call.Arguments
			}
			if !sealed(d.Tool) {
				w.written = append(w.written, figures.NumbersIn(arguments[d.Call]))
			}
			continue
		}
		use, err := v.use(&step, arguments[d.Call])
		if err != nil {
			return nil, err
		}
		if use.Source != nil && d.Source {
			own, earlier := figures.NumbersIn(arguments[d.Call]), slices.Clip(w.written)
			use.Typed = func(yield func(figures.Numbers) bool) {
				if yield(own) && !sealed(d.Tool) {
					slices.Values(slices.Concat(earlier, upstream()))(yield)
				}
			}
		}
		if use.Source != nil {
			w.uses = append(w.uses, use)
		} else if use.ID != "" {
			w.calculations = append(w.calculations, use)
		}
	}
	return w, nil
}

// use is the zero Use for a result that is no source.
func (v *View) use(result *events.Event, arguments string) (figures.Use, error) {
	s, d, body := v.sources, result.Data, result.Content()
	id := swarm.Cite(v.id, d.Call)
	var fields struct {
		Path       string   `json:"path"`
		Expression string   `json:"expression"`
		Result     *float64 `json:"result"`
	}
	switch {
	case d.Status != "ok":
	case d.Tool == "calculate":
		if value, err := jsontext.NewDecoder(strings.NewReader(body.Text)).ReadValue(); err == nil && events.Decode(value, &fields) == nil && fields.Result != nil {
			return figures.Use{ID: id, Expression: fields.Expression, Result: *fields.Result}, nil
		}
	case d.Source:
		text, err := s.whole(body)
		return figures.Use{ID: id, Source: s.index(text)}, err
	case d.Tool == "read_file" && events.Decode([]byte(arguments), &fields) == nil:
		name, _ := strings.CutPrefix(path.Clean(fields.Path), "../"+inputsID)
		if _, isInput := s.plan.Inputs[name]; isInput && name != path.Clean(fields.Path) && !s.inputs[name] {
			return figures.Use{ID: inputsID + name, Source: s.index(body.Text)}, nil
		}
	}
	return figures.Use{}, nil
}

// whole is a result before it was cut.
func (s *Sources) whole(body *events.Body) (string, error) {
	if body.Whole == "" {
		return body.Text, nil
	}
	if info, err := os.Stat(s.blobs.Path(body.Whole)); err != nil || info.Size() > maxSourceBytes {
		return body.Text, err
	}
	content, err := s.blobs.Get(body.Whole)
	return string(content), err
}

// typedUpstream is what upstream models left where v's tools can read it. A command is also handed their answers.
func (v *View) typedUpstream() []figures.Numbers {
	typed := []figures.Numbers{figures.NumbersIn(swarm.Text(v.item))}
	for _, from := range v.lineage()[1:] {
		if w, err := from.work(); err == nil { // Trace has reported the error
			typed = append(typed, w.written...)
		}
		if v.def.Command != "" && from.def.Command == "" && from.record.Start() > 0 {
			typed = append(typed, figures.NumbersIn(from.result))
		}
	}
	return typed
}
