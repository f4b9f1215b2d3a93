package access

import (
	"slices"

	"driftless/daemon/config"
)

// identity is what somebody has proved: that they hold a token, or what an OIDC provider says of them.
type identity struct {
	token digest

	issuer, clientID string
	name             string
	groups           []string
}

// principal is what a configuration makes of an identity, and whether that is any right at all.
func (who identity) principal(cfg *config.Config) (Principal, bool) {
	if who.issuer == "" {
		for _, token := range cfg.Tokens {
			if who.token.equals(digestOf(token.Value)) {
				return Principal{Name: token.Name, Grants: []Grant{{token.Role, token.Stacks}}}, true
			}
		}
		return Principal{}, false
	}
	if cfg.OIDC == nil || cfg.OIDC.Issuer != who.issuer || cfg.OIDC.ClientID != who.clientID {
		return Principal{}, false
	}
	principal := Principal{Name: who.name}
	for _, group := range cfg.OIDC.Groups {
		if slices.Contains(who.groups, group.Name) {
			principal.Grants = append(principal.Grants, Grant{group.Role, group.Stacks})
		}
	}
	return principal, len(principal.Grants) > 0
}
