// Package calculate is the tool that does arithmetic for a model. Sums,
// products, quotients and whole powers of decimals are exact.
package calculate

import (
	"context"
	"encoding/json/jsontext"
	"math/big"
	"strconv"

	"swarm/worker/tool"
)

const description = "Work out an arithmetic expression. Use it for every figure that you derive. It takes plain numbers (no separators, units or %), " +
	"+ - * / ^, brackets, and the functions " + functionNames + "."

// Tool is calculate. It is no tool.Source: its result is only as good as its operands.
func Tool() *tool.Tool { return tool.New("calculate", description, 0, run) }

type input struct {
	Expression string `json:"expression" jsonschema:"Such as (187.44 / 150.2 - 1) * 100"`
}

func run(_ context.Context, _ *tool.Env, in input) (any, error) {
	value, err := evaluate(in.Expression)
	if err != nil {
		return nil, &tool.Error{Type: "bad_arguments", Err: err}
	}
	return tool.Fields{"expression": in.Expression, "result": jsontext.Value(format(value))}, nil
}

// format gives whole numbers of up to 64 bits in full, and others to 15 significant digits.
func format(value *big.Rat) string {
	if value.IsInt() && value.Num().IsInt64() {
		return value.Num().String()
	}
	return strconv.FormatFloat(toFloat(value), 'g', 15, 64)
}
