package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"swarm/events"
	"swarm/swarm"
	"swarm/swarm/wire"
	"swarm/worker/tool"
	"swarm/worker/workspace"
)

// Outcomes of a tool call.
const (
	statusOK    = "ok"
	statusError = "error"
)

// maxParallel bounds the calls of one turn that run at once.
const maxParallel = 16

var errInterrupted = tool.Errorf("interrupted", "this call was interrupted, and has not been repeated. Your files were rolled back to how they were before it. "+
	"Any effect outside your folder is unknown. Background commands have ended. Check, and call again if it is still needed")

func (a *attempt) tool(name string) *tool.Tool {
	if i := slices.IndexFunc(a.tools, func(t *tool.Tool) bool { return t.Name == name }); i >= 0 {
		return a.tools[i]
	}
	return nil
}

func (a *attempt) traits(name string) tool.Traits {
	return cmp.Or(a.tool(name), &tool.Tool{}).Traits
}

// runTools runs the next writing or ordered call alone, or the reading calls before it side by side.
func (a *attempt) runTools(ctx context.Context, open []*call) error {
	writer := slices.IndexFunc(open, func(c *call) bool { return a.traits(c.Name).Has(tool.Writes | tool.Ordered) })
	if writer >= 0 {
		open = open[:max(writer, 1)]
	}
	if open[0].started && a.traits(open[0].Name).Has(tool.Writes) {
		return a.finishCall(ctx, open[0], nil, errInterrupted)
	}
	for _, c := range open {
		if !c.started {
			a.record(events.Event{Type: events.ToolCall, Data: a.callData(c), Body: &events.Body{Calls: []events.Call{c.Call}}})
		}
	}
	if err := a.flush(ctx, nil); err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(maxParallel)
	for _, c := range open {
		group.Go(func() error {
			value, err := a.runTool(ctx, c)
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			return a.finishCall(ctx, c, value, err)
		})
	}
	return group.Wait()
}

// callData keeps what a model made up out of the public part of an event.
func (a *attempt) callData(c *call) events.Data {
	data := events.Data{Tool: "unknown", Call: c.number}
	if a.tool(c.Name) != nil {
		data.Tool = c.Name
	}
	if len(c.ID) <= 128 && !strings.ContainsFunc(c.ID, func(r rune) bool { return r <= ' ' || r > '~' }) {
		data.CallID = c.ID
	}
	return data
}

func (a *attempt) runTool(ctx context.Context, c *call) (value any, err error) {
	t := a.tool(c.Name)
	if t == nil {
		names := make([]string, len(a.tools))
		for i, t := range a.tools {
			names[i] = t.Name
		}
		return nil, tool.Errorf("unknown_tool", "you have no tool named %.100q; yours are: %s", c.Name, cmp.Or(strings.Join(names, ", "), "none"))
	}
	data := a.callData(c)
	progress := func(p tool.Progress) events.Event {
		e := events.Event{Type: events.ToolProgress, Data: data}
		e.Data.Stage, e.Data.Current, e.Data.Total = p.Stage, p.Current, p.Total
		if p.Message != "" {
			e.Body = &events.Body{Text: fmt.Sprintf("%.500s", p.Message)}
		}
		return e
	}
	ctx, abandon := context.WithCancel(tool.WithCall(ctx, tool.CallInfo{
		Number: c.number, Report: func(p tool.Progress) { a.pulse.Progress(progress(p)) },
	}))
	defer abandon()
	beat := data
	beat.Phase = swarm.PhaseTool
	a.during(beat, func() {
		value, err = a.await(ctx, t, c.Arguments, func(text string) {
			a.tell(wire.Request{Events: []events.Event{progress(tool.Progress{Stage: "timeout_warning", Message: text})}})
		})
	})
	return value, err
}

// await leaves a reading tool behind at its timeout. A writing one is let finish, lest it leave half a change.
func (a *attempt) await(ctx context.Context, t *tool.Tool, arguments string, warn func(string)) (any, error) {
	type outcome struct {
		value any
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		value, err := t.Call(ctx, a.env, arguments)
		done <- outcome{value, err}
	}()
	var late <-chan time.Time
	timeout := cmp.Or(t.Timeout, tool.DefaultTimeout)
	if timeout > 0 {
		late = time.After(timeout)
	}
	for {
		select {
		case o := <-done:
			return o.value, o.err
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-late:
			if !t.Has(tool.Writes) {
				return nil, tool.Errorf("timeout", "%s gave no result within %s and was abandoned", t.Name, timeout)
			}
			warn(fmt.Sprintf("%s has run for over %s; it changes things, so it is not interrupted", t.Name, timeout))
		}
	}
}

// finishCall journals a result together with the files as the call left them.
func (a *attempt) finishCall(ctx context.Context, c *call, value any, failure error) error {
	body := &events.Body{}
	if failure == nil {
		body.Text, body.Whole, failure = tool.Fit(value, swarm.Cite(a.job.Task, c.number), a.cache.blobs)
	}
	if diskIsFull(failure) {
		return failure // the model cannot mend a full disk
	}
	if err := a.recordResult(c, value, body, failure); err != nil {
		return err
	}
	return a.flush(ctx, nil)
}

// recordResult holds the journal's lock, so that snapshots are logged in the order in which they were taken.
func (a *attempt) recordResult(c *call, value any, body *events.Body, failure error) (err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	data, traits := a.callData(c), a.traits(c.Name)
	if traits.Has(tool.Writes | tool.Saves) {
		if body.Files, err = a.env.Workspace.Snapshot(); errors.Is(err, workspace.ErrTooMuch) {
			failure = tool.Errorf("too_large", "%w; delete some, or keep scratch files in $TMPDIR", err)
		} else if err != nil {
			return err
		}
	}
	spool, _ := value.(tool.Spool)
	_, uncited := value.(tool.Uncited)
	data.Status, data.Source = statusOK, traits.Has(tool.Source) && !uncited
	if failure != nil || spool.Failed {
		data.Status, data.Source = statusError, false
	}
	if failure != nil {
		if body.Text, body.Whole, err = tool.FitError(failure, swarm.Cite(a.job.Task, c.number), a.cache.blobs); err != nil {
			return err
		}
	}
	a.recordLocked(events.Event{Type: events.ToolResult, Data: data, Body: body})
	return nil
}
