//go:build linux

package deploy

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

// TestImageRunsAsTheChartsPod stands in for the kubelet: it runs the built image with the chart's
// configuration, and with no rights but its service account's.
func TestImageRunsAsTheChartsPod(t *testing.T) {
	t.Parallel()
	image, entrypoint := buildImage(t)
	image.must("copy", image.name, rig.Tool(t, "terraform"), "/usr/local/bin/terraform")
	files := map[string]string{}
	for _, engine := range rig.Engines() {
		files[string(engine)+"/main.tf"] = greeting
		files[string(engine)+"/driftless.hcl"] = fmt.Sprintf("engine = %q\noutputs { kubernetes_secret = \"apps/%[1]s\" }\n", engine)
	}
	image.addRepository("driftless", files)

	cluster := rig.Kubernetes(t)
	cluster.CreateNamespace("driftless")
	cluster.CreateNamespace("apps")
	helmInstall(t, cluster, "driftless", "outputNamespaces: [apps]")
	volume := configVolume{t: t, dir: t.TempDir(), listen: rig.FreePort(t), metrics: rig.FreePort(t)}
	volume.project(chartConfig(cluster, "driftless"), "first-token-of-the-operator")
	pod := image.with(inCluster(t, cluster)...).with("--volume", volume.dir+":/etc/driftless:ro")
	daemon := rig.Background(t, pod.program(entrypoint...))
	address := fmt.Sprintf("http://127.0.0.1:%d", volume.listen)
	daemon.Await("the readiness probe", rig.Answers(fmt.Sprintf("http://127.0.0.1:%d/readyz", volume.metrics)))

	// The ConfigMap changes, and then the Secret.
	hcl := infraSource + "token \"operator\" {\n  value = file(\"token\")\n  role = \"viewer\"\n}\n"
	helmInstall(t, cluster, "driftless", "outputNamespaces: [apps]\nconfig: "+rig.Encode(t, hcl))
	volume.project(chartConfig(cluster, "driftless"), "first-token-of-the-operator")
	for _, engine := range rig.Engines() {
		pod.expectApplied(daemon, stack.ID("infra/"+engine))
		if got := cluster.Secret("apps", string(engine)); got["greeting"] != "hello" {
			t.Errorf("the outputs Secret of %s holds %q", engine, got)
		}
	}
	volume.project(chartConfig(cluster, "driftless"), "second-token-of-the-operator")
	daemon.Await("the new token to work", func() bool {
		header := http.Header{"Authorization": {"Bearer second-token-of-the-operator"}}
		return rig.Request(t, http.MethodGet, address+"/api/v1/status", header, "").Code == http.StatusOK
	})

	rig.Must(t, helm(t, cluster, "uninstall", "driftless", "--namespace", "driftless", "--wait"))
	// With no controllers, a namespace or claim that was deleted would linger, marked.
	for _, kept := range []string{"namespace/driftless-state", "persistentvolumeclaim/driftless"} {
		if when := cluster.Kubectl("get", kept, "--namespace", "driftless", "--output", "jsonpath={.metadata.deletionTimestamp}"); when != "" {
			t.Errorf("uninstalling deleted %s", kept)
		}
	}
	for _, engine := range rig.Engines() {
		if cluster.Secret("driftless-state", "tfstate-default-"+stack.ID("infra/"+engine).Slug())["tfstate"] == "" {
			t.Errorf("the state of %s is not in its Secret", engine)
		}
	}
}

// buildImage builds the Dockerfile on bases made of this machine's files, with its Go and Go's caches.
func buildImage(t *testing.T) (container, []string) {
	s := newStorage(t)
	base := s.system("chmod", "chown", "mkdir", "ssh", "tini")
	s.must("commit", base.name, "base")

	build := []string{"build", "--pull-never", "--tag", "driftless", "--build-arg", "VERSION=v1.2.3",
		"--build-arg", "GO_IMAGE=localhost/go", "--build-arg", "ENGINE_IMAGE=localhost/base", "--build-arg", "BASE_IMAGE=localhost/base"}
	paths := rig.Decode[map[string]string](t, rig.Must(t, exec.Command("go", "env", "-json", "GOROOT", "GOMODCACHE", "GOCACHE")))
	for name, path := range paths {
		s.must("config", "--env", name+"="+path, base.name)
		build = append(build, "--volume", path+":"+path)
	}
	s.must("config", "--env", "PATH=/usr/bin:"+paths["GOROOT"]+"/bin", "--env", "GOPROXY=off", base.name)
	s.must("commit", "--rm", base.name, "go")
	s.must(append(build, rig.Root(t))...)

	config := rig.Decode[struct {
		OCIv1 struct {
			Config struct{ Entrypoint, Cmd []string }
		}
	}](t, s.must("inspect", "--type", "image", "driftless")).OCIv1.Config
	image := container{storage: s, name: s.must("from", "--pull-never", "driftless")}
	if version := image.run(append(slices.Clone(config.Entrypoint), "version")...); !strings.Contains(version, "v1.2.3") {
		t.Errorf("the image's version is %q", version)
	}
	// The user can write nothing but /tmp and the data volume, so what works here works on a read-only root.
	if user := image.run("id", "-u"); user != "65532" {
		t.Errorf("the image runs as user %s, and the chart as 65532", user)
	}
	image.run("ssh", "-G", "git.example.com")
	return image, slices.Concat(config.Entrypoint, config.Cmd)
}

// inCluster returns the flags that give a container what the kubelet gives the chart's pod.
func inCluster(t *testing.T, cluster *rig.Cluster) []string {
	dir := t.TempDir()
	rig.WriteFiles(t, dir, map[string]string{
		"token":  strings.TrimSpace(cluster.Kubectl("create", "token", "driftless", "--namespace", "driftless")),
		"ca.crt": rig.ReadFile(t, cluster.CA),
	})
	api, err := url.Parse(cluster.URL)
	rig.Check(t, err)
	return []string{"--volume", dir + ":/var/run/secrets/kubernetes.io/serviceaccount:ro",
		"--env", "KUBERNETES_SERVICE_HOST=" + api.Hostname(), "--env", "KUBERNETES_SERVICE_PORT=" + api.Port()}
}

// configVolume is the pod's projected volume.
type configVolume struct {
	t               *testing.T
	dir             string
	listen, metrics int
}

// project updates the volume as the kubelet does, by swapping ..data. The listeners move to loopback.
func (v configVolume) project(hcl, token string) {
	version, err := os.MkdirTemp(v.dir, "..version")
	rig.Check(v.t, err)
	rig.Check(v.t, os.Chmod(version, 0o755))
	ports := strings.NewReplacer(`":8420"`, fmt.Sprintf(`"127.0.0.1:%d"`, v.listen), `":9420"`, fmt.Sprintf(`"127.0.0.1:%d"`, v.metrics))
	files := map[string]string{"config.hcl": ports.Replace(hcl), "token": token}
	rig.WriteFiles(v.t, version, files)
	rig.Check(v.t, os.Symlink(filepath.Base(version), filepath.Join(v.dir, "..data_tmp")))
	rig.Check(v.t, os.Rename(filepath.Join(v.dir, "..data_tmp"), filepath.Join(v.dir, "..data")))
	for name := range files {
		if link := filepath.Join(v.dir, name); !rig.Exists(link) {
			rig.Check(v.t, os.Symlink("..data/"+name, link))
		}
	}
}
