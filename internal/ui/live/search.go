package live

import (
	"regexp"
	"sort"
	"strings"

	tea "charm.land/bubbletea/v2"
)

// search is a query and what it found on the page.
type search struct {
	query   string
	matches int
	// lastRow is the row in which the last match begins.
	lastRow int
}

func (p *pager) onSearchKey(key tea.KeyPressMsg) {
	switch key.String() {
	case "esc":
		p.searchEditor = nil
	case "enter":
		query := p.searchEditor.text()
		p.searchEditor = nil
		p.find(query)
		if p.isPastLastMatch() {
			p.viewport.HighlightNext() // start again from the top
		}
	default:
		p.searchEditor.update(key)
	}
}

// find highlights each occurrence of query, and selects the first one from the
// top visible row on. An empty query ends the search.
func (p *pager) find(query string) {
	p.viewport.ClearHighlights()
	p.search = search{query: query}
	if query == "" {
		return
	}
	// Searching the content, not its rows, also finds a match that is wrapped.
	matches := queryPattern(query).FindAllStringIndex(p.content, -1)
	if len(matches) == 0 {
		return
	}
	lastStart := matches[len(matches)-1][0]
	p.search.matches = len(matches)
	p.search.lastRow = strings.Count(p.content[:lastStart], "\n") + p.wrapsUpTo(lastStart)
	// In the viewport's text, each wrap has added a newline.
	for _, match := range matches {
		match[0] += p.wrapsUpTo(match[0])
		match[1] += p.wrapsUpTo(match[1] - 1)
	}
	p.viewport.SetHighlights(matches)
}

// queryPattern matches query as plain text. Case matters only if the query has
// a capital letter.
func queryPattern(query string) *regexp.Regexp {
	pattern := regexp.QuoteMeta(query)
	if query == strings.ToLower(query) {
		pattern = "(?i)" + pattern
	}
	return regexp.MustCompile(pattern)
}

// wrapsUpTo counts the wraps that come before the byte at an offset in the content.
func (p *pager) wrapsUpTo(offset int) int { return sort.SearchInts(p.wraps, offset+1) }

// isPastLastMatch reports whether all matches are above the visible rows. The
// viewport then has none of them selected.
func (p *pager) isPastLastMatch() bool {
	return p.search.matches > 0 && p.search.lastRow < p.viewport.YOffset()
}

func (p *pager) previousMatch() {
	if p.isPastLastMatch() {
		// With none selected, the viewport would skip the last match. The one
		// before the first is the last.
		p.viewport.HighlightNext()
	}
	p.viewport.HighlightPrevious()
}
