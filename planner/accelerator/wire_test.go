package accelerator

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
)

func bytesField(number protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), value)
}

func mapEntry(number protowire.Number, name string) []byte {
	return bytesField(number, slices.Concat(bytesField(1, []byte(name)), bytesField(2, []byte("schema"))))
}

func capabilities(optional uint64) []byte {
	return bytesField(6, protowire.AppendVarint(protowire.AppendTag(nil, 2, protowire.VarintType), optional))
}

func TestPruningDropsOnlyUnusedTypes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var whole, want []byte
		for range random.IntN(30) {
			number, name := protowire.Number(1+random.IntN(14)), []string{"used", "unused"}[random.IntN(2)]
			whole = append(whole, mapEntry(number, name)...)
			if name == "used" || !slices.Contains([]protowire.Number{2, 3, 8, 9, 11}, number) {
				want = append(want, mapEntry(number, name)...)
			}
		}
		got, err := schemas{provider: whole, identity: slices.Concat(mapEntry(1, "unused"), mapEntry(1, "used"))}.prune(typeSet{"used": true})
		if err != nil || !bytes.Equal(got.provider, want) || !bytes.Equal(got.identity, mapEntry(1, "used")) {
			t.Fatalf("pruned %q to %q and %q, %v; want %q", whole, got.provider, got.identity, err, want)
		}
	}
}

func TestWhatIsCacheable(t *testing.T) {
	for name, test := range map[string]struct {
		schemas
		want bool
	}{
		"optional":         {schemas{provider: capabilities(1)}, true},
		"not optional":     {schemas{provider: capabilities(0)}, false},
		"no capabilities":  {schemas{provider: mapEntry(2, "a")}, false},
		"warning":          {schemas{provider: slices.Concat(capabilities(1), bytesField(4, nil))}, false},
		"identity warning": {schemas{provider: capabilities(1), identity: bytesField(2, nil)}, false},
	} {
		if got := test.cacheable(); got != test.want {
			t.Errorf("%s: cacheable is %v", name, got)
		}
	}
}

func FuzzPrune(f *testing.F) {
	f.Add(slices.Concat(mapEntry(2, "used"), capabilities(1), mapEntry(3, "unused")))
	f.Add(mapEntry(2, "cut short")[:6])
	f.Add([]byte{0x12, 0x01, 0xff})
	f.Fuzz(func(t *testing.T, message []byte) {
		once, err := schemas{provider: message}.prune(typeSet{"used": true})
		if err != nil {
			return
		}
		if twice, err := once.prune(typeSet{"used": true}); err != nil || !bytes.Equal(once.provider, twice.provider) {
			t.Errorf("pruning %q again gave %q, %v", once.provider, twice.provider, err)
		}
	})
}

func FuzzHandshake(f *testing.F) {
	for _, line := range []string{"1|5|unix|/tmp/a|grpc|", "1|6|unix|/tmp/a|grpc\r", "1|4|unix|/tmp/a|netrpc", "1|5|tcp|127.0.0.1:1|grpc|", "||||", ""} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		if spoken, _, err := parseHandshake(line); err == nil && (spoken != 5 && spoken != 6 || !strings.Contains(line, "|unix|")) {
			t.Errorf("%q was accepted as protocol %d", line, spoken)
		}
	})
}

func TestACrashReportStartsAtThePanicHoweverItArrives(t *testing.T) {
	const stderr = "{\"@message\": \"no panic: here\"}\n\nfatal error: out of memory\n\ngoroutine 1\n"
	for size := 1; size <= len(stderr); size++ {
		var report crashReport
		for chunk := range slices.Chunk([]byte(stderr), size) {
			if _, err := report.Write(chunk); err != nil {
				t.Fatal(err)
			}
		}
		if got := report.String(); got != "fatal error: out of memory\n\ngoroutine 1" {
			t.Fatalf("in chunks of %d: %q", size, got)
		}
	}
}

func TestWhatSplitsTheCache(t *testing.T) {
	base := Run{
		Env:    map[string]string{"HOME": "/a", "KEY_FILE": "/a/key", "REGION": "north", "TOKEN": "first", "BETA": "true"},
		Secret: []string{"TOKEN", "BETA"},
	}
	for change, splits := range map[string]bool{
		"HOME=/b": false, "KEY_FILE=/b/key": false, "TOKEN=second": false, "DRIFTLESS_RUN=7": false, "TF_VAR_size=2": false,
		"REGION=south": true, "TOKEN=": true, "BETA=false": true, "NEW=x": true,
	} {
		changed := Run{Env: maps.Clone(base.Env), Secret: base.Secret}
		name, value, _ := strings.Cut(change, "=")
		changed.Env[name] = value
		if got := cacheKey("h1:a", base) != cacheKey("h1:a", changed); got != splits {
			t.Errorf("%s: splits is %v", change, got)
		}
	}
	if cacheKey("h1:a", base) == cacheKey("h1:b", base) {
		t.Error("two providers share a key")
	}
}
