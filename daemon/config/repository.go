package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"driftless/internal/durable"
	"driftless/sources"
)

const servedVersion = 1

// served is the record, in the user's state directory, of the repositories served from it.
type served struct {
	Version int `json:"version"`
	// Last names the source that commands use when no daemon runs.
	Last    string              `json:"last"`
	Sources map[string]location `json:"sources"`
}

// location is where a source is, without credentials.
type location struct {
	URL string `json:"url,omitempty"`
	Dir string `json:"dir,omitempty"`
}

// ForRepository is the configuration of `serve REPO`: one source, named after the repository, and
// data in the user's state directory. It records the repository there, for Find.
func ForRepository(repo string) (*Config, error) {
	source, err := sourceFor(repo)
	if err != nil {
		return nil, err
	}
	cfg, record, err := readServed()
	if err != nil {
		return nil, err
	}
	here := location{source.URL, source.Dir}
	if earlier, known := record.Sources[source.Name]; known && earlier.rivals(here) {
		return nil, fmt.Errorf("%s holds the stacks of another repository named %q (%s); set XDG_STATE_HOME to keep this one's data apart, or write a configuration file",
			cfg.DataDir, source.Name, cmp.Or(earlier.URL, earlier.Dir))
	}
	record.Last, record.Sources[source.Name] = source.Name, here
	cfg.Sources = []Source{source}
	return cfg, durable.WriteJSON(servedPath(cfg), record)
}

func lastServed() (*Config, error) {
	cfg, record, err := readServed()
	if last, known := record.Sources[record.Last]; err == nil && known {
		cfg.Sources = []Source{{Config: sources.Config{Name: record.Last, URL: last.URL, Dir: last.Dir}, Poll: defaultPoll}}
	}
	return cfg, err
}

func forUser() (*Config, error) {
	base := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(base) { // The XDG specification has a relative path ignored.
		home, err := os.UserHomeDir()
		if err != nil {
			return nil, fmt.Errorf("find the state directory: %w; set it, or XDG_STATE_HOME, or pass --config", err)
		}
		base = filepath.Join(home, ".local", "state")
	}
	cfg := defaults()
	cfg.DataDir, cfg.InheritEnv = filepath.Join(base, "driftless"), true
	return cfg, nil
}

func servedPath(cfg *Config) string { return filepath.Join(cfg.DataDir, "served.json") }

func readServed() (*Config, served, error) {
	cfg, err := forUser()
	if err != nil {
		return nil, served{}, err
	}
	record, err := durable.ReadJSON[served](servedPath(cfg))
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, record, fmt.Errorf("read %s: %w; remove it and run `driftless serve REPO` again", servedPath(cfg), err)
	case record.Version > servedVersion:
		return nil, record, fmt.Errorf("%s was written by a newer driftless; upgrade this one", servedPath(cfg))
	case record.Sources == nil:
		record.Sources = map[string]location{}
	}
	record.Version = servedVersion
	return cfg, record, nil
}

// rivals reports whether the two are different repositories, whose stacks must not share states.
// One that has moved on disk, or is now reached by another protocol, is still the same.
func (l location) rivals(other location) bool {
	if remote, ok := parseRemote(l.URL); ok {
		now, _ := parseRemote(other.URL)
		return !strings.EqualFold(remote.Hostname(), now.Hostname()) || repositoryPath(remote) != repositoryPath(now)
	}
	was, err := os.Stat(cmp.Or(l.URL, l.Dir))
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	is, err := os.Stat(cmp.Or(other.URL, other.Dir))
	return err != nil || !os.SameFile(was, is)
}

func sourceFor(repo string) (Source, error) {
	source := Source{Poll: defaultPoll}
	if remote, ok := parseRemote(repo); ok && !exists(repo) {
		source.Name, source.URL = nameFor(repositoryPath(remote)), repo
		if isHTTP(&remote) && remote.User != nil { // Kept out of the URL, which is stored and shown.
			if password, has := remote.User.Password(); has {
				source.Login.Username, source.Login.Token = remote.User.Username(), password
			} else {
				source.Login.Token = remote.User.Username()
			}
			remote.User = nil
			source.URL = remote.String()
		}
		return source, nil
	}
	if repo = strings.TrimPrefix(repo, "file://"); strings.Contains(repo, "://") {
		return source, errors.New("the repository's URL is not valid")
	}
	dir, err := filepath.Abs(repo)
	if err != nil {
		return source, err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return source, fmt.Errorf("%s is neither a directory nor the URL of a git repository", repo)
	}
	source.Name = nameFor(strings.TrimSuffix(dir, ".git"))
	if bare := exists(dir, "HEAD") && exists(dir, "objects"); bare || exists(dir, ".git") {
		source.URL = dir
	} else {
		source.Dir = dir
	}
	return source, nil
}

func exists(parts ...string) bool {
	_, err := os.Stat(filepath.Join(parts...))
	return err == nil
}

var notInName = regexp.MustCompile(`[^\pL\pM\pN_.-]+`)

func nameFor(repository string) string {
	name := strings.Trim(notInName.ReplaceAllString(path.Base(repository), "-"), ".-")
	if !validSourceName(name) {
		return "repository"
	}
	return name
}
