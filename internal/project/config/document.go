package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/ralph-squad/ralph/internal/base/text"
)

// document knows where each key of a file stands.
type document struct {
	name string
	// starts holds the offset of each line, and lines the line of each key.
	starts []int
	lines  map[string]int
}

// value is what a key was set to. TOML decides the type of data.
type value struct {
	doc  *document
	path []string
	data any
}

func (v value) key() string { return strings.Join(v.path, ".") }

func (v value) line() int { return v.doc.lines[strings.Join(v.path, "\x00")] }

func (v value) errorf(format string, args ...any) error {
	return fmt.Errorf("%s:%d: %q %s", v.doc.name, v.line(), v.key(), fmt.Sprintf(format, args...))
}

func decode(name string, src []byte) (*document, value, error) {
	if len(src) > maxSize {
		return nil, value{}, fmt.Errorf("%s: the config is larger than %d KB; move long commands into scripts",
			name, maxSize>>10)
	}
	s, err := text.Decode(src)
	if err != nil {
		return nil, value{}, fmt.Errorf("%s: %w", name, err)
	}
	data := map[string]any{}
	if toml.Unmarshal([]byte(s), &data) != nil {
		// Text from a web page has no-break spaces where TOML allows none.
		s = strings.ReplaceAll(s, "\u00a0", " ")
		data = map[string]any{}
		if err := toml.Unmarshal([]byte(s), &data); err != nil {
			return nil, value{}, syntaxError(name, s, err)
		}
	}
	doc := &document{name: name, starts: []int{0}, lines: map[string]int{}}
	for i := range len(s) {
		if s[i] == '\n' {
			doc.starts = append(doc.starts, i+1)
		}
	}
	var p unstable.Parser
	var current []string
	for p.Reset([]byte(s)); p.NextExpression(); {
		if e := p.Expression(); e.Kind == unstable.KeyValue {
			doc.locate(current, e)
		} else {
			current = doc.locate(nil, e)
		}
	}
	return doc, value{doc: doc, data: data}, nil
}

// deepestKey is the length of providers.NAME.prices.input.
const deepestKey = 4

// locate notes the lines of the keys in n, and returns the path of n.
func (d *document) locate(path []string, n *unstable.Node) []string {
	path = slices.Clone(path)
	for it := n.Key(); it.Next() && len(path) < deepestKey; {
		path = append(path, string(it.Node().Data))
		if key := strings.Join(path, "\x00"); d.lines[key] == 0 {
			d.lines[key], _ = slices.BinarySearch(d.starts, int(it.Node().Raw.Offset)+1)
		}
	}
	if n.Kind == unstable.KeyValue && n.Value().Kind == unstable.InlineTable {
		for it := n.Value().Children(); it.Next(); {
			if it.Node().Kind == unstable.KeyValue {
				d.locate(path, it.Node())
			}
		}
	}
	return path
}

func syntaxError(name, src string, err error) error {
	cause := strings.TrimPrefix(err.Error(), "toml: ")
	fix := `write each setting once, as key = value, with text and durations in quotes: timeout = "30m"`
	if de, ok := errors.AsType[*toml.DecodeError](err); ok {
		row, _ := de.Position()
		name = fmt.Sprintf("%s:%d", name, row)
		if lines := strings.Split(src, "\n"); row >= 1 && row <= len(lines) {
			switch line := lines[row-1]; {
			case strings.ContainsAny(line, "“”‘’"):
				fix = "replace the curly quotes with straight ones"
			case strings.HasPrefix(line, "```"):
				fix = "remove the code fence"
			case strings.Contains(cause, "escape"):
				fix = "put text that holds a backslash in single quotes"
			}
		}
	}
	return fmt.Errorf("%s: not valid TOML: %s; %s", name, cause, fix)
}
