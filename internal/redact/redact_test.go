package redact

import (
	"encoding/base64"
	"strings"
	"testing"
)

func TestBase64IsMaskedWhereverTheSecretStands(t *testing.T) {
	for _, secret := range []string{"0123", "01234", "012345", "ab?cd>ef~gh?ij"} {
		var r Redactor
		r.Add(secret)
		for _, user := range []string{"", "a:", "ab:", "abc:"} {
			for _, after := range []string{"", "\n", "@host"} {
				encoded := base64.StdEncoding.EncodeToString([]byte(user + secret + after))
				if urlSafe := base64.URLEncoding.EncodeToString([]byte(user + secret + after)); r.Text(urlSafe) == urlSafe {
					t.Errorf("%s is not masked", urlSafe)
				}
				// All but a character at each end of the secret has to go.
				left := len(strings.TrimRight(strings.Replace(r.Text(encoded), Mask, "", 1), "="))
				if most := (len(user+after)*8+5)/6 + 2; left > most {
					t.Errorf("%q became %s", user+secret+after, r.Text(encoded))
				}
			}
		}
	}
}

func TestText(t *testing.T) {
	var r Redactor
	r.Add("hunter", "hunter2 \"x\"&y", "on", "s3cr3t\n", "-----BEGIN-----\r\nc2VjcmV0IGxpbmU\r\n")
	r.AddJSON([]byte(`{"keyname": ["nested", 123456, true]}`))
	for text, want := range map[string]string{
		`a hunter2 "x"&y b`:                        "a *** b",
		`"hunter2 \"x\"\u0026y"`:                   `"***"`,
		"?p=hunter2+%22x%22%26y":                   "?p=***",
		"s3cr3t, czNjcjN0":                         "***, ***",
		"Basic aHVudGVy":                           "Basic ***",
		"line c2VjcmV0IGxpbmU":                     "line ***",
		"keyname nested 123456 true on":            "keyname *** *** true on",
		"https://token@example.com/a@b":            "https://***@example.com/a@b",
		"postgres://me:p@ss@db ssh://git@host/a.b": "postgres://me:***@db ssh://git@host/a.b",
	} {
		if got := r.Text(text); got != want {
			t.Errorf("%s became %s, want %s", text, got, want)
		}
	}
}
