package providers

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"driftless/internal/rig"
)

const foreignHash Hash = "h1:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="

// program returns the provider's file, which must be reached by a link that leads under root.
func program(t *testing.T, in Init, root, version string) string {
	t.Helper()
	target, err := os.Readlink(Release{address, version}.Dir(in.DataDir))
	if err != nil || !strings.HasPrefix(target, root) || !Intact(in.DataDir) {
		t.Fatalf("the link leads to %q (%v), want a folder under %s", target, err, root)
	}
	return filepath.Join(target, "terraform-provider-thing_v"+version)
}

func TestEightInitsWithNoLockFileShareOneDownload(t *testing.T) {
	eachSite(t, func(t *testing.T, s *site) {
		var group errgroup.Group
		var all []Init
		for range 8 {
			in := s.module(">= 1")
			all = append(all, in)
			group.Go(func() error { return s.Install(t.Context(), in) })
		}
		rig.Check(t, group.Wait())
		s.expect(1, 1)
		for _, in := range all {
			program(t, in, s.packages(), "2.0.0")
		}
	})
}

func TestLockFilesAreObeyed(t *testing.T) {
	eachSite(t, func(t *testing.T, s *site) {
		// As written on another platform: only the archive's hash fits this one.
		for range 2 {
			in := s.module(">= 1")
			lockWith(t, in, foreignHash, archiveHash(t))
			program(t, s.install(in), s.packages(), "1.0.0")
			s.expect(1, 1)
		}
		wrongHash := s.module(">= 1")
		lockWith(t, wrongHash, foreignHash, Hash("zh:"+strings.Repeat("0", 64)))
		violated := s.module(">= 2")
		lockWith(t, violated, archiveHash(t))
		for text, in := range map[string]Init{"checksums": wrongHash, "constraint": violated} {
			if err := s.Install(t.Context(), in); err == nil || !strings.Contains(err.Error(), text) {
				t.Errorf("got %v, want the engine's error about the %s", err, text)
			}
		}
	})
}

func TestAnUpgradeFreesTheOldVersionForPruning(t *testing.T) {
	eachSite(t, func(t *testing.T, s *site) {
		in, other := s.install(s.module("1.0.0")), s.install(s.module("1.0.0"))
		require(t, in, ">= 1")
		s.install(s.withArgs(in, "-upgrade"))
		rig.Check(t, s.Prune([]string{in.DataDir, other.DataDir}))
		s.expect(2, 2)
		rig.Check(t, s.Prune([]string{in.DataDir}))
		s.expect(2, 1)
		program(t, in, s.packages(), "2.0.0")
		if Intact(other.DataDir) {
			t.Error("a directory whose provider is gone is intact")
		}
		program(t, s.install(other), s.packages(), "1.0.0")
	})
}

func TestADamagedPackageIsReplacedAndNotRewritten(t *testing.T) {
	eachSite(t, func(t *testing.T, s *site) {
		in := s.install(s.module("1.0.0"))
		path := program(t, in, s.packages(), "1.0.0")
		whole := rig.ReadFile(t, path)
		rig.Check(t, os.WriteFile(path, []byte("damaged"), 0o700))
		running := filepath.Join(t.TempDir(), "running")
		rig.Check(t, os.Link(path, running))

		if got := rig.ReadFile(t, program(t, s.install(in), s.packages(), "1.0.0")); got != whole {
			t.Errorf("the provider is %q", got)
		}
		if rig.ReadFile(t, running) != "damaged" {
			t.Error("the old file was written to")
		}
		s.expect(2, 1)
	})
}

func TestPluginDirsNeedNoNetwork(t *testing.T) {
	eachSite(t, func(t *testing.T, s *site) {
		plugins := t.TempDir()
		rig.WriteFiles(t, filepath.Join(plugins, address), map[string]string{
			"terraform-provider-thing_1.0.0_" + platform + ".zip":    string(archive(t, "thing", "1.0.0")),
			"2.0.0/" + platform + "/terraform-provider-thing_v2.0.0": "#!/bin/sh\n",
		})
		for version, root := range map[string]string{"1.0.0": s.packages(), "2.0.0": plugins} {
			for range 2 {
				in := s.module(version)
				in.PluginDirs = []string{plugins}
				program(t, s.install(in), root, version)
			}
		}
		s.expect(0, 1)
	})
}

func TestAModulesOwnBuildIsNeitherSharedNorReplaced(t *testing.T) {
	eachSite(t, func(t *testing.T, s *site) {
		const name = "terraform-provider-thing_v1.0.0"
		installed := func(in Init) string {
			return rig.ReadFile(t, filepath.Join(Release{address, "1.0.0"}.Dir(s.install(in).DataDir), name))
		}
		offline := s.mirroredAt("terraform.d/plugins") // The engines' default, less the registry.
		for range 2 {                                  // Before the published build is stored, and after.
			in := offline.module("1.0.0")
			rig.WriteFiles(t, filepath.Join(in.ModuleDir, "terraform.d", "plugins", address), map[string]string{
				"terraform-provider-thing_1.0.0_" + platform + ".zip": string(zipOf(t, name, "patched")),
			})
			for range 2 { // Unlocked, and locked.
				if got := installed(in); got != "patched" {
					t.Errorf("the module that holds a build got %q", got)
				}
			}
			if installed(s.module("1.0.0")) == "patched" {
				t.Error("another module got that build")
			}
		}
	})
}

func TestEachMirrorGivesItsOwnBuild(t *testing.T) {
	eachSite(t, func(t *testing.T, s *site) {
		const name = "terraform-provider-thing_v1.0.0"
		publish := func(mirror, build string) {
			rig.WriteFiles(t, filepath.Join(mirror, address), map[string]string{
				"terraform-provider-thing_1.0.0_" + platform + ".zip": string(zipOf(t, name, build)),
			})
		}
		expect := func(in Init, build string) {
			t.Helper()
			if got := rig.ReadFile(t, program(t, s.install(in), s.packages(), "1.0.0")); !strings.Contains(got, build) {
				t.Errorf("got the build %q, want %q", got, build)
			}
		}
		expect(s.module("1.0.0"), "thing 1.0.0")
		folder := t.TempDir()
		publish(folder, "patched")
		expect(s.mirroredAt(folder).module("1.0.0"), "patched")
		// One configuration names another folder in each module.
		relative := s.mirroredAt("vendor")
		for _, build := range []string{"first", "second"} {
			in := relative.module("1.0.0")
			publish(filepath.Join(in.ModuleDir, "vendor"), build)
			expect(in, build)
		}
		expect(s.module("1.0.0"), "thing 1.0.0")
		s.expect(1, 4)
	})
}

func TestAHungInitHoldsOthersBackOnlyBriefly(t *testing.T) {
	t.Parallel()
	s := newSite(t, rig.Tool(t, "tofu"))
	s.patience = 200 * time.Millisecond
	ctx, cancel := context.WithCancel(t.Context())
	hung, began, ended := s.module("1.0.0"), make(chan struct{}), make(chan error)
	hung.Run = func(ctx context.Context, _ map[string]string, _ []string) error {
		close(began)
		<-ctx.Done()
		return ctx.Err()
	}
	go func() { ended <- s.Install(ctx, hung) }()
	<-began

	s.install(s.module("1.0.0"))
	rig.Check(t, s.Prune(nil))
	s.expect(1, 1) // Nothing is pruned under a running init.
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the init's own error", err)
	}
	rig.Check(t, s.Prune(nil))
	s.expect(1, 0)
}
