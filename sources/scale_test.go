package sources

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"driftless/internal/rig"
)

// importCommit adds files to main, without the cost of a work tree.
func importCommit(b *testing.B, repo *rig.Repo, first bool, added files) {
	stream := bytes.NewBufferString("commit refs/heads/main\ncommitter Test <test@example.com> 0 +0000\ndata 0\n")
	if !first {
		stream.WriteString("from refs/heads/main^0\n")
	}
	for _, name := range slices.Sorted(maps.Keys(added)) {
		fmt.Fprintf(stream, "M 644 inline %s\ndata %d\n%s\n", name, len(added[name]), added[name])
	}
	command := exec.Command("git", "fast-import", "--quiet")
	command.Dir, command.Stdin = repo.Dir, stream
	rig.Must(b, command)
}

func resources(name string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "resource \"terraform_data\" \"r%d\" {\n  input = { name = \"%s-${var.env}\", size = %d }\n}\n", i, name, i)
	}
	return text.String()
}

// monorepo has twenty other files for each stack, and a shared module for every twenty stacks.
func monorepo(b *testing.B, size int) *rig.Repo {
	all := files{}
	for i := range size {
		dir := fmt.Sprintf("stacks/team%d/s%d/", i/50, i)
		all[dir+"driftless.hcl"] = fmt.Sprintf("variables = { env = \"e%d\" }\n", i)
		all[dir+"main.tf"] = call(fmt.Sprintf("../../../modules/m%d", i%(size/20))) + resources(dir, 5)
		all[dir+"variables.tf"] = "variable \"env\" {}\n"
		all[fmt.Sprintf("modules/m%d/main.tf", i/20)] = resources(fmt.Sprint(i/20), 20)
		for j := range 20 {
			all[fmt.Sprintf("services/g%d/s%d/f%d.go", i/50, i, j)] = fmt.Sprintf("package s%d // %d\n", i, j)
		}
	}
	repo := rig.NewRepo(b)
	importCommit(b, repo, true, all)
	return repo
}

func heapMB() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / 1e6
}

func BenchmarkMonorepo(b *testing.B) {
	for _, size := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			repo, cache := monorepo(b, size), b.TempDir()
			cfg := Config{URL: repo.Dir}
			idle := heapMB()
			source := openIn(b, cfg, cache)
			started := time.Now()
			last := fetch(b, source)
			cloned := time.Since(started)
			syscall.Sync() // Or the first push would wait for the whole checkout to reach the disk.
			pushes := 0
			push := func(name string, want int) func(*testing.B) {
				return func(b *testing.B) {
					for b.Loop() {
						b.StopTimer()
						pushes++
						importCommit(b, repo, false, files{name: fmt.Sprint("# ", pushes)})
						b.StartTimer()
						next := fetch(b, source)
						b.StopTimer()
						equal(b, "changed stacks", len(changed(last, next)), want)
						last = next
						b.StartTimer()
					}
				}
			}
			b.Run("poll", func(b *testing.B) {
				for b.Loop() {
					equal(b, "same revision", fetch(b, source) == last, true)
				}
				b.ReportMetric(heapMB()-idle, "heap-MB")
				b.ReportMetric(cloned.Seconds(), "first-fetch-s")
			})
			b.Run("push to a stack", push("stacks/team3/s150/more.tf", 1))
			b.Run("push to a module", push("modules/m3/more.tf", 20))
			b.Run("first preview", func(b *testing.B) {
				for b.Loop() {
					b.StopTimer()
					rig.Check(b, os.RemoveAll(filepath.Join(cache, "git", source.origin.(*repository).cacheName+"-preview")))
					source = openIn(b, cfg, cache)
					fetch(b, source)
					b.StartTimer()
					merged, err := source.Preview(b.Context(), "main")
					rig.Check(b, err)
					equal(b, "stacks", len(merged.Stacks), size)
				}
			})
			b.Run("restart", func(b *testing.B) {
				for b.Loop() {
					cached, err := openIn(b, cfg, cache).Cached()
					rig.Check(b, err)
					equal(b, "stacks", len(cached.Stacks), size)
				}
			})
		})
	}
}
