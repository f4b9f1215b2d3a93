package runner

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"driftless/internal/hclfile"
	"driftless/internal/stack"
	"driftless/planner/backend"
)

// LabelsCommand is the program's first argument when it is started to run LabelsMain.
const LabelsCommand = "check-state-labels"

type labelsRequest struct {
	Backend   backend.Resolved
	Workspace string
	Env       map[string]string
}

// checkLabels keeps Terraform from overwriting a state that is in a Secret, as any of its commands would.
// A kubeconfig can name a program to run, so the check is a process of its own, with the run's
// environment and not the daemon's.
func (s *session) checkLabels(ctx context.Context, choice backend.Choice) error {
	if choice.Type != backend.Kubernetes || s.req.Engine.Engine != stack.Terraform {
		return nil
	}
	settings, err := s.backendSettings(choice)
	if err != nil {
		return err
	}
	input, err := json.Marshal(labelsRequest{backend.Resolved{Type: choice.Type, Config: settings}, s.req.Spec.Workspace, s.env})
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	output := NewOutput()
	cmd := Command(ctx, []string{self, LabelsCommand}, s.env, output)
	cmd.Dir, cmd.Stdin = s.dir, bytes.NewReader(input)
	if err := RunCommand(cmd); err != nil {
		refusal := "Terraform was not run"
		if s.req.Preview { // A label's new value would hide the state from the tracked code.
			refusal = "Terraform was not run; if this branch changes a label, do what follows only after the merge"
		}
		return errors.New(WithTail(refusal, s.secrets.Text(output.String())))
	}
	return nil
}

// backendSettings joins settings as init will. Terraform allows only constants there.
func (s *session) backendSettings(choice backend.Choice) (map[string]json.RawMessage, error) {
	all := map[string]json.RawMessage{}
	if !choice.Override {
		maps.Copy(all, s.setup.Root.Backend.Settings.Attributes)
	}
	for _, name := range s.req.Spec.BackendFiles {
		settings, err := s.readBackendFile(name)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, settings.Attributes)
	}
	maps.Copy(all, choice.Attributes)
	return all, nil
}

func (s *session) readBackendFile(name string) (settings stack.Settings, err error) {
	content, err := os.ReadFile(s.tree.Path(name))
	if err != nil {
		return settings, err
	}
	file, err := hclfile.ParseCode(name, content)
	if err != nil {
		return settings, err
	}
	if body, native := file.Body.(*hclsyntax.Body); native {
		return hclfile.Settings(body, nil)
	}
	err = json.Unmarshal(file.Bytes, &settings.Attributes)
	return settings, err
}

// LabelsMain makes the check that its input describes, and returns the exit code.
func LabelsMain() int {
	var req labelsRequest
	err := json.NewDecoder(os.Stdin).Decode(&req)
	if err == nil {
		err = req.Backend.CheckLabels(context.Background(), req.Workspace, req.Env)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}
