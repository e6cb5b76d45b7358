package live

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rivo/uniseg"

	"swarm/events"
	"swarm/swarm"
)

// busyRun has 1,000 items: 40 have failed, and 8 are streaming hostile text.
func busyRun(t testing.TB, now time.Time) *swarm.State {
	plan, _, err := swarm.Load("task.yaml", []byte("name: 研究\nagents: [{id: a}]\ntasks: [{id: 股票筛选, agent_id: a, prompt_template: p, for_each: 1..1000}]\nconcurrency: 48"), swarm.Options{})
	if err != nil {
		t.Fatal(err)
	}
	s := swarm.NewScheduler(&swarm.State{}).At(now)
	s.Start("run", plan)
	s.Advance()
	for i, a := range s.Drain().Offers {
		s.Claim(a, "w", 1000)
		if i < 40 {
			s.Report(a, nil, &swarm.End{Reason: swarm.ReasonFault, Body: events.Body{Error: "\x1b]0;title\a broke"}})
		} else {
			s.Report(a, []events.Event{{Type: events.WorkerText, Body: &events.Body{Text: "\x1b[2J\u009b" + strings.Repeat("价格上涨👩‍🔬", 30) + "END"}}}, nil)
		}
	}
	return s.State
}

func TestAFrameFitsAndIsInert(t *testing.T) {
	now := time.Now()
	s := busyRun(t, now)
	for width := 5; width < 140; width += 3 {
		for _, height := range []int{0, 1, 4, 22} {
			lines := screen{width: width, height: height, now: now}.frame(s)
			for _, line := range lines {
				if uniseg.StringWidth(line) > width || len(lines) > height || strings.ContainsAny(line, "\x1b\a\u009b\n") {
					t.Fatalf("%dx%d: %d lines, with %q", width, height, len(lines), line)
				}
			}
		}
	}
	frame := strings.Join(screen{width: 79, height: 22, now: now.Add(3 * time.Second)}.frame(s), "\n")
	for _, want := range []string{"8 running, 952 pending, 40 failed", "0 of 1000 items, 40 failed", "48 · llm", "股票筛选.48 running     3s", "END", "broke", "more; swarm status"} {
		if !strings.Contains(frame, want) {
			t.Errorf("no %q in\n%s", want, frame)
		}
	}
}

func TestCancelledItemsDoNotHideTheFilesTasks(t *testing.T) {
	group, last := &swarm.Task{Status: swarm.Cancelled}, &swarm.Task{Status: swarm.Cancelled}
	item := &swarm.Task{Status: swarm.Cancelled, Parent: group}
	if shown := mostUrgent([]*swarm.Task{group, item, last}, 2); len(shown) != 2 || shown[1] != last {
		t.Errorf("shown: %v", shown)
	}
}

func TestAnswers(t *testing.T) {
	for answer, want := range map[string]string{"y": "true ", " Yes, US only": "true US only", "n too costly": "false too costly", "": "", "yep": ""} {
		got := ""
		problem := submit("t", answer, func(_ string, approve bool, note string) error {
			got = fmt.Sprint(approve, " ", note)
			return nil
		})
		if got != want || (problem == "") != (want != "") {
			t.Errorf("%q gave %q, %q", answer, got, problem)
		}
	}
}

func BenchmarkFrameOf1000Tasks(b *testing.B) {
	s := busyRun(b, time.Now())
	for b.Loop() {
		screen{width: 79, height: 22, colour: true, now: time.Now()}.frame(s)
	}
}
