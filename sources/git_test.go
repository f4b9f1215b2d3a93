package sources

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

// serve offers repositories over HTTP, and returns the server's URL.
func serve(t *testing.T, token string, repos map[string]*rig.Repo) string {
	server := httptest.NewServer(rig.GitHTTP(t, token, repos))
	t.Cleanup(server.Close)
	return server.URL
}

// eachTransport covers both kinds of session: a stream, and HTTP's separate requests.
func eachTransport(t *testing.T, test func(t *testing.T, repo *rig.Repo, url string)) {
	t.Parallel()
	for _, name := range []string{"local", "http"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := repoWith(t, stacks("a", "b"))
			if name == "local" {
				test(t, repo, repo.Dir)
			} else {
				test(t, repo, serve(t, "", map[string]*rig.Repo{"my é": repo})+"/my%20%C3%A9.git/")
			}
		})
	}
}

func TestRefs(t *testing.T) {
	eachTransport(t, func(t *testing.T, repo *rig.Repo, url string) {
		first := repo.Git("rev-parse", "HEAD")
		tagged := repo.Commit("Tagged")
		repo.Git("tag", "light")
		repo.Git("tag", "-a", "-m", "Release", "v1")
		repo.Git("tag", "both")
		repo.Git("branch", "release/x")
		tip := repo.Commit("Tip\n\nBody")
		repo.Git("branch", "both")
		for ref, want := range map[string]string{
			"": tip, "main": tip, "HEAD": tip, "refs/heads/both": tip, "release/x": tagged, "light": tagged, "v1": tagged,
			tip: tip, first: first, first[:8]: first,
		} {
			source := open(t, Config{URL: url, Ref: ref})
			r := fetch(t, source)
			equal(t, "commit of "+ref, r.Commit, want)
			equal(t, "same revision of "+ref, fetch(t, source) == r, true)
		}
		equal(t, "subject", fetch(t, open(t, Config{URL: url})).Subject, "Tip")
		says(t, fetchError(t, open(t, Config{URL: url, Ref: "both"})), "both a branch and a tag")
		for _, ref := range []string{"none", "abcdef12"} {
			says(t, fetchError(t, open(t, Config{URL: url, Ref: ref})), "fetch infra: ", "no branch, tag or commit")
		}
	})
}

func TestAServerThatCannotNegotiateIsFollowed(t *testing.T) {
	t.Parallel()
	repo := repoWith(t, stacks("a"))
	git := rig.GitHTTP(t, "", map[string]*rig.Repo{"infra": repo})
	var refusals atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil || bytes.Contains(body, []byte("have ")) {
			refusals.Add(1)
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		git.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	source := open(t, Config{URL: server.URL + "/infra.git"})
	fetch(t, source)
	repo.Git("branch", "older")
	pushed := repo.Push(stacks("b"))
	equal(t, "commit", fetch(t, source).Commit, pushed)
	merged, err := source.Preview(t.Context(), "older")
	rig.Check(t, err)
	equal(t, "stacks of the merge", len(merged.Stacks), 2)
	equal(t, "refusals", refusals.Load(), 2)
}

func TestRewrittenHistoryIsFollowed(t *testing.T) {
	eachTransport(t, func(t *testing.T, repo *rig.Repo, url string) {
		first := repo.Git("rev-parse", "HEAD")
		repo.Push(files{"a/main.tf": "# second"})
		source := open(t, Config{URL: url})
		fetch(t, source)
		for name, rewrite := range []func(){
			func() { repo.Push(files{"c/x": "third"}); repo.Push(files{"c/x": "fourth"}) },
			func() { repo.Git("reset", "--hard", "HEAD~") },
			func() { repo.Git("commit", "--amend", "-m", "Amended") },
			func() { // A merge of a branch that is older than all that was fetched.
				repo.Git("checkout", "-b", "old", first)
				repo.Push(files{"old": "old"})
				repo.Git("checkout", "main")
				repo.Git("merge", "--no-edit", "old")
			},
			func() { repo.Git("reset", "--hard", first) },
			func() { // Nothing that was fetched is left on the server.
				repo.Git("checkout", "--orphan", "fresh")
				repo.Push(files{"fresh": "fresh"})
				repo.Git("branch", "-M", "main")
				repo.Git("branch", "-D", "old")
				repo.Git("reflog", "expire", "--expire=now", "--all")
				repo.Git("gc", "--prune=now")
			},
		} {
			rewrite()
			equal(t, fmt.Sprint("commit after step ", name), fetch(t, source).Commit, repo.Git("rev-parse", "HEAD"))
			equal(t, fmt.Sprint("checkout after step ", name), onDisk(t, source.Checkout()), onDisk(t, repo.Dir))
		}
	})
}

func TestRestartNeedsNoRemoteAndKeepsTheDefaultBranch(t *testing.T) {
	t.Parallel()
	repo, cache := repoWith(t, stacks("a")), t.TempDir()
	cfg := Config{URL: repo.Dir}
	cached := func(cfg Config) *Revision {
		r, err := openIn(t, cfg, cache).Cached()
		rig.Check(t, err)
		return r
	}
	equal(t, "before a fetch", cached(cfg), nil)
	first := fetch(t, openIn(t, cfg, cache))
	repo.Git("checkout", "-b", "other")
	repo.Commit("Other")

	away := filepath.Join(t.TempDir(), "away")
	rig.Check(t, os.Rename(repo.Dir, away))
	rig.Check(t, os.RemoveAll(filepath.Join(cache, "checkout")))
	source := openIn(t, cfg, cache)
	says(t, fetchError(t, source), "does not appear to be a git repository")
	again, err := source.Cached()
	rig.Check(t, err)
	equal(t, "cached", []string{again.Commit, find(t, again, "a").Digest}, []string{first.Commit, find(t, first, "a").Digest})
	equal(t, "checkout", onDisk(t, source.Checkout()), stacks("a"))
	equal(t, "cached for another ref", cached(Config{URL: repo.Dir, Ref: "other"}), nil)

	rig.Check(t, os.Rename(away, repo.Dir))
	equal(t, "same revision", fetch(t, source) == again, true)
	_, ref := source.Describe()
	equal(t, "ref", ref, "main")
}

func cacheFiles(t *testing.T, cache, pattern string) []string {
	found, err := filepath.Glob(filepath.Join(cache, "git", "*", pattern))
	if err != nil || len(found) == 0 {
		t.Fatalf("no %s in the cache: %v", pattern, err)
	}
	return found
}

func TestADamagedCacheIsClonedAgain(t *testing.T) {
	t.Parallel()
	repo := repoWith(t, stacks("a", "b", "c"))
	damages := map[string]func(string) error{
		"removed": os.Remove,
		"cut":     func(name string) error { return os.Truncate(name, 20) },
		"flipped": func(name string) error {
			content := []byte(rig.ReadFile(t, name))
			for i := len(content) / 3; i < len(content); i += 7 {
				content[i] ^= 0x55
			}
			return os.WriteFile(name, content, 0o600)
		},
	}
	for _, pattern := range []string{"*.pack", "*.idx", "index.json"} {
		for how, damage := range damages {
			cache := t.TempDir()
			fetch(t, openIn(t, Config{URL: repo.Dir}, cache))
			rig.Check(t, damage(cacheFiles(t, cache, pattern)[0]))
			source := openIn(t, Config{URL: repo.Dir}, cache)
			if r, err := source.Cached(); r != nil || err != nil {
				t.Errorf("%s %s: cached %v, %v", pattern, how, r, err)
			}
			equal(t, pattern+" "+how, archived(t, fetch(t, source), "c"), stacks("c"))
		}
	}

	// Damage that comes after the cache was opened is met only when an object is read.
	cache := t.TempDir()
	fetch(t, openIn(t, Config{URL: repo.Dir}, cache))
	repo.Push(files{"a/big.txt": string(make([]byte, 2000))})
	fetch(t, openIn(t, Config{URL: repo.Dir}, cache))
	source := openIn(t, Config{URL: repo.Dir}, cache)
	r := fetch(t, source)
	for _, pack := range cacheFiles(t, cache, "*.pack") {
		rig.Check(t, os.Truncate(pack, 20))
	}
	says(t, r.WriteInputs(find(t, r, "a"), httptest.NewRecorder()), "damaged")
	equal(t, "after the repair", len(archived(t, fetch(t, source), "a")["a/big.txt"]), 2000)
}

func TestCompactionKeepsOldRevisionsReadable(t *testing.T) {
	t.Parallel()
	large := files{"a/large.txt": string(make([]byte, 9<<20))} // No cache of objects holds it.
	repo, cache := repoWith(t, stacks("a", "b"), large), t.TempDir()
	source := openIn(t, Config{URL: repo.Dir}, cache)
	first := fetch(t, source)
	repo.Remove("a")
	for i := range 66 {
		repo.Push(files{"b/n": fmt.Sprint(i)})
		equal(t, "content", archived(t, fetch(t, source), "b")["b/n"], fmt.Sprint(i))
	}
	equal(t, "packs", len(cacheFiles(t, cache, "*.pack")), 3)
	runtime.GC()
	equal(t, "old content", archived(t, first, "a")["a/large.txt"] == large["a/large.txt"], true)
}

func TestPreviewLeavesTheTrackedRevisionAlone(t *testing.T) {
	eachTransport(t, func(t *testing.T, repo *rig.Repo, url string) {
		source := open(t, Config{URL: url})
		tracked := fetch(t, source)
		repo.Git("checkout", "-b", "feature")
		early := repo.Push(files{"b/x": "1"})
		repo.Push(files{"a/x": "2"})
		for _, c := range []struct {
			ref  string
			want []stack.ID
		}{{"feature", []stack.ID{"infra/a", "infra/b"}}, {early, []stack.ID{"infra/b"}}, {"main", nil}} {
			preview, err := source.Preview(t.Context(), c.ref)
			rig.Check(t, err)
			equal(t, "changed in "+c.ref, changed(tracked, preview), c.want)
			equal(t, "checkout", rig.Exists(source.Checkout()+"/b/x"), false)
		}
		equal(t, "same revision", fetch(t, source) == tracked, true)
	})
}

func TestPreviewIsOfTheMerge(t *testing.T) {
	eachTransport(t, func(t *testing.T, repo *rig.Repo, url string) {
		fork := repo.Push(files{"a/both": "0", "a/old/x": "0", "a/old/y": "0"})
		repo.Git("checkout", "-b", "feature")
		repo.Remove("a/old/x")
		repo.Symlink("a/link", "both")
		apart := repo.Push(files{"a/theirs": "1"})
		repo.Push(files{"a/both": "theirs"})
		repo.Git("checkout", "main")
		repo.Remove("a/old/y")
		repo.Write(stacks("c"))
		repo.Push(files{"a/ours": "1", "a/both": "ours", "b/ours": "1"})
		source := open(t, Config{URL: url})
		tracked := fetch(t, source)
		repo.Push(files{"b/unfetched": "1"})
		for _, c := range []struct {
			ref, both string
			contested []string
		}{{apart, "ours", []string{}}, {"feature", "theirs", []string{"a/both"}}} {
			preview, err := source.Preview(t.Context(), c.ref)
			rig.Check(t, err)
			got := archived(t, preview, "a")
			equal(t, "changed", changed(tracked, preview), []stack.ID{"infra/a"})
			equal(t, "content", []string{got["a/both"], got["a/ours"], got["a/theirs"]}, []string{c.both, "1", "1"})
			equal(t, "shape", []bool{preview.Behind(), preview.HasDir("a/old"), preview.HasManifest("c")}, []bool{true, false, true})
			equal(t, "contested", fmt.Sprint(preview.Contested(preview.Stacks[0]), preview.Contested(preview.Stacks[1])), fmt.Sprint(c.contested, []string{}))
		}
		merged, err := source.Preview(t.Context(), fork)
		rig.Check(t, err)
		equal(t, "changed by an ancestor", changed(tracked, merged), []stack.ID(nil))
	})
}

func TestEmptiness(t *testing.T) {
	eachTransport(t, func(t *testing.T, repo *rig.Repo, url string) {
		source := open(t, Config{URL: url})
		equal(t, "empty", fetch(t, source).Empty(), false)
		repo.Remove("a", "b")
		repo.Commit("Nothing")
		equal(t, "empty", fetch(t, source).Empty(), true)
		repo.Git("update-ref", "-d", "refs/heads/main")
		says(t, fetchError(t, source), "the repository is empty")
	})
}
