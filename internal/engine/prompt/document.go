// Package prompt writes what agents are told, and reads the parts of their
// replies that have a fixed form.
package prompt

import (
	"fmt"
	"strings"

	"github.com/ralph-squad/ralph/internal/engine/sched"
)

// document builds a Markdown prompt.
type document struct{ strings.Builder }

func (d *document) paragraph(format string, args ...any) {
	fmt.Fprintf(d, format+"\n\n", args...)
}

// section writes nothing if the body is empty.
func (d *document) section(heading, body string) {
	body = strings.TrimSpace(body)
	if body != "" {
		d.paragraph("## %s\n\n%s", heading, body)
	}
}

// list writes a section of an introduction and items, or nothing if there are no items.
func (d *document) list(heading, introduction string, items []string) {
	if len(items) > 0 {
		d.section(heading, introduction+"\n\n"+bullets(items))
	}
}

func bullets(items []string) string {
	var list strings.Builder
	for _, item := range items {
		fmt.Fprintf(&list, "- %s\n", strings.ReplaceAll(item, "\n", "\n  "))
	}
	return list.String()
}

// describe writes what a step asks for, for its worker and its reviewer alike.
func (d *document) describe(s sched.Step) {
	d.paragraph("# Step %s: %s", s.ID, s.Title)
	if s.Body != "" {
		d.paragraph("%s", s.Body)
	}
	if s.Branch != "" {
		d.paragraph("The branch %s is to be merged. Keep what its authors meant.", s.Branch)
	}
	d.section("Context from the plan", s.Context)
	var answers []string
	for _, a := range s.Next.Answers {
		answers = append(answers, fmt.Sprintf("Question: %s\nAnswer: %s", a.Question, a.Answer))
	}
	d.section("Answers to your questions", bullets(answers))
	d.section("Hints from a person who has seen earlier work on this step", bullets(s.Next.Hints))
}
