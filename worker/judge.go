package worker

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"swarm/events"
	"swarm/swarm"
	"swarm/swarm/wire"
	"swarm/worker/model"
)

const (
	reportFile     = "report.md"
	maxResultBytes = 32 << 20
)

// judge decides what a turn without tool calls is: the result, a failure, or,
// when it returns neither, a reason to send the agent back.
func (a *attempt) judge(ctx context.Context) (string, error) {
	turn := a.talk.last
	switch {
	case turn.Data.Finish == model.Filter:
		return "", endf(swarm.ReasonRefused, "the answer was stopped by %s's content filter, or refused", turn.Data.Model)
	case turn.Data.Finish != model.Stop:
		return "", a.continueCut(turn)
	case len(turn.Content().Calls) > 0 && a.talk.repairing:
		return "", endf(swarm.ReasonBadResult, "the model called a tool when it was asked to repair its JSON, in a turn that has none")
	case len(turn.Content().Calls) > 0 && a.talk.rounds < a.talk.maxRounds: // it had turns left
		return "", endf(swarm.ReasonBadResult, "the model kept repeating the same tool call, and gave no answer")
	case len(turn.Content().Calls) > 0:
		return "", endf(swarm.ReasonBadResult, "the model still called tools in its last turn, and gave no answer (max_iterations is %d)", a.given.Agent.MaxIterations)
	case a.isToolMarkup(a.talk.answer):
		return "", endf(swarm.ReasonBadResult, "the answer is unparsed tool markup; the server may need its tool-call parser turned on: %.200q", a.talk.answer)
	}
	result, err := a.result(ctx)
	if err != nil {
		return "", err
	}
	if isBlank(result) {
		return "", endf(swarm.ReasonBadResult, "the model gave an empty answer")
	}
	if a.given.Schema != nil {
		if result, err = a.validJSON(result); err != nil {
			return "", a.repairSchema(err)
		}
	}
	return a.review(ctx, result)
}

// continueCut handles a turn that the token limit ended.
func (a *attempt) continueCut(turn *events.Event) error {
	c, body := &a.talk, turn.Content()
	lowered := turn.Data.Reason == swarm.ReasonBudget
	if !lowered && (c.cuts > swarm.MaxContinuations || body.Text == "" && len(body.Calls) == 0) {
		return endf(swarm.ReasonRefused, "the answer was cut off at the output limit of %d tokens; raise max_output_tokens", a.given.Agent.MaxOutputTokens)
	}
	if len(body.Calls) > 0 {
		a.note(swarm.NoteCutCall, "Your turn was cut off at the output limit, so its tool calls did not run. Make them again, in smaller pieces if they were long.")
	} else {
		a.note(swarm.NoteContinue, "Your answer was cut off at the output limit. Continue exactly where it stopped, and repeat nothing.")
	}
	if lowered {
		return endf(swarm.ReasonBudget, "the answer was cut off where the budget ended")
	}
	return nil
}

// result is report.md where the agent wrote one, and otherwise its answer.
func (a *attempt) result(ctx context.Context) (string, error) {
	file, ok := a.env.Workspace.File(reportFile)
	if !ok || a.given.Schema != nil {
		return a.talk.answer, nil
	}
	if file.Size > maxResultBytes {
		return "", endf(swarm.ReasonRefused, "%s is larger than the limit of %d MB for a result", reportFile, maxResultBytes>>20)
	}
	report, err := a.load(ctx, file.Hash)
	if isBlank(string(report)) {
		return a.talk.answer, err
	}
	return strings.ToValidUTF8(string(report), "\ufffd"), err
}

// isBlank also covers what takes no room, such as a zero-width space.
func isBlank(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsGraphic(r) && !unicode.IsSpace(r) })
}

func (a *attempt) validJSON(answer string) (string, error) {
	schema, err := swarm.CompileSchema(a.given.Schema)
	if err != nil {
		return "", err
	}
	return schema.Check(answer)
}

func (a *attempt) repairSchema(problem error) error {
	if a.talk.notes[swarm.NoteSchema] >= swarm.MaxSchemaRepairs {
		return endf(swarm.ReasonRefused, "the answer does not satisfy output_schema after %d repair turns: %.1000s", swarm.MaxSchemaRepairs, problem)
	}
	a.note(swarm.NoteSchema, fmt.Sprintf("Your answer does not satisfy the JSON Schema: %.2000s\nAnswer again with only the corrected JSON.", problem))
	return nil
}

// review lets the coordinator check the result's figures and the goal.
func (a *attempt) review(ctx context.Context, result string) (string, error) {
	if !a.given.Review {
		return result, nil
	}
	if err := a.flush(ctx, nil); err != nil {
		return "", err
	}
	var verdict wire.Verdict
	switch err := a.Ask(ctx, wire.ServiceReview, result, &verdict); {
	case err != nil:
		return "", err
	case verdict.Error != "":
		return "", endf(swarm.ReasonRefused, "%s", verdict.Error)
	case verdict.Note != "":
		a.note(verdict.Kind, verdict.Note)
		return "", nil
	}
	return result, nil
}

var (
	toolMarkup = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`</?(?:\w+:)?(?:tool_(?:calls?|use|results?|response)|function_(?:calls?|results?))>|<function=|<invoke name=|\[TOOL_CALLS\]|` +
			`<[|｜]+(?:tool[_▁]call|DSML|python_tag|channel[|]>commentary)`)
	})
	// An answer that is nothing but name(key=value), as Llama, Gemma and Gemini write a call.
	pythonCall = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)^\s*(?:\x60{3}\w*\s+)?\[?(?:print\()?(?:default_api\.)?([\w-]+)\((?:\s*\w+\s*=.*)?\)+\]?[\s\x60]*$`)
	})
	quotedCode = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?s)```.*?```|`[^`\n]*`") })
)

// isToolMarkup recognises a call that the server failed to parse. Markup that
// an answer merely quotes as code is not one.
func (a *attempt) isToolMarkup(answer string) bool {
	if strings.ContainsAny(answer, "<[") {
		prose := quotedCode().ReplaceAllString(answer, "")
		if strings.TrimSpace(prose) == "" {
			prose = answer
		}
		if toolMarkup().MatchString(prose) {
			return true
		}
	}
	if len(a.tools) == 0 {
		return false
	}
	if named := pythonCall().FindStringSubmatch(answer); named != nil {
		return a.tool(named[1]) != nil
	}
	var first any // several calls may follow one another
	return json.NewDecoder(strings.NewReader(swarm.Unfence(answer))).Decode(&first) == nil && a.isJSONCall(first)
}

// isJSONCall recognises a call of one of the agent's tools: bare, in a list, or wrapped as the API would send it.
func (a *attempt) isJSONCall(value any) bool {
	switch v := value.(type) {
	case []any:
		return len(v) > 0 && a.isJSONCall(v[0])
	case map[string]any:
		name, _ := v["name"].(string)
		return a.tool(name) != nil && (v["arguments"] != nil || v["parameters"] != nil) ||
			a.isJSONCall(v["tool_calls"]) || a.isJSONCall(v["function"])
	}
	return false
}
