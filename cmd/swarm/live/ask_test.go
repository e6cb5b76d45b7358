package live

import (
	"os"
	"testing"

	"swarm/swarm"
)

func TestAnAnswerIsWhatWasTypedAfterTheQuestion(t *testing.T) {
	in, keyboard, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer in.Close()
	defer keyboard.Close()
	press := func(keys string) {
		if _, err := keyboard.WriteString(keys); err != nil {
			t.Fatal(err)
		}
	}
	type answer struct {
		approve bool
		note    string
	}
	answers := make(chan answer, 2)
	v := &View{out: keyboard} // with no plan, nothing is drawn
	v.Ask(in, func(_ string, approve bool, note string) error {
		answers <- answer{approve, note}
		return nil
	})
	v.asker.task = &swarm.Task{ID: "costly"}

	press("y typed ahead\r")
	v.asker.read()
	press("n too\x1b[D\x1bOA\x1b[1;5C\x1b[3~ dear\r")
	if got := <-answers; got != (answer{false, "too dear"}) {
		t.Errorf("the answer is %+v", got)
	}
}
