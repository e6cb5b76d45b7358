package mcpclient

import (
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"swarm/events"
	"swarm/worker/tool"
)

// tool offers t to agents under name.
func (s *server) tool(name string, t *mcp.Tool) *tool.Tool {
	traits := tool.Source | tool.Live
	if t.Annotations == nil || !t.Annotations.ReadOnlyHint {
		traits |= tool.Writes
	}
	return &tool.Tool{
		Name: name, Description: t.Description, Traits: traits, Timeout: s.Timeout.D(),
		Schema: func() jsontext.Value { return objectSchema(t.InputSchema) },
		Run: func(ctx context.Context, _ *tool.Env, arguments []byte) (any, error) {
			return s.call(ctx, t.Name, arguments)
		},
	}
}

// objectSchema adds what providers insist on and some servers leave out.
func objectSchema(given any) jsontext.Value {
	schema := map[string]any{"type": "object", "properties": map[string]any{}}
	fields, _ := given.(map[string]any)
	for key, value := range fields {
		if value != nil && key != "$schema" {
			schema[key] = value
		}
	}
	return events.Encode(schema)
}

// call is never repeated here: if the connection breaks, the server may have acted.
func (s *server) call(ctx context.Context, name string, arguments []byte) (any, error) {
	fields, err := tool.Object[jsontext.Value](arguments) // numbers keep all their digits
	if err != nil {
		return nil, err
	}
	l, err := s.connect(ctx)
	if err != nil {
		return nil, &tool.Error{Type: "unavailable", Err: err}
	}
	params := &mcp.CallToolParams{Name: name, Arguments: fields}
	token := fmt.Sprint("call-", s.tokens.Add(1))
	params.SetProgressToken(token)
	s.calls.Store(token, ctx)
	defer s.calls.Delete(token)
	result, err := l.CallTool(ctx, params)
	if err != nil {
		return nil, s.failed(ctx, l, err)
	}
	return s.outcome(result)
}

// failed tells a server's refusal from its loss, after which the next call connects again.
func (s *server) failed(ctx context.Context, l *link, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code == jsonrpc.CodeInvalidParams {
		return tool.Errorf("bad_arguments", "%s", s.secrets.FromError(refusal.Message))
	}
	if text := err.Error(); strings.Contains(text, "body too large") || strings.Contains(text, "maximum line length") { // the SDK keeps only the text
		l.ended.Store(true)
		return tool.TooLarge("the server's answer", maxMessageBytes)
	}
	if l.process == nil || !l.process.exitsWithin(grace/2) {
		return s.explain("failed the call", err, nil)
	}
	l.ended.Store(true)
	return &tool.Error{Type: "unavailable", Err: s.explain("ended during the call, whose effect is unknown", err, l.process)}
}

// onProgress keeps the server's words out of the stage, which is public.
func (s *server) onProgress(_ context.Context, req *mcp.ProgressNotificationClientRequest) {
	p := req.Params
	token, _ := p.ProgressToken.(string)
	call, ok := s.calls.Load(token)
	if !ok {
		return
	}
	current, total := p.Progress, p.Total
	if total == 1 { // a fraction
		current, total = current*100, 100
	}
	tool.Report(call.(context.Context), tool.Progress{
		Stage: "mcp", Current: int64(math.Round(current)), Total: int64(math.Round(total)), Message: s.secrets.FromAnswer(p.Message),
	})
}
