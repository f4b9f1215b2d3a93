package backups

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// objects serves as much of a cloud's API as the store uses, to requests that are signed.
func objects(t *testing.T, signed func(*http.Request) bool, api func(*http.ServeMux, map[string][]byte)) string {
	var mu sync.Mutex
	mux := http.NewServeMux()
	api(mux, map[string][]byte{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if !signed(r) {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return strings.TrimPrefix(server.URL, "http://")
}

func serveObject(stored map[string][]byte) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Last-Modified", time.Now().UTC().Format(http.TimeFormat))
		w.Header().Set("Content-Length", fmt.Sprint(len(stored[r.PathValue("key")])))
		_, _ = w.Write(stored[r.PathValue("key")])
	}
}

func roundTrip(t *testing.T, cfg Config) {
	cfg.Keep = Keep{Last: 1}
	s := open(t, t.TempDir(), cfg)
	save(t, s, db, 1)
	prune(t, s)
	snap := save(t, s, db, 2)
	prune(t, s)
	fresh := open(t, t.TempDir(), cfg)
	wantCopies(t, fresh, db, "2R")
	wantState(t, fresh, snap, stateText("one", 2, 1))
}

func azureAPI(mux *http.ServeMux, stored map[string][]byte) {
	mux.HandleFunc("GET /acme/box", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<EnumerationResults><Blobs>")
		for _, key := range slices.Sorted(maps.Keys(stored)) {
			fmt.Fprintf(w, "<Blob><Name>%s</Name><Properties><Last-Modified>%s</Last-Modified><Content-Length>1</Content-Length></Properties></Blob>", key, time.Now().UTC().Format(http.TimeFormat))
		}
		fmt.Fprint(w, "</Blobs></EnumerationResults>")
	})
	mux.HandleFunc("GET /acme/box/{key...}", serveObject(stored))
	mux.HandleFunc("PUT /acme/box/{key...}", func(w http.ResponseWriter, r *http.Request) {
		stored[r.PathValue("key")], _ = io.ReadAll(r.Body)
		w.WriteHeader(http.StatusCreated)
	})
	mux.HandleFunc("DELETE /acme/box/{key...}", func(w http.ResponseWriter, r *http.Request) {
		delete(stored, r.PathValue("key"))
		w.WriteHeader(http.StatusAccepted)
	})
}

func TestAzure(t *testing.T) {
	signed := func(r *http.Request) bool {
		return strings.HasPrefix(r.Header.Get("Authorization"), "SharedKey acme:") || r.URL.Query().Get("sig") == canary
	}
	for _, env := range []map[string]string{
		{"ARM_ACCESS_KEY": "a2V5"},
		{"AZURE_STORAGE_SAS_TOKEN": "?sv=1&sig=" + canary},
		{"AZURE_STORAGE_CONNECTION_STRING": "AccountName=acme;AccountKey=a2V5;BlobEndpoint=http://HOST/acme"},
	} {
		host := objects(t, signed, azureAPI)
		cfg := encrypted(t, "azblob://box/driftless?storage_account=acme&protocol=http&localemu=true&domain="+host)
		cfg.Env = env
		for name := range env {
			env[name] = strings.Replace(env[name], "HOST", host, 1)
		}
		roundTrip(t, cfg)
	}
	if got := safe(fmt.Errorf(`Get "https://acme.example.com/box?sig=%s": refused`, canary)); got.Error() != `Get "https://acme.example.com/box": refused` {
		t.Errorf("an error reads %v", got)
	}
}

func gcsAPI(mux *http.ServeMux, stored map[string][]byte) {
	type object struct {
		Name string `json:"name"`
	}
	mux.HandleFunc("GET /storage/v1/b/box/o", func(w http.ResponseWriter, _ *http.Request) {
		var items []object
		for _, key := range slices.Sorted(maps.Keys(stored)) {
			items = append(items, object{key})
		}
		_ = json.NewEncoder(w).Encode(map[string][]object{"items": items})
	})
	mux.HandleFunc("GET /box/{key...}", serveObject(stored))
	mux.HandleFunc("POST /upload/storage/v1/b/box/o", func(w http.ResponseWriter, r *http.Request) {
		_, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
		parts, key := multipart.NewReader(r.Body, parameters["boundary"]), r.URL.Query().Get("name")
		for part, err := parts.NextPart(); err == nil; part, err = parts.NextPart() { // The content is the last.
			stored[key], _ = io.ReadAll(part)
		}
		_ = json.NewEncoder(w).Encode(object{key})
	})
	mux.HandleFunc("DELETE /storage/v1/b/box/o/{key}", func(w http.ResponseWriter, r *http.Request) {
		delete(stored, r.PathValue("key"))
		w.WriteHeader(http.StatusNoContent)
	})
}

func TestGCS(t *testing.T) {
	// To an emulator, the client sends no credentials.
	t.Setenv("STORAGE_EMULATOR_HOST", objects(t, func(*http.Request) bool { return true }, gcsAPI))
	cfg := encrypted(t, "gs://box/driftless")
	cfg.Env = map[string]string{"GOOGLE_OAUTH_ACCESS_TOKEN": "token"}
	roundTrip(t, cfg)

	cfg.Env = map[string]string{"GOOGLE_CREDENTIALS": canary}
	_, _, err := open(t, t.TempDir(), cfg).Known(t.Context(), db)
	if wantError(t, err, "neither JSON nor the path"); strings.Contains(fmt.Sprint(err), canary) {
		t.Errorf("%v quotes the key", err)
	}
}
