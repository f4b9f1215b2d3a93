package kube

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"testing"

	"filippo.io/age"

	"driftless/internal/rig"
	"driftless/planner/runner"
)

// FuzzParcel seals any bytes with the run's own key, as a pod of another version might.
func FuzzParcel(f *testing.F) {
	key, err := newRunKey()
	rig.Check(f, err)
	dir := f.TempDir()
	rig.WriteFiles(f, dir, map[string]string{"state": "{}"})
	places := files{runner.StateFile: filepath.Join(dir, "state")}
	var seed bytes.Buffer
	rig.Check(f, writeParcel(&seed, key, report{progress{claim: claim{"pod"}, Log: []byte("line\n")}, failed("7", "", "")}, places))
	opened, err := age.Decrypt(&seed, key.identity)
	rig.Check(f, err)
	plain, err := io.ReadAll(opened)
	rig.Check(f, err)
	f.Add(plain)

	f.Fuzz(func(t *testing.T, plain []byte) {
		var sealed bytes.Buffer
		w, err := age.Encrypt(&sealed, key.identity.Recipient())
		rig.Check(t, err)
		_, err = w.Write(plain)
		rig.Check(t, err)
		rig.Check(t, w.Close())
		if sent, err := openParcel[report](&sealed, key); err == nil {
			_ = sent.save(places) // Refused or not, it may leave nothing else behind.
		}
		if left, err := os.ReadDir(dir); err != nil || len(left) != 1 {
			t.Fatalf("the folder holds %v: %v", left, err)
		}
	})
}
