package web

import (
	"fmt"
	"html/template"
	"net/url"
	"strings"
	"time"

	"driftless/daemon/api"
	"driftless/daemon/phrase"
	"driftless/internal/stack"
)

// templates holds each page, inside the layout. No function here returns markup, so all that comes
// from a repository, an engine or a person is escaped.
type templates map[string]*template.Template

func parseTemplates() templates {
	layout := template.Must(template.New("layout.html").Funcs(template.FuncMap{
		"ago":       func(at time.Time) string { return phrase.Ago(at, time.Now()) },
		"stamp":     func(at time.Time) string { return at.UTC().Format(time.DateTime + " UTC") },
		"words":     func(name any) string { return phrase.Words(fmt.Sprint(name)) },
		"commit":    phrase.Commit,
		"caveat":    phrase.Caveat,
		"count":     phrase.Count,
		"counts":    phrase.Counts,
		"took":      phrase.Took,
		"value":     phrase.Value,
		"spans":     spans,
		"stackPath": func(id stack.ID) string { return pathOf("/stacks/", id) },
		"snapsPath": func(id stack.ID) string { return pathOf("/snapshots/", id) },
		"apiPrefix": func() string { return api.Prefix },
	}).ParseFS(files, "templates/layout.html", "templates/parts.html"))
	pages := templates{}
	for _, name := range []string{"overview", "stack", "snapshots", "graph", "sources", "login", "error"} {
		pages[name] = template.Must(template.Must(layout.Clone()).ParseFS(files, "templates/"+name+".html"))
	}
	return pages
}

func pathOf(prefix string, id stack.ID) string {
	return (&url.URL{Path: prefix + string(id)}).EscapedPath()
}

// span is a piece of a message: prose, or a command that stood between backticks.
type span struct {
	Text string
	Code bool
}

func spans(message string) []span {
	pieces := strings.Split(message, "`")
	if len(pieces)%2 == 0 {
		return []span{{Text: message}}
	}
	all := make([]span, len(pieces))
	for i, piece := range pieces {
		all[i] = span{Text: piece, Code: i%2 == 1}
	}
	return all
}
