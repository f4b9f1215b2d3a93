package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"driftless/cmd/driftless/sample"
	"driftless/daemon/api"
	"driftless/daemon/phrase"
	"driftless/internal/stack"
)

// tour is the demo's story. It only commits and edits files: the daemon notices by itself.
type tour struct {
	*app
	svc   api.Service
	world *sample.World
}

func (t *tour) run(ctx context.Context) error {
	steps := []struct {
		title string
		play  func(context.Context) error
	}{
		{"A repository with three stacks is applied, the network first", t.start},
		{"A push is applied", t.push},
		{"Drift is corrected", t.drift},
		{"A destructive change is held", t.refusal},
	}
	for i, step := range steps {
		t.out.printf("\n%s\n", t.out.paint(bold, fmt.Sprintf("%d. %s", i+1, step.title)))
		if err := step.play(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (t *tour) start(ctx context.Context) error {
	for _, id := range []stack.ID{sample.Network, sample.Database, sample.Web} {
		if _, err := t.await(ctx, id, func(st api.Stack) bool { return st.Status == stack.InSync }); err != nil {
			return err
		}
	}
	status, err := t.svc.Status(ctx, nil)
	if err == nil {
		t.out.overview(status)
	}
	return err
}

func (t *tour) push(ctx context.Context) error {
	commit, err := t.world.ScaleWeb()
	if err != nil {
		return err
	}
	t.out.printf("Committed %s, which scales web to 3 replicas.\n", phrase.Commit(commit))
	if _, err := t.await(ctx, sample.Web, func(st api.Stack) bool { return st.AppliedCommit == commit }); err != nil {
		return err
	}
	t.out.printf("%s The server now has: %s\n", t.out.paint(green, "Applied."), clean(t.world.Live()))
	return nil
}

func (t *tour) drift(ctx context.Context) error {
	wanted := t.world.Live()
	if err := t.world.Tamper(); err != nil {
		return err
	}
	t.out.printf("Somebody edits the server by hand: %s\n", clean(t.world.Live()))
	if _, err := t.await(ctx, sample.Web, func(api.Stack) bool { return t.world.Live() == wanted }); err != nil {
		return err
	}
	t.out.printf("%s The server again has: %s\n", t.out.paint(green, "Corrected."), clean(t.world.Live()))
	return nil
}

func (t *tour) refusal(ctx context.Context) error {
	commit, err := t.world.DropArchive()
	if err != nil {
		return err
	}
	t.out.printf("Committed %s, which drops a database.\n\n", phrase.Commit(commit))
	st, err := t.await(ctx, sample.Database, func(st api.Stack) bool { return st.Status == stack.NeedsApproval })
	if err != nil {
		return err
	}
	plan, err := t.svc.Plan(ctx, sample.Database)
	if err != nil {
		return err
	}
	t.out.plan(plan)
	t.out.printf("\n")
	t.out.standing(st)
	return nil
}

// await returns a stack once it is at rest and as wanted, or says what went wrong instead.
func (t *tour) await(ctx context.Context, id stack.ID, wanted func(api.Stack) bool) (api.Stack, error) {
	giveUp := time.After(3 * time.Minute)
	for tick := time.Tick(50 * time.Millisecond); ; {
		status, err := t.svc.Status(ctx, nil)
		if err == nil {
			err = firstFault(status)
		}
		if err != nil {
			return api.Stack{}, err
		}
		if i := slices.IndexFunc(status.Stacks, func(st api.Stack) bool { return st.ID == id && st.Activity == stack.Idle && wanted(st) }); i >= 0 {
			return status.Stacks[i], nil
		}
		select {
		case <-tick:
		case <-ctx.Done():
			return api.Stack{}, errors.New("the demo was stopped")
		case <-giveUp:
			t.err.overview(status)
			return api.Stack{}, fmt.Errorf("%s did not get there in three minutes", id)
		}
	}
}

func firstFault(status api.Status) error {
	for _, source := range status.Sources {
		if source.Error != "" {
			return errors.New(source.Error)
		}
	}
	for _, st := range status.Stacks {
		if st.Status == stack.Failed || st.Status == stack.Blocked {
			return fmt.Errorf("%s: %s", st.ID, st.Message)
		}
	}
	return nil
}
