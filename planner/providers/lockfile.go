package providers

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"driftless/internal/durable"
)

// LockFile is the name of the engines' dependency lock file.
const LockFile = ".terraform.lock.hcl"

// Locked is one entry of a lock file.
type Locked struct {
	Release
	Hashes []Hash
}

type lockFileSyntax struct {
	Providers []struct {
		Address string   `hcl:"address,label"`
		Version string   `hcl:"version"`
		Hashes  []Hash   `hcl:"hashes,optional"`
		Rest    hcl.Body `hcl:",remain"`
	} `hcl:"provider,block"`
	Rest hcl.Body `hcl:",remain"`
}

// ReadLock reads the module's lock file. Without one, nothing is locked.
func ReadLock(moduleDir string) ([]Locked, error) {
	content, err := os.ReadFile(filepath.Join(moduleDir, LockFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var syntax lockFileSyntax
	file, diags := hclsyntax.ParseConfig(content, LockFile, hcl.InitialPos)
	if !diags.HasErrors() {
		diags = gohcl.DecodeBody(file.Body, nil, &syntax)
	}
	if diags.HasErrors() {
		return nil, diags
	}
	var locks []Locked
	for _, entry := range syntax.Providers {
		// The two become a path.
		if place := entry.Address + "/" + entry.Version; !fs.ValidPath(place) || strings.Count(place, "/") != 3 {
			return nil, fmt.Errorf("%s: %q %q is not a provider's address and version", LockFile, entry.Address, entry.Version)
		}
		locks = append(locks, Locked{Release{entry.Address, entry.Version}, entry.Hashes})
	}
	return locks, nil
}

// writeHashes replaces the hashes of one entry of the module's lock file.
func writeHashes(moduleDir string, lock Locked) error {
	path := filepath.Join(moduleDir, LockFile)
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	file, diags := hclwrite.ParseConfig(content, LockFile, hcl.InitialPos)
	if diags.HasErrors() {
		return diags
	}
	block := file.Body().FirstMatchingBlock("provider", []string{lock.Address})
	if block == nil {
		return fmt.Errorf("%s no longer lists %s", LockFile, lock.Address)
	}
	var hashes []cty.Value
	for _, hash := range lock.Hashes {
		hashes = append(hashes, cty.StringVal(string(hash)))
	}
	block.Body().SetAttributeValue("hashes", cty.ListVal(hashes))
	return durable.WriteFile(path, file.Bytes())
}
