package swarm

import "strings"

// upstreamSlot is where a prompt wants the results of earlier tasks.
const upstreamSlot = "upstream_context"

// Fill replaces each {name} that lookup knows, in one pass, so a value is never
// expanded again. {{name}} gives {name}; other braces stay as typed.
func Fill(template string, lookup func(name string) (string, bool)) string {
	return fill(template, false, lookup)
}

// FillCommand is Fill for shell text, where ${name} belongs to the shell.
func FillCommand(template string, lookup func(name string) (string, bool)) string {
	return fill(template, true, lookup)
}

func fill(template string, shell bool, lookup func(string) (string, bool)) string {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(template, "{")
		if !found && out.Len() == 0 {
			return template
		}
		out.WriteString(before)
		if !found {
			return out.String()
		}
		if inner, ok := strings.CutPrefix(rest, "{"); ok {
			if name := leadingName(inner); name != "" && strings.HasPrefix(inner[len(name):], "}}") {
				out.WriteString("{" + name + "}")
				template = inner[len(name)+2:]
				continue
			}
		}
		name := leadingName(rest)
		if name != "" && strings.HasPrefix(rest[len(name):], "}") && (!shell || !strings.HasSuffix(before, "$")) {
			if value, ok := lookup(name); ok {
				out.WriteString(value)
				template = rest[len(name)+1:]
				continue
			}
		}
		out.WriteByte('{')
		template = rest
	}
}

// leadingName returns the variable name, or the item.field path, that s starts with.
func leadingName(s string) string {
	path := strings.HasPrefix(s, "item.")
	for i, r := range s {
		if !isNameRune(r, i == 0) && (!path || r != '.') {
			return s[:i]
		}
	}
	return s
}
