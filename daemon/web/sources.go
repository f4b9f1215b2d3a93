package web

import (
	"net/http"

	"driftless/daemon/access"
	"driftless/daemon/api"
	"driftless/daemon/config"
)

type sourcesPage struct {
	api.Status
	// Counts holds the number of each source's stacks.
	Counts map[string]int
	// Whole is false for someone from whom the second copy's details are kept.
	Whole bool
}

func (s *site) sources(r *http.Request) (view, error) {
	status, err := s.svc.Status(r.Context(), nil)
	page := sourcesPage{Status: status, Counts: map[string]int{}, Whole: access.From(r.Context()).CanEverywhere(config.Viewer)}
	for _, st := range status.Stacks {
		page.Counts[st.ID.Source()]++
	}
	return view{Name: "sources", Title: "Health", Data: page}, err
}
