package e2e

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"filippo.io/age"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

const stateCanary = "canary-7f3a9c1e5b"

// vault is a bucket for second copies, behind a line that can be cut.
type vault struct {
	*rig.AWS
	down     atomic.Bool
	endpoint string
	key      *age.X25519Identity
}

func newVault(t *testing.T) *vault {
	t.Helper()
	v := &vault{AWS: rig.Moto(t), key: newAgeKey(t)}
	v.CreateBucket("vault")
	target, err := url.Parse(v.URL)
	rig.Check(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	line := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if v.down.Load() {
			panic(http.ErrAbortHandler)
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(line.Close)
	v.endpoint = line.URL
	return v
}

func newAgeKey(t *testing.T) *age.X25519Identity {
	t.Helper()
	key, err := age.GenerateX25519Identity()
	rig.Check(t, err)
	return key
}

// config has the credential set "aws" and a backups block, with the identity if there is one.
func (v *vault) config(identity *age.X25519Identity) string {
	block := fmt.Sprintf("url = %q\ncredentials = \"aws\"\nrecipients = [%q]\n", "s3://vault/copies?endpoint="+v.endpoint, v.key.Recipient())
	if identity != nil {
		block += fmt.Sprintf("identity = %q\n", identity)
	}
	return v.Credentials("aws") + "backups {\n" + block + "}\n"
}

func awaitSecondCopies(t *testing.T, d *rig.Daemon) {
	t.Helper()
	rig.Eventually(t, "every snapshot to have its second copy", func() bool {
		backups := d.Status().Backups
		return backups.Pending == 0 && backups.Error == ""
	})
}

// snapshotFile is the path of a snapshot's local copy.
func snapshotFile(t *testing.T, d *rig.Daemon, snap stack.Snapshot) string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(d.DataDir, "snapshots", "stacks", string(snap.Stack), string(snap.ID)+".*"))
	if err != nil || len(paths) != 1 {
		t.Fatalf("snapshot %s is at %q: %v", snap.ID, paths, err)
	}
	return paths[0]
}

func flipByte(content string) string {
	data := []byte(content)
	data[len(data)/2] ^= 1
	return string(data)
}

// showsCanary looks inside a gzip stream too.
func showsCanary(content []byte) bool {
	if unzipped, err := gzip.NewReader(bytes.NewReader(content)); err == nil {
		content, _ = io.ReadAll(unzipped) // What could be read is searched.
	}
	return bytes.Contains(content, []byte(stateCanary))
}

// rewritten is a state as someone else's apply would leave it.
func rewritten(t *testing.T, state, from, to string) string {
	t.Helper()
	doc := rig.Decode[map[string]any](t, strings.ReplaceAll(state, from, to))
	doc["serial"] = rig.Decode[struct{ Serial int }](t, state).Serial + 1
	return rig.Encode(t, doc)
}

func inputOf(value string) string {
	return fmt.Sprintf("resource \"terraform_data\" \"x\" { input = %s }\n", value)
}

func TestScheduleCoversEveryStack(t *testing.T) {
	t.Parallel()
	content := files{}
	for _, dir := range []string{"broken", "paused", "removed", "remote"} {
		content[dir+"/driftless.hcl"], content[dir+"/main.tf"] = "", inputOf(`"first"`)
	}
	content["remote/driftless.hcl"] = s3Backend("remote")
	aws, repo, d := onAWS(t, stack.Tofu, content)
	d.Must("pause", "infra/paused")
	repo.Remove("removed")
	repo.Push(files{"broken/driftless.hcl": "apply = ", "remote/main.tf": "resource {"})
	d.Sync()
	d.Expect("infra/broken", stack.Failed, stack.ReasonManifest)
	d.Expect("infra/remote", stack.Failed, stack.ReasonManifest)
	d.WaitFor("infra/removed", stack.NeedsApproval, stack.ReasonRemoved)
	if out := d.Must("snapshots", "take"); strings.Count(out, "unchanged") != 4 {
		t.Fatalf("unchanged states were stored again:\n%s", out)
	}

	for _, id := range []stack.ID{"infra/broken", "infra/paused", "infra/removed"} {
		rig.Check(t, os.WriteFile(localState(d, id), []byte(rewritten(t, rig.ReadFile(t, localState(d, id)), "first", "outside")), 0o600))
	}
	state, _ := aws.Object("state", "remote")
	aws.PutObject("state", "remote", rewritten(t, state, "first", "outside"))
	d.Reconfigure(rig.ReadFile(t, d.ConfigPath) + `backups { schedule = "@every 2s" }`)
	rig.Eventually(t, "a pass over all four", func() bool {
		return d.Metric("driftless_snapshots_total", `cause="schedule"`, `result="stored"`) == 4
	})
	for _, id := range []stack.ID{"infra/broken", "infra/paused", "infra/removed", "infra/remote"} {
		if all := d.Snapshots(id); len(all) != 2 || all[0].Cause != stack.CauseSchedule || all[1].Cause != stack.CauseAfterApply {
			t.Fatalf("%s has %+v", id, all)
		}
		mentions(t, d.Must("snapshots", "diff", string(id)), "terraform_data.x", "outside")
	}
}

func TestMissedPassIsMadeAtStart(t *testing.T) {
	t.Parallel()
	const app, passes = "infra/app", "driftless_snapshots_total"
	_, d := converged(t, stack.Tofu, files{"app/driftless.hcl": "", "app/main.tf": inputOf(`"first"`)})
	d.Stop()
	rig.Check(t, os.WriteFile(localState(d, app), []byte(rewritten(t, rig.ReadFile(t, localState(d, app)), "first", "outside")), 0o600))
	// The last pass is put two years back, and the next is half a year off.
	execSQL(t, d.DataDir, "UPDATE marks SET time = time - 2*365*86400*1000000000")
	month := (int(d.Snapshots(app)[0].Time.Month())+5)%12 + 1
	d.WriteConfig(rig.ReadFile(t, d.ConfigPath) + fmt.Sprintf(`backups { schedule = "CRON_TZ=Asia/Tokyo 0 9 1 %d *" }`, month))
	d.Start()
	rig.Eventually(t, "the missed pass", func() bool { return d.Metric(passes, `cause="schedule"`, `result="stored"`) == 1 })
	next := fmt.Sprintf(`-%02d-01T00:00:00Z"`, month)
	rig.Eventually(t, "the next pass to be set for 09:00 in Tokyo", func() bool { return strings.Contains(d.Must("status", "--json"), next) })
}

func TestDiffHidesSensitiveValues(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		const app = "infra/app"
		code := func(version string) string {
			return inputOf(fmt.Sprintf(`{ open = "plain-%s", closed = sensitive("%s-%[1]s") }`, version, stateCanary)) +
				fmt.Sprintf("output \"o\" {\n value = \"%s-out-%s\"\n sensitive = true\n}\n", stateCanary, version)
		}
		repo, d := converged(t, engine, files{"app/driftless.hcl": "", "app/main.tf": code("one")})
		first := string(d.Snapshots(app)[0].ID)
		repo.Push(files{"app/main.tf": code("two")})
		d.Converge()
		for _, args := range [][]string{{"snapshots", "diff", app}, {"snapshots", "diff", app, "--json"}, {"restore", app, "--snapshot", first, "--dry-run"}} {
			result := d.Run(args...)
			out := result.Stdout + result.Stderr
			mentions(t, out, "terraform_data.x", "plain-one", "plain-two", "(sensitive)", "output.o")
			if strings.Contains(out, stateCanary) {
				t.Fatalf("%q shows a secret:\n%s", args, out)
			}
		}
	})
}

func TestSecondCopy(t *testing.T) {
	t.Parallel()
	const app, age = "infra/app", "driftless_snapshot_age_seconds"
	v, repo := newVault(t), rig.NewRepo(t)
	repo.Push(files{"app/driftless.hcl": "", "app/main.tf": inputOf(`"` + stateCanary + `"`)})
	infra := rig.Infra{Repo: repo, Source: rig.AutoFirstApply, Config: v.config(v.key)}
	d := infra.Start(t)
	d.Converge()
	awaitSecondCopies(t, d)

	// A bucket that is down stops no apply, of a stack that is new either.
	v.down.Store(true)
	repo.Push(files{"app/more.tf": `resource "terraform_data" "more" {}`, "new/driftless.hcl": "", "new/main.tf": inputOf("1")})
	d.Converge()
	rig.Eventually(t, "status and metrics to tell of the bucket", func() bool {
		backups := d.Status().Backups
		return backups.Pending == 2 && backups.Error != "" && d.Metric("driftless_backup_remote_pending") == 2
	})
	if local, remote := d.Metric(age, `stack="infra/app"`, `copy="local"`), d.Metric(age, `stack="infra/app"`, `copy="remote"`); local <= 0 || remote <= local {
		t.Fatalf("the local copy is %v s old, and the remote one %v s", local, remote)
	}
	v.down.Store(false)
	awaitSecondCopies(t, d)

	keys, newest := v.Keys("vault"), d.Snapshots(app)[0]
	for _, key := range keys {
		if content, _ := v.Object("vault", key); showsCanary([]byte(content)) || !strings.HasPrefix(content, "age-encryption.org") {
			t.Fatalf("%s is not encrypted", key)
		}
	}
	local := snapshotFile(t, d, newest)
	if !showsCanary([]byte(rig.ReadFile(t, local))) {
		t.Fatal("the search finds no canary even where there is one")
	}
	mentions(t, d.Must("snapshots", "verify"), "6 checked, 0 damaged")

	// With one copy damaged, the other is read.
	before := rig.ReadFile(t, localState(d, app))
	rig.Check(t, os.WriteFile(local, []byte(flipByte(rig.ReadFile(t, local))), 0o600))
	refused(t, d, []string{"snapshots", "verify"}, local, "1 damaged")
	mentions(t, d.Must("snapshots", "show", app), "terraform_data.more")

	infra.Config = v.config(newAgeKey(t))
	d.Reconfigure(infra.HCL(t))
	refused(t, d, []string{"restore", app, "--yes"}, "the key is wrong")

	infra.Config = v.config(v.key)
	d.Reconfigure(infra.HCL(t))
	key := keys[slices.IndexFunc(keys, func(key string) bool { return strings.Contains(key, string(newest.ID)) })]
	content, _ := v.Object("vault", key)
	v.PutObject("vault", key, flipByte(content))
	refused(t, d, []string{"snapshots", "verify"}, "s3://vault/"+key, "2 damaged")
	refused(t, d, []string{"restore", app, "--yes"}, "cannot read snapshot")
	if rig.ReadFile(t, localState(d, app)) != before {
		t.Fatal("a restore that was refused changed the state")
	}
}

func TestEncryptedStateIsNeverInPlain(t *testing.T) {
	t.Parallel()
	const app = "infra/app"
	// The canary is put together by the engine, so that only a state or a plan can hold it.
	head, tail, _ := strings.Cut(stateCanary, "-")
	repo, d := converged(t, stack.Tofu, files{"app/driftless.hcl": "", "app/main.tf": inputOf(fmt.Sprintf(`join("-", [%q, %q])`, head, tail)) + `
terraform {
  encryption {
    key_provider "pbkdf2" "k" {
      passphrase = "a passphrase that is long enough"
      iterations = 200000
      hash_function = "sha256"
    }
    method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
    state { method = method.aes_gcm.m }
  }
}`})
	search := func(when string) {
		t.Helper()
		rig.Check(t, filepath.WalkDir(d.DataDir, func(path string, entry fs.DirEntry, _ error) error {
			content, _ := os.ReadFile(path) // A folder or a socket has none.
			// A saved plan is a zip file with the state in it.
			if showsCanary(content) || entry.Name() == "saved.plan" {
				t.Errorf("%s, %s holds the state in plain", when, path)
			}
			return nil
		}))
	}
	search("after an apply")
	first := d.Snapshots(app)[0]
	repo.Push(files{"app/more.tf": `resource "terraform_data" "more" {}`})
	d.Converge()
	mentions(t, d.Must("snapshots", "take"), "unchanged")
	mentions(t, d.Must("snapshots", "diff", app), "terraform_data.more")
	d.Must("restore", app, "--snapshot", string(first.ID), "--yes")
	d.WaitFor(app, stack.NeedsApproval, stack.ReasonRestored)
	search("after a restore, while a plan waits")
	d.Approve(app)
	if !first.Sealed || d.Expect(app, stack.InSync, "").Resources != 2 {
		t.Fatalf("the snapshot is %+v, and the stack %+v", first, d.Stack(app))
	}
}
