package text

import "strings"

// NATS is the --nats of this process, without credentials. It is set once, as the flag is read.
var NATS string

// Command is a swarm command to suggest. It looks for the run where this one did.
func Command(words ...string) string {
	if NATS != "" {
		words = append(words, "--nats", NATS)
	}
	return "swarm " + strings.Join(words, " ")
}
