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
)

var formats = []Format{
	FormatRalph, FormatSpecKit, FormatKiro, FormatOpenSpec, FormatRalphy,
	FormatRalphyYAML, FormatPRDJSON, FormatTaskMaster, FormatSuperpowers,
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
}

// MaxSize is the size in bytes of the largest plan that Parse reads.
const MaxSize = 8 << 20

const (
	maxSteps = 10_000
	maxEdges = 1_000_000
	maxLines = 200_000
	maxDepth = 32
	// maxInherited bounds the context and keys that steps inherit, in sum.
	maxInherited = 256 << 20
	maxWarnings  = 20
)

// Error is a fault in a plan.
type Error struct {
	// File is empty for a plan that was built in Go.
	File string
	// Line counts from 1. It is 0 for a fault of the whole plan.
	Line  int
	Cause string
	Fix   string
}

// Error returns "file:line: cause; fix", without the parts that are unknown.
func (e *Error) Error() string {
	msg := e.Cause
	if e.Fix != "" {
		msg += "; " + e.Fix
	}
	switch {
	case e.File != "" && e.Line > 0:
		return fmt.Sprintf("%s:%d: %s", e.File, e.Line, msg)
	case e.File != "":
		return e.File + ": " + msg
	case e.Line > 0:
		return fmt.Sprintf("line %d: %s", e.Line, msg)
	}
	return msg
}

func fault(line int, fix, cause string, args ...any) error {
	return &Error{Line: line, Cause: fmt.Sprintf(cause, args...), Fix: fix}
}

// Parse reads and validates a plan. The name appears in errors, and helps to
// tell the format. Every error is an *Error.
func Parse(name string, src []byte, opts Options) (*Plan, error) {
	if err := cmp.Or(
		choose("format", opts.Format, formats...),
		choose("order", opts.Order, OrderParallel, OrderSerial),
		choose("unit", opts.Unit, UnitItem, UnitHeading),
	); err != nil {
		return nil, err
	}
	p, err := parse(name, src, opts)
	if e, ok := errors.AsType[*Error](err); ok {
		e.File = name
	}
	return p, err
}

func choose[T ~string](what string, got T, choices ...T) error {
	if got == "" || slices.Contains(choices, got) {
		return nil
	}
	names := make([]string, len(choices))
	for i, c := range choices {
		names[i] = string(c)
	}
	return fault(0, suggest(string(got), names, "use one of "+strings.Join(names, ", ")), "unknown %s %q", what, got)
}

// suggest puts the nearest option, if one is near, before fix.
func suggest(word string, options []string, fix string) string {
	if near := text.Nearest(word, options); near != "" {
		return fmt.Sprintf("did you mean %q? Otherwise %s", near, fix)
	}
	return fix
}

// reading is a plan on its way: what a format's reader has found.
type reading struct {
	name   string
	opts   Options
	format Format
	title  string
	// drafts are in the order in which they run.
	drafts []*draft
	notes  []string
	unsaid int
}

func (r *reading) warn(line int, format string, args ...any) {
	if len(r.notes) >= maxWarnings {
		r.unsaid++
		return
	}
	r.notes = append(r.notes, (&Error{Line: line, Cause: fmt.Sprintf(format, args...)}).Error())
}

func parse(name string, src []byte, opts Options) (*Plan, error) {
	if len(src) > MaxSize {
		return nil, fault(0, "split it into several plans", "the plan is larger than %d MB", MaxSize>>20)
	}
	s, err := text.Decode(src)
	if err != nil {
		return nil, fault(0, "", "%v", err)
	}
	if strings.Count(s, "\n") > maxLines {
		return nil, fault(0, "split it into several plans", "the plan has more than %d lines", maxLines)
	}
	r := &reading{name: name, opts: opts, format: opts.Format}
	if r.isData(s) {
		err = r.readData(s)
	} else {
		err = r.readMarkdown(s)
	}
	if err != nil {
		return nil, err
	}
	if err := checkCount(len(r.drafts)); err != nil {
		return nil, err
	}
	steps, err := r.resolve()
	if err != nil {
		return nil, err
	}
	if r.unsaid > 0 {
		r.notes = append(r.notes, fmt.Sprintf("%d more warnings about the plan's text are not shown", r.unsaid))
	}
	return &Plan{Format: r.format, Title: r.title, Steps: steps, notes: r.notes}, nil
}

// clip shortens the user's text for a message.
func clip(s string) string {
	if len(s) <= 80 {
		return s
	}
	return strings.ToValidUTF8(s[:77], "") + "..."
}

func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }

// paragraphs joins the parts that are not empty.
func paragraphs(parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(s string) bool { return s == "" }), "\n\n")
}
