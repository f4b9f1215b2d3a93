package stack

import (
	"net/url"
	"strings"
)

// Link is the address of the stack's page, or empty if the daemon has no public URL.
func (id ID) Link(publicURL string) string {
	if publicURL == "" {
		return ""
	}
	segments := strings.Split(string(id), "/")
	for i, segment := range segments {
		segments[i] = url.PathEscape(segment)
	}
	return strings.TrimSuffix(publicURL, "/") + "/stacks/" + strings.Join(segments, "/")
}
