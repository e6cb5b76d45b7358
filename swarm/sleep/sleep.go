// Package sleep is the pause between two tries, or two polls.
package sleep

import (
	"context"
	"time"
)

// For returns after d, or early, with the cause, if ctx ends.
func For(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
