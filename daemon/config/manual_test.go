package config

import (
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"filippo.io/age"

	"driftless/internal/rig"
	"driftless/sources/manifest"
)

// standIn returns a value that fits the key, for an example that reads one from a file or a variable.
func standIn(t *testing.T) func(key string) string {
	keys := rig.SampleKeys(t)
	identity, err := age.GenerateX25519Identity()
	rig.Check(t, err)
	values := map[string]string{
		"cert": keys.Cert, "ca_cert": keys.Cert, "known_hosts": keys.KnownHost,
		"key": keys.Private, "ssh_key": keys.Private, "private_key": keys.Private, "url": "https://example.com/hook",
		"identity": identity.String(), "recipient": identity.Recipient().String(),
	}
	count := 0
	return func(key string) string {
		if value, fits := values[key]; fits {
			return strconv.Quote(value)
		}
		count++
		return strconv.Quote("a-value-of-some-length-" + strconv.Itoa(count))
	}
}

func TestEveryExampleInTheManualIsValid(t *testing.T) {
	pages, err := filepath.Glob(filepath.Join(rig.Root(t), "docs", "*.md"))
	rig.Check(t, err)
	reads, value, examples := regexp.MustCompile(`(\w+) *= *(?:file|env)\("[^"]*"\)`), standIn(t), 0
	signer := rig.SampleKeys(t).Authorized
	for _, page := range pages {
		for _, block := range regexp.MustCompile("(?ms)^ *```hcl\n *(.*?)\n(.*?)^ *```").FindAllStringSubmatch(rig.ReadFile(t, page), -1) {
			examples++
			switch kind, text := block[1], block[2]; kind {
			case "# driftless.hcl":
				_, err = manifest.Parse("infra", "teams/prod/db", []byte(text), manifest.Defaults{})
			case "# config.hcl":
				text = reads.ReplaceAllStringFunc(text, func(read string) string {
					key, _, _ := strings.Cut(read, "=")
					return key + "= " + value(strings.TrimSpace(key))
				})
				text = regexp.MustCompile(`"age1[^"]*"`).ReplaceAllString(text, value("recipient"))
				dir := t.TempDir()
				rig.WriteFiles(t, dir, map[string]string{
					"config.hcl": strings.ReplaceAll(text, `"/etc/driftless/`, `"`), "tofurc": "",
					"release.asc": signer, "team.pub": signer,
				})
				_, err = Load(filepath.Join(dir, "config.hcl"))
			default:
				t.Errorf("%s: an example starts with %q, and not with the name of its file", page, kind)
			}
			if err != nil {
				t.Errorf("%s: %v in\n%s", page, err, block[2])
			}
		}
	}
	if examples == 0 {
		t.Fatal("the manual has no examples")
	}
}
