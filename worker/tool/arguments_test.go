package tool

import (
	"context"
	"strings"
	"testing"

	"swarm/events"
)

type row struct {
	Index int      `json:"index"`
	IDs   []string `json:"ids,omitzero"`
}

type sample struct {
	Codes []string `json:"codes"`
	Name  string   `json:"name,omitzero"`
	Rate  *float64 `json:"rate,omitzero"`
	Whole bool     `json:"whole,omitzero"`
	Rows  []row    `json:"rows,omitzero"`
	Offset
}

func echo() *Tool {
	return New("echo", "", 0, func(_ context.Context, _ *Env, in sample) (any, error) { return string(events.Encode(in)), nil })
}

func TestUnambiguousSlipsAreMended(t *testing.T) {
	for given, want := range map[string]string{
		`{"codes":"AAPL"}`:                             `{"codes":["AAPL"]}`,
		`{"codes":"600519"}`:                           `{"codes":["600519"]}`,
		`{"codes":"000001"}`:                           `{"codes":["000001"]}`,
		`{"codes":[600519]}`:                           `{"codes":["600519"]}`,
		`{"codes":"[\"A\", \"B\"]"}`:                   `{"codes":["A","B"]}`,
		`{"codes":[],"name":"[1]"}`:                    `{"codes":[],"name":"[1]"}`,
		`{"codes":[],"offset":"20","rate":" 1.5"}`:     `{"codes":[],"rate":1.5,"offset":20}`,
		`{"codes":[],"offset":20.0,"whole":"True"}`:    `{"codes":[],"whole":true,"offset":20}`,
		`{"codes":[],"name":null,"offset":null}`:       `{"codes":[]}`,
		`{"codes":[],"rows":{"index":"2","ids":"e"}}`:  `{"codes":[],"rows":[{"index":2,"ids":["e"]}]}`,
		`{"codes":[],"rows":[{"index":1,"ids":null}]}`: `{"codes":[],"rows":[{"index":1}]}`,
	} {
		if got, err := echo().Call(t.Context(), nil, given); got != want {
			t.Errorf("%s: got %v, %v; want %s", given, got, err, want)
		}
	}
}

func TestBadArgumentsNameTheirCause(t *testing.T) {
	for given, want := range map[string]string{
		``:                              "codes",
		`null`:                          "codes",
		`{"codes":`:                     "not a JSON object",
		`[1]`:                           "not a JSON object",
		`{"codes":[],"code":"A"}`:       "the arguments are codes, name, rate, whole, rows, offset",
		`{"codes":[],"offset":"1,000"}`: "offset",
		`{"codes":[],"offset":1.5}`:     "offset",
		`{"codes":[],"offset":1e30}`:    "offset",
		`{"codes":[],"name":1.10}`:      "name",
		`{"codes":[],"whole":"no"}`:     "whole",
	} {
		_, err := echo().Call(t.Context(), nil, given)
		if err == nil || !strings.Contains(ErrorText(err), `"error_type":"bad_arguments"`) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", given, err, want)
		}
	}
}

func TestSchemasSuitEveryProvider(t *testing.T) {
	none := New("none", "", 0, func(context.Context, *Env, struct{}) (any, error) { return "", nil })
	if schema := string(none.Schema()); !strings.Contains(schema, `"properties":{}`) {
		t.Errorf("no properties in %s", schema)
	}
	schema := string(echo().Schema())
	if strings.Contains(schema, `"type":[`) || !strings.Contains(schema, `"required":["codes"]`) || !strings.Contains(schema, "paging.next_offset") {
		t.Error(schema)
	}
}

func FuzzArguments(f *testing.F) {
	f.Add(`{"codes":"[\"A\"]","rows":"{\"index\":\"2\"}","offset":"3"}`)
	t := echo()
	f.Fuzz(func(tt *testing.T, arguments string) {
		if _, err := t.Call(tt.Context(), nil, arguments); err != nil && !strings.Contains(ErrorText(err), `"error_type":"bad_arguments"`) {
			tt.Fatal(err)
		}
	})
}
