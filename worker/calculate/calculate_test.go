package calculate

import (
	"encoding/json/jsontext"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"swarm/events"
)

func TestResults(t *testing.T) {
	for expression, want := range map[string]string{
		"1 + 2 * 3": "7", "(1 + 2) * 3": "9", "10 - 4 - 3": "3", "7 / 2": "3.5", "1 / 3": "0.333333333333333",
		"0.1 + 0.2": "0.3", "187.44 - 187.4": "0.04", "010 + .5 + 1.": "11.5", "1.5e9 * 2": "3000000000",
		"-2^2": "-4", "2^3^2": "512", "2 ** -2": "0.25", "2^62": "4611686018427387904", "10^30": "1e+30", "0^0": "1",
		"6 × 2 ÷ 4 − 1": "2", "1\u00a0+\n1": "2", "round(1.0001^100000, 4)": "22015.456", "round((200 / 100)^(1 / 5) - 1, 4)": "0.1487",
		"round(2.675, 2)": "2.68", "round(-2.5)": "-3", "round(1250, -2)": "1300", "floor(-1.5)": "-2", "ceil(1.2)": "2",
		"abs(-3)": "3", "SQRT(16)": "4", "ln(exp(2))": "2", "log10(1000)": "3", "pow(2, 10)": "1024", "mod(-7, 3)": "2",
		"max(100,200)": "200", "min(3, 1, 2)": "1", "sum([1, 2, 3])": "6", "mean(1, 2)": "1.5",
		"median(9, 1, 5)": "5", "median(4, 1, 2, 9)": "3", "stdev(1, 3, 5)": "2",
	} {
		value, err := evaluate(expression)
		if err != nil || format(value) != want {
			t.Errorf("%s: got %v, %v; want %s", expression, value, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for expression, want := range map[string]string{
		"": "ends too early", "(1": "ends too early", "1 +": "ends too early", "1)": `unexpected ")"`, "1 000": `unexpected "000"`,
		"1/0": "by zero", "0^-1": "by zero", "mod(1, 0)": "by zero", "sqrt(-1)": "not a real", "ln(0)": "not a real", "(-8)^0.5": "not a real",
		"9^9^9": "out of range", "1e999999999": "out of range", "1e200 * 1e200": "out of range",
		"100 * 5% + 3": "percentage", "1,234.5 * 2": "separators", "max(1,000)": "separators", "sum(1,250, 980)": "separators",
		"$5": "units", "2.5M": "units", "price * 2": "no variables", "log(10)": "ln, log10", "0x10": "unexpected",
		"sqrt(1, 2)": "cannot take 2", "round(1, 0.5)": "whole number", strings.Repeat("(", 5000): "limit of 4000",
	} {
		if value, err := evaluate(expression); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30s: got %v, %v; want %q", expression, value, err, want)
		}
	}
}

func TestMoneyIsExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := rapid.Int64Range(0, 1e14).Draw(t, "a"), rapid.Int64Range(0, 1e14).Draw(t, "b")
		value, err := evaluate(fmt.Sprintf("(%d.%02d - %d.%02d) * 100", a/100, a%100, b/100, b%100))
		if err != nil || format(value) != fmt.Sprint(a-b) {
			t.Fatalf("got %v, %v", value, err)
		}
	})
}

func TestToolRepeatsTheExpression(t *testing.T) {
	value, err := Tool().Call(t.Context(), nil, `{"expression":"3 / 2"}`)
	if got := string(events.Encode(value)); err != nil || got != `{"expression":"3 / 2","result":1.5}` {
		t.Fatal(got, err)
	}
}

func FuzzEvaluate(f *testing.F) {
	for _, seed := range []string{"round(1.5e3 / -7, 2) ^ 0.5", "stdev([1, 2]) ** mod(9, 4)", "median(floor(.1), ceil(2.))"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, expression string) {
		if value, err := evaluate(expression); err == nil && !jsontext.Value(format(value)).IsValid() {
			t.Fatalf("%s is no JSON number", format(value))
		}
	})
}
