package events

import "time"

// Seconds is a length of time as the log gives it, to the millisecond.
// Duration.Seconds would turn 1.602 into 1.6019999999999999.
func Seconds(d time.Duration) float64 {
	return float64(d.Round(time.Millisecond).Milliseconds()) / 1000
}
