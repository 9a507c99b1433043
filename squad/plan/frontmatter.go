package plan

import (
	"regexp"
	"strings"
)

var (
	// Cursor may put a comment with the plan's ids above the front matter.
	frontMatterBlock = regexp.MustCompile(`(?s)\A\s*(?:<!--[^\n]*-->\s*)?` +
		`---[ \t\x{a0}]*\n(.*?\n)(?:---|\.\.\.)[ \t\x{a0}]*(?:\n|\z)`)
	colouredLine = regexp.MustCompile(`(?m)^[ \t]*\x1b.*`)
	topLevelKey  = regexp.MustCompile(`(?m)^"?([\w-]+)"?:`)
)

// document is Markdown that may start with YAML front matter. Each key of the front matter is
// decoded by itself, since tools write values that are not valid YAML, such as "[@me]".
type document struct {
	src string
	// entries holds each key of the front matter with its value.
	entries map[string]span
	// bodyStart is the offset after the front matter.
	bodyStart int
}

func readDocument(src string) *document {
	src = colouredLine.ReplaceAllStringFunc(src, func(line string) string {
		return terminalColour.ReplaceAllString(line, "")
	})
	d := &document{src: src, entries: map[string]span{}}
	block := frontMatterBlock.FindStringSubmatchIndex(src)
	if block == nil {
		return d
	}
	d.bodyStart = block[1]
	start := block[2]
	head := src[start:block[3]]
	keys := topLevelKey.FindAllStringSubmatchIndex(head, -1)
	for i, key := range keys {
		end := len(head)
		if i+1 < len(keys) {
			end = keys[i+1][0]
		}
		d.entries[head[key[2]:key[3]]] = span{start + key[0], start + end}
	}
	return d
}

// entry returns a key of the front matter with its value, as they are written.
func (d *document) entry(key string) string {
	at := d.entries[key]
	return d.src[at.from:at.to]
}

func (d *document) has(key string) bool { return d.entry(key) != "" }

func (d *document) lineOf(key string) int {
	return 1 + strings.Count(d.src[:d.entries[key].from], "\n")
}

// value decodes the value of a key. It is nil if there is no such key.
func (d *document) value(key string) (*node, error) {
	if !d.has(key) {
		return nil, nil
	}
	root, err := decodeData(".yaml", strings.Repeat("\n", d.lineOf(key)-1)+d.entry(key))
	if err != nil || len(root.values) == 0 {
		return nil, err
	}
	return root.values[0], nil
}

// text returns the value of a key as text. What YAML does not take for text is returned as it is written.
func (d *document) text(key string) string {
	value, err := d.value(key)
	if err == nil && value.text() != "" {
		return value.text()
	}
	_, written, _ := strings.Cut(d.entry(key), ":")
	return strings.Trim(oneLine(written), `"'`)
}

// body returns the Markdown, with empty lines in place of the front matter.
func (d *document) body() string {
	return strings.Repeat("\n", strings.Count(d.src[:d.bodyStart], "\n")) + d.src[d.bodyStart:]
}

// warnOfOtherFiles warns of a key that lists work which this file does not hold.
func (r *reader) warnOfOtherFiles(d *document, key string) {
	value, _ := d.value(key)
	var ids []string
	for _, id := range value.list() {
		ids = append(ids, id.text())
	}
	if len(ids) > 0 {
		r.warn(d.lineOf(key), "this plan depends on %q, which is in other files; make sure that it has landed",
			clip(strings.Join(ids, ", ")))
	}
}
