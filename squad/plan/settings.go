package plan

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// settings is what the keys of one step or one heading have set.
type settings struct {
	Step
	// explicitAfter is set when an `after` key replaces the order of the document.
	explicitAfter bool
	// togetherLine is the line of a [together] mark, or 0.
	togetherLine int
	// given holds the keys that take a single value and have been set.
	given []string
}

// apply sets what an active mark says.
func (s *settings) apply(m *mark, line int) error {
	m.applied = true
	m.removed = true
	takesList := m.key == keyPaths || m.key == keyAfter
	switch {
	case m.typo != "":
		cause, fix, _ := strings.Cut(m.typo, "; ")
		if fix == "" {
			fix = "write `accept: COMMAND`"
		}
		return errorAt(line, fix, "%s", cause)
	case m.key == keyApproval:
		s.Approval = true
		return nil
	case m.key == keyHold:
		s.Hold = true
		return nil
	case m.key == keyTogether:
		s.togetherLine = line
		return nil
	case m.key == keyFence:
		return s.applyFence(m.value, line)
	case m.value == "" || takesList && len(splitList(m.value)) == 0:
		const fix = "put the value inside the backticks, or drop the colon if this is only a mention"
		return errorAt(line, fix, "`%s:` has an empty value", m.key)
	}
	return s.applyKey(m.key, m.value, line)
}

func (s *settings) applyKey(key, value string, line int) error {
	isNone := strings.EqualFold(value, "none")
	if key == keyID && (isNone || len(splitList(value)) != 1) {
		return errorAt(line, `use one word other than "none"`, "`after` could not name the id %q", clip(value))
	}
	switch key {
	case keyAccept:
		s.Accept = append(s.Accept, value)
	case keyAcceptFile:
		s.AcceptFiles = append(s.AcceptFiles, value)
	case keyPaths:
		s.Paths = append(s.Paths, splitList(value)...)
	case keyAfter:
		s.explicitAfter = true
		if !isNone {
			s.After = append(s.After, splitList(value)...)
		}
	default:
		*s.textField(key) = value
		return s.recordGiven(key, line)
	}
	return nil
}

// recordGiven notes that a key with a single value has been set, and refuses a second value.
func (s *settings) recordGiven(key string, line int) error {
	if slices.Contains(s.given, key) {
		fix := "keep one"
		if key == keyRun || key == keyFindings {
			fix = "join the commands with &&"
		}
		return errorAt(line, fix, "`%s` is set twice", key)
	}
	s.given = append(s.given, key)
	return nil
}

// textField returns the field of a key that takes one text, or nil.
func (s *settings) textField(key string) *string {
	return map[string]*string{
		keyID:       &s.ID,
		keyRun:      &s.Run,
		keyFindings: &s.Findings,
		"together":  &s.Together,
		keyProvider: &s.Provider,
		keyModel:    &s.Model,
		"title":     &s.Title,
		"body":      &s.Body,
		"context":   &s.Context,
	}[key]
}

// listField returns the field of a key that takes a list, or nil.
func (s *settings) listField(key string) *[]string {
	return map[string]*[]string{
		keyAccept:     &s.Accept,
		keyAcceptFile: &s.AcceptFiles,
		keyPaths:      &s.Paths,
		keyAfter:      &s.After,
	}[key]
}

// boolField returns the field of a key that is true or false, or nil.
func (s *settings) boolField(key string) *bool {
	return map[string]*bool{
		"done":     &s.Done,
		"approval": &s.Approval,
		"hold":     &s.Hold,
	}[key]
}

// splitList splits at the commas and spaces that are neither escaped nor in braces.
func splitList(s string) []string {
	var parts []string
	start := 0
	depth := 0
	escaped := false
	for i, r := range s {
		switch {
		case escaped:
			escaped = false
		case r == '\\':
			escaped = true
		case r == '{':
			depth++
		case r == '}':
			depth = max(0, depth-1)
		case depth == 0 && (r == ',' || unicode.IsSpace(r)):
			if i > start {
				parts = append(parts, s[start:i])
			}
			start = i + utf8.RuneLen(r)
		}
	}
	if start < len(s) {
		parts = append(parts, s[start:])
	}
	return parts
}
