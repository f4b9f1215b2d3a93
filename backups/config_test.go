package backups

import (
	"strings"
	"testing"

	"driftless/internal/rig"
)

func TestValidate(t *testing.T) {
	good := encrypted(t, "s3://bucket/prefix?region=eu-west-1")
	for want, cfg := range map[string]Config{
		"needs recipients":         {URL: good.URL, Encrypt: true},
		"entry 1 is not":           {Recipients: []string{good.Identity}},
		"not an age private key":   {Identity: good.Identity[:40]},
		"url must be s3://":        {URL: "/mnt/backups"},
		"after three slashes":      {URL: "file://mnt/backups"},
		"names no bucket":          {URL: "gs:///prefix"},
		"cannot hold a user or pa": {URL: "s3://id:AGE-SECRET@bucket"},
		"cannot be negative":       {Keep: Keep{Daily: -1}},
	} {
		err := cfg.Validate()
		if wantError(t, err, want); err != nil && strings.Contains(err.Error(), "AGE-SECRET") {
			t.Errorf("%v quotes a key", err)
		}
	}
	good.Identity = "\ufeff# created: today\r\n" + good.Identity + "\r\n"
	good.Recipients[0] += "\r\n"
	rig.Check(t, good.Validate())

	dir := t.TempDir()
	_, err := Open(dir, Config{URL: "file://" + dir + "/stacks"})
	wantError(t, err, "a directory apart")
}
