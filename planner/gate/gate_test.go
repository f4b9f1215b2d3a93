package gate

import (
	"strings"
	"testing"
	"time"

	"driftless/internal/stack"
)

func change(action stack.Action, address stack.Address, paths ...string) stack.Change {
	names := strings.Split(string(address.Block()), ".")
	c := stack.Change{Action: action, Address: address, Type: names[len(names)-2]}
	for _, path := range paths {
		c.Attributes = append(c.Attributes, stack.AttributeDiff{Path: path})
	}
	return c
}

// ordinary is a push that updates one resource of a settled stack.
func ordinary() Facts {
	state := stack.State{Lineage: "ours", Serial: 7, Resources: 4}
	return Facts{
		Spec:   stack.Spec{ID: "infra/db", Apply: stack.ApplyAuto, OnDelete: stack.DeleteApprove, Drift: stack.Drift{Correct: true}},
		Plan:   &stack.Plan{ID: "p1", Changes: []stack.Change{change(stack.Update, "aws_vpc.main", "tags.team")}},
		Memory: Memory{Location: "here", Seen: state, Applied: true, Protected: []stack.Address{"module.db.aws_db_instance.this"}},
		Now:    time.Date(2030, 1, 5, 12, 0, 0, 0, time.UTC), Location: "here", State: state, InputsChanged: true,
	}
}

type edit func(*Facts)

func plans(changes ...stack.Change) edit { return func(f *Facts) { f.Plan.Changes = changes } }
func drifted(changes ...stack.Change) edit {
	return func(f *Facts) { f.Plan.Drift = changes }
}

func gone(addresses ...stack.Address) edit {
	return func(f *Facts) {
		f.Plan.Changes = nil
		for _, address := range addresses {
			f.Plan.Changes = append(f.Plan.Changes, change(stack.Create, address))
			f.Plan.Drift = append(f.Plan.Drift, change(stack.Delete, address))
		}
	}
}

func TestJudge(t *testing.T) {
	const db = `module.db["eu"].aws_db_instance.this[0]`
	var (
		approve   edit = func(f *Facts) { f.Approved = "p1" }
		check     edit = func(f *Facts) { f.InputsChanged = false }
		allowAll  edit = func(f *Facts) { f.Spec.AllowDestroy = []string{"*"} }
		manual    edit = func(f *Facts) { f.Spec.Apply = stack.ApplyManual }
		noCorrect edit = func(f *Facts) { f.Spec.Drift.Correct = false }
		empty     edit = func(f *Facts) { f.State = stack.State{} }
		first     edit = func(f *Facts) { f.State, f.Memory = stack.State{}, Memory{} }
		moved     edit = func(f *Facts) { f.Location = "there" }
		removed   edit = func(f *Facts) { f.Intent, f.Spec.OnDelete = Remove, stack.DeleteDestroy }
		closed    edit = func(f *Facts) { f.Spec.Windows = []stack.Window{{Schedule: "0 9 * * 1-5", Duration: 8 * time.Hour}} }
		ignore    edit = func(f *Facts) { f.Spec.Drift.Ignore = []string{"aws_vpc.main"} }
		twice     edit = func(f *Facts) { f.Memory = f.Passed(); f.Memory = f.Passed() }
		deleteVPC      = plans(change(stack.Delete, "aws_vpc.main"))
		tainted        = plans(stack.Change{Action: stack.Replace, Address: "aws_vpc.main", Tainted: true})
	)
	for name, c := range map[string]struct {
		edits  []edit
		step   Step
		reason stack.Reason
		names  string
	}{
		"an update":              {nil, Apply, "", ""},
		"no changes":             {[]edit{plans(), manual}, Settle, "", ""},
		"an output alone":        {[]edit{plans(), check, func(f *Facts) { f.Plan.Outputs = []stack.Change{{Action: stack.Update}} }}, Apply, "", ""},
		"forgetting a protected": {[]edit{plans(change(stack.Forget, db))}, Apply, "", ""},
		"a deploy":               {[]edit{plans(change(stack.Replace, "module.a.null_resource.deploy"))}, Apply, "", ""},
		"deleting a deploy":      {[]edit{plans(change(stack.Delete, "null_resource.deploy"))}, Stop, stack.ReasonDestructive, "null_resource.deploy"},
		"a deletion":             {[]edit{deleteVPC}, Stop, stack.ReasonDestructive, "driftless approve infra/db --plan p1"},
		"an allowed deletion":    {[]edit{deleteVPC, allowAll}, Apply, "", ""},
		"an approved deletion":   {[]edit{deleteVPC, approve}, Apply, "", ""},
		"another's approval":     {[]edit{deleteVPC, func(f *Facts) { f.Approved = "p0" }}, Stop, stack.ReasonDestructive, ""},
		"another's taint":        {[]edit{tainted}, Stop, stack.ReasonDestructive, ""},
		"its own taint":          {[]edit{tainted, func(f *Facts) { f.Memory.Tainted = []stack.Address{"aws_vpc.main"} }}, Apply, "", ""},
		"protected":              {[]edit{plans(change(stack.Replace, db)), allowAll, approve}, Stop, stack.ReasonProtected, "unprotect infra/db module.db.aws_db_instance.this"},
		"unprotected": {[]edit{plans(change(stack.Delete, db)), allowAll, func(f *Facts) { f.Memory = f.Memory.Unprotect(f.Memory.Protected) }},
			Stop, stack.ReasonDestructive, "was lifted"},
		"policy":               {[]edit{approve, func(f *Facts) { f.Refusal = "no tags" }}, Stop, stack.ReasonPolicy, "no tags"},
		"never":                {[]edit{approve, func(f *Facts) { f.Spec.Apply = stack.ApplyNever }}, Stop, stack.ReasonReportOnly, "aws_vpc.main"},
		"manual":               {[]edit{manual}, Stop, stack.ReasonManual, ""},
		"rejected":             {[]edit{func(f *Facts) { f.Memory.Rejected = "p1" }}, Stop, stack.ReasonRejected, ""},
		"first apply":          {[]edit{first}, Stop, stack.ReasonNew, "--file"},
		"a new directory":      {[]edit{first, func(f *Facts) { f.Fresh = true }}, Apply, "", ""},
		"one gone":             {[]edit{gone("a.a"), check}, Apply, "", ""},
		"one gone, and a push": {[]edit{gone("a.a")}, Stop, stack.ReasonVanished, "inputs changed"},
		"a protected one gone": {[]edit{gone(db), check}, Stop, stack.ReasonVanished, "protected"},
		"most gone":            {[]edit{gone("a.a", "a.b", "a.c"), check}, Stop, stack.ReasonVanished, "a.c"},
		"just half gone":       {[]edit{gone("a.a", "a.b", "a.c"), check, func(f *Facts) { f.State.Resources = 6 }}, Apply, "", ""},
		"empty state":          {[]edit{empty, approve}, Stop, stack.ReasonStateLost, "is empty"},
		"older state":          {[]edit{plans(), func(f *Facts) { f.State.Serial-- }}, Stop, stack.ReasonStateLost, "older"},
		"foreign state":        {[]edit{moved, func(f *Facts) { f.State.Lineage = "theirs" }}, Stop, stack.ReasonStateLost, "theirs"},
		"a new backend":        {[]edit{moved, empty}, Stop, stack.ReasonBackendChanged, "from here to there"},
		"a migration":          {[]edit{moved, empty, approve}, Migrate, "", ""},
		"migrated by hand":     {[]edit{moved}, Apply, "", ""},
		"shared":               {[]edit{approve, func(f *Facts) { f.SharedWith = "infra/other" }}, Stop, stack.ReasonStateShared, "infra/other"},
		"moved":                {[]edit{first, func(f *Facts) { f.Fresh, f.MovedFrom = true, "infra/old" }}, Stop, stack.ReasonMoved, "infra/old"},
		"a take-over":          {[]edit{first, approve, func(f *Facts) { f.MovedFrom = "infra/old" }}, TakeOver, "", ""},
		"interrupted":          {[]edit{func(f *Facts) { f.Memory.Suspects = map[stack.Address]string{"a.a": "i-123"} }}, Stop, stack.ReasonInterrupted, "a.a (id i-123)"},
		"restored":             {[]edit{func(f *Facts) { f.Memory.Restored = true }}, Stop, stack.ReasonRestored, ""},
		"drift to be kept":     {[]edit{check, noCorrect}, Stop, stack.ReasonDrift, "aws_vpc.main"},
		"a push over drift":    {[]edit{noCorrect, drifted(change(stack.Update, "aws_vpc.main", "tags"))}, Stop, stack.ReasonDrift, ""},
		"a push beside drift":  {[]edit{noCorrect, drifted(change(stack.Update, "aws_vpc.main", "tags_all.x"))}, Apply, "", ""},
		"ignored drift":        {[]edit{check, ignore}, Settle, "", ""},
		"a push to ignored":    {[]edit{ignore}, Apply, "", ""},
		"flapping":             {[]edit{check, twice}, Stop, stack.ReasonFlapping, "drift.ignore"},
		"a push, flapping":     {[]edit{check, twice, func(f *Facts) { f.InputsChanged = true }}, Apply, "", ""},
		"other drift":          {[]edit{check, twice, plans(change(stack.Update, "aws_vpc.main", "cidr"))}, Apply, "", ""},
		"outside a window":     {[]edit{closed}, Stop, stack.ReasonWindow, "2030-01-07T09:00:00Z"},
		"approved outside one": {[]edit{closed, approve}, Apply, "", ""},
		"removed":              {[]edit{deleteVPC, func(f *Facts) { f.Intent = Remove }, allowAll}, Stop, stack.ReasonRemoved, "forget"},
		"on_delete":            {[]edit{deleteVPC, removed}, Apply, "", ""},
		"on_delete, manual":    {[]edit{deleteVPC, removed, manual}, Stop, stack.ReasonRemoved, ""},
		"on_delete, in a herd": {[]edit{deleteVPC, removed, func(f *Facts) { f.Suspicious = true }}, Stop, stack.ReasonRemoved, "more than three"},
		"on_delete, protected": {[]edit{plans(change(stack.Delete, db)), removed}, Stop, stack.ReasonProtected, "forget"},
		"a destroy":            {[]edit{deleteVPC, allowAll, func(f *Facts) { f.Intent = Destroy }}, Stop, stack.ReasonDestructive, ""},
	} {
		f := ordinary()
		for _, edit := range c.edits {
			edit(&f)
		}
		if v := Judge(f); v.Step != c.step || v.Reason != c.reason || !strings.Contains(v.Message, c.names) {
			t.Errorf("%s: got step %d, %q: %s; want step %d, %q, naming %q", name, v.Step, v.Reason, v.Message, c.step, c.reason, c.names)
		}
	}
}
