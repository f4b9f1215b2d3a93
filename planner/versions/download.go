package versions

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/hashicorp/go-cleanhttp"
	"github.com/hashicorp/go-version"

	"driftless/internal/durable"
	"driftless/internal/redact"
	"driftless/internal/stack"
)

const (
	answerTimeout   = 30 * time.Second
	downloadTimeout = 10 * time.Minute
)

// publisher is where one engine's releases come from.
type publisher interface {
	// list returns the releases.
	list(ctx context.Context) ([]*version.Version, error)
	// fetch puts a listed release's binary in dir, once its signature and checksum hold.
	fetch(ctx context.Context, release *version.Version, dir string) error
}

// download fetches the newest release that fits into CacheDir/ENGINE/VERSION.
func (f *Finder) download(ctx context.Context, want requirement) (Binary, error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	if err := os.MkdirAll(filepath.Join(f.cfg.CacheDir, string(want.engine)), 0o700); err != nil {
		return Binary{}, err
	}
	turn := flock.New(filepath.Join(f.cfg.CacheDir, string(want.engine)+".lock"))
	if _, err := turn.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return Binary{}, err
	}
	defer turn.Close()
	if binary, _ := f.choose(ctx, want, ""); binary.Path != "" {
		return binary, nil // Another stack has just fetched it.
	}
	binary, err := f.fetchNewest(ctx, want)
	if err != nil {
		// The libraries quote the mirror's URL, which may hold a password.
		return Binary{}, errors.New(redact.URLs(err.Error()))
	}
	return binary, nil
}

func (f *Finder) fetchNewest(ctx context.Context, want requirement) (Binary, error) {
	from, err := f.publisherOf(want.engine)
	if err != nil {
		return Binary{}, err
	}
	releases, err := from.list(ctx)
	if err != nil {
		return Binary{}, err
	}
	release, err := want.newest(releases)
	if err != nil {
		return Binary{}, err
	}
	name := string(want.engine)
	partial := filepath.Join(f.cfg.CacheDir, name+".partial")
	defer os.RemoveAll(partial)
	if err := errors.Join(os.RemoveAll(partial), os.Mkdir(partial, 0o700)); err != nil {
		return Binary{}, err
	}
	if err := from.fetch(ctx, release, partial); err != nil {
		return Binary{}, err
	}
	// A mirror could serve an old release, truly signed, under a new one's name.
	if found, err := askVersion(ctx, filepath.Join(partial, name)); err != nil {
		return Binary{}, fmt.Errorf("release %s does not run: %w", release, err)
	} else if !found.Equal(release) {
		return Binary{}, fmt.Errorf("release %s holds version %s", release, found)
	}
	final := filepath.Join(f.cfg.CacheDir, name, release.String())
	return Binary{want.engine, filepath.Join(final, name), release.String()}, settle(partial, final, name)
}

// settle moves a finished download to its place, durably, over any damaged copy.
func settle(partial, final, name string) error {
	binary, err := os.Open(filepath.Join(partial, name))
	if err != nil {
		return err
	}
	if err := errors.Join(binary.Sync(), binary.Close(), durable.SyncDir(partial), os.RemoveAll(final)); err != nil {
		return err
	}
	if err := os.Rename(partial, final); err != nil {
		return err
	}
	return durable.SyncDir(filepath.Dir(final))
}

func (f *Finder) publisherOf(engine stack.Engine) (publisher, error) {
	// Left to itself, tofudl would change the TLS settings of http.DefaultTransport.
	transport := cleanhttp.DefaultTransport()
	transport.ResponseHeaderTimeout = answerTimeout
	client := &http.Client{Transport: transport}
	if engine == stack.Tofu {
		return newOpenTofu(f.cfg, client)
	}
	return hashiCorp{f.cfg, client}, nil
}
