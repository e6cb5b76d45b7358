//go:build !linux

package sandbox

import (
	"os"
	"syscall"
)

// adoptsOrphans is false: the keeper reaches only the program's process group.
const adoptsOrphans = false

func methods() []Method { return []Method{Seatbelt} }

func executable() (string, error) { return os.Executable() }

func keeperAttr(Spec) *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func launch(spec Spec) (int, error) {
	if spec.Method == Off {
		return spawn(spec, spec.Args)
	}
	return spawn(spec, seatbeltArgs(spec))
}

func children() []int { return nil }
