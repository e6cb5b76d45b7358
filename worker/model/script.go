package model

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"swarm/events"
	"swarm/swarm/sleep"
	"swarm/swarm/yamlfile"
)

// ScriptProvider plays turns from a file, so that a team can be tried for free.
const ScriptProvider = "script"

type scriptFile struct {
	// Turns are listed by task id or agent id, or under "default".
	Turns map[string][]scriptTurn `json:"turns"`
}

type scriptTurn struct {
	Text  string            `json:"text,omitzero"`
	Calls []scriptCall      `json:"calls,omitzero"`
	Delay yamlfile.Duration `json:"delay,omitzero"` // over which the text is streamed
}

// SetText lets a final answer be written as its text alone.
func (t *scriptTurn) SetText(text string) { t.Text = text }

type scriptCall struct {
	Name      string         `json:"name"`
	Arguments map[string]any `json:"arguments,omitzero"`
}

// CheckScript reports the problems of a script file.
func CheckScript(name string, content []byte) error {
	return yamlfile.Decode(name, content, &scriptFile{}).Err()
}

type script struct{}

var parsedScripts sync.Map // by content

// parseScript has calls that begin together wait for one parse, which takes many times the file's size in memory.
func parseScript(content []byte) (*scriptFile, error) {
	parse, _ := parsedScripts.LoadOrStore(string(content), sync.OnceValues(func() (*scriptFile, error) {
		file := &scriptFile{}
		return file, yamlfile.Decode("the script", content, file).Err()
	}))
	return parse.(func() (*scriptFile, error))()
}

func (script) Stream(ctx context.Context, req *Request, onText func(string)) (Turn, error) {
	file, err := parseScript(req.Script)
	if err != nil {
		return Turn{}, errorf(Invalid, "%v", err)
	}
	played := 0
	for _, m := range req.Messages {
		if m.Role == Assistant {
			played++
		}
	}
	for _, name := range append(req.Names, "default") {
		if turns, ok := file.Turns[name]; ok && played < len(turns) {
			return turns[played].play(ctx, played, onText)
		} else if ok {
			return Turn{}, errorf(Invalid, "the script has no turn %d for %q; the agent was last told: %.500s", played+1, name, req.Messages[len(req.Messages)-1].Text)
		}
	}
	return Turn{}, errorf(Invalid, "the script has no turns for any of %s, and no default", strings.Join(req.Names, ", "))
}

func (t scriptTurn) play(ctx context.Context, played int, onText func(string)) (Turn, error) {
	words := strings.SplitAfter(t.Text, " ")
	for _, word := range words {
		if t.Delay > 0 {
			if err := sleep.For(ctx, t.Delay.D()/time.Duration(len(words))); err != nil {
				return Turn{}, err
			}
		}
		onText(word)
	}
	turn := Turn{Text: t.Text, Finish: Stop}
	for i, call := range t.Calls {
		turn.Calls = append(turn.Calls, events.Call{ID: fmt.Sprintf("call_%d_%d", played+1, i+1), Name: call.Name, Arguments: string(events.Encode(call.Arguments))})
	}
	return turn, nil
}
