package tool

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"pgregory.net/rapid"

	"swarm/events"
)

type decodedPage struct {
	Records []string `json:"records"`
	Content string   `json:"content"`
	Paging  Paging   `json:"paging"`
}

func decodePage(t rapid.TB, raw []byte, err error) (page decodedPage) {
	t.Helper()
	if err == nil {
		err = events.Decode(raw, &page)
	}
	if err != nil {
		t.Fatal(err)
	}
	p := page.Paging
	if p.Complete != (p.NextOffset == nil) || !p.Complete && (p.Returned == 0 || *p.NextOffset != p.Offset+p.Returned) {
		t.Fatalf("the paging block contradicts itself: %s", raw)
	}
	return page
}

func TestListPagesGiveEveryRecordOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		records := rapid.SliceOfN(rapid.StringN(0, 60, -1), 0, 120).Draw(t, "records")
		limit := rapid.IntRange(-1, 1200).Draw(t, "limit")
		fields := Fields{"about": rapid.StringN(0, 20, -1).Draw(t, "about")}
		var got []string
		for offset := new(0); offset != nil; {
			raw, err := PageList(fields, "records", records, *offset, limit)
			page := decodePage(t, raw, err)
			n := len(page.Records)
			if page.Paging.Total != len(records) || page.Paging.Returned != n {
				t.Fatalf("wrong counts in %s", raw)
			}
			if n > 1 && utf8.RuneCount(raw) > limit {
				t.Fatalf("a page of %d records has %d characters", n, utf8.RuneCount(raw))
			}
			if !page.Paging.Complete {
				if more, _ := fields.page("records", records[*offset:*offset+n+1], len(records), *offset, n+1); utf8.RuneCount(more) <= limit {
					t.Fatalf("one more record would have fitted: %s", more)
				}
			}
			got, offset = append(got, page.Records...), page.Paging.NextOffset
		}
		if !slices.Equal(got, records) {
			t.Fatalf("got %q", got)
		}
	})
}

func TestTextPagesGiveEveryCharacterOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringN(0, 600, -1).Draw(t, "text")
		limit := rapid.IntRange(-1, 500).Draw(t, "limit")
		var got strings.Builder
		for offset := new(0); offset != nil; {
			raw, err := PageString(nil, text, *offset, limit)
			page := decodePage(t, raw, err)
			if n := utf8.RuneCountInString(page.Content); n != page.Paging.Returned || n > 1 && utf8.RuneCount(raw) > limit {
				t.Fatalf("bad page: %s", raw)
			}
			got.WriteString(page.Content)
			offset = page.Paging.NextOffset
		}
		if got.String() != text {
			t.Fatalf("got %q", got.String())
		}
	})
}

// The piece is repeated until it crosses several blocks, at every alignment.
func FuzzWindow(f *testing.F) {
	for _, piece := range []string{"plain", "é€😀a", "😀😀a", "\xff\x80\x80\x80\x80é", "\xf0\x9f\x98", "\x80"} {
		f.Add([]byte(piece), uint32(65_530), uint16(20))
		f.Add([]byte(piece), uint32(21_840), uint16(60_000))
	}
	f.Fuzz(func(t *testing.T, piece []byte, offset uint32, n uint16) {
		content := bytes.Repeat(piece, 200_000/max(len(piece), 1))
		all, from := []rune(string(content)), int(offset%250_000)
		taken, total, err := window(iotest.HalfReader(bytes.NewReader(content)), from, int(n))
		if want := all[min(from, len(all)):min(from+int(n), len(all))]; err != nil || total != len(all) || !slices.Equal(taken, want) {
			t.Fatalf("took %d of %d characters, want %d of %d; error %v", len(taken), total, len(want), len(all), err)
		}
	})
}

func TestOffsetOutsideTheWholeIsRefused(t *testing.T) {
	for _, offset := range []int{-1, 4} {
		_, textErr := PageString(nil, "abc", offset, Room)
		_, listErr := PageList(nil, "records", []int{1, 2, 3}, offset, Room)
		for _, err := range []error{textErr, listErr} {
			if err == nil || !strings.Contains(ErrorText(err), fmt.Sprintf(`"bad_arguments","error":"offset %d is outside 0 to 3`, offset)) {
				t.Errorf("offset %d: %v", offset, err)
			}
		}
	}
}

func BenchmarkLastPageOf50MB(b *testing.B) {
	for name, line := range map[string]string{"ascii": "2024-06-28,187.44,1200300\n", "chinese": "贵州茅台,1467.39\n"} {
		text := strings.Repeat(line, 50<<20/len(line))
		last := utf8.RuneCountInString(text) - 100
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := PageString(nil, text, last, Room); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
