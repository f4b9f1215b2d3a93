package hclfile_test

import (
	"encoding/json"
	"flag"
	"reflect"
	"testing"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"pgregory.net/rapid"

	"driftless/internal/hclfile"
	"driftless/internal/stack"
)

func roundTrip(t rapid.TB, want stack.Settings) {
	text, err := hclfile.RenderSettings(want)
	if err != nil {
		t.Fatal(err)
	}
	file, err := hclfile.Parse("f", text)
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	var got stack.Settings
	if err := hclfile.Decode(file, nil, func(b *hclfile.Body) { got = b.Settings() }); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %s (%v), want %s, from:\n%s", got, err, want, text)
	}
}

func TestSettingsSurviveRendering(t *testing.T) {
	roundTrip(t, stack.Settings{
		Attributes: map[string]json.RawMessage{
			"big": []byte(`9223372036854775809`), "none": []byte(`null`), "empty": []byte(`[{},[]]`),
			"role": []byte(`{"for":[1,null,"a"],"null":true,"x y":0.1}`),
		},
		Blocks: map[string]stack.Settings{"workspaces": {Attributes: map[string]json.RawMessage{"name": []byte(`"${db}"`)}}},
	})
}

// TestMain fixes the seed of the property tests; -rapid.seed still overrides it.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

func TestRenderedTextStaysText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("$%{}~\"\\\n\r\tué😀\x00"))).Draw(t, "text")
		value, _ := json.Marshal(map[string]string{text: text})
		roundTrip(t, stack.Settings{Attributes: map[string]json.RawMessage{"a": value}})
	})
}

func TestRenderingRefusesANameThatIsCode(t *testing.T) {
	if _, err := hclfile.RenderSettings(stack.Settings{Attributes: map[string]json.RawMessage{"a = 1\nb": []byte("1")}}); err == nil {
		t.Fatal("no error")
	}
}

// Whatever JSON a setting holds, the engine must read the same from the HCL that is written for it.
func FuzzSettingsAreWrittenAsTheyAre(f *testing.F) {
	for _, seed := range []string{`"${a} $${b} $$${c} %%{d}"`, `{"for": [1, null], "a b": "\u0000\r\n"}`, `-1.5e-7`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data string) {
		value, err := hclfile.FromJSON([]byte(data))
		if err != nil || len(data) > 64 { // A longer one could pass the limit on nesting.
			return
		}
		want, err := hclfile.ToJSON(value)
		if err != nil {
			return
		}
		text := append([]byte("a = "), hclfile.Literal(value).Bytes()...)
		file, err := hclfile.Parse("f", text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		settings, err := hclfile.Settings(file.Body.(*hclsyntax.Body), nil)
		if got := settings.Attributes["a"]; err != nil || string(got) != string(want) {
			t.Errorf("%s came back from %s as %s, %v", want, text, got, err)
		}
	})
}
