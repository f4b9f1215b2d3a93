package rig

import (
	"context"
	"encoding/json"
	"net/http"
	"os/exec"
	"slices"
	"sync"
)

// Node stands in for the scheduler and a kubelet, beside the real Job controller and garbage
// collector. It runs each pod's arguments with the built program, in a new, empty directory.
type Node struct {
	cluster     *Cluster
	binary, dir string
	env         []string
	ctx         context.Context
	running     sync.WaitGroup

	mu   sync.Mutex
	pods []*Pod
	held bool
}

// Node starts the cluster's one node.
func (c *Cluster) Node() *Node {
	c.t.Helper()
	controllers := exec.Command(Tool(c.t, "kube-controller-manager"), "--kubeconfig="+c.Kubeconfig, "--leader-elect=false", "--secure-port=0",
		"--controllers=job-controller,garbage-collector-controller,ttl-after-finished-controller", "--kube-api-qps=500", "--kube-api-burst=500")
	controllers.Env = toolEnv(c.t)
	server(c.t, controllers)

	ctx, stop := context.WithCancel(context.Background())
	n := &Node{cluster: c, binary: Binary(c.t), dir: c.t.TempDir(), env: Env(c.t), ctx: ctx}
	// From no version at all, a watch needs a newer etcd than the pinned one.
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.URL+"/api/v1/pods?watch=true&resourceVersion=0", nil)
	Check(c.t, err)
	request.Header = c.header("application/json")
	response, err := c.client.Do(request)
	Check(c.t, err)
	n.running.Go(func() {
		defer response.Body.Close()
		for events := json.NewDecoder(response.Body); ; {
			var event struct {
				Type   string
				Object podObject
			}
			if err := events.Decode(&event); err != nil || event.Type == "ERROR" {
				if ctx.Err() == nil {
					c.t.Errorf("the node's watch of pods has ended: %v %s", err, event.Type)
				}
				return
			}
			n.see(event.Object)
		}
	})
	c.t.Cleanup(func() {
		stop()
		n.running.Wait()
		makeRemovable(n.dir)
	})
	return n
}

// Hold keeps new pods from starting until their own Release.
func (n *Node) Hold(held bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.held = held
}

// Pods lists every pod that the node has seen, oldest first.
func (n *Node) Pods() []*Pod {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.pods)
}

// Await waits for a pod with this annotation and label, among those after the first skip, and returns it.
func (n *Node) Await(skip int, stack, operation string) *Pod {
	n.cluster.t.Helper()
	var found *Pod
	Eventually(n.cluster.t, "a pod to "+operation+" "+stack, func() bool {
		for _, pod := range n.Pods()[skip:] {
			if pod.Metadata.Annotations["driftless/stack"] == stack && pod.Metadata.Labels["driftless/operation"] == operation {
				found = pod
			}
		}
		return found != nil
	})
	return found
}

func (n *Node) see(object podObject) {
	n.mu.Lock()
	defer n.mu.Unlock()
	at := slices.IndexFunc(n.pods, func(p *Pod) bool { return p.Metadata.Name == object.Metadata.Name })
	if at < 0 {
		pod := newPod(n, object)
		at, n.pods = len(n.pods), append(n.pods, pod)
		if !n.held {
			pod.Release()
		}
		n.running.Go(pod.live)
	}
	if object.Metadata.DeletionTimestamp != "" {
		n.pods[at].markDeleted()
	}
}
