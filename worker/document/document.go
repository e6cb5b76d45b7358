// Package document is read_document, and the text of PDFs.
package document

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"swarm/events"
	"swarm/worker/files"
	"swarm/worker/tool"
	"swarm/worker/workspace"
)

const maxPDFBytes = 200 << 20

// Tool is read_document.
func Tool() *tool.Tool {
	t := tool.New("read_document", "Read the text of a PDF or a text file, such as one under ../inputs.", tool.Source, read)
	t.Timeout = 4 * time.Minute
	return t
}

type input struct {
	Path string `json:"file_path"`
	tool.Offset
}

func read(ctx context.Context, env *tool.Env, in input) (any, error) {
	fields := tool.Fields{"file_path": in.Path}
	file, err := env.Workspace.Open(ctx, in.Path)
	if folder, ok := errors.AsType[workspace.Folder](err); ok {
		return tool.PageList(fields, "entries", folder, in.Offset.Offset, tool.Room)
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := textOf(ctx, env, bufio.NewReader(file))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", in.Path, err)
	}
	page, err := tool.PageText(fields, text, in.Offset.Offset, tool.Room)
	if err != nil {
		return nil, err
	}
	dir, err := env.Workspace.OwnDir(ctx)
	if !strings.HasPrefix(file.Name(), filepath.Join(dir, workspace.Inputs)+"/") {
		return tool.Uncited{Value: page}, err // an agent wrote it
	}
	return page, err
}

func textOf(ctx context.Context, env *tool.Env, file *bufio.Reader) (io.Reader, error) {
	if start, _ := file.Peek(64); !files.IsPDF(start) {
		text, err := files.Text(file)
		if err != nil {
			return nil, fmt.Errorf("%w or a PDF", err)
		}
		return text, nil
	}
	content, err := tool.ReadAll(file, maxPDFBytes, "it")
	if err != nil {
		return nil, err
	}
	text, err := env.Shared(ctx, "read_document "+events.Hash(content), func(ctx context.Context) ([]byte, error) {
		return PDFText(ctx, content)
	})
	return bytes.NewReader(text), err
}
