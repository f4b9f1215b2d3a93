package manifest_test

import (
	"encoding/json"
	"errors"
	"flag"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"driftless/internal/hclfile"
	"driftless/internal/stack"
	"driftless/sources/manifest"
)

func output(value, kind string, sensitive bool) stack.Value {
	return stack.Value{JSON: []byte(value), Type: []byte(kind), Sensitive: sensitive}
}

// resolve evaluates one variable, from a spec that has been stored and read back.
func resolve(t rapid.TB, expr string, outputs stack.Values) (stack.Value, error) {
	specs, err := manifest.Parse("infra", "app", []byte("dependency \"net\" { path = \"../net\" }\nvariables = {\n  v = "+expr+"\n}"), manifest.Defaults{})
	if err != nil {
		t.Fatal(err)
	}
	var spec stack.Spec
	stored, _ := json.Marshal(specs[0])
	if err := json.Unmarshal(stored, &spec); err != nil {
		t.Fatal(err)
	}
	values, err := manifest.Resolve(spec, map[string]stack.Values{"net": outputs}, map[string]string{"pw": "HUSH${x}"})
	return values["v"], err
}

func network() stack.Values {
	return stack.Values{
		"id":    output(`"vpc-1"`, `"string"`, false),
		"zones": output(`["b","a"]`, `["set","string"]`, false),
		"loose": output(`{"a":null,"b":[]}`, `["object",{"a":"dynamic","b":["list","dynamic"]}]`, false),
		"keys":  output(`{"HUSH":"HUSH"}`, `["map","string"]`, true),
	}
}

func TestResolve(t *testing.T) {
	for expr, want := range map[string]string{
		`9223372036854775808`:           `9223372036854775808`,
		`[0.1, -1e21, 1 + 2]`:           `[0.1,-1000000000000000000000,3]`,
		`null`:                          `null`,
		`{ a = null, b = [null, {}] }`:  `{"a":null,"b":[null,{}]}`,
		`"$${a} \"q\" \\ %%{b}\n"`:      `"${a} \"q\" \\ %{b}\n"`,
		"<<-E\n    a\n      b\n    E":   `"a\n  b\n"`,
		`(true) ? ("a") : ("b") # note`: `"a"`,

		`dependency.net.outputs.id`:                                    `"vpc-1"`,
		`dependency["net"].outputs["id"]`:                              `"vpc-1"`,
		`dependency.net.outputs.loose`:                                 `{"a":null,"b":[]}`,
		`{ for k, v in dependency.net.outputs.zones : k => upper(v) }`: `{"a":"A","b":"B"}`,
		`join(",", dependency.net.outputs.zones)`:                      `"a,b"`,
		`split("-", dependency.net.outputs.id)[1]`:                     `"1"`,
		`try(dependency.net.outputs.absent, "none")`:                   `"none"`,
		`lookup({ a = 1 }, "b", null)`:                                 `null`,
		`lookup({ a = 1 }, "b", 2)`:                                    `2`,
		`lookup(dependency.net.outputs.loose, "b", null)`:              `[]`,
		`lookup(dependency.net.outputs.loose, "a", "unused")`:          `null`,
		`lookup(dependency.net.outputs.keys, "HUSH", null)`:            `"HUSH" sensitive`,
		`can(lookup(["a"], "0", null))`:                                `false`,

		`secret.pw`:                         `"HUSH${x}" sensitive`,
		`{ url = "db://${secret.pw}" }`:     `{"url":"db://HUSH${x}"} sensitive`,
		`keys(dependency.net.outputs.keys)`: `["HUSH"] sensitive`,
		`keys(dependency.net.outputs)[0]`:   `"id" sensitive`,
	} {
		value, err := resolve(t, expr, network())
		got := string(value.JSON)
		if value.Sensitive {
			got += " sensitive"
		}
		if err != nil || got != want {
			t.Errorf("%s: got %s (%v), want %s", expr, got, err, want)
		}
	}
}

func TestResolveFaultsQuoteNoValue(t *testing.T) {
	for expr, want := range map[string]string{
		`secret.other`:                               `none of the stack's credential sets has the secret "other"`,
		`tonumber(secret.pw)`:                        "the cause is hidden",
		`{ for k in [1, 2] : secret.pw => k }`:       "the cause is hidden",
		`dependency.net.outputs.keys["HUSHH"]`:       "the cause is hidden",
		`dependency.net.outputs.id.name`:             "Unsupported attribute",
		`[secret.pw, dependency.net.outputs.absent]`: `dependency "net" has no output "absent"`,
	} {
		_, err := resolve(t, expr, network())
		if err == nil || !strings.HasPrefix(err.Error(), "app/driftless.hcl:3: ") || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "HUSH") {
			t.Errorf("%s: got %v, want %s", expr, err, want)
		}
	}
	_, err := resolve(t, `dependency.net.outputs.id`, nil)
	if missing, ok := errors.AsType[*manifest.MissingOutputError](err); !ok || *missing != (manifest.MissingOutputError{Dependency: "net", Output: "id"}) {
		t.Errorf("got %#v", err)
	}
}

func anyJSON(depth int) *rapid.Generator[any] {
	text := rapid.StringOf(rapid.RuneFrom([]rune("$%{}\"\\\n\r\t#é😀for")))
	choices := []*rapid.Generator[any]{
		rapid.Just[any](nil), rapid.Bool().AsAny(), rapid.Int64().AsAny(), rapid.Uint64Min(1 << 63).AsAny(), text.AsAny(),
		rapid.Map(rapid.StringMatching(`-?[1-9][0-9]{0,30}\.[0-9]{0,20}[1-9]`), func(s string) any { return json.Number(s) }),
	}
	if depth > 0 {
		choices = append(choices, rapid.SliceOfN(anyJSON(depth-1), 0, 3).AsAny(), rapid.MapOfN(text, anyJSON(depth-1), 0, 3).AsAny())
	}
	return rapid.OneOf(choices...)
}

// TestMain fixes the seed of the property tests; -rapid.seed still overrides it.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

func TestValuesArriveExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want, _ := json.Marshal(anyJSON(3).Draw(t, "value"))
		value, err := hclfile.FromJSON(want)
		if err != nil {
			t.Fatal(err)
		}
		for _, expr := range []string{string(hclfile.Literal(value).Bytes()), "dependency.net.outputs.x"} {
			if got, err := resolve(t, expr, stack.Values{"x": {JSON: want}}); err != nil || string(got.JSON) != string(want) {
				t.Fatalf("%s: got %s (%v), want %s", expr, got.JSON, err, want)
			}
		}
	})
}
