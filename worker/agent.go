package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"swarm/events"
	"swarm/swarm"
	"swarm/worker/files"
	"swarm/worker/model"
	"swarm/worker/tool"
)

// repeatLimit is how many identical rounds draw a warning. One more ends the use of tools.
const repeatLimit = 3

// converse is the agent loop. What it does next depends only on the journal,
// so it picks up wherever an earlier attempt left off.
func (a *attempt) converse(ctx context.Context) (string, error) {
	if err := a.restore(ctx); err != nil {
		return "", err
	}
	specs, err := a.specs(ctx)
	if err != nil {
		return "", err
	}
	for {
		switch open := a.talk.open(); {
		case a.talk.last != nil:
			var result string
			if result, err = a.judge(ctx); result != "" {
				return result, err
			}
		case a.worker.draining.Load():
			err = a.leaving()
		case len(open) > 0:
			err = a.runTools(ctx, open)
		default:
			a.advise()
			err = a.turn(ctx, specs)
		}
		if err != nil {
			return "", err
		}
	}
}

func (a *attempt) restore(ctx context.Context) error {
	a.talk = conversation{task: a.job.Task, maxRounds: a.given.Agent.MaxIterations - 1}
	for i := range a.given.Steps {
		a.talk.apply(&a.given.Steps[i])
	}
	if len(a.talk.messages) == 0 {
		return errors.New("the assignment has no prompt")
	}
	if slices.ContainsFunc(a.talk.calls, func(c *call) bool { return c.started && a.traits(c.Name).Has(tool.Background) }) {
		a.env.Announce("This task was interrupted and has been resumed. Any background commands have ended, and their ids are void.")
	}
	if len(a.job.Tools) == 0 && !swarm.HasCut(a.talk.system) && !swarm.HasCut(a.talk.messages[0].Text) {
		return nil
	}
	readResult, err := a.worker.Tools.Get(ctx, files.ReadResult)
	a.tools = append(a.tools, readResult)
	return err
}

func (a *attempt) specs(ctx context.Context) ([]model.ToolSpec, error) {
	specs := make([]model.ToolSpec, len(a.tools))
	for i, t := range a.tools {
		specs[i] = model.ToolSpec{Name: t.Name, Description: t.Description, Schema: t.Schema()}
		if t.Menu != nil {
			menu, err := t.Menu(ctx, a.env)
			if err != nil {
				return nil, err
			}
			specs[i].Description += "\n" + menu
		}
	}
	return specs, nil
}

// advise tells the agent what it must know before its next turn.
func (a *attempt) advise() {
	c := &a.talk
	if c.carry {
		return
	}
	if news := a.env.News(); len(news) > 0 {
		// A command's end goes on record with its files. If they cannot be kept, the next call that saves says why.
		files, _ := a.env.Workspace.Preview()
		a.record(events.Event{Type: events.AgentNote, Data: events.Data{Reason: swarm.NoteNews}, Body: &events.Body{Text: strings.Join(news, "\n"), Files: files}})
	}
	if c.toolsOff || c.warned || len(a.tools) == 0 && c.rounds == 0 {
		return
	}
	const answerNow = "You have no tools in this turn. Give your final answer from what you have, and say what you could not do."
	repeats := 0
	if len(c.latest) > 0 {
		repeats = c.repeats(func(name string) bool { return a.traits(name).Has(tool.Polls) })
	}
	switch left := c.maxRounds - c.rounds; {
	case left <= 0:
		a.note(swarm.NoteLastTurn, "This is your last turn. "+answerNow)
	case repeats > repeatLimit:
		a.note(swarm.NoteLastTurn, "You keep repeating the same call. "+answerNow)
	case repeats == repeatLimit:
		a.note(swarm.NoteRepeat, fmt.Sprintf("Warning: you have made the same call %d times with the same result. Do not repeat it: try something else, or answer.", repeats))
	case c.rounds > 0 && left <= max(1, c.maxRounds/5) && c.notes[swarm.NoteWrapUp] == 0:
		a.note(swarm.NoteWrapUp, fmt.Sprintf("Wrap up: you can use tools in only %d more turn(s) before your final answer.", left))
	}
}

// turn makes one model call and records it.
func (a *attempt) turn(ctx context.Context, specs []model.ToolSpec) error {
	c, agent := &a.talk, &a.given.Agent
	for {
		if err := a.flush(ctx, nil); err != nil {
			return err
		}
		err := a.callModel(ctx, &model.Request{
			System: c.system, Messages: c.messages, Tools: specs, NoTools: c.toolsOff, Schema: a.given.Schema,
			MaxOutputTokens: int64(agent.MaxOutputTokens), Temperature: agent.Temperature, ReasoningEffort: agent.ReasoningEffort,
			Idle: swarm.Seconds(agent.IdleTimeoutSeconds),
		})
		if fault, ok := errors.AsType[*model.Error](err); !ok || fault.Kind != model.TooLong {
			return err
		}
		if !a.clear(len(c.calls)-len(c.latest)) && !a.clear(len(c.calls)) {
			return endf(swarm.ReasonRefused, "the task does not fit the model's context, even without its tool results: %w", err)
		}
	}
}

// makeRoom clears old results only when room runs out in the model about to be
// called, and all at once, because each clearing costs the prompt cache.
func (a *attempt) makeRoom(ctx context.Context, m *model.Model, req *model.Request) error {
	c, size := &a.talk, int64(m.Context)
	if len(c.calls) > 0 && c.size(req.Tools) > size*9/10-min(req.MaxOutputTokens, size/4) && a.clear(len(c.calls)-len(c.latest)) {
		return a.flush(ctx, nil)
	}
	return nil
}

// clear hides the results of the first n calls, and reports whether any was still shown.
func (a *attempt) clear(n int) bool {
	if n <= a.talk.cleared {
		return false
	}
	a.record(events.Event{Type: events.ContextCleared, Data: events.Data{Call: n}})
	return true
}

func (a *attempt) leaving() error {
	return endf(swarm.ReasonDrained, "worker %s is leaving", a.worker.id)
}
