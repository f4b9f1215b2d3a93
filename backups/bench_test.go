package backups

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

// largeState is of about the size in bytes, and compresses poorly.
func largeState(size int) string {
	random, noise := rand.NewChaCha8([32]byte{}), make([]byte, 1000)
	var instances []string
	for i := range size / (2 * len(noise)) {
		_, _ = random.Read(noise)
		instances = append(instances, fmt.Sprintf(`{"index_key":%d,"attributes":{"a":"%x"}}`, i, noise))
	}
	return `{"version":4,"lineage":"one","resources":[{"mode":"managed","type":"t","name":"n","instances":[` + strings.Join(instances, ",") + `]}]}`
}

func BenchmarkPassOver1000UnchangedStacks(b *testing.B) {
	cfg, dir, path := encrypted(b, "file://"+b.TempDir()), b.TempDir(), stateFile(b, largeState(50_000))
	pass := func(s *Store) {
		for i := range 1000 {
			_, _, err := s.Save(stack.Snapshot{Stack: stack.ID(fmt.Sprint("infra/", i)), Cause: stack.CauseSchedule}, path)
			rig.Check(b, err)
		}
		prune(b, s)
	}
	s := open(b, dir, cfg)
	pass(s)
	b.Run("running", func(b *testing.B) {
		for b.Loop() {
			pass(s)
		}
	})
	b.Run("restarted", func(b *testing.B) {
		for b.Loop() {
			pass(open(b, dir, cfg))
		}
	})
}

func BenchmarkSaveUploadAndExtract50MB(b *testing.B) {
	path := stateFile(b, largeState(50<<20))
	runtime.GC()
	done, peak := make(chan struct{}), make(chan uint64)
	go func() {
		var stats runtime.MemStats
		for highest := uint64(0); ; highest = max(highest, stats.HeapInuse) {
			select {
			case <-done:
				peak <- highest
				return
			case <-time.After(10 * time.Millisecond):
				runtime.ReadMemStats(&stats)
			}
		}
	}()
	for b.Loop() {
		cfg := encrypted(b, "file://"+b.TempDir())
		s := open(b, b.TempDir(), cfg)
		snap, _, err := s.Save(stack.Snapshot{Stack: db}, path)
		rig.Check(b, err)
		rig.Check(b, s.Replicate(b.Context()))
		_, err = open(b, b.TempDir(), cfg).Extract(b.Context(), db, snap.ID, filepath.Join(b.TempDir(), "out"))
		rig.Check(b, err)
	}
	close(done)
	b.ReportMetric(float64(<-peak>>20), "peak-heap-MB")
}
