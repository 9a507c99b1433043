package plan

import (
	"regexp"
	"slices"
	"strings"
)

// This file has every word to which the reader gives a meaning, but for the keys and the
// grammars of other tools. docs/plan-words.md gives the rule for each list, and a test keeps the
// two alike. A change to a list changes how people's plans are read.

// The words around a key.
var (
	// linkingWords cannot end a sentence, so the code after one is part of the sentence.
	linkingWords = wordList("an, as, containing, e.g., i.e., like, of, says, the, to, using, with")
	// namingWords can end a sentence, but the name of a field often follows one.
	namingWords = wordList("add, adds, field, has, have, header, is, key, option, property, " +
		"return, returns, set, sets, use, uses")
	// joiningWords may stand between two keys.
	joiningWords = wordList("and, or")
)

// The values of `id`, `model` and `provider`.
var (
	// typeNames show that code declares a field, as in `id: string`.
	typeNames = wordList("any, bigint, bool, boolean, guid, int, integer, long, null, number, objectid, " +
		"serial, str, string, unknown, usize, uuid")
	// agentNames start the value of a `model` or `provider` that is surely a key.
	agentNames = wordList("claude, codex, copilot, gemini, gpt-, haiku, opencode, opus, sonnet")
)

// The words that are nearly keys.
var (
	// misspelledKeys holds the misspellings that the edit distance does not find, with their keys.
	misspelledKeys = map[string]string{
		"acceptance":    keyAccept,
		"acceptcmd":     keyAccept,
		"acceptcommand": keyAccept,
		"acepts":        keyAccept,
		"acceptpath":    keyAcceptFile,
		"rnu":           keyRun,
		"runn":          keyRun,
		"ruun":          keyRun,
	}
	// realWords are one letter away from a key, and are not misspellings.
	realWords = wordList("accent, accepted, alter, baths, maths, modal, mode, models, modem, modes, motel, oaths, " +
		"pats, provide, provided, providers, provides, rafter, urn")
	// wordsForAccept and wordsForAfter are what people write in place of those keys.
	wordsForAccept = wordList("check, expect, gate, verify")
	wordsForAfter  = wordList("depends, depends-on, depends_on, deps, needs")
)

// The words of headings.
var (
	// criteriaHeadings start the heading of a list that says when the work is finished.
	criteriaHeadings = wordList("acceptance criteria, completion criteria, definition of done, dod, done criteria, " +
		"done when, exit criteria, self review, self-review, success criteria")
	// closingHeadings start the heading of a list that may say so too, or may be work.
	closingHeadings = wordList("acceptance, checklist, checks, gates, post completion, post-completion, review, " +
		"sign off, sign-off, signoff, validation, verification")
	// closingAdjectives may come before either.
	closingAdjectives = wordList("final, quality")
	// notesHeadings are the headings of sections that are not work.
	notesHeadings = wordList("assumptions, background, constraints, context, goals, non goals, non-goals, " +
		"not in scope, note, notes, open questions, out of scope, overview, references, risks, summary")
	// countingWords come before the number of a numbered section.
	countingWords = wordList("part, phase, stage, step, task")
)

func wordList(words string) []string { return strings.Split(words, ", ") }

// anyOf returns a regular expression that matches any word of the lists.
func anyOf(lists ...[]string) string {
	var patterns []string
	for _, word := range slices.Concat(lists...) {
		pattern := regexp.QuoteMeta(word)
		if strings.HasSuffix(word, ".") {
			pattern += ",?" // as in "e.g.,"
		}
		patterns = append(patterns, pattern)
	}
	return "(?:" + strings.Join(patterns, "|") + ")"
}
