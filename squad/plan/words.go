package plan

import (
	"regexp"
	"slices"
	"strings"
)

// This file has every word to which the reader gives a meaning, but for the keys and the
// grammars of other tools. docs/formats.md gives the rules, and sends its readers here for the
// words. Case does not matter. A change to a list changes how people's plans are read.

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
		"done when, exit criteria, pass criteria, self review, self-review, success criteria, success metrics")
	// closingHeadings start the heading of a list that may say so too, or may be work.
	closingHeadings = wordList("acceptance, checklist, checks, gates, post completion, post-completion, review, " +
		"sign off, sign-off, signoff, validation, verification")
	// closingAdjectives may come before either.
	closingAdjectives = wordList("automated, deployment, final, manual, quality, release")
	// testHeadings start the heading of a list that says how to test the work beside it.
	testHeadings = wordList("checkpoint, deliverable, deliverables, test, testing, tests, verify")
	// notesHeadings are the headings of sections that are not work.
	notesHeadings = wordList("alternatives, alternatives considered, assumptions, background, benefits, constraints, " +
		"context, current state, decisions, files to modify, goals, note, notes, open questions, overview, problem, " +
		"references, requirements, risks, summary, table of contents, tech stack")
	// excludedHeadings are the headings of notes that say what is not to be done.
	excludedHeadings = wordList("future enhancements, future improvements, future work, non goals, non-goals, " +
		"not in scope, out of scope, post-mvp")
	// nextHeadings start the heading of a list that may be the work that is left.
	nextHeadings = wordList("backlog, next, open, pending, planned, remaining, to do, todo, upcoming")
	// workHeadings say that the steps follow. workAdjectives may come before them.
	workHeadings = wordList("action items, backlog, changes, implementation, implementation plan, milestones, " +
		"phases, prompts, steps, stories, tasks, to do, to-do, todo, work, work items")
	workAdjectives = wordList("detailed, development, implementation, key, proposed, remaining, user")
	// taskWords come before the number of one task, and groupWords before that of a task or of a group of them.
	taskWords = wordList("commit, paso, passo, pr, prompt, schritt, step, story, t, tarea, tarefa, task, ticket, us, " +
		"задача, шаг, 任务, 步骤")
	groupWords = wordList("chunk, epic, etapa, étape, fase, iteration, milestone, part, phase, slice, sprint, stage, " +
		"итерация, фаза, этап, 阶段")
	// vagueWords count the steps of a description as often as those of a plan.
	vagueWords = wordList("part, stage, step")
	// rankWords, in brackets, say how large or urgent a numbered section is, and not whether it is done.
	rankWords = wordList("critical, day, days, high, hour, hours, important, low, medium, mvp, optional, priority, " +
		"required, week, weeks")
	// laterWords, in brackets, put a numbered section off.
	laterWords = wordList("cancelled, deferred, future, later, out of scope, post-mvp, skipped")
)

// The fields of a record or the columns of a table, and the values of a status.
var (
	idFields    = wordList("id, #, no, task id")
	titleFields = wordList("title, name, task, step, story, action, content, feature, summary, description, " +
		"text, item, stage, phase, tarea, tarefa, задача, 任务")
	flagFields       = wordList("passes, passed, completed, complete, done")
	statusFields     = wordList("status, state")
	dependencyFields = wordList("dependencies, depends on, depends, deps, blocked by")

	doneStatuses = wordList("1, closed, complete, completed, done, finished, implemented, on, passed, passing, " +
		"true, x, yes")
	openStatuses = wordList("0, backlog, doing, failing, false, hooked, in progress, no, not started, off, open, " +
		"pending, planned, ready, to do, todo")
	// heldStatuses keep a task's own tool from offering it.
	heldStatuses = wordList("blocked, canceled, cancelled, deferred, pinned, review, skipped")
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
