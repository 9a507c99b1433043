package plan

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/ralph-squad/ralph/internal/base/glob"
)

// realWords are one letter away from a key, but too common in code to be taken for typos.
var realWords = strings.Fields(`accent accepted mode modes models modal modem motel alter rafter
	provide provides provided providers maths oaths baths pats urn`)

// intendedKey returns the key for which word is a typo, or "".
func intendedKey(word, value string) string {
	if slices.Contains(realWords, word) {
		return ""
	}
	word = strings.NewReplacer("-", "", "_", "", " ", "").Replace(word)
	switch {
	case isTypoFor(word, keyAccept),
		slices.Contains([]string{"acceptance", "acepts", "acceptcmd", "acceptcommand"}, word):
		return keyAccept
	case levenshtein.ComputeDistance(word, "acceptfile") <= 2, word == "acceptpath":
		return keyAcceptFile
	case isTypoFor(word, keyPaths) && glob.Check(value) == nil:
		return keyPaths
	case slices.Contains([]string{"rnu", "runn", "ruun"}, word):
		return keyRun
	}
	for _, key := range []string{keyAfter, keyProvider, keyModel} {
		if isTypoFor(word, key) {
			return key
		}
	}
	return ""
}

// isTypoFor reports whether word is key with one letter wrong, or with two swapped.
func isTypoFor(word, key string) bool {
	distance := levenshtein.ComputeDistance(word, key)
	return distance <= 1 || distance == 2 && sameLetters(word, key)
}

func sameLetters(a, b string) bool {
	sorted := func(s string) []byte { return slices.Sorted(slices.Values([]byte(s))) }
	return slices.Equal(sorted(a), sorted(b))
}

// synonymHint returns a mark that warns of another word for `accept` or `after`, or nil.
func synonymHint(word string, noSpace bool) *mark {
	switch word {
	case "check", "verify", "expect", "gate":
		// With no space, it is the name of a script, such as `check:types`.
		if !noSpace {
			return &mark{hint: "`" + word + ":` is not a key; a check is written `accept: COMMAND`"}
		}
	case "depends", "depends-on", "depends_on", "needs", "deps":
		return &mark{hint: "`" + word + ":` is not a key; a dependency is written `after: ID`"}
	}
	return nil
}
