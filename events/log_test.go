package events

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func event(seq int64, kind Type, text string) Event {
	return Event{V: Version, Seq: seq, Type: kind, Body: &Body{Text: text}}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, dir string, batch ...Event) {
	t.Helper()
	log, err := Open(dir)
	must(t, err)
	must(t, errors.Join(log.Commit(batch, nil), log.Close()))
}

func texts(dir string) (out []string, err error) {
	for e, err := range Read(dir) {
		if err == nil {
			err = BlobsOf(dir).Inflate(e)
		}
		if err != nil {
			return out, err
		}
		out = append(out, e.Content().Text)
	}
	return out, nil
}

func TestLargeBodiesGoByHashAndPublicLinesHaveNone(t *testing.T) {
	dir, large := t.TempDir(), strings.Repeat("secret\n", 300_000)
	log, err := Open(dir)
	must(t, err)
	defer log.Close()
	var public []string
	must(t, log.Commit([]Event{event(1, RunStarted, "secret"), event(2, TaskCompleted, large)}, func(_ Type, line []byte) { public = append(public, string(line)) }))
	if len(public) != 2 || public[1] != `{"v":1,"seq":2,"type":"task_completed"}` || strings.Contains(public[0], "secret") {
		t.Errorf("published %q", public)
	}
	if file, _ := os.ReadFile(filepath.Join(dir, FileName)); len(file) > 300 {
		t.Errorf("the log has %d bytes", len(file))
	}
	if got, err := texts(dir); err != nil || got[1] != large {
		t.Errorf("the large body did not come back: %v", err)
	}

	blobs, _ := filepath.Glob(filepath.Join(dir, "blobs", "*"))
	must(t, os.WriteFile(blobs[0], []byte(`{"text":"forged"}`), 0o600))
	if _, err := texts(dir); err == nil || !strings.Contains(err.Error(), "does not match its hash") {
		t.Errorf("a changed blob gave: %v", err)
	}
}

func TestALogCutAtAnyByteOpensAndGoesOn(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, FileName)
	write(t, dir, event(1, RunStarted, "a"), event(2, WorkerText, strings.Repeat("价", 400)), event(3, WorkerText, "c"))
	whole, err := os.ReadFile(path)
	must(t, err)
	for cut := 0; cut <= len(whole); cut += 7 {
		must(t, os.WriteFile(path, whole[:cut], 0o600))
		lines := bytes.Count(whole[:cut], []byte("\n"))
		if got, err := texts(dir); err != nil || len(got) != lines {
			t.Fatalf("cut at %d: %d events, %v", cut, len(got), err)
		}
		write(t, dir, event(int64(lines+1), WorkerText, "next"))
		if got, err := texts(dir); err != nil || len(got) != lines+1 || got[lines] != "next" {
			t.Fatalf("cut at %d, then appended: %q, %v", cut, got, err)
		}
	}
}

func TestDamageIsReportedWithItsLine(t *testing.T) {
	for damage, want := range map[string]string{
		`{"v":1,"seq":2,"ty`:           "line 2 is damaged",
		`{"v":1,"seq":3,"type":"x"}`:   "line 2 is damaged: seq is 3",
		`{"v":2,"seq":2,"type":"new"}`: "format version 2",
	} {
		dir := t.TempDir()
		must(t, os.WriteFile(filepath.Join(dir, FileName), []byte(`{"v":1,"seq":1,"type":"x"}`+"\n"+damage+"\n"+`{"v":1,"seq":3,"type":"x"}`+"\n"), 0o600))
		if _, err := texts(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", damage, err, want)
		}
	}
}

func TestOneWriterAndAFollowerThatSeesItGo(t *testing.T) {
	dir := t.TempDir()
	log, err := Open(dir)
	must(t, err)
	if _, err := Open(dir); !errors.Is(err, ErrLive) || !Live(dir) {
		t.Fatalf("a second writer got: %v", err)
	}
	var seen, written int64
	for e, err := range Follow(t.Context(), dir) {
		must(t, err)
		switch {
		case e != nil:
			seen = e.Seq
		case written < 3:
			written++
			must(t, log.Commit([]Event{event(written, WorkerText, "")}, nil))
		default:
			_ = log.Close() // again on each wake until the follower notices
		}
	}
	if seen != 3 || Live(dir) {
		t.Fatalf("saw %d events; live: %v", seen, Live(dir))
	}
}

func TestOneUnpricedCallMakesTheCostUnknown(t *testing.T) {
	var sum Usage
	sum.Add(Usage{InputTokens: 1, USD: new(0.25)})
	sum.Add(Usage{OutputTokens: 2, USD: new(0.5)})
	if *sum.USD != 0.75 {
		t.Fatal(*sum.USD)
	}
	sum.Add(Usage{InputTokens: 4, Estimated: true})
	sum.Add(Usage{InputTokens: 8, USD: new(1.0)})
	if sum.USD != nil || sum.Tokens() != 15 || !sum.Estimated {
		t.Fatalf("%+v", sum)
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(`{"v":1,"seq":1,"timestamp":"2027-01-02T13:55:34.394711Z","type":"run_started","data":{"usage":{"usd":null}},"body":{"ref":"../x"}}` + "\n{"))
	f.Add([]byte(`{"v":1,"seq":1,"timestamp":"2027-01-02T13:55:34Z","type":"task_heartbeat","run_id":"r","task_id":"t","data":{"phase":"llm"}}` + "\n"))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, content []byte) {
		must(t, os.WriteFile(filepath.Join(dir, FileName), content, 0o600))
		if got, err := texts(dir); err == nil && len(got) != bytes.Count(content, []byte("\n")) {
			t.Fatalf("%d events without an error from %q", len(got), content)
		}
		_, _, _ = Ends(dir) // must not panic
	})
}

// The log is written by one JSON library and read by another.
func FuzzWhatIsWrittenReadsBack(f *testing.F) {
	f.Add("价格 \"a\"\n\x00\u2028😀\\u12", 0.1, int64(1)<<60)
	f.Fuzz(func(t *testing.T, text string, number float64, count int64) {
		written, err := Marshal(Event{V: Version, Seq: count, TaskID: text, Data: Data{ElapsedS: number, Usage: &Usage{USD: &number}}, Body: &Body{
			Text: text, Calls: []Call{{Arguments: text}}, Files: Files{text: {Size: count}}, Detail: Encode([]string{text}),
		}})
		if err != nil {
			return // NaN
		}
		var e Event
		if err := parse(written, &e); err != nil || !bytes.Equal(Encode(e), written) {
			t.Fatalf("%s read back as %s, %v", written, Encode(e), err)
		}
	})
}
