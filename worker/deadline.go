package worker

import (
	"context"
	"time"
)

// deadline is a timeout whose clock can be stopped. One goroutine pauses and resumes it.
type deadline struct {
	timer  *time.Timer
	due    time.Time
	left   time.Duration
	cancel context.CancelCauseFunc
}

func withDeadline(ctx context.Context, limit time.Duration, cause error) (context.Context, *deadline) {
	ctx, cancel := context.WithCancelCause(ctx)
	return ctx, &deadline{timer: time.AfterFunc(limit, func() { cancel(cause) }), due: time.Now().Add(limit), cancel: cancel}
}

func (d *deadline) pause() {
	d.timer.Stop()
	d.left = time.Until(d.due)
}

func (d *deadline) resume() {
	d.due = time.Now().Add(d.left)
	d.timer.Reset(d.left)
}

func (d *deadline) stop() {
	d.timer.Stop()
	d.cancel(nil)
}

// refund gives back time that was not the task's to lose.
func (d *deadline) refund(lost time.Duration) {
	d.pause()
	d.left += lost
	d.resume()
}
