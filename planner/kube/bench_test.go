package kube

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"sync"
	"testing"
	"time"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

const module = `resource "terraform_data" "n" { input = 1 }`

// BenchmarkJobOverhead compares a drift check as a Job with one in the daemon. The Job's time
// includes the Job controller's and the stand-in node's, and an init.
func BenchmarkJobOverhead(b *testing.B) {
	s := newSite(b, "")
	s.repo.Push(map[string]string{"app/driftless.hcl": "", "app/main.tf": module})
	s.Start().Converge()
	check := func(b *testing.B) {
		for b.Loop() {
			s.Converge()
		}
	}
	b.Run("job", check)
	s.Reconfigure(regexp.MustCompile(`(?s)runner "kubernetes" .*?\n}`).ReplaceAllString(rig.ReadFile(b, s.ConfigPath), ""))
	s.Converge()
	b.Run("local", check)
}

// BenchmarkTrackingJobs reports the daemon's peak memory with 200 Jobs at once. Each pod is a
// goroutine that makes a pod's calls for ten seconds: 200 engines would not fit on one machine.
func BenchmarkTrackingJobs(b *testing.B) {
	const jobs = 200
	s := newSite(b, fmt.Sprint("workers = ", jobs+10))
	files := map[string]string{}
	for i := range jobs {
		files[fmt.Sprintf("app%d/driftless.hcl", i)], files[fmt.Sprintf("app%d/main.tf", i)] = "", module
	}
	s.repo.Push(files)
	s.node.Hold(true)
	s.Start()
	rig.Eventually(b, "every Job to have its pod", func() bool { return len(s.node.Pods()) >= jobs })

	var pods sync.WaitGroup
	for _, pod := range s.node.Pods()[:jobs] {
		u := standIn(b, pod)
		pods.Go(func() {
			if err := chatter(b.Context(), b, u); err != nil {
				b.Error(err)
			}
		})
	}
	pods.Wait()
	peak := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindStringSubmatch(rig.ReadFile(b, fmt.Sprintf("/proc/%d/status", s.PID())))[1]
	kilobytes, err := strconv.ParseFloat(peak, 64)
	rig.Check(b, err)
	b.ReportMetric(kilobytes/1000, "peak-MB")
	b.ReportMetric(0, "ns/op")
}

func chatter(ctx context.Context, b *testing.B, u *uplink) error {
	if _, err := u.fetch(ctx); err != nil {
		return err
	}
	log := ""
	for range 10 {
		log += "a line of the engine's\n"
		rig.WriteFiles(b, u.dir, map[string]string{"log": log})
		if _, err := u.inform(ctx); err != nil {
			return err
		}
		time.Sleep(time.Second)
	}
	return u.report(ctx, failed("", stack.ReasonPlan, "only a stand-in"), nil)
}
