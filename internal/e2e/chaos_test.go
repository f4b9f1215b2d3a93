package e2e

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

// TestRandomKills kills the daemon, the runner or the engine at random moments of a stream of
// commits. DRIFTLESS_KILLS sets how often in all, and DRIFTLESS_SEED the stream.
func TestRandomKills(t *testing.T) {
	t.Parallel()
	kills, err := strconv.Atoi(cmp.Or(os.Getenv("DRIFTLESS_KILLS"), "8"))
	rig.Check(t, err)
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("DRIFTLESS_SEED"), "1"), 10, 64)
	rig.Check(t, err)
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		c := chaos{world: newWorld(t), random: rand.New(rand.NewPCG(seed, uint64(len(engine)))), allowed: map[string]int{}, killed: map[string]int{}}
		backend := newHTTPState(t)
		c.repo, c.d = converged(t, engine, files{
			"near/driftless.hcl": "", "near/main.tf": c.declare("near", protect),
			"far/driftless.hcl": backend.block(), "far/main.tf": c.declare("far", protect),
		})
		c.things = map[string][]string{}
		for round := 0; c.killed["daemon"]+c.killed["runner"]+c.killed["engine"] < (kills+1)/2; round++ {
			dir := []string{"near", "far"}[c.random.IntN(2)]
			c.commit(dir, round)
			c.strike(stack.ID("infra/" + dir))
			c.converge(dir)
			if lock := backend.with(nil).lock; lock != "" {
				t.Fatalf("round %d left a lock: %s", round, lock)
			}
		}
		rig.Eventually(t, "every process to end", func() bool { return len(c.d.Workers()) == 0 })
		t.Logf("killed: %v", c.killed)
	})
}

type chaos struct {
	world
	random *rand.Rand
	repo   *rig.Repo
	d      *rig.Daemon
	// things holds what each stack declares beside its first, and allowed how often each event may happen.
	things          map[string][]string
	allowed, killed map[string]int
}

func (c chaos) declare(name string, body ...string) string {
	c.allowed["create "+name]++
	return c.thing(name, body...)
}

// commit adds two things, one after the other, or takes one away.
func (c chaos) commit(dir string, round int) {
	if have := c.things[dir]; len(have) > 4 {
		c.repo.Remove(dir+"/"+have[0]+".tf", dir+"/"+have[1]+".tf")
		c.things[dir] = have[2:]
		c.repo.Commit("fewer")
		return
	}
	first, second := fmt.Sprintf("a%d_", round), fmt.Sprintf("b%d_", round)
	c.things[dir] = append(c.things[dir], first, second)
	c.repo.Push(files{
		dir + "/" + first + ".tf":  c.declare(first, `provisioner "local-exec" { command = "sleep 0.05" }`),
		dir + "/" + second + ".tf": c.declare(second, "depends_on = [terraform_data."+first+"]"),
	})
}

// strike starts a run, and kills one process at a random moment of its plan or its apply.
func (c chaos) strike(id stack.ID) {
	sync := rig.Background(c.t, c.d.Command("sync", string(id)))
	victim, moment := []string{"daemon", "runner", "engine"}[c.random.IntN(3)], isRunner
	if c.random.IntN(4) == 0 {
		moment = isEngine
	}
	delay := time.Duration(c.random.IntN(300)) * time.Millisecond
	rig.Eventually(c.t, "the run to start", func() bool { return sync.Exited() || slices.ContainsFunc(c.d.Workers(), moment) })
	time.Sleep(delay) // The random moment itself.
	switch {
	case sync.Exited():
		return
	case victim == "daemon":
		c.d.Kill()
		sync.Wait()
		c.d.Start()
	case victim == "runner" && !killWorker(c.d, isRunner), victim == "engine" && !killWorker(c.d, isEngine):
		sync.Wait()
		return
	}
	c.killed[victim]++
	sync.Wait()
}

// converge approves whatever waits, allowing just what that plan shows, and then checks the world.
func (c chaos) converge(dir string) {
	id := stack.ID("infra/" + dir)
	for tries := 0; ; tries++ {
		c.d.Sync(id)
		c.check()
		s := c.d.Stack(id)
		if s.Status == stack.InSync && s.Resources == 1+len(c.things[dir]) {
			return
		}
		if tries == 3 || s.Reason != stack.ReasonInterrupted && s.Reason != stack.ReasonDestructive {
			c.t.Fatalf("%s does not come to its %d things: %+v", id, 1+len(c.things[dir]), s)
		}
		for _, change := range rig.Decode[stack.Plan](c.t, c.d.Must("plan", string(id), "--json")).Changes {
			name := strings.TrimPrefix(string(change.Address), "terraform_data.")
			if change.Action.Destroys() {
				c.allowed["destroy "+name]++
			}
			if change.Action.Creates() && strings.Contains(s.Message, name) {
				c.allowed["create "+name]++
			}
		}
		c.d.Approve(id)
	}
}

func (c chaos) check() {
	happened := map[string]int{}
	for _, event := range c.events() {
		if happened[event]++; happened[event] > c.allowed[event] {
			c.t.Fatalf("%q happened %d times, and was allowed %d", event, happened[event], c.allowed[event])
		}
	}
}
