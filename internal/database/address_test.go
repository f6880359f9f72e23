package database

import (
	"slices"
	"strings"
	"testing"
)

func TestParseAddress(t *testing.T) {
	for spec, want := range map[string]string{
		"db://u:p@h:1/d#people":      "people",
		"db://u:p%23%40@h/d#my%20t":  "my t",
		"db://u@h/d?x=y#100% #1 @me": "100% #1 @me",
		"db:///d":                    "",
	} {
		if a, err := ParseAddress(spec, "db"); err != nil || a.Table != want {
			t.Errorf("%s: table %q, %v; want %q", spec, a.Table, err, want)
		}
	}
}

func TestUnescapedPasswordIsRefusedUnseen(t *testing.T) {
	for _, password := range []string{"se#cret", "12#cret", "12/cret", "12?cret", "se@x/cret", "se@x#cret", "se%cret", "se cret"} {
		if _, err := ParseAddress("db://u:"+password+"@h/d#t", "db"); err == nil || strings.Contains(err.Error(), "cret") {
			t.Errorf("%s: %v", password, err)
		}
	}
}

func TestSplitName(t *testing.T) {
	for name, want := range map[string][]string{
		"t": {"t"}, "s.t": {"s", "t"}, `s."a.b"`: {"s", "a.b"}, `we"ird`: {`we"ird`}, "s.": nil, "a\nb": nil,
	} {
		if got, _ := SplitName(name); !slices.Equal(got, want) {
			t.Errorf("%q: %q, want %q", name, got, want)
		}
	}
}
