package web

import (
	"context"
	"regexp"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/squad"
)

const (
	// maxLogLines is the most lines of a log that a page shows. A search reads all.
	maxLogLines = 1000
	// maxLogLine is the most bytes that are shown of one line.
	maxLogLine = 2000
	// logContext is how many lines are shown before and after each match.
	logContext = 2
)

// stepLog is the end of an attempt's log, or of its lines that match a search, with their context.
type stepLog struct {
	Attempt int
	Query   string
	// Total counts the log's lines, and Matches those that match. All match an empty Query.
	Total, Matches int
	Lines          []logLine
	// Cut is set if there is no room for earlier lines.
	Cut bool
}

// logLine is a line in three parts, of which Match is the first match.
type logLine struct {
	Number               int
	Before, Match, After string
	// AfterGap is set if lines are left out between the one shown before and this one.
	AfterGap bool
}

func (s *Server) loadLog(ctx context.Context, step *squad.StepDetails, attempt int, query string) (stepLog, error) {
	var whole strings.Builder
	if err := s.opts.Squad.WriteLog(ctx, &whole, step.Run, step.ID, attempt, squad.LogOptions{}); err != nil {
		return stepLog{}, err
	}
	log := stepLog{Attempt: attempt, Query: text.Safe(query)}
	// As in the live view, case matters only if the query has a capital.
	pattern := regexp.QuoteMeta(log.Query)
	if log.Query == strings.ToLower(log.Query) {
		pattern = "(?i)" + pattern
	}
	search, err := regexp.Compile(pattern)
	if err != nil {
		return stepLog{}, err
	}
	// before holds the latest lines that are not shown, and showUntil is the end of a match's context.
	var before []logLine
	showUntil := 0
	for content := range strings.Lines(s.clean.Text(whole.String())) {
		log.Total++
		content = strings.TrimSuffix(content, "\n")
		line := logLine{Number: log.Total, After: text.Head(content, maxLogLine)}
		if match := search.FindStringIndex(content); match != nil {
			log.Matches++
			showUntil = log.Total + logContext
			line.Before = text.Tail(content[:match[0]], maxLogLine)
			line.Match = content[match[0]:match[1]]
			line.After = text.Head(content[match[1]:], maxLogLine)
		}
		if log.Total > showUntil {
			before = append(before[max(len(before)+1-logContext, 0):], line)
			continue
		}
		for _, shown := range append(before, line) {
			log.show(shown)
		}
		before = nil
	}
	return log, nil
}

func (l *stepLog) show(line logLine) {
	line.AfterGap = len(l.Lines) > 0 && l.Lines[len(l.Lines)-1].Number < line.Number-1
	l.Lines = append(l.Lines, line)
	if len(l.Lines) > maxLogLines {
		l.Lines = l.Lines[1:]
		l.Cut = true
	}
}
