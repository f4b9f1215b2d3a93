package config

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"driftless/internal/hclfile"
)

const minTokenLength = 16

func (l *loader) readToken(b *hclfile.Body) {
	token := Token{Name: b.Label}
	if l.oneLine(b, "value", &token.Value) {
		twin := slices.IndexFunc(l.cfg.Tokens, func(other Token) bool { return other.Value == token.Value })
		switch {
		case utf8.RuneCountInString(token.Value) < minTokenLength:
			b.Fail("value", "a token must be at least %d characters long; `openssl rand -hex 32` makes one", minTokenLength)
		case strings.ContainsFunc(token.Value, unicode.IsSpace):
			b.Fail("value", "the token holds a space, which no client could send; remove it")
		case twin >= 0:
			b.Fail("value", "token %q has the same value; give each its own", l.cfg.Tokens[twin].Name)
		}
	}
	b.Require("value")
	token.Role, token.Stacks = readGrant(b)
	l.cfg.Tokens = append(l.cfg.Tokens, token)
}

func readGrant(b *hclfile.Body) (role Role, stacks []string) {
	role = Viewer
	hclfile.OneOf(b, "role", &role, Viewer, Approver, Admin)
	globs(b, "stacks", &stacks)
	return role, stacks
}

func (l *loader) readOIDC(b *hclfile.Body) {
	oidc := &OIDC{GroupsClaim: "groups"}
	httpURL(b, "issuer", &oidc.Issuer) // As written: a token's issuer must equal it, final slash and all.
	l.oneLine(b, "client_id", &oidc.ClientID)
	l.oneLine(b, "client_secret", &oidc.ClientSecret)
	b.Text("groups_claim", &oidc.GroupsClaim)
	b.Strings("scopes", &oidc.Scopes)
	b.Require("issuer", "client_id")
	b.NamedBlocks("group", func(block *hclfile.Body) {
		role, stacks := readGrant(block)
		oidc.Groups = append(oidc.Groups, Group{block.Label, role, stacks})
	})
	if len(oidc.Groups) == 0 {
		b.Fail("", `oidc would let nobody in; add group "NAME" { role = "viewer" }`)
	}
	if l.cfg.PublicURL == "" {
		b.Fail("", "oidc needs public_url, to which the identity provider sends people back")
	}
	l.cfg.OIDC = oidc
}
