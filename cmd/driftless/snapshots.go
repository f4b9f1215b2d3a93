package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"driftless/daemon/api"
	"driftless/daemon/phrase"
	"driftless/internal/stack"
)

func newSnapshotsCommand(a *app) *cobra.Command {
	return group(&cobra.Command{Use: "snapshots", Short: "List, take, show, compare and verify snapshots of state"},
		a.client(&cobra.Command{Use: "list [STACK...]", Short: "List snapshots, newest first"}, anyStacks(), a.listSnapshots),
		a.client(&cobra.Command{Use: "take [STACK...]", Short: "Snapshot stacks now"}, anyStacks(), a.takeSnapshots),
		a.client(&cobra.Command{Use: "show STACK [SNAPSHOT]", Short: "Show a snapshot, by default the newest"}, arity{1, 2, 1}, a.showSnapshot),
		a.client(&cobra.Command{Use: "diff STACK [FROM [TO]]", Short: "Compare two snapshots, by default the last two"}, arity{1, 3, 1}, a.diffSnapshots),
		a.client(&cobra.Command{Use: "verify [STACK...]", Short: "Read every copy, and name the damaged ones"}, anyStacks(), a.verifySnapshots),
	)
}

func copies(snapshot api.Snapshot) string {
	switch {
	case snapshot.Local && snapshot.Remote:
		return "local, remote"
	case snapshot.Remote:
		return "remote"
	default:
		return "local"
	}
}

// exactTime is a time in a form that `restore --at` reads. Cut to seconds, it would choose the snapshot before.
func exactTime(at time.Time) string { return at.Local().Format("2006-01-02T15:04:05.000Z07:00") }

func snapshotStacks(snapshots []api.Snapshot) []stack.ID {
	return idsOf(snapshots, func(s api.Snapshot) stack.ID { return s.Stack })
}

func (a *app) listSnapshots(ctx context.Context, svc api.Service, args []string) error {
	snapshots, err := svc.Snapshots(ctx, args)
	if err == nil && !a.json {
		err = checkNames(ctx, svc, args, snapshotStacks(snapshots))
	}
	switch {
	case err != nil:
		return err
	case a.json:
		return a.printJSON(map[string][]api.Snapshot{"snapshots": snapshots})
	case len(snapshots) == 0:
		a.err.printf("No snapshots yet.\n")
		return nil
	}
	rows := [][]cell{heading("SNAPSHOT", "STACK", "TIME", "CAUSE", "SERIAL", "RESOURCES", "COPIES")}
	for _, s := range snapshots {
		rows = append(rows, []cell{
			text(s.ID), text(s.Stack), text(exactTime(s.Time)), text(s.Cause),
			text(fmt.Sprint(s.Serial)), text(fmt.Sprint(s.Resources)), text(copies(s)),
		})
	}
	a.out.table(rows)
	return nil
}

func (a *app) takeSnapshots(ctx context.Context, svc api.Service, args []string) error {
	outcomes, err := svc.TakeSnapshots(ctx, args)
	if err != nil {
		return err
	}
	if a.json {
		err = a.printJSON(map[string][]api.SnapshotOutcome{"outcomes": outcomes})
	} else {
		rows := [][]cell{heading("STACK", "SNAPSHOT", "RESULT")}
		for _, outcome := range outcomes {
			rows = append(rows, outcomeRow(outcome))
		}
		a.out.table(rows)
	}
	return failIf(err, slices.ContainsFunc(outcomes, func(o api.SnapshotOutcome) bool { return o.Error != "" }))
}

func outcomeRow(o api.SnapshotOutcome) []cell {
	switch {
	case o.Error != "":
		return []cell{text(o.Stack), {}, text("failed: " + o.Error).in(red)}
	case o.Snapshot == nil:
		return []cell{text(o.Stack), {}, text("no state").in(dim)}
	case o.Stored:
		return []cell{text(o.Stack), text(o.Snapshot.ID), text("stored").in(green)}
	default:
		return []cell{text(o.Stack), text(o.Snapshot.ID), text("unchanged")}
	}
}

func (a *app) showSnapshot(ctx context.Context, svc api.Service, args []string) error {
	s, err := svc.ShowSnapshot(ctx, stack.ID(args[0]), stack.SnapshotID(argument(args, 1)))
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(s)
	}
	a.out.facts([][2]string{
		{"Snapshot", string(s.ID)}, {"Stack", string(s.Stack)}, {"Time", exactTime(s.Time)}, {"Cause", string(s.Cause)},
		{"Commit", s.Commit}, {"Engine", string(s.Engine)}, {"State", string(s.Location)}, {"Lineage", s.Lineage},
		{"Serial", fmt.Sprint(s.Serial)}, {"Size", phrase.Count(int(s.Size), "byte")}, {"SHA-256", s.Checksum},
		{"Copies", copies(s.Snapshot)}, {"Protected", joined(s.Protected)}, {"Resources", fmt.Sprint(s.Resources)},
	})
	for _, address := range s.Addresses {
		a.out.printf("  %s\n", clean(address))
	}
	return nil
}

func (a *app) diffSnapshots(ctx context.Context, svc api.Service, args []string) error {
	changes, err := svc.DiffSnapshots(ctx, stack.ID(args[0]), stack.SnapshotID(argument(args, 1)), stack.SnapshotID(argument(args, 2)))
	switch {
	case err != nil:
		return err
	case a.json:
		return a.printJSON(map[string][]stack.Change{"changes": changes})
	case len(changes) == 0:
		a.out.printf("No differences.\n")
	default:
		a.out.changes(changes, phrase.Happened)
	}
	return nil
}

func (a *app) verifySnapshots(ctx context.Context, svc api.Service, args []string) error {
	// A scheduled check of a misspelt name would pass for ever. A listing that fails is for the check to report.
	if len(args) > 0 {
		if snapshots, err := svc.Snapshots(ctx, args); err == nil {
			if err := checkNames(ctx, svc, args, snapshotStacks(snapshots)); err != nil {
				return err
			}
		}
	}
	verification, err := svc.VerifySnapshots(ctx, args)
	if err != nil {
		return err
	}
	if a.json {
		err = a.printJSON(verification)
	} else {
		a.out.verification(verification)
	}
	return failIf(err, len(verification.Damaged) > 0 || verification.Error != "")
}

func (s *screen) verification(v api.Verification) {
	for _, damage := range v.Damaged {
		s.trouble(fmt.Sprintf("Snapshot %s of %s is damaged", damage.Snapshot, damage.Stack), damage.Copy+"\n"+damage.Error)
	}
	if v.Error != "" {
		s.trouble("Some copies could not be listed, and were not checked", v.Error)
	}
	s.printf("%d checked, %d damaged.\n", v.Checked, len(v.Damaged))
	if v.Unchecked > 0 {
		s.printf("%d not checked: reading them needs the identity in the backups block.\n", v.Unchecked)
	}
	if len(v.Damaged) > 0 {
		s.printf("Delete each damaged copy. If it was the bucket's, the next pass sends the local one again.\n")
	}
}
