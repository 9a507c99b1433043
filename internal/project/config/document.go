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
	// entries holds, for each list of tables, where the keys of each table stand.
	entries map[string][]*document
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
	s, err := text.Decode(name, src)
	if err != nil {
		return nil, value{}, err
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
	doc := &document{name: name, starts: []int{0}, lines: map[string]int{}, entries: map[string][]*document{}}
	for i := range len(s) {
		if s[i] == '\n' {
			doc.starts = append(doc.starts, i+1)
		}
	}
	var p unstable.Parser
	var current []string
	section := doc
	for p.Reset([]byte(s)); p.NextExpression(); {
		expression := p.Expression()
		if expression.Kind == unstable.KeyValue {
			section.locate(current, expression)
			continue
		}
		current = doc.locate(nil, expression)
		section = doc
		if expression.Kind == unstable.ArrayTable {
			section = doc.addEntry(current)
			section.locate(nil, expression)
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
	if n.Kind == unstable.KeyValue && n.Value().Kind == unstable.Array {
		d.locateEntries(path, n.Value())
	}
	return path
}

// locateEntries notes the lines of the keys in a list of inline tables.
func (d *document) locateEntries(path []string, array *unstable.Node) {
	key := strings.Join(path, "\x00")
	for items := array.Children(); items.Next(); {
		if items.Node().Kind != unstable.InlineTable {
			continue
		}
		entry := d.addEntry(path)
		entry.lines[key] = d.lines[key]
		for pairs := items.Node().Children(); pairs.Next(); {
			if pairs.Node().Kind == unstable.KeyValue {
				entry.locate(path, pairs.Node())
			}
		}
	}
}

// addEntry begins the next table of a list of tables.
func (d *document) addEntry(path []string) *document {
	entry := &document{name: d.name, starts: d.starts, lines: map[string]int{}, entries: map[string][]*document{}}
	key := strings.Join(path, ".")
	d.entries[key] = append(d.entries[key], entry)
	return entry
}

// entry returns where the keys of one table of a list stand.
func (d *document) entry(key string, index int) *document {
	if index >= len(d.entries[key]) {
		return d
	}
	return d.entries[key][index]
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
