package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
)

// The formats that Parse reads.
const (
	// FormatRalph is our own. Plans for radioactive-ralph are read as it too.
	FormatRalph Format = "ralph"
	// FormatSpecKit is spec-kit's tasks.md.
	FormatSpecKit Format = "spec-kit"
	// FormatKiro is Kiro's tasks.md.
	FormatKiro Format = "kiro"
	// FormatOpenSpec is OpenSpec's tasks.md.
	FormatOpenSpec Format = "openspec"
	// FormatRalphy is ralphy's PRD.md.
	FormatRalphy Format = "ralphy"
	// FormatRalphyYAML is ralphy's tasks.yaml, or the same in JSON.
	FormatRalphyYAML Format = "ralphy-yaml"
	// FormatPRDJSON is a prd.json of user stories.
	FormatPRDJSON Format = "prd-json"
	// FormatTaskMaster is Task Master's tasks.json.
	FormatTaskMaster Format = "taskmaster"
	// FormatSuperpowers is a superpowers plan of "Task N" sections.
	FormatSuperpowers Format = "superpowers"
	// FormatRalphex is any other plan of "Task N" sections, as ralphex and some BMAD stories have them.
	FormatRalphex Format = "ralphex"
	// FormatBMAD is a BMAD story with checkboxes under "Tasks / Subtasks".
	FormatBMAD Format = "bmad"
	// FormatCursor is Cursor's .plan.md, with todos in its front matter.
	FormatCursor Format = "cursor"
	// FormatGSD is GSD's PLAN.md, with <task> elements.
	FormatGSD Format = "gsd"
	// FormatBacklog is one task of Backlog.md.
	FormatBacklog Format = "backlog"
	// FormatBeads is beads' issues.jsonl.
	FormatBeads Format = "beads"
	// FormatHeadings is any Markdown with a numbered heading for each task.
	FormatHeadings Format = "headings"
	// FormatTable is any Markdown with a row of a table for each task.
	FormatTable Format = "table"
	// FormatList is any JSON or YAML with a list of tasks.
	FormatList Format = "list"
)

var formats = []Format{
	FormatRalph, FormatSpecKit, FormatKiro, FormatOpenSpec, FormatRalphy,
	FormatRalphyYAML, FormatPRDJSON, FormatTaskMaster, FormatSuperpowers,
	FormatRalphex, FormatBMAD, FormatCursor, FormatGSD, FormatBacklog, FormatBeads,
	FormatHeadings, FormatTable, FormatList,
}

// Order overrides the order that a plan's layout implies. Dependencies that
// the plan writes out always hold.
type Order string

// The orders.
const (
	// OrderParallel lets the steps of each group run at once.
	OrderParallel Order = "parallel"
	// OrderSerial runs one step at a time.
	OrderSerial Order = "serial"
)

// Unit says what part of a plan makes one step.
type Unit string

// The units.
const (
	// UnitItem makes a step of each list item or task.
	UnitItem Unit = "item"
	// UnitHeading makes a step of each section.
	UnitHeading Unit = "heading"
)

// Options says how to read a plan. The zero value detects the format and
// follows its rules.
type Options struct {
	Format Format
	Order  Order
	Unit   Unit
	// Tag chooses one of a Task Master file's task lists. It is an error if the file lacks it.
	Tag string
	// CurrentTag is the tag that Task Master is working on. It is read if Tag is empty and the file has it.
	CurrentTag string
}

// MaxSize is the size in bytes of the largest plan that Parse reads.
const MaxSize = 8 << 20

const (
	maxSteps = 10_000
	maxEdges = 1_000_000
	maxLines = 200_000
	maxDepth = 32
	// maxInherited limits the bytes of context and keys that all steps together inherit.
	maxInherited = 256 << 20
	maxWarnings  = 20
)

// Parse reads and validates a plan. The name appears in errors, and helps to
// detect the format. Every error is an *Error.
func Parse(name string, src []byte, opts Options) (*Plan, error) {
	if err := opts.validate(); err != nil {
		return nil, err
	}
	p, err := parse(name, src, opts)
	if e, ok := errors.AsType[*Error](err); ok {
		e.File = name
	}
	return p, err
}

func (o Options) validate() error {
	return cmp.Or(
		checkOption("format", o.Format, formats...),
		checkOption("order", o.Order, OrderParallel, OrderSerial),
		checkOption("unit", o.Unit, UnitItem, UnitHeading),
	)
}

// checkOption refuses a value that is neither empty nor one of the choices.
func checkOption[T ~string](option string, value T, choices ...T) error {
	if value == "" || slices.Contains(choices, value) {
		return nil
	}
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	fix := suggest(string(value), names, "use one of "+strings.Join(names, ", "))
	return errorAt(0, fix, "unknown %s %q", option, value)
}

// reader holds the state of one call to Parse.
type reader struct {
	name   string
	opts   Options
	format Format
	title  string
	// steps are in the order in which they run.
	steps    []*parsedStep
	warnings []string
	guesses  []string
	// settled is set if the user has said how to read the plan, so that no reading is a guess.
	settled bool
	// omittedWarnings counts the warnings beyond maxWarnings.
	omittedWarnings int
	// sharesOtherSections is set if every step is given all the sections that hold no
	// step, and not only those above the first step.
	sharesOtherSections bool
}

func (r *reader) warn(line int, format string, args ...any) {
	if len(r.warnings) >= maxWarnings {
		r.omittedWarnings++
		return
	}
	r.warnings = append(r.warnings, errorAt(line, "", format, args...).Error())
}

// warnFirst puts a warning about the plan as a whole before the others, so that it is never cut off.
func (r *reader) warnFirst(line int, format string, args ...any) {
	r.warnings = slices.Insert(r.warnings, 0, errorAt(line, "", format, args...).Error())
	if len(r.warnings) > maxWarnings {
		r.warnings = r.warnings[:maxWarnings]
		r.omittedWarnings++
	}
}

// guess warns that the plan has another plausible reading, or that text which looks like steps is lost.
func (r *reader) guess(line int, format string, args ...any) {
	r.warnFirst(line, format, args...)
	// One doubt is enough for a line.
	isOfLine := func(guess string) bool { return strings.HasPrefix(guess, fmt.Sprintf("line %d:", line)) }
	if !r.settled && len(r.guesses) < maxWarnings && !slices.ContainsFunc(r.guesses, isOfLine) {
		r.guesses = append(r.guesses, r.warnings[0])
	}
}

// read sets the format, the title and the steps.
func (r *reader) read(src string) error {
	switch {
	case r.format == FormatBeads, r.format == "" && looksLikeBeads(r.name, src):
		r.format = FormatBeads
		return r.readBeads(src)
	case r.isData(src):
		return r.readData(src)
	}
	return r.readMarkdown(src)
}

func parse(name string, src []byte, opts Options) (*Plan, error) {
	if len(src) > MaxSize {
		return nil, errorAt(0, "split it into several plans", "the plan is larger than %d MB", MaxSize>>20)
	}
	content, err := text.Decode(name, src)
	if e, ok := errors.AsType[*text.EncodingError](err); ok {
		return nil, &Error{Line: e.Line, Cause: e.Cause, Fix: e.Fix}
	}
	if strings.Count(content, "\n") > maxLines {
		return nil, errorAt(0, "split it into several plans", "the plan has more than %d lines", maxLines)
	}
	r := &reader{name: name, opts: opts, format: opts.Format, settled: opts.Format != "" || opts.Unit != ""}
	if err := r.read(content); err != nil {
		return nil, err
	}
	if opts.Tag != "" && r.format != FormatTaskMaster {
		return nil, errorAt(0, "leave out --tag", "a %s plan has no tags", r.format)
	}
	if err := checkStepCount(len(r.steps)); err != nil {
		return nil, err
	}
	steps, err := r.orderSteps()
	if err != nil {
		return nil, err
	}
	if r.omittedWarnings > 0 {
		more := fmt.Sprintf("%d more warnings about the plan's text are not shown", r.omittedWarnings)
		r.warnings = append(r.warnings, more)
	}
	return &Plan{Format: r.format, Title: r.title, Steps: steps, warnings: r.warnings, guesses: r.guesses}, nil
}

// oneLine replaces each run of white space with one space.
func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }

// paragraphs joins the parts that are not empty, with a blank line between them.
func paragraphs(parts ...string) string {
	parts = slices.DeleteFunc(slices.Clone(parts), func(s string) bool { return s == "" })
	return strings.Join(parts, "\n\n")
}

// labelled returns a field's text under its name, or "" if there is no text.
func labelled(name, value string) string {
	if value == "" {
		return ""
	}
	return name + ":\n" + value
}

func isBlank(s string) bool { return strings.TrimSpace(s) == "" }
