// Package redact masks known secrets in text.
package redact

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Mask stands in for a secret.
const Mask = "***"

// minLength is the shortest text that is masked. Masking "1" or "on" everywhere would garble the
// text, and show the secret by what is missing.
const minLength = 4

// Redactor masks the secrets that it was given, and the passwords in URLs. The zero value is
// ready, and it is safe for concurrent use.
type Redactor struct {
	mu       sync.Mutex
	secrets  []string
	replacer *strings.Replacer
}

// Add teaches it secrets, in the forms in which tools print them.
func (r *Redactor) Add(secrets ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, secret := range secrets {
		if len(secret) >= minLength {
			r.secrets = append(r.secrets, forms(secret)...)
			r.replacer = nil
		}
	}
}

// AddJSON teaches it every string and number inside a JSON value.
func (r *Redactor) AddJSON(value json.RawMessage) {
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.UseNumber()
	for {
		token, err := decoder.Token()
		if err != nil {
			return
		}
		isKey := bytes.HasPrefix(bytes.TrimSpace(value[decoder.InputOffset():]), []byte(":"))
		switch leaf := token.(type) {
		case string:
			if !isKey {
				r.Add(leaf)
			}
		case json.Number:
			r.Add(leaf.String())
		}
	}
}

func forms(secret string) []string {
	asJSON, _ := json.Marshal(secret) // A string always marshals.
	quoted := strconv.Quote(secret)
	all := []string{
		secret, quoted[1 : len(quoted)-1], string(asJSON[1 : len(asJSON)-1]),
		url.QueryEscape(secret), url.PathEscape(secret), base64.RawStdEncoding.EncodeToString([]byte(secret)),
	}
	// Within a longer text, such as Basic authentication's user:password, base64 has three forms.
	// The characters at each end hold bits of the neighbours too.
	for before := range 3 {
		for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
			encoded := encoding.EncodeToString(append(make([]byte, before), secret...))
			all = append(all, encoded[(before*8+5)/6:(before+len(secret))*8/6])
		}
	}
	// A file's last newline is seldom printed with it.
	if bare := strings.TrimSpace(secret); bare != secret && len(bare) >= minLength {
		all = append(all, forms(bare)...)
	}
	// Logs are masked a line at a time, so each line of a key file is a secret too.
	for line := range strings.Lines(secret) {
		if line = strings.TrimSpace(line); len(line) >= 2*minLength {
			all = append(all, line)
		}
	}
	return all
}

var userInfo = regexp.MustCompile(`(?i)(\bhttps?://)[^/\s"']+@|(\b[a-z][a-z0-9+]*://[^/:@\s"']*:)[^/\s"']+@`)

// URLs masks the credentials of every URL in the text.
func URLs(text string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	return userInfo.ReplaceAllString(text, "${1}${2}"+Mask+"@")
}

// Text returns the text with every secret masked.
func (r *Redactor) Text(text string) string {
	r.mu.Lock()
	if r.replacer == nil {
		// The longest goes first, so that a secret which starts with another is masked whole.
		slices.SortFunc(r.secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
		r.secrets = slices.Compact(r.secrets)
		pairs := make([]string, 0, 2*len(r.secrets))
		for _, secret := range r.secrets {
			pairs = append(pairs, secret, Mask)
		}
		r.replacer = strings.NewReplacer(pairs...)
	}
	replacer := r.replacer
	r.mu.Unlock()
	return URLs(replacer.Replace(text))
}
