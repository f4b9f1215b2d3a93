package access

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"driftless/daemon/api/apitest"
	"driftless/daemon/config"
)

func TestLinksAndSessionsExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		token := config.Token{Name: "demo", Value: "0123456789abcdef", Role: config.Viewer}
		a := New(func() *config.Config { return &config.Config{Tokens: []config.Token{token}} })
		link, answer := httptest.NewRequest(http.MethodGet, SignInLink("", token), nil), httptest.NewRecorder()
		if err := a.SignInWithLink(answer, link); err != nil {
			t.Fatal(err)
		}
		visit := httptest.NewRequest(http.MethodGet, "/", nil)
		visit.AddCookie(answer.Result().Cookies()[0])

		time.Sleep(linkLife)
		if _, known := a.identifier(visit)(); !known || a.SignInWithLink(answer, link) == nil {
			t.Error("after an hour the link should have expired, and its session not")
		}
		time.Sleep(sessionLife - linkLife)
		if _, known := a.identifier(visit)(); known {
			t.Error("the session has outlived its time")
		}
	})
}

func TestOnePersonsSessionsCrowdOutNobodyElses(t *testing.T) {
	var s sessions
	now := time.Now()
	other, oldest := s.start(identity{name: "other"}, now), s.start(identity{name: "busy"}, now)
	for range maxSessions {
		s.start(identity{name: "busy"}, now.Add(time.Second))
	}
	_, otherKept := s.find(digestOf(other), now)
	_, oldestKept := s.find(digestOf(oldest), now)
	if !otherKept || oldestKept || len(s.open) != maxSessions+1 {
		t.Errorf("%d are open; the other's is %v, and the oldest %v", len(s.open), otherKept, oldestKept)
	}
}

func TestTheGuardRefusesACallWithNoPrincipal(t *testing.T) {
	svc := apitest.New(apitest.Estate())
	for _, use := range apitest.Uses() {
		if _, err := use.Call(t.Context(), Guard(svc), apitest.Held); err == nil || len(svc.Calls(use.Method())) > 0 {
			t.Errorf("%s was let through", use.Name)
		}
	}
}
