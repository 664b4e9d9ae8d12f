package spelling

import (
	"strings"
	"testing"
)

func TestNearest(t *testing.T) {
	known := []string{"x", "y", "keys", "button", "duration_ms", "direction", "PageDown"}
	for word, want := range map[string]string{
		"keys":                          "keys",
		"key":                           "keys",
		"buton":                         "button",
		"duration":                      "duration_ms",
		"PAGE_DOWN":                     "PageDown",
		"z":                             "x",
		strings.Repeat("button", 1<<16): "button",
	} {
		if got := Nearest(word, known); got != want {
			t.Errorf("Nearest(%.20q) = %q, want %q", word, got, want)
		}
	}
	if got := Nearest("keys", nil); got != "" {
		t.Errorf("with no known names: %q", got)
	}
}
