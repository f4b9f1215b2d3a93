package config

import (
	"syscall"
	"testing"
)

func TestTheSystemsFileHidesNoUsersOwnDaemon(t *testing.T) {
	for name, c := range map[string]struct {
		unreadable      error
		serves, applies bool
	}{
		"there is none":                      {syscall.ENOENT, false, false},
		"its owner":                          {nil, true, true},
		"a user who is to be told of rights": {syscall.EACCES, false, true},
		"a user who serves a repository":     {syscall.EACCES, true, false},
	} {
		if got := systemApplies(c.unreadable, c.serves); got != c.applies {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
