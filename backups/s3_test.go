package backups

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

// front stands before an S3 server. Like Alibaba OSS, it refuses chunked uploads.
type front struct {
	requests atomic.Int64
	down     atomic.Bool
}

func s3Config(t *testing.T, aws *rig.AWS, bucket string) (Config, *front) {
	target, err := url.Parse(aws.URL)
	rig.Check(t, err)
	f, proxy := &front{}, httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.requests.Add(1)
		chunked := strings.Contains(r.Header.Get("Content-Encoding"), "aws-chunked") || r.Header.Get("X-Amz-Checksum-Crc32") != ""
		if f.down.Load() || chunked || !strings.Contains(r.Header.Get("Authorization"), aws.Env()["AWS_ACCESS_KEY_ID"]) {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	cfg := encrypted(t, "s3://"+bucket+"/driftless/")
	cfg.Env = aws.Env()
	cfg.Env["AWS_ENDPOINT_URL"] = server.URL
	return cfg, f
}

func TestS3(t *testing.T) {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("HOME", t.TempDir())
	aws := rig.Moto(t)
	aws.CreateBucket("backups")
	cfg, front := s3Config(t, aws, "backups")
	cfg.Keep = Keep{Last: 2}
	ids := []stack.ID{db, "infra/prod", "infra/Ça va:eu"}
	s := open(t, t.TempDir(), withoutIdentity(cfg))
	for serial := 1; serial <= 3; serial++ {
		for _, id := range ids {
			mustStore(t, s, stack.Snapshot{Stack: id, Location: canary, Protected: []stack.Address{canary}}, stateText("one", serial, 1))
		}
		prune(t, s)
	}

	t.Run("the bucket is pruned, and holds nothing in plain", func(t *testing.T) {
		keys := aws.Keys("backups")
		for _, key := range keys {
			content, _ := aws.Object("backups", key)
			if !strings.HasPrefix(key, "driftless/infra/") || strings.Contains(key+content, canary) || !strings.HasPrefix(content, "age-encryption.org/v1") {
				t.Errorf("%s holds %q", key, content)
			}
		}
		if len(keys) != 2*len(ids) {
			t.Errorf("it holds %v", keys)
		}
	})
	t.Run("a new machine gets everything back", func(t *testing.T) {
		fresh := open(t, t.TempDir(), cfg)
		for _, id := range ids {
			snap, ok, err := fresh.Known(t.Context(), id)
			if !ok || err != nil || len(snap.Protected) != 1 {
				t.Errorf("%s: %+v, %v", id, snap, err)
			}
			wantState(t, fresh, snap, stateText("one", 3, 1))
		}
		if snap, ok, err := open(t, t.TempDir(), withoutIdentity(cfg)).Known(t.Context(), db); !ok || err != nil || snap.Serial != 3 || snap.Resources != 1 {
			t.Errorf("without the identity: %+v, %v", snap, err)
		}
	})
	t.Run("a thousand new stacks share a listing, or its failure", func(t *testing.T) {
		defer front.down.Store(false)
		for _, down := range []bool{false, true} {
			front.down.Store(down)
			fresh, before := open(t, t.TempDir(), cfg), front.requests.Load()
			var all sync.WaitGroup
			for i := range 1000 {
				all.Go(func() {
					if _, ok, err := fresh.Known(t.Context(), stack.ID(fmt.Sprint("new/", i))); ok || (err != nil) != down {
						t.Errorf("down is %t: got %t, %v", down, ok, err)
					}
				})
			}
			all.Wait()
			if made := front.requests.Load() - before; made > 5 {
				t.Errorf("down is %t: %d requests", down, made)
			}
		}
	})
	t.Run("a bucket that does not exist is not empty", func(t *testing.T) {
		missing := cfg
		missing.URL = "s3://missing?endpoint=" + aws.URL
		_, _, err := open(t, t.TempDir(), missing).Known(t.Context(), db)
		wantError(t, err, "NoSuchBucket")
	})
	t.Run("a state too large for one request", func(t *testing.T) {
		content := largeState(32 << 20)
		snap := mustStore(t, s, stack.Snapshot{Stack: "infra/large"}, content)
		rig.Check(t, s.Replicate(t.Context()))
		if got, err := extract(t, open(t, t.TempDir(), cfg), snap); err != nil || got != content {
			t.Errorf("got %d bytes of %d, %v", len(got), len(content), err)
		}
	})
}
