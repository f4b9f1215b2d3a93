package versions

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/hashicorp/go-version"
	"github.com/opentofu/tofudl"

	"driftless/internal/stack"
)

// openTofu fetches OpenTofu with its makers' library.
type openTofu struct {
	downloader tofudl.Downloader
	listed     map[string]tofudl.VersionWithArtifacts
}

func newOpenTofu(cfg Config, client *http.Client) (*openTofu, error) {
	options := []tofudl.ConfigOpt{tofudl.ConfigHTTPClient(client), tofudl.ConfigGPGKey(cfg.MirrorKey)}
	if cfg.Mirror != "" {
		base := strings.TrimSuffix(cfg.Mirror, "/") + "/tofu"
		options = append(options,
			tofudl.ConfigAPIURL(base+"/api.json"),
			tofudl.ConfigDownloadMirrorURLTemplate("{{"+strconv.Quote(base)+"}}/v{{.Version}}/{{.Artifact}}"))
	}
	downloader, err := tofudl.New(options...)
	return &openTofu{downloader, map[string]tofudl.VersionWithArtifacts{}}, err
}

func (o *openTofu) list(ctx context.Context) (releases []*version.Version, err error) {
	// The library panics while it sorts a list with a version that it cannot parse.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("read the list of releases: %v", cause)
		}
	}()
	all, err := o.downloader.ListVersions(ctx)
	for _, listed := range all {
		if release, err := version.NewVersion(string(listed.ID)); err == nil {
			o.listed[release.String()] = listed
			releases = append(releases, release)
		}
	}
	return releases, err
}

func (o *openTofu) fetch(ctx context.Context, release *version.Version, dir string) error {
	binary, err := o.downloader.DownloadVersion(ctx, o.listed[release.String()], tofudl.PlatformAuto, tofudl.ArchitectureAuto)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, string(stack.Tofu)), binary, 0o700)
}
