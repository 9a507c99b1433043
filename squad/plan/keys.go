package plan

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var (
	typeName  = regexp.MustCompile(`(?i)^(str|string|int|integer|u?int\d+|[iu]\d\d|usize|long|number|bigint|serial|uuid|guid|objectid|any|unknown|bool|boolean|null)($|[^\w.-])|^["'{<\[$&]|[;,>]$`)
	className = regexp.MustCompile(`^[A-Z][a-z]+([A-Z][a-z]+)*$`)
	agentName = regexp.MustCompile(`(?i)^(claude|codex|opencode|gemini|copilot|opus|sonnet|haiku|gpt-)`)
	plainName = regexp.MustCompile(`^[a-z][\w.-]*$`)
)

// isName reports whether the key is one that code often has as a field.
func (m *mark) isName() bool { return m.key == keyID || m.key == keyModel || m.key == keyProvider }

// isField reports whether a name's value reads as a type or a literal.
func (m *mark) isField() bool {
	return typeName.MatchString(m.value) || m.key != keyID && className.MatchString(m.value) && !agentName.MatchString(m.value)
}

// usesKeys reports whether a checklist holds a mark that can only be ours.
// Names are enough only where nothing suggests another tool.
func (o *outline) usesKeys(foreign bool) bool {
	ids := map[string]int{}
	for _, m := range o.marks {
		switch {
		case m.key == keyFence, m.isCheck() && (m.value != "" || m.slip != "" || !m.followed):
			return true
		case m.inSentence() || m.quoted || m.tight || m.value == "":
		case m.slip != "":
			// A plain checklist may well quote a field named "path".
			if !foreign && !m.isField() && !strings.HasPrefix(m.slip, "`path:") {
				return true
			}
		case m.key == keyRun, m.key == keyPaths, m.key == keyAfter:
			if !typeName.MatchString(m.value) || m.key == keyRun && strings.Contains(m.value, " ") {
				return true
			}
		case foreign || !m.isName() || m.isField():
		case m.key != keyID && agentName.MatchString(m.value):
			return true
		case m.key == keyID && plainName.MatchString(m.value):
			ids[m.value]++
		}
	}
	for _, n := range ids {
		if n > 1 {
			return false
		}
	}
	return o.declared || len(ids) > 0
}

// judge decides which marks count. In a plan that uses no keys, only
// [approval] does.
func (o *outline) judge(keyed bool) {
	named := map[string]bool{}
	for _, m := range o.marks {
		if m.key == keyAfter {
			for _, id := range splitList(m.value) {
				named[id] = true
			}
		}
	}
	for _, m := range o.marks {
		switch {
		case m.key == "" || m.key == keyComment:
		case m.key == keyApproval:
			m.live = !m.followed
		case !keyed:
		case m.key == keyFence || m.isCheck():
			m.live = true
		case m.key == keyID && named[m.value]:
			m.live = true
		case m.isName():
			m.live = !m.followed && !m.isField() && (!m.led || m.slip == "" && agentName.MatchString(m.value))
		case m.slip != "" || m.tight || m.value == "":
			m.live = !m.inSentence() && !m.quoted
		default:
			m.live = !m.quoted
			m.demoted = m.quoted
		}
	}
}

// splitList splits at commas and spaces that are not escaped or in braces.
func splitList(s string) []string {
	depth, escaped := 0, false
	var out []string
	start := 0
	for i, r := range s + " " {
		switch {
		case escaped && i < len(s):
			escaped = false
		case r == '\\':
			escaped = true
		case r == '{':
			depth++
		case r == '}':
			depth = max(0, depth-1)
		case i == len(s) || depth == 0 && (r == ',' || unicode.IsSpace(r)):
			if i > start {
				out = append(out, s[start:i])
			}
			start = i + len(string(r))
		}
	}
	return out
}

// settings is what the marks of a step or a heading set.
type settings struct {
	Step
	placed bool
	// given holds the keys that have been set.
	given []string
}

// once refuses a second value for a key that takes one.
func (s *settings) once(line int, key string) error {
	if slices.Contains(s.given, key) {
		fix := "keep one"
		if key == keyRun {
			fix = "join the commands with &&"
		}
		return fault(line, fix, "`%s` is set twice", key)
	}
	s.given = append(s.given, key)
	return nil
}

// apply sets what a live mark says.
func (s *settings) apply(m *mark, line int) error {
	m.used, m.cut = true, true
	switch {
	case m.slip != "":
		cause, fix, _ := strings.Cut(m.slip, "; ")
		if fix == "" {
			fix = "write `accept: COMMAND`"
		}
		return fault(line, fix, "%s", cause)
	case m.key == keyApproval:
		s.Approval = true
		return nil
	case m.key == keyFence:
		return s.applyFence(m.value, line)
	case m.value == "" || (m.key == keyPaths || m.key == keyAfter) && len(splitList(m.value)) == 0:
		return fault(line, "put the value inside the backticks, or drop the colon if this is only a mention", "`%s:` has an empty value", m.key)
	}
	switch m.key {
	case keyAccept:
		s.Accept = append(s.Accept, m.value)
	case keyAcceptFile:
		s.AcceptFiles = append(s.AcceptFiles, m.value)
	case keyPaths:
		s.Paths = append(s.Paths, splitList(m.value)...)
	case keyAfter:
		if s.placed = true; !strings.EqualFold(m.value, "none") {
			s.After = append(s.After, splitList(m.value)...)
		}
	case keyID:
		if len(splitList(m.value)) != 1 || strings.EqualFold(m.value, "none") {
			return fault(line, "use one word other than \"none\"", "`after` could not name the id %q", clip(m.value))
		}
		fallthrough
	default:
		*s.single(m.key) = m.value
		return s.once(line, m.key)
	}
	return nil
}

// single returns the field of a key that takes one text, or nil.
func (s *settings) single(key string) *string {
	return map[string]*string{
		keyID: &s.ID, keyRun: &s.Run, keyProvider: &s.Provider, keyModel: &s.Model,
		"title": &s.Title, "body": &s.Body, "context": &s.Context,
	}[key]
}
