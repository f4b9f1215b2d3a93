package providers

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

// archive is a provider's zip. init never runs the program in it.
func archive(t *testing.T, name, version string) []byte {
	return zipOf(t, "terraform-provider-"+name+"_v"+version, fmt.Sprintf("#!/bin/sh\n# %s %s\n", name, version))
}

func zipOf(t *testing.T, name, program string) []byte {
	var zipped bytes.Buffer
	writer := zip.NewWriter(&zipped)
	header := &zip.FileHeader{Name: name}
	header.SetMode(0o755)
	file, err := writer.CreateHeader(header)
	rig.Check(t, err)
	fmt.Fprint(file, program)
	rig.Check(t, writer.Close())
	return zipped.Bytes()
}

// site is a store, and a network mirror with versions 1.0.0 and 2.0.0 of every provider.
type site struct {
	*Store
	t         *testing.T
	binary    string
	env       []string
	cliConfig string
	downloads atomic.Int32
}

func newSite(t *testing.T, binary string) *site {
	linked := filepath.Join(t.TempDir(), "link")
	rig.Check(t, os.Symlink(t.TempDir(), linked))
	store, err := Open(filepath.Join(linked, "a [store]"))
	rig.Check(t, err)
	s := &site{Store: store, t: t, binary: binary}
	server := httptest.NewTLSServer(s)
	t.Cleanup(server.Close)
	dir := t.TempDir()
	rig.WriteFiles(t, dir, map[string]string{
		"ca.pem":   string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})),
		"cli.tfrc": fmt.Sprintf("provider_installation {\n  network_mirror { url = %q }\n}\n", server.URL+"/"),
	})
	s.env, s.cliConfig = append(rig.Env(t), "SSL_CERT_FILE="+filepath.Join(dir, "ca.pem")), filepath.Join(dir, "cli.tfrc")
	return s
}

// mirroredAt shares the site's store, and takes providers from a folder alone.
func (s *site) mirroredAt(path string) *site {
	dir := s.t.TempDir()
	rig.WriteFiles(s.t, dir, map[string]string{"cli.tfrc": fmt.Sprintf("provider_installation {\n  filesystem_mirror { path = %q }\n}\n", path)})
	return &site{Store: s.Store, t: s.t, binary: s.binary, env: rig.Env(s.t), cliConfig: filepath.Join(dir, "cli.tfrc")}
}

// eachSite runs the test on the newest and the oldest engines, whose installers differ.
func eachSite(t *testing.T, test func(t *testing.T, s *site)) {
	t.Parallel()
	for age, dir := range map[string]string{"newest": rig.EngineDir(t), "oldest": rig.OldestEngineDir(t)} {
		t.Run(age, func(t *testing.T) {
			rig.EachEngine(t, func(t *testing.T, engine stack.Engine) { test(t, newSite(t, filepath.Join(dir, string(engine)))) })
		})
	}
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name, file := filepath.Base(filepath.Dir(r.URL.Path)), filepath.Base(r.URL.Path)
	if version, ok := strings.CutSuffix(file, ".zip"); ok {
		s.downloads.Add(1)
		w.Write(archive(s.t, name, version)) //nolint:errcheck // The engine reports a short answer.
		return
	}
	w.Header().Set("Content-Type", "application/json")
	if file == "index.json" {
		fmt.Fprint(w, `{"versions": {"1.0.0": {}, "2.0.0": {}}}`)
	} else {
		fmt.Fprintf(w, `{"archives": {%q: {"url": "%s.zip"}}}`, platform, strings.TrimSuffix(file, ".json"))
	}
}

const address = "example.com/acme/thing"

// module returns the init of a new module that needs the provider.
func (s *site) module(constraint string, args ...string) Init {
	in := Init{ModuleDir: s.t.TempDir(), DataDir: s.t.TempDir(), Env: map[string]string{"TF_CLI_CONFIG_FILE": s.cliConfig}}
	require(s.t, in, constraint)
	return s.withArgs(in, args...)
}

func require(t *testing.T, in Init, constraint string) {
	rig.WriteFiles(t, in.ModuleDir, map[string]string{"main.tf": fmt.Sprintf(
		"terraform {\n  required_providers {\n    thing = {\n      source = %q\n      version = %q\n    }\n  }\n}\n", address, constraint)})
}

func (s *site) withArgs(in Init, args ...string) Init {
	in.Run = func(ctx context.Context, env map[string]string, pluginDirs []string) error {
		cmd := exec.CommandContext(ctx, s.binary, append([]string{"init", "-no-color"}, args...)...)
		cmd.Dir, cmd.Env = in.ModuleDir, slices.Concat(s.env, []string{"TF_DATA_DIR=" + in.DataDir, "TF_CLI_CONFIG_FILE=" + s.cliConfig})
		for name, value := range env {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
		for _, dir := range pluginDirs {
			cmd.Args = append(cmd.Args, "-plugin-dir", dir)
		}
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
		return nil
	}
	return in
}

func (s *site) install(in Init) Init {
	s.t.Helper()
	rig.Check(s.t, s.Install(s.t.Context(), in))
	return in
}

func (s *site) expect(downloads, copies int) {
	s.t.Helper()
	if got, kept := int(s.downloads.Load()), packagesUnder(s.packages()); got != downloads || len(kept) != copies {
		s.t.Fatalf("%d downloads and the copies %v; want %d and %d", got, kept, downloads, copies)
	}
}

func lockWith(t *testing.T, in Init, hashes ...Hash) {
	rig.WriteFiles(t, in.ModuleDir, map[string]string{
		LockFile: fmt.Sprintf("provider %q {\r\n  version = \"1.0.0\"\r\n  hashes = %s\r\n}\r\n", address, rig.Encode(t, hashes))})
}

func archiveHash(t *testing.T) Hash {
	return Hash(fmt.Sprintf("zh:%x", sha256.Sum256(archive(t, "thing", "1.0.0"))))
}
