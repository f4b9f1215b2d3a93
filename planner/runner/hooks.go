package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"

	"driftless/internal/durable"
	"driftless/internal/stack"
)

// hooks calls the manifest's hooks for one point of the run, in order.
func (s *session) hooks(ctx context.Context, point stack.HookPoint) error {
	for _, hook := range s.req.Spec.Hooks {
		if hook.Point != point {
			continue
		}
		if err := s.hook(ctx, hook); err != nil {
			return during(stack.ReasonHook, fmt.Errorf("hook %s (%s): %w", point, hook.Command[0], err))
		}
	}
	return nil
}

func (s *session) hook(ctx context.Context, hook stack.Hook) error {
	env, err := s.hookEnv(hook.Point)
	if err != nil {
		return err
	}
	s.log.Printf("hook %s: %s", hook.Point, hook.Command[0])
	// A hook may print a value before it has added it to the environment, so its output is held
	// back until what it added is known to be secret.
	output := NewOutput()
	cmd := Command(ctx, hook.Command, env, output)
	cmd.Dir = s.tree.Path(s.req.Spec.Dir)
	ran := RunCommand(cmd)
	err = s.takeEnv(env["DRIFTLESS_ENV"])
	fmt.Fprint(s.log, output.String())
	if ran != nil {
		return errors.New(WithTail(ran.Error(), s.secrets.Text(output.String())))
	}
	return err
}

func (s *session) hookEnv(point stack.HookPoint) (env map[string]string, err error) {
	env = maps.Clone(s.env)
	env["DRIFTLESS_STACK"], env["DRIFTLESS_COMMIT"] = string(s.req.Stack), s.req.Commit
	env["DRIFTLESS_ENGINE"], env["DRIFTLESS_MODULE"] = s.req.Engine.Path, s.dir
	if env["DRIFTLESS_ENV"], err = s.writeScratch("hook-env", ""); err != nil {
		return nil, err
	}
	if point != stack.BeforeInit && point != stack.BeforePlan {
		// A copy, for the policies read the original afterwards.
		env["DRIFTLESS_PLAN_JSON"] = s.scratch("plan.json")
		if err := durable.Copy(s.req.Path(PlanJSON), env["DRIFTLESS_PLAN_JSON"]); err != nil {
			return nil, err
		}
	}
	if point == stack.AfterApply {
		values := map[string]json.RawMessage{}
		for name, output := range s.result.State.Outputs {
			values[name] = output.JSON
		}
		data, err := json.Marshal(values)
		if err != nil {
			return nil, err
		}
		env["DRIFTLESS_OUTPUTS"], err = s.writeScratch("outputs.json", string(data))
		return env, err
	}
	return env, nil
}

// takeEnv adds the NAME=VALUE lines of a file to the run's environment, as secrets.
func (s *session) takeEnv(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	for i, line := range strings.Split(string(data), "\n") {
		if line = strings.TrimSuffix(line, "\r"); line == "" {
			continue
		}
		name, value, found := strings.Cut(strings.TrimPrefix(line, "export "), "=")
		s.secrets.Add(value)
		switch {
		case !found || name == "":
			s.secrets.Add(line)
			err = fmt.Errorf("line %d of $DRIFTLESS_ENV is not NAME=VALUE", i+1)
		case stack.CheckEnv(name, value) != nil:
			err = fmt.Errorf("$DRIFTLESS_ENV: %w", stack.CheckEnv(name, value))
		default:
			s.env[name], s.result.HookEnv[name] = value, value
		}
	}
	return err
}
