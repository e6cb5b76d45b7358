// Package tool is what every tool shares: its definition from a typed
// function, its errors, the size limit, paging and progress.
package tool

import (
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"time"

	"swarm/events"
)

// DefaultTimeout applies to a tool that sets none.
const DefaultTimeout = time.Minute

// Tool is something that a model can call.
type Tool struct {
	Name        string
	Description string
	// Menu, if set, lists what one attempt can choose from. It is added to the description.
	Menu func(context.Context, *Env) (string, error)
	// Check, if set, says why this machine cannot offer the tool.
	Check func() error
	// Brings names the tools that an agent gets with this one, which is of no use without them.
	Brings []string
	Schema func() jsontext.Value
	// Run returns text as a string, a Spool, a List, or any other value to be sent as JSON.
	Run func(ctx context.Context, env *Env, arguments []byte) (any, error)
	// Timeout is when a reading tool is abandoned, and a writing one warned about.
	// A negative one leaves timing to the tool.
	Timeout time.Duration
	Traits
}

// Uncited wraps a result of a Source tool that a model may have written, and so cannot cite.
type Uncited struct{ Value any }

// Traits say how the agent loop must treat a tool. They combine with |.
type Traits uint

// The traits. A tool with none only reads, and runs beside others.
const (
	Writes     Traits = 1 << iota // changes things: runs alone, and is never repeated unasked
	Saves                         // leaves files in the task's folder, and is safe to repeat
	Source                        // brings facts from outside the model, which can be cited
	Live                          // sees today, whatever as_of says
	Polls                         // may rightly be repeated with the same result
	Background                    // starts something that ends with the attempt
	Ordered                       // changes things outside the folder: runs alone, in its turn, and is safe to repeat
)

// Has reports whether any of the traits is set.
func (t Traits) Has(traits Traits) bool { return t&traits != 0 }

// New makes a tool of a function. The schema comes from In: a field is
// required unless tagged omitzero, and its jsonschema tag describes it.
func New[In any](name, description string, traits Traits, run func(context.Context, *Env, In) (any, error)) *Tool {
	schema := sync.OnceValue(schemaOf[In])
	return &Tool{
		Name: name, Description: description, Traits: traits,
		Schema: sync.OnceValue(func() jsontext.Value { return events.Encode(schema().Schema()) }),
		Run: func(ctx context.Context, env *Env, arguments []byte) (any, error) {
			var in In
			if err := decodeArguments(arguments, schema(), &in); err != nil {
				return nil, Errorf("bad_arguments", "%v", err)
			}
			return run(ctx, env, in)
		},
	}
}

// Call runs the tool. A panic comes back as an error.
func (t *Tool) Call(ctx context.Context, env *Env, arguments string) (value any, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = Errorf("panic", "the tool crashed: %v", p)
		}
	}()
	return t.Run(ctx, env, []byte(arguments))
}

// Error is a failure with a kind that the model can act on.
type Error struct {
	Type string
	Err  error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Errorf makes an Error of the given error_type.
func Errorf(kind, format string, args ...any) error {
	return &Error{kind, fmt.Errorf(format, args...)}
}

// ErrorText is err as the model sees it.
func ErrorText(err error) string { return errorText(err, fmt.Sprintf("%.*s", errorRoom, err)) }

func errorText(err error, message string) string {
	kind := "failed"
	if e, ok := errors.AsType[*Error](err); ok {
		kind = e.Type
	} else if errors.Is(err, fs.ErrNotExist) {
		kind = "not_found"
	} else if errors.Is(err, fs.ErrPermission) {
		kind = "denied"
	}
	return string(events.Encode(struct {
		Status string `json:"status"`
		Type   string `json:"error_type"`
		Error  string `json:"error"`
	}{"error", kind, message}))
}
