package shelltext

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// prefix starts the name of the variable that stands for a placeholder.
	prefix   = "SWARM_VALUE_"
	maxSlots = 200
)

// Script is a command task ready to run. No value is ever part of its text:
// each placeholder has become a variable, quoted to suit where it stands.
type Script struct {
	Text  string
	slots []slot
	// computes says that the script has arithmetic or subscripts. A value that
	// reached one through a variable of the script's own would be evaluated.
	computes bool
}

// slot is one use of a placeholder.
type slot struct {
	name    string
	form    string // its text in the script, with %s for the variable; empty until it is found
	number  bool   // it stands in arithmetic
	refusal string
}

// Filler replaces the placeholders of a template, as swarm.FillCommand does.
type Filler func(template string, lookup func(name string) (string, bool)) string

func reference(i int) string { return "${" + prefix + strconv.Itoa(i) + "}" }

// Compile fails if the template does not parse, or has a placeholder where bash would run its value.
func Compile(template string, fill Filler) (*Script, error) {
	if err := Fits("the command", template); err != nil {
		return nil, err
	}
	if strings.Contains(template, prefix) {
		return nil, errors.New("names that start with " + prefix + " are reserved")
	}
	s := &Script{}
	file, err := parse(fill(template, func(name string) (string, bool) {
		s.slots = append(s.slots, slot{name: name})
		return reference(len(s.slots) - 1), true
	}))
	if problem, ok := errors.AsType[syntax.ParseError](err); ok {
		return nil, fmt.Errorf("the command does not parse, at its line %d: %s", problem.Pos.Line(), problem.Text)
	} else if err != nil {
		return nil, fmt.Errorf("the command does not parse: %w", err)
	}
	if len(s.slots) > maxSlots {
		return nil, fmt.Errorf("the command has more than the limit of %d placeholders", maxSlots)
	}
	s.survey(file)
	for _, slot := range s.slots {
		if slot.form == "" {
			slot.refusal = "where bash would not fill it in, such as after a backslash or in a here-document whose marker is quoted; pass it as an argument"
		}
		if slot.refusal != "" {
			return nil, fmt.Errorf("{%s} stands %s (write {{%[1]s}} for the braces themselves)", slot.name, slot.refusal)
		}
	}
	i := -1
	s.Text = fill(template, func(string) (string, bool) {
		i++
		return fmt.Sprintf(s.slots[i].form, reference(i)), true
	})
	return s, Fits("the command", s.Text)
}

// Bind gives the variables that the script needs in its environment.
func (s *Script) Bind(value func(name string) string) ([]string, error) {
	vars := make([]string, len(s.slots))
	for i, slot := range s.slots {
		text := value(slot.name)
		if err := Fits("the value of {"+slot.name+"}", text); err != nil {
			return nil, err
		}
		if slot.number {
			n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
			if err != nil {
				return nil, fmt.Errorf("{%s} stands in arithmetic, so it must be a whole number, not %.100q", slot.name, text)
			}
			text = strconv.FormatInt(n, 10) // to bash, 010 is eight
		}
		if _, subscript, _ := strings.Cut(text, "["); s.computes && (strings.Contains(subscript, "$(") || strings.Contains(subscript, "${") || strings.Contains(subscript, "`")) {
			return nil, fmt.Errorf("the value of {%s} has a subscript that bash could run, since the command does arithmetic: %.100q", slot.name, text)
		}
		vars[i] = prefix + strconv.Itoa(i) + "=" + text
	}
	return vars, nil
}

// survey finds where each placeholder stands.
func (s *Script) survey(file *syntax.File) {
	var around []syntax.Node // from the file down to the node at hand
	syntax.Walk(file, func(node syntax.Node) bool {
		if node == nil {
			around = around[:len(around)-1]
			return true
		}
		if len(around) > 0 && isArithmetic(around[len(around)-1], node) {
			s.computes = true
		}
		around = append(around, node)
		switch node := node.(type) {
		case *syntax.DeclClause:
			s.computes = s.computes || slices.ContainsFunc(node.Args, func(a *syntax.Assign) bool { return a.Naked && a.Name == nil })
		case *syntax.ParamExp:
			s.computes = s.computes || node.Excl
			if node.Param != nil {
				s.place("${"+node.Param.Value+"}", quoting(around), around)
			}
		case *syntax.SglQuoted:
			if node.Dollar {
				s.place(node.Value, `'"%s"$'`, around)
			} else {
				s.place(node.Value, `'"%s"'`, around)
			}
		case *syntax.Comment:
			s.place(node.Text, "%s", nil)
		}
		return true
	})
}

// place settles the placeholders in text, which belongs to the last node of around.
func (s *Script) place(text, form string, around []syntax.Node) {
	pieces := strings.Split(text, "${"+prefix)
	for n, piece := range pieces[1:] {
		digits, _, _ := strings.Cut(piece, "}")
		i, err := strconv.Atoi(digits)
		escaped := (len(pieces[n])-len(strings.TrimRight(pieces[n], `\`)))%2 == 1
		if err != nil || i < 0 || i >= len(s.slots) || escaped && strings.HasSuffix(form, "$'") {
			continue
		}
		slot := &s.slots[i]
		slot.form = form
		for depth := len(around) - 2; depth >= 0 && slot.refusal == ""; depth-- {
			parent, child := around[depth], around[depth+1]
			if !isArithmetic(parent, child) {
				slot.refusal = danger(parent, child)
			} else if !slices.ContainsFunc(around[depth:], isSubstitution) {
				slot.number = true
				if form == `"%s"` { // old versions of bash take no quotes there
					slot.form = "%s"
				}
			}
		}
	}
}

func isSubstitution(node syntax.Node) bool {
	_, ok := node.(*syntax.CmdSubst)
	return ok
}

// quoting is the form for a variable that is the last node of around.
func quoting(around []syntax.Node) string {
	if _, quoted := around[len(around)-2].(*syntax.DblQuoted); quoted {
		return "%s"
	}
	if redirect, ok := around[len(around)-3].(*syntax.Redirect); ok && redirect.Hdoc == around[len(around)-2] {
		return "%s"
	}
	return `"%s"`
}

// isArithmetic reports whether bash evaluates child as a number.
func isArithmetic(parent, child syntax.Node) bool {
	switch p := parent.(type) {
	case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop:
		return true
	case *syntax.ParamExp:
		return child == p.Index || p.Slice != nil && (child == p.Slice.Offset || child == p.Slice.Length)
	case *syntax.Assign:
		return child == p.Index
	case *syntax.ArrayElem:
		return child == p.Index
	case *syntax.BinaryTest:
		return slices.Contains([]syntax.BinTestOperator{syntax.TsEql, syntax.TsNeq, syntax.TsLeq, syntax.TsGeq, syntax.TsLss, syntax.TsGtr}, p.Op)
	}
	return false
}
