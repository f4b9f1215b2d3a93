package bench

import (
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

var (
	soakFor    = flag.Duration("soak", 0, "how long the soak lasts; without it, there is none")
	soakStacks = flag.Int("soak-stacks", 200, "how many stacks it has")
)

// soak is a daemon under all that happens to one. Each stack copies a word from git, and one from
// a file outside it, into its output.
type soak struct {
	*rig.Daemon
	b              *testing.B
	random         *rand.Rand
	repo           *rig.Repo
	cloud, bucket  string
	pushed, actual []int
	events         map[string]int
}

// usage is what must stay flat.
type usage struct{ memory, goroutines, files, children, disk float64 }

// BenchmarkSoak restarts the daemon only in its first half, so that the second can show a leak.
func BenchmarkSoak(b *testing.B) {
	if *soakFor == 0 {
		return
	}
	s := &soak{
		b: b, random: rand.New(rand.NewPCG(1, 2)), repo: rig.NewRepo(b), cloud: b.TempDir(), bucket: b.TempDir(),
		pushed: make([]int, *soakStacks), actual: make([]int, *soakStacks), events: map[string]int{},
	}
	for i := range s.pushed {
		s.write(i)
	}
	s.repo.Commit("start")
	s.Daemon = rig.NewDaemon(b, s.config()).Start()
	s.converge()

	always := map[string]func(){
		"push": s.push, "another push": s.push, "drift": s.drift, "force-push": s.forcePush, "reload": func() { s.Reconfigure(s.config()) },
		"remote outage": func() { s.without(s.repo.Dir) }, "bucket outage": func() { s.without(s.bucket) },
	}
	early := map[string]func(){"restart": s.Restart, "kill": func() { s.Kill(); s.Start() }}
	s.churn(always, early)
	half := s.measure()
	s.churn(always)
	end := s.measure()

	fmt.Printf("\n%d stacks for %s: %v\n\n| | Halfway | At the end |\n|---|---|---|\n", *soakStacks, *soakFor, s.events)
	for _, row := range []struct {
		name             string
		half, end, slack float64
	}{
		{"Memory, MB", half.memory, end.memory, 20}, {"Goroutines", half.goroutines, end.goroutines, 10}, {"Open files", half.files, end.files, 10},
		{"Child processes", half.children, end.children, 0}, {"Disk less history, MB", half.disk, end.disk, 2},
	} {
		fmt.Printf("| %s | %.0f | %.0f |\n", row.name, row.half, row.end)
		if row.end > 1.1*row.half+row.slack {
			b.Errorf("%s grew from %.0f to %.0f", row.name, row.half, row.end)
		}
	}
}

func (s *soak) config() string {
	return rig.Infra{
		Repo:   s.repo,
		Source: fmt.Sprintf("poll = \"%dms\"\ndefaults {\nfirst_apply = \"auto\"\ndrift { every = \"2m\" }\n}", 1000+s.random.IntN(1000)),
		Config: fmt.Sprintf("backups {\nschedule = \"* * * * *\"\nurl = \"file://%s\"\nencrypt = false\nkeep {\nlast = 1\ndaily = 1\nmonthly = 1\n}\n}", s.bucket),
	}.HCL(s.b)
}

func (s *soak) write(i int) {
	outside := filepath.Join(s.cloud, fmt.Sprint(i))
	rig.Check(s.b, os.WriteFile(outside, fmt.Append(nil, s.actual[i]), 0o600))
	s.repo.Write(map[string]string{
		stackDir(i) + "/driftless.hcl": "",
		stackDir(i) + "/main.tf": fmt.Sprintf(`resource "terraform_data" "x" { input = "%d ${file(%q)}" }
output "x" { value = terraform_data.x.output }`, s.pushed[i], outside),
	})
}

func (s *soak) edit() {
	i := s.random.IntN(len(s.pushed))
	s.pushed[i]++
	s.write(i)
}

func (s *soak) push() {
	s.edit()
	s.repo.Commit("change")
}

func (s *soak) forcePush() {
	s.edit()
	s.repo.Git("commit", "--all", "--amend", "--message", "rewritten")
}

// drift leaves a stack alone after two changes, for a third running would rightly be taken for flapping.
func (s *soak) drift() {
	if i := s.random.IntN(len(s.actual)); s.actual[i] < 2 {
		s.actual[i]++
		s.write(i)
	}
}

const pace = 4 * time.Second

func (s *soak) without(dir string) {
	rig.Check(s.b, os.Rename(dir, dir+".away"))
	time.Sleep(2 * pace)
	rig.Check(s.b, os.Rename(dir+".away", dir))
}

func (s *soak) churn(kinds ...map[string]func()) {
	var names []string
	all := map[string]func(){}
	for _, kind := range kinds {
		for name, event := range kind {
			names, all[name] = append(names, name), event
		}
	}
	slices.Sort(names)
	for end := time.Now().Add(*soakFor / 2); time.Now().Before(end); time.Sleep(pace) {
		name := names[s.random.IntN(len(names))]
		s.events[name]++
		all[name]()
	}
}

// converge asks for nothing: polls and drift checks alone must bring every stack to its right output.
func (s *soak) converge() {
	for i := range s.pushed {
		id, want := stack.ID("infra/"+stackDir(i)), fmt.Sprint(s.pushed[i], " ", s.actual[i])
		for giveUp := time.Now().Add(10 * time.Minute); ; time.Sleep(time.Second) {
			outputs := rig.Run(s.b, s.Command("outputs", string(id), "--json"))
			if outputs.Code == 0 && rig.Decode[map[string]string](s.b, outputs.Stdout)["x"] == want {
				break
			}
			if time.Now().After(giveUp) {
				s.b.Fatalf("%s has the outputs %s, want %s", id, outputs.Stdout, want)
			}
		}
	}
	rig.Eventually(s.b, "all to be in sync and copied", func() bool {
		status := s.Status()
		return status.Backups.Pending == 0 && !slices.ContainsFunc(status.Stacks, func(one rig.Stack) bool { return one.Status != stack.InSync })
	})
}

// measure takes the least of several samples, which leaves out the runs under way.
func (s *soak) measure() (least usage) {
	s.converge()
	s.Must("snapshots", "verify")
	for sample := range 20 {
		now := usage{
			s.Metric("process_resident_memory_bytes") / 1e6, s.Metric("go_goroutines"), s.Metric("process_open_fds"),
			float64(len(family(s.b, s.PID())) - 1), least.disk,
		}
		if sample == 0 {
			least, least.disk = now, s.diskLessHistory()
		}
		least = usage{min(least.memory, now.memory), min(least.goroutines, now.goroutines), min(least.files, now.files), min(least.children, now.children), least.disk}
		time.Sleep(250 * time.Millisecond)
	}
	return least
}

// diskLessHistory leaves out logs and the database, which grow until each stack has its bounded number of runs.
func (s *soak) diskLessHistory() (megabytes float64) {
	rig.Check(s.b, filepath.WalkDir(s.DataDir, func(path string, entry fs.DirEntry, _ error) error {
		history, _ := filepath.Match("driftless.db*", filepath.Base(path))
		if info, err := entry.Info(); err == nil && !history && filepath.Ext(path) != ".log" {
			megabytes += float64(info.Size()) / 1e6
		}
		return nil
	}))
	return megabytes
}
