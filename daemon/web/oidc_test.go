package web_test

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"golang.org/x/oauth2"

	"driftless/daemon/access"
	"driftless/daemon/api/apitest"
	"driftless/daemon/config"
	"driftless/internal/rig"
)

type claims = map[string]any

// provider is an OIDC provider on loopback. It signs everybody in at once, and gives a code's ID
// token once, to the client that has the secret and the PKCE verifier.
type provider struct {
	t      *testing.T
	url    string
	signer *rsa.PrivateKey
	// claims replaces the ID token's usual ones, and nil leaves one out. info is the UserInfo endpoint's answer.
	claims, info claims
	codes        sync.Map
}

const accessToken = "granted-to-u-17"

func newKey(t *testing.T) *rsa.PrivateKey {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	rig.Check(t, err)
	return key
}

func withProvider(t *testing.T) (*site, *provider) {
	p := &provider{t: t, signer: newKey(t), info: claims{"sub": "u-17"}}
	discovery := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: p.signer.Public(), KeyID: "key", Algorithm: oidc.RS256}}}
	mux := http.NewServeMux()
	mux.Handle("/keys", discovery)
	mux.HandleFunc("/.well-known/openid-configuration", p.describe)
	mux.HandleFunc("/userinfo", p.userInfo)
	mux.HandleFunc("/auth", p.authorize)
	mux.HandleFunc("/token", p.exchange)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	p.url = server.URL

	s := newSite(t, apitest.Estate())
	s.reconfigure(func(cfg *config.Config) {
		cfg.OIDC = &config.OIDC{Issuer: p.url, ClientID: "driftless", ClientSecret: "canary-client", GroupsClaim: "teams", Groups: []config.Group{
			{Name: "staff", Role: config.Viewer},
			{Name: "staging", Role: config.Approver, Stacks: []string{"infra/staging/**"}},
		}}
	})
	return s, p
}

func (p *provider) describe(w http.ResponseWriter, _ *http.Request) {
	_ = json.NewEncoder(w).Encode(claims{
		"issuer": p.url, "jwks_uri": p.url + "/keys",
		"authorization_endpoint": p.url + "/auth", "token_endpoint": p.url + "/token", "userinfo_endpoint": p.url + "/userinfo",
	})
}

func (p *provider) userInfo(w http.ResponseWriter, r *http.Request) {
	if sent := r.Header.Get("Authorization"); sent != "Bearer "+accessToken || p.info == nil {
		http.Error(w, "invalid token: "+sent, http.StatusUnauthorized)
		return
	}
	_ = json.NewEncoder(w).Encode(p.info)
}

func (p *provider) authorize(w http.ResponseWriter, r *http.Request) {
	asked, code := r.URL.Query(), rand.Text()
	p.codes.Store(code, asked)
	http.Redirect(w, r, asked.Get("redirect_uri")+"?"+url.Values{"code": {code}, "state": {asked.Get("state")}}.Encode(), http.StatusFound)
}

func (p *provider) exchange(w http.ResponseWriter, r *http.Request) {
	stored, _ := p.codes.LoadAndDelete(r.FormValue("code"))
	asked, _ := stored.(url.Values)
	if _, secret, _ := r.BasicAuth(); secret != "canary-client" || asked.Get("code_challenge_method") != "S256" ||
		asked.Get("code_challenge") != oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) {
		http.Error(w, "refused: "+r.Form.Encode(), http.StatusBadRequest)
		return
	}
	all := claims{
		"iss": p.url, "aud": "driftless", "sub": "u-17", "exp": time.Now().Add(time.Hour).Unix(), "nonce": asked.Get("nonce"),
		"email": "oncall@example.com", "teams": []string{"staff", "staging", "chess"},
	}
	maps.Copy(all, p.claims)
	maps.DeleteFunc(all, func(_ string, value any) bool { return value == nil })
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(claims{
		"access_token": accessToken, "token_type": "Bearer", "id_token": oidctest.SignIDToken(p.signer, "key", oidc.RS256, rig.Encode(p.t, all)),
	})
}

func TestOIDCGivesEachGroupsRoleOnItsOwnStacks(t *testing.T) {
	s, _ := withProvider(t)
	v := s.stranger()
	v.get(heldPage).expect(t, http.StatusUnauthorized, "/login/oidc?next=")
	v.get("/login/oidc?next="+heldPage).expect(t, http.StatusOK, "oncall@example.com", "aws_db_instance")
	v.post(heldPage, url.Values{"do": {"sync"}}).expect(t, http.StatusForbidden)
	v.post("/stacks/"+string(apitest.Settled), url.Values{"do": {"sync"}}).expect(t, http.StatusOK)
	if calls := s.svc.Calls("Sync"); len(calls) != 1 || calls[0].Actor != "oncall@example.com" {
		t.Errorf("the daemon got %v", calls)
	}
	s.reconfigure(func(cfg *config.Config) { cfg.OIDC = nil })
	v.get("/").expect(t, http.StatusUnauthorized)
	v.get("/login/oidc").expect(t, http.StatusNotFound, "no oidc block")
}

func TestOIDCChecksTheIDToken(t *testing.T) {
	s, p := withProvider(t)
	for _, c := range []struct {
		claims claims
		status int
		text   string
	}{
		{claims{"teams": "staff"}, http.StatusOK, "oncall@example.com"},
		{claims{"email_verified": false}, http.StatusOK, "u-17"},
		{claims{"email": nil, "preferred_username": "night-shift"}, http.StatusOK, "night-shift"},
		{claims{"teams": []string{"chess"}}, http.StatusForbidden, "in no group that has a role"},
		{claims{"teams": nil, "groups": []string{"staff"}}, http.StatusForbidden, "teams"},
		{claims{"nonce": "other"}, http.StatusUnauthorized, "another sign-in"},
		{claims{"aud": "other"}, http.StatusUnauthorized, "audience"},
		{claims{"iss": "https://example.com"}, http.StatusUnauthorized, "different provider"},
		{claims{"exp": 1}, http.StatusUnauthorized, "expired"},
	} {
		p.claims = c.claims
		v := s.stranger()
		v.get("/login/oidc").expect(t, c.status, c.text)
		if in := v.get("/").status == http.StatusOK; in != (c.status == http.StatusOK) {
			t.Errorf("%v: signed in is %v", c.claims, in)
		}
	}
	p.claims, p.signer = nil, newKey(t)
	s.stranger().get("/login/oidc").expect(t, http.StatusUnauthorized, "signature")
}

func TestOIDCAsksForTheGroupsThatTheIDTokenLacks(t *testing.T) {
	s, p := withProvider(t)
	p.claims, p.info = claims{"teams": nil, "email": nil}, claims{"sub": "u-17", "teams": []string{"staff"}, "email": "asked@example.com"}
	s.stranger().get("/login/oidc").expect(t, http.StatusOK, "asked@example.com")
	p.info["sub"] = "u-18"
	s.stranger().get("/login/oidc").expect(t, http.StatusUnauthorized, "somebody else")
	p.info = nil
	s.stranger().get("/login/oidc").expect(t, http.StatusUnauthorized, "invalid token: Bearer ***")
}

func TestOIDCEndsOnlyInTheBrowserWhereItBegan(t *testing.T) {
	s, _ := withProvider(t)
	// begin stops short of the callback, and returns its query.
	begin := func(v *visitor) url.Values {
		v.http.CheckRedirect = func(next *http.Request, _ []*http.Request) error {
			if next.URL.Path == access.CallbackPath {
				return http.ErrUseLastResponse
			}
			return nil
		}
		callback, err := url.Parse(v.get("/login/oidc").header.Get("Location"))
		rig.Check(t, err)
		return callback.Query()
	}
	finish := func(v *visitor, query url.Values) answer { return v.get(access.CallbackPath + "?" + query.Encode()) }
	one, other := s.stranger(), s.stranger()
	ones, others := begin(one), begin(other)
	finish(s.stranger(), ones).expect(t, http.StatusUnauthorized, "start again")
	finish(other, ones).expect(t, http.StatusUnauthorized, "start again")
	finish(one, ones).expect(t, http.StatusOK, "oncall@example.com")
	finish(one, ones).expect(t, http.StatusUnauthorized)

	others.Set("code", begin(one).Get("code")) // The right state, but a code made for another verifier.
	finish(other, others).expect(t, http.StatusUnauthorized, "400 Bad Request", "!canary")
	finish(one, url.Values{"state": {begin(one).Get("state")}, "error": {"access_denied"}}).expect(t, http.StatusUnauthorized, "access_denied")
}
