package config

import "driftless/internal/hclfile"

func (l *loader) readNotify(b *hclfile.Body) {
	notify := Notify{Kind: label(b, "slack", "webhook")}
	httpURL(b, "url", &notify.URL)
	b.Require("url")
	if l.oneLine(b, "secret", &notify.Secret) && notify.Kind == "slack" {
		b.Fail("secret", `secret signs a webhook, and Slack checks none; remove it`)
	}
	notEmpty(b, "events", &notify.Events)
	for _, event := range notify.Events {
		b.Check("events", hclfile.Among(event, "drift", "corrected", "approval", "blocked", "failed", "recovered", "backups_stale"))
	}
	globs(b, "stacks", &notify.Stacks)
	l.cfg.Notify = append(l.cfg.Notify, notify)
}
