package web

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"driftless/daemon/access"
	"driftless/daemon/api"
	"driftless/daemon/config"
	"driftless/daemon/phrase"
	"driftless/internal/stack"
)

// How much the overview shows until it is asked for all.
const (
	firstCards = 12
	firstRows  = 200
)

type overviewPage struct {
	api.Status
	Query  string
	Filter stack.Status
	Source string
	Chips  []chip

	// Urgent holds the stacks that need a person, and Rows all that pass the filters.
	Urgent, Rows         []*api.Stack
	MoreUrgent, MoreRows int
	ShowAll              string
	CanSync              bool
}

// chip is a status, how many stacks have it, and the link that turns its filter on or off.
type chip struct {
	Status stack.Status
	Count  int
	Link   string
	On     bool
}

func (s *site) overview(r *http.Request) (view, error) {
	status, err := s.svc.Status(r.Context(), nil)
	if err != nil {
		return view{}, err
	}
	query := r.URL.Query()
	page := overviewPage{
		Status: status, Query: query.Get("q"), Filter: stack.Status(query.Get("status")), Source: query.Get("source"),
		ShowAll: linkWith(query, "all", "1"), CanSync: access.From(r.Context()).CanSomewhere(config.Approver),
	}
	page.choose(query)
	title := "Stacks"
	if len(page.Urgent) > 0 {
		title = fmt.Sprintf("(%d) Stacks", len(page.Urgent))
	}
	if !query.Has("all") {
		page.Urgent, page.MoreUrgent = first(page.Urgent, firstCards)
		page.Rows, page.MoreRows = first(page.Rows, firstRows)
	}
	return view{Name: "overview", Title: title, Data: page}, nil
}

// choose sorts the stacks into chips, cards and rows.
func (p *overviewPage) choose(query url.Values) {
	counts := map[stack.Status]int{}
	words := strings.Fields(strings.ToLower(p.Query))
	for i := range p.Stacks {
		st := &p.Stacks[i]
		if (p.Source != "" && st.ID.Source() != p.Source) || !answers(st, words) {
			continue
		}
		counts[st.Status]++
		if p.Filter != "" && st.Status != p.Filter {
			continue
		}
		p.Rows = append(p.Rows, st)
		if phrase.NeedsPerson(st.Condition) {
			p.Urgent = append(p.Urgent, st)
		}
	}
	order := stack.Statuses()
	slices.SortStableFunc(p.Urgent, func(a, b *api.Stack) int {
		return cmp.Compare(slices.Index(order, a.Status), slices.Index(order, b.Status))
	})
	for _, status := range order {
		if status == p.Filter {
			p.Chips = append(p.Chips, chip{status, counts[status], linkWith(query, "status", ""), true})
		} else if counts[status] > 0 {
			p.Chips = append(p.Chips, chip{status, counts[status], linkWith(query, "status", string(status)), false})
		}
	}
}

// answers reports whether each word is in the stack's name, status or reason, or is a glob that fits its name.
func answers(st *api.Stack, words []string) bool {
	for _, word := range words {
		name := strings.ToLower(string(st.ID))
		if !strings.Contains(name+" "+string(st.Status)+" "+string(st.Reason), word) && !stack.ID(name).Matches(word) {
			return false
		}
	}
	return true
}

// linkWith is the overview with one parameter changed, or dropped if the value is empty.
func linkWith(query url.Values, name, value string) string {
	changed := maps.Clone(query)
	changed.Set(name, value)
	maps.DeleteFunc(changed, func(_ string, values []string) bool { return values[0] == "" })
	return (&url.URL{Path: "/", RawQuery: changed.Encode()}).String()
}

func first[T any](all []T, most int) (shown []T, more int) {
	return all[:min(len(all), most)], max(0, len(all)-most)
}

func (s *site) syncAll(r *http.Request) error {
	_, err := s.svc.Sync(r.Context(), api.SyncRequest{NoWait: true})
	return err
}
