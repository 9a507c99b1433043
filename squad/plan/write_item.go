package plan

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
)

// itemWriter writes one step as a list item.
type itemWriter struct {
	Step
	// marker is "- ", or a number such as "1. ".
	marker string
	// These are set when the layout does not imply the value, so that it must be written out.
	needsID       bool
	needsAfter    bool
	needsContext  bool
	needsTogether bool
	// fenced puts all text and keys into a ralph-task fence.
	fenced bool
}

// itemStyle says which parts of a step are written inline. The rest goes into a ralph-task fence.
type itemStyle struct {
	keysInline bool
	textInline bool
}

// inlineStyles are the styles to try, the most readable first.
var inlineStyles = []itemStyle{
	{keysInline: true, textInline: true},
	{textInline: true},
	{keysInline: true},
}

// String returns the most readable form that parses as the step.
func (w itemWriter) String() string {
	if !w.fenced {
		for _, style := range inlineStyles {
			if out := w.render(style); w.readsBack(out) {
				return out
			}
		}
	}
	return w.render(itemStyle{})
}

// readsBack reports whether out parses as the step. It does not validate the
// graph, because the other steps are missing.
func (w itemWriter) readsBack(out string) bool {
	if hasControls(out) {
		return false
	}
	r := &reader{}
	err := r.readMarkdown(formatComment + "\n\n" + out)
	if err != nil || len(r.steps) != 1 {
		return false
	}
	got := r.steps[0]
	want := w.Step
	if !w.needsID {
		want.ID = "1.1"
	}
	if !w.needsAfter {
		want.After = nil
	}
	if !w.needsContext {
		want.Context = ""
	}
	if !w.needsTogether {
		want.Together = ""
	}
	return got.explicitAfter == w.needsAfter && sameStep(got.Step, want)
}

func (w itemWriter) render(style itemStyle) string {
	var members []string
	addMember := func(key string, value ...string) {
		members = append(members, jsonStrings(key)+": "+jsonStrings(value...))
	}
	line := w.Title
	body := w.Body
	if !style.textInline {
		line = withoutMarkup(w.Title)
		body = ""
		addMember("title", w.Title)
		addMember("body", w.Body)
	}
	if w.needsContext {
		addMember("context", w.Context)
	}
	if w.needsTogether {
		addMember("together", w.Together)
	}
	for _, k := range w.keys() {
		switch {
		case !style.keysInline && k.isList:
			members = append(members, jsonStrings(k.key)+": ["+jsonStrings(k.values...)+"]")
		case !style.keysInline:
			addMember(k.key, k.values...)
		case k.key == keyAfter || k.key == keyPaths:
			line += " " + inlineCode(k.key+": "+cmp.Or(strings.Join(k.values, ", "), "none"))
		default:
			for _, v := range k.values {
				line += " " + inlineCode(k.key+": "+v)
			}
		}
	}
	if w.Approval {
		line += " " + keyApproval
	}
	if w.Hold {
		line += " " + keyHold
	}
	if len(members) > 0 {
		body = paragraphs(body, "```"+keyFence+"\n{"+strings.Join(members, ",\n ")+"}\n```")
	}
	return listItem(w.marker+checkboxText(w.Done), line, body)
}

// keyValues is a key to write, with its values.
type keyValues struct {
	key    string
	values []string
	isList bool
}

// keys returns the keys that must be written out, in the order in which they are written.
func (w itemWriter) keys() []keyValues {
	var keys []keyValues
	addText := func(needed bool, key, value string) {
		if needed {
			keys = append(keys, keyValues{key: key, values: []string{value}})
		}
	}
	addList := func(needed bool, key string, values []string) {
		if needed {
			keys = append(keys, keyValues{key: key, values: values, isList: true})
		}
	}
	addText(w.needsID, keyID, w.ID)
	addList(w.needsAfter, keyAfter, w.After)
	addText(w.Run != "", keyRun, w.Run)
	addText(w.Findings != "", keyFindings, w.Findings)
	addList(len(w.Accept) > 0, keyAccept, w.Accept)
	addList(len(w.AcceptFiles) > 0, keyAcceptFile, w.AcceptFiles)
	addList(len(w.Paths) > 0, keyPaths, w.Paths)
	addText(w.Provider != "", keyProvider, w.Provider)
	addText(w.Model != "", keyModel, w.Model)
	return keys
}

// jsonStrings returns JSON strings with commas between them.
func jsonStrings(values ...string) string {
	var b strings.Builder
	for i, v := range values {
		if i > 0 {
			b.WriteString(", ")
		}
		var encoded bytes.Buffer
		enc := json.NewEncoder(&encoded)
		enc.SetEscapeHTML(false)
		_ = enc.Encode(v) // A string always encodes.
		for _, r := range strings.TrimSuffix(encoded.String(), "\n") {
			if isControl(r) {
				fmt.Fprintf(&b, `\u%04x`, r)
			} else {
				b.WriteRune(r)
			}
		}
	}
	return b.String()
}

// inlineCode returns s as inline code.
func inlineCode(s string) string {
	ticks := "`"
	for strings.Contains(s, ticks) && len(ticks) < 8 {
		ticks += "`"
	}
	if len(ticks) > 1 {
		s = " " + s + " "
	}
	return ticks + s + ticks
}

func checkboxText(done bool) string {
	if done {
		return "[x] "
	}
	return "[ ] "
}

// listItem writes a list item whose marker ends in a checkbox.
func listItem(marker, title, body string) string {
	var b strings.Builder
	b.WriteString(marker + title + "\n")
	if body == "" {
		return b.String()
	}
	if !strings.HasPrefix(body, "- ") {
		b.WriteString("\n")
	}
	margin := strings.Repeat(" ", len(marker)-len(checkboxText(false)))
	for line := range strings.SplitSeq(body, "\n") {
		if line != "" {
			b.WriteString(margin + line)
		}
		b.WriteString("\n")
	}
	return b.String()
}
