package kube

import (
	"bytes"
	"encoding/pem"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"driftless/internal/rig"
	"driftless/internal/stack"
	"driftless/planner/runner"
)

func newApply(t *testing.T) *run {
	key, err := newRunKey()
	rig.Check(t, err)
	h := runner.Handle{Stack: "infra/db", Run: "7", Home: t.TempDir()}
	return newRun(h, record{Run: h.Run, Op: runner.OpApply, Key: key, Log: filepath.Join(h.Home, "log")}, &order{})
}

func TestAnApplyThatNeverReports(t *testing.T) {
	journal := []byte(`{"run": "7", "who": "driftless@pod", "time": "2020-01-01T00:00:00Z"}`)
	for name, c := range map[string]struct {
		claimed bool
		journal []byte
		seen    sighting
		after   time.Duration
		// message is empty if the run must go on.
		message          string
		begun, claimLock bool
	}{
		"is waited for while it starts": {seen: sighting{alive: true}, after: maxStart - time.Minute},
		"is waited for while it lives":  {claimed: true, seen: sighting{alive: true}, after: maxSilence - time.Minute},
		"never started":                 {seen: sighting{alive: true, detail: "ImagePullBackOff"}, after: maxStart + time.Minute, message: "ImagePullBackOff"},
		"was deleted before it began":   {message: "deleted"},
		"was killed":                    {claimed: true, journal: journal, seen: sighting{exited: true, detail: "OOMKilled"}, message: "OOMKilled", begun: true, claimLock: true},
		"was killed before it said so":  {claimed: true, seen: sighting{exited: true}, message: "without a result", begun: true},
		"vanished":                      {claimed: true, journal: journal, message: "deleted", begun: true},
		"fell silent":                   {claimed: true, journal: journal, seen: sighting{alive: true}, after: maxSilence + time.Minute, message: "not been heard", begun: true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newApply(t)
			if c.claimed {
				rig.Check(t, r.grant(claim{"pod"}))
				rig.Check(t, r.take(progress{claim: claim{"pod"}, Journal: c.journal}))
			}
			r.judge(c.seen, time.Now().Add(c.after))
			if r.over() != (c.message != "") {
				t.Fatalf("over is %t", r.over())
			}
			if !r.over() {
				return
			}
			apply := r.result.Apply
			if !strings.Contains(r.result.Failure.Message, c.message) || (apply != nil) != c.begun || (apply != nil && apply.Claim.Who != "") != c.claimLock {
				t.Errorf("got %q, with %+v", r.result.Failure.Message, apply)
			}
			if r.grant(claim{"pod"}) == nil {
				t.Error("a pod can still begin")
			}
		})
	}
}

func TestARepeatedCallLogsNothingTwice(t *testing.T) {
	r := newApply(t)
	rig.Check(t, r.grant(claim{"pod"}))
	for _, p := range []progress{{Log: []byte("a\n")}, {Log: []byte("a\nb\n")}, {Log: []byte("a\n")}, {Offset: 4, Log: []byte("c\n")}} {
		p.Pod = "pod"
		rig.Check(t, r.take(p))
	}
	if log := rig.ReadFile(t, r.Log); log != "a\nb\nc\n" {
		t.Errorf("the log is %q", log)
	}
}

func TestAReportIsTakenWholeOrNotAtAll(t *testing.T) {
	r := newApply(t)
	rig.Check(t, r.grant(claim{"pod"}))
	dir := t.TempDir()
	state := strings.Repeat("a secret of the state. ", 10_000)
	rig.WriteFiles(t, dir, map[string]string{"state": state})
	seal := func(key runKey, name runner.File) []byte {
		var parcel bytes.Buffer
		result := failed("7", stack.ReasonApply, "refused")
		result.Setup = &runner.Setup{LocalState: "/elsewhere"}
		rig.Check(t, writeParcel(&parcel, key, report{progress{claim: claim{"pod"}}, result}, files{name: filepath.Join(dir, "state")}))
		return parcel.Bytes()
	}
	whole := seal(r.Key, runner.StateFile)
	if bytes.Contains(whole, []byte("secret")) {
		t.Error("a parcel can be read on the way")
	}

	refused := [][]byte{seal(newApply(t).Key, runner.StateFile), seal(r.Key, RecordFile), seal(r.Key, "../log")}
	// age seals 64 KiB at a time, so a cut between two chunks is the one that could pass for an end.
	const chunk = 64<<10 + 16
	for size := bytes.Index(whole, []byte("\n--- ")) + len("\n--- ") + 44 + 16; size < len(whole); size += chunk / 2 {
		refused = append(refused, whole[:size])
	}
	for i, parcel := range refused {
		if r.serveResult(bytes.NewReader(parcel), &bytes.Buffer{}) == nil || r.over() {
			t.Fatalf("parcel %d was taken", i)
		}
	}
	rig.Check(t, r.serveResult(bytes.NewReader(whole), &bytes.Buffer{}))
	if !r.over() || r.result.Setup.LocalState != "" || rig.ReadFile(t, r.handle.Path(runner.StateFile)) != state {
		t.Errorf("over is %t, with %+v", r.over(), r.result.Setup)
	}
}

func TestAnEmptyResultIsALostRun(t *testing.T) {
	r := newApply(t)
	rig.Check(t, r.grant(claim{"pod"}))
	var parcel bytes.Buffer
	rig.Check(t, writeParcel(&parcel, r.Key, report{progress: progress{claim: claim{"pod"}}}, nil))
	if err := r.serveResult(&parcel, &bytes.Buffer{}); err == nil || r.result.Failure == nil || !r.result.Apply.Killed {
		t.Errorf("got %v, and the result %+v", err, r.result)
	}
}

func TestAPodTrustsTheDaemonsOwnCertificate(t *testing.T) {
	r, jobs := newApply(t), NewJobs(nil, nil, nil)
	r.Name = "job"
	jobs.track(r)
	daemon := httptest.NewTLSServer(jobs.Handler())
	defer daemon.Close()
	for _, ca := range []string{"", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: daemon.Certificate().Raw}))} {
		cfg := Config{DaemonURL: daemon.URL, DaemonCA: ca}
		env := cfg.secret(r.record, runner.Request{}).StringData
		u, err := newUplink(t.TempDir(), func(name string) string { return env[name] })
		rig.Check(t, err)
		if _, err := u.fetch(t.Context()); (err == nil) != (ca != "") {
			t.Errorf("with %d bytes of certificate: %v", len(ca), err)
		}
	}
}
