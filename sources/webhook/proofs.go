package webhook

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// proof is one way in which a request claims to know the secret. Every comparison takes constant time.
type proof struct {
	body io.Writer
	// holds is called once the whole body has been written.
	holds func() bool
}

// offered lists a request's proofs, of which one must hold. A forge may send several, as Gitea does
// GitHub's, and a proxy in between may add a password of its own.
func offered(r *http.Request, secret string, now time.Time) []proof {
	var proofs []proof
	// GitHub, then Bitbucket. GitHub puts a SHA-1 in the second header, which is not accepted.
	if signature, found := strings.CutPrefix(cmp.Or(r.Header.Get("X-Hub-Signature-256"), r.Header.Get("X-Hub-Signature")), "sha256="); found {
		proofs = append(proofs, hexSignature(secret, signature))
	}
	if signature := cmp.Or(r.Header.Get("X-Gitea-Signature"), r.Header.Get("X-Forgejo-Signature")); signature != "" {
		signed := hexSignature(secret, signature)
		if strings.HasPrefix(r.Header.Get("Content-Type"), "application/x-www-form-urlencoded") {
			signed = overFormPayload(signed)
		}
		proofs = append(proofs, signed)
	}
	if r.Header.Get("Webhook-Signature") != "" { // GitLab's signing token.
		proofs = append(proofs, standardSignature(secret, r.Header, now))
	}
	if token := r.Header.Get("X-Gitlab-Token"); token != "" {
		proofs = append(proofs, sameSecret(secret, token))
	}
	if _, password, found := r.BasicAuth(); found { // Azure DevOps.
		proofs = append(proofs, sameSecret(secret, password))
	}
	return proofs
}

// sameSecret compares digests, so that the time does not show the secret's length either.
func sameSecret(secret, given string) proof {
	want, got := sha256.Sum256([]byte(secret)), sha256.Sum256([]byte(given))
	return proof{io.Discard, func() bool { return hmac.Equal(want[:], got[:]) }}
}

func hexSignature(secret, signature string) proof {
	mac := hmac.New(sha256.New, []byte(secret))
	return proof{mac, func() bool {
		given, err := hex.DecodeString(signature)
		return err == nil && hmac.Equal(mac.Sum(nil), given)
	}}
}

// standardSignature follows the Standard Webhooks specification.
func standardSignature(secret string, header http.Header, now time.Time) proof {
	const tolerance = 5 * time.Minute
	key, keyErr := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))
	timestamp := header.Get("Webhook-Timestamp")
	seconds, timeErr := strconv.ParseInt(timestamp, 10, 64)
	usable := keyErr == nil && len(key) > 0 && timeErr == nil && now.Sub(time.Unix(seconds, 0)).Abs() <= tolerance
	mac := hmac.New(sha256.New, key)
	fmt.Fprintf(mac, "%s.%s.", header.Get("Webhook-Id"), timestamp)
	return proof{mac, func() bool {
		want := []byte("v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil)))
		given := strings.Fields(strings.Join(header.Values("Webhook-Signature"), " "))
		return usable && slices.ContainsFunc(given, func(signature string) bool { return hmac.Equal(want, []byte(signature)) })
	}}
}

// overFormPayload applies a proof to the JSON inside a form, which is what Gitea and Forgejo sign.
func overFormPayload(inner proof) proof {
	form := &formPayload{to: inner.body, prefix: "payload="}
	return proof{form, func() bool { return !form.invalid && form.prefix == "" && len(form.held) == 0 && inner.holds() }}
}

// formPayload decodes a form of the one field "payload" as it arrives.
type formPayload struct {
	to io.Writer
	// prefix is what has yet to come of the field's name.
	prefix string
	// held is an escape that the last write cut short.
	held    []byte
	invalid bool
}

func (f *formPayload) Write(p []byte) (int, error) {
	name := min(len(f.prefix), len(p))
	f.invalid = f.invalid || string(p[:name]) != f.prefix[:name]
	f.prefix = f.prefix[name:]
	text := append(f.held, p[name:]...)
	whole := len(text)
	if last := bytes.LastIndexByte(text, '%'); last >= 0 && last+len("%XX") > len(text) {
		whole = last
	}
	decoded, err := url.QueryUnescape(string(text[:whole]))
	f.invalid = f.invalid || err != nil
	f.held = append(text[:0], text[whole:]...)
	_, err = io.WriteString(f.to, decoded)
	return len(p), err
}
