package plan

import (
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
	// yamlTasks matches YAML that has a list of objects under "tasks".
	yamlTasks = regexp.MustCompile(`(?m)\A(?:[ \t]*(?:#.*)?\n|---[ \t]*\n|[\w-]+:.*\n|[ \t]+.*\n)*` +
		`tasks:[ \t]*(?:#.*)?\n(?:[ \t]*(?:#.*)?\n)*[ \t]*-\s+\{?[\w"]+:`)
	jsonStart = regexp.MustCompile(`\A\s*(\[\s*)?\{\s*["}]`)
	// wholeFence matches a file that was saved from a chat with its fence.
	wholeFence          = regexp.MustCompile("(?s)\\A(\\s*)```(?:jsonl?|ya?ml)?[ \\t]*(\\n.*\\n)```\\s*\\z")
	keyWithNoBreakSpace = regexp.MustCompile(`(?m)^[ \t\x{a0}-]*\w+:\x{a0}`)
	lineIndent          = regexp.MustCompile(`(?m)^[ \t]+`)
	yamlErrorPrefix     = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
)

// isData reports whether a plan is JSON or YAML rather than Markdown.
func (r *reader) isData(src string) bool {
	if r.format != "" {
		return slices.Contains([]Format{FormatRalphyYAML, FormatPRDJSON, FormatTaskMaster, FormatList}, r.format)
	}
	switch strings.ToLower(path.Ext(r.name)) {
	case ".json", ".yaml", ".yml":
		return true
	case ".md", ".markdown":
		return false
	}
	return jsonStart.MatchString(src) || yamlTasks.MatchString(src)
}

// maxValues bounds the values of a file, which YAML aliases can multiply.
const maxValues = 1_000_000

// decoder builds nodes, and keeps count of them to enforce the limits.
type decoder struct {
	values int
	bytes  int
}

// count adds one value, and fails if that exceeds a limit.
func (d *decoder) count(line, depth, size int) error {
	d.values++
	d.bytes += size
	switch {
	case depth > maxDepth:
		return errorAt(line, "flatten them", "values are nested more than %d deep", maxDepth)
	case d.values > maxValues || d.bytes > 4*MaxSize:
		return errorAt(line, "split it into several plans",
			"the plan expands to more than %d values or %d MB", maxValues, 4*MaxSize>>20)
	}
	return nil
}

// decodeData reads JSON or YAML.
func decodeData(name, src string) (*node, error) {
	if m := wholeFence.FindStringSubmatch(src); m != nil {
		src = m[1] + m[2]
	}
	if isJSON(name, src) {
		return decodeWithRepair(src, decodeJSON, "\t")
	}
	// YAML would take "title:" and a no-break space as the start of plain text.
	src = keyWithNoBreakSpace.ReplaceAllStringFunc(src, plainSpaces)
	return decodeWithRepair(src, decodeYAML, "  ", "    ")
}

func isJSON(name, src string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".json":
		return true
	case ".yaml", ".yml":
		return false
	}
	return strings.IndexAny(strings.TrimSpace(src), "{[") == 0
}

func plainSpaces(s string) string { return strings.ReplaceAll(s, "\u00a0", " ") }

// decodeWithRepair decodes src. If that fails, it replaces no-break spaces, and tries each of
// the tabs in place of the tabs in an indent. The error is that of the text as it was written.
func decodeWithRepair(src string, decode func(string) (*node, error), tabs ...string) (*node, error) {
	root, firstErr := decode(src)
	if firstErr == nil {
		return root, nil
	}
	for _, tab := range tabs {
		repaired := lineIndent.ReplaceAllStringFunc(plainSpaces(src), func(indent string) string {
			return strings.ReplaceAll(indent, "\t", tab)
		})
		if repaired == src {
			break
		}
		if root, err := decode(repaired); err == nil {
			return root, nil
		}
	}
	return nil, firstErr
}

func decodeYAML(src string) (*node, error) {
	var doc yaml.Node
	if err := yaml.Unmarshal([]byte(src), &doc); err != nil {
		line := 0
		cause := err.Error()
		if m := yamlErrorPrefix.FindStringSubmatch(cause); m != nil {
			line, _ = strconv.Atoi(m[1])
			cause = cause[len(m[0]):]
		}
		const fix = "indent with spaces, and put text that holds a colon in quotes"
		return nil, errorAt(line, fix, "not valid YAML: %s", cause)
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
	expandMergeKey(n)
	return n, nil
}

// expandMergeKey replaces YAML's "<<" key with the members of the object that it names.
// They go last, so that get finds the object's own members first.
func expandMergeKey(n *node) {
	base := n.get("<<")
	if base == nil || base.isList {
		return
	}
	i := slices.Index(n.values, base)
	n.keys = append(slices.Delete(n.keys, i, i+1), base.keys...)
	n.values = append(slices.Delete(n.values, i, i+1), base.values...)
}

func decodeJSON(src string) (*node, error) {
	if err := json.Unmarshal([]byte(src), new(json.RawMessage)); err != nil {
		line := 0
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			offset := max(0, min(int(syntax.Offset), len(src))-1)
			line = 1 + strings.Count(src[:offset], "\n")
		}
		const fix = "look for a missing or extra comma, quote or bracket; JSON has no comments"
		return nil, errorAt(line, fix, "not valid JSON: %v", err)
	}
	d := &jsonDecoder{src: src, tokens: json.NewDecoder(strings.NewReader(src)), line: 1}
	d.tokens.UseNumber()
	return d.readValue(0)
}

// jsonDecoder reads valid JSON token by token, to keep the order of keys and the line of each value.
type jsonDecoder struct {
	decoder
	src    string
	tokens *json.Decoder
	// offset and line are those of the last token that readValue took.
	offset int
	line   int
}

func (d *jsonDecoder) readValue(depth int) (*node, error) {
	token, err := d.tokens.Token()
	if err != nil {
		return nil, errorAt(d.line, "", "not valid JSON: %v", err)
	}
	offset := int(d.tokens.InputOffset())
	d.line += strings.Count(d.src[d.offset:offset], "\n")
	d.offset = offset
	if err := d.count(d.line, depth, 0); err != nil {
		return nil, err
	}
	n := &node{line: d.line}
	switch t := token.(type) {
	case string:
		n.scalar = t
		n.isString = true
	case json.Number:
		// Some tools write 12 as 12.0.
		n.scalar = strings.TrimSuffix(t.String(), ".0")
	case bool:
		n.scalar = strconv.FormatBool(t)
	case json.Delim:
		n.isList = t == '['
		err = d.readChildren(n, depth+1)
	}
	return n, err
}

// readChildren reads the rest of a list or an object, with its closing bracket.
func (d *jsonDecoder) readChildren(parent *node, depth int) error {
	seenKeys := map[string]bool{}
	for d.tokens.More() {
		child, err := d.readValue(depth)
		if err != nil {
			return err
		}
		isKey := !parent.isList && len(parent.keys) == len(parent.values)
		if !isKey {
			parent.values = append(parent.values, child)
		} else if err := parent.addKey(child, seenKeys); err != nil {
			return err
		}
	}
	_, err := d.tokens.Token()
	return err
}
