package state

import (
	"bytes"
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

func engineIn(t *testing.T, binary, code string) (dir string, run func(args ...string) string) {
	dir, env := t.TempDir(), rig.Env(t)
	rig.WriteFiles(t, dir, map[string]string{"main.tf": code})
	run = func(args ...string) string {
		cmd := exec.Command(binary, args...)
		cmd.Dir, cmd.Env = dir, env
		return rig.Must(t, cmd)
	}
	run("init")
	return dir, run
}

const secretive = `
variable "n" {}
resource "random_password" "p" {
  length  = 20
  special = false
  keepers = { n = var.n }
}
resource "terraform_data" "d" {
  for_each = toset(["a\"$${x}\n é"])
  input    = { plain = "plain-${var.n}", list = [1, sensitive("canary-${var.n}")], short = sensitive("§${var.n}") }
}
resource "terraform_data" "copy" { input = "pw=${nonsensitive(random_password.p.result)}" }
output "password" {
  value     = random_password.p.result
  sensitive = true
}`

func TestRealStates(t *testing.T) {
	for age, dir := range map[string]string{"pinned": rig.EngineDir(t), "oldest": rig.OldestEngineDir(t)} {
		t.Run(age, func(t *testing.T) {
			rig.EachEngine(t, func(t *testing.T, engine stack.Engine) { testRealStates(t, filepath.Join(dir, string(engine))) })
		})
	}
}

func testRealStates(t *testing.T, binary string) {
	_, run := engineIn(t, binary, secretive)
	secrets := []string{"canary", "§", "$2a$"}
	var states []string
	for _, n := range []string{"1", "2"} {
		run("apply", "-auto-approve", "-var=n="+n)
		states = append(states, run("state", "pull"))
		sum, err := Read(strings.NewReader(states[len(states)-1]))
		rig.Check(t, err)
		secrets = append(secrets, rig.Decode[string](t, string(sum.Outputs["password"].JSON)))
	}
	// Under another type, nothing but the engine's own marks can hide the password.
	rename := strings.NewReplacer("random_password", "random_thing").Replace
	got := diffText(t, rename(states[0]), rename(states[1]))
	for _, want := range []string{`result: (sensitive) > (sensitive)`, `input.plain: "plain-1" > "plain-2"`, `output.list[1]: (sensitive)`, `"pw=***"`, `update output.password`} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in %s", want, got)
		}
	}
	if slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(got, secret) }) {
		t.Errorf("one of %q is in %s", secrets, got)
	}

	sum, err := Read(strings.NewReader(states[1]))
	rig.Check(t, err)
	var addresses string
	for _, address := range sum.Addresses {
		addresses += string(address) + "\n"
	}
	if want := run("state", "list"); addresses != want {
		t.Errorf("got addresses\n%swant\n%s", addresses, want)
	}

	var restamped bytes.Buffer
	rig.Check(t, Restamp(file(t, states[0]), &restamped, sum.Lineage, sum.Serial+1))
	run("state", "push", file(t, restamped.String()))
	run("plan", "-detailed-exitcode", "-var=n=1")
}

func TestOpenTofusEnvelope(t *testing.T) {
	dir, run := engineIn(t, rig.Tool(t, "tofu"), `
terraform {
  encryption {
    key_provider "pbkdf2" "k" {
      passphrase = "correct horse battery staple"
      iterations = 200000
    }
    method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
    state { method = method.aes_gcm.m }
  }
}
resource "terraform_data" "a" {}`)
	run("apply", "-auto-approve")
	path := filepath.Join(dir, "terraform.tfstate")
	sealed, err := ReadFile(path)
	rig.Check(t, err)
	plain, err := Read(strings.NewReader(run("state", "pull")))
	rig.Check(t, err)
	if !sealed.Encrypted || plain.Encrypted || plain.Resources != 1 || sealed.Lineage != plain.Lineage || sealed.Serial != plain.Serial {
		t.Errorf("the file is %+v, and pulled %+v", sealed, plain)
	}
	if _, err := Diff(path, path); !errors.Is(err, ErrEncrypted) {
		t.Errorf("Diff: %v", err)
	}
	if err := Restamp(path, &bytes.Buffer{}, "x", 1); !errors.Is(err, ErrEncrypted) {
		t.Errorf("Restamp: %v", err)
	}
}
