// Package swarmtest drives the real binary from tests, against a model server on loopback.
package swarmtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"
)

// Binary is the path of the swarm that Main built.
var Binary string

// Main builds the binary, with the race detector if the tests have it, and runs the tests.
func Main(m *testing.M) int {
	dir, err := os.MkdirTemp("", "swarm-bin-")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer os.RemoveAll(dir)
	if err := os.Chmod(dir, 0o755); err != nil { // some tests run it as another user
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	Binary = filepath.Join(dir, "swarm")
	args := []string{"build", "-ldflags=-s -w", "-o", Binary}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	if out, err := exec.Command("go", append(args, "swarm/cmd/swarm")...).CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "building swarm: %v\n%s", err, out)
		return 1
	}
	return m.Run()
}

// Environ is a clean environment with home as the user's home: no keys, no settings.
func Environ(home string) []string {
	return []string{
		"PATH=" + filepath.Dir(Binary) + string(os.PathListSeparator) + os.Getenv("PATH"),
		"HOME=" + home, "XDG_CONFIG_HOME=" + filepath.Join(home, ".config"), "TZ=UTC",
		"SWARM_MARKET_URL=off", // no ticker in a test may reach a real source
		"GORACE=atexit_sleep_ms=0 halt_on_error=1",
	}
}

// Root is the repository's folder.
func Root() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}

// Shared is the path of a real recording kept beside the repository. The test is skipped without it.
func Shared(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Root(), "..", "shared", name)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("no recording at %s", path)
	}
	return path
}
