package diff

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"driftless/internal/redact"
	"driftless/internal/rig"
	"driftless/internal/stack"
)

func side(parts ...string) Side {
	parts = append(parts, "", "")
	return Side{Value: []byte(parts[0]), Sensitive: []byte(parts[1]), Unknown: []byte(parts[2])}
}

func text(diffs []stack.AttributeDiff) string {
	var lines []string
	for _, d := range diffs {
		lines = append(lines, fmt.Sprintf("%s: %s > %s", d.Path, d.Before, d.After))
	}
	return strings.Join(lines, "; ")
}

func TestAttributes(t *testing.T) {
	for name, c := range map[string]struct {
		before, after Side
		want          string
	}{
		"equal":             {side(`{"a":[1,{"b":2}]}`), side(`{ "a": [1, {"b": 2}] }`), ``},
		"paths":             {side(`{"tags":{"team":"a","a.b":1},"rules":[{"port":80}]}`), side(`{"tags":{"team":"b"},"rules":[{"port":443}]}`), `rules[0].port: 80 > 443; tags["a.b"]: 1 > ; tags.team: "a" > "b"`},
		"create":            {side(`null`), side(`{"a":true,"n":null}`, ``, `{"id":true}`), `a:  > true; id:  > (known after apply)`},
		"delete":            {side(`{"a":[1]}`), side(``), `a[0]: 1 > `},
		"scalar":            {side(`"a"`), side(`"b"`), `: "a" > "b"`},
		"big numbers":       {side(`9007199254740993`), side(`9007199254740992`), `: 9007199254740993 > 9007199254740992`},
		"null and empty":    {side(`{"a":null,"b":[]}`), side(`{"a":{},"b":null}`), `a:  > {}; b: [] > `},
		"null and missing":  {side(`{"a":null}`), side(`{}`), ``},
		"insertion":         {side(`[1,2,3]`), side(`[1,9,2,3]`), `[1]:  > 9`},
		"another kind":      {side(`{"a":{"b":[1,null]}}`), side(`{"a":"x"}`), `a: {"b" = [1, null]} > "x"`},
		"unknown element":   {side(`[1,null]`), side(`[1,null]`, ``, `[false,true]`), `[1]:  > (known after apply)`},
		"control codes":     {side(`"é"`), side(`"a\n\u001b[2J"`), `: "é" > "a\n\x1b[2J"`},
		"hidden before":     {side(`{"p":"a"}`, `{"p":true}`), side(`{"p":"b"}`), `p: (sensitive) > (sensitive)`},
		"hidden after":      {side(`{"p":"a"}`), side(`{"p":"b"}`, `{"p":true}`), `p: (sensitive) > (sensitive)`},
		"hidden keys":       {side(`{"m":{"k":1}}`, `{"m":true}`), side(`{"m":{"j":1}}`), `m: (sensitive) > (sensitive)`},
		"hidden in unknown": {side(`{"m":{"k":"a"}}`, `{"m":{"k":true}}`), side(`{}`, ``, `{"m":true}`), `m: (sensitive) > (known after apply)`},
		"mask misshapen":    {side(`{"m":["a"]}`, `{"m":{"k":true}}`), side(`{"m":["b"]}`), `m[0]: (sensitive) > (sensitive)`},
		"mask not JSON":     {side(`"a"`, `{`), side(`"b"`), `: (sensitive) > (sensitive)`},
		"unmarked copy":     {side(`{"in":"hunter2","out":"x hunter2"}`, `{"in":true}`), side(`{"in":"hunter2"}`), `out: "x ***" > `},
		"password in a URL": {side(``), side(`"postgres://u:pw@db/x"`), `:  > "postgres://u:***@db/x"`},
	} {
		if got := text(Attributes(c.before, c.after, redact.URLs)); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestLongValuesShowWhereTheyDiffer(t *testing.T) {
	pad := strings.Repeat("é", 5000)
	got := Attributes(side(`"`+pad+`old`+pad+`"`), side(`"`+pad+`new`+pad+`"`), redact.URLs)[0]
	edge := strings.Repeat("é", margin/len("é"))
	if got.Before != "…"+edge+"old"+edge+"…" || got.After != "…"+edge+"new"+edge+"…" {
		t.Errorf("got %q > %q", got.Before, got.After)
	}
}

func TestASecretIsMaskedBeforeItIsCut(t *testing.T) {
	var secrets redact.Redactor
	secrets.Add("canary-canary")
	value := `"` + strings.Repeat("x", maxText-8) + `canary-canary` + strings.Repeat("y", 100) + `"`
	if got := Attributes(Side{}, side(value), secrets.Text)[0].After; strings.Contains(got, "can") || !strings.HasSuffix(got, "…") {
		t.Errorf("it ends in %q", got[maxText-20:])
	}
}

// marked draws a value and its mask. Each sensitive leaf is "§", too short to be masked as a copy.
func marked(t *rapid.T, depth int, secret bool) (value, mask any) {
	starts := !secret && rapid.IntRange(0, 4).Draw(t, "secret") == 0
	secret = secret || starts
	values, masks := []any{}, []any{}
	kind := rapid.IntRange(0, min(depth, 1)*2).Draw(t, "kind")
	for range min(kind, 1) * rapid.IntRange(0, 3).Draw(t, "size") {
		v, m := marked(t, depth-1, secret)
		values, masks = append(values, v), append(masks, m)
	}
	switch {
	case kind == 0 && secret:
		value = "§"
	case kind == 0:
		value = rapid.IntRange(0, 2).Draw(t, "leaf")
	case kind == 1:
		value, mask = values, masks
	default:
		object, objectMask := map[string]any{}, map[string]any{}
		for i := range values {
			object[fmt.Sprint("k", i)], objectMask[fmt.Sprint("k", i)] = values[i], masks[i]
		}
		value, mask = object, objectMask
	}
	if starts {
		mask = true
	}
	return value, mask
}

func TestEveryDifferenceIsListedAndNoSecret(t *testing.T) {
	rig.Property(t, func(t *rapid.T) {
		draw := func() Side {
			value, mask := marked(t, 3, false)
			valueJSON, _ := json.Marshal(value)
			maskJSON, _ := json.Marshal(mask)
			return Side{Value: valueJSON, Sensitive: maskJSON}
		}
		before, after := draw(), draw()
		got := text(Attributes(before, after, redact.URLs))
		if strings.Contains(got, "§") || (got == "") != (string(before.Value) == string(after.Value)) {
			t.Fatalf("%s to %s gives %q", before.Value, after.Value, got)
		}
	})
}
