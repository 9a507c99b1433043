package plan

import (
	"cmp"
	"encoding/json"
	"errors"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	yamlTasks = regexp.MustCompile(`(?m)\A(?:[ \t]*(?:#.*)?\n|---[ \t]*\n|[\w-]+:.*\n|[ \t]+.*\n)*tasks:[ \t]*(?:#.*)?\n(?:[ \t]*(?:#.*)?\n)*[ \t]*-\s+\{?[\w"]+:`)
	jsonStart = regexp.MustCompile(`\A\s*\{\s*["}]`)
	// wholeFence matches a file that was saved from a chat with its fence.
	wholeFence = regexp.MustCompile("(?s)\\A(\\s*)```(?:json|ya?ml)?[ \\t]*(\\n.*\\n)```\\s*\\z")
	keyGap     = regexp.MustCompile(`(?m)^[ \t\x{a0}-]*\w+:\x{a0}`)
	indent     = regexp.MustCompile(`(?m)^[ \t]+`)
	yamlLine   = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
)

// isData reports whether a plan is JSON or YAML rather than Markdown.
func (r *reading) isData(src string) bool {
	if r.format != "" {
		return slices.Contains([]Format{FormatRalphyYAML, FormatPRDJSON, FormatTaskMaster}, r.format)
	}
	switch strings.ToLower(path.Ext(r.name)) {
	case ".json", ".yaml", ".yml":
		return true
	case ".md", ".markdown":
		return false
	}
	return jsonStart.MatchString(src) || yamlTasks.MatchString(src)
}

// node is a JSON or YAML value with its line. A missing value is nil, and
// every method takes that as empty.
type node struct {
	line   int
	scalar string
	isList bool
	// keys is parallel to values in an object.
	keys   []string
	values []*node
}

// get finds a key, whatever its case and whether it is snake or camel case.
func (n *node) get(key string) *node {
	if n != nil {
		for i, k := range n.keys {
			if strings.EqualFold(strings.ReplaceAll(k, "_", ""), key) {
				return n.values[i]
			}
		}
	}
	return nil
}

// addKey refuses a key that repeats, since one of its values would be lost.
func (n *node) addKey(key *node, seen map[string]bool) error {
	if seen[key.scalar] {
		return fault(key.line, "keep one", "%q is set twice", clip(key.scalar))
	}
	seen[key.scalar], n.keys = true, append(n.keys, key.scalar)
	return nil
}

func (n *node) text() string {
	if n == nil {
		return ""
	}
	return strings.TrimSpace(strings.ReplaceAll(n.scalar, "\r\n", "\n"))
}

// list takes a single value as a list of one.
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

// maxValues bounds the values of a file, which YAML aliases can multiply.
const maxValues = 1_000_000

// decoder builds nodes within the limits.
type decoder struct{ values, bytes int }

func (d *decoder) count(line, depth, size int) error {
	d.values, d.bytes = d.values+1, d.bytes+size
	switch {
	case depth > maxDepth:
		return fault(line, "flatten them", "values are nested more than %d deep", maxDepth)
	case d.values > maxValues || d.bytes > 4*MaxSize:
		return fault(line, "split it into several plans", "the plan expands to more than %d values or %d MB", maxValues, 4*MaxSize>>20)
	}
	return nil
}

// decodeData reads JSON or YAML. If the text is not valid, it tries again
// without the no-break spaces and tabs that editors leave in an indent.
func decodeData(name, src string) (*node, error) {
	if m := wholeFence.FindStringSubmatch(src); m != nil {
		src = m[1] + m[2]
	}
	decode, tabs := decodeYAML, []string{"  ", "    "}
	if ext := strings.ToLower(path.Ext(name)); ext == ".json" || ext != ".yaml" && ext != ".yml" && strings.HasPrefix(strings.TrimSpace(src), "{") {
		decode, tabs = decodeJSON, []string{"\t"}
	} else {
		// YAML would take "title:" and a no-break space as the start of plain text.
		src = keyGap.ReplaceAllStringFunc(src, func(s string) string { return strings.ReplaceAll(s, "\u00a0", " ") })
	}
	root, err := decode(src)
	if err == nil {
		return root, nil
	}
	for _, tab := range tabs {
		mended := indent.ReplaceAllStringFunc(strings.ReplaceAll(src, "\u00a0", " "), func(s string) string { return strings.ReplaceAll(s, "\t", tab) })
		if mended == src {
			break
		}
		if root, err := decode(mended); err == nil {
			return root, nil
		}
	}
	return nil, err
}

func decodeYAML(src string) (*node, error) {
	var doc yaml.Node
	if err := yaml.Unmarshal([]byte(src), &doc); err != nil {
		line, cause := 0, err.Error()
		if m := yamlLine.FindStringSubmatch(cause); m != nil {
			line, _ = strconv.Atoi(m[1])
			cause = cause[len(m[0]):]
		}
		return nil, fault(line, "indent with spaces, and put text that holds a colon in quotes", "not valid YAML: %s", cause)
	}
	if len(doc.Content) == 0 {
		return &node{}, nil
	}
	return new(decoder).fromYAML(doc.Content[0], 0)
}

func (d *decoder) fromYAML(y *yaml.Node, depth int) (*node, error) {
	if err := d.count(y.Line, depth, len(y.Value)); err != nil {
		return nil, err
	}
	if y.Kind == yaml.AliasNode {
		return d.fromYAML(y.Alias, depth+1)
	}
	n := &node{line: y.Line, isList: y.Kind == yaml.SequenceNode}
	if y.ShortTag() != "!!null" {
		n.scalar = y.Value
	}
	seen := map[string]bool{}
	for i, c := range y.Content {
		v, err := d.fromYAML(c, depth+1)
		switch {
		case err != nil:
			return nil, err
		case y.Kind == yaml.MappingNode && i%2 == 0:
			if err := n.addKey(v, seen); err != nil {
				return nil, err
			}
		default:
			n.values = append(n.values, v)
		}
	}
	if base := n.get("<<"); base != nil && !base.isList {
		i := slices.Index(n.values, base)
		n.keys, n.values = append(slices.Delete(n.keys, i, i+1), base.keys...), append(slices.Delete(n.values, i, i+1), base.values...)
	}
	return n, nil
}

func decodeJSON(src string) (*node, error) {
	if err := json.Unmarshal([]byte(src), new(json.RawMessage)); err != nil {
		line := 0
		if se, ok := errors.AsType[*json.SyntaxError](err); ok {
			line = 1 + strings.Count(src[:max(0, min(int(se.Offset), len(src))-1)], "\n")
		}
		return nil, fault(line, "look for a missing or extra comma, quote or bracket; JSON has no comments", "not valid JSON: %v", err)
	}
	dec := json.NewDecoder(strings.NewReader(src))
	dec.UseNumber()
	var limits decoder
	line, seen := 1, 0
	var value func(depth int) (*node, error)
	value = func(depth int) (*node, error) {
		token, err := dec.Token()
		if err != nil {
			return nil, fault(line, "", "not valid JSON: %v", err)
		}
		line += strings.Count(src[seen:dec.InputOffset()], "\n")
		seen = int(dec.InputOffset())
		n := &node{line: line}
		err = limits.count(line, depth, 0)
		switch t := token.(type) {
		case string:
			n.scalar = t
		case json.Number:
			// Some tools write 12 as 12.0.
			n.scalar = strings.TrimSuffix(t.String(), ".0")
		case bool:
			n.scalar = strconv.FormatBool(t)
		case json.Delim:
			n.isList = t == '['
			keys := map[string]bool{}
			for err == nil && dec.More() {
				var v *node
				if v, err = value(depth + 1); err == nil && !n.isList && len(n.keys) == len(n.values) {
					err = n.addKey(v, keys)
				} else {
					n.values = append(n.values, v)
				}
			}
			_, closing := dec.Token()
			err = cmp.Or(err, closing)
		}
		return n, err
	}
	return value(0)
}
