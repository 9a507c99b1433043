package web

import (
	"bytes"
	"io"
	"net/http"

	"github.com/ralph-squad/ralph/internal/ui/report"
	"github.com/ralph-squad/ralph/squad"
)

const (
	// maxDiffBytes and maxDiffLines are the most of a patch that a page shows.
	maxDiffBytes = 4 << 20
	maxDiffLines = 40_000
)

// diff is the data of the template "diff".
type diff struct {
	Files          []*report.FileDiff
	Added, Removed int
	// Cut is set if the patch goes on beyond Files. Command prints all of it.
	Cut     bool
	Command string
	// Error says why the patch could not be read. The rest of its page still works.
	Error string
}

// runDiffPage is the whole change of a run. It has no updates.
type runDiffPage struct {
	frame
	Diff diff
}

func (s *Server) loadRunDiff(r *http.Request) (pageData, error) {
	sq := s.opts.Squad
	run, err := sq.Status(r.PathValue("run"))
	if err != nil {
		return nil, err
	}
	title := report.Title(s.clean.Run(*run))
	above := crumb{Name: title, Link: s.runLink(run.Run, "")}
	write := func(w io.Writer) error { return sq.WriteRunDiff(w, run.Run, squad.DiffOptions{}) }
	return runDiffPage{
		frame: frame{Title: "Diff of " + title, Trail: []crumb{s.listCrumb(), above}},
		Diff:  s.loadDiff("ralph squad diff --run "+run.Run, write),
	}, nil
}

func (s *Server) loadDiff(command string, write func(io.Writer) error) diff {
	var head patchHead
	if err := write(&head); err != nil {
		return diff{Error: s.clean.Text(err.Error())}
	}
	patch := head.kept.Bytes()
	if head.cut {
		// Half a line could be half a secret, which would not be masked.
		patch = patch[:bytes.LastIndexByte(patch, '\n')+1]
	}
	d := diff{Files: report.DiffFiles(s.opts.Masker.Mask(string(patch))), Cut: head.cut, Command: command}
	report.Colour(d.Files)
	for _, file := range d.Files {
		d.Added += file.Added
		d.Removed += file.Removed
	}
	return d
}

// patchHead keeps as much of a patch as a page shows, and drops the rest.
type patchHead struct {
	kept  bytes.Buffer
	lines int
	cut   bool
}

func (h *patchHead) Write(p []byte) (int, error) {
	for line := range bytes.Lines(p) {
		if h.cut || h.lines >= maxDiffLines || h.kept.Len()+len(line) > maxDiffBytes {
			h.cut = true
			break
		}
		h.kept.Write(line)
		h.lines += bytes.Count(line, []byte("\n"))
	}
	return len(p), nil
}
