package regenerate

import (
	"encoding/json"
	"slices"
	"strings"
)

// object is a JSON object with the order of its keys, and its text as it was written.
type object struct {
	keys []string
	// quoted and values hold the text of each key, and of its value.
	quoted map[string]string
	values map[string]string
}

// parseObject reads an object. An empty text stands for one that is absent.
func parseObject(source string) (object, bool) {
	o := object{quoted: map[string]string{}, values: map[string]string{}}
	if source == "" {
		return o, true
	}
	decoder := json.NewDecoder(strings.NewReader(source))
	opening, err := decoder.Token()
	if err != nil || opening != json.Delim('{') {
		return o, false
	}
	for decoder.More() {
		start := decoder.InputOffset()
		token, err := decoder.Token()
		key, _ := token.(string)
		if err != nil || o.values[key] != "" {
			return o, false
		}
		o.quoted[key] = strings.TrimLeft(source[start:decoder.InputOffset()], ", \t\r\n")
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return o, false
		}
		o.keys = append(o.keys, key)
		o.values[key] = string(value)
	}
	return o, true
}

// layout is how a file breaks and indents its lines.
type layout struct {
	newline string
	indent  string
}

func layoutOf(source string) layout {
	l := layout{newline: "\n"}
	if strings.Contains(source, "\r\n") {
		l.newline = "\r\n"
	}
	_, second, _ := strings.Cut(source, "\n")
	l.indent = second[:len(second)-len(strings.TrimLeft(second, " \t"))]
	return l
}

// mergeJSON merges objects key by key. It fails if both sides have changed a
// value that is no object. What only one side has changed keeps its text.
func mergeJSON(base, ours, theirs string) (string, bool) {
	for _, source := range []string{base, ours, theirs} {
		if !json.Valid([]byte(source)) {
			return "", false
		}
	}
	ending := ours[len(strings.TrimRight(ours, " \t\r\n")):]
	trim := strings.TrimSpace
	merged, ok := layoutOf(ours).merge(0, trim(base), trim(ours), trim(theirs))
	return merged + ending, ok
}

// merge merges three values. An empty one is absent.
func (l layout) merge(depth int, base, ours, theirs string) (string, bool) {
	if picked, ok := pick(base, ours, theirs); ok {
		return picked, true
	}
	baseObject, baseOK := parseObject(base)
	ourObject, oursOK := parseObject(ours)
	theirObject, theirsOK := parseObject(theirs)
	if !baseOK || !oursOK || !theirsOK || ours == "" || theirs == "" {
		return "", false
	}
	var lines []string
	for _, key := range mergeKeys(ourObject.keys, theirObject.keys) {
		value, ok := l.merge(depth+1, baseObject.values[key], ourObject.values[key], theirObject.values[key])
		if !ok {
			return "", false
		}
		quoted, isOurs := ourObject.quoted[key]
		if !isOurs {
			quoted = theirObject.quoted[key]
		}
		if value != "" {
			lines = append(lines, l.lineStart(depth+1)+quoted+": "+value)
		}
	}
	if len(lines) == 0 {
		return "{}", true
	}
	return "{" + strings.Join(lines, ",") + l.lineStart(depth) + "}", true
}

func (l layout) lineStart(depth int) string { return l.newline + strings.Repeat(l.indent, depth) }

// mergeKeys returns the keys of both sides, sorted if both sides have sorted theirs.
func mergeKeys(ours, theirs []string) []string {
	keys := slices.Clone(ours)
	for _, key := range theirs {
		if !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	if slices.IsSorted(ours) && slices.IsSorted(theirs) {
		slices.Sort(keys)
	}
	return keys
}
