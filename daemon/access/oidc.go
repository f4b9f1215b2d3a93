package access

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"driftless/daemon/api"
	"driftless/daemon/config"
)

// CallbackPath is where the OIDC provider sends people back, under public_url.
const CallbackPath = "/login/oidc/callback"

const (
	// attemptCookie holds a sign-in that is under way. Kept in the browser, it costs the daemon
	// nothing when strangers start many.
	attemptCookie = "driftless_oidc"
	attemptLife   = 10 * time.Minute
)

// providerCache remembers the issuer's description. It is fetched when first needed, so that a
// provider that is down stops nothing else.
type providerCache struct {
	mu       sync.Mutex
	issuer   string
	provider *oidc.Provider
}

func (c *providerCache) get(ctx context.Context, issuer string) (*oidc.Provider, error) {
	c.mu.Lock()
	provider, current := c.provider, c.issuer == issuer
	c.mu.Unlock()
	if provider != nil && current {
		return provider, nil
	}
	provider, err := oidc.NewProvider(ctx, issuer)
	if err != nil {
		return nil, api.Errorf(api.CodeUnavailable, "the OIDC provider at %s does not describe itself: %v", issuer, err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.issuer, c.provider = issuer, provider
	return provider, nil
}

// relyingParty is this daemon as the provider's client.
type relyingParty struct {
	settings *config.OIDC
	provider *oidc.Provider
	oauth    oauth2.Config
}

func withProviderClient(ctx context.Context) context.Context {
	return oidc.ClientContext(ctx, &http.Client{Timeout: 15 * time.Second})
}

func (a *Access) relyingParty(ctx context.Context) (*relyingParty, error) {
	cfg := a.cfg()
	if cfg.OIDC == nil {
		return nil, api.Errorf(api.CodeNotFound, "the daemon's configuration has no oidc block")
	}
	provider, err := a.provider.get(ctx, cfg.OIDC.Issuer)
	if err != nil {
		return nil, err
	}
	scopes := append([]string{oidc.ScopeOpenID}, cfg.OIDC.Scopes...)
	if len(cfg.OIDC.Scopes) == 0 {
		scopes = append(scopes, "profile", "email")
	}
	return &relyingParty{settings: cfg.OIDC, provider: provider, oauth: oauth2.Config{
		ClientID: cfg.OIDC.ClientID, ClientSecret: cfg.OIDC.ClientSecret, Endpoint: provider.Endpoint(),
		RedirectURL: cfg.PublicURL + CallbackPath,
		Scopes:      slices.Compact(slices.Sorted(slices.Values(scopes))),
	}}, nil
}

// StartOIDC sends the browser to the provider. FinishOIDC hands next back.
func (a *Access) StartOIDC(w http.ResponseWriter, r *http.Request, next string) error {
	party, err := a.relyingParty(withProviderClient(r.Context()))
	if err != nil {
		return err
	}
	state, nonce, verifier := rand.Text(), rand.Text(), oauth2.GenerateVerifier()
	attempt := url.Values{"state": {state}, "nonce": {nonce}, "verifier": {verifier}, "next": {next}}
	a.setCookie(w, r, attemptCookie, attempt.Encode(), attemptLife)
	http.Redirect(w, r, party.oauth.AuthCodeURL(state, oidc.Nonce(nonce), oauth2.S256ChallengeOption(verifier)), http.StatusSeeOther)
	return nil
}

// FinishOIDC starts a session for a browser that is back from the provider. The browser kept
// next, so it is no more to be trusted than a query.
func (a *Access) FinishOIDC(w http.ResponseWriter, r *http.Request) (next string, err error) {
	answer := r.URL.Query()
	attempt, err := url.ParseQuery(cookieValue(r, attemptCookie))
	if err != nil || attempt.Get("state") == "" || !digestOf(attempt.Get("state")).equals(digestOf(answer.Get("state"))) {
		return "", api.Errorf(api.CodeUnauthorized, "this sign-in took too long, or did not start in this browser at the daemon's public_url; start again")
	}
	a.setCookie(w, r, attemptCookie, "", -time.Second)
	if refusal := answer.Get("error"); refusal != "" {
		return "", api.Errorf(api.CodeUnauthorized, "the OIDC provider refused: %s", cmp.Or(answer.Get("error_description"), refusal))
	}
	ctx := withProviderClient(r.Context())
	party, err := a.relyingParty(ctx)
	if err != nil {
		return "", err
	}
	who, err := party.identify(ctx, answer.Get("code"), attempt)
	if err != nil {
		return "", api.Errorf(api.CodeUnauthorized, "the OIDC provider's answer was not accepted: %v", err)
	}
	if !a.signIn(w, r, who) {
		return "", api.Errorf(api.CodeForbidden, "%s is in no group that has a role here; the provider's claim %q lists %q",
			who.name, party.settings.GroupsClaim, who.groups)
	}
	return attempt.Get("next"), nil
}

func (p *relyingParty) identify(ctx context.Context, code string, attempt url.Values) (identity, error) {
	granted, err := p.oauth.Exchange(ctx, code, oauth2.VerifierOption(attempt.Get("verifier")))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// Its own text can quote the whole answer, and so whatever the provider echoes of the request.
		return identity{}, errors.New(strings.TrimSpace(refusal.Response.Status + " " + refusal.ErrorCode))
	} else if err != nil {
		return identity{}, err
	}
	raw, _ := granted.Extra("id_token").(string)
	token, err := p.provider.Verifier(&oidc.Config{ClientID: p.settings.ClientID}).Verify(ctx, raw)
	if err != nil {
		return identity{}, err
	}
	if token.Nonce == "" || token.Nonce != attempt.Get("nonce") {
		return identity{}, errors.New("the ID token belongs to another sign-in")
	}
	var claims map[string]json.RawMessage
	if err := token.Claims(&claims); err != nil {
		return identity{}, err
	}
	// The standard lets a provider keep all but the subject out of the ID token, and some do.
	if claims[p.settings.GroupsClaim] == nil && p.provider.UserInfoEndpoint() != "" {
		if err := p.addUserInfo(ctx, granted, token.Subject, claims); err != nil {
			return identity{}, fmt.Errorf("the ID token has no claim %q, and the UserInfo endpoint failed: %w", p.settings.GroupsClaim, err)
		}
	}
	// An address that nobody checked could be anybody's, and the name goes into the history.
	names := slices.Concat(claimed(claims["email"]), claimed(claims["preferred_username"]), []string{token.Subject})
	if strings.Contains(string(claims["email_verified"]), "false") {
		names = names[len(claimed(claims["email"])):]
	}
	return identity{
		issuer: p.settings.Issuer, clientID: p.settings.ClientID,
		name: cmp.Or(names...), groups: claimed(claims[p.settings.GroupsClaim]),
	}, nil
}

func (p *relyingParty) addUserInfo(ctx context.Context, granted *oauth2.Token, subject string, claims map[string]json.RawMessage) error {
	info, err := p.provider.UserInfo(ctx, oauth2.StaticTokenSource(granted))
	if err != nil { // It quotes the whole answer, in which some providers repeat the token.
		return errors.New(strings.ReplaceAll(err.Error(), granted.AccessToken, "***"))
	}
	if info.Subject != subject {
		return errors.New("it describes somebody else")
	}
	return info.Claims(&claims)
}

// claimed reads a claim that is a string or a list of them. Any other is no claim.
func claimed(claim json.RawMessage) []string {
	var (
		list []string
		one  string
	)
	if json.Unmarshal(claim, &list) == nil {
		return list
	}
	if json.Unmarshal(claim, &one) == nil {
		return []string{one}
	}
	return nil
}
