package shelltext

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	asCode = `in text that is run as shell code; pass it as an argument, as in sh -c 'echo "$1"' sh {name}`
	asName = "where bash takes the name of a variable, and would run a subscript in it"
)

// danger says why a value within child would be more than data to parent, or nothing.
func danger(parent, child syntax.Node) string {
	switch p := parent.(type) {
	case *syntax.CmdSubst:
		if p.Backquotes {
			return "between backquotes, where quoting is unreliable; use $(...)"
		}
	case *syntax.ParamExp:
		return "inside ${...}, where quoting is unreliable; assign it to a variable first"
	case *syntax.UnaryTest:
		if p.Op == syntax.TsVarSet || p.Op == syntax.TsRefVar {
			return asName
		}
	case *syntax.Redirect:
		if p.Op == syntax.DplOut || p.Op == syntax.DplIn {
			return "after >& or <&, where bash expands it twice; use > or &>"
		}
	case *syntax.Assign:
		if p.Name != nil && slices.Contains([]string{"BASH_ENV", "ENV", "PS4", "PROMPT_COMMAND", "RANDOM", "SRANDOM", "OPTIND", "HISTCMD"}, p.Name.Value) {
			return "in " + p.Name.Value + ", which bash evaluates"
		}
	case *syntax.DeclClause:
		if slices.ContainsFunc(p.Args, func(a *syntax.Assign) bool { return a.Name == nil }) {
			return "in a " + p.Variant.Value + " that may evaluate it; use a plain name=value"
		}
	case *syntax.Stmt:
		if redirect, ok := child.(*syntax.Redirect); ok && isHereText(redirect) && readsCode(p) {
			return asCode
		}
	case *syntax.BinaryCmd:
		if (p.Op == syntax.Pipe || p.Op == syntax.PipeAll) && child == p.X && readsCode(p.Y) {
			return asCode
		}
	case *syntax.CallExpr:
		for _, c := range calls(p) {
			if word, ok := child.(*syntax.Word); ok && c.danger(word) != "" {
				return c.danger(word)
			}
		}
	}
	return ""
}

func (c call) danger(word *syntax.Word) string {
	i := slices.Index(c.args, word)
	switch {
	case word == c.program:
		return "where the program is named, so the value would choose what runs"
	case i < 0:
		return ""
	case slices.Contains(c.code(), word), i == 0 && (c.name == "source" || c.name == "." || c.isShell()):
		return asCode
	}
	before := ""
	if i > 0 {
		before = c.texts[i-1]
	}
	switch c.name {
	case "read", "mapfile", "readarray", "unset", "getopts", "wait", "compgen", "let", "declare", "typeset", "local", "readonly", "export":
		return asName
	case "printf": // a first argument can be -vNAME
		if before == "-v" || i == 0 && (strings.HasPrefix(c.texts[0], "$") || strings.HasPrefix(c.texts[0], "-")) {
			return "where printf takes options; use printf '%s' {name}"
		}
	case "test", "[": // the argument before can be -v
		if before == "-v" || strings.HasPrefix(before, "$") {
			return asName
		}
	}
	return ""
}
