// Package events is the run log: events.jsonl, and the blobs it refers to.
//
// An append is durable once Log.Commit returns, if any event in the batch is
// of a Durable type; other events survive the death of the process but not of
// the machine. Readers see whole events in seq order, without gaps. They read
// the file, so one that falls behind holds up nobody and misses nothing.
package events

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"time"
)

// Version is the "v" of every line that this build writes.
const Version = 1

// Event is one line of the log.
type Event struct {
	V         int       `json:"v,omitzero"`
	Seq       int64     `json:"seq,omitzero"`
	Timestamp time.Time `json:"timestamp,omitzero"`
	Type      Type      `json:"type"`
	RunID     string    `json:"run_id,omitzero"`
	TaskID    string    `json:"task_id,omitzero"`
	AgentID   string    `json:"agent_id,omitzero"`
	Attempt   int       `json:"attempt,omitzero"`
	Data      Data      `json:"data,omitzero"`
	Body      *Body     `json:"body,omitzero"`
}

// Data is the public part of an event. Any local user may watch it, so it
// holds ids, names, states, counts and times, and never free text.
type Data struct {
	Name     string  `json:"name,omitzero"`
	Status   string  `json:"status,omitzero"`
	Reason   string  `json:"reason,omitzero"` // a fixed code; the words are in the body
	Worker   string  `json:"worker,omitzero"`
	Model    string  `json:"model,omitzero"`
	Finish   string  `json:"finish,omitzero"`
	Phase    string  `json:"phase,omitzero"`
	Tool     string  `json:"tool,omitzero"`
	CallID   string  `json:"call_id,omitzero"` // the provider's id, which may repeat
	Call     int     `json:"call,omitzero"`    // the call's place in its conversation, from 1
	Stage    string  `json:"stage,omitzero"`
	Current  int64   `json:"current,omitzero"`
	Total    int64   `json:"total,omitzero"`
	ElapsedS float64 `json:"elapsed_s,omitzero"`
	WaitS    float64 `json:"wait_s,omitzero"`
	Round    int     `json:"round,omitzero"`
	Clean    bool    `json:"clean,omitzero"`  // the next attempt starts without this one's steps
	Source   bool    `json:"source,omitzero"` // the result came from outside the model and can be cited
	From     string  `json:"from,omitzero"`   // the run that this was taken over from
	Rules    int     `json:"rules,omitzero"`  // the TracingRules of the swarm that writes what follows
	GoalID   string  `json:"goal_id,omitzero"`
	Usage    *Usage  `json:"usage,omitzero"`
	Excess   int64   `json:"excess_input,omitzero"` // tokens by which Usage is over the guess that a budget reserved
}

// Body is the private part of an event. In the file a large one is replaced
// by Ref and Bytes; Blobs.Inflate brings it back.
type Body struct {
	Ref   string `json:"ref,omitzero"`
	Bytes int    `json:"bytes,omitzero"`

	System    string         `json:"system,omitzero"`
	Text      string         `json:"text,omitzero"`
	Error     string         `json:"error,omitzero"`
	Reasoning string         `json:"reasoning,omitzero"`
	Calls     []Call         `json:"calls,omitzero"`
	Replay    jsontext.Value `json:"replay,omitzero"` // what the provider wants back with this turn
	Whole     string         `json:"whole,omitzero"`  // hash of the content that Text is a part of, or names
	Files     Files          `json:"files,omitempty"`
	Detail    jsontext.Value `json:"detail,omitzero"` // shape depends on the type
}

// Content returns the body, or an empty one.
func (e *Event) Content() *Body {
	if e.Body == nil {
		return &Body{}
	}
	return e.Body
}

// Hashes lists the blobs that the body refers to.
func (b *Body) Hashes() []string {
	var hashes []string
	for _, h := range []string{b.Ref, b.Whole} {
		if h != "" {
			hashes = append(hashes, h)
		}
	}
	for _, f := range b.Files {
		if f.Hash != "" {
			hashes = append(hashes, f.Hash)
		}
	}
	return hashes
}

// Call is a tool call as the model made it. Arguments may be invalid JSON.
type Call struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// Files maps slash-separated relative paths to their content.
type Files map[string]File

// File names content by hash. In a list of changes the zero File is a deletion.
type File struct {
	Hash string `json:"hash,omitzero"`
	Size int64  `json:"size,omitzero"`
	Exec bool   `json:"exec,omitzero"`
}

// With applies changes in place and returns the result, which is new if f is nil.
func (f Files) With(changes Files) Files {
	if f == nil && len(changes) > 0 {
		f = Files{}
	}
	for path, file := range changes {
		if file.Hash == "" {
			delete(f, path)
		} else {
			f[path] = file
		}
	}
	return f
}

var encoding = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// Marshal gives the JSON of v, the same bytes every time.
func Marshal(v any) (jsontext.Value, error) { return json.Marshal(v, encoding) }

// Encode is Marshal for our own types. It panics on a value that JSON cannot
// hold, which is a programming error.
func Encode(v any) jsontext.Value {
	out, err := Marshal(v)
	if err != nil {
		panic(err)
	}
	return out
}

// Decode is the inverse of Encode. Unknown members are ignored.
func Decode(data []byte, v any) error { return json.Unmarshal(data, v, encoding) }

// Crowded reports whether JSON has more than n keys, values and brackets, without making them.
// Decoded, a value of two bytes can take a hundred times that.
func Crowded(data []byte, n int) bool {
	if len(data) <= n {
		return false
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), encoding)
	for range n + 1 {
		if _, err := decoder.ReadToken(); err != nil {
			return false
		}
	}
	return true
}

// Seconds is a length of time as the log gives it, to the millisecond.
// Duration.Seconds would turn 1.602 into 1.6019999999999999.
func Seconds(d time.Duration) float64 {
	return float64(d.Round(time.Millisecond).Milliseconds()) / 1000
}
