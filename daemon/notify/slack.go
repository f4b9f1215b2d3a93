package notify

import (
	"fmt"
	"strings"

	"driftless/daemon/phrase"
	"driftless/internal/line"
)

const (
	// slackBatch is how many waiting events share a message: Slack takes about one message a second.
	slackBatch = 10
	maxMessage = 1000
	maxName    = 200
)

// slackMessage turns Slack's formatting and link previews off.
type slackMessage struct {
	Text        string `json:"text"`
	Markdown    bool   `json:"mrkdwn"`
	UnfurlLinks bool   `json:"unfurl_links"`
	UnfurlMedia bool   `json:"unfurl_media"`
}

func forSlack(events []Event) slackMessage {
	paragraphs := make([]string, len(events))
	for i, event := range events {
		paragraphs[i] = event.text()
	}
	// These three make Slack's mentions and links, even with formatting off.
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	return slackMessage{Text: escape.Replace(strings.Join(paragraphs, "\n\n"))}
}

func (e Event) text() string {
	lines := []string{e.headline()}
	if e.Message != "" {
		lines = append(lines, line.Fit(e.Message, maxMessage))
	}
	if e.Plan != nil {
		lines = append(lines, fmt.Sprintf("Plan %s: %s", e.Plan.ID, phrase.Counts(*e.Plan)))
	}
	if e.Commit != "" {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("Commit %s %s", phrase.Commit(e.Commit), line.Fit(e.Subject, maxName))))
	}
	if e.URL != "" {
		lines = append(lines, e.URL)
	}
	return strings.Join(lines, "\n")
}

func (e Event) headline() string {
	subject := line.Fit(string(e.Stack), maxName)
	if subject == "" {
		subject = "Backups"
	}
	headline := subject + ": " + map[Kind]string{
		Drift: "drifted", Corrected: "drift corrected", Approval: "needs approval", Blocked: "blocked",
		Failed: "failed", Recovered: "recovered", BackupsStale: "stale",
	}[e.Kind]
	if e.Reason != "" {
		headline += " (" + string(e.Reason) + ")"
	}
	return headline
}
