package forge

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/google/go-github/v88/github"
)

type gitHubDriver struct {
	client      *github.Client
	owner, name string
	// app is signed in as the App itself and not as its installation, or is nil with a token.
	app *github.Client
}

func newGitHub(cfg Config, owner, name string, transport http.RoundTripper) (driver, error) {
	d := gitHubDriver{owner: owner, name: name}
	api, err := GitHubAPI(cfg.URL)
	if err != nil {
		return nil, err
	}
	connect := func(transport http.RoundTripper, options ...github.ClientOptionsFunc) (*github.Client, error) {
		// The gate keeps the rate limits, for all forges alike.
		common := []github.ClientOptionsFunc{github.WithHTTPClient(newClient(transport)), github.WithURLs(new(api+"/"), nil), github.WithDisableRateLimitCheck()}
		return github.NewClient(append(common, options...)...)
	}
	if cfg.Token != "" || cfg.App == nil {
		d.client, err = connect(transport, github.WithAuthToken(cfg.Token))
		return d, err
	}
	api = strings.TrimSuffix(cmp.Or(cfg.App.APIURL, api), "/")
	app, err := ghinstallation.NewAppsTransport(transport, cfg.App.AppID, []byte(cfg.App.PrivateKey))
	if err != nil {
		return nil, errors.New("github_app's private_key is not an RSA key in PEM")
	}
	app.BaseURL = api
	if d.app, err = connect(app); err != nil {
		return nil, err
	}
	d.client, err = connect(ghinstallation.NewFromAppsTransport(app, cfg.App.InstallationID))
	return d, err
}

// GitHubAPI is on a host of its own for GitHub's clouds, and under the front page for Enterprise Server.
func GitHubAPI(site string) (string, error) {
	u, err := url.Parse(site)
	if err != nil {
		return "", errors.New("url is not a URL")
	}
	if u.Host == "github.com" || strings.HasSuffix(u.Host, ".ghe.com") {
		return "https://api." + strings.TrimPrefix(u.Host, "api."), nil
	}
	if u.Host == "api.github.com" {
		return "https://" + u.Host, nil
	}
	return strings.TrimSuffix(strings.TrimSuffix(site, "/"), "/api/v3") + "/api/v3", nil
}

// secondaryLimit recognises the limit that GitHub may announce in a 403's body alone.
func secondaryLimit(err error) bool { return errors.As(err, new(*github.AbuseRateLimitError)) }

func (d gitHubDriver) setStatus(ctx context.Context, s Status) error {
	status := github.RepoStatus{State: new(string(s.State)), Context: &s.Name, Description: &s.Description, TargetURL: optional(s.URL)}
	_, _, err := d.client.Repositories.CreateStatus(ctx, d.owner, d.name, s.Commit, status)
	return err
}

func (d gitHubDriver) pullRequests(ctx context.Context, branch string, page int) ([]PullRequest, int, error) {
	options := &github.PullRequestListOptions{State: "open", Base: branch, ListOptions: github.ListOptions{Page: page, PerPage: pageSize}}
	pulls, response, err := d.client.PullRequests.List(ctx, d.owner, d.name, options)
	if err != nil {
		return nil, 0, err
	}
	var found []PullRequest
	for _, pull := range pulls {
		// The head of a fork that was deleted has no repository.
		if from := pull.GetHead().GetRepo().GetID(); from != 0 && from == pull.GetBase().GetRepo().GetID() {
			found = append(found, PullRequest{Number: int64(pull.GetNumber()), Head: pull.GetHead().GetSHA()})
		}
	}
	return found, response.NextPage, nil
}

func (d gitHubDriver) self(ctx context.Context) (string, error) {
	if d.app == nil {
		user, _, err := d.client.Users.Get(ctx, "")
		return user.GetLogin(), err
	}
	app, _, err := d.app.Apps.Get(ctx, "")
	if err != nil {
		return "", err
	}
	return app.GetSlug() + "[bot]", nil
}

func (d gitHubDriver) comments(ctx context.Context, number int64, page int) ([]posted, int, error) {
	options := &github.IssueListCommentsOptions{ListOptions: github.ListOptions{Page: page, PerPage: pageSize}}
	comments, response, err := d.client.Issues.ListComments(ctx, d.owner, d.name, int(number), options)
	if err != nil {
		return nil, 0, err
	}
	var found []posted
	for _, c := range comments {
		found = append(found, posted{id: c.GetID(), author: c.GetUser().GetLogin(), body: c.GetBody()})
	}
	return found, response.NextPage, nil
}

func (d gitHubDriver) createComment(ctx context.Context, number int64, body string) error {
	_, _, err := d.client.Issues.CreateComment(ctx, d.owner, d.name, int(number), &github.IssueComment{Body: &body})
	return err
}

func (d gitHubDriver) editComment(ctx context.Context, _, id int64, body string) error {
	_, _, err := d.client.Issues.EditComment(ctx, d.owner, d.name, id, &github.IssueComment{Body: &body})
	return err
}
