package findings

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// This file knows the findings at which a checker stops. That only tells a finding which has
// come to light from one that was caused: the checker must pass in the end either way.

var (
	syntaxRule    = regexp.MustCompile(`^(?:TS1\d{3}|(?:invalid-)?syntax|E999)$`)
	syntaxMessage = regexp.MustCompile(
		`(?i)\b(?:syntax ?error|parsing error|invalid syntax|unclosed delimiter)|` +
			`^expected .*, found |^expected .* before `)
)

// IsSyntaxError reports whether the checker could not parse the file.
func (f Finding) IsSyntaxError() bool {
	return syntaxRule.MatchString(f.Rule) || syntaxMessage.MatchString(f.Message)
}

func (f Finding) hides(other Finding) bool {
	switch {
	case f.IsSyntaxError():
		return true
	case path.Ext(f.File) == ".go" && (f.Rule == "" || f.Rule == "typecheck"):
		// Go gives a package's first errors, and vets only one that compiles.
		return path.Dir(f.File) == path.Dir(other.File)
	case path.Ext(f.File) == ".rs" && strings.HasPrefix(f.Rule, "E0"):
		// rustc resolves names, then checks types, and lints last.
		return strings.HasPrefix(f.Rule, "E04") || other.Rule == ""
	}
	return false
}

// NotHiddenBy returns the findings that a checker would have printed beside some others.
func (l List) NotHiddenBy(others List) List {
	return l.Where(func(f Finding) bool {
		return !slices.ContainsFunc(others, func(other Finding) bool { return other.hides(f) })
	})
}
