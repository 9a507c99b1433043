package plan

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Markdown returns the plan in our own format. For a valid plan whose text is
// UTF-8, Parse gives back the same steps, apart from Line, Branch, the order
// within After, and a Group that no heading can hold.
func (p *Plan) Markdown() string {
	if out := p.write(false); readsAs(out, p.Steps) {
		return out
	}
	return p.write(true)
}

// readsAs asks the parser, so that the writer needs no copy of its rules.
func readsAs(markdown string, want []Step) bool {
	got, err := Parse("", []byte(markdown), Options{})
	return err == nil && !hasControls(markdown) && slices.EqualFunc(got.Steps, want, sameStep)
}

// hasControls keeps control sequences out of what is printed to a terminal.
func hasControls(s string) bool {
	return strings.ContainsFunc(s, func(r rune) bool { return steers(r) && r != '\n' && r != '\t' })
}

func steers(r rune) bool {
	return unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

func sameStep(a, b Step) bool {
	return a.ID == b.ID && a.Title == b.Title && a.Body == b.Body && a.Context == b.Context &&
		a.Run == b.Run && a.Provider == b.Provider && a.Model == b.Model && a.Done == b.Done && a.Approval == b.Approval &&
		slices.Equal(a.Accept, b.Accept) && slices.Equal(a.AcceptFiles, b.AcceptFiles) && slices.Equal(a.Paths, b.Paths) &&
		sameSet(a.After, b.After)
}

func sameSet(a, b []string) bool {
	return slices.Equal(a, b) || slices.Equal(slices.Compact(slices.Sorted(slices.Values(a))), slices.Compact(slices.Sorted(slices.Values(b))))
}

// write lays the plan out. With fenced set, all text goes into fences.
func (p *Plan) write(fenced bool) string {
	var b strings.Builder
	b.WriteString(declaration + "\n")
	if p.Title != "" || len(p.Steps) > 0 && p.Steps[0].Group != "" {
		b.WriteString("# " + headingText(cmp.Or(p.Title, "Plan")) + "\n")
	}
	shared := ""
	if !fenced && p.Title != "" {
		if shared = sharedContext(p.Steps); shared != "" && isProse(shared) {
			b.WriteString("\n" + shared + "\n")
		} else {
			shared = ""
		}
	}
	q := newSequence(len(p.Steps))
	for group, rest := 1, p.Steps; len(rest) > 0; group++ {
		first, n := rest[0], 1
		for n < len(rest) && rest[n].Group == first.Group && rest[n].Context == first.Context {
			n++
		}
		if n < len(p.Steps) || first.Group != "" && first.Group != p.Title {
			b.WriteString("\n## " + headingText(cmp.Or(first.Group, "Steps")) + "\n")
		}
		own := strings.TrimPrefix(first.Context[len(shared):], "\n\n")
		inherits := first.Context == paragraphs(shared, own) && (own == "" || !fenced && isProse(own))
		if inherits && own != "" {
			b.WriteString("\n" + own + "\n")
		}
		b.WriteString("\n")
		writeGroup(&b, q, rest[:n], group, entry{fenced: fenced, context: !inherits})
		rest = rest[n:]
	}
	return b.String()
}

// writeGroup writes steps as bullets where they run together, and as numbered
// items where they do not.
func writeGroup(b *strings.Builder, q *sequence, steps []Step, group int, e entry) {
	bullet, number := false, 0
	for i, s := range steps {
		beside := func(j int) bool { return j < len(steps) && sameSet(steps[j].After, s.After) }
		joins := bullet && (sameSet(s.After, q.earlier) || beside(i+1))
		if !joins {
			q.nextStage()
		}
		was := bullet
		bullet = joins || !bullet && (beside(i+1) || len(steps) == 1)
		if i > 0 && was != bullet {
			b.WriteString("\n")
		}
		if e.marker = "- "; !bullet {
			number++
			e.marker = fmt.Sprintf("%d. ", number)
		}
		e.Step, e.id, e.after = s, s.ID != fmt.Sprintf("%d.%d", group, i+1), !sameSet(s.After, q.earlier)
		b.WriteString(e.String())
		q.add(s)
	}
}

// sharedContext returns the paragraphs with which every step's context starts.
func sharedContext(steps []Step) string {
	shared := ""
	for i, s := range steps {
		if i == 0 {
			shared = s.Context
		}
		n := 0
		for n < min(len(shared), len(s.Context)) && shared[n] == s.Context[n] {
			n++
		}
		if n < len(shared) || n < len(s.Context) && !strings.HasPrefix(s.Context[n:], "\n\n") {
			if n < len(s.Context) || !strings.HasPrefix(shared[n:], "\n\n") {
				n = max(0, strings.LastIndex(shared[:n], "\n\n"))
			}
			shared = shared[:n]
		}
	}
	return shared
}

// isProse reports whether text can stand under a heading as it is.
func isProse(text string) bool {
	return readsAs(declaration+"\n# T\n\n"+text+"\n\n1. [ ] x\n", []Step{{ID: "1.1", Title: "x", Context: text}})
}

func headingText(s string) string {
	// A later line could close a comment that the heading opens.
	if s = oneLine(s); !strings.Contains(s, keyComment) && readsAs(declaration+"\n# "+s+"\n- x\n", []Step{{ID: "1.1", Title: "x"}}) {
		return s
	}
	return inert(s)
}

// inert returns one line that resembles s and holds no mark.
func inert(s string) string {
	return cmp.Or(oneLine(strings.Map(func(r rune) rune {
		if steers(r) || strings.ContainsRune("`[]<\\", r) {
			return ' '
		}
		return r
	}, s)), "Untitled")
}

// entry is a step to write, and which of its parts must be written out.
type entry struct {
	Step
	marker                     string
	id, after, context, fenced bool
}

// String returns the plainest form that reads back as the step.
func (e entry) String() string {
	if !e.fenced {
		for _, form := range []struct{ keys, text bool }{{true, true}, {false, true}, {true, false}} {
			if out := e.form(form.keys, form.text); e.survives(out) {
				return out
			}
		}
	}
	return e.form(false, false)
}

// survives reads a written step alone, and so without validating its graph.
func (e entry) survives(out string) bool {
	if hasControls(out) {
		return false
	}
	r := &reading{}
	if r.readMarkdown(declaration+"\n\n"+out) != nil || len(r.drafts) != 1 {
		return false
	}
	got, want := r.drafts[0], e.Step
	if !e.id {
		want.ID = "1.1"
	}
	if !e.after {
		want.After = nil
	}
	if !e.context {
		want.Context = ""
	}
	return got.placed == e.after && sameStep(got.Step, want)
}

// form writes the keys and the text either inline or in a ralph-task fence.
func (e entry) form(keysInline, textInline bool) string {
	var members []string
	set := func(key string, value ...string) {
		members = append(members, quote(key)+": "+quote(value...))
	}
	line, body := e.Title, e.Body
	if !textInline {
		line, body = inert(e.Title), ""
		set("title", e.Title)
		set("body", e.Body)
	}
	if e.context {
		set("context", e.Context)
	}
	for _, k := range e.keys() {
		switch {
		case !keysInline && k.list:
			members = append(members, quote(k.key)+": ["+quote(k.values...)+"]")
		case !keysInline:
			set(k.key, k.values...)
		case k.key == keyAfter || k.key == keyPaths:
			line += " " + code(k.key+": "+cmp.Or(strings.Join(k.values, ", "), "none"))
		default:
			for _, v := range k.values {
				line += " " + code(k.key+": "+v)
			}
		}
	}
	if e.Approval {
		line += " " + keyApproval
	}
	if len(members) > 0 {
		body = paragraphs(body, "```"+keyFence+"\n{"+strings.Join(members, ",\n ")+"}\n```")
	}
	return listItem(e.marker+box(e.Done), line, body)
}

type keyValues struct {
	key    string
	values []string
	list   bool
}

func (e entry) keys() []keyValues {
	var keys []keyValues
	add := func(wanted bool, key string, list bool, values ...string) {
		if wanted {
			keys = append(keys, keyValues{key, values, list})
		}
	}
	add(e.id, keyID, false, e.ID)
	add(e.after, keyAfter, true, e.After...)
	add(e.Run != "", keyRun, false, e.Run)
	add(len(e.Accept) > 0, keyAccept, true, e.Accept...)
	add(len(e.AcceptFiles) > 0, keyAcceptFile, true, e.AcceptFiles...)
	add(len(e.Paths) > 0, keyPaths, true, e.Paths...)
	add(e.Provider != "", keyProvider, false, e.Provider)
	add(e.Model != "", keyModel, false, e.Model)
	return keys
}

// quote returns JSON strings with commas between them.
func quote(values ...string) string {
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
			if steers(r) {
				fmt.Fprintf(&b, `\u%04x`, r)
			} else {
				b.WriteRune(r)
			}
		}
	}
	return b.String()
}

// code returns s as inline code.
func code(s string) string {
	ticks := "`"
	for strings.Contains(s, ticks) && len(ticks) < 8 {
		ticks += "`"
	}
	if len(ticks) > 1 {
		s = " " + s + " "
	}
	return ticks + s + ticks
}

func box(done bool) string {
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
	margin := strings.Repeat(" ", len(marker)-len(box(false)))
	for line := range strings.SplitSeq(body, "\n") {
		if line != "" {
			b.WriteString(margin + line)
		}
		b.WriteString("\n")
	}
	return b.String()
}
