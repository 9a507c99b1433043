package web

import (
	"io"
	"net/http"

	"github.com/ralph-squad/ralph/internal/ui/report"
	"github.com/ralph-squad/ralph/squad"
)

// diffRoom is the most of a patch that a page shows.
var diffRoom = report.Room{Lines: 40_000, Bytes: 4 << 20}

// diff is the data of the template "diff".
type diff struct {
	Files          []*report.FileDiff
	Added, Removed int
	// Cut is set if any of the Files is. Command prints the whole patch.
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
	files, err := report.ReadPatch(write, diffRoom, s.opts.Masker)
	if err != nil {
		return diff{Error: s.clean.Text(err.Error())}
	}
	report.Colour(files)
	d := diff{Files: files, Command: command}
	for _, file := range files {
		d.Added += file.Added
		d.Removed += file.Removed
		d.Cut = d.Cut || file.Cut
	}
	return d
}
