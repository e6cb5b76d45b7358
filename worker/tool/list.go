package tool

import (
	"bufio"
	"bytes"
	"encoding/json/jsontext"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"swarm/events"
)

const (
	// restRoom is for the JSON around a list, which goes on its first page.
	restRoom = Room / 2
	// maxListDepth bounds the search for a list, which reads the JSON once for each level.
	maxListDepth = 8
	// listStart opens a stored List: JSON whose first line is all but the records, which have a line each.
	listStart = `{"stored_list":true,`
	listNote  = "While paging.complete is false, call read_result with this call_id and offset set to paging.next_offset."
)

// List is a long result that cannot be asked for page by page. It is stored, and read_result gives its pages.
type List struct {
	rest    jsontext.Value // what held the records, if anything did
	records []jsontext.Value
	size    int // of both, in bytes
}

// ListIn finds the list that makes a JSON text long: the text itself, or one inside it with
// little else around. It gives nil if there is none, or if its records are mostly too long for a page.
func ListIn(text []byte) *List {
	whole, err := jsontext.AppendFormat(make([]byte, 0, len(text)), text, jsontext.AllowDuplicateNames(true))
	if err != nil {
		return nil
	}
	start, value := 0, jsontext.Value(whole)
	for range maxListDepth {
		if kind := value.Kind(); kind != '[' && kind != '{' {
			break
		}
		members, longest, at := split(value)
		if len(longest) > restRoom && len(whole)-len(longest) <= restRoom {
			start, value = start+at, longest
			continue
		}
		if value.Kind() != '[' || utf8.RuneCount(value) > len(members)*Room {
			break
		}
		list := &List{records: members, size: len(whole)}
		if start > 0 {
			list.rest = slices.Concat(whole[:start], []byte(`"(see records)"`), whole[start+len(value):])
		}
		return list
	}
	return nil
}

// split gives what a valid list or object holds, names included, and where the longest of those starts.
func split(value jsontext.Value) (members []jsontext.Value, longest jsontext.Value, at int) {
	in := jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowDuplicateNames(true))
	_, _ = in.ReadToken() // the bracket
	for member, err := in.ReadValue(); err == nil; member, err = in.ReadValue() {
		end := int(in.InputOffset())
		if members = append(members, value[end-len(member):end]); len(member) > len(longest) {
			longest, at = members[len(members)-1], end-len(member)
		}
	}
	return members, longest, at
}

func (l *List) stored() []byte {
	out := fmt.Appendf(make([]byte, 0, l.size+len(l.records)+100), `%s"paging":{"total":%d},`, listStart, len(l.records))
	if l.rest != nil {
		out = fmt.Appendf(out, `"rest":%s,`, l.rest)
	}
	out = append(out, `"records":[`...)
	for _, record := range l.records {
		out = append(append(append(out, '\n'), record...), ',')
	}
	return append(out[:len(out)-1], "\n]}"...)
}

func fitList(l *List, handle string, store events.Blobs) (text, whole string, err error) {
	stored := l.stored()
	page, err := PageResult(handle, bytes.NewReader(stored), 0)
	if err == nil && utf8.RuneCount(page) > Room { // read_result can cut that one record, under an id of its own
		page, err = listFields(handle, nil).page("records", []any{}, len(l.records), 0, 0)
	}
	if err != nil {
		return "", "", err
	}
	whole, err = store.Put(stored)
	return string(page), whole, err
}

func listFields(handle string, rest jsontext.Value) Fields {
	fields := Fields{"call_id": handle, "note": listNote}
	if rest != nil {
		fields["rest"] = rest
	}
	return fields
}

// PageResult gives a page of the result that handle names: by records if it was a List, and else by characters.
func PageResult(handle string, whole io.Reader, offset int) (jsontext.Value, error) {
	in := bufio.NewReader(whole)
	if start, _ := in.Peek(len(listStart)); string(start) != listStart {
		return PageText(Fields{"call_id": handle}, in, offset, Room)
	}
	var head struct {
		Paging Paging         `json:"paging"`
		Rest   jsontext.Value `json:"rest"`
	}
	line, err := in.ReadBytes('\n')
	if err == nil {
		err = events.Decode(append(line, "]}"...), &head)
	}
	if err != nil {
		return nil, err
	}
	if offset > 0 {
		head.Rest = nil
	}
	read := 0
	return pageRecords(listFields(handle, head.Rest), "records", head.Paging.Total, offset, Room, func(i int) (jsontext.Value, error) {
		for ; read <= i && err == nil; read++ {
			line, err = in.ReadBytes('\n')
		}
		return bytes.TrimRight(line, ",\n"), err
	})
}
