package calculate

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// maxLength also bounds how deeply an expression can nest.
const maxLength = 4000

var (
	tokenPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[a-zA-Z]\w*|\*\*|[^\s\pZ]`)
	})
	groupedPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|[^\d.])\d{1,3},(\d{3})(?:\D|$)`) })
)

func evaluate(expression string) (*big.Rat, error) {
	if utf8.RuneCountInString(expression) > maxLength {
		return nil, fmt.Errorf("the expression is longer than the limit of %d characters", maxLength)
	}
	// max(100,200) is two numbers, but max(1,000) and sum(1,250, 980) hold a separator.
	for _, match := range groupedPattern().FindAllStringSubmatch(expression, -1) {
		if match[1][0] == '0' || strings.Contains(expression, ", ") {
			return nil, errors.New("write numbers without thousands separators, and put a space after each comma between arguments")
		}
	}
	expression = strings.NewReplacer("×", "*", "÷", "/", "−", "-").Replace(expression)
	p := parser{tokenPattern().FindAllString(expression, -1)}
	value, err := p.sum()
	if err == nil && len(p.tokens) > 0 {
		err = p.unexpected()
	}
	return value, err
}

// parser evaluates as it reads.
type parser struct{ tokens []string }

// take consumes the next token if it is one of those wanted.
func (p *parser) take(wanted ...string) string {
	for _, token := range wanted {
		if len(p.tokens) > 0 && p.tokens[0] == token {
			p.tokens = p.tokens[1:]
			return token
		}
	}
	return ""
}

func (p *parser) unexpected() error {
	switch {
	case len(p.tokens) == 0:
		return errors.New("the expression ends too early")
	case p.tokens[0] == "%":
		return errors.New("% could be a percentage or a remainder: write 5% as 5 / 100, and a remainder as mod(a, b)")
	}
	return fmt.Errorf("unexpected %.40q: write plain numbers without separators or units, with an operator between them", p.tokens[0])
}

func (p *parser) sum() (*big.Rat, error)     { return p.chain(p.product, "+", "-") }
func (p *parser) product() (*big.Rat, error) { return p.chain(p.signed, "*", "/") }

func (p *parser) chain(operand func() (*big.Rat, error), operators ...string) (*big.Rat, error) {
	left, err := operand()
	for err == nil {
		operator := p.take(operators...)
		if operator == "" {
			break
		}
		var right *big.Rat
		if right, err = operand(); err == nil {
			left, err = apply(operator, left, right)
		}
	}
	return left, err
}

// signed reads -2^2 as -(2^2), and 2^3^2 as 2^(3^2).
func (p *parser) signed() (*big.Rat, error) {
	if sign := p.take("+", "-"); sign != "" {
		value, err := p.signed()
		if err != nil {
			return nil, err
		}
		return apply(sign, new(big.Rat), value)
	}
	base, err := p.operand()
	if err != nil || p.take("^", "**") == "" {
		return base, err
	}
	exponent, err := p.signed()
	if err != nil {
		return nil, err
	}
	return power(base, exponent)
}

func (p *parser) operand() (*big.Rat, error) {
	if p.take("(") != "" {
		value, err := p.sum()
		if err == nil && p.take(")") == "" {
			err = p.unexpected()
		}
		return value, err
	}
	if len(p.tokens) == 0 {
		return nil, p.unexpected()
	}
	token := p.tokens[0]
	switch first := rune(token[0]); {
	case first < utf8.RuneSelf && unicode.IsLetter(first):
		return p.call(p.take(token))
	case unicode.IsDigit(first) || first == '.' && len(token) > 1:
		return number(p.take(token))
	}
	return nil, p.unexpected()
}

func number(token string) (*big.Rat, error) {
	// A large exponent would take long to expand.
	if _, exponent, found := strings.Cut(strings.ToLower(token), "e"); found {
		if n, err := strconv.Atoi(exponent); err != nil || n < -300 || n > 300 {
			return nil, errRange
		}
	}
	value, ok := new(big.Rat).SetString(token)
	if !ok {
		return nil, fmt.Errorf("%.40q is no number", token)
	}
	return bounded(value)
}

func (p *parser) call(name string) (*big.Rat, error) {
	f, ok := functionNamed(strings.ToLower(name))
	if !ok || p.take("(") == "" {
		return nil, fmt.Errorf("%.40q is no number or function call: there are no variables or units, and the functions are %s", name, functionNames)
	}
	listed := p.take("[") != "" // sum([1, 2]), as in Python
	var arguments []*big.Rat
	for more := true; more; more = p.take(",") != "" {
		value, err := p.sum()
		if err != nil {
			return nil, err
		}
		arguments = append(arguments, value)
	}
	if listed && p.take("]") == "" || p.take(")") == "" {
		return nil, p.unexpected()
	}
	if n := len(arguments); n < f.least || n > f.most {
		return nil, fmt.Errorf("%s cannot take %d argument(s)", name, n)
	}
	return f.run(arguments)
}
