package findings

import (
	"regexp"
	"strings"

	"github.com/reviewdog/errorformat"
)

// This file reads what checkers print for people.

// maxLine is the most of a line that is read.
const maxLine = 4 << 10

// The lines that say where a finding is, in Vim's errorformat.
var (
	compilerLine = formats(
		`%f:%l:%c: %m`,  // Go, golangci-lint, gcc, clang, and the short forms of Ruff and cargo
		`%f:%l: %m`,     // mypy
		`%f(%l,%c): %m`, // tsc
		`%f:%l:%c - %m`, // tsc --pretty
		`%f:%l:%c:%m`,   // git grep -n --column
		`%f:%l:%m`,      // grep -n
	)
	// In cargo and Ruff, an arrow follows the message.
	arrowLine = formats(` %#--> %f:%l:%c`)
	// In ESLint, the file's name stands above its findings.
	eslintLine = formats(` %l:%c  %#%m`)
	enterLine  = formats(`%.%#: Entering directory '%f'`)
	leaveLine  = formats(`%.%#: Leaving directory '%f'`)
)

// anyName replaces errorformat's pattern for a file's name, which takes no spaces.
// A backslash passes the next sign on to the regular expression.
const anyName = `\(?P<f>%[\^:]\+?\)`

type lineFormats []*errorformat.Efm

func formats(patterns ...string) lineFormats {
	for i, pattern := range patterns {
		patterns[i] = strings.ReplaceAll(pattern, "%f", anyName)
	}
	compiled, err := errorformat.NewErrorformat(patterns)
	if err != nil {
		panic(err) // they are constants
	}
	return compiled.Efms
}

func (l lineFormats) match(line string) *errorformat.Match {
	for _, format := range l {
		if m := format.Match(line); m != nil {
			return m
		}
	}
	return nil
}

var (
	// severity matches the start of a message, with the rule that tsc and cargo put there.
	severity = regexp.MustCompile(`^(?i:fatal )?((?i:error|warning|note|help|info|remark))` +
		`(?: (TS\d+)|\[([\w:-]+)\])?(?::\s*|\s{2,})`)
	// leadingRule is how Ruff names a rule. The star marks what it can fix.
	leadingRule = regexp.MustCompile(`^([A-Z]+\d+|[a-z]+(?:-[a-z\d]+)+:):? (?:\[\*\] )?`)
	// trailingRule is how mypy, gcc, clang and ESLint name a rule.
	trailingRule = regexp.MustCompile(`^(?:  \[([a-z-]+)\]| \[(-W[^ \]]+)\]|  ([@\w/-]+))$`)
	// linterName is how golangci-lint does. Other messages end in a word in brackets too.
	linterName = regexp.MustCompile(`^ \(([a-z][a-z\d_]+)\)$`)
	// gutter matches a quoted line of source that starts with its number.
	gutter = regexp.MustCompile(`^\d+ +[|+-]`)
)

// printed is a finding with its file as the checker has named it.
type printed struct {
	Finding
	// folder is where the checker was, if it has said so.
	folder string
}

type textReader struct {
	found []printed
	// isOpen is set while the lines that follow belong to the last finding.
	isOpen bool
	// heading is the latest line that was neither indented nor a finding.
	heading string
	// folders holds those that make has entered and not left.
	folders []string
}

func readText(output string) []printed {
	var r textReader
	for line := range strings.SplitSeq(output, "\n") {
		line = strings.TrimRight(strings.ToValidUTF8(line[:min(len(line), maxLine)], ""), " \t")
		switch {
		case line == "":
			r.isOpen = false
		case line[0] == ' ' || line[0] == '\t' || strings.HasPrefix(line, "--> "):
			r.readIndented(line)
		case gutter.MatchString(line):
			r.addDetail(line)
		default:
			r.readUnindented(line)
		}
	}
	return r.found
}

func (r *textReader) readIndented(line string) {
	trimmed := strings.TrimLeft(line, " \t")
	var m *errorformat.Match
	switch {
	case strings.HasPrefix(trimmed, "--> "):
		if m = arrowLine.match(" " + trimmed); m != nil {
			m.M = r.heading
			r.heading = ""
		}
	case trimmed != "" && '0' <= trimmed[0] && trimmed[0] <= '9':
		if m = eslintLine.match(" " + trimmed); m != nil && severity.MatchString(m.M) {
			m.F = r.heading
		}
	}
	if m == nil || m.F == "" || m.M == "" {
		r.addDetail(line)
		return
	}
	r.add(m, line)
}

func (r *textReader) readUnindented(line string) {
	if m := compilerLine.match(strings.TrimPrefix(line, "vet: ")); m != nil {
		r.heading = ""
		r.add(m, line)
		return
	}
	r.heading = line
	switch {
	case strings.HasPrefix(line, "note: "), strings.HasPrefix(line, "help: "):
		r.addDetail(line)
		r.heading = "" // the arrow that follows is no finding
		return
	case !strings.Contains(line, "ing directory '"):
	case enterLine.match(line) != nil:
		r.folders = append(r.folders, enterLine.match(line).F)
	case leaveLine.match(line) != nil && len(r.folders) > 0:
		r.folders = r.folders[:len(r.folders)-1]
	}
	r.isOpen = false
}

// add takes in a line that names a place. If it is a note, it belongs to the finding before it.
func (r *textReader) add(m *errorformat.Match, line string) {
	// golangci-lint files a package's compile errors under some file of it, and then lists them.
	if strings.HasPrefix(m.M, ": # ") {
		r.isOpen = false
		return
	}
	f := printed{Finding: Finding{File: m.F, Line: m.L, Column: m.C}}
	level := f.readMessage(m.M)
	if level != "" && level != "error" && level != "warning" {
		r.isOpen = len(r.found) > 0
		r.addDetail(line)
		return
	}
	f.Warning = level == "warning"
	if len(r.folders) > 0 {
		f.folder = r.folders[len(r.folders)-1]
	}
	r.found = append(r.found, f)
	r.isOpen = true
}

func (r *textReader) addDetail(line string) {
	if !r.isOpen {
		return
	}
	if last := &r.found[len(r.found)-1]; len(last.Detail) < maxDetail {
		last.Detail += line + "\n"
	}
}

// readMessage fills in the rule and the message, and returns the severity, if there is one.
func (f *Finding) readMessage(message string) (level string) {
	message = strings.TrimSpace(message)
	if m := severity.FindStringSubmatch(message); m != nil {
		level = strings.ToLower(m[1])
		f.Rule = m[2] + m[3]
		message = message[len(m[0]):]
	}
	f.Message = message
	if f.Rule != "" {
		return level
	}
	// A rule at the end is the last word, with one space before it or two.
	end := max(0, strings.LastIndex(message, " "))
	if end > 0 && message[end-1] == ' ' {
		end--
	}
	m := trailingRule.FindStringSubmatch(message[end:])
	if m == nil && level == "" {
		m = linterName.FindStringSubmatch(message[end:])
	}
	if m != nil {
		f.Rule = strings.Join(m[1:], "")
		f.Message = strings.TrimSpace(message[:end])
	} else if m := leadingRule.FindStringSubmatch(message); m != nil {
		f.Rule = strings.TrimSuffix(m[1], ":")
		f.Message = message[len(m[0]):]
	}
	return level
}
