package merging

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/trailers"
	"github.com/ralph-squad/ralph/worktree"
)

// ownWords is the template of a squash, whose authors have written its message.
const ownWords = "{{.Title}}\n\n{{.Body}}"

// creditLine matches trailers such as Co-authored-by, which count only at the end of a message.
var creditLine = regexp.MustCompile(`(?mi)^[a-z-]+-by: .+<.+>$`)

// squash makes one commit of a branch's new commits. It has the author and the subject of the first.
func (m *merge) squash(key layerKey, e *entry, tree string, commits []worktree.Commit) (string, error) {
	isMerge := func(c worktree.Commit) bool { return len(c.Parents) > 1 }
	if own := slices.DeleteFunc(slices.Clone(commits), isMerge); len(own) > 0 {
		commits = own
	}
	author := commits[0].Author
	var messages, credits []string
	for i, c := range commits {
		if c.Author != author {
			credits = append(credits, "Co-authored-by: "+c.Author)
		}
		credits = append(credits, creditLine.FindAllString(c.Message, -1)...)
		message := strings.TrimSpace(creditLine.ReplaceAllString(c.Message, ""))
		if i > 0 {
			message = "* " + message
		}
		messages = append(messages, message)
	}
	fields := m.messageFields(e, "", e.step.Attempt.Files)
	subject, body, _ := strings.Cut(strings.Join(messages, "\n\n"), "\n")
	fields.Title = cmp.Or(subject, e.step.Title)
	fields.Body = strings.TrimSpace(body)
	message := m.render(key, cmp.Or(m.Config.CommitTemplate, ownWords), fields)
	lines := append([]string{message, trailers.SquashedKey + e.step.Source}, text.Distinct(credits)...)
	return m.Repo.CommitBy(author, tree, m.Machine.Mask(text.Safe(strings.Join(lines, "\n"))), key.below)
}
