// Package sample lays out what the demo runs on: a repository, a folder that plays the cloud, and
// the daemon's configuration.
package sample

import (
	"bytes"
	"context"
	"crypto/rand"
	"embed"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"driftless/internal/durable"
	"driftless/internal/stack"
)

//go:embed repository
var files embed.FS

// The sample's stacks.
const (
	Network  stack.ID = "demo/network"
	Database stack.ID = "demo/database"
	Web      stack.ID = "demo/web"
)

// World is a sample that has been laid out.
type World struct {
	// Config is the path of the daemon's configuration.
	Config string

	repository, server string
	tree               *git.Worktree
}

// New lays the sample out in an empty directory, makes its first commit, and serves the
// repository on loopback until ctx ends.
func New(ctx context.Context, dir string) (*World, error) {
	cloud := filepath.Join(dir, "cloud")
	w := &World{
		Config:     filepath.Join(dir, "config.hcl"),
		repository: filepath.Join(dir, "repository"),
		server:     filepath.Join(cloud, "server.conf"),
	}
	if err := os.Mkdir(cloud, 0o700); err != nil {
		return nil, err
	}
	if err := os.CopyFS(dir, files); err != nil {
		return nil, err
	}
	repository, err := git.PlainInit(w.repository, false)
	if err != nil {
		return nil, err
	}
	if w.tree, err = repository.Worktree(); err != nil {
		return nil, err
	}
	if _, err := w.commit("Add a network, a database and a web server"); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { listener.Close() })
	go http.Serve(listener, forge(filepath.Join(w.repository, git.GitDirName))) //nolint:errcheck // It ends when the listener is closed.
	return w, w.configure(listener.Addr(), cloud)
}

const configuration = `data_dir       = "data"
listen         = %q
metrics_listen = ""

source "demo" {
  url  = "http://%s/demo.git"
  poll = "1s"
  defaults {
    first_apply = "auto"
    env         = { TF_VAR_cloud = %s }
  }
}

token "demo" {
  value = %q
  role  = "admin"
}
`

func (w *World) configure(forge net.Addr, cloud string) error {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer free.Close()
	quoted := hclwrite.TokensForValue(cty.StringVal(cloud)).Bytes()
	return durable.WriteFile(w.Config, fmt.Appendf(nil, configuration, free.Addr(), forge, quoted, rand.Text()))
}

// ScaleWeb commits a harmless change, and returns the commit.
func (w *World) ScaleWeb() (string, error) {
	return w.edit("web/driftless.hcl", "replicas = 2", "replicas = 3", "Scale web to 3 replicas")
}

// DropArchive commits a change that deletes a resource, and returns the commit.
func (w *World) DropArchive() (string, error) {
	return w.edit("database/driftless.hcl", `, "archive"`, "", "Drop the archive database")
}

// Tamper changes the web server behind git's back.
func (w *World) Tamper() error { return durable.WriteFile(w.server, []byte("replicas = 0\n")) }

// Live is the web server's configuration as it really is, or "" if it has none.
func (w *World) Live() string {
	content, _ := os.ReadFile(w.server) // It is missing until the first apply.
	return strings.TrimSpace(string(content))
}

func (w *World) edit(file, old, replacement, message string) (string, error) {
	path := filepath.Join(w.repository, file)
	content, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	if err := os.WriteFile(path, bytes.Replace(content, []byte(old), []byte(replacement), 1), 0o600); err != nil {
		return "", err
	}
	return w.commit(message)
}

func (w *World) commit(message string) (string, error) {
	if err := w.tree.AddWithOptions(&git.AddOptions{All: true}); err != nil {
		return "", err
	}
	author := &object.Signature{Name: "demo", Email: "demo@example.com", When: time.Now()}
	hash, err := w.tree.Commit(message, &git.CommitOptions{Author: author})
	return hash.String(), err
}

// Remove deletes the sample's directory, with the read-only folders that the daemon made in it.
func Remove(dir string) error {
	// RemoveAll reports whatever this leaves in its way.
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
