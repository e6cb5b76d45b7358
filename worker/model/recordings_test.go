package model

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"swarm/events"
)

type recording struct {
	Protocol  string `json:"protocol"`
	Text      string `json:"text"`
	Reasoning string `json:"reasoning"`
	Signed    bool   `json:"has_signature"`
	Calls     []struct {
		ID   string `json:"id"`
		Name string `json:"name"`
		Args any    `json:"args"`
	} `json:"tool_calls"`
	Error *struct {
		Message string `json:"message"`
	} `json:"error"`
	Usage events.Usage `json:"usage"`
	Raw   struct {
		Cost *float64 `json:"cost"`
	} `json:"usage_raw"`
}

func TestRecordings(t *testing.T) {
	dir := filepath.Join("..", "..", "..", "shared", "providers", "streams")
	index, err := os.ReadFile(filepath.Join(dir, "expected.json"))
	if err != nil {
		t.Skip("no recordings beside the repository")
	}
	var expected map[string]recording
	if err := events.Decode(index, &expected); err != nil {
		t.Fatal(err)
	}
	for name, want := range expected {
		ref := map[string]string{"openai-chat": "other/m", "openai-responses": "openai/m", "anthropic-messages": "anthropic/m"}[want.Protocol]
		if ref == "" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			stream, err := os.ReadFile(filepath.Join(dir, name))
			if err != nil {
				t.Fatal(err)
			}
			s := play(t, string(stream))
			m := s.model(t, ref)
			turn, fault := ask(t, m, question())
			want.Usage.USD = want.Raw.Cost
			if turn.Text != want.Text || turn.Reasoning != want.Reasoning || !reflect.DeepEqual(turn.Usage, want.Usage) || len(turn.Calls) != len(want.Calls) {
				t.Fatalf("got %s\nwant %s", events.Encode(turn), events.Encode(want))
			}
			for i, call := range turn.Calls {
				var args any
				if w := want.Calls[i]; events.Decode([]byte(call.Arguments), &args) != nil || call.ID != w.ID || call.Name != w.Name || !reflect.DeepEqual(args, w.Args) {
					t.Errorf("call %d is %v, want %v", i, call, w)
				}
			}
			if want.Error != nil {
				if fault == nil || !strings.Contains(fault.Text, want.Error.Message) || turn.Finish != "" {
					t.Fatalf("fault %v, finish %q", fault, turn.Finish)
				}
				return
			}
			if fault != nil || turn.Finish != Stop {
				t.Fatalf("fault %v, finish %q", fault, turn.Finish)
			}

			answer(t, m, follow(t, question(), ref, turn))
			holds(t, s.last(), strings.Trim(string(events.Encode(want.Reasoning)), `"`))
			signatures := regexp.MustCompile(`"(?:signature|encrypted_content)":"([^"]+)"`).FindAllSubmatch(stream, -1)
			if want.Signed != (signatures != nil) {
				t.Fatal("the signature was not found in the recording")
			}
			if want.Signed {
				signature := string(signatures[len(signatures)-1][1])
				holds(t, s.last(), signature)
				answer(t, m, follow(t, question(), "another/model", turn))
				holds(t, s.last(), "!"+signature, "!"+want.Reasoning[:20])
			}
		})
	}
}
