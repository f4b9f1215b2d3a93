package forge

import (
	"context"
	"net/http"
	"strconv"
	"strings"

	"code.gitea.io/sdk/gitea"
)

// giteaDriver serves Forgejo too.
type giteaDriver struct {
	url, token, owner, name string
	http                    *http.Client
}

// client is made for each call, for it holds its context. With no version to check, that takes no
// request and cannot fail.
func (d giteaDriver) client(ctx context.Context) *gitea.Client {
	client, _ := gitea.NewClient(d.url, gitea.SetToken(d.token), gitea.SetHTTPClient(d.http), gitea.SetContext(ctx), gitea.SetGiteaVersion(""))
	return client
}

func (d giteaDriver) setStatus(ctx context.Context, s Status) error {
	status := gitea.CreateStatusOption{State: gitea.StatusState(s.State), Context: s.Name, Description: s.Description, TargetURL: s.URL}
	_, _, err := d.client(ctx).CreateStatus(d.owner, d.name, s.Commit, status)
	return err
}

func (d giteaDriver) pullRequests(ctx context.Context, branch string, page int) ([]PullRequest, int, error) {
	options := gitea.ListPullRequestsOptions{State: gitea.StateOpen, ListOptions: giteaPage(page)}
	pulls, response, err := d.client(ctx).ListRepoPullRequests(d.owner, d.name, options)
	if err != nil {
		return nil, 0, err
	}
	var found []PullRequest
	for _, pull := range pulls {
		if pull != nil && pull.Base != nil && pull.Base.Ref == branch && fromOwnBranch(pull) {
			found = append(found, PullRequest{Number: pull.Index, Head: pull.Head.Sha})
		}
	}
	return found, response.NextPage, nil
}

// fromOwnBranch is false for a fork, and for a push to refs/for/BRANCH: anyone who can read the
// repository can open a pull request that way, and it names the repository itself as its origin.
func fromOwnBranch(pull *gitea.PullRequest) bool {
	head := pull.Head
	return head != nil && head.RepoID == pull.Base.RepoID && head.Sha != "" && head.Name != "" && !strings.HasPrefix(head.Ref, "refs/pull/")
}

func (d giteaDriver) self(ctx context.Context) (string, error) {
	user, _, err := d.client(ctx).GetMyUserInfo()
	if err != nil {
		return "", err
	}
	return strconv.FormatInt(user.ID, 10), nil
}

func (d giteaDriver) comments(ctx context.Context, number int64, page int) ([]posted, int, error) {
	comments, response, err := d.client(ctx).ListIssueComments(d.owner, d.name, number, gitea.ListIssueCommentOptions{ListOptions: giteaPage(page)})
	if err != nil {
		return nil, 0, err
	}
	var found []posted
	for _, c := range comments {
		if c.Poster != nil {
			found = append(found, posted{id: c.ID, author: strconv.FormatInt(c.Poster.ID, 10), body: c.Body})
		}
	}
	return found, response.NextPage, nil
}

func (d giteaDriver) createComment(ctx context.Context, number int64, body string) error {
	_, _, err := d.client(ctx).CreateIssueComment(d.owner, d.name, number, gitea.CreateIssueCommentOption{Body: body})
	return err
}

func (d giteaDriver) editComment(ctx context.Context, _, id int64, body string) error {
	_, _, err := d.client(ctx).EditIssueComment(d.owner, d.name, id, gitea.EditIssueCommentOption{Body: body})
	return err
}

// giteaPage asks for no more than Gitea gives by default.
func giteaPage(page int) gitea.ListOptions { return gitea.ListOptions{Page: page, PageSize: 50} }
