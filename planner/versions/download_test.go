package versions_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
	"golang.org/x/sync/errgroup"

	"driftless/internal/rig"
	"driftless/internal/stack"
	"driftless/planner/versions"
)

const platform = runtime.GOOS + "_" + runtime.GOARCH

// mirror serves both makers' layouts, signed with a key of its own.
type mirror struct {
	t        *testing.T
	signer   *openpgp.Entity
	files    map[string][]byte
	archives atomic.Int32
	cfg      versions.Config
}

func newMirror(t *testing.T) *mirror {
	signer, err := openpgp.NewEntity("mirror", "", "mirror@example.com", &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA})
	rig.Check(t, err)
	var key strings.Builder
	armored, err := armor.Encode(&key, openpgp.PublicKeyType, nil)
	rig.Check(t, err)
	rig.Check(t, errors.Join(signer.Serialize(armored), armored.Close()))

	m := &mirror{t: t, signer: signer, files: map[string][]byte{}}
	var tofu, terraform []string
	for _, version := range []string{"1.4.0", "1.9.0", "1.9.3", "1.10.0", "1.11.0-rc1"} {
		tofu = append(tofu, m.publishTofu(version, version))
		terraform = append(terraform, fmt.Sprintf("%q: %s", version, m.publishTerraform(version, version)))
	}
	m.files["/tofu/api.json"] = fmt.Appendf(nil, `{"versions": [%s]}`, strings.Join(tofu, ","))
	m.files["/terraform/index.json"] = fmt.Appendf(nil, `{"name": "terraform", "versions": {%s}}`, strings.Join(terraform, ","))
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	m.cfg = versions.Config{CacheDir: t.TempDir(), Download: true, Mirror: server.URL + "/", MirrorKey: key.String()}
	return m
}

func (m *mirror) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	content, ok := m.files[r.URL.Path]
	if !ok {
		http.NotFound(w, r)
		return
	}
	if strings.Contains(r.URL.Path, platform) {
		m.archives.Add(1)
	}
	if strings.HasSuffix(r.URL.Path, ".json") {
		w.Header().Set("Content-Type", "application/json")
	}
	w.Write(content) //nolint:errcheck // The client reports a short answer.
}

func (m *mirror) publish(dir, name string, archive []byte, sums, signature string) {
	m.files[dir+name] = archive
	m.files[dir+sums] = fmt.Appendf(nil, "%x  %s\n", sha256.Sum256(archive), name)
	var signed bytes.Buffer
	rig.Check(m.t, openpgp.DetachSign(&signed, m.signer, bytes.NewReader(m.files[dir+sums]), nil))
	m.files[dir+signature] = signed.Bytes()
}

func (m *mirror) publishTofu(version, content string) string {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	rig.Check(m.t, files.WriteHeader(&tar.Header{Name: "tofu", Mode: 0o755, Size: int64(len(script(content)))}))
	_, err := io.WriteString(files, script(content))
	rig.Check(m.t, errors.Join(err, files.Close(), zipped.Close()))
	name, sums := "tofu_"+version+"_"+platform+".tar.gz", "tofu_"+version+"_SHA256SUMS"
	m.publish("/tofu/v"+version+"/", name, archive.Bytes(), sums, sums+".gpgsig")
	return fmt.Sprintf(`{"id": %q, "files": [%q, %q, %q]}`, version, name, sums, sums+".gpgsig")
}

func (m *mirror) publishTerraform(version, content string) string {
	var archive bytes.Buffer
	files := zip.NewWriter(&archive)
	file, err := files.Create("terraform")
	rig.Check(m.t, err)
	_, err = io.WriteString(file, script(content))
	rig.Check(m.t, errors.Join(err, files.Close()))
	dir, name, sums := "/terraform/"+version+"/", "terraform_"+version+"_"+platform+".zip", "terraform_"+version+"_SHA256SUMS"
	m.publish(dir, name, archive.Bytes(), sums, sums+".sig")
	m.files[dir+"index.json"] = fmt.Appendf(nil, `{"name": "terraform", "version": %q, "shasums": %q, "shasums_signature": %q,
		"builds": [{"name": "terraform", "version": %[1]q, "os": %[4]q, "arch": %[5]q, "filename": %[6]q, "url": %[7]q}]}`,
		version, sums, sums+".sig", runtime.GOOS, runtime.GOARCH, name, dir+name)
	return string(m.files[dir+"index.json"])
}

// withoutInstalled hides this machine's engines, so its tests cannot be parallel.
func withoutInstalled(t *testing.T, test func(t *testing.T, engine stack.Engine)) {
	t.Setenv("PATH", "")
	for _, engine := range rig.Engines() {
		t.Run(string(engine), func(t *testing.T) { test(t, engine) })
	}
}

func TestTheNewestReleaseThatFitsIsDownloadedOnce(t *testing.T) {
	withoutInstalled(t, func(t *testing.T, engine stack.Engine) {
		m := newMirror(t)
		for i, test := range []struct{ constraint, want string }{{"~> 1.9.0", "1.9.3"}, {"> 1.9.3", "1.10.0"}, {"1.11.0-rc1", "1.11.0-rc1"}} {
			var group errgroup.Group
			for range 4 {
				group.Go(func() error {
					got, err := versions.New(m.cfg).Find(t.Context(), engine, []string{test.constraint}, "")
					if err == nil && got.Path != filepath.Join(m.cfg.CacheDir, string(engine), test.want, string(engine)) {
						return fmt.Errorf("%s: got %v", test.constraint, got)
					}
					return err
				})
			}
			rig.Check(t, group.Wait())
			if got := int(m.archives.Load()); got != i+1 {
				t.Fatalf("%d downloads, want %d", got, i+1)
			}
		}
	})
}

func TestADownloadThatCannotBeTrustedInstallsNothing(t *testing.T) {
	withoutInstalled(t, func(t *testing.T, engine stack.Engine) {
		for _, test := range []struct {
			name, constraint, want string
			spoil                  func(m *mirror)
		}{
			{"another key", "1.9.3", "signature", func(m *mirror) { m.cfg.MirrorKey = newMirror(t).cfg.MirrorKey }},
			{"the makers' key", "1.9.3", "signature", func(m *mirror) { m.cfg.MirrorKey = "" }},
			{"a changed archive", "1.9.3", "checksum", func(m *mirror) {
				for path, content := range m.files {
					if strings.Contains(path, platform) {
						m.files[path] = append(content, 0)
					}
				}
			}},
			{"a mislabelled release", "1.9.3", "holds version 1.9.0", func(m *mirror) {
				m.publishTofu("1.9.3", "1.9.0")
				m.publishTerraform("1.9.3", "1.9.0")
			}},
			{"a damaged list", "1.9.3", "download failed", func(m *mirror) {
				m.files["/tofu/api.json"] = []byte(`{"versions": [{"id": "x"}, {"id": "y"}]}`)
				m.files["/terraform/index.json"] = []byte("<html>")
			}},
			{"an empty mirror with a password", "1.9.3", "download failed", func(m *mirror) {
				m.cfg.Mirror = strings.Replace(m.cfg.Mirror, "://", "://user:hunter2@", 1)
				clear(m.files)
			}},
			{"too old", "1.4.0", "the oldest that driftless can run", func(*mirror) {}},
			{"turned off", "1.9.3", "engine.download", func(m *mirror) { m.cfg.Download = false }},
		} {
			m := newMirror(t)
			test.spoil(m)
			_, err := versions.New(m.cfg).Find(t.Context(), engine, []string{test.constraint}, "")
			if err == nil || !strings.Contains(strings.ToLower(err.Error()), test.want) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%s: got %v, want an error with %q", test.name, err, test.want)
			}
			if left, _ := filepath.Glob(filepath.Join(m.cfg.CacheDir, "*", "*")); len(left) > 0 {
				t.Errorf("%s: left %v", test.name, left)
			}
		}
	})
}
