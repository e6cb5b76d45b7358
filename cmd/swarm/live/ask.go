package live

import (
	"bufio"
	"os"
	"strings"
	"syscall"
	"unicode"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"swarm/cmd/swarm/text"
	"swarm/swarm"
)

// CanAsk reports whether someone can type to us. A job in the background that
// read the terminal would be stopped.
func CanAsk(in *os.File) bool {
	foreground, err := unix.IoctlGetInt(int(in.Fd()), unix.TIOCGPGRP)
	return err == nil && int(int32(foreground)) == syscall.Getpgrp()
}

// Decide carries out an answer.
type Decide func(task string, approve bool, note string) error

// asker puts waiting tasks to the user, one at a time. View.mu guards it.
type asker struct {
	in       *os.File
	read     func() // starts reading keys
	task     *swarm.Task
	answered map[*swarm.Task]bool
	typed    []rune
	problem  string
	cooked   *term.State // the terminal's own mode, while it is in ours
}

// Ask makes the view ask on in about each task that waits for approval.
func (v *View) Ask(in *os.File, decide Decide) {
	v.mu.Lock()
	defer v.mu.Unlock()
	a := &asker{in: in, answered: map[*swarm.Task]bool{}}
	a.read = func() {
		a.dropTypedAhead()
		go v.readKeys(a, decide)
	}
	v.asker = a
}

// put changes the question. Keys are ours only while there is one.
func (a *asker) put(t *swarm.Task) {
	if t == a.task {
		return
	}
	a.task, a.typed = t, nil
	if t == nil && a.cooked != nil {
		_ = term.Restore(int(a.in.Fd()), a.cooked)
		a.cooked = nil
	}
	if t != nil && a.cooked == nil && CanAsk(a.in) {
		a.cooked, _ = term.MakeRaw(int(a.in.Fd())) // failing that, answers come a line at a time
		a.read()
		a.read = func() {}
	}
}

// dropTypedAhead keeps what was typed before the question from answering it.
func (a *asker) dropTypedAhead() {
	for {
		if ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(a.in.Fd()), Events: unix.POLLIN}}, 0); ready <= 0 {
			return
		}
		if _, err := a.in.Read(make([]byte, 4096)); err != nil {
			return
		}
	}
}

func (a *asker) lines(sc screen, s *swarm.State) []string {
	next := a.task
	if next == nil || next.Status != swarm.Waiting || a.answered[next] {
		next = nil
		for t := range s.Tasks() {
			if t.Status == swarm.Waiting && !a.answered[t] && s.Status == swarm.Running {
				next = t
				break
			}
		}
	}
	if a.put(next); next == nil {
		return nil
	}
	lines := []string{"", sc.line(yellow, "Approve "+next.ID+"? Type y or n, then any note, and Enter.")}
	if len(next.Deps) > 0 {
		lines = append(lines, sc.line(dim, "To read first: "+text.Command("show", s.RunID, next.Deps[0].ID)))
	}
	if a.problem != "" {
		lines = append(lines, sc.line(red, a.problem))
	}
	return append(lines, sc.line("", "> "+string(a.typed[max(0, len(a.typed)-sc.width/2):])+"_"))
}

func (v *View) readKeys(a *asker, decide Decide) {
	const ctrlC = 3
	for keys := bufio.NewReader(a.in); ; v.redraw() {
		key, err := readKey(keys)
		if err != nil {
			return
		}
		v.mu.Lock()
		t, answer := a.task, string(a.typed)
		switch {
		case key == ctrlC:
			a.put(nil)
			v.asker = nil
			_ = syscall.Kill(os.Getpid(), syscall.SIGINT)
		case key == '\b' || key == unicode.MaxASCII:
			a.typed = a.typed[:max(0, len(a.typed)-1)]
		case unicode.IsPrint(key):
			a.typed = append(a.typed, key)
		}
		v.mu.Unlock()
		if t != nil && (key == '\r' || key == '\n') {
			problem := submit(t.ID, answer, decide)
			v.mu.Lock()
			a.typed, a.problem, a.answered[t] = nil, problem, problem == ""
			v.mu.Unlock()
		}
	}
}

// readKey gives an arrow, or any other key that sends a sequence, as one escape.
func readKey(keys *bufio.Reader) (rune, error) {
	const escape = 27
	key, _, err := keys.ReadRune()
	if key != escape || keys.Buffered() == 0 {
		return key, err
	}
	next, _ := keys.ReadByte()
	for open := next == '[' || next == 'O'; open && keys.Buffered() > 0; open = next < '@' {
		next, _ = keys.ReadByte()
	}
	return key, nil
}

// submit returns what is wrong with the answer, if anything.
func submit(task, answer string, decide Decide) string {
	word, note, _ := strings.Cut(strings.TrimSpace(answer), " ")
	approve, ok := map[string]bool{"y": true, "yes": true, "n": false, "no": false}[strings.ToLower(strings.TrimRight(word, ",:."))]
	if !ok {
		return "Start with y or n."
	}
	if err := decide(task, approve, strings.TrimSpace(note)); err != nil {
		return err.Error()
	}
	return ""
}
