package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// FileDiff is the part of a patch that changes one file.
type FileDiff struct {
	Name string
	// Notes holds what git says of the file besides its lines, such as a new mode.
	Notes          []string
	Added, Removed int
	Lines          []NumberedLine
	// Cut is set if Lines lacks some of the lines that Added and Removed count.
	Cut bool
}

// Blocks returns the lines a hundred at a time. A browser lays out only the blocks in sight.
func (f *FileDiff) Blocks() [][]NumberedLine { return slices.Collect(slices.Chunk(f.Lines, 100)) }

// NumberedLine is a line of a hunk, or the hunk's heading.
type NumberedLine struct {
	Kind DiffKind
	// Old and New number the line in each version of the file that has it.
	Old, New int
	// Sign is the line's first character, and Spans hold the rest.
	Sign  string
	Spans []Span
}

// Span is a piece of a line. Its Class is the CSS class of its colour, if it has one.
type Span struct{ Class, Text string }

// DiffFiles splits a patch by file. Each line is one Span: see [Colour].
func DiffFiles(patch string) []*FileDiff {
	var files []*FileDiff
	var oldNumber, newNumber int
	for _, line := range DiffLines(patch) {
		shown := showControls(line.Text)
		names, startsFile := strings.CutPrefix(shown, "diff --git ")
		if startsFile || len(files) == 0 {
			files = append(files, &FileDiff{Name: nameInHeading(names)})
			continue
		}
		file := files[len(files)-1]
		if line.Kind == DiffFile {
			file.readHeader(shown)
			continue
		}
		numbered := NumberedLine{Kind: line.Kind, Spans: []Span{{Text: shown}}}
		switch {
		case line.Kind == DiffHunk:
			oldNumber, newNumber = hunkStart(shown)
		case line.Kind == DiffAdded:
			numbered.New = newNumber
			newNumber++
			file.Added++
		case line.Kind == DiffRemoved:
			numbered.Old = oldNumber
			oldNumber++
			file.Removed++
		case strings.HasPrefix(shown, " "):
			numbered.Old = oldNumber
			numbered.New = newNumber
			oldNumber++
			newNumber++
		default:
			// A remark, such as that the file has no final newline.
			numbered.Kind = DiffHunk
		}
		if numbered.Kind != DiffHunk {
			numbered.Sign = shown[:1]
			numbered.Spans[0].Text = shown[1:]
		}
		file.Lines = append(file.Lines, numbered)
	}
	return files
}

// nameInHeading returns NAME from "a/NAME b/NAME". If the two names differ, a
// later line of the header gives the new one.
func nameInHeading(names string) string {
	second := names[min(len(names)/2+1, len(names)):]
	return strings.TrimPrefix(unquote(second), "b/")
}

func (f *FileDiff) readHeader(line string) {
	newName, renamed := strings.CutPrefix(line, "rename to ")
	oldName, hasOldName := strings.CutPrefix(line, "rename from ")
	firstWord, _, _ := strings.Cut(line, " ")
	switch {
	case renamed:
		f.Name = unquote(newName)
	case hasOldName:
		f.Notes = append(f.Notes, "renamed from "+unquote(oldName))
	case firstWord == "index", firstWord == "similarity", firstWord == "---", firstWord == "+++":
		// These tell a reader nothing more.
	case line == "new file mode 100644", line == "deleted file mode 100644":
		f.Notes = append(f.Notes, firstWord+" file")
	default:
		f.Notes = append(f.Notes, line)
	}
}

// unquote undoes git's quoting of a name with unusual characters.
func unquote(name string) string {
	plain, err := strconv.Unquote(name)
	if err != nil || name[0] != '"' {
		return name
	}
	return showControls(plain)
}

// hunkStart returns 3 and 5 for "@@ -3,7 +5,8 @@".
func hunkStart(heading string) (oldNumber, newNumber int) {
	_, newRange, _ := strings.Cut(heading, "+")
	// A heading that was cut short has no lines to number.
	_, _ = fmt.Sscanf(heading, "@@ -%d", &oldNumber)
	_, _ = fmt.Sscanf(newRange, "%d", &newNumber)
	return oldNumber, newNumber
}

// showControls spells out the characters that a page would hide or obey. A
// reviewer must see them, since they can make code read as other code.
func showControls(line string) string {
	const controlPictures = '\u2400'
	var out strings.Builder
	for _, r := range line {
		switch {
		case r < ' ' && r != '\t':
			out.WriteRune(controlPictures + r)
		case r > '~' && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp):
			fmt.Fprintf(&out, "‹%U›", r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}
