package bank

import (
	"fmt"
	"maps"
	"slices"
	"testing"
)

func TestEntities(t *testing.T) {
	for text, want := range map[string]string{
		"*48 impacted tooth (K01.100)":                        "[48] [K01.1]",
		"1.*36,37 pulpitis（K04.001）2.＊３８ root (k08.300x002)":  "[36 37 38] [K04.001 K08.300X002]",
		"*36*37 missing; 46、47 decayed (K02)":                 "[36 37 46 47] [K02]",
		"teeth 12-22, *44 to *46, 3.8 and *75":                "[11 12 21 22 38 44 45 46 75] []",
		"absence of 33-35-37":                                 "[33 34 35 37] []",
		"18-48":                                               "[18 48] []",
		"implant 4.1*12mm at *46, 4.8 x 14, torque 35, 25Ncm": "[46] []",
		"15 mg for 11-14 days, 37% acid, 21 mm, 32 N·cm":      "[] []",
		"a 45-year-old, aged 45, on 2024-11-12 at 11:15":      "[] []",
		"19, 50, 136 and 36.5 are no teeth":                   "[] []",
		"36 missing, 37 not, 38 has, 47 minor":                "[36 37 38 47] []",
	} {
		e := entitiesOf(text)
		if got := fmt.Sprint(slices.Sorted(maps.Keys(e.teeth)), slices.Sorted(maps.Keys(e.codes))); got != want {
			t.Errorf("%q names %s, want %s", text, got, want)
		}
	}
}

func TestClauses(t *testing.T) {
	got := clauses("1. *36 caries (K02.900); 2. Pulpitis of 3.7. Review\n\n牙周炎。 4.1 mm")
	if want := []string{"1. *36 caries (K02.900);", "2. Pulpitis of 3.7.", "Review", "牙周炎。", "4.1 mm"}; !slices.Equal(got,
		want) {
		t.Errorf("got %q", got)
	}
}
