package access

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"driftless/daemon/api"
	"driftless/daemon/config"
)

// LinkPath is where a link made by SignInLink leads.
const LinkPath = "/login/link"

const linkLife = time.Hour

// SignInLink returns a URL that signs a browser in as the token for the next hour. A URL ends up
// in histories and logs, so it carries a proof of the token and not the token.
func SignInLink(base string, token config.Token) string {
	return base + LinkPath + "?ticket=" + ticket(token, time.Now().Add(linkLife).Unix())
}

func ticket(token config.Token, expires int64) string {
	proof := hmac.New(sha256.New, []byte(token.Value))
	fmt.Fprintf(proof, "driftless sign-in until %d", expires)
	return fmt.Sprintf("%d-%x", expires, proof.Sum(nil)[:16])
}

// SignInWithLink starts a session for a link made by SignInLink.
func (a *Access) SignInWithLink(w http.ResponseWriter, r *http.Request) error {
	shown := r.URL.Query().Get("ticket")
	until, _, _ := strings.Cut(shown, "-")
	if expires, err := strconv.ParseInt(until, 10, 64); err == nil && time.Now().Unix() < expires {
		for _, token := range a.cfg().Tokens {
			if hmac.Equal([]byte(shown), []byte(ticket(token, expires))) && a.signIn(w, r, identity{token: digestOf(token.Value)}) {
				return nil
			}
		}
	}
	return api.Errorf(api.CodeUnauthorized, "this link is incomplete or has expired")
}
