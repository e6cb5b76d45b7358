// Package shelltext reads shell commands without running them: it makes a
// command task's placeholders safe, and finds commands that kill by name.
package shelltext

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// MaxBytes is the limit on a command and on each value. Linux passes no argument over 128 KB.
const MaxBytes = 100 << 10

// Fits says why text cannot be handed to a shell.
func Fits(what, text string) error {
	if len(text) > MaxBytes {
		return fmt.Errorf("%s is longer than the limit of %d KB; put it in a file", what, MaxBytes>>10)
	}
	if strings.Contains(text, "\x00") {
		return fmt.Errorf("%s has a NUL character, which no command can take", what)
	}
	return nil
}

func parse(text string) (*syntax.File, error) {
	return syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(text), "")
}

// literal is a word without its quotes, with $_ for each part that only running it would tell.
func literal(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(strings.ReplaceAll(part.Value, `\`, ""))
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(literal(part.Parts))
		default:
			text.WriteString("$_")
		}
	}
	return text.String()
}

// wrapper tells whether a program runs its arguments, and which of its options take a value.
func wrapper(name string) (options string, ok bool) {
	switch name {
	case "builtin", "busybox", "command", "nohup", "setsid":
		return "", true
	case "sudo", "doas", "env":
		return "ugC", true
	case "exec", "nice", "ionice", "stdbuf", "time", "watch":
		return "ancioef", true
	case "timeout":
		return "sk", true
	case "xargs":
		return "InPLdsEa", true
	}
	return "", false
}

// call is a simple command with such wrappers as sudo and xargs taken off.
type call struct {
	program *syntax.Word // nil if nothing is run
	name    string
	args    []*syntax.Word
	texts   []string // of args
}

func unwrap(words []*syntax.Word) call {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = literal(word.Parts)
	}
	for i := 0; i < len(words); {
		name := path.Base(texts[i])
		options, wraps := wrapper(name)
		if !wraps {
			return call{words[i], name, words[i+1:], texts[i+1:]}
		}
		for i++; i < len(words) && (strings.HasPrefix(texts[i], "-") || strings.Contains(texts[i], "=")); i++ {
			if name == "command" && strings.EqualFold(texts[i], "-v") { // it only looks the name up
				return call{}
			}
			if len(texts[i]) == 2 && strings.Contains(options, texts[i][1:]) {
				i++
			}
		}
		if name == "timeout" {
			i++
		}
	}
	return call{}
}

// calls lists the command, and those that find runs for it.
func calls(expr *syntax.CallExpr) []call {
	all := []call{unwrap(expr.Args)}
	end := len(all[0].args)
	for i, text := range slices.Backward(all[0].texts) {
		if all[0].name == "find" && (text == "-exec" || text == "-execdir") {
			all, end = append(all, unwrap(all[0].args[i+1:end])), i
		}
	}
	return all
}

func (c call) isShell() bool {
	return slices.Contains([]string{"sh", "bash", "dash", "ash", "ksh", "zsh", "su"}, c.name)
}

// code lists the arguments that the command runs as shell code.
func (c call) code() []*syntax.Word {
	if c.name == "eval" || c.name == "trap" || c.name == "alias" {
		return c.args
	}
	flagged := false
	for i, text := range c.texts {
		if option := strings.HasPrefix(text, "-"); option && !strings.HasPrefix(text, "--") && strings.Contains(text, "c") {
			flagged = c.isShell()
		} else if flagged && !option && !strings.HasSuffix(c.texts[i-1], "o") { // -o takes a name
			return c.args[i : i+1]
		}
	}
	return nil
}

// readsCode reports whether a statement is a shell that takes its code from its input.
func readsCode(stmt *syntax.Stmt) bool {
	expr, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok {
		return false
	}
	c := unwrap(expr.Args)
	return c.isShell() && (slices.Contains(c.texts, "-s") || !slices.ContainsFunc(c.texts, func(text string) bool { return !strings.HasPrefix(text, "-") }))
}
