package plan

import (
	"cmp"
	"slices"
	"strings"
)

// pick is a part of a Markdown plan that its format takes as a step.
type pick struct {
	// item is nil for a step that is a whole section.
	item    *item
	section *section
	// extent is the step's text, after any id and marks of the format.
	extent
	id, groupTitle string
	group          int
	joins, done    bool
	after          []string
}

func pickItem(it *item) *pick {
	return &pick{item: it, section: it.section, extent: extent{it.text, it.to}, done: it.done, group: it.section.from}
}

// scope is what a heading, or a plain item that holds steps, hands down.
type scope struct {
	settings
	ready bool
}

// builder turns picks into drafts, with the context and keys they inherit.
type builder struct {
	*reading
	*outline
	picked  map[*item]bool
	scopes  map[*section]*scope
	holders map[*item]*scope
	// preface follows the text of prefaced, the last heading above all steps.
	preface   string
	prefaced  *section
	inherited int
}

func (r *reading) build(o *outline, picks []*pick) error {
	if err := checkCount(len(picks)); err != nil {
		return err
	}
	b := &builder{reading: r, outline: o, picked: map[*item]bool{}, scopes: map[*section]*scope{}, holders: map[*item]*scope{}}
	for _, p := range picks {
		b.picked[p.item] = true
		for it := p.item; it != nil && it.parent != nil; it = it.parent {
			b.holders[it.parent] = &scope{}
		}
		for s := p.section; s != nil && b.scopes[s] == nil; s = s.parent {
			b.scopes[s] = &scope{}
		}
	}
	b.readPreface(picks)
	for _, p := range picks {
		d, err := b.draft(p)
		if err != nil {
			return err
		}
		r.drafts = append(r.drafts, d)
	}
	if len(o.sections) > 1 {
		r.title = o.headingOf(o.sections[1])
	}
	return b.checkLeftovers()
}

// readPreface collects the sections without steps that open a plan, such as
// an overview. Every step is given them.
func (b *builder) readPreface(picks []*pick) {
	byOffset := func(a, b *pick) int { return cmp.Compare(a.from, b.from) }
	first, last := slices.MinFunc(picks, byOffset), slices.MaxFunc(picks, byOffset)
	b.prefaced = last.section.parent
	for b.prefaced != nil && b.prefaced.level > 0 && b.prefaced.from >= first.section.from {
		b.prefaced = b.prefaced.parent
	}
	var parts []string
	for _, s := range b.sections {
		if s.to <= first.from && b.scopes[s] == nil && len(s.prose)+len(s.items) > 0 {
			parts = append(parts, "**"+b.headingOf(s)+"**", b.ownText(s))
		}
	}
	b.preface = paragraphs(parts...)
}

// ownText returns what a section holds beside its steps.
func (b *builder) ownText(s *section) string {
	blocks := slices.Clone(s.prose)
	var add func(items []*item)
	add = func(items []*item) {
		joined := false
		for _, it := range items {
			switch plain := !b.picked[it] && b.holders[it] == nil; {
			case plain && joined && blocks[len(blocks)-1].to == it.from:
				blocks[len(blocks)-1].to = it.to
			case plain:
				blocks, joined = append(blocks, it.extent), true
			case !b.picked[it]:
				add(it.children)
				fallthrough
			default:
				joined = false
			}
		}
	}
	add(s.items)
	slices.SortFunc(blocks, func(a, b extent) int { return cmp.Compare(a.from, b.from) })
	parts := make([]string, len(blocks))
	for i, at := range blocks {
		parts[i] = b.text(at)
	}
	return paragraphs(parts...)
}

func (b *builder) sectionScope(s *section) (*scope, error) {
	if s == nil {
		return &scope{}, nil
	}
	sc := b.scopes[s]
	if sc.ready {
		return sc, nil
	}
	parent, err := b.sectionScope(s.parent)
	if err != nil {
		return nil, err
	}
	for _, at := range append([]extent{s.heading}, s.prose...) {
		if err := b.handDown(sc, at); err != nil {
			return nil, err
		}
	}
	sc.Context, sc.Group, sc.ready = b.ownText(s), b.headingOf(s), true
	if s == b.prefaced {
		sc.Context = paragraphs(sc.Context, b.preface)
	}
	return sc, b.inherit(&sc.Step, parent)
}

// itemScope returns the scope in which an item stands.
func (b *builder) itemScope(it *item) (*scope, error) {
	holder := it.parent
	if holder == nil {
		return b.sectionScope(it.section)
	}
	sc := b.holders[holder]
	if sc.ready {
		return sc, nil
	}
	parent, err := b.itemScope(holder)
	if err != nil || b.picked[holder] {
		return parent, err
	}
	own := extent{holder.text, max(holder.text, holder.children[0].from)}
	if err := b.handDown(sc, own); err != nil {
		return nil, err
	}
	sc.Context, sc.Group, sc.ready = b.text(own), parent.Group, true
	return sc, b.inherit(&sc.Step, parent)
}

// handDown applies the keys that stand outside any step.
func (b *builder) handDown(sc *scope, at extent) error {
	for _, m := range b.marksIn(at) {
		line := b.line(m.from)
		switch {
		case !m.live:
		case m.inSentence() && (!m.isCheck() || m.value == ""):
			m.live = false
		case m.slip == "" && slices.Contains([]string{keyID, keyRun, keyAfter, keyFence}, m.key):
			return fault(line, "put it in a list item, indented under the item's first line", "`%s` stands outside any step", m.key)
		default:
			if err := sc.apply(m, line); err != nil {
				return err
			}
			m.cut = !m.inSentence()
		}
	}
	return nil
}

// inherit adds to a step what its scope hands down.
func (b *builder) inherit(s *Step, from *scope) error {
	b.inherited += len(from.Context) + 16*(len(from.Accept)+len(from.AcceptFiles)+len(from.Paths))
	if b.inherited > maxInherited {
		return fault(s.Line, "move long text into a file that the steps name", "the steps inherit more than %d MB of context in all", maxInherited>>20)
	}
	s.Context = paragraphs(from.Context, s.Context)
	s.Accept, s.AcceptFiles = slices.Concat(s.Accept, from.Accept), slices.Concat(s.AcceptFiles, from.AcceptFiles)
	if len(s.Paths) == 0 {
		s.Paths = slices.Clone(from.Paths)
	}
	if s.Run == "" {
		s.Provider, s.Model = cmp.Or(s.Provider, from.Provider), cmp.Or(s.Model, from.Model)
	}
	s.Approval = s.Approval || from.Approval
	return nil
}

func (b *builder) draft(p *pick) (*draft, error) {
	var sc *scope
	var err error
	whole := p.extent
	if p.item != nil {
		whole.from = p.item.from
		sc, err = b.itemScope(p.item)
	} else {
		sc, err = b.sectionScope(p.section.parent)
	}
	if err != nil {
		return nil, err
	}
	var s settings
	for _, m := range b.marksIn(whole) {
		if m.live {
			if err := s.apply(m, b.line(m.from)); err != nil {
				return nil, err
			}
		}
	}
	s.ID, s.Line, s.Group = cmp.Or(s.ID, p.id), b.line(whole.from), cmp.Or(p.groupTitle, sc.Group)
	s.Done, s.After = s.Done || p.done, append(s.After, p.after...)
	title, body := b.titleAndBody(p)
	if !slices.Contains(s.given, "title") {
		s.Title = cmp.Or(title, oneLine(s.Run), s.ID)
	}
	if !slices.Contains(s.given, "body") {
		s.Body = body
	}
	context := s.Context
	if err := b.inherit(&s.Step, sc); err != nil {
		return nil, err
	}
	if slices.Contains(s.given, "context") {
		s.Context = context
	}
	return &draft{Step: s.Step, placed: s.placed, joins: p.joins, group: p.group}, nil
}

func (b *builder) titleAndBody(p *pick) (title, body string) {
	if p.item != nil {
		own := *p.item
		own.to = p.to
		return b.split(&own, p.from)
	}
	heading := p.section.heading
	title = oneLine(b.text(extent{max(p.from, heading.from), heading.to}))
	from := p.to
	if line := b.line(max(heading.to-1, p.from)); line < len(b.starts) {
		from = min(from, b.starts[line])
	}
	return title, strings.TrimSpace(strings.TrimSuffix(b.text(extent{from, p.to}), "\n---"))
}

// checkLeftovers makes sure that no key is dropped in silence.
func (b *builder) checkLeftovers() error {
	for _, m := range b.marks {
		line := b.line(m.from)
		switch {
		case m.used && m.isCheck() && m.quoted:
			b.warn(line, "%s is read as a check, though it stands in a sentence; move it to the end, or drop its colon",
				clip(oneLine(b.src[m.from:m.to])))
		case m.used || m.key == keyComment:
		case m.hint != "":
			if b.format == FormatRalph {
				b.warn(line, "%s", m.hint)
			}
		case m.live && (m.key == keyFence || m.isCheck() && m.value != "" || !m.inSentence() && !m.isName()):
			return fault(line, "move it into a step; in a plan that has checkboxes, only they are steps", "`%s` applies to no step", m.key)
		case m.key == keyApproval:
			b.warn(line, "[approval] holds a step only at the end of a line of the step")
		case m.demoted, b.format == FormatRalph && m.value != "" && !m.isField() && !m.tight && (m.slip == "" || !m.inSentence()):
			b.warn(line, "%s is read as quoted code, not as a key; keys go after the end of a step's sentence", clip(oneLine(b.src[m.from:m.to])))
		}
	}
	return nil
}
