package heartbeat

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"swarm/events"
)

// heard keeps what a pulse sent, as "TYPE CALL CURRENT".
type heard struct {
	mu    sync.Mutex
	lines []string
}

func (h *heard) emit(batch []events.Event) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, e := range batch {
		h.lines = append(h.lines, fmt.Sprint(e.Type, " ", e.Data.Call, " ", e.Data.Current))
	}
}

func (h *heard) require(t *testing.T, want ...string) {
	t.Helper()
	h.mu.Lock()
	defer h.mu.Unlock()
	if !slices.Equal(h.lines, want) {
		t.Errorf("heard %q, want %q", h.lines, want)
	}
}

func TestElapsedTimeIsPrintedShort(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		elapsed := make(chan float64)
		p := Start(1602*time.Millisecond*5/4, func(beats []events.Event) { elapsed <- beats[0].Data.ElapsedS })
		defer p.Stop()
		if got := string(events.Encode(<-elapsed)); got != "1.602" {
			t.Error(got)
		}
	})
}

func progress(call int, current int64) events.Event {
	return events.Event{Type: events.ToolProgress, Data: events.Data{Call: call, Current: current}}
}

func TestOnlyTheLatestProgressIsSentAndNoneAfterTheCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var h heard
		p := Start(time.Hour, h.emit)
		defer p.Stop()
		p.During(events.Data{Call: 1}, func() {
			for i := range int64(30) {
				p.Progress(progress(1, i+1))
				time.Sleep(coalesce/10 + time.Millisecond)
			}
			p.Progress(progress(1, 31))
		})
		p.Progress(progress(1, 32))
		h.emit(p.Rest())
		p.Progress(progress(1, 33))
		time.Sleep(time.Minute)
		h.require(t, "tool_progress 1 10", "tool_progress 1 20", "tool_progress 1 30", "tool_progress 1 31")
	})
}

func TestEachSilentCallHasItsOwnHeartbeat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var h heard
		p := Start(time.Second, h.emit)
		p.During(events.Data{Call: 1}, func() {
			p.During(events.Data{Call: 2}, func() { time.Sleep(time.Second) })
			time.Sleep(time.Second)
		})
		p.Stop()
		time.Sleep(time.Minute)
		h.require(t, "task_heartbeat 1 0", "task_heartbeat 2 0", "task_heartbeat 1 0")
	})
}
