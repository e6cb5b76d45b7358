package mcpclient

import (
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"swarm/events"
	"swarm/worker/tool"
)

// outcome is a server's result as a tool's: a tool.List if it is a long list, and else its text.
func (s *server) outcome(result *mcp.CallToolResult) (any, error) {
	parts, structured := textParts(result), result.StructuredContent
	if parts == nil && structured != nil {
		parts, structured = []string{string(events.Encode(structured))}, nil
	}
	length := len(parts) - 1
	for i, part := range parts {
		parts[i] = s.secrets.FromAnswer(part)
		length += utf8.RuneCountInString(parts[i])
	}
	if result.IsError {
		return nil, errors.New(s.secrets.FromError(asText(parts)))
	}
	if length > tool.Room {
		// The text comes first, since its numbers have all their digits and its fields their order.
		if list := tool.ListIn(asJSON(parts)); list != nil {
			return list, nil
		}
	}
	data := s.secrets.FromAnswer(string(events.Encode(structured)))
	// Most servers send the same thing both ways. Escapes can double a text, and Python's SDK wraps it.
	sumsUp := structured != nil && len(data) > 2*len(asText(parts))+len(`{"result":""}`)
	if sumsUp {
		data = fmt.Sprintf(`{"text":%s,"data":%s}`, events.Encode(asText(parts)), data)
	}
	if (sumsUp || length > tool.Room) && utf8.RuneCountInString(data) > tool.Room {
		if list := tool.ListIn([]byte(data)); list != nil {
			return list, nil
		}
	}
	if sumsUp {
		return data, nil
	}
	return asText(parts), nil
}

func asText(parts []string) string {
	return cmp.Or(strings.Join(parts, "\n"), "[The tool returned nothing.]")
}

// asJSON makes a list of several parts, which is how Python's SDK sends one.
func asJSON(parts []string) []byte {
	if len(parts) == 1 {
		return []byte(parts[0])
	}
	records := make([]jsontext.Value, len(parts))
	for i, part := range parts {
		record := jsontext.Value(part)
		if record.Kind() != '{' && record.Kind() != '[' || !record.IsValid() {
			record = events.Encode(part)
		}
		records[i] = record
	}
	return events.Encode(records)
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
