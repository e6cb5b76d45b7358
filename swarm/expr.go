package swarm

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/vm"
)

// Limits on one evaluation, which holds up the whole run. expr itself bounds the values that it makes.
const (
	maxExprSteps = 2_000_000 // items visited by filter, map and the like
	maxExprBytes = 64 << 20  // of its value, as JSON
)

// expression is a compiled when, for_each or until, and the names it reads.
type expression struct {
	program     *vm.Program
	vars, tasks []string
	taskUses    int        // of the word "tasks", to catch a computed id
	fields      [][]string // for each tasks.ID.a.b, the path ID, a, b
}

type scope struct {
	Vars  map[string]any             `expr:"vars"`
	Tasks map[string]any             `expr:"tasks"`
	Round int                        `expr:"round"`
	Fail  func(string) (bool, error) `expr:"fail"`
	Step  func() (bool, error)       `expr:"count a step"` // no name that a user can write
}

// stepCounter has every predicate call scope.Step first.
type stepCounter struct{}

func (stepCounter) Visit(node *ast.Node) {
	if p, ok := (*node).(*ast.PredicateNode); ok {
		p.Node = &ast.SequenceNode{Nodes: []ast.Node{&ast.CallNode{Callee: &ast.IdentifierNode{Value: "count a step"}}, p.Node}}
	}
}

func compile(source string) (*expression, error) {
	// The clock would give a resumed run other answers than the first.
	program, err := expr.Compile(source, expr.Env(scope{}), expr.Optimize(false), expr.DisableBuiltin("now"), expr.Patch(stepCounter{}))
	if err != nil {
		return nil, firstLine(err)
	}
	e := &expression{program: program}
	tree := program.Node()
	ast.Walk(&tree, e)
	if e.taskUses != len(e.tasks) {
		return nil, errors.New(`name each task outright: tasks.ID or tasks["ID"]`)
	}
	return e, nil
}

func firstLine(err error) error {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return errors.New(line)
}

// Visit collects the names that the expression reads.
func (e *expression) Visit(node *ast.Node) {
	switch path := memberPath(*node); {
	case len(path) == 1 && path[0] == "tasks":
		e.taskUses++
	case len(path) == 2 && path[0] == "vars":
		e.vars = append(e.vars, path[1])
	case len(path) == 2 && path[0] == "tasks":
		e.tasks = append(e.tasks, path[1])
	case len(path) > 2 && path[0] == "tasks":
		e.fields = append(e.fields, path[1:])
	}
}

// memberPath turns a.b["c"] into a, b, c. It is nil for anything else.
func memberPath(node ast.Node) []string {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		return []string{n.Value}
	case *ast.MemberNode:
		if name, ok := n.Property.(*ast.StringNode); ok {
			if path := memberPath(n.Node); path != nil {
				return append(path, name.Value)
			}
		}
	}
	return nil
}

// eval computes source as task t, in the given round of its loop, sees it.
func (s *State) eval(source string, t *Task, round int) (any, error) {
	e, err := compile(source)
	if err != nil {
		return nil, err
	}
	in := scope{Vars: s.Plan.Vars, Tasks: map[string]any{}, Round: round}
	in.Fail = func(why string) (bool, error) { return false, errors.New(why) }
	steps := 0
	in.Step = func() (bool, error) {
		if steps++; steps > maxExprSteps {
			return false, fmt.Errorf("it visits more than the limit of %d items", maxExprSteps)
		}
		return true, nil
	}
	for _, id := range e.tasks {
		other := s.seenFrom(t, round, id)
		in.Tasks[id] = map[string]any{"output": other.Output(), "status": string(other.Status)}
	}
	value, err := expr.Run(e.program, in)
	if err != nil && strings.HasPrefix(err.Error(), "memory budget exceeded") { // the library's words
		return nil, fmt.Errorf("it makes more than the limit of %d values", conf.DefaultMemoryBudget)
	} else if err != nil {
		return nil, firstLine(err)
	}
	// A list that holds one value many times is small only until it is written out.
	if room := byteBudget(maxExprBytes); errors.Is(json.MarshalWrite(&room, value, jsontext.AllowInvalidUTF8(true)), errExprTooLarge) {
		return nil, errExprTooLarge
	}
	return value, nil
}

var errExprTooLarge = fmt.Errorf("its value is larger than the limit of %d MB", maxExprBytes>>20)

// byteBudget is a writer that keeps nothing, and takes only so many bytes.
type byteBudget int

func (b *byteBudget) Write(p []byte) (int, error) {
	if *b -= byteBudget(len(p)); *b < 0 {
		return 0, errExprTooLarge
	}
	return len(p), nil
}

func (s *State) holds(source string, t *Task, round int) (bool, error) {
	value, err := s.eval(source, t, round)
	truth, ok := value.(bool)
	if err == nil && !ok {
		err = fmt.Errorf("it gave %.80v, not true or false", value)
	}
	return truth, err
}
