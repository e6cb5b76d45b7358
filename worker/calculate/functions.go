package calculate

import (
	"errors"
	"math"
	"math/big"
	"slices"
)

// maxBits is the size past which a fraction is rounded to a float64, so that no step takes long.
const maxBits = 4096

var (
	errRange     = errors.New("a number is out of range (1e-300 to 1e300)")
	errUndefined = errors.New("the result is not a real number")
	errZero      = errors.New("division by zero")
)

func toFloat(x *big.Rat) float64 {
	f, _ := x.Float64()
	return f
}

func fromFloat(f float64) (*big.Rat, error) {
	if math.IsNaN(f) {
		return nil, errUndefined
	}
	if size := math.Abs(f); size > 1e300 || size != 0 && size < 1e-300 {
		return nil, errRange
	}
	return new(big.Rat).SetFloat64(f), nil
}

func bounded(x *big.Rat) (*big.Rat, error) {
	rounded, err := fromFloat(toFloat(x))
	if err != nil || bitsOf(x) > maxBits {
		return rounded, err
	}
	return x, nil
}

func bitsOf(x *big.Rat) int { return x.Num().BitLen() + x.Denom().BitLen() }

func apply(operator string, x, y *big.Rat) (*big.Rat, error) {
	result := new(big.Rat)
	switch operator {
	case "+":
		result.Add(x, y)
	case "-":
		result.Sub(x, y)
	case "*":
		result.Mul(x, y)
	default:
		if y.Sign() == 0 {
			return nil, errZero
		}
		result.Quo(x, y)
	}
	return bounded(result)
}

func power(base, exponent *big.Rat) (*big.Rat, error) {
	if !exponent.IsInt() || math.Abs(toFloat(exponent))*float64(bitsOf(base)) > maxBits {
		return fromFloat(math.Pow(toFloat(base), toFloat(exponent)))
	}
	n := new(big.Int).Abs(exponent.Num())
	result := new(big.Rat).SetFrac(new(big.Int).Exp(base.Num(), n, nil), new(big.Int).Exp(base.Denom(), n, nil))
	if exponent.Sign() < 0 {
		return apply("/", big.NewRat(1, 1), result)
	}
	return bounded(result)
}

const functionNames = "abs, sqrt, exp, ln, log10, pow, mod, floor, ceil, round(x, digits), min, max, sum, mean, median, stdev (of a sample)"

type function struct {
	least, most int // arguments
	run         func([]*big.Rat) (*big.Rat, error)
}

func functionNamed(name string) (function, bool) {
	const many = math.MaxInt
	f, ok := map[string]function{
		"sqrt": inexact(math.Sqrt), "exp": inexact(math.Exp), "ln": logarithm(math.Log), "log10": logarithm(math.Log10),
		"abs":   {1, 1, func(x []*big.Rat) (*big.Rat, error) { return new(big.Rat).Abs(x[0]), nil }},
		"floor": {1, 1, func(x []*big.Rat) (*big.Rat, error) { return floor(x[0]), nil }},
		"ceil":  {1, 1, func(x []*big.Rat) (*big.Rat, error) { return new(big.Rat).Neg(floor(new(big.Rat).Neg(x[0]))), nil }},
		"pow":   {2, 2, func(x []*big.Rat) (*big.Rat, error) { return power(x[0], x[1]) }},
		"min":   {1, many, func(x []*big.Rat) (*big.Rat, error) { return slices.MinFunc(x, (*big.Rat).Cmp), nil }},
		"max":   {1, many, func(x []*big.Rat) (*big.Rat, error) { return slices.MaxFunc(x, (*big.Rat).Cmp), nil }},
		"mod":   {2, 2, mod}, "round": {1, 2, round},
		"sum": {1, many, sum}, "mean": {1, many, mean}, "median": {1, many, median}, "stdev": {2, many, stdev},
	}[name]
	return f, ok
}

func inexact(f func(float64) float64) function {
	return function{1, 1, func(x []*big.Rat) (*big.Rat, error) { return fromFloat(f(toFloat(x[0]))) }}
}

func logarithm(f func(float64) float64) function {
	return inexact(func(x float64) float64 {
		if x == 0 {
			return math.NaN()
		}
		return f(x)
	})
}

func floor(x *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Div(x.Num(), x.Denom())) }

func mod(x []*big.Rat) (*big.Rat, error) {
	quotient, err := apply("/", x[0], x[1])
	if err != nil {
		return nil, err
	}
	return apply("-", x[0], new(big.Rat).Mul(floor(quotient), x[1]))
}

// round takes halves away from zero, as spreadsheets do.
func round(x []*big.Rat) (*big.Rat, error) {
	digits := append(x, new(big.Rat))[1]
	if !digits.IsInt() || math.Abs(toFloat(digits)) > 30 {
		return nil, errors.New("the digits of round must be a whole number from -30 to 30")
	}
	scale, err := power(big.NewRat(10, 1), digits)
	if err != nil {
		return nil, err
	}
	whole, _ := new(big.Rat).SetString(new(big.Rat).Mul(x[0], scale).FloatString(0))
	return apply("/", whole, scale)
}

func sum(x []*big.Rat) (total *big.Rat, err error) {
	total = new(big.Rat)
	for i := 0; i < len(x) && err == nil; i++ {
		total, err = apply("+", total, x[i])
	}
	return total, err
}

func mean(x []*big.Rat) (*big.Rat, error) {
	total, err := sum(x)
	if err != nil {
		return nil, err
	}
	return apply("/", total, big.NewRat(int64(len(x)), 1))
}

func median(x []*big.Rat) (*big.Rat, error) {
	slices.SortFunc(x, (*big.Rat).Cmp)
	return mean(x[(len(x)-1)/2 : len(x)/2+1])
}

func stdev(x []*big.Rat) (*big.Rat, error) {
	centre, err := mean(x)
	if err != nil {
		return nil, err
	}
	var squares float64
	for _, value := range x {
		gap := toFloat(new(big.Rat).Sub(value, centre))
		squares += gap * gap
	}
	return fromFloat(math.Sqrt(squares / float64(len(x)-1)))
}
