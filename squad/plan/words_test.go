package plan

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// The docs name a list of words.go in each row, with some of its words.
func TestTheDocsQuoteTheWordLists(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/formats.md")
	if err != nil {
		t.Fatal(err)
	}
	for name, words := range map[string][]string{
		"linkingWords": linkingWords, "namingWords": namingWords, "typeNames": typeNames, "agentNames": agentNames,
		"wordsForAccept": wordsForAccept, "wordsForAfter": wordsForAfter, "realWords": realWords,
		"criteriaHeadings": criteriaHeadings, "closingHeadings": closingHeadings,
		"notesHeadings": notesHeadings, "workHeadings": workHeadings, "excludedHeadings": excludedHeadings,
	} {
		row := regexp.MustCompile(`(?m)^\| ` + "`" + name + "`" + ` \| (.+?) \|`).FindSubmatch(page)
		if row == nil {
			t.Errorf("docs/formats.md has no row for %s", name)
			continue
		}
		for word := range strings.SplitSeq(string(row[1]), ", ") {
			if !isOneOf(word, words) {
				t.Errorf("docs/formats.md has %q, which is not in %s", word, name)
			}
		}
	}
}
