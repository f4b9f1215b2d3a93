package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"driftless/internal/hclfile"
)

const (
	// pathVariable is the environment variable that stands in for --config.
	pathVariable = "DRIFTLESS_CONFIG"
	systemFile   = "/etc/driftless/config.hcl"
)

// file is the configuration file that a command is to use, or empty if there is none.
func file(flag string) string {
	if path := cmp.Or(flag, os.Getenv(pathVariable)); path != "" {
		return path
	}
	_, record, _ := readServed() // A fault in it is for lastServed to report.
	if !systemApplies(unix.Access(systemFile, unix.R_OK), record.Version != 0) {
		return ""
	}
	return systemFile
}

// systemApplies decides from how reading the system's file would fail. The packages install one
// that ordinary users cannot read, which must not hide the daemon of their own `serve REPO`.
func systemApplies(unreadable error, servesRepository bool) bool {
	return !errors.Is(unreadable, fs.ErrNotExist) && (unreadable == nil || !servesRepository)
}

// CheckUnshadowed fails if the other commands would follow a file, and so miss a `serve REPO`.
func CheckUnshadowed() error {
	switch {
	case os.Getenv(pathVariable) != "":
		return fmt.Errorf("unset $%s to serve a repository: the other commands would follow it, and miss this daemon", pathVariable)
	case systemApplies(unix.Access(systemFile, unix.R_OK), true):
		return fmt.Errorf("the other commands would follow %s, and miss this daemon: add the repository there, or run this as an ordinary user", systemFile)
	}
	return nil
}

// Find loads the file that --config names, else $DRIFTLESS_CONFIG, else the system's. With none
// of those it gives the configuration of the repository last served from the user's state directory.
func Find(flag string) (*Config, error) {
	if path := file(flag); path != "" {
		return Load(path)
	}
	return lastServed()
}

// FindSocket is the socket of the configuration that Find would load. It evaluates data_dir alone,
// so a client reaches a running daemon without its secret files and its environment, and while the
// file has a fault that the daemon has refused.
func FindSocket(flag string) (string, error) {
	path := file(flag)
	if path == "" {
		cfg, err := forUser()
		if err != nil {
			return "", err
		}
		return cfg.Socket(), nil
	}
	l, err := newLoader(path)
	if err != nil {
		return "", err
	}
	parsed, unparsed := l.parse()
	if parsed == nil {
		return "", unparsed
	}
	err = hclfile.Decode(parsed, l.context(), func(b *hclfile.Body) {
		set := l.path(b, "data_dir", &l.cfg.DataDir)
		// From a syntax error on, the key may be cut short or lost, and so name another daemon's directory.
		if fault, placed := errors.AsType[*hclfile.Error](unparsed); !set || !placed || fault.Line <= b.At("data_dir").Line {
			b.Check("", unparsed)
		}
		b.Rest()
	})
	return l.cfg.Socket(), err
}
