package sources

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

// pinSubmodule commits a submodule at the other repository's HEAD, and nothing else.
func pinSubmodule(repo *rig.Repo, place, url string, other *rig.Repo) {
	repo.Git("config", "-f", ".gitmodules", "submodule."+place+".path", place)
	repo.Git("config", "-f", ".gitmodules", "submodule."+place+".url", url)
	repo.Git("add", ".gitmodules")
	repo.Git("update-index", "--add", "--cacheinfo", "160000,"+other.Git("rev-parse", "HEAD")+","+place)
	repo.Git("commit", "-qm", "Pin "+place)
}

func TestSubmodules(t *testing.T) {
	t.Parallel()
	inner := repoWith(t, files{"main.tf": "# inner"})
	library := repoWith(t, stacks("examples/basic"), files{"vpc/main.tf": call("../inner")})
	repo := repoWith(t, stacks("plain", "user", "unlucky"), files{"user/main.tf": call("../vendor/lib/vpc"), "unlucky/main.tf": call("../gone/x")})
	pinSubmodule(library, "inner", "../inner.git", inner)
	pinSubmodule(repo, "vendor/lib", "../library.git", library)
	pinSubmodule(repo, "gone", "../gone.git", inner)
	library.Git("commit", "--allow-empty", "-qm", "Past the pin")
	cache := t.TempDir()
	cfg := Config{Login: stack.GitLogin{Token: "token"},
		URL: serve(t, "token", map[string]*rig.Repo{"infra": repo, "library": library, "inner": inner}) + "/infra.git"}
	source := openIn(t, cfg, cache)
	first := fetch(t, source)
	equal(t, "stacks", changed(&Revision{}, first), []stack.ID{"infra/plain", "infra/unlucky", "infra/user"})
	equal(t, "nested content", archived(t, first, "user")["vendor/lib/inner/main.tf"], "# inner")
	equal(t, "checkout", rig.Exists(source.Checkout()+"/vendor/lib/examples/basic/main.tf"), true)
	equal(t, "errors", []error{find(t, first, "plain").Err, find(t, first, "user").Err}, []error{nil, nil})
	says(t, find(t, first, "unlucky").Err, "submodule gone", "not found")
	equal(t, "same revision", fetch(t, source) == first, true)

	inner.Push(files{"main.tf": "# newer"})
	pinSubmodule(library, "inner", "../inner.git", inner)
	pinSubmodule(repo, "vendor/lib", "../library.git", library)
	second := fetch(t, source)
	equal(t, "changed", changed(first, second), []stack.ID{"infra/user"})
	equal(t, "old content", archived(t, first, "user")["vendor/lib/inner/main.tf"], "# inner")
	kept, err := os.ReadDir(filepath.Join(cache, "others"))
	rig.Check(t, err)
	equal(t, "caches", len(kept), 2)

	cached, err := openIn(t, cfg, cache).Cached()
	rig.Check(t, err)
	equal(t, "changed by a restart", changed(second, cached), nil)
}

func TestARemoteSourceReadsNoRepositoryOnTheDaemonsDisk(t *testing.T) {
	t.Parallel()
	private := repoWith(t, files{"main.tf": code})
	repo := repoWith(t, stacks("sub"), files{
		"sub/main.tf": call("../lib"), "root/driftless.hcl": fmt.Sprintf("module = %q", "git::file://"+private.Dir),
	})
	pinSubmodule(repo, "lib", private.Dir, private)
	near := fetch(t, open(t, Config{URL: repo.Dir}))
	far := fetch(t, open(t, Config{URL: serve(t, "", map[string]*rig.Repo{"infra": repo}) + "/infra.git"}))
	for _, name := range []string{"sub", "root"} {
		equal(t, "error of "+name+" in a local source", find(t, near, name).Err, nil)
		says(t, find(t, far, name).Err, "on the daemon's disk")
	}
}

func TestRemoteRootModules(t *testing.T) {
	t.Parallel()
	remote := repoWith(t, files{
		"app/main.tf": call("../modules/x"), "app/.terraform.lock.hcl": "# lock", "modules/x/main.tf": code,
		"escape/main.tf": call("../../plain"), "README.md": "",
	})
	remote.Git("tag", "v1")
	url := serve(t, "modules", map[string]*rig.Repo{"remote": remote})
	at := func(rest string) string { return fmt.Sprintf("module = %q", "git::"+url+rest) }
	repo := repoWith(t, stacks("plain"), files{
		"moving/driftless.hcl": at("/remote.git//app"), "pinned/driftless.hcl": at("/remote.git//app?ref=v1"),
		"escape/driftless.hcl": at("/remote.git//escape"), "late/driftless.hcl": at("/remote.git//app?ref=v2"),
		".terraform-version": "1.10.2",
	})
	hosts := map[string]stack.GitLogin{strings.TrimPrefix(url, "http://"): {Token: "modules"}}
	for i, cfg := range []Config{{URL: repo.Dir, Hosts: hosts}, {Dir: repo.Dir, Hosts: hosts}} {
		source := open(t, cfg)
		first := fetch(t, source)
		equal(t, "inputs", first.Inputs(find(t, first, "pinned")), []string{
			".driftless-module/app/.terraform.lock.hcl", ".driftless-module/app/main.tf", ".driftless-module/modules/x/main.tf",
			".terraform-version", "pinned/driftless.hcl"})
		equal(t, "links", first.Links(find(t, first, "pinned")), []string{"escape", "late", "moving", "plain"})
		equal(t, "errors", []error{find(t, first, "plain").Err, find(t, first, "moving").Err}, []error{nil, nil})
		says(t, find(t, first, "escape").Err, "leaves the repository")
		says(t, find(t, first, "late").Err, "remote module", `no branch, tag or commit "v2"`)
		equal(t, "same revision", fetch(t, source) == first, true)

		remote.Push(files{"modules/x/main.tf": fmt.Sprint("# ", i)})
		remote.Git("tag", "v2")
		second := fetch(t, source)
		equal(t, "changed", changed(first, second), []stack.ID{"infra/late", "infra/moving"})
		equal(t, "content", archived(t, second, "moving")[".driftless-module/modules/x/main.tf"], fmt.Sprint("# ", i))
		equal(t, "error once the ref exists", find(t, second, "late").Err, nil)
		remote.Git("tag", "-d", "v2")
	}
}

func TestALoginGoesToItsOwnHostOnly(t *testing.T) {
	t.Parallel()
	sent := make(chan string, 1)
	stranger := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent <- r.Header.Get("Authorization")
		http.NotFound(w, r)
	}))
	defer stranger.Close()
	// With the stranger as the proxy, a request for the named host would reach it and nothing else.
	for name, c := range map[string]struct {
		module, proxy, want string
	}{"another host": {stranger.URL, "", "not found"}, "no encryption": {"http://git.example.com", stranger.URL, "not sent unencrypted"}} {
		repo := repoWith(t, files{"a/driftless.hcl": fmt.Sprintf(`module = "git::%s/x.git"`, c.module)})
		cfg := Config{URL: repo.Dir, Proxy: c.proxy, Hosts: map[string]stack.GitLogin{"git.example.com": {Token: "modules"}}}
		if c.proxy == "" {
			cfg.URL, cfg.Login.Token = serve(t, "token", map[string]*rig.Repo{"infra": repo})+"/infra.git", "token"
		}
		says(t, find(t, fetch(t, open(t, cfg)), "a").Err, c.want)
		if len(sent) > 0 {
			equal(t, "credentials sent with "+name, <-sent, "")
		}
	}
}

func TestSubmodulesCountTowardsTheLimits(t *testing.T) {
	t.Parallel()
	repo := repoWith(t, files{"x": ""})
	for range 3 { // Each holds the one before a hundred times.
		outer, pinned := rig.NewRepo(t), repo.Git("rev-parse", "HEAD")
		var declared strings.Builder
		add := []string{"update-index", "--add"}
		for i := range 100 {
			fmt.Fprintf(&declared, "[submodule \"m%d\"]\npath = m%[1]d\nurl = %s\n", i, repo.Dir)
			add = append(add, "--cacheinfo", fmt.Sprintf("160000,%s,m%d", pinned, i))
		}
		write(t, outer.Dir, files{".gitmodules": declared.String()})
		outer.Git(append(add, ".gitmodules")...)
		outer.Git("commit", "-qm", "Pin")
		repo = outer
	}
	says(t, fetchError(t, open(t, Config{URL: repo.Dir})), "limit of 500000 directories")
}
