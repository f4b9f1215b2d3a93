package rig

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"
)

type podObject struct {
	Metadata struct {
		Name, Namespace, DeletionTimestamp string
		Labels, Annotations                map[string]string
	}
	Spec struct {
		ServiceAccountName string
		Containers         []struct {
			Name    string
			Args    []string
			EnvFrom []struct{ SecretRef struct{ Name string } }
		}
	}
}

// Pod is one pod of a Node.
type Pod struct {
	podObject
	// Dir is the pod's working directory.
	Dir string

	node                 *Node
	released, deleted    context.Context
	release, markDeleted context.CancelFunc
}

func newPod(n *Node, object podObject) *Pod {
	p := &Pod{podObject: object, node: n, Dir: filepath.Join(n.dir, object.Metadata.Name)}
	p.released, p.release = context.WithCancel(context.Background())
	p.deleted, p.markDeleted = context.WithCancel(n.ctx)
	return p
}

// Release starts a pod that is held.
func (p *Pod) Release() { p.release() }

// Kill ends every process of the pod at once, as the kernel does when it runs out of memory.
func (p *Pod) Kill() {
	// The runner goes first, or it would tell of the engine's death.
	for left := workersIn(p.Dir); len(left) > 0; left = workersIn(p.Dir) {
		if at := slices.IndexFunc(left, func(w Worker) bool { return w.Args[0] == p.node.binary }); at >= 0 {
			left = left[at : at+1]
		}
		for _, worker := range left {
			_ = syscall.Kill(worker.PID, syscall.SIGKILL) // It fails only if the process has just ended.
		}
	}
}

// Env returns the variables that the pod gets from Secrets.
func (p *Pod) Env() map[string]string {
	env := map[string]string{}
	for _, from := range p.Spec.Containers[0].EnvFrom {
		var secret struct{ Data map[string][]byte }
		_ = json.Unmarshal([]byte(p.call(http.MethodGet, "secrets/"+from.SecretRef.Name, "")), &secret) // It may be gone with its Job.
		for name, value := range secret.Data {
			env[name] = string(value)
		}
	}
	return env
}

// live takes the pod through its life, and reports each step as a kubelet does.
func (p *Pod) live() {
	select {
	case <-p.released.Done():
	case <-p.deleted.Done():
		return
	}
	path := "pods/" + p.Metadata.Name
	p.call(http.MethodPost, path+"/binding", fmt.Sprintf(`{"metadata": {"name": %q}, "target": {"name": "rig"}}`, p.Metadata.Name))
	p.call(http.MethodPatch, path+"/status", `{"status": {"phase": "Running"}}`)
	code, output := p.run()
	p.Kill()
	phase, reason := "Succeeded", "Completed"
	if code != 0 {
		phase, reason = "Failed", "Error"
	}
	message, _ := json.Marshal(output) // A string always marshals.
	p.call(http.MethodPatch, path+"/status", fmt.Sprintf(
		`{"status": {"phase": %q, "containerStatuses": [{"name": %q, "state": {"terminated": {"exitCode": %d, "reason": %q, "message": %s}}}]}}`,
		phase, p.Spec.Containers[0].Name, code, reason, message))
	<-p.deleted.Done()
	p.call(http.MethodDelete, path+"?gracePeriodSeconds=0", "")
}

func (p *Pod) run() (code int, output string) {
	runtime.LockOSThread() // As in Process.run.
	defer runtime.UnlockOSThread()
	if err := os.Mkdir(p.Dir, 0o700); err != nil {
		return 1, err.Error()
	}
	cmd := exec.CommandContext(p.deleted, p.node.binary, p.Spec.Containers[0].Args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = p.Dir, slices.Clone(p.node.env), &syscall.SysProcAttr{}
	dieWithParent(cmd.SysProcAttr)
	for name, value := range p.Env() {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, time.Minute
	defer context.AfterFunc(p.node.ctx, p.Kill)()
	printed, err := cmd.CombinedOutput()
	switch {
	case cmd.ProcessState == nil:
		return 1, err.Error()
	case !cmd.ProcessState.Exited():
		return 128 + int(cmd.ProcessState.Sys().(syscall.WaitStatus).Signal()), string(printed)
	}
	return cmd.ProcessState.ExitCode(), string(printed)
}

// call asks the API about an object in the pod's namespace. One that is gone is no fault.
func (p *Pod) call(method, path, body string) string {
	c := p.node.cluster
	contentType := "application/json"
	if method == http.MethodPatch {
		contentType = "application/merge-patch+json"
	}
	response, err := send(c.client, method, c.URL+"/api/v1/namespaces/"+p.Metadata.Namespace+"/"+path, c.header(contentType), body)
	if gone := response.Code == http.StatusNotFound || response.Code == http.StatusConflict; err != nil || response.Code >= http.StatusBadRequest && !gone {
		c.t.Errorf("%s %s: %v %s", method, path, err, response.Body)
	}
	return response.Body
}
