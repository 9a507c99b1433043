package repo

import (
	"strconv"
	"strings"

	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
)

// Message is what a commit says of itself.
type Message struct{ Commit, Text string }

// MessagesSince returns those of the commits that the history of base lacks, newest first.
func (r *Repo) MessagesSince(base, commit string) ([]Message, error) {
	return r.messages(commit, "^"+base)
}

// LastMessages returns those of the newest commits in a commit's history, newest first.
func (r *Repo) LastMessages(commit string, limit int) ([]Message, error) {
	return r.messages("--max-count="+strconv.Itoa(limit), commit)
}

func (r *Repo) messages(revisions ...string) ([]Message, error) {
	args := []string{"log", "-z", "--format=%H %B", "--encoding=UTF-8", "--no-show-signature", "--no-color"}
	out, err := r.Git(append(append(args, revisions...), "--")...)
	var messages []Message
	for _, record := range gitcmd.SplitNUL(out) {
		commit, text, _ := strings.Cut(record, " ")
		messages = append(messages, Message{Commit: commit, Text: text})
	}
	return messages, err
}
