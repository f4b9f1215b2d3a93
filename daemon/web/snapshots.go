package web

import (
	"net/http"

	"driftless/daemon/access"
	"driftless/daemon/api"
	"driftless/daemon/config"
	"driftless/daemon/phrase"
	"driftless/internal/stack"
)

type snapshotsPage struct {
	ID   stack.ID
	Rows []snapshotRow
	// Changes lead from From to To. Fault says why they could not be read.
	From, To stack.SnapshotID
	Changes  []changeView
	Fault    string
	CanTake  bool
}

type snapshotRow struct {
	api.Snapshot
	// Before is the snapshot that came before it, or empty.
	Before stack.SnapshotID
}

// snapshots is a page of its own, and does not refresh itself, because listing may ask the bucket.
func (s *site) snapshots(r *http.Request) (view, error) {
	ctx, id, query := r.Context(), stackID(r), r.URL.Query()
	all, err := s.svc.Snapshots(ctx, []string{id.Pattern()})
	if err != nil {
		return view{}, err
	}
	page := snapshotsPage{
		ID: id, From: stack.SnapshotID(query.Get("from")), To: stack.SnapshotID(query.Get("to")),
		CanTake: access.From(ctx).Can(config.Approver, id),
	}
	for i, snapshot := range all {
		page.Rows = append(page.Rows, snapshotRow{Snapshot: snapshot})
		if i > 0 {
			page.Rows[i-1].Before = snapshot.ID
		}
	}
	if page.To == "" && len(all) > 1 {
		page.From, page.To = all[1].ID, all[0].ID
	}
	if page.To != "" {
		changes, err := s.svc.DiffSnapshots(ctx, id, page.From, page.To)
		if page.Changes = changeViews(changes, phrase.Happened); err != nil {
			page.Fault = err.Error()
		}
	}
	return view{Name: "snapshots", Title: "Snapshots of " + string(id), Still: true, Data: page}, nil
}

func (s *site) takeSnapshot(r *http.Request) error {
	outcomes, err := s.svc.TakeSnapshots(r.Context(), []string{stackID(r).Pattern()})
	for _, outcome := range outcomes {
		switch {
		case outcome.Error != "":
			return api.Errorf(api.CodeUnavailable, "%s", outcome.Error)
		case outcome.Snapshot == nil:
			return api.Errorf(api.CodeConflict, "the stack has no state yet, so nothing was stored")
		case !outcome.Stored:
			return api.Errorf(api.CodeConflict, "the newest snapshot already holds this state, so nothing was stored")
		}
	}
	return err
}
