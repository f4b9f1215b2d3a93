package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agext/levenshtein"

	"driftless/daemon/api"
	"driftless/internal/stack"
)

func stackIDs(stacks []api.Stack) []stack.ID {
	return idsOf(stacks, func(st api.Stack) stack.ID { return st.ID })
}

func idsOf[T any](items []T, id func(T) stack.ID) []stack.ID {
	ids := make([]stack.ID, len(items))
	for i, item := range items {
		ids[i] = id(item)
	}
	return ids
}

func matchesNone(pattern string, ids []stack.ID) bool {
	return !slices.ContainsFunc(ids, func(id stack.ID) bool { return id.Matches(pattern) })
}

// checkNames keeps a misspelt name from passing for a stack with nothing to show. answered are the
// stacks in the answer, which may have been dropped since.
func checkNames(ctx context.Context, svc api.Viewer, patterns []string, answered []stack.ID) error {
	for _, pattern := range patterns {
		if !matchesNone(pattern, answered) {
			continue
		}
		status, err := svc.Status(ctx, []string{pattern})
		if err != nil {
			return err
		}
		if len(status.Stacks) == 0 {
			return api.Errorf(api.CodeNotFound, "no stack matches %s; `driftless status` lists them", stack.ID(pattern).ShellWord())
		}
	}
	return nil
}

// withSuggestion adds to a failure to find something what one of the names may have been meant to be.
func withSuggestion(ctx context.Context, svc api.Viewer, err error, names []string, globs bool) error {
	if refusal, ok := errors.AsType[*api.Error](err); !ok || refusal.Code != api.CodeNotFound {
		return err
	}
	status, _ := svc.Status(ctx, nil) // Without it there is just no suggestion.
	ids := stackIDs(status.Stacks)
	for _, name := range names {
		if hint := suggest(name, ids, globs); hint != "" {
			return fmt.Errorf("%w\n%s", err, hint)
		}
	}
	return err
}

// suggest knows a name that lacks its source, a typing error, a folder, and a glob where one stack is wanted.
func suggest(name string, ids []stack.ID, globs bool) string {
	const mostTypos = 2
	if slices.Contains(ids, stack.ID(name)) || globs && !matchesNone(name, ids) {
		return ""
	}
	folder := strings.TrimSuffix(name, "/") + "/**"
	if i := slices.IndexFunc(ids, func(id stack.ID) bool { return id.MatchesAny([]string{name, folder}) }); i >= 0 {
		if globs {
			return fmt.Sprintf("Did you mean %s?", stack.ID(folder).ShellWord())
		}
		return fmt.Sprintf("This command takes one stack, such as %s.", ids[i].ShellWord())
	}
	near := map[int][]string{}
	for _, id := range ids {
		_, bare, _ := strings.Cut(string(id), "/")
		typos := min(levenshtein.Distance(name, string(id), nil), levenshtein.Distance(name, bare, nil))
		near[typos] = append(near[typos], id.ShellWord())
	}
	for typos := range mostTypos + 1 {
		if found := near[typos]; len(found) > 0 {
			return fmt.Sprintf("Did you mean %s?", strings.Join(found[:min(len(found), 3)], " or "))
		}
	}
	return ""
}
