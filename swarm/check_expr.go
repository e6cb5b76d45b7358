package swarm

import (
	"maps"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"swarm/swarm/yamlfile"
)

func (c *checker) checkExpression(at path, source string, sees []string) {
	key := at[len(at)-1]
	e, err := compile(source)
	if err != nil {
		c.Problem(at, `%s: %v (an expression reads vars.NAME and tasks.ID.output; write tasks["a-b"] for an id with - or .)`, key, err)
		return
	}
	for _, name := range e.vars {
		i := slices.Index(c.vars, name)
		if i < 0 {
			c.Problem(at, "no variable named %q%s", name, yamlfile.Closest(name, c.vars))
		} else if key == "for_each" && strings.TrimSpace(source) == "vars."+name && c.file.Variables[i].Type != "list" {
			c.Problem(at, "for_each needs a list; give variable %q type: list", name)
		}
	}
	for _, id := range e.tasks {
		if c.checkTaskName(id, at) && !c.reaches(sees, id) {
			c.Problem(at, "%s reads %q, which is not upstream; add it to depends_on", key, id)
		}
	}
	for _, field := range e.fields {
		if _, ok := c.tasks[field[0]]; ok {
			c.checkField(at, c.task(field[0]), field[1:])
		}
	}
	tree := e.program.Node()
	if kind := typeOf(c.schemaOf(tree)); key != "for_each" && kind != "" && kind != "boolean" {
		c.Problem(at, "%s needs true or false, and %s is %s; compare it with a value", key, tree, kindNames[kind])
	}
	ast.Find(tree, func(node ast.Node) bool {
		if b, ok := node.(*ast.BinaryNode); ok {
			c.checkComparison(at, b)
		}
		return false
	})
}

// checkField catches a misspelt field, which would otherwise be nil and quietly skip a task.
func (c *checker) checkField(at path, t *TaskDef, field []string) {
	if field[0] != "output" && field[0] != "status" {
		c.Problem(at, "tasks.%s has output and status, and no %q", t.ID, field[0])
	}
	if len(field) != 2 || field[0] != "output" {
		return
	}
	properties, listed := t.OutputSchema["properties"].(map[string]any)
	switch _, ok := properties[field[1]]; {
	case t.ForEach != "":
		c.Problem(at, "the output of %q is a list, one entry per item, and has no field %q", t.ID, field[1])
	case t.OutputSchema == nil:
		c.Problem(at, "the output of %q is text and has no field %q; give that task an output_schema", t.ID, field[1])
	case listed && !ok:
		c.Problem(at, "the output_schema of %q has no field %q%s", t.ID, field[1], yamlfile.Closest(field[1], slices.Collect(maps.Keys(properties))))
	}
}

// checkComparison catches a comparison with a value that the other side can
// never have. With == that is no error when it runs: it quietly skips a task.
func (c *checker) checkComparison(at path, b *ast.BinaryNode) {
	switch b.Operator {
	case "==", "!=", "<", "<=", ">", ">=":
		exact := b.Operator == "==" || b.Operator == "!="
		c.checkLiteral(at, b.Left, b.Right, exact)
		c.checkLiteral(at, b.Right, b.Left, exact)
	case "in":
		if list, ok := b.Right.(*ast.ArrayNode); ok {
			for _, literal := range list.Nodes {
				c.checkLiteral(at, b.Left, literal, true)
			}
		}
	}
}

var kindNames = map[string]string{"string": "text", "number": "a number", "boolean": "true or false", "array": "a list", "object": "an object"}

func (c *checker) checkLiteral(at path, name, literal ast.Node, exact bool) {
	schema, given := c.schemaOf(name), ""
	switch literal := literal.(type) {
	case *ast.StringNode:
		given = "string"
		if choices, ok := schema["enum"].([]any); ok && exact && !slices.Contains(choices, any(literal.Value)) {
			c.Problem(at, "%s is never %s; it is one of: %.200s", name, literal, Text(choices))
			return
		}
	case *ast.IntegerNode, *ast.FloatNode:
		given = "number"
	case *ast.BoolNode:
		given = "boolean"
	}
	switch kind := typeOf(schema); {
	case kind == "" || given == "" || kind == given:
	case kind == "string" && given == "number":
		c.Problem(at, "%s is text, and %s is a number; write float(%[1]s)", name, literal)
	case kind == "string":
		c.Problem(at, `%s is text, so it is never %s; write "%[2]s" in quotes`, name, literal)
	default:
		c.Problem(at, "%s is %s, and cannot be compared with %s", name, kindNames[kind], literal)
	}
}

// schemaOf is what the file says of the value that node names, as a JSON Schema. It is nil where it says nothing.
func (c *checker) schemaOf(node ast.Node) map[string]any {
	text, list := map[string]any{"type": "string"}, map[string]any{"type": "array"}
	p := memberPath(node)
	if len(p) == 2 && p[0] == "vars" && slices.Contains(c.vars, p[1]) {
		if c.file.Variables[slices.Index(c.vars, p[1])].Type == "list" {
			return list
		}
		return text
	}
	if len(p) < 3 || p[0] != "tasks" {
		return nil
	}
	var schema map[string]any
	switch _, known := c.tasks[p[1]]; {
	case !known:
	case p[2] == "status":
		schema = map[string]any{"type": "string", "enum": []any{string(Completed), string(Skipped)}}
	case p[2] != "output":
	case c.task(p[1]).ForEach != "":
		schema = list
	case c.task(p[1]).OutputSchema == nil:
		schema = text
	default:
		schema = c.task(p[1]).OutputSchema
	}
	for _, field := range p[3:] {
		properties, _ := schema["properties"].(map[string]any)
		schema, _ = properties[field].(map[string]any)
	}
	return schema
}

// typeOf is empty unless the schema allows just one type.
func typeOf(schema map[string]any) string {
	kind, _ := schema["type"].(string)
	if kind == "integer" {
		return "number"
	}
	if kindNames[kind] == "" {
		return ""
	}
	return kind
}
