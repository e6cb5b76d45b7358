package tool

import (
	"encoding/json/jsontext"
	"io"
	"maps"
	"strings"
	"unicode/utf8"

	"swarm/events"
)

// Offset is embedded in the input of every paged tool.
type Offset struct {
	Offset int `json:"offset,omitzero" jsonschema:"Where to start; 0 at first. While paging.complete is false there is more: call again with the same arguments and offset set to paging.next_offset."`
}

func (Offset) paged() {}

// Paging says which part of the whole a page is: in records for a list, in characters for text.
type Paging struct {
	Total      int  `json:"total"`
	Offset     int  `json:"offset"`
	Returned   int  `json:"returned"`
	NextOffset *int `json:"next_offset"`
	Complete   bool `json:"complete"`
}

// Fields are the other members of a page.
type Fields map[string]any

func (f Fields) page(key string, content any, total, offset, returned int) (jsontext.Value, error) {
	paging := Paging{Total: total, Offset: offset, Returned: returned, Complete: offset+returned >= total}
	if !paging.Complete {
		paging.NextOffset = new(offset + returned)
	}
	page := Fields{key: content, "paging": paging}
	maps.Copy(page, f)
	return events.Marshal(page)
}

func checkOffset(offset, total int) error {
	if offset < 0 || offset > total {
		return Errorf("bad_arguments", "offset %d is outside 0 to %d", offset, total)
	}
	return nil
}

// PageList gives, under key, as many whole records from offset on as fit in
// limit characters, and always at least one. Tools pass Room as the limit.
func PageList[T any](fields Fields, key string, records []T, offset, limit int) (jsontext.Value, error) {
	return pageRecords(fields, key, len(records), offset, limit, func(i int) (jsontext.Value, error) { return events.Marshal(records[i]) })
}

// pageRecords asks for the records in order.
func pageRecords(fields Fields, key string, total, offset, limit int, at func(int) (jsontext.Value, error)) (jsontext.Value, error) {
	if err := checkOffset(offset, total); err != nil {
		return nil, err
	}
	taken, size := []jsontext.Value{}, 0
	for i := offset; i < total && size <= max(limit, 0); i++ {
		record, err := at(i)
		if err != nil {
			return nil, err
		}
		taken, size = append(taken, record), size+utf8.RuneCount(record)+1
	}
	return largest(len(taken), limit, func(n int) (jsontext.Value, error) {
		return fields.page(key, taken[:n], total, offset, n)
	})
}

// PageText gives, under "content", as many characters from offset on as fit in
// limit. It reads r to its end in constant memory.
func PageText(fields Fields, r io.Reader, offset, limit int) (jsontext.Value, error) {
	taken, total, err := window(r, offset, max(limit, 1))
	if err != nil {
		return nil, err
	}
	if err := checkOffset(offset, total); err != nil {
		return nil, err
	}
	return largest(len(taken), limit, func(n int) (jsontext.Value, error) {
		return fields.page("content", string(taken[:n]), total, offset, n)
	})
}

// PageString is PageText for text in memory.
func PageString(fields Fields, text string, offset, limit int) (jsontext.Value, error) {
	return PageText(fields, strings.NewReader(text), offset, limit)
}

// largest finds the page with the most parts, up to most, that fits; or else the page of one.
func largest(most, limit int, page func(n int) (jsontext.Value, error)) (jsontext.Value, error) {
	best, err := page(most)
	if err != nil || most <= 1 || utf8.RuneCount(best) <= limit {
		return best, err
	}
	low, high := 1, most-1
	for low < high {
		middle := (low + high + 1) / 2
		if tried, _ := page(middle); utf8.RuneCount(tried) <= limit {
			low = middle
		} else {
			high = middle - 1
		}
	}
	return page(low)
}
