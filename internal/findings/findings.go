// Package findings turns what a compiler or a linter prints into data, and knows
// how such a checker is silenced. It runs nothing, and decides nothing: only a
// checker's exit code says that it has passed.
package findings

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
)

// The most that is kept of one finding's text, in bytes.
const (
	maxMessage = 1000
	maxDetail  = 1500
)

// Finding is one complaint of a checker. Workers read it as JSON, so its names are a format.
type Finding struct {
	// File is the path from the repository's root, unless Unplaced is set.
	File    string `json:"file"`
	Line    int    `json:"line,omitempty"`
	Column  int    `json:"column,omitempty"`
	Rule    string `json:"rule,omitempty"`
	Message string `json:"message"`
	// Detail holds the lines that the checker printed below the message.
	Detail  string `json:"detail,omitempty"`
	Warning bool   `json:"warning,omitempty"`
	// Unplaced says why File is no committed file of the repository.
	Unplaced Place `json:"unplaced,omitempty"`
}

// String returns the finding's first line, in the form that compilers use.
func (f Finding) String() string {
	line := f.File
	if f.Line > 0 {
		line += fmt.Sprintf(":%d", f.Line)
	}
	if f.Column > 0 {
		line += fmt.Sprintf(":%d", f.Column)
	}
	line += ": "
	if f.Warning {
		line += "warning: "
	}
	line += f.Message
	if f.Rule != "" {
		line += " [" + f.Rule + "]"
	}
	return line
}

// List holds findings in the order in which they were printed.
type List []Finding

// Read returns the findings in all that a checker printed, each once.
func Read(output []byte, in Checkout) List {
	decoded, err := text.Decode("", output)
	if err != nil {
		decoded = string(output) // a source line that is quoted may hold any bytes
	}
	reported, rest := cutSARIF(text.Safe(decoded))
	var all List
	seen := map[Finding]bool{}
	for _, f := range in.place(append(reported, readText(strings.ReplaceAll(rest, "\u00a0", " "))...)) {
		// A header is checked once for each file that includes it.
		identity := f
		identity.Detail = ""
		if seen[identity] {
			continue
		}
		seen[identity] = true
		f.Message = text.Head(in.withoutRoot(f.Message), maxMessage)
		f.Detail = text.Head(in.withoutRoot(strings.TrimRight(f.Detail, " |\n")), maxDetail)
		all = append(all, f)
	}
	return all
}

// Where returns the findings that match.
func (l List) Where(match func(Finding) bool) List {
	var some List
	for _, f := range l {
		if match(f) {
			some = append(some, f)
		}
	}
	return some
}

// In returns the findings in some files.
func (l List) In(files []string) List {
	sorted := slices.Sorted(slices.Values(files))
	return l.Where(func(f Finding) bool {
		_, found := slices.BinarySearch(sorted, f.File)
		return found && f.Unplaced == ""
	})
}

// Due returns the findings for which the checker has failed: its errors, or with none its warnings.
func (l List) Due() List {
	if errors := l.Errors(); len(errors) > 0 {
		return errors
	}
	return l
}

// Files returns the files that have findings, sorted.
func (l List) Files() []string {
	files := make([]string, len(l))
	for i, f := range l {
		files[i] = f.File
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// Without returns the findings that another list lacks. It goes by file, rule and
// message, and counts those that are alike, since an edit moves the lines.
func (l List) Without(other List) List {
	identity := func(f Finding) [3]string { return [3]string{f.File, f.Rule, f.Message} }
	left := map[[3]string]int{}
	for _, f := range other {
		left[identity(f)]++
	}
	return l.Where(func(f Finding) bool {
		left[identity(f)]--
		return left[identity(f)] < 0
	})
}

// ByFile returns the findings in each committed file.
func (l List) ByFile() map[string]List {
	byFile := map[string]List{}
	for _, f := range l {
		if f.Unplaced == "" {
			byFile[f.File] = append(byFile[f.File], f)
		}
	}
	return byFile
}

// HasWarnings reports whether any finding is a warning.
func (l List) HasWarnings() bool {
	return slices.ContainsFunc(l, func(f Finding) bool { return f.Warning })
}

// Errors returns the findings that are no warnings.
func (l List) Errors() List { return l.Where(func(f Finding) bool { return !f.Warning }) }

// Text lists the findings in about limit bytes, and counts those that do not fit.
// Their details are left out unless all fit.
func (l List) Text(limit int) string {
	var whole strings.Builder
	for _, f := range l {
		whole.WriteString(strings.TrimRight(f.String()+"\n"+f.Detail, "\n") + "\n")
		if whole.Len() > limit {
			return l.firstLines(limit)
		}
	}
	return strings.TrimSuffix(whole.String(), "\n")
}

func (l List) firstLines(limit int) string {
	var lines []string
	for i, f := range l {
		line := f.String()
		limit -= len(line) + 1
		if limit < 0 {
			lines = append(lines, fmt.Sprintf("and %d more", len(l)-i))
			break
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}
