package state

import (
	"errors"
	"fmt"
	"io/fs"
)

// ReadPlan summarises the state that a saved plan was made from. Both engines put it in the
// plan's archive twice: as it was stored but with no lineage, and refreshed but with one.
// Addresses that the plan moves are already at their new place.
func ReadPlan(archive fs.FS) (Summary, error) {
	refreshed, err := scanMember(archive, "tfstate")
	if err != nil {
		return Summary{}, err
	}
	stored, err := scanMember(archive, "tfstate-prev")
	if err != nil {
		return Summary{}, err
	}
	stored.Lineage, stored.Serial = refreshed.Lineage, refreshed.Serial
	return stored.summary(), nil
}

func scanMember(archive fs.FS, name string) (document, error) {
	file, err := archive.Open(name)
	if err != nil {
		return document{}, fmt.Errorf("read the state in the saved plan: %w", err)
	}
	defer file.Close()
	doc, err := scan(file, nil)
	if errors.Is(err, errNoLineage) {
		return doc, nil
	}
	return doc, err
}
