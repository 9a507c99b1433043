package plan

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestTheDocsHaveEveryWordList(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/plan-words.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, words := range [][]string{
		linkingWords, namingWords, joiningWords, typeNames, agentNames,
		slices.Sorted(maps.Keys(misspelledKeys)), realWords, wordsForAccept, wordsForAfter,
		criteriaHeadings, closingHeadings, closingAdjectives, notesHeadings, countingWords,
	} {
		if cell := "| " + strings.Join(words, ", ") + " |"; !strings.Contains(string(page), cell) {
			t.Errorf("docs/plan-words.md lacks %s", cell)
		}
	}
}
