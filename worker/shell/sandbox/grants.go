package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Grant is a file or folder that a program may use. No part of Path is a link, other than a Link's last.
type Grant struct {
	Path  string
	Write bool   `json:",omitzero"`
	Link  string `json:",omitzero"` // Path is a link with this target, which gives no right to the target
}

// Within reports whether path is dir or lies under it. Both are clean and absolute.
func Within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}

// Reach grants what an absolute path leads to, and the links on the way. It is empty if there is no such file.
func Reach(path string, write bool) []Grant {
	const maxLinks = 40
	var grants []Grant
	at, rest := "/", path
	for rest != "" {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(at, name)
		info, err := os.Lstat(next)
		if err != nil || len(grants) > maxLinks {
			return nil
		}
		if info.Mode()&os.ModeSymlink == 0 {
			at = next
			continue
		}
		target, _ := os.Readlink(next)
		grants, rest = append(grants, Grant{Path: next, Link: target}), target+"/"+rest
		if filepath.IsAbs(target) {
			at = "/"
		}
	}
	return append(grants, Grant{Path: at, Write: write})
}

// Without takes hidden paths out of grants. The kernel can only allow, so a
// folder that holds one gives way to its other entries.
func Without(grants []Grant, hidden ...string) []Grant {
	var kept []Grant
	for _, g := range grants {
		switch {
		case slices.Contains(hidden, g.Path):
		case g.Link != "" || !slices.ContainsFunc(hidden, func(h string) bool { return Within(h, g.Path) }):
			kept = append(kept, g)
		default:
			entries, _ := os.ReadDir(g.Path) // what cannot be listed is not granted
			for _, entry := range entries {
				part := Grant{Path: filepath.Join(g.Path, entry.Name()), Write: g.Write}
				if entry.Type() == os.ModeSymlink {
					part.Link, _ = os.Readlink(part.Path)
				}
				kept = append(kept, Without([]Grant{part}, hidden...)...)
			}
		}
	}
	return kept
}

// Merge puts folders before what they hold, and drops grants that add nothing. A Spec needs that.
func Merge(lists ...[]Grant) []Grant {
	all := slices.Concat(lists...)
	slices.SortFunc(all, func(a, b Grant) int { return cmp.Compare(a.Path, b.Path) })
	var merged []Grant
	for _, g := range all {
		if !slices.ContainsFunc(merged, func(m Grant) bool { return Within(g.Path, m.Path) && (m.Write || !g.Write || g.Link != "") }) {
			merged = append(merged, g)
		}
	}
	return merged
}
