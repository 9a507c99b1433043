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
)

// stepLog is the end of an attempt's log, or of its lines that match a search.
type stepLog struct {
	Attempt int
	Query   string
	// Total counts the log's lines, and Matches those that match. All match an empty Query.
	Total, Matches int
	Lines          []logLine
}

// logLine is a line in three parts, of which Match is the first match.
type logLine struct {
	Number               int
	Before, Match, After string
}

func (s *Server) loadLog(ctx context.Context, step *squad.StepDetails, attempt int, query string) (stepLog, error) {
	var content strings.Builder
	if err := s.opts.Squad.WriteLog(ctx, &content, step.Run, step.ID, attempt, squad.LogOptions{}); err != nil {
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
	for line := range strings.Lines(s.clean.Text(content.String())) {
		log.Total++
		line = strings.TrimSuffix(line, "\n")
		match := search.FindStringIndex(line)
		if match == nil {
			continue
		}
		log.Matches++
		log.Lines = append(log.Lines, logLine{
			Number: log.Total,
			Before: text.Tail(line[:match[0]], maxLogLine),
			Match:  line[match[0]:match[1]],
			After:  text.Head(line[match[1]:], maxLogLine),
		})
		if len(log.Lines) > maxLogLines {
			log.Lines = log.Lines[1:]
		}
	}
	return log, nil
}
