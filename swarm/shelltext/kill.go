package shelltext

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxParsed bounds the bytes that are read in following code inside code (sh -c "eval ...").
const maxParsed = 4 * MaxBytes

// KillsByName returns the program by which a command would kill processes by
// their name, or nothing. Such a word in an argument or a comment is only text.
// It catches a habit and is no barrier: the sandbox is.
func KillsByName(command string) string { return killer(command, new(maxParsed)) }

func killer(command string, budget *int) string {
	var file *syntax.File
	var err error
	if *budget -= len(command); *budget >= 0 {
		file, err = parse(command)
	}
	if file == nil || err != nil { // bash runs the lines before a mistake
		for _, name := range []string{"pkill", "killall", "taskkill"} {
			if strings.Contains(command, name) {
				return name
			}
		}
		return ""
	}
	var found, finder string
	kills := false
	inside := func(words ...*syntax.Word) {
		var texts []string
		for _, word := range words {
			if word != nil {
				texts = append(texts, literal(word.Parts))
			}
		}
		if len(texts) > 0 {
			found = cmp.Or(found, killer(strings.Join(texts, " "), budget))
		}
	}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.Stmt:
			code := len(node.Redirs) > 0 && readsCode(node)
			for _, redirect := range node.Redirs {
				if code && isHereText(redirect) {
					inside(cmp.Or(redirect.Hdoc, redirect.Word))
				}
			}
		case *syntax.CallExpr:
			for _, c := range calls(node) {
				inside(c.code()...)
				switch name := strings.TrimSuffix(strings.ToLower(c.name), ".exe"); name {
				case "pkill", "killall", "killall5":
					return name
				case "taskkill":
					if slices.ContainsFunc(c.texts, func(text string) bool { return strings.EqualFold(strings.TrimLeft(text, "/-"), "im") }) {
						return "taskkill /IM"
					}
				case "pgrep", "pidof":
					finder = name
				case "kill":
					kills = true
				}
			}
		}
	}
	if kills && finder != "" {
		return "kill with " + finder
	}
	return found
}

func isHereText(r *syntax.Redirect) bool {
	return r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc || r.Op == syntax.WordHdoc
}
