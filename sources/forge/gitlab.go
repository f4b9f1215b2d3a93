package forge

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"

	gitlab "gitlab.com/gitlab-org/api/client-go"
	"golang.org/x/time/rate"
)

type gitLabDriver struct {
	client  *gitlab.Client
	project string
}

func newGitLab(cfg Config, transport http.RoundTripper) (driver, error) {
	// The gate keeps the rate limits, and a comment that the client sent again could appear twice.
	client, err := gitlab.NewClient(cfg.Token, gitlab.WithBaseURL(cfg.URL), gitlab.WithHTTPClient(newClient(transport)),
		gitlab.WithoutRetries(), gitlab.WithCustomLimiter(rate.NewLimiter(rate.Inf, 0)))
	return gitLabDriver{client: client, project: cfg.Repository}, err
}

func (d gitLabDriver) setStatus(ctx context.Context, s Status) error {
	state := map[State]gitlab.BuildStateValue{Pending: gitlab.Pending, Success: gitlab.Success, Failure: gitlab.Failed}[s.State]
	options := &gitlab.SetCommitStatusOptions{State: state, Name: &s.Name, Description: &s.Description, TargetURL: optional(s.URL)}
	_, _, err := d.client.Commits.SetCommitStatus(d.project, s.Commit, options, gitlab.WithContext(ctx))
	// GitLab refuses to make pending a status that already is, and has only its words to say so.
	if refusal, ok := errors.AsType[*gitlab.ErrorResponse](err); ok && s.State == Pending && strings.Contains(refusal.Message, "Cannot transition status") {
		return nil
	}
	// It answers alike for a commit that no branch holds, and for a project that the token cannot see.
	if errors.Is(err, gitlab.ErrNotFound) {
		if _, _, err = d.client.Projects.GetProject(d.project, nil, gitlab.WithContext(ctx)); err == nil {
			return errNoBranch
		}
	}
	return err
}

func (d gitLabDriver) pullRequests(ctx context.Context, branch string, page int) ([]PullRequest, int, error) {
	options := &gitlab.ListProjectMergeRequestsOptions{State: new("opened"), TargetBranch: &branch, ListOptions: gitLabPage(page)}
	requests, response, err := d.client.MergeRequests.ListProjectMergeRequests(d.project, options, gitlab.WithContext(ctx))
	if err != nil {
		return nil, 0, err
	}
	var found []PullRequest
	for _, request := range requests {
		if request.SourceProjectID != 0 && request.SourceProjectID == request.TargetProjectID && request.SHA != "" {
			found = append(found, PullRequest{Number: request.IID, Head: request.SHA})
		}
	}
	return found, int(response.NextPage), nil
}

func (d gitLabDriver) self(ctx context.Context) (string, error) {
	user, _, err := d.client.Users.CurrentUser(gitlab.WithContext(ctx))
	if err != nil {
		return "", err
	}
	return strconv.FormatInt(user.ID, 10), nil
}

func (d gitLabDriver) comments(ctx context.Context, number int64, page int) ([]posted, int, error) {
	options := &gitlab.ListMergeRequestNotesOptions{OrderBy: new("created_at"), Sort: new("asc"), ListOptions: gitLabPage(page)}
	notes, response, err := d.client.Notes.ListMergeRequestNotes(d.project, number, options, gitlab.WithContext(ctx))
	if err != nil {
		return nil, 0, err
	}
	var found []posted
	for _, note := range notes {
		found = append(found, posted{id: note.ID, author: strconv.FormatInt(note.Author.ID, 10), body: note.Body})
	}
	return found, int(response.NextPage), nil
}

func (d gitLabDriver) createComment(ctx context.Context, number int64, body string) error {
	_, _, err := d.client.Notes.CreateMergeRequestNote(d.project, number, &gitlab.CreateMergeRequestNoteOptions{Body: &body}, gitlab.WithContext(ctx))
	return err
}

func (d gitLabDriver) editComment(ctx context.Context, number, id int64, body string) error {
	_, _, err := d.client.Notes.UpdateMergeRequestNote(d.project, number, id, &gitlab.UpdateMergeRequestNoteOptions{Body: &body}, gitlab.WithContext(ctx))
	return err
}

func gitLabPage(page int) gitlab.ListOptions {
	return gitlab.ListOptions{Page: int64(page), PerPage: pageSize}
}
