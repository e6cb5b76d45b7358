package document

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"swarm/swarm/config"
	"swarm/worker/tool"
)

// TestMain keeps the compiled code out of the user's cache.
func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "document-test-")
	if err := errors.Join(err, os.Setenv("HOME", home), os.Setenv("XDG_CACHE_HOME", home)); err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	m.Run()
}

func sample(t *testing.T, name string) []byte {
	t.Helper()
	content, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func TestPDFKeepsRowsAndPageNumbers(t *testing.T) {
	var pages []int64
	ctx := tool.WithCall(t.Context(), tool.CallInfo{Report: func(p tool.Progress) { pages = append(pages, p.Current, p.Total) }})
	text, err := PDFText(ctx, sample(t, "report.pdf"))
	const want = "[page 1]\nAnnual report of a test company\nRevenue 1,234.5 987.6\nNet income 210.4 180.2\n\n" +
		"[page 2]\n[This page has no text. It may be a picture.]\n\n[page 3]\n营业收入增长\n\n"
	if err != nil || string(text) != want || !slices.Equal(pages, []int64{1, 3, 2, 3, 3, 3}) {
		t.Fatalf("got %q, %v, progress %v", text, err, pages)
	}
}

func TestUnreadablePDFSaysWhy(t *testing.T) {
	for want, content := range map[string][]byte{
		"needs OCR": sample(t, "scan.pdf"), "invalid password": sample(t, "locked.pdf"), "damaged": sample(t, "report.pdf")[:300],
	} {
		if _, err := PDFText(t.Context(), content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAbandonedPDFsFreeTheirReaders(t *testing.T) {
	for range 6 { // more than there are readers
		ctx, cancel := context.WithCancel(t.Context())
		_, err := PDFText(tool.WithCall(ctx, tool.CallInfo{Report: func(tool.Progress) { cancel() }}), sample(t, "report.pdf"))
		if !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
	}
	if _, err := PDFText(t.Context(), sample(t, "report.pdf")); err != nil {
		t.Fatal(err)
	}
}

func TestCompiledCodeIsKeptAndMayBeDamaged(t *testing.T) {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("compiling PDFium a second time takes too long under the race detector")
	}
	if _, err := readers(); err != nil {
		t.Fatal(err)
	}
	kept, _ := filepath.Glob(config.CacheDir() + "/pdfium/*/*")
	if len(kept) == 0 {
		t.Fatal("nothing was kept")
	}
	for _, path := range kept {
		if err := os.Truncate(path, 1000); err != nil {
			t.Fatal(err)
		}
	}
	pool, err := loadCached(config.CacheDir())
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()
	if info, err := os.Stat(kept[0]); err == nil && info.Size() == 1000 {
		t.Error("the damaged code is still there")
	}
}

func TestPDFKeepsCharactersOfFourBytes(t *testing.T) {
	if text, err := PDFText(t.Context(), sample(t, "rare.pdf")); err != nil || !strings.Contains(string(text), "a𝑥b𠮷c 12.5 end") {
		t.Errorf("got %q, %v", text, err)
	}
}
