package yamlfile

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"io"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

var jsonNodes = map[jsontext.Kind]yaml.Node{
	'{': {Kind: yaml.MappingNode, Style: yaml.FlowStyle, Tag: "!!map"},
	'[': {Kind: yaml.SequenceNode, Style: yaml.FlowStyle, Tag: "!!seq"},
	'"': {Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Tag: "!!str"},
	'0': {Kind: yaml.ScalarNode, Tag: "!!float"},
	't': {Kind: yaml.ScalarNode, Tag: "!!bool"},
	'f': {Kind: yaml.ScalarNode, Tag: "!!bool"},
	'n': {Kind: yaml.ScalarNode, Tag: "!!null"},
}

// parseJSON reads a file that a program wrote. JSON is YAML, but the YAML parser would hold all of it
// back (see feed), and refuses the pair of \u escapes that stands for an emoji.
// On an error, the node is where the fault is.
func parseJSON(content []byte) (*yaml.Node, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(content), jsontext.AllowDuplicateNames(true)) // pairs names both places
	open := []*yaml.Node{{}}
	offset, line, column := 0, 1, 1
	for {
		next := len(content) - len(bytes.TrimLeft(content[decoder.InputOffset():], " \t\r\n,:"))
		for ; offset < next; offset++ {
			if content[offset] == '\n' {
				line, column = line+1, 1
			} else if utf8.RuneStart(content[offset]) {
				column++
			}
		}
		parent := open[len(open)-1]
		token, err := decoder.ReadToken()
		if len(open) == 1 && len(parent.Content) == 1 {
			if errors.Is(err, io.EOF) {
				return parent.Content[0], nil
			}
			err = errors.New("more follows the last }")
		} else if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			err = syntax.Err
		}
		if err != nil {
			return &yaml.Node{Line: line, Column: column}, err
		}
		n, begins := jsonNodes[token.Kind()]
		if !begins {
			open = open[:len(open)-1]
			continue
		}
		n.Line, n.Column = line, column
		parent.Content = append(parent.Content, &n)
		if n.Kind == yaml.ScalarNode {
			n.Value = token.String()
		} else {
			open = append(open, &n)
		}
	}
}
