package plan

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/ralph-squad/ralph/internal/base/glob"
)

// intendedKey returns the key for which word is a typo, or "".
func intendedKey(word, value string) string {
	if slices.Contains(realWords, word) {
		return ""
	}
	word = strings.NewReplacer("-", "", "_", "", " ", "").Replace(word)
	switch {
	case misspelledKeys[word] != "":
		return misspelledKeys[word]
	case isTypoFor(word, keyAccept):
		return keyAccept
	case levenshtein.ComputeDistance(word, "acceptfile") <= 2:
		return keyAcceptFile
	case isTypoFor(word, keyPaths) && glob.Check(value) == nil:
		return keyPaths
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
	switch {
	// With no space, it is the name of a script, such as `check:types`.
	case slices.Contains(wordsForAccept, word) && !noSpace:
		return &mark{hint: "`" + word + ":` is not a key; a check is written `accept: COMMAND`"}
	case slices.Contains(wordsForAfter, word):
		return &mark{hint: "`" + word + ":` is not a key; a dependency is written `after: ID`"}
	}
	return nil
}
