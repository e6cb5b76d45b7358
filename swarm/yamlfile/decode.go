package yamlfile

import (
	"encoding"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"
)

// Defaulter is a struct whose fields do not start at zero.
type Defaulter interface{ SetDefaults() }

// Shorthand is a struct that may also be written as a single text.
type Shorthand interface{ SetText(string) }

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

// resolve follows an alias, and charges its size so that a few lines cannot expand without bound.
func (d *Doc) resolve(n *yaml.Node) *yaml.Node {
	if n.Kind != yaml.AliasNode {
		return n
	}
	if d.charge(n.Alias, 0); d.aliased > maxAliased {
		d.at(n, "aliases expand to more than the limit of %d values", maxAliased)
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	}
	return n.Alias
}

func (d *Doc) charge(n *yaml.Node, depth int) {
	const bytesPerValue = 256 // long text counts as many values
	d.aliased += 1 + len(n.Value)/bytesPerValue
	if depth > maxDepth {
		d.aliased = maxAliased + 1
	}
	if n.Alias != nil && d.aliased <= maxAliased {
		d.charge(n.Alias, depth+1)
	}
	for i := 0; i < len(n.Content) && d.aliased <= maxAliased; i++ {
		d.charge(n.Content[i], depth+1)
	}
}

func (d *Doc) decode(n *yaml.Node, v reflect.Value, what string, depth int) {
	if n = d.resolve(n); d.Full() || d.loose > maxLoose || isNull(n) && v.Kind() != reflect.Struct {
		return
	}
	if depth > maxDepth {
		d.at(n, "nested deeper than the limit of %d levels", maxDepth)
		return
	}
	if n.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(n.Tag, "!!") {
		d.at(n, "%s: YAML would drop %s as a tag, and swarm has none; text that starts with ! needs quotes", what, n.Tag)
		return
	}
	if text, ok := v.Addr().Interface().(encoding.TextUnmarshaler); ok {
		if err := text.UnmarshalText([]byte(n.Value)); err != nil {
			d.at(n, "%s: %v", what, err)
		}
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.decode(n, v.Elem(), what, depth)
	case reflect.Struct:
		d.decodeStruct(n, v, what, depth)
	case reflect.Slice:
		items := n.Content
		if n.Kind != yaml.SequenceNode {
			if key, ok := keyedByName(n, v.Type().Elem()); ok {
				d.at(n, `%s must be a list, in which each item starts like "- %s: %.40s"`, what, key, n.Content[0].Value)
				return
			}
			items = []*yaml.Node{n} // one item may stand for a list of one
		}
		v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
		for i, item := range items {
			d.decode(item, v.Index(i), "an item of "+what, depth+1)
		}
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for _, p := range d.pairs(n, what) {
			if d.loose > maxLoose {
				break
			}
			item := reflect.New(v.Type().Elem()).Elem()
			d.decode(p.value, item, p.key.Value, depth+1)
			v.SetMapIndex(reflect.ValueOf(p.key.Value), item)
		}
	case reflect.Interface:
		d.decodeAny(n, v, what, depth)
	default:
		d.decodeScalar(n, v, what)
	}
}

// keyedByName recognises a list that is written as a map from names to items, and gives the key that a name belongs under.
func keyedByName(n *yaml.Node, item reflect.Type) (key string, ok bool) {
	if n.Kind != yaml.MappingNode || len(n.Content) == 0 || item.Kind() != reflect.Struct {
		return "", false
	}
	names := fieldsOf(item).names
	for p := range slices.Chunk(n.Content, 2) {
		if slices.Contains(names, p[0].Value) || p[0].ShortTag() == "!!merge" {
			return "", false
		}
	}
	if len(names) == 0 || names[0] != "id" && names[0] != "name" {
		return "", false
	}
	return names[0], true
}

// decodeAny gives the types that JSON has.
func (d *Doc) decodeAny(n *yaml.Node, v reflect.Value, what string, depth int) {
	kind := reflect.TypeFor[string]()
	switch tag := n.ShortTag(); {
	case n.Kind == yaml.MappingNode:
		kind = reflect.TypeFor[map[string]any]()
	case n.Kind == yaml.SequenceNode:
		kind = reflect.TypeFor[[]any]()
	case tag == "!!int" || tag == "!!float":
		kind = reflect.TypeFor[float64]()
	case tag == "!!bool":
		kind = reflect.TypeFor[bool]()
	}
	d.loose++
	value := reflect.New(kind).Elem()
	d.decode(n, value, what, depth)
	v.Set(value)
}

var truth = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

func (d *Doc) decodeScalar(n *yaml.Node, v reflect.Value, what string) {
	if n.Kind != yaml.ScalarNode {
		hint := ""
		if n.Style&yaml.FlowStyle != 0 && v.Kind() == reflect.String {
			hint = "; text that starts with { or [ needs quotes"
		}
		d.at(n, "%s must be a single value, not a list or a map%s", what, hint)
		return
	}
	if v.Kind() == reflect.String {
		if cutByComment(n) {
			d.at(n, "%s would end before %.20q, which YAML takes for a comment; quote the text, or put a space after the # of a comment", what, n.LineComment)
		}
		v.SetString(n.Value) // as typed: 000001 and 2024-06-28 stay what they are
		return
	}
	if v.Kind() == reflect.Bool {
		value, ok := truth[strings.ToLower(n.Value)]
		if !ok {
			d.at(n, "%s must be true or false, not %q", what, n.Value)
		}
		v.SetBool(value)
		return
	}
	number, err := strconv.ParseFloat(strings.ReplaceAll(strings.TrimSpace(n.Value), "_", ""), 64)
	switch {
	case err != nil || math.IsNaN(number) || math.Abs(number) > 1<<53:
		d.at(n, "%s must be a plain number, not %q", what, n.Value)
	case v.CanFloat():
		v.SetFloat(number)
	case number != math.Trunc(number):
		d.at(n, "%s must be a whole number, not %s", what, n.Value)
	default:
		v.SetInt(int64(number))
	}
}

// cutByComment recognises unquoted prose such as: Rank the #1 stock.
func cutByComment(n *yaml.Node) bool {
	rest := strings.TrimLeft(n.LineComment, "#")
	return n.Style == 0 && strings.Contains(n.Value, " ") && rest != "" && rest[0] != ' ' && rest[0] != '\t'
}

type pair struct{ key, value *yaml.Node }

// pairs lists a map's entries, those of its << merges included.
func (d *Doc) pairs(n *yaml.Node, what string) []pair {
	if isNull(n) {
		return nil
	}
	if n.Kind != yaml.MappingNode {
		d.at(n, "%s must be a map of keys and values", what)
		return nil
	}
	var own, merged []pair
	seen := make(map[string]int, len(n.Content)/2)
	for p := range slices.Chunk(n.Content, 2) {
		key, value := d.resolve(p[0]), p[1]
		switch {
		case key.Kind != yaml.ScalarNode:
			d.at(key, "a key must be plain text; text that starts with { needs quotes")
		case key.ShortTag() == "!!merge":
			sources := []*yaml.Node{value}
			if value.Kind == yaml.SequenceNode {
				sources = value.Content
			}
			for _, source := range sources {
				merged = append(merged, d.pairs(d.resolve(source), what)...)
			}
		case seen[key.Value] != 0:
			d.at(key, "%q is given twice; the first is on line %d", key.Value, seen[key.Value])
		default:
			seen[key.Value] = key.Line
			own = append(own, pair{key, value})
		}
	}
	for _, p := range merged {
		if seen[p.key.Value] == 0 {
			seen[p.key.Value] = p.key.Line
			own = append(own, p)
		}
	}
	return own
}

func (d *Doc) decodeStruct(n *yaml.Node, v reflect.Value, what string, depth int) {
	if defaulter, ok := v.Addr().Interface().(Defaulter); ok {
		defaulter.SetDefaults()
	}
	if short, ok := v.Addr().Interface().(Shorthand); ok && n.Kind == yaml.ScalarNode && !isNull(n) {
		short.SetText(n.Value)
		return
	}
	fields := fieldsOf(v.Type())
	if n.Kind != yaml.MappingNode && !isNull(n) {
		d.at(n, "%s must be a map of keys and values; its keys are %s", what, strings.Join(fields.names, ", "))
		return
	}
	before := len(d.problems)
	for _, p := range d.pairs(n, what) {
		if i := slices.Index(fields.names, p.key.Value); i >= 0 {
			d.decode(p.value, v.Field(fields.index[i]), p.key.Value, depth+1)
			if d.loose > maxLoose {
				d.at(p.key, "%s has more than the limit of %d values", p.key.Value, maxLoose)
			}
			d.loose = 0
		} else if n.Style&yaml.FlowStyle != 0 && p.value.Value == "" && isNull(p.value) {
			d.at(p.key, "unknown key %q; inside { }, text that contains a comma needs quotes", p.key.Value)
		} else {
			d.at(p.key, "unknown key %q%s", p.key.Value, Closest(p.key.Value, fields.names))
		}
	}
	if len(d.problems) > before {
		return // what is missing is probably what was misspelt
	}
	for _, i := range fields.required {
		if v.Field(fields.index[i]).IsZero() {
			d.at(n, "%s needs %q", what, fields.names[i])
		}
	}
}

type fields struct {
	names    []string
	index    []int
	required []int
}

var knownFields sync.Map

func fieldsOf(t reflect.Type) *fields {
	if f, ok := knownFields.Load(t); ok {
		return f.(*fields)
	}
	f := &fields{}
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		if options == "" {
			f.required = append(f.required, len(f.names))
		}
		f.names, f.index = append(f.names, name), append(f.index, field.Index[0])
	}
	knownFields.Store(t, f)
	return f
}
