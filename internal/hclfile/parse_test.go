package hclfile_test

import (
	"strings"
	"testing"

	"driftless/internal/hclfile"
)

func nest(open, closer string, depth int) string {
	return strings.Repeat(open, depth) + "1" + strings.Repeat(closer, depth)
}

func TestInputPastALimitIsRefused(t *testing.T) {
	for name, test := range map[string]struct{ content, want string }{
		"size":                 {"#" + strings.Repeat("x", hclfile.MaxSize), "f:1: the file is larger than the limit of 1 MiB"},
		"tokens":               {"a = [" + strings.Repeat("1,", 100_000) + "]", "f:1: the file has more than the limit of 200000 words and signs"},
		"lists":                {"\na = " + nest("[", "]", 65), "f:2: brackets and blocks are nested deeper than the limit of 64"},
		"parentheses":          {"a = " + nest("(", ")", 50_000), "deeper than the limit"},
		"templates":            {"a = " + nest(`"${`, `}"`, 100), "deeper than the limit"},
		"blocks":               {strings.Repeat("a {\n", 100), "f:65: brackets"},
		"mismatched closers":   {"a = " + strings.Repeat("(]", 1000), "deeper than the limit"},
		"negations":            {"a = " + strings.Repeat("!", 20_000) + "true", "limit of 10000 operators"},
		"negations over lines": {"a = (" + strings.Repeat("-\n", 20_000) + "1)", "limit of 10000 operators"},
		"conditions":           {"a = " + strings.Repeat("true ? 1 : ", 20_000) + "1", "limit of 10000 operators"},
		"splats":               {"a = b" + strings.Repeat("[*]", 20_000), "limit of 10000 operators"},
		"directives":           {`a = "` + strings.Repeat("%{if true}", 20_000) + `"`, "limit of 10000 operators"},
		"size, with CRLF":      {strings.Repeat("# a comment\r\n", hclfile.MaxSize)[:hclfile.MaxSize+1], "larger than the limit"},
		"digits":               {"a = " + strings.Repeat("9", 1001), "limit of 1000 digits"},
		"an overlong sequence": {"a = \"\xc0\xa5\"", "f:1: this is not UTF-8"},
		"Latin-1":              {"a = \"\xe9\"", "UTF-8"},
	} {
		if _, err := hclfile.Parse("f", []byte(test.content)); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", name, err, test.want)
		}
	}
	_, err := hclfile.ParseCode("f.tf.json", []byte("{\n\"a\":"+nest("[", "]", 100_000)+"}"))
	if err == nil || !strings.Contains(err.Error(), "f.tf.json:2: brackets") {
		t.Errorf("deep JSON: got %v", err)
	}
	_, err = hclfile.ParseCode("f.tf.json", []byte("["+strings.Repeat("1,", 1_000_001)+"1]"))
	if err == nil || !strings.Contains(err.Error(), "limit of 2000000 words and signs") {
		t.Errorf("long JSON: got %v", err)
	}
	_, err = hclfile.ParseCode("f.tf.json", []byte(strings.Repeat("9", 1001)))
	if err == nil || !strings.Contains(err.Error(), "limit of 1000 digits") {
		t.Errorf("a long number in JSON: got %v", err)
	}
}

func TestInputWithinTheLimitsIsRead(t *testing.T) {
	for name, content := range map[string]string{
		"at the depth limit":   "a = " + nest("[", "]", 64) + "\nb = []",
		"many small operators": "a = [" + strings.Repeat("-1, ", 20_000) + "]",
		"brackets in text":     `a = "` + strings.Repeat("[(", 20_000) + `" # ` + strings.Repeat("{", 100),
		"a long comment":       "/*" + strings.Repeat("[ ", 50_000) + "*/",
		"UTF-16":               "\xff\xfea\x00=\x001\x00",
		"at the size limit":    "#" + strings.Repeat("x", hclfile.MaxSize-1),
		"digits in text":       `a = "` + strings.Repeat("9", 2000) + `"`,
		"Latin-1 in a comment": "# caf\xe9\na = 1",
		"heredoc at the end":   "a = <<E\nx\nE",
	} {
		if _, err := hclfile.Parse("f", []byte(content)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	wide := `{"a":[` + strings.Repeat("{},", 1000) + `1e999]}`
	if _, err := hclfile.ParseCode("f.tf.json", []byte("\uFEFF"+wide)); err != nil {
		t.Errorf("wide JSON: %v", err)
	}
}
