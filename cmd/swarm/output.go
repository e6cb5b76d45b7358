package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"

	"swarm/cmd/swarm/text"
	"swarm/events"
	"swarm/swarm"
)

// buffered gives write a buffered stdout.
func buffered(write func(io.Writer) error) error {
	out := bufio.NewWriterSize(os.Stdout, 64<<10)
	return errors.Join(write(out), out.Flush())
}

func printJSON(v any) error {
	_, err := os.Stdout.Write(jsonLine(v))
	return err
}

// jsonLine also escapes the C1 controls, which JSON allows and some terminals obey.
func jsonLine(v any) []byte {
	line := append(events.Encode(v), '\n')
	if bytes.IndexByte(line, 0xc2) < 0 {
		return line
	}
	var out bytes.Buffer
	for _, r := range string(line) {
		if r > unicode.MaxASCII && unicode.IsControl(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.Bytes()
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// resultText is exact for a pipe or a file, and inert for a terminal.
func resultText(result string) string {
	if isTerminal(os.Stdout) {
		result = text.Safe(result)
	}
	if !strings.HasSuffix(result, "\n") {
		result += "\n"
	}
	return result
}

// printResults prints the results of the tasks that nothing depends on.
func printResults(s *swarm.State) (err error) {
	if results := swarm.Results(s.Finals()); results != "" {
		_, err = os.Stdout.WriteString(resultText(results))
	}
	return err
}

// exitFor is nil for a run that completed.
func exitFor(status swarm.Status) error {
	switch status {
	case swarm.Completed:
		return nil
	case swarm.Paused:
		return exitStatus(exitPaused)
	case swarm.Cancelled:
		return exitStatus(exitCancelled)
	}
	return exitStatus(exitFailed)
}
