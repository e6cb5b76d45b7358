// Package document is read_document, and the text of PDFs.
package document

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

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
	text, err := textOf(ctx, env, file)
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

func textOf(ctx context.Context, env *tool.Env, file *os.File) (io.Reader, error) {
	start := make([]byte, 64)
	if n, _ := file.ReadAt(start, 0); !files.IsPDF(start[:n]) {
		text, err := files.Text(file)
		if err != nil {
			return nil, fmt.Errorf("%w or a PDF", err)
		}
		return text, nil
	}
	sum := sha256.New()
	size, err := io.Copy(sum, io.LimitReader(file, maxPDFBytes+1))
	if err != nil {
		return nil, err
	} else if size > maxPDFBytes {
		return nil, tool.TooLarge("it", maxPDFBytes)
	}
	text, err := env.Shared(ctx, fmt.Sprintf("read_document %x", sum.Sum(nil)), func(ctx context.Context) ([]byte, error) {
		content := make([]byte, size)
		if _, err := file.ReadAt(content, 0); err != nil {
			return nil, err
		} else if !bytes.Equal(new(sha256.Sum256(content))[:], sum.Sum(nil)) { // other tasks would get this text for the real file
			return nil, errors.New("it changed while it was read")
		}
		return PDFText(ctx, content)
	})
	return bytes.NewReader(text), err
}
