package tool

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"swarm/events"
	"swarm/swarm"
)

func TestTextAndSpoolsAreCutAlike(t *testing.T) {
	store, path := events.Blobs{Dir: t.TempDir(), Scratch: true}, filepath.Join(t.TempDir(), "output")
	rapid.Check(t, func(t *rapid.T) {
		piece := rapid.StringN(1, 9, -1).Draw(t, "piece")
		size := rapid.SampledFrom([]int{0, Room - 20, Room, 2 * Room, 4 * Room, 9 * Room}).Draw(t, "size")
		body := strings.Repeat(piece, size/len(piece)) + "last line"
		all := "first line\n" + body
		if err := os.WriteFile(path, []byte(body), 0o600); err != nil {
			t.Fatal(err)
		}
		text, whole, err := Fit(all, "t#1", store)
		spooled, spooledWhole, spoolErr := Fit(Spool{Head: "first line\n", Path: path}, "t#1", store)
		if err != nil || spoolErr != nil || text != spooled || whole != spooledWhole {
			t.Fatalf("they differ: %v, %v", err, spoolErr)
		}
		if utf8.RuneCountInString(text) > Room || !strings.HasPrefix(text, "first line") || !strings.HasSuffix(text, "last line") {
			t.Fatalf("%d characters, or an end is missing", utf8.RuneCountInString(text))
		}
		if kept, _ := store.Get(whole); text != all && (string(kept) != all || !swarm.HasCut(text)) {
			t.Fatal("what was cut is not announced and stored")
		}
	})
}

func TestOversizedRecordIsCutAndKeepsItsPaging(t *testing.T) {
	store, record := events.Blobs{Dir: t.TempDir(), Scratch: true}, strings.Repeat("x", 3*Limit)
	page, _ := PageList(nil, "records", []string{record, "next"}, 0, Room)
	text, whole, err := Fit(page, "t#1", store)
	kept, _ := store.Get(whole)
	if err != nil || len(text) > Room || !strings.Contains(text, `"next_offset":1`) || !strings.Contains(string(kept), record) {
		t.Fatalf("%v: %.300s", err, text)
	}
}

func TestLongErrorStaysJSONAndKeepsItsEnd(t *testing.T) {
	store := events.Blobs{Dir: t.TempDir(), Scratch: true}
	message := fmt.Sprintf("Traceback%sKeyError", strings.Repeat("\x01", 50_000))
	text, whole, err := FitError(errors.New(message), "t#1", store)
	kept, _ := store.Get(whole)
	if err != nil || !jsontext.Value(text).IsValid() || len(text) > Room || string(kept) != message ||
		!strings.Contains(text, "read_result") || !strings.HasSuffix(text, `KeyError"}`) {
		t.Fatalf("%v: %d characters", err, len(text))
	}
}
