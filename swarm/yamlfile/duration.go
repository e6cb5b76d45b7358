package yamlfile

import (
	"fmt"
	"strings"
	"time"
)

// Duration is written with its unit: 500ms, 30s, 1h30m.
type Duration time.Duration

// D converts to the standard type.
func (d Duration) D() time.Duration { return time.Duration(d) }

// MarshalText gives the form that UnmarshalText reads.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.D().String()), nil }

// UnmarshalText refuses a bare number, which could be seconds or minutes.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(strings.ReplaceAll(string(text), " ", ""))
	if err != nil || parsed < 0 {
		return fmt.Errorf("%q is no length of time; write it with a unit, such as 500ms, 30s, 10m or 2h", text)
	}
	*d = Duration(parsed)
	return nil
}
