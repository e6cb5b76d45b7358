// Package files has the tools that read and write a task's files, and read_result.
package files

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"swarm/worker/tool"
	"swarm/worker/workspace"
)

// ReadResult is the name of the tool that every agent with tools has.
const ReadResult = "read_result"

// maxEdited bounds a file for edit_file, which holds it several times over.
const maxEdited = 32 << 20

// Tools lists the package's tools.
func Tools() []*tool.Tool {
	return []*tool.Tool{
		tool.New("read_file", "Read a text file, or list a folder. Paths are relative to your own folder; ../inputs and ../upstream can be read too.", 0, read),
		tool.New("write_file", "Create or replace a file in your own folder.", tool.Writes, write),
		tool.New("edit_file", "Replace one exact piece of text in a file in your own folder.", tool.Writes, edit),
		tool.New(ReadResult, "Read the whole of an earlier result that was cut, paged or cleared, by the call_id that its notice gives.", 0, readResult),
	}
}

type readInput struct {
	Path string `json:"path"`
	tool.Offset
}

func read(ctx context.Context, env *tool.Env, in readInput) (any, error) {
	fields := tool.Fields{"path": in.Path}
	file, err := env.Workspace.Open(ctx, in.Path)
	if folder, ok := errors.AsType[workspace.Folder](err); ok {
		return tool.PageList(fields, "entries", folder, in.Offset.Offset, tool.Room)
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := Text(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; read_document reads PDFs", in.Path, err)
	}
	return tool.PageText(fields, text, in.Offset.Offset, tool.Room)
}

type writeInput struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

func write(ctx context.Context, env *tool.Env, in writeInput) (any, error) {
	return tool.Fields{"status": "ok", "path": in.Path, "bytes": len(in.Content)}, env.Workspace.Write(ctx, in.Path, []byte(in.Content))
}

type editInput struct {
	Path    string `json:"path"`
	OldText string `json:"old_text" jsonschema:"Must occur exactly once in the file."`
	NewText string `json:"new_text"`
}

func edit(ctx context.Context, env *tool.Env, in editInput) (any, error) {
	file, err := env.Workspace.Open(ctx, in.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := tool.ReadAll(file, maxEdited, in.Path)
	if err != nil {
		return nil, err
	}
	if n := strings.Count(string(content), in.OldText); n != 1 || in.OldText == "" {
		return nil, tool.Errorf("bad_arguments", "old_text must occur exactly once in %s, and occurs %d times", in.Path, n)
	}
	return write(ctx, env, writeInput{in.Path, strings.Replace(string(content), in.OldText, in.NewText, 1)})
}

type resultInput struct {
	CallID string `json:"call_id"`
	tool.Offset
}

func readResult(ctx context.Context, env *tool.Env, in resultInput) (any, error) {
	whole, err := env.Result(ctx, in.CallID)
	if err != nil {
		return nil, err
	}
	defer whole.Close()
	return tool.PageResult(in.CallID, whole, in.Offset.Offset)
}
