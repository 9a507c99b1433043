package plan

import (
	"cmp"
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

// readsAs reports whether Markdown is safe to print and parses as the given steps.
// The writer asks the parser in this way, and so needs no copy of its rules.
func readsAs(markdown string, want []Step) bool {
	got, err := Parse("", []byte(markdown), Options{})
	return err == nil && !hasControls(markdown) && slices.EqualFunc(got.Steps, want, sameStep)
}

// hasControls reports whether s holds a character that a terminal could act on.
func hasControls(s string) bool {
	return strings.ContainsFunc(s, func(r rune) bool { return isControl(r) && r != '\n' && r != '\t' })
}

func isControl(r rune) bool {
	return unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// sameStep compares the fields that Markdown can hold.
func sameStep(a, b Step) bool {
	return a.ID == b.ID &&
		a.Title == b.Title &&
		a.Body == b.Body &&
		a.Context == b.Context &&
		a.Run == b.Run &&
		a.Findings == b.Findings &&
		a.Together == b.Together &&
		a.Provider == b.Provider &&
		a.Model == b.Model &&
		a.Done == b.Done &&
		a.Approval == b.Approval &&
		a.Hold == b.Hold &&
		slices.Equal(a.Accept, b.Accept) &&
		slices.Equal(a.AcceptFiles, b.AcceptFiles) &&
		slices.Equal(a.Paths, b.Paths) &&
		sameSet(a.After, b.After)
}

func sameSet(a, b []string) bool {
	asSet := func(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }
	return slices.Equal(a, b) || slices.Equal(asSet(a), asSet(b))
}

// write lays the plan out. With fenced set, all text goes into ralph-task fences,
// which is harder to read but can hold anything.
func (p *Plan) write(fenced bool) string {
	var b strings.Builder
	b.WriteString(formatComment + "\n")
	if p.Title != "" || len(p.Steps) > 0 && p.Steps[0].Group != "" {
		b.WriteString("# " + headingText(cmp.Or(p.Title, "Plan")) + "\n")
	}
	shared := ""
	if !fenced && p.Title != "" {
		shared = sharedContext(p.Steps)
		if shared != "" && isProse(shared) {
			b.WriteString("\n" + shared + "\n")
		} else {
			shared = ""
		}
	}
	q := newSequence(len(p.Steps))
	setSizes := map[string]int{}
	for _, s := range p.Steps {
		setSizes[s.Together]++
	}
	rest := p.Steps
	for group := 1; len(rest) > 0; group++ {
		// The next n steps share a heading and a context.
		first := rest[0]
		n := 1
		for n < len(rest) && sameSection(rest[n], first) {
			n++
		}
		heading := headingText(cmp.Or(first.Group, "Steps"))
		// A heading can name only a set of steps that it holds whole.
		namesSet := !fenced && first.Together == heading && setSizes[heading] == n
		if namesSet {
			heading += " " + keyTogether
		}
		if namesSet || n < len(p.Steps) || first.Group != "" && first.Group != p.Title {
			b.WriteString("\n## " + heading + "\n")
		}
		own := strings.TrimPrefix(first.Context[len(shared):], "\n\n")
		inherits := first.Context == paragraphs(shared, own) && (own == "" || !fenced && isProse(own))
		if inherits && own != "" {
			b.WriteString("\n" + own + "\n")
		}
		b.WriteString("\n")
		w := itemWriter{fenced: fenced, needsContext: !inherits, needsTogether: first.Together != "" && !namesSet}
		writeGroup(&b, q, rest[:n], group, w)
		rest = rest[n:]
	}
	return b.String()
}

func sameSection(a, b Step) bool {
	return a.Group == b.Group && a.Context == b.Context && a.Together == b.Together
}

// writeGroup writes steps as bullets where they run together, and as numbered
// items where they do not.
func writeGroup(b *strings.Builder, q *sequence, steps []Step, group int, w itemWriter) {
	isBullet := false
	number := 0
	for i, s := range steps {
		wasBullet := isBullet
		withNext := i+1 < len(steps) && sameSet(steps[i+1].After, s.After)
		if wasBullet {
			// A bullet after a bullet joins its stage.
			isBullet = withNext || sameSet(s.After, q.waitsFor)
		} else {
			isBullet = withNext || len(steps) == 1
		}
		if !wasBullet || !isBullet {
			q.nextStage()
		}
		if i > 0 && wasBullet != isBullet {
			b.WriteString("\n")
		}
		w.marker = "- "
		if !isBullet {
			number++
			w.marker = fmt.Sprintf("%d. ", number)
		}
		w.Step = s
		w.needsID = s.ID != fmt.Sprintf("%d.%d", group, i+1)
		w.needsAfter = !sameSet(s.After, q.waitsFor)
		b.WriteString(w.String())
		q.add(s)
	}
}

// sharedContext returns the paragraphs with which every step's context starts.
func sharedContext(steps []Step) string {
	if len(steps) == 0 {
		return ""
	}
	shared := steps[0].Context
	for _, s := range steps[1:] {
		shared = commonParagraphs(shared, s.Context)
	}
	return shared
}

// commonParagraphs returns the whole paragraphs with which both texts start.
func commonParagraphs(a, b string) string {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	aStartsB := n == len(a) && (n == len(b) || strings.HasPrefix(b[n:], "\n\n"))
	bStartsA := n == len(b) && strings.HasPrefix(a[n:], "\n\n")
	if aStartsB || bStartsA {
		return a[:n]
	}
	return a[:max(0, strings.LastIndex(a[:n], "\n\n"))]
}

// isProse reports whether text can stand under a heading as it is.
func isProse(text string) bool {
	sample := formatComment + "\n# T\n\n" + text + "\n\n1. [ ] x\n"
	return readsAs(sample, []Step{{ID: "1.1", Title: "x", Context: text}})
}

// headingText returns s as a heading that sets nothing.
func headingText(s string) string {
	s = oneLine(s)
	sample := formatComment + "\n# " + s + "\n- x\n"
	// The sample cannot show that a later line would close a comment that the heading opens.
	if !strings.Contains(s, keyComment) && readsAs(sample, []Step{{ID: "1.1", Title: "x"}}) {
		return s
	}
	return withoutMarkup(s)
}

// withoutMarkup returns one line that resembles s and holds no mark.
func withoutMarkup(s string) string {
	s = strings.Map(func(r rune) rune {
		if isControl(r) || strings.ContainsRune("`[]<\\", r) {
			return ' '
		}
		return r
	}, s)
	return cmp.Or(oneLine(s), "Untitled")
}
