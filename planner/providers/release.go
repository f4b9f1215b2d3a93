package providers

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// platform is how the engines name this machine's kind.
const platform = runtime.GOOS + "_" + runtime.GOARCH

// Release is one version of one provider.
type Release struct {
	Address string // HOST/NAMESPACE/TYPE
	Version string
}

// Type is the last part of the address, such as "aws".
func (r Release) Type() string { return filepath.Base(r.Address) }

// Dir is where the engine looks for the release, given its data directory.
func (r Release) Dir(dataDir string) string { return r.under(installed(dataDir)) }

// under is the release's place in a folder with the engines' unpacked layout.
func (r Release) under(root string) string {
	return filepath.Join(root, r.Address, r.Version, platform)
}

func installed(dataDir string) string { return filepath.Join(dataDir, "providers") }

// located is a folder, or a link to one, that holds a release.
type located struct {
	Release
	dir string
}

// packagesUnder lists root/HOST/NAMESPACE/TYPE/VERSION/*, but for the lock files that OpenTofu leaves there.
func packagesUnder(root string) []located {
	matches, _ := fs.Glob(os.DirFS(root), "*/*/*/*/*") // It fails only on a bad pattern.
	var all []located
	for _, match := range matches {
		if parts := strings.Split(match, "/"); !strings.HasSuffix(match, ".lock") {
			all = append(all, located{Release{strings.Join(parts[:3], "/"), parts[3]}, filepath.Join(root, match)})
		}
	}
	return all
}
