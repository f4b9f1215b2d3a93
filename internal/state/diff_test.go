package state

import (
	"fmt"
	"strings"
	"testing"

	"driftless/internal/rig"
)

func holding(resourceType, attributes, marks string) string {
	return fmt.Sprintf(`{"version":4,"lineage":"a","resources":[{"mode":"managed","type":%q,"name":"n","instances":[{"attributes":%s,"sensitive_attributes":%s}]}]}`,
		resourceType, attributes, marks)
}

func diffText(t *testing.T, from, to string) string {
	changes, err := Diff(file(t, from), file(t, to))
	rig.Check(t, err)
	var lines []string
	for _, c := range changes {
		lines = append(lines, fmt.Sprint(c.Action, " ", c.Address))
		for _, a := range c.Attributes {
			lines = append(lines, fmt.Sprintf("%s: %s > %s", a.Path, a.Before, a.After))
		}
	}
	return strings.Join(lines, "; ")
}

func TestDiffByAddress(t *testing.T) {
	later := strings.NewReplacer(`"index_key": 0, "status": "tainted"`, `"index_key": 0`, `{"index_key": 1},`, `{"index_key": 2},`, "993", "994", `"attributes": {}`, `"attributes": {"a": 1}`).Replace(sample)
	want := `update module.m["é"].t.b[0]; (tainted): true > false; delete module.m["é"].t.b[1]; create module.m["é"].t.b[2]; update output.n; : 9007199254740993 > 9007199254740994`
	if got := diffText(t, sample, later); got != want {
		t.Errorf("got %s", got)
	}
	if got := diffText(t, "", holding("t", `{"a":1}`, `[]`)); got != "create t.n" {
		t.Errorf("from no state: got %s", got)
	}
}

func TestDiffOfEverythingNamesEveryAddressInBoundedText(t *testing.T) {
	const count = maxDetailed + 100
	all := func(letter string) string {
		instances := make([]string, count)
		for i := range instances {
			instances[i] = fmt.Sprintf(`{"index_key":%d,"attributes":{"a":%q}}`, i, strings.Repeat(letter, 1900))
		}
		return `{"version":4,"lineage":"a","resources":[{"mode":"managed","type":"t","name":"n","instances":[` + strings.Join(instances, ",") + `]}]}`
	}
	if text := diffText(t, all("x"), all("y")); strings.Count(text, "update t.n[") != count || len(text) > maxShown+100*count {
		t.Errorf("%d updates in %d bytes", strings.Count(text, "update t.n["), len(text))
	}
}

func TestDiffHides(t *testing.T) {
	const hidden = ": (sensitive) > (sensitive)"
	attr := func(name string) string { return fmt.Sprintf(`{"type":"get_attr","value":%q}`, name) }
	for name, c := range map[string]struct{ resourceType, attributes, marks, want string }{
		"a map's element":               {"t", `{"m":{"k":"§","o":"§"}}`, attr("m") + `,{"type":"index","value":{"value":"k","type":"string"}}`, `m.k` + hidden + `; m.o: "1" > "2"`},
		"a path that leads nowhere":     {"t", `{"set":[{"k":"§"}]}`, attr("set") + `,{"type":"index","value":{"value":{"k":"x"},"type":"dynamic"}}`, `set` + hidden},
		"a typed value's key, value":    {"t", `{"d":{"value":{"value":"§"},"type":["map","string"]}}`, attr("d") + "," + attr("value"), `d` + hidden},
		"a typed value's key, type":     {"t", `{"d":{"value":{"type":"§"},"type":["map","string"]}}`, attr("d") + "," + attr("type"), `d` + hidden},
		"an old engine's password":      {"random_password", `{"result":"§"}`, ``, `result` + hidden},
		"an old engine's nested secret": {"t", `{"b":[{"master_password":"§","port":§}]}`, ``, `b[0].master_password` + hidden + `; b[0].port: 1 > 2`},
	} {
		marks := "[]"
		if c.marks != "" {
			marks = "[[" + c.marks + "]]"
		}
		version := func(n string) string {
			return holding(c.resourceType, strings.ReplaceAll(c.attributes, "§", n), marks)
		}
		if got := diffText(t, version("1"), version("2")); got != "update "+c.resourceType+".n; "+c.want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestALargeObjectIsComparedWhole(t *testing.T) {
	large := func(layout, end string) string {
		return holding("t", `{"a":`+layout+`"`+strings.Repeat("x", maxCompared)+`\\\"`+end+`"}`, `[]`)
	}
	if got := diffText(t, large("", ""), large("\r\n\t ", "")); got != "" {
		t.Errorf("another layout gives %.100s", got)
	}
	if got := diffText(t, large("", ""), large("", " ")); got != "update t.n; (too large to compare):  > " {
		t.Errorf("a space inside a string gives %.100s", got)
	}
}

func TestAnotherSpellingOfManyObjectsIsNoDifference(t *testing.T) {
	all := func(instance string) string {
		instances := make([]string, maxDetailed+1)
		for i := range instances {
			instances[i] = fmt.Sprintf(`{"index_key":%d,%s}`, i, instance)
		}
		return `{"version":4,"lineage":"a","resources":[{"mode":"managed","type":"t","name":"n","instances":[` + strings.Join(instances, ",") + `]}]}`
	}
	written, pulled := `"attributes":{"b":"<é","a":{"y":1,"x":2}}`, `"sensitive_attributes":[],"attributes":{"a": {"x":2,"y":1},"b":"\u003c\u00e9"}`
	if got := diffText(t, all(written), all(pulled)); got != "" {
		t.Errorf("got %.200s", got)
	}
}
