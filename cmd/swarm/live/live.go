// Package live is the terminal view of a run: a table redrawn in place, with
// warnings and failures left above it. It is a fold of the log, like any reader.
package live

import (
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"swarm/cmd/swarm/text"
	"swarm/events"
	"swarm/runtime/store"
	"swarm/swarm"
)

const (
	redrawEvery = 100 * time.Millisecond
	// maxNotices keeps the replay of a troubled run from flooding the terminal.
	maxNotices = 20
)

// Usable reports whether f is a terminal that can be redrawn.
func Usable(f *os.File) bool { return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" }

// View draws one run.
type View struct {
	out *os.File
	dir string

	mu      sync.Mutex
	state   swarm.State
	lines   text.Lines
	notices []string
	drawn   int // lines of the last frame
	asker   *asker
	stop    func()
}

// Start draws the run in dir on out, as Follow reads its events, until Close.
func Start(out *os.File, dir string) *View {
	v := &View{out: out, dir: dir}
	done, stopped := make(chan struct{}), make(chan struct{})
	v.stop = func() {
		close(done)
		<-stopped
	}
	go func() {
		defer close(stopped)
		for ticks := time.Tick(redrawEvery); ; {
			select {
			case <-ticks:
				v.redraw()
			case <-done:
				return
			}
		}
	}()
	return v
}

// Follow folds the log's events as they come.
func (v *View) Follow(followed iter.Seq2[*events.Event, error]) error {
	for e, err := range followed {
		if err == nil && e != nil {
			err = v.apply(e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (v *View) apply(e *events.Event) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if err := store.Apply(v.dir, &v.state, e); err != nil {
		return err
	}
	switch e.Type {
	case events.RunResumed:
		v.notices = nil
	case events.RunWarning, events.TaskRetry, events.TaskFailed, events.TaskUnserved, events.TaskNotReused, events.ModelFault:
		if line := v.lines.Line(e); line != "" && len(v.notices) < maxNotices {
			v.notices = append(v.notices, strings.TrimSuffix(line, "\n"))
		}
	}
	return nil
}

// Close draws the last frame, and returns the run as it then stood.
func (v *View) Close() *swarm.State {
	v.stop()
	v.mu.Lock()
	if v.asker != nil {
		v.asker.put(nil)
		v.asker = nil
	}
	v.mu.Unlock()
	v.redraw()
	return &v.state
}

func (v *View) redraw() {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.state.Plan == nil {
		return
	}
	width, height, err := term.GetSize(int(v.out.Fd()))
	if err != nil || width == 0 {
		width, height = 80, 24
	}
	// The lines left free are for the summary and the shell's prompt, which would push the heading off the screen.
	sc := screen{width: width - 1, height: height - 3, colour: os.Getenv("NO_COLOR") == "", now: time.Now()}
	var question []string
	if v.asker != nil {
		question = v.asker.lines(sc, &v.state)
	}
	sc.height -= 1 + len(question)
	frame := slices.Concat([]string{""}, sc.frame(&v.state), question)

	var out strings.Builder
	if v.drawn > 0 {
		fmt.Fprintf(&out, "\r\x1b[%dA", v.drawn)
	}
	if len(v.notices) > 0 {
		out.WriteString("\x1b[J" + strings.Join(v.notices, "\r\n") + "\r\n")
	}
	// Without wrapping, a terminal that measures some character otherwise cannot throw off the count of lines.
	out.WriteString("\x1b[?7l" + strings.Join(frame, "\x1b[K\r\n") + "\x1b[K\r\n\x1b[J\x1b[?7h")
	v.notices, v.drawn = nil, len(frame)
	_, _ = io.WriteString(v.out, out.String()) // a closed terminal does not concern the run
}
