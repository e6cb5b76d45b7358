package model

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"swarm/events"
)

// Limits of one reply.
const (
	maxReplyBytes  = 32 << 20 // text, reasoning and tool calls
	maxEventBytes  = 48 << 20
	maxEventValues = 200_000
	maxStreamBytes = 1 << 30
	maxCalls       = 1000
)

const (
	// thinkingFactor stretches the idle limit for a stream that has a reason to be silent.
	thinkingFactor = 5
	// usageWait is for the usage that may follow the finish reason.
	usageWait = 5 * time.Second
	// closeWait is for the end of the body after the last event, which frees the connection for reuse.
	closeWait = 250 * time.Millisecond
)

var (
	errTooLarge = fmt.Errorf("the reply passed a limit (%d MB of content, %d tool calls, %d MB or %d values an event, %d MB of stream)",
		maxReplyBytes>>20, maxCalls, maxEventBytes>>20, maxEventValues, maxStreamBytes>>20)
	errGarbled = errors.New("an event of the stream cannot be read")
)

// notAStream is the body of a reply that held no event.
type notAStream string

func (notAStream) Error() string { return "not an event stream" }

// watch reads a reply and cancels it when it stops advancing. Pings, comments and
// empty deltas show that the server lives, but hold off the limit only for so long.
type watch struct {
	body   io.Reader
	draft  *draft
	idle   time.Duration
	thinks bool // the model may be silent until its answer starts

	timer    *time.Timer
	fired    atomic.Bool
	read     int
	size     int // of the draft when it last grew
	advanced time.Time
}

func newWatch(d *draft, idle time.Duration, thinks bool, cancel func()) *watch {
	if idle <= 0 {
		idle = 24 * time.Hour
	}
	w := &watch{draft: d, idle: idle, thinks: thinks, advanced: time.Now()}
	w.timer = time.AfterFunc(w.allowance(), func() {
		w.fired.Store(true)
		cancel()
	})
	return w
}

// allowance is how long the next byte may take.
func (w *watch) allowance() time.Duration {
	d, left := w.draft, thinkingFactor*w.idle
	if d.size != w.size {
		w.size, w.advanced = d.size, time.Now()
	} else {
		left -= time.Since(w.advanced)
	}
	switch {
	case d.ended:
		return min(left, closeWait)
	case d.finish != "":
		return min(left, w.idle, usageWait)
	case d.thinking || w.thinks && !d.answering():
		return left
	}
	return min(left, w.idle)
}

func (w *watch) Read(p []byte) (int, error) {
	w.timer.Reset(w.allowance())
	n, err := w.body.Read(p)
	if w.read += n; w.read > maxStreamBytes {
		return 0, errTooLarge
	}
	return n, err
}

func (w *watch) stop() { w.timer.Stop() }

// fault is nil unless the watch ended the call.
func (w *watch) fault(ref string) *Error {
	if !w.fired.Load() {
		return nil
	}
	return errorf(Broken, "%s sent no data for %s (idle_timeout_seconds)", ref, time.Since(w.advanced).Round(100*time.Millisecond))
}

// readEvents gives dec the data of each server-sent event. It does not wait for
// the blank line after one, since some servers leave that out.
func readEvents(body io.Reader, d *draft, dec decoder) error {
	lines := bufio.NewReaderSize(body, 1024)
	var open, stray []byte // data that is not yet whole JSON; the body, while it shows no event
	streams := false
	for {
		line, err := readLine(lines)
		name, data, _ := bytes.Cut(bytes.TrimPrefix(line, []byte("\ufeff")), []byte(":"))
		data = bytes.TrimSpace(data)
		switch string(name) {
		case "data":
			streams, stray = true, nil
			if string(data) == "[DONE]" {
				d.ended = true
			} else if len(data) > 0 {
				var bad error
				if open, bad = feed(dec, open, data); bad != nil {
					return bad
				}
			}
		case "error":
			d.fail(data)
		case "event", "id", "retry", "":
		case "\n", "\r\n":
			if open != nil {
				return fmt.Errorf("%w: %.300s", errGarbled, open)
			}
		default:
			if !streams || stray != nil || line[0] == '{' {
				stray = append(stray, line...)
			}
		}
		switch {
		case d.size > maxReplyBytes || len(d.calls) > maxCalls || d.whole+len(open)+len(stray) > maxEventBytes:
			return errTooLarge
		case d.failure != nil:
			return nil
		case d.ended:
			_, _ = io.CopyN(io.Discard, lines, 4096) // only so that the connection is reused
			return nil
		case errors.Is(err, io.EOF):
			if events.Crowded(stray, maxEventValues) {
				return errTooLarge
			}
			// A server may answer whole, or break off with a bare error.
			if stray != nil && (dec.event(stray) != nil || d.finish == "") && !streams {
				return notAStream(stray[:min(len(stray), maxErrorBytes)])
			}
			return nil
		case err != nil:
			return err
		}
	}
}

// feed decodes a data line, and returns it if the event goes on in the next.
func feed(dec decoder, open, data []byte) ([]byte, error) {
	const maxOpen = 64 << 10 // each further line has the whole parsed again
	if open != nil {
		if len(open) > maxOpen {
			return nil, errTooLarge
		}
		data = append(append(open, '\n'), data...)
	}
	if events.Crowded(data, maxEventValues) {
		return nil, errTooLarge
	}
	switch err := dec.event(data); {
	case err == nil:
		return nil, nil
	case errors.Is(err, io.ErrUnexpectedEOF):
		return bytes.Clone(data), nil
	}
	return nil, fmt.Errorf("%w: %.300s", errGarbled, data)
}

// readLine copies only a line that is longer than the buffer.
func readLine(r *bufio.Reader) ([]byte, error) {
	var long []byte
	for {
		part, err := r.ReadSlice('\n')
		if long == nil && !errors.Is(err, bufio.ErrBufferFull) {
			return part, err
		}
		if long = append(long, part...); len(long) > maxEventBytes {
			return nil, errTooLarge
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return long, err
		}
	}
}
