package plan

import "strings"

// node is a JSON or YAML value with its line. A missing value is nil, and
// every method takes that as empty.
type node struct {
	line   int
	scalar string
	isList bool
	// In an object, keys[i] is the key of values[i]. A list has only values.
	keys   []string
	values []*node
}

// get finds a key, whatever its case and whether it is snake or camel case.
func (n *node) get(key string) *node {
	if n == nil {
		return nil
	}
	for i, k := range n.keys {
		if strings.EqualFold(strings.ReplaceAll(k, "_", ""), key) {
			return n.values[i]
		}
	}
	return nil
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
