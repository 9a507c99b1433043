package plan

import (
	"cmp"
	"slices"
	"strings"
)

// stepSource is a part of a Markdown plan that its format takes as a step.
type stepSource struct {
	// span is the step's text, after any id and tags of the format.
	span
	// item is nil for a step that is a whole section.
	item    *item
	section *section
	// row holds what the cells say, if the item is the row of a table.
	row *Step

	id    string
	after []string
	done  bool
	// groupTitle replaces the heading as the step's Group, if it is set.
	groupTitle string
	// group and withPrevious are as in parsedStep.
	group        int
	withPrevious bool
}

func itemSource(it *item) *stepSource {
	return &stepSource{
		span:    span{it.textStart, it.to},
		item:    it,
		section: it.section,
		done:    it.done,
		group:   it.section.from,
	}
}

// builder turns step sources into steps, with the context and keys that they inherit.
type builder struct {
	*reader
	*outline
	isStep map[*item]bool
	// Only the sections and items that have a step below them have a scope.
	sectionScopes map[*section]*scope
	itemScopes    map[*item]*scope
	// preface is added to the context of prefaceOwner, the last heading that is above all steps.
	preface      string
	prefaceOwner *section
	// togetherNames holds the names that sections marked [together] have been given.
	togetherNames map[string]bool
	// inheritedBytes is counted against maxInherited.
	inheritedBytes int
}

// buildSteps sets the reader's steps and title.
func (r *reader) buildSteps(o *outline, sources []*stepSource) error {
	if err := checkStepCount(len(sources)); err != nil {
		return err
	}
	b := &builder{
		reader:        r,
		outline:       o,
		togetherNames: map[string]bool{},
		isStep:        map[*item]bool{},
		sectionScopes: map[*section]*scope{},
		itemScopes:    map[*item]*scope{},
	}
	for _, src := range sources {
		b.isStep[src.item] = true
		b.addScopesAbove(src)
	}
	b.readPreface(sources)
	for _, src := range sources {
		step, err := b.buildStep(src)
		if err != nil {
			return err
		}
		r.steps = append(r.steps, step)
	}
	r.title = o.firstHeading()
	return b.checkUnappliedMarks()
}

func (b *builder) buildStep(src *stepSource) (*parsedStep, error) {
	var enclosing *scope
	var err error
	whole := src.span
	if src.item != nil {
		whole.from = src.item.from
		enclosing, err = b.scopeAround(src.item)
	} else {
		enclosing, err = b.sectionScope(src.section.parent)
	}
	if err != nil {
		return nil, err
	}

	var s settings
	for _, m := range b.marksIn(whole) {
		if !m.active {
			continue
		}
		if err := s.apply(m, b.line(m.from)); err != nil {
			return nil, err
		}
	}
	if s.togetherLine > 0 && src.item != nil {
		return nil, misplacedTogether(s.togetherLine)
	}
	b.nameTogether(&s, src.section)
	s.ID = cmp.Or(s.ID, src.id)
	s.Line = b.line(whole.from)
	s.Group = cmp.Or(src.groupTitle, enclosing.Group)
	s.Done = s.Done || src.done
	s.Approval = s.Approval || src.row != nil && src.row.Approval
	s.After = append(s.After, src.after...)

	// A title, body or context from a ralph-task fence replaces the one from the text.
	title, body := b.titleAndBody(src)
	if !slices.Contains(s.given, "title") {
		s.Title = cmp.Or(title, oneLine(s.Run), oneLine(s.Findings), s.ID)
	}
	if !slices.Contains(s.given, "body") {
		s.Body = body
	}
	ownContext := s.Context
	if err := b.inherit(&s.Step, enclosing); err != nil {
		return nil, err
	}
	if slices.Contains(s.given, "context") {
		s.Context = ownContext
	}
	return &parsedStep{
		Step:          s.Step,
		explicitAfter: s.explicitAfter,
		withPrevious:  src.withPrevious,
		group:         src.group,
		isSection:     src.item == nil,
	}, nil
}

func (b *builder) titleAndBody(src *stepSource) (title, body string) {
	if src.row != nil {
		return src.row.Title, src.row.Body
	}
	if src.item != nil {
		return b.splitItem(src.span)
	}
	heading := src.section.heading
	title = oneLine(b.text(span{max(src.from, heading.from), heading.to}))
	if strings.HasPrefix(title, "**") && strings.Count(title, "**") == 2 {
		title = strings.ReplaceAll(title, "**", "")
	}

	// The body starts on the line after the heading.
	bodyStart := src.to
	if headingLine := b.line(max(heading.to-1, src.from)); headingLine < len(b.lineStarts) {
		bodyStart = min(bodyStart, b.lineStarts[headingLine])
	}
	body = strings.TrimSuffix(b.text(span{bodyStart, src.to}), "\n---")
	return title, strings.TrimSpace(body)
}

// checkUnappliedMarks gives an error or a warning for each mark that would otherwise be
// ignored in silence. It also warns of a key that was taken from inside a sentence.
func (b *builder) checkUnappliedMarks() error {
	for _, m := range b.marks {
		line := b.line(m.from)
		switch {
		case m.applied && m.isCheck() && m.quoted:
			b.warn(line, "%s is read as a check, though it stands in a sentence; move it to the end, or drop its colon",
				b.excerpt(m))
		case m.applied && m.endsSentence && (m.isWork() || m.key == keyPaths || m.key == keyAfter):
			const warning = "%s is read as a key, though it stands before the full stop; " +
				"if it is a key, move it after the full stop, and if not, put more words after it"
			b.warn(line, warning, b.excerpt(m))
		case m.applied || m.key == keyComment:
			continue
		case m.hint != "":
			if b.format == FormatRalph {
				b.warn(line, "%s", m.hint)
			}
		case m.active && m.needsStep():
			const fix = "move it into a step; in a plan that has checkboxes, only they are steps"
			return errorAt(line, fix, "`%s` applies to no step", m.key)
		case m.key == keyTogether:
			b.warn(line, "%s counts only at the end of a heading", m.key)
		case m.isFlag():
			b.warn(line, "%s holds a step only at the end of a line of the step", m.key)
		case m.inactiveAsQuoted, b.format == FormatRalph && m.resemblesKey():
			b.warn(line, "%s is read as quoted code, not as a key; keys go after the end of a step's sentence",
				b.excerpt(m))
		}
	}
	return nil
}

func (b *builder) excerpt(m *mark) string { return clip(oneLine(b.raw(m.span))) }

// needsStep reports whether it is an error for an active mark to belong to no step.
func (m *mark) needsStep() bool {
	if m.key == keyFence || m.isCheck() && m.value != "" {
		return true
	}
	return !m.inSentence() && !m.hasCommonKey()
}

// resemblesKey reports whether the author may have meant an ignored mark as a key.
func (m *mark) resemblesKey() bool {
	if m.value == "" || m.looksLikeCode() || m.noSpace {
		return false
	}
	return m.typo == "" || !m.inSentence()
}
