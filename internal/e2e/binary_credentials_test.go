package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

func TestABinaryCredentialReachesAnApplyUnchanged(t *testing.T) {
	t.Parallel()
	const keytab = "\x05\x02\x00\r\n\xff\xfe\n"
	dir, repo := t.TempDir(), rig.NewRepo(t)
	rig.WriteFiles(t, dir, files{"keytab": keytab})
	repo.Push(files{
		"app/driftless.hcl": `credentials = ["kerberos"]`,
		"app/main.tf": fmt.Sprintf(`resource "terraform_data" "a" {
  provisioner "local-exec" { command = "cp $KEYTAB '%s/seen'" }
}`, dir),
	})
	d := rig.Infra{
		Repo: repo, Source: "credentials = [\"kerberos\"]\n" + rig.AutoFirstApply,
		Config: fmt.Sprintf(`credentials "kerberos" { files = { KEYTAB = file("%s/keytab") } }`, dir),
	}.Start(t)
	d.WaitFor("infra/app", stack.InSync, "")
	if seen := rig.ReadFile(t, filepath.Join(dir, "seen")); seen != keytab {
		t.Errorf("the apply saw %q", seen)
	}
}
