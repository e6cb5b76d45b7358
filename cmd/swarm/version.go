package main

import (
	"cmp"
	"runtime/debug"
)

// stamped is set by the Makefile.
var stamped string

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return cmp.Or(stamped, info.Main.Version)
	}
	return stamped
}
