package kube

import (
	"reflect"

	"driftless/planner/backend"
	"driftless/planner/runner"
	"driftless/planner/versions"
)

// A pod makes three calls to the daemon, each a POST of a parcel to Prefix + JOB + "/" + CALL.
const (
	// Prefix starts the path of each call.
	Prefix = "/jobs/"

	// callOrder sends a claim, and is answered with an order.
	callOrder = "order"
	// callProgress sends progress, and is answered with an instruction.
	callProgress = "progress"
	// callResult sends a report.
	callResult = "result"
)

// The variables that a pod gets from its Job's Secret.
const (
	urlVariable = "DRIFTLESS_JOB_URL"
	keyVariable = "DRIFTLESS_JOB_KEY"
	caVariable  = "DRIFTLESS_JOB_CA"
)

// Files of a run, beside those that every runner exchanges.
const (
	inputsFile runner.File = "inputs.tar"
	// carriedFile is what one Job of a stack leaves to the next. The daemon never opens it.
	carriedFile runner.File = "carried.tar.zst"
	// RecordFile lets the next daemon adopt an apply. It may go once the result is recorded.
	RecordFile runner.File = "job.json"
)

// claim names a pod. Kubernetes may start a Job's pod twice, and only the first claim is granted.
type claim struct {
	Pod string `json:"pod"`
}

// order is a request, and what a pod needs to carry it out away from the daemon's files.
type order struct {
	Request   runner.Request  `json:"request"`
	Engines   versions.Config `json:"engines"`
	CLIConfig string          `json:"cli_config,omitempty"`
}

// progress is a sign of life, with what is new in the log and, if it has grown, the apply's journal.
type progress struct {
	claim
	// Offset is where Log starts in the pod's log.
	Offset  int64  `json:"offset"`
	Log     []byte `json:"log,omitempty"`
	Journal []byte `json:"journal,omitempty"`
}

// instruction is the answer to progress and to a report.
type instruction struct {
	// Interrupt is why the run must stop, or empty.
	Interrupt string `json:"interrupt,omitempty"`
}

// report is a pod's last word.
type report struct {
	progress
	Result runner.Result `json:"result"`
}

// whole reports whether a result has all that the daemon reads of one. A stack's own code can reach
// its pod's key, so nothing is taken on trust.
func whole(result runner.Result, op runner.Op) bool {
	if result.Setup == nil {
		return result.Failure != nil && result.State == nil && result.Plan == nil && result.Apply == nil
	}
	return result.Failure != nil || op == runner.OpUnlock ||
		result.State != nil && (op != runner.OpPlan || result.Plan != nil) && (op != runner.OpApply || result.Apply != nil)
}

// files maps the name of each file in a parcel to its path on this side.
type files map[runner.File]string

// orderFiles are those that go with an order.
func orderFiles(req runner.Request) files {
	sent := files{inputsFile: req.Archive, carriedFile: req.Path(carriedFile)}
	switch {
	case req.Op == runner.OpApply:
		sent[runner.PlanFile] = req.Path(runner.PlanFile)
		if len(req.Spec.Hooks) > 0 {
			sent[runner.PlanJSON] = req.Path(runner.PlanJSON)
		}
	case req.Op == runner.OpPush:
		sent[runner.PushFile] = req.Path(runner.PushFile)
	case readsUnsaved(req):
		sent[runner.UnsavedFile] = req.Path(runner.UnsavedFile)
	}
	return sent
}

// readsUnsaved reports whether the engine is asked to decrypt a state that it could not save. That
// is the one local backend which a pod can serve.
func readsUnsaved(req runner.Request) bool {
	return req.Op == runner.OpPull && reflect.DeepEqual(req.Spec.Backend, backend.File(req.Path(runner.UnsavedFile)))
}

// reportFiles are those that may come with a report.
func reportFiles(h runner.Handle, op runner.Op) files {
	names := []runner.File{runner.StateFile}
	switch op {
	case runner.OpPlan:
		names = append(names, runner.PlanFile, runner.PlanJSON, runner.UnsavedFile, carriedFile)
	case runner.OpApply:
		names = append(names, runner.UnsavedFile, carriedFile)
	}
	sent := files{}
	for _, name := range names {
		sent[name] = h.Path(name)
	}
	return sent
}
