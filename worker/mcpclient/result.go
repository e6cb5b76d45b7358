package mcpclient

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"swarm/events"
	"swarm/worker/tool"
)

// outcome is a server's result as a tool's: a tool.List if it is a long list, and else its text.
func (s *server) outcome(result *mcp.CallToolResult) (any, error) {
	parts := textParts(result)
	if parts == nil && result.StructuredContent != nil {
		parts, result.StructuredContent = []string{string(events.Encode(result.StructuredContent))}, nil
	}
	text := s.secrets.FromAnswer(strings.Join(parts, "\n"))
	if text == "" {
		text = "[The tool returned nothing.]"
	}
	if result.IsError {
		return nil, errors.New(s.secrets.FromError(text))
	}
	structured := result.StructuredContent
	if isLong(text) {
		// The text comes first, since its numbers have all their digits and its fields their order.
		if list := s.longList(asJSON(parts)); list != nil {
			return list, nil
		}
	} else if structured != nil { // if that is long, the text only sums it up
		structured = tool.Fields{"text": text, "data": structured}
	}
	if list := s.longList(string(events.Encode(structured))); list != nil {
		return list, nil
	}
	return text, nil
}

func isLong(text string) bool { return utf8.RuneCountInString(text) > tool.Room }

func (s *server) longList(json string) *tool.List {
	if !isLong(json) {
		return nil
	}
	return tool.ListIn([]byte(s.secrets.FromAnswer(json)))
}

// asJSON makes a list of several parts, which is how Python's SDK sends one.
func asJSON(parts []string) string {
	if len(parts) == 1 {
		return parts[0]
	}
	records := make([]string, len(parts))
	for i, part := range parts {
		if value := jsontext.Value(part); value.Kind() != '{' && value.Kind() != '[' || !value.IsValid() {
			part = string(events.Encode(part))
		}
		records[i] = part
	}
	return "[" + strings.Join(records, ",") + "]"
}

func textParts(result *mcp.CallToolResult) (parts []string) {
	for _, content := range result.Content {
		switch c := content.(type) {
		case *mcp.TextContent:
			parts = append(parts, c.Text)
		case *mcp.ResourceLink:
			parts = append(parts, fmt.Sprintf("[link: %s %s]", c.Name, c.URI))
		default:
			if embedded, ok := c.(*mcp.EmbeddedResource); ok && embedded.Resource != nil && embedded.Resource.Text != "" {
				parts = append(parts, embedded.Resource.Text)
			} else {
				parts = append(parts, "[An image, sound or file was left out: only text can be shown.]")
			}
		}
	}
	return parts
}
