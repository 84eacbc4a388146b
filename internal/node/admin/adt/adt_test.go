package adt

import (
	"testing"

	"dentinel/internal/identity"
	"dentinel/internal/node/hl7"
)

func TestAChangeReachesOnlyThePatientOfItsAuthority(t *testing.T) {
	for _, c := range []struct {
		issuer, site, authority string
		first, reaches          bool
	}{
		{"A", "", "A", false, true}, {"", "A", "A", false, true}, {"A", "A", "", false, true}, {"", "", "A", true, true},
		{"A", "", "", true, true}, {"", "", "", true, true},
		{"A", "", "B", true, false}, {"", "A", "B", true, false}, {"B", "A", "", true, false}, {"", "", "A", false, false},
	} {
		was := identity.Identity{Name: "Roe^Ann", ID: "1", Issuer: c.issuer, Sex: "F"}
		merge := hl7.Update{
			Prior: hl7.Identifier{ID: "1", Authority: c.authority, First: c.first},
			Now:   hl7.Identifier{ID: "2", Authority: c.authority}, Name: new("Doe^Ann"),
		}
		want := was
		if c.reaches {
			want.ID, want.Name = "2", "Doe^Ann"
		}
		if got := apply(merge, was, c.site); got != want {
			t.Errorf("%+v gives %+v", c, got)
		}
	}
	across := hl7.Update{Prior: hl7.Identifier{ID: "1", Authority: "A"}, Now: hl7.Identifier{ID: "2", Authority: "B"}}
	if got := apply(across, identity.Identity{ID: "1"}, "A"); got != (identity.Identity{ID: "2", Issuer: "B"}) {
		t.Errorf("a merge into another authority gives %+v", got)
	}
}
