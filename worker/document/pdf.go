package document

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"swarm/swarm/config"
	"swarm/worker/tool"
)

// Limits on one PDF.
const (
	maxPages     = 10_000
	maxTextBytes = 64 << 20
	maxMemory    = 1 << 30
)

// readers is PDFium as WebAssembly: it sees no files, and a damaged document can neither crash nor hang us.
var readers = sync.OnceValues(func() (pdfium.Pool, error) { return loadCached(config.CacheDir()) })

// loadCached keeps the compiled code under dir if it can, since compiling takes seconds.
func loadCached(dir string) (pdfium.Pool, error) {
	if dir == "" {
		return load(nil)
	}
	dir = filepath.Join(dir, "pdfium")
	if cache, err := wazero.NewCompilationCacheWithDir(dir); err == nil {
		if pool, err := load(cache); err == nil {
			return pool, nil
		}
		_ = os.RemoveAll(dir) // it may be damaged; the next process makes it anew
	}
	return load(nil)
}

func load(cache wazero.CompilationCache) (pdfium.Pool, error) {
	const wasmPage = 64 << 10
	return webassembly.Init(webassembly.Config{
		Context:  experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0)),
		MaxTotal: min(runtime.GOMAXPROCS(0), 4),
		FSConfig: wazero.NewFSConfig(), Stdout: io.Discard, Stderr: io.Discard,
		RuntimeConfig: wazero.NewRuntimeConfig().WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithCloseOnContextDone(true).WithMemoryLimitPages(maxMemory / wasmPage).WithCompilationCache(cache),
	})
}

// PDFText gives the text of a PDF, each page under its number, and reports the pages as progress.
func PDFText(ctx context.Context, content []byte) ([]byte, error) {
	pool, err := readers()
	if err != nil {
		return nil, err
	}
	reader, err := pool.GetInstanceWithContext(ctx)
	if err != nil {
		return nil, err
	}
	spare := context.AfterFunc(ctx, func() { _ = reader.Kill() })
	defer func() {
		if spare() {
			_ = reader.Close() // its memory goes with it
		}
	}()
	doc, err := reader.OpenDocument(&requests.OpenDocument{File: &content})
	if err != nil {
		return nil, tool.Errorf("unsupported", "the PDF is damaged or needs a password (%w)", err)
	}
	count, err := reader.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: doc.Document})
	if err != nil {
		return nil, err
	}
	if count.PageCount > maxPages {
		return nil, tool.Errorf("too_large", "the PDF has more than the limit of %d pages", maxPages)
	}
	return joinPages(ctx, count.PageCount, func(i int) (string, error) {
		return pageText(reader, requests.Page{ByIndex: &requests.PageByIndex{Document: doc.Document, Index: i}})
	})
}

// pageText takes the text in one piece. The library's GetPageText makes a call for each character.
func pageText(reader pdfium.Pdfium, page requests.Page) (string, error) {
	loaded, err := reader.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: page})
	if err != nil {
		return "", err
	}
	defer func() { _, _ = reader.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: loaded.TextPage}) }()
	chars, err := reader.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: loaded.TextPage})
	if err != nil {
		return "", err
	}
	all, err := reader.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: loaded.TextPage, Count: chars.Count})
	if err != nil {
		return "", err
	}
	return all.Text, nil
}

func joinPages(ctx context.Context, pages int, textOf func(int) (string, error)) ([]byte, error) {
	// PDFium marks a hyphen at the end of a line with U+0002 or U+FFFE.
	tidy := strings.NewReplacer("\r\n", "\n", "\x02", "-", "\ufffe", "-")
	var out bytes.Buffer
	readable := false
	for i := range pages {
		text, err := textOf(i)
		switch text = strings.TrimSpace(tidy.Replace(text)); {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case err != nil:
			text = "[This page is damaged and cannot be read.]"
		case text == "":
			text = "[This page has no text. It may be a picture.]"
		default:
			readable = true
		}
		if fmt.Fprintf(&out, "[page %d]\n%s\n\n", i+1, text); out.Len() > maxTextBytes {
			return nil, tool.Errorf("too_large", "the PDF's text is more than the limit of %d MB", maxTextBytes>>20)
		}
		tool.Report(ctx, tool.Progress{Stage: "pages", Current: int64(i + 1), Total: int64(pages)})
	}
	if !readable {
		return nil, tool.Errorf("unsupported", "the PDF has no text that can be read; a scan needs OCR first")
	}
	return out.Bytes(), nil
}
