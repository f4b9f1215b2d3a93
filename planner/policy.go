package planner

import (
	"context"
	"fmt"
	"os"

	"driftless/internal/stack"
	"driftless/planner/runner"
)

// Refusal runs each policy on the JSON of the request's plan, and returns what the first that
// fails has to say, or "". A policy that cannot be run refuses too.
//
// Policies run outside the work tree and without the manifest's environment, so that nothing in
// a repository can change how they behave.
func (s Site) Refusal(ctx context.Context, policies []stack.Policy, req runner.Request) (string, error) {
	if len(policies) == 0 {
		return "", nil
	}
	ctx, stop := context.WithTimeout(ctx, req.Spec.Timeout)
	defer stop()
	// A home of its own, without which conftest crashes.
	home, err := os.MkdirTemp(s.Temp(), "policy-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(home)
	env, _ := s.environment(stack.Spec{}, stack.Credentials{})
	env["HOME"] = home
	env["DRIFTLESS_STACK"], env["DRIFTLESS_COMMIT"] = string(req.Stack), req.Commit
	secrets := req.Redactor()
	log := runner.OpenLog(req.Log, secrets)
	defer log.Close()
	for _, policy := range policies {
		plan, err := os.Open(req.Path(runner.PlanJSON))
		if err != nil {
			return "", err
		}
		output := runner.NewOutput()
		cmd := runner.Command(ctx, policy.Command, env, output)
		cmd.Stdin, cmd.Dir = plan, home
		err = runner.RunCommand(cmd)
		plan.Close()
		log.Printf("policy %s\n%s", policy.Name, output)
		if ctx.Err() != nil {
			return "", fmt.Errorf("policy %s: %w", policy.Name, context.Cause(ctx))
		}
		if err != nil {
			return runner.WithTail(fmt.Sprintf("policy %s refuses the plan (%v)", policy.Name, err), secrets.Text(output.String())), nil
		}
	}
	return "", nil
}
