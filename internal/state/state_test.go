package state

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

const sample = `{
  "version": 4, "serial": 7, "lineage": "one",
  "outputs": {"n": {"value": 9007199254740993, "type": "number"}},
  "resources": [
    {"mode": "data", "type": "d", "name": "x", "instances": [{"attributes": {}}]},
    {"instances": [{"index_key": 0, "status": "tainted"}, {"index_key": 1}, {"index_key": 1, "deposed": "ab", "status": "tainted"}],
     "mode": "managed", "module": "module.m[\"é\"]", "name": "b", "type": "t"},
    {"mode": "managed", "type": "t", "name": "none", "instances": []}
  ]
}`

func file(t testing.TB, content string) string {
	path := filepath.Join(t.TempDir(), "state")
	rig.Check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestReadAsPeopleSaveIt(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	rig.Check(t, err)
	want := Summary{
		State:     stack.State{Lineage: "one", Serial: 7, Resources: 2},
		Addresses: []stack.Address{`module.m["é"].t.b[0]`, `module.m["é"].t.b[1]`},
		Tainted:   []stack.Address{`module.m["é"].t.b[0]`},
		Outputs:   stack.Values{"n": {JSON: []byte("9007199254740993"), Type: []byte(`"number"`)}},
	}
	for name, content := range map[string]string{"clean": sample, "CRLF": strings.ReplaceAll(sample, "\n", "\r\n"), "BOM": "\ufeff" + sample, "UTF-16": wide} {
		if got, err := Read(strings.NewReader(content)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
		var restamped bytes.Buffer
		rig.Check(t, Restamp(file(t, content), &restamped, "one", 7))
		if got, err := Read(bytes.NewReader(restamped.Bytes())); err != nil || !reflect.DeepEqual(got, want) || restamped.Bytes()[0] != '{' {
			t.Errorf("%s, restamped: got %+v, %v", name, got, err)
		}
	}
}

func TestNoStateIsTheZeroSummary(t *testing.T) {
	for _, path := range []string{file(t, ""), file(t, "\n"), file(t, `{"version":4,"serial":0,"lineage":"","outputs":{},"resources":null}`), file(t, "") + "-missing"} {
		if got, err := ReadFile(path); err != nil || !reflect.DeepEqual(got, Summary{}) {
			t.Errorf("got %+v, %v", got, err)
		}
		var out bytes.Buffer
		if err := Restamp(path, &out, "x", 1); err == nil || out.Len() > 0 {
			t.Errorf("no state was restamped as %q", out.String())
		}
	}
}

func TestDamageIsNeverTakenForEmpty(t *testing.T) {
	cases := map[string]string{
		`{}`: "no version", `[]`: "damaged", `null`: "damaged", "\x00\x00": "damaged", `canary`: "damaged", sample + "{}": "damaged",
		`{"version":5,"resources":{}}`: "version 5", `{"version":3,"modules":[]}`: "version 3", `{"version":4,"serial":"canary"}`: "damaged",
		`{"version":4,"lineage":"a","resources":[{}]}`: "damaged", strings.Replace(sample, `"one"`, `""`, 1): "no lineage",
	}
	for end := 1; end < len(sample); end++ {
		cases[sample[:end]] = "damaged"
	}
	for content, want := range cases {
		if _, err := Read(strings.NewReader(content)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "canary") {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
	if _, err := ReadFile(t.TempDir()); err == nil {
		t.Error("a file that cannot be read passed")
	}
}

func TestFingerprintSeesContentOnly(t *testing.T) {
	of := func(content string) string {
		sum, err := Fingerprint(strings.NewReader(content))
		rig.Check(t, err)
		return sum
	}
	with := func(fields string) string { return strings.Replace(sample, `"outputs"`, fields+`,"outputs"`, 1) }
	if of(with(`"check_results":[1,2],"terraform_version":"1"`)) != of(strings.ReplaceAll(with(`"check_results":[2,1]`), " ", "")) {
		t.Error("one state has two fingerprints")
	}
	if of(sample) == of(strings.Replace(sample, `"attributes": {}`, `"attributes": {"a": 1}`, 1)) {
		t.Error("two states have one fingerprint")
	}
}

func FuzzRead(f *testing.F) {
	f.Add(sample)
	f.Add(`{"serial":1,"lineage":"a","encrypted_data":"AA==","encryption_version":"v0"}`)
	f.Add(holding("t", `{"a":{"value":[1],"type":["list","number"]}}`, `[[{"type":"get_attr","value":"a"},{"type":"index","value":{"value":0,"type":"number"}}]]`))
	f.Fuzz(func(t *testing.T, content string) {
		path := file(t, content)
		before, err := ReadFile(path)
		var out bytes.Buffer
		if errRestamp := Restamp(path, &out, "new", 9); err != nil || !before.Exists() || errors.Is(errRestamp, ErrEncrypted) {
			return
		}
		after, err := Read(bytes.NewReader(out.Bytes()))
		if err != nil || after.Lineage != "new" || after.Serial != 9 || !reflect.DeepEqual(after.Addresses, before.Addresses) {
			t.Fatalf("restamped as %+v, %v", after, err)
		}
		if changes, _ := Diff(path, file(t, out.String())); len(changes) > 0 {
			t.Fatalf("restamping changed %+v", changes)
		}
	})
}

func BenchmarkDiff50MB(b *testing.B) {
	large := func(last string) string {
		var instances []string
		for i := range 25000 {
			instances = append(instances, fmt.Sprintf(`{"index_key":%d,"attributes":{"a":%q}}`, i, strings.Repeat("x", 2000)))
		}
		return file(b, `{"version":4,"lineage":"a","resources":[{"mode":"managed","type":"t","name":"n","instances":[`+strings.Join(instances, ",")+`,{"attributes":{"a":`+last+`}}]}]}`)
	}
	from, to := large("1"), large("2")
	for b.Loop() {
		_, err := Diff(from, to)
		rig.Check(b, err)
	}
}
