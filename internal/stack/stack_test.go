package stack

import (
	"os/exec"
	"regexp"
	"testing"
)

func TestAddressPatterns(t *testing.T) {
	const address Address = `module.net["a.b]"].module.inner[0].aws_subnet.private["x"]`
	if got := address.Block(); got != "module.net.module.inner.aws_subnet.private" {
		t.Errorf("the block is %s", got)
	}
	for pattern, want := range map[string]bool{
		"*": true, "aws_subnet.*": true, "aws_subnet.private": true, `aws_subnet.private["x"]`: true, "module.net": true,
		"module.net.module.inner.aws_subnet.private": true, "module.inner.*": true,
		"aws_subnet.priv": false, "subnet.private": false, `aws_subnet.private["y"]`: false, "module.ne": false, "aws_vpc.*": false, "\xff": false,
	} {
		if got := address.Matches(pattern); got != want {
			t.Errorf("%q matches: %v, want %v", pattern, got, want)
		}
	}
}

func TestSlugsAreLabelsAndNeverChange(t *testing.T) {
	label := regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,45}$`)
	seen := map[string]bool{}
	for _, id := range []ID{"infra/a-b", "infra/a/b", "infra/A_b", "é/é", "infra/a/very/long/path/that/goes/on/and/on/and/on/for/ever:1"} {
		if slug := id.Slug(); !label.MatchString(slug) || seen[slug] {
			t.Errorf("%s has the slug %s", id, slug)
		}
		seen[id.Slug()] = true
	}
	if got := ID("infra/app").Slug(); got != "infra-app-s3cac46953fa0" {
		t.Errorf("the slug that names stored state has become %s", got)
	}
}

func TestShellWordsStayOneWord(t *testing.T) {
	for _, id := range []ID{"infra/app:prod", `it's $(x) "b" *`, "é t é"} {
		if got, err := exec.Command("sh", "-c", "printf '%s|' "+id.ShellWord()).Output(); err != nil || string(got) != string(id)+"|" {
			t.Errorf("the shell read %s as %q: %v", id, got, err)
		}
	}
}
