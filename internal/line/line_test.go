package line

import "testing"

func TestFit(t *testing.T) {
	for text, want := range map[string]string{"": "", "héllo": "héllo", "héllo!": "héll…", "a\nb\x1b\u202e": "a b  "} {
		if got := Fit(text, 5); got != want {
			t.Errorf("Fit(%q) = %q, want %q", text, got, want)
		}
	}
}
