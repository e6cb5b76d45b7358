package desk

import "context"

// Local is the Host of a desk outside any run. It remembers nothing, and the hash of a price file is its path.
type Local struct{}

// Fetch returns the path that it is given.
func (Local) Fetch(_ context.Context, path string) (string, error) { return path, nil }

// Shared always fetches.
func (Local) Shared(ctx context.Context, _ string, fetch func(context.Context) ([]byte, error)) ([]byte, error) {
	return fetch(ctx)
}
