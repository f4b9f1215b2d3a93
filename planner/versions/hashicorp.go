package versions

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"strings"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hc-install/product"
	"github.com/hashicorp/hc-install/releases"
)

// hashiCorp fetches Terraform with its makers' library.
type hashiCorp struct {
	cfg    Config
	client *http.Client
}

func (h hashiCorp) base() string { return strings.TrimSuffix(h.cfg.Mirror, "/") }

func (h hashiCorp) list(ctx context.Context) ([]*version.Version, error) {
	index := releases.Versions{Product: product.Terraform, ApiBaseURL: h.base(), HTTPClient: h.client, ListTimeout: downloadTimeout}
	sources, err := index.List(ctx)
	var all []*version.Version
	for _, source := range sources {
		if exact, ok := source.(*releases.ExactVersion); ok {
			all = append(all, exact.Version)
		}
	}
	return all, err
}

func (h hashiCorp) fetch(ctx context.Context, release *version.Version, dir string) error {
	exact := releases.ExactVersion{
		Product: product.Terraform, Version: release, InstallDir: dir, Timeout: downloadTimeout,
		ApiBaseURL: h.base(), ArmoredPublicKey: h.cfg.MirrorKey, HTTPClient: h.client,
	}
	_, err := exact.Install(ctx)
	// The library loses the error of a refused archive, and then misses the binary that it did not unpack.
	if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Op == "chmod" && errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the archive of release %s arrived incomplete, or does not match its signed checksum", release)
	}
	return err
}
