package tool

import (
	"bytes"
	"encoding/json/jsontext"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"swarm/events"
)

// follow fits a list and gathers the records of all its pages.
func follow(t rapid.TB, list *List, store events.Blobs) (records []jsontext.Value) {
	text, whole, err := Fit(list, "t#1", store)
	stored, _ := store.Get(whole)
	if err != nil || utf8.RuneCountInString(text) > Room || events.Decode(stored, new(jsontext.Value)) != nil {
		t.Fatalf("%v: first page %.200s, stored %.200s", err, text, stored)
	}
	for shown := jsontext.Value(text); ; {
		var page struct {
			Records []jsontext.Value `json:"records"`
			Paging  Paging           `json:"paging"`
		}
		if err := events.Decode(shown, &page); err != nil || len(page.Records) > 1 && utf8.RuneCount(shown) > Room {
			t.Fatalf("%v: %.200s", err, shown)
		}
		if records = append(records, page.Records...); page.Paging.Complete {
			return records
		}
		if shown, err = PageResult("t#1", bytes.NewReader(stored), *page.Paging.NextOffset); err != nil {
			t.Fatal(err)
		}
	}
}

func TestStoredListGivesEveryRecordOnce(t *testing.T) {
	store := events.Blobs{Dir: t.TempDir(), Scratch: true}
	rapid.Check(t, func(t *rapid.T) {
		var records []string
		for range rapid.IntRange(20, 60).Draw(t, "records") {
			size := rapid.SampledFrom([]int{300, 300, 300, 500, 1000, Room}).Draw(t, "size")
			records = append(records, strings.Repeat("x", size)+rapid.String().Draw(t, "text")+",\n")
		}
		value := rapid.SampledFrom([]any{records, Fields{"a": 1, "b": Fields{"rows": records}, "c": []int{2}}, []any{"title", records}}).Draw(t, "shape")
		list := ListIn(events.Encode(value))
		if list == nil {
			t.Fatal("no list was found")
		}
		var got []string
		if err := events.Decode(events.Encode(follow(t, list, store)), &got); err != nil || !slices.Equal(got, records) {
			t.Fatalf("%d of %d records, %v", len(got), len(records), err)
		}
	})
}

func TestOtherLongTextIsNoList(t *testing.T) {
	long, list := `"`+strings.Repeat("x", 2*Room)+`"`, "["+strings.Repeat("1,", Room)+"1]"
	for _, text := range []string{
		long, "[" + long + "]", `["title",` + long + "]", "[" + long + "," + long + "]", `{"bids":` + list + `,"asks":` + list + "}", list + " and more", list[:Room], "[]",
	} {
		if ListIn([]byte(text)) != nil {
			t.Errorf("a list was found in %.50s", text)
		}
	}
}

func FuzzListIn(f *testing.F) {
	f.Add(`{"a": 1, "a": [`, ` {"b": "\n\u00e9"} ,`, `2]}`)
	f.Add(`[[`, `[1.50e3],`, `null], 3]`)
	store := events.Blobs{Dir: f.TempDir(), Scratch: true}
	f.Fuzz(func(t *testing.T, head, record, tail string) {
		if list := ListIn([]byte(head + strings.Repeat(record, 2*Room/(len(record)+1)) + tail)); list != nil {
			if got := follow(t, list, store); !bytes.Equal(events.Encode(got), events.Encode(list.records)) {
				t.Fatalf("%d of %d records", len(got), len(list.records))
			}
		}
	})
}
