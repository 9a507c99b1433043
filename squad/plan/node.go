package plan

import (
	"slices"
	"strings"
)

// node is a JSON or YAML value with its line. A missing value is nil, and
// every method takes that as empty.
type node struct {
	line   int
	scalar string
	isList bool
	// isString is set for a JSON value in quotes.
	isString bool
	// In an object, keys[i] is the key of values[i]. A list has only values.
	keys   []string
	values []*node
}

// get finds the first of the keys that the node has.
func (n *node) get(keys ...string) *node {
	if n == nil {
		return nil
	}
	for _, key := range keys {
		if i := slices.IndexFunc(n.keys, func(k string) bool { return sameName(k, key) }); i >= 0 {
			return n.values[i]
		}
	}
	return nil
}

var nameSeparators = strings.NewReplacer("_", "", "-", "", " ", "")

// sameName compares two names, whatever their case and whatever parts their words.
func sameName(a, b string) bool {
	return strings.EqualFold(nameSeparators.Replace(a), nameSeparators.Replace(b))
}

func isOneOf(name string, names []string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return sameName(name, other) })
}

// addKey refuses a key that repeats, since one of its values would be lost.
func (n *node) addKey(key *node, seen map[string]bool) error {
	if seen[key.scalar] {
		return errorAt(key.line, "keep one", "%q is set twice", clip(key.scalar))
	}
	seen[key.scalar] = true
	n.keys = append(n.keys, key.scalar)
	return nil
}

func (n *node) text() string {
	if n == nil {
		return ""
	}
	return strings.TrimSpace(strings.ReplaceAll(n.scalar, "\r\n", "\n"))
}

// list returns a list's values. A single value counts as a list of one.
func (n *node) list() []*node {
	switch {
	case n != nil && n.isList:
		return n.values
	case n.text() != "":
		return []*node{n}
	}
	return nil
}

// prose writes a value out for an agent to read.
func (n *node) prose() string {
	if n == nil || len(n.values) == 0 {
		return n.text()
	}
	var b strings.Builder
	for i, v := range n.values {
		s := v.prose()
		switch {
		case s == "":
			continue
		case n.isList:
			s = "- " + strings.ReplaceAll(s, "\n", "\n  ")
		case len(v.values) > 0:
			s = n.keys[i] + ":\n  " + strings.ReplaceAll(s, "\n", "\n  ")
		default:
			s = n.keys[i] + ": " + s
		}
		b.WriteString(s + "\n")
	}
	return strings.TrimSpace(b.String())
}
