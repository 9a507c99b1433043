package squad

import (
	"fmt"
	"strings"
	"text/template"

	"github.com/ralph-squad/ralph/internal/text"
)

// maxSubject is the longest subject that reads well in `git log`.
const maxSubject = 72

// messageFields is what Config.CommitTemplate may use.
type messageFields struct {
	ID, Title, Body, Group, Plan, Run string
	Checks, Files                     []string
}

// commitMessage returns the message of a step's commit, with its trailers.
func commitMessage(shape string, f messageFields) (string, error) {
	message := defaultMessage(f)
	if shape != "" {
		var shaped strings.Builder
		tmpl, err := template.New("commit_template").Funcs(template.FuncMap{"join": strings.Join}).Parse(shape)
		if err == nil {
			err = tmpl.Execute(&shaped, f)
		}
		if err != nil {
			return "", fmt.Errorf("%w: the fields are .ID, .Title, .Body, .Group, .Plan, .Run, .Checks and .Files", err)
		}
		if strings.TrimSpace(shaped.String()) != "" {
			message = shaped.String()
		}
	}
	lines := strings.Split(strings.TrimSpace(text.Safe(message)), "\n")
	for i, line := range lines {
		// A step's text must not pass for our trailers, or hide them behind the
		// line at which git takes a message to end.
		if strings.HasPrefix(strings.ToLower(line), "ralph-") || strings.HasPrefix(line, "---") {
			lines[i] = " " + line
		}
	}
	return fmt.Sprintf("%s\n\nRalph-Run: %s\nRalph-Step: %s", strings.Join(lines, "\n"), f.Run, text.Line(f.ID, 500)), nil
}

func defaultMessage(f messageFields) string {
	title := text.Line(f.Title, 2000)
	subject := title
	if first, _, cut := strings.Cut(title, ". "); cut && len(first) >= 15 && len(title) > maxSubject {
		subject = first
	}
	subject = text.Line(strings.TrimSuffix(subject, "."), maxSubject)
	paragraphs := []string{subject}
	if subject != strings.TrimSuffix(title, ".") {
		paragraphs = append(paragraphs, wrap(title))
	}
	if body := strings.TrimSpace(f.Body); body != "" {
		paragraphs = append(paragraphs, text.Head(body, 2000))
	}
	if len(f.Checks) > 0 {
		checks := "Checked with:"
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
		if last := len(lines) - 1; last >= 0 && len(lines[last])+1+len(word) <= maxSubject {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return strings.Join(lines, "\n")
}
