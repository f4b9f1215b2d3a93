package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"driftless/daemon/api"
	"driftless/daemon/phrase"
	"driftless/internal/stack"
)

func newUnlockCommand(a *app) *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:   "unlock STACK",
		Short: "Release a state lock, after showing its holder",
		Long:  "Release a state lock, after showing its holder. If the holder still runs, two writers can damage the state.",
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return a.client(cmd, oneStack(), func(ctx context.Context, svc api.Service, args []string) error {
		id := stack.ID(args[0])
		lock, err := svc.Unlock(ctx, id, "")
		if err != nil {
			return err
		}
		outcome := "The state of " + id + " is not locked."
		if lock != nil {
			if err := a.release(ctx, svc, id, *lock, yes); err != nil {
				return err
			}
			outcome = "Released the lock."
		}
		if a.json {
			return a.printJSON(map[string]*stack.Lock{"released": lock})
		}
		a.out.printf("%s\n", clean(outcome))
		return nil
	})
}

// release frees the lock that was shown, and no later one.
func (a *app) release(ctx context.Context, svc api.Service, id stack.ID, lock stack.Lock, yes bool) error {
	taken := ""
	if !lock.Created.IsZero() {
		taken = phrase.Ago(lock.Created, time.Now())
	}
	a.talk().facts([][2]string{{"Lock", lock.ID}, {"Held by", lock.Who}, {"For", lock.Operation}, {"Taken", taken}})
	if !yes {
		if err := a.confirm(ctx, "Release it? Be sure that its holder no longer runs."); err != nil {
			return err
		}
	}
	holder, err := svc.Unlock(ctx, id, lock.ID)
	if err == nil && holder != nil && holder.ID != lock.ID {
		return api.Errorf(api.CodeConflict, "%s has taken the lock since, and it was left alone", holder.Who)
	}
	return err
}
