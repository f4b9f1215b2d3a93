package module_test

import (
	"fmt"
	"testing"
)

func TestParentPaths(t *testing.T) {
	for expr, want := range map[string]string{
		`file("../a.txt")`:                                       `["../a.txt"] ["../a.txt"]`,
		`file("${path.module}/../a.txt")`:                        `["../a.txt"] []`,
		`"${abspath(path.module)}/x/../../a/"`:                   `["../a"] []`,
		`format("%s/../a", path.module)`:                         `["../a"] []`,
		`"${path.root}/.."`:                                      `[".."] [".."]`,
		`"${path.module}/../conf/${var.env}.yaml"`:               `["../conf"] []`,
		`"${path.module}/../conf/app-${var.env}/x"`:              `["../conf"] []`,
		`fileset(path.module, "../data/*.json")`:                 `["../data"] ["../data"]`,
		`"sh '${path.module}/../my tools/a.sh' --in=../b && ls"`: `["../b" "../my" "../my tools/a.sh"] ["../b"]`,
		`"cd .. && make"`:                                        `[".."] [".."]`,
		"<<E\necho hi\npython ../é.py\nE\n":                      `["../é.py"] ["../é.py"]`,
		`"${path.module}/../my files/a"`:                         `["../my" "../my files/a"] []`,
		`["wait... 1..3 .. ", "a/../b", "https://example.com/../x", "/../x", "${var.dir}/../x"]`: `[] []`,
	} {
		m := files{"x.tf": "locals {\n a = " + expr + "\n}"}.read(t, "")
		expect(t, expr, fmt.Sprintf("%q %q", m.ParentPaths, m.RootPaths), want)
	}
}

func TestWhatIsNoInput(t *testing.T) {
	m := files{
		"x.tf": `
# See ../README.md and terraform.workspace
terraform {
  backend "local" { path = "../state.tfstate" }
}
variable "a" { description = "see ../docs" }
module "m" {
  source = "../m"
  script = "../native"
}`,
		"y.tf.json": `{"//": "../note", "module": {"j": {"source": "../j", "script": ["${file(\"${path.module}/../json\")}"]}}}`,
	}.read(t, "")
	expect(t, "paths", m.ParentPaths, "[../json ../native]")
	expect(t, "workspace", m.UsesWorkspace, "false")
}

func TestUsesWorkspace(t *testing.T) {
	for name, code := range map[string]string{
		"x.tf":      `locals { a = "x-${terraform.workspace}" }`,
		"x.tofu":    `locals { a = tofu.workspace }`,
		"x.tf.json": `{"locals": {"a": "${terraform.workspace}"}}`,
	} {
		expect(t, name, files{name: code}.read(t, "").UsesWorkspace, "true")
	}
}
