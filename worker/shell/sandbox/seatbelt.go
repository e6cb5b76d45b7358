//go:build !linux

package sandbox

import (
	"fmt"
	"slices"
)

const seatbeltBase = `(version 1)
(deny default)
(allow process-fork process-exec file-read-metadata ipc-posix-sem)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
  (sysctl-name "kern.hostname" "kern.version" "kern.argmax" "kern.maxfilesperproc" "kern.usrstack64" "sysctl.proc_translated"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/" "/dev/random" "/dev/urandom"))
(allow file-read* file-write-data (literal "/dev/null" "/dev/zero") (subpath "/dev/fd"))
`

const seatbeltNetwork = `(allow system-socket)
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip))
(allow mach-lookup (global-name "com.apple.trustd.agent" "com.apple.SystemConfiguration.configd" "com.apple.SystemConfiguration.DNSConfiguration"))
`

// seatbeltArgs runs spec under macOS's sandbox-exec. Paths are parameters, so none is read as part of the profile.
func seatbeltArgs(spec Spec) []string {
	args, profile := []string{"/usr/bin/sandbox-exec"}, seatbeltBase
	if spec.Network {
		profile += seatbeltNetwork
	}
	for i, g := range spec.Grants {
		if g.Link != "" {
			continue
		}
		rights := "file-read* file-map-executable"
		if g.Write {
			rights += " file-write*"
		}
		args = append(args, "-D", fmt.Sprintf("P%d=%s", i, g.Path))
		profile += fmt.Sprintf("(allow %s (subpath (param \"P%d\")))\n", rights, i)
	}
	return slices.Concat(args, []string{"-p", profile}, spec.Args)
}
