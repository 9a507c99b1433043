package web

import (
	"net/http"

	"github.com/ralph-squad/ralph/squad"
)

// listPage is the list of the repository's runs.
type listPage struct {
	frame
	Runs []squad.Status
}

func (s *Server) loadList(*http.Request) (pageData, error) {
	runs, err := s.opts.Squad.List()
	if err != nil {
		return nil, err
	}
	page := listPage{frame: frame{Title: s.listCrumb().Name, Events: s.link("/")}}
	for _, run := range runs {
		page.Runs = append(page.Runs, s.clean.Run(*run))
	}
	return page, nil
}
