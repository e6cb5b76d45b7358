package tool

import (
	"context"
	"io"
	"sync"

	"swarm/swarm/wire"
	"swarm/worker/workspace"
)

// Env is the attempt that a tool is called in.
type Env struct {
	Host
	Task      string
	Job       *wire.Assignment
	Workspace *workspace.Workspace

	mu   sync.Mutex
	kept map[any]any
	news []string
}

// Host is what the worker does for a tool.
type Host interface {
	workspace.Source
	// Ask calls a service of the coordinator.
	Ask(ctx context.Context, service string, args, answer any) error
	// Shared returns the data that key names. It is fetched once for the whole
	// run, by any worker, and journaled. Errors are not remembered.
	Shared(ctx context.Context, key string, fetch func(context.Context) ([]byte, error)) ([]byte, error)
	// Result opens the whole of an earlier result, by any of its ids.
	Result(ctx context.Context, id string) (io.ReadSeekCloser, error)
}

// Keep returns the attempt's one value of type T, made on first use. If it is
// an io.Closer, it is closed before the attempt's files are collected.
func Keep[T any](e *Env, create func() T) T {
	e.mu.Lock()
	defer e.mu.Unlock()
	key := (*T)(nil)
	if value, ok := e.kept[key]; ok {
		return value.(T)
	}
	if e.kept == nil {
		e.kept = map[any]any{}
	}
	value := create()
	e.kept[key] = value
	return value
}

// Settle closes and forgets what Keep holds.
func (e *Env) Settle() {
	e.mu.Lock()
	kept := e.kept
	e.kept = nil
	e.mu.Unlock()
	for _, value := range kept {
		if closer, ok := value.(io.Closer); ok {
			_ = closer.Close() // the attempt's outcome does not depend on it
		}
	}
}

// Announce tells the agent something at the start of its next turn.
func (e *Env) Announce(text string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.news = append(e.news, text)
}

// News returns and forgets what was announced.
func (e *Env) News() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	news := e.news
	e.news = nil
	return news
}

// Progress is how far a call has come. It is for people; the model never sees it.
type Progress struct {
	Stage          string // a short fixed name
	Current, Total int64
	Message        string
}

// CallInfo identifies the call that a context belongs to.
type CallInfo struct {
	Number int // in its conversation, from 1; the same when a call is repeated after a crash
	Report func(Progress)
}

type callKey struct{}

// WithCall marks ctx as belonging to a call.
func WithCall(ctx context.Context, call CallInfo) context.Context {
	return context.WithValue(ctx, callKey{}, call)
}

// CallOf returns the call that ctx belongs to.
func CallOf(ctx context.Context) CallInfo {
	call, _ := ctx.Value(callKey{}).(CallInfo)
	return call
}

// Report publishes progress on the call that ctx belongs to. It never blocks.
func Report(ctx context.Context, p Progress) {
	if report := CallOf(ctx).Report; report != nil {
		report(p)
	}
}
