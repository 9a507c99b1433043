package findings

import (
	"cmp"
	"encoding/json"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
)

// This file reads the few fields of SARIF 2.1.0 that say what is wrong, and where.

type sarifLog struct {
	Runs []sarifRun
}

type sarifRun struct {
	Results            []sarifResult
	Artifacts          []struct{ Location sarifFile }
	OriginalURIBaseIDs map[string]sarifFile
}

type sarifResult struct {
	RuleID  string
	Kind    string
	Level   string
	Message struct {
		Text      string
		ID        string
		Arguments []string
	}
	Suppressions []sarifSuppression
	Locations    []struct {
		PhysicalLocation struct {
			ArtifactLocation sarifFile
			Region           struct{ StartLine, StartColumn int }
		}
	}
}

type sarifSuppression struct{ Status string }

type sarifFile struct {
	URI       string
	URIBaseID string
	Index     *int
}

// documentStart matches where a log may begin: other output may come before it, and after.
var documentStart = regexp.MustCompile(`(?m)^ ?\{`)

// cutSARIF returns the findings of the SARIF logs in an output, and the rest of the output.
func cutSARIF(output string) (found []printed, rest string) {
	const maxTries = 100 // each may read all that follows
	if !strings.Contains(output, `"runs"`) {
		return nil, output
	}
	var others strings.Builder
	for tries := 0; tries < maxTries; {
		at := documentStart.FindStringIndex(output)
		if at == nil {
			break
		}
		others.WriteString(output[:at[0]])
		output = output[at[0]:]
		var log sarifLog
		decoder := json.NewDecoder(strings.NewReader(output))
		if decoder.Decode(&log) != nil {
			tries++
			line, after, _ := strings.Cut(output, "\n")
			others.WriteString(line + "\n")
			output = after
			continue
		}
		for _, run := range log.Runs {
			found = append(found, run.findings()...)
		}
		output = output[decoder.InputOffset():]
	}
	return found, others.String() + output
}

func (run sarifRun) findings() (found []printed) {
	for _, result := range run.Results {
		if !result.isComplaint() || len(result.Locations) == 0 {
			continue
		}
		at := result.Locations[0].PhysicalLocation
		message, detail, _ := strings.Cut(strings.TrimSpace(text.Safe(result.text())), "\n")
		found = append(found, printed{Finding: Finding{
			File:    run.pathOf(at.ArtifactLocation),
			Line:    max(0, at.Region.StartLine),
			Column:  max(0, at.Region.StartColumn),
			Rule:    text.Line(result.RuleID, 200),
			Message: message,
			Detail:  detail,
			Warning: result.Level != "error",
		}})
	}
	return found
}

func (r sarifResult) isComplaint() bool {
	holds := func(s sarifSuppression) bool { return s.Status == "" || s.Status == "accepted" }
	return (r.Kind == "" || r.Kind == "fail") && r.Level != "none" && !slices.ContainsFunc(r.Suppressions, holds)
}

func (r sarifResult) text() string {
	var arguments []string
	for i, argument := range r.Message.Arguments {
		arguments = append(arguments, "{"+strconv.Itoa(i)+"}", argument)
	}
	return strings.NewReplacer(arguments...).Replace(cmp.Or(r.Message.Text, r.Message.ID, r.RuleID))
}

// pathOf returns a file's path, which is relative if the log does not say where its base is.
func (run sarifRun) pathOf(file sarifFile) string {
	const maxBases = 10 // they may name each other in a circle
	if i := file.Index; file.URI == "" && i != nil && 0 <= *i && *i < len(run.Artifacts) {
		file = run.Artifacts[*i].Location
	}
	name := pathOfURI(file.URI)
	for range maxBases {
		base, found := run.OriginalURIBaseIDs[file.URIBaseID]
		if !found || path.IsAbs(name) {
			break
		}
		name = path.Join(pathOfURI(base.URI), name)
		file = base
	}
	return name
}

func pathOfURI(uri string) string {
	if parsed, err := url.Parse(uri); err == nil && parsed.Scheme == "file" {
		return parsed.Path
	}
	if unescaped, err := url.PathUnescape(uri); err == nil {
		return unescaped
	}
	return uri // some checkers write a plain path
}
