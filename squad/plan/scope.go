package plan

import (
	"cmp"
	"fmt"
	"slices"
)

// scope is the context and the keys that steps inherit from a heading above
// them, or from a plain list item in which they are nested.
type scope struct {
	settings
	// loaded is set once the settings have been read. They are read on first use.
	loaded bool
}

// addScopesAbove makes an empty scope for each item and section above a step.
func (b *builder) addScopesAbove(src *stepSource) {
	for it := src.item; it != nil && it.parent != nil; it = it.parent {
		b.itemScopes[it.parent] = &scope{}
	}
	for s := src.section; s != nil && b.sectionScopes[s] == nil; s = s.parent {
		b.sectionScopes[s] = &scope{}
	}
}

// readPreface collects the sections that come before the first step and have
// no steps below them, such as an overview. Every step inherits them.
// Some formats add the later sections that have no steps.
func (b *builder) readPreface(sources []*stepSource) {
	byOffset := func(a, b *stepSource) int { return cmp.Compare(a.from, b.from) }
	first := slices.MinFunc(sources, byOffset)
	last := slices.MaxFunc(sources, byOffset)

	owner := last.section.parent
	for owner != nil && owner.level > 0 && owner.from >= first.section.from {
		owner = owner.parent
	}
	b.prefaceOwner = owner

	var parts []string
	for _, s := range b.sections {
		hasContent := len(s.prose)+len(s.items) > 0
		if s.to <= first.from && b.sectionScopes[s] == nil && hasContent {
			parts = append(parts, "**"+b.headingOf(s)+"**", b.contextOf(s))
		}
	}
	if b.sharesOtherSections {
		for _, s := range b.laterSections(sources) {
			if b.contentOf(s) != "" {
				parts = append(parts, b.asContext(s))
			}
		}
	}
	b.preface = paragraphs(parts...)
}

// contextOf returns the text of a section, without its steps.
func (b *builder) contextOf(s *section) string {
	blocks := slices.Concat(s.prose, b.contextItems(s.items))
	slices.SortFunc(blocks, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	parts := make([]string, len(blocks))
	for i, block := range blocks {
		parts[i] = b.text(block)
	}
	return paragraphs(parts...)
}

// contextItems returns the items that neither are steps nor hold any.
// Neighbours share one span, so that they stay one list.
func (b *builder) contextItems(items []*item) []span {
	var blocks []span
	previousIsContext := false
	for _, it := range items {
		switch {
		case b.isStep[it]:
			previousIsContext = false
		case b.itemScopes[it] != nil:
			blocks = append(blocks, b.contextItems(it.children)...)
			blocks = append(blocks, textAfterLists(it)...)
			previousIsContext = false
		case previousIsContext && blocks[len(blocks)-1].to == it.from:
			blocks[len(blocks)-1].to = it.to
		default:
			blocks = append(blocks, it.span)
			previousIsContext = true
		}
	}
	return blocks
}

// textAfterLists returns the text that follows each of the lists in an item.
func textAfterLists(it *item) []span {
	var blocks []span
	for i, child := range it.children {
		next := it.to
		if i+1 < len(it.children) {
			next = it.children[i+1].from
		}
		if child.to < next {
			blocks = append(blocks, span{child.to, next})
		}
	}
	return blocks
}

// sectionScope returns what the steps of a section inherit.
func (b *builder) sectionScope(s *section) (*scope, error) {
	if s == nil {
		return &scope{}, nil
	}
	sc := b.sectionScopes[s]
	if sc.loaded {
		return sc, nil
	}
	outer, err := b.sectionScope(s.parent)
	if err != nil {
		return nil, err
	}
	for _, block := range append([]span{s.heading}, s.prose...) {
		if err := b.applyToScope(sc, block); err != nil {
			return nil, err
		}
	}
	sc.Context = b.contextOf(s)
	sc.Group = b.headingOf(s)
	b.nameTogether(&sc.settings, s)
	sc.loaded = true
	if s == b.prefaceOwner {
		sc.Context = paragraphs(sc.Context, b.preface)
	}
	return sc, b.inherit(&sc.Step, outer)
}

// scopeAround returns what an item inherits.
func (b *builder) scopeAround(it *item) (*scope, error) {
	parent := it.parent
	if parent == nil {
		return b.sectionScope(it.section)
	}
	sc := b.itemScopes[parent]
	if sc.loaded {
		return sc, nil
	}
	outer, err := b.scopeAround(parent)
	if err != nil {
		return nil, err
	}
	if b.isStep[parent] {
		// A step keeps its text and its keys to itself.
		return outer, nil
	}
	parentText := span{parent.textStart, max(parent.textStart, parent.children[0].from)}
	if err := b.applyToScope(sc, parentText); err != nil {
		return nil, err
	}
	if sc.togetherLine > 0 {
		return nil, misplacedTogether(sc.togetherLine)
	}
	sc.Context = b.text(parentText)
	sc.Group = outer.Group
	sc.loaded = true
	return sc, b.inherit(&sc.Step, outer)
}

// stepOnlyKeys are the keys that cannot be inherited.
var stepOnlyKeys = []string{keyID, keyRun, keyFindings, keyAfter, keyFence}

// applyToScope applies the keys in a block that belongs to no step.
func (b *builder) applyToScope(sc *scope, block span) error {
	for _, m := range b.marksIn(block) {
		if !m.active {
			continue
		}
		if m.inSentence() && (!m.isCheck() || m.value == "") {
			m.active = false
			continue
		}
		line := b.line(m.from)
		if m.typo == "" && slices.Contains(stepOnlyKeys, m.key) {
			const fix = "put it in a list item, indented under the item's first line"
			return errorAt(line, fix, "`%s` stands outside any step", m.key)
		}
		if err := sc.apply(m, line); err != nil {
			return err
		}
		// A sentence keeps its check, so that it stays whole.
		m.removed = !m.inSentence()
	}
	return nil
}

// inherit adds a scope's context and checks to a step, and fills in its defaults.
func (b *builder) inherit(s *Step, from *scope) error {
	const stringHeaderSize = 16
	b.inheritedBytes += len(from.Context) + stringHeaderSize*(len(from.Accept)+len(from.AcceptFiles)+len(from.Paths))
	if b.inheritedBytes > maxInherited {
		return tooMuchContext(s.Line, "move long text into a file that the steps name")
	}
	s.Context = paragraphs(from.Context, s.Context)
	s.Accept = slices.Concat(s.Accept, from.Accept)
	s.AcceptFiles = slices.Concat(s.AcceptFiles, from.AcceptFiles)
	if len(s.Paths) == 0 {
		s.Paths = slices.Clone(from.Paths)
	}
	if s.Run == "" {
		s.Provider = cmp.Or(s.Provider, from.Provider)
		s.Model = cmp.Or(s.Model, from.Model)
	}
	s.Approval = s.Approval || from.Approval
	s.Hold = s.Hold || from.Hold
	s.Together = cmp.Or(from.Together, s.Together)
	return nil
}

// nameTogether names the steps of a section that is marked [together] after its heading.
func (b *builder) nameTogether(s *settings, sec *section) {
	if s.togetherLine == 0 {
		return
	}
	heading := clip(cmp.Or(b.headingOf(sec), "Steps"))
	s.Together = heading
	for n := 2; b.togetherNames[s.Together]; n++ {
		s.Together = fmt.Sprintf("%s (%d)", heading, n)
	}
	b.togetherNames[s.Together] = true
}

func misplacedTogether(line int) error {
	const fix = "move it to the end of the heading above the steps that must land as one"
	return errorAt(line, fix, "%s stands on a list item", keyTogether)
}

func tooMuchContext(line int, fix string) error {
	return errorAt(line, fix, "the steps inherit more than %d MB of context in all", maxInherited>>20)
}
