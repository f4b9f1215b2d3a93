package api_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"driftless/daemon/api"
	"driftless/daemon/api/apitest"
	"driftless/internal/rig"
	"driftless/internal/stack"
)

// overSocket serves the script as the daemon does, behind a path too long for a socket's address.
func overSocket(t *testing.T, script apitest.Script) (*api.Client, *apitest.Service) {
	t.Helper()
	svc := apitest.New(script)
	dir := filepath.Join(t.TempDir(), strings.Repeat("long é ", 20))
	rig.Check(t, os.Mkdir(dir, 0o700))
	socket := filepath.Join(dir, "driftless.sock")
	listener, err := api.Listen(socket)
	rig.Check(t, err)
	server := &http.Server{Handler: api.Local(api.Handler(svc))}
	go server.Serve(listener) //nolint:errcheck // It ends when it is closed.
	t.Cleanup(func() { server.Close() })
	return api.Dial(socket), svc
}

func asJSON(t *testing.T, value any) string {
	t.Helper()
	encoded, err := api.Marshal(value)
	rig.Check(t, err)
	return string(encoded)
}

func TestEveryMethodIsUsed(t *testing.T) {
	for method := range reflect.TypeFor[api.Service]().Methods() {
		if !slices.ContainsFunc(apitest.Uses(), func(u apitest.Use) bool { return u.Method() == method.Name }) {
			t.Errorf("apitest.Uses lacks %s, so neither its route nor its role is tested", method.Name)
		}
	}
}

func TestCallsAndAnswersCrossUnchanged(t *testing.T) {
	const id = stack.ID("infra/a b&c=d/é[1]#?%:prod")
	script := apitest.Estate()
	script.Status.Stacks[4].ID, script.Plans[id] = id, script.Plans[apitest.Held]
	me := api.UserName(os.Geteuid())
	for _, use := range apitest.Uses() {
		t.Run(use.Name, func(t *testing.T) {
			direct := apitest.New(script)
			want, err := use.Call(api.WithActor(t.Context(), me), direct, id)
			rig.Check(t, err)
			client, remote := overSocket(t, script)
			got, err := use.Call(t.Context(), client, id)
			rig.Check(t, err)
			if asJSON(t, got) != asJSON(t, want) {
				t.Errorf("the answer is\n%s, not\n%s", asJSON(t, got), asJSON(t, want))
			}
			if got, want := remote.Calls(use.Method()), direct.Calls(use.Method()); !reflect.DeepEqual(got, want) {
				t.Errorf("the daemon got\n%+v, not\n%+v", got, want)
			}
		})
	}
}

func TestRefusalsKeepTheirCodeAndMessage(t *testing.T) {
	const message = "not now:\n«é» \"waits\""
	for _, use := range apitest.Uses() {
		script := apitest.Estate()
		script.Errors = map[string]error{use.Method(): api.Errorf(api.CodeConflict, message)}
		client, _ := overSocket(t, script)
		_, err := use.Call(t.Context(), client, apitest.Held)
		if err == nil || *api.AsError(err) != (api.Error{Code: api.CodeConflict, Message: message}) {
			t.Errorf("%s: got %#v", use.Name, err)
		}
	}
}

func TestAFailureAfterMuchOfALogIsNotLost(t *testing.T) {
	script := apitest.Estate()
	script.Errors = map[string]error{"Logs": errors.New("the disk failed: " + strings.Repeat("<é>", 5000))}
	client, _ := overSocket(t, script)
	var log strings.Builder
	err := client.Logs(t.Context(), api.LogsQuery{Stack: apitest.Held}, &log)
	if log.String() != script.Log || err == nil || !strings.HasPrefix(err.Error(), "the disk failed") {
		t.Errorf("got %q and %.80v", log.String(), err)
	}
}

func TestWatchDeliversChanges(t *testing.T) {
	script := apitest.Estate()
	client, svc := overSocket(t, script)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var seen []stack.ID
	err := client.Watch(ctx, func(event api.Event) error {
		if event.Kind == api.EventReady {
			svc.Rewrite(script)
		} else if seen = append(seen, event.Stack.ID); len(seen) == len(script.Status.Stacks) {
			cancel()
		}
		return nil
	})
	if !errors.Is(err, context.Canceled) || !slices.Contains(seen, apitest.Held) {
		t.Errorf("saw %v, and ended with %v", seen, err)
	}
}

func TestExecHoldsUntilTheCommandEnds(t *testing.T) {
	client, svc := overSocket(t, apitest.Estate())
	failure := errors.New("exit status 3")
	err := client.Exec(t.Context(), apitest.Held, func(api.Command) error {
		if _, err := client.Status(t.Context(), nil); err != nil || len(svc.Calls("ExecEnd")) > 0 {
			t.Errorf("the hold ended early, or kept others out: %v", err)
		}
		return failure
	})
	ends := svc.Calls("ExecEnd")
	if !errors.Is(err, failure) || len(ends) != 1 || ends[0].Args[0].(error).Error() != failure.Error() {
		t.Errorf("got %v; the daemon saw %+v", err, ends)
	}
}

func TestExecReportsAFailedLastSnapshot(t *testing.T) {
	script := apitest.Estate()
	script.Errors = map[string]error{"ExecEnd": errors.New("no snapshot")}
	client, _ := overSocket(t, script)
	if err := client.Exec(t.Context(), apitest.Held, func(api.Command) error { return nil }); err == nil || err.Error() != "no snapshot" {
		t.Errorf("got %v", err)
	}
}

func TestExecsHoldEndsWhenTheCallerGoesAway(t *testing.T) {
	client, svc := overSocket(t, apitest.Estate())
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	_ = client.Exec(ctx, apitest.Held, func(api.Command) error {
		leave()
		rig.Eventually(t, "the hold to end", func() bool { return len(svc.Calls("ExecEnd")) == 1 })
		return nil
	})
	if end := svc.Calls("ExecEnd")[0].Args; end[0] == nil || end[1] != nil {
		t.Errorf("want a failure, and a context in which the last snapshot can still be taken; got %v", end)
	}
}

func TestExecEndsIfTheDaemonDiesBeforeItAnswers(t *testing.T) {
	socket := filepath.Join(t.TempDir(), "s")
	listener, err := api.Listen(socket)
	rig.Check(t, err)
	defer listener.Close()
	go func() {
		if conn, err := listener.Accept(); err == nil {
			_, _ = conn.Read(make([]byte, 4096))
			conn.Close()
		}
	}()
	err = api.Dial(socket).Exec(t.Context(), apitest.Held, func(api.Command) error { return nil })
	if err == nil || api.AsError(err).Code != api.CodeUnavailable {
		t.Errorf("got %v", err)
	}
}

func TestSocketIsPrivateAndReplacesAStaleOne(t *testing.T) {
	socket := filepath.Join(t.TempDir(), "s")
	rig.Check(t, os.WriteFile(socket, nil, 0o600))
	listener, err := api.Listen(socket)
	rig.Check(t, err)
	info, err := os.Stat(socket)
	rig.Check(t, err)
	if info.Mode().Perm() != 0o600 || api.Probe(t.Context(), socket) != nil {
		t.Errorf("the socket has mode %v, or does not answer", info.Mode())
	}
	rig.Check(t, listener.Close())
	if _, err := api.Dial(socket).Status(t.Context(), nil); err == nil || api.AsError(err).Code != api.CodeUnavailable {
		t.Errorf("a closed socket gave %v", err)
	}
}

func TestConnect(t *testing.T) {
	for _, bad := range []string{"", "localhost:8420", "ftp://localhost", "http://me:canary@localhost", "http://localhost/?a"} {
		if _, err := api.Connect(bad, "token"); err == nil || strings.Contains(err.Error(), "canary") {
			t.Errorf("%q gave %v", bad, err)
		}
	}
	var headers []string
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		headers = append(headers, r.Header.Get("Authorization"))
		http.Redirect(w, r, "/elsewhere", http.StatusFound)
	}))
	defer proxy.Close()
	client, err := api.Connect(proxy.URL+"/", "token\r\n")
	rig.Check(t, err)
	_, err = client.Status(t.Context(), nil)
	if err == nil || !strings.Contains(err.Error(), "302 Found") || !slices.Equal(headers, []string{"Bearer token"}) {
		t.Errorf("got %v after %q", err, headers)
	}
}

func TestBadRequestsReachNoMethod(t *testing.T) {
	svc := apitest.New(apitest.Estate())
	server := httptest.NewServer(api.Handler(svc))
	defer server.Close()
	for _, c := range []struct{ request, body, want string }{
		{"POST pause", `{"stack": "infra/a"}`, `unknown field`},
		{"POST pause", ``, "no body"},
		{"POST pause", `{} {}`, "more than one"},
		{"POST pause", `{"stacks": "infra/a"}`, `\"stacks\" cannot be this string`},
		{"POST restore", `{"stack": "infra/a", "at": "2h"}`, "is no time like"},
		{"POST pause?stacks=infra/a", `{}`, "not in the query"},
		{"POST pause", `{"reason": "` + strings.Repeat("x", 5<<20) + `"}`, "limit of 4 MiB"},
		{"POST approve", `{"stack": "infra/a"}`, `\"plan\" is missing`},
		{"POST reject", `{}`, `\"stack\" is missing`},
		{"POST restore", `{}`, `\"stack\" is missing`},
		{"POST restore/file", `{}`, `\"stack\" is missing`},
		{"GET logs", ``, `\"stack\" is missing`},
		{"GET pause", ``, "use POST"},
		{"GET runs?limit=-1", ``, "negative"},
		{"GET runs?stack=infra/a", ``, "unknown query parameter"},
		{"GET runs?limit=many", ``, "limit"},
		{"GET runs?limit=1&limit=2", ``, "2 times"},
		{"GET runs?stacks=%zz", ``, "query"},
	} {
		method, target, _ := strings.Cut(c.request, " ")
		recorder := httptest.NewRecorder()
		server.Config.Handler.ServeHTTP(recorder, httptest.NewRequest(method, api.Prefix+target, strings.NewReader(c.body)))
		if recorder.Code/100 != 4 || !strings.Contains(recorder.Body.String(), c.want) {
			t.Errorf("%s: got %d %s", c.request, recorder.Code, recorder.Body)
		}
	}

	// A file that is too large is refused on its announced length, before any of it is sent.
	conn, err := net.Dial("tcp", server.Listener.Addr().String())
	rig.Check(t, err)
	defer conn.Close()
	_, err = io.WriteString(conn, "POST /api/v1/restore/file HTTP/1.1\r\nHost: test\r\nContent-Length: 2000000000\r\n\r\n")
	rig.Check(t, err)
	if answer, _ := io.ReadAll(conn); !strings.Contains(string(answer), "limit of 1024 MiB") {
		t.Errorf("got %s", answer)
	}
	if calls := slices.Concat(svc.Calls("Pause"), svc.Calls("Runs"), svc.Calls("Restore")); len(calls) > 0 {
		t.Errorf("the daemon was called: %+v", calls)
	}
}

func TestAListIsNeverNull(t *testing.T) {
	status := api.Status{Stacks: []api.Stack{{ID: "a"}}}
	encoded := asJSON(t, map[string]any{"status": &status, "value": stack.Value{}})
	for _, want := range []string{`"sources":[]`, `"warnings":[]`, `"plan":null`, `"value":null`} {
		if !strings.Contains(encoded, want) {
			t.Errorf("no %s in %s", want, encoded)
		}
	}
}
