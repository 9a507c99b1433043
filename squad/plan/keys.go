package plan

import (
	"regexp"
	"strings"
)

// This file decides which marks are keys, and which are code that the plan quotes.

var (
	// typeOrLiteral matches the value in a field declaration, such as `id: string` or `id: "a",`.
	typeOrLiteral = regexp.MustCompile(`(?i)^(` + anyOf(typeNames) + `|u?int\d+|[iu]\d\d)($|[^\w.-])` +
		`|^["'{<\[$&]|[;,>]$`)
	className = regexp.MustCompile(`^[A-Z][a-z]+([A-Z][a-z]+)*$`)
	agentName = regexp.MustCompile(`(?i)^` + anyOf(agentNames))
	plainID   = regexp.MustCompile(`^[a-z][\w.-]*$`)
)

// hasCommonKey reports whether the key is also a common name for a field in code.
func (m *mark) hasCommonKey() bool {
	return m.key == keyID || m.key == keyModel || m.key == keyProvider
}

// looksLikeCode reports whether the value is a type or a literal, as in `model: User`.
func (m *mark) looksLikeCode() bool {
	if typeOrLiteral.MatchString(m.value) {
		return true
	}
	return m.key != keyID && className.MatchString(m.value) && !agentName.MatchString(m.value)
}

// usesKeys reports whether a checklist holds a mark that can only be a key. If the plan looks
// like another tool's, then typos and `id`, `model` and `provider` are not proof enough.
func (o *outline) usesKeys(otherTool bool) bool {
	idCounts := map[string]int{}
	for _, m := range o.marks {
		switch {
		case m.key == keyFence, m.isCheck() && (m.value != "" || m.typo != "" || !m.wordsFollow):
			return true
		case m.inSentence() || m.quoted || m.noSpace || m.value == "":
			continue
		case m.typo != "":
			// A plain checklist may well quote a field named "path".
			if !otherTool && !m.looksLikeCode() && !strings.HasPrefix(m.typo, "`path:") {
				return true
			}
		case m.isWork(), m.key == keyPaths, m.key == keyAfter:
			if !typeOrLiteral.MatchString(m.value) || m.isWork() && strings.Contains(m.value, " ") {
				return true
			}
		case otherTool || !m.hasCommonKey() || m.looksLikeCode():
			continue
		case m.key != keyID && agentName.MatchString(m.value):
			return true
		case m.key == keyID && plainID.MatchString(m.value):
			idCounts[m.value]++
		}
	}
	// Steps never share an id, so an `id` that repeats is quoted code.
	for _, count := range idCounts {
		if count > 1 {
			return false
		}
	}
	return o.declaresFormat || len(idCounts) > 0
}

// activateMarks decides which marks count. In a plan that uses no keys, only the flags do.
func (o *outline) activateMarks(usesKeys bool) {
	namedByAfter := map[string]bool{}
	for _, m := range o.marks {
		if m.key == keyAfter {
			for _, id := range splitList(m.value) {
				namedByAfter[id] = true
			}
		}
	}
	for _, m := range o.marks {
		switch {
		case m.key == "" || m.key == keyComment:
			continue
		case m.isFlag():
			m.active = !m.wordsFollow
		case !usesKeys:
			continue
		case m.key == keyFence || m.isCheck():
			// A check is never dropped, wherever it stands.
			m.active = true
		case m.key == keyID && namedByAfter[m.value]:
			m.active = true
		case m.hasCommonKey():
			namesAgent := m.typo == "" && agentName.MatchString(m.value)
			m.active = !m.wordsFollow && !m.looksLikeCode() && (!m.introduced || namesAgent)
		case m.typo != "" || m.noSpace || m.value == "":
			m.active = !m.inSentence() && !m.quoted
		default:
			m.active = !m.quoted
			m.inactiveAsQuoted = m.quoted
		}
	}
}
