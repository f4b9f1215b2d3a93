// Package backups keeps and returns snapshots of state: always in a local folder, and in a bucket
// too if one is configured.
package backups

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"slices"
	"strings"

	"filippo.io/age"
)

// Config is the daemon's backups block, less its schedule. The zero value keeps local snapshots only.
type Config struct {
	// URL names the place of the second copy: s3://, gs://, azblob:// or file://.
	URL string
	// Recipients are the age public keys that the second copy is encrypted to.
	Recipients []string
	// Identity is the content of an age key file. Only reading the second copy needs it.
	Identity string
	// Encrypt says whether the second copy is encrypted. A sealed snapshot always is.
	Encrypt bool
	Keep    Keep
	// Env holds the bucket's credentials. If it has none for that cloud, the daemon's own are used.
	//   - S3: AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN, or AWS_PROFILE; also
	//     AWS_REGION and AWS_ENDPOINT_URL.
	//   - GCS: GOOGLE_CREDENTIALS or GOOGLE_APPLICATION_CREDENTIALS (a key or its path), or
	//     GOOGLE_OAUTH_ACCESS_TOKEN.
	//   - Azure: AZURE_STORAGE_CONNECTION_STRING; or AZURE_STORAGE_ACCOUNT with AZURE_STORAGE_KEY,
	//     AZURE_STORAGE_SAS_TOKEN or AZURE_TENANT_ID, _CLIENT_ID and _CLIENT_SECRET, or their ARM_ names.
	Env map[string]string
}

// Keep says which of a stack's snapshots are kept. The zero value means DefaultKeep.
type Keep struct {
	// Last is a number of newest snapshots.
	Last int
	// Daily and Monthly are numbers of days and months, in UTC and counting only those that have
	// snapshots, of which the newest is kept.
	Daily, Monthly int
}

// DefaultKeep is the retention of a configuration that sets none.
func DefaultKeep() Keep { return Keep{Last: 20, Daily: 30, Monthly: 12} }

// Validate reports the first thing that is wrong with the configuration. It quotes no key.
func (c Config) Validate() error {
	if min(c.Keep.Last, c.Keep.Daily, c.Keep.Monthly) < 0 {
		return errors.New("keep: last, daily and monthly cannot be negative")
	}
	if _, err := c.recipients(); err != nil {
		return err
	}
	if _, err := c.identities(); err != nil {
		return err
	}
	if c.URL == "" {
		return nil
	}
	if _, err := c.location(); err != nil {
		return err
	}
	if c.Encrypt && len(c.Recipients) == 0 {
		return errors.New("url needs recipients, for state holds secrets: add a public key from age-keygen, or set encrypt = false")
	}
	return nil
}

func (c Config) location() (*url.URL, error) {
	u, err := url.Parse(c.URL)
	switch {
	case err != nil || !slices.Contains([]string{"s3", "gs", "azblob", "file"}, u.Scheme):
		return nil, errors.New("url must be s3://BUCKET/PREFIX, gs://BUCKET/PREFIX, azblob://CONTAINER/PREFIX or file:///DIRECTORY")
	case u.User != nil:
		return nil, errors.New("url cannot hold a user or password: name a credential set with credentials")
	case u.Scheme == "file" && (u.Host != "" || !path.IsAbs(u.Path)):
		return nil, errors.New("url must name a directory by its whole path, after three slashes: file:///mnt/backups")
	case u.Scheme != "file" && u.Host == "":
		return nil, fmt.Errorf("url names no bucket: write %s://BUCKET/PREFIX", u.Scheme)
	}
	return u, nil
}

func (c Config) recipients() ([]age.Recipient, error) {
	var all []age.Recipient
	for i, text := range c.Recipients {
		// The parser's own error quotes the text, which may be a private key given by mistake.
		parsed, err := age.ParseRecipients(keyFile(text))
		if err != nil {
			return nil, fmt.Errorf("recipients: entry %d is not an age public key; age-keygen -y prints one, starting with age1", i+1)
		}
		all = append(all, parsed...)
	}
	if len(all) > 1 {
		if _, err := age.Encrypt(io.Discard, all...); err != nil {
			return nil, fmt.Errorf("recipients: %w", err)
		}
	}
	return all, nil
}

func (c Config) identities() ([]age.Identity, error) {
	if c.Identity == "" {
		return nil, nil
	}
	parsed, err := age.ParseIdentities(keyFile(c.Identity))
	if err != nil {
		return nil, errors.New("identity is not an age private key: give the file that age-keygen wrote, with no passphrase")
	}
	return parsed, nil
}

// keyFile drops what editors add around keys.
func keyFile(text string) io.Reader {
	return strings.NewReader(strings.TrimSpace(strings.TrimPrefix(text, "\ufeff")))
}
