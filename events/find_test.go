package events

import (
	"reflect"
	"strings"
	"testing"
)

func TestFindGivesWhatReadGives(t *testing.T) {
	dir := t.TempDir()
	log, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	var batch []Event
	for seq := range int64(60) {
		batch = append(batch, Event{V: Version, Seq: seq + 1, Type: ToolResult, Body: &Body{Text: strings.Repeat(`"seq":1,`+"\n", int(seq*seq*7%400))}})
	}
	if err := log.Commit(batch, nil); err != nil {
		t.Fatal(err)
	}
	if _, err := log.file.WriteString(`{"v":1,"seq":61,"type":"tool_`); err != nil {
		t.Fatal(err)
	}
	for want, err := range Read(dir) {
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Find(dir, []int64{want.Seq}); err != nil || !reflect.DeepEqual(&got[0], want) {
			t.Errorf("event %d: got %.200v, %v", want.Seq, got, err)
		}
	}
	for _, seq := range []int64{0, 61} {
		if _, err := Find(dir, []int64{seq}); err == nil {
			t.Errorf("found event %d", seq)
		}
	}
}
