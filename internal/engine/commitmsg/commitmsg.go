// Package commitmsg writes the message of a step's commit.
package commitmsg

import (
	"fmt"
	"strings"
	"text/template"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/trailers"
)

// MaxSubject is the longest subject that reads well in `git log`.
const MaxSubject = 72

// Fields is what a template may use.
type Fields struct {
	ID, Title, Body, Group, Plan, Run string
	Checks, Files                     []string
}

// Checking says how a commit is checked.
type Checking struct {
	// InBatch is set if a later commit may be checked in its place.
	InBatch bool
	// Warm is set if the clean room keeps its caches.
	Warm bool
}

// Check says what is wrong with a template, if anything is.
func Check(source string) error {
	word := strings.Repeat("x", 200)
	_, err := render(source, Fields{word, word, word, word, word, word, []string{"true"}, []string{"file"}})
	if err != nil {
		cause, _, _ := strings.Cut(err.Error(), " in type ")
		return fmt.Errorf("%s; use {{.ID}}, {{.Title}}, {{.Body}}, {{.Group}}, {{.Plan}}, {{.Run}}, "+
			"{{.Checks}} and {{.Files}}", cause)
	}
	return nil
}

func render(source string, f Fields) (string, error) {
	var filled strings.Builder
	tmpl, err := template.New("commit_template").Funcs(template.FuncMap{"join": strings.Join}).Parse(source)
	if err == nil && source != "" {
		err = tmpl.Execute(&filled, f)
	}
	return filled.String(), err
}

// New returns the commit message with its trailers. If the template fails for this
// step, say by indexing an empty list of checks, the default message is used:
// verified work is not held up by its wording.
func New(source string, f Fields, how Checking) string {
	message, err := render(source, f)
	if err != nil || strings.TrimSpace(message) == "" {
		message = defaultMessage(f, how)
	}
	if how.Warm && len(f.Checks) > 0 {
		message = strings.TrimSpace(message) + "\n\nThe checks trusted a cache: the clean room was warm."
	}
	lines := strings.Split(strings.TrimSpace(text.Safe(message)), "\n")
	for i, line := range lines {
		// Indent lines that look like our trailers, so that a step's text cannot forge them.
		// Indent "---" too: git ignores all that follows it, which would hide the real ones.
		bare := strings.TrimLeft(line, " ")
		if strings.HasPrefix(strings.ToLower(bare), "ralph-") || strings.HasPrefix(line, "---") {
			lines[i] = " " + bare
		}
	}
	return strings.Join(lines, "\n") + "\n\n" + trailers.Format(f.Run, f.ID)
}

func defaultMessage(f Fields, how Checking) string {
	title := text.Line(f.Title, 2000)
	subject := title
	if first, _, cut := strings.Cut(title, ". "); cut && len(first) >= 15 && len(title) > MaxSubject {
		subject = first
	}
	subject = text.Line(strings.TrimSuffix(subject, "."), MaxSubject)
	paragraphs := []string{subject}
	if subject != strings.TrimSuffix(title, ".") {
		paragraphs = append(paragraphs, wrap(title))
	}
	if body := strings.TrimSpace(f.Body); body != "" {
		paragraphs = append(paragraphs, text.Head(body, 2000))
	}
	if len(f.Checks) > 0 {
		checks := "Checked with:"
		if how.InBatch {
			checks = "Checked in a batch, whose last commit passed:"
		}
		for _, command := range f.Checks {
			checks += "\n  " + text.Line(command, 300)
		}
		paragraphs = append(paragraphs, checks)
	}
	return strings.Join(paragraphs, "\n\n")
}

// wrap breaks one long line between words.
func wrap(line string) string {
	var lines []string
	for word := range strings.FieldsSeq(line) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+1+len(word) <= MaxSubject {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return strings.Join(lines, "\n")
}
