package bank

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"dentinel/pipeline/evidence"
)

// scanWith returns a projected record in which every tooth is present that is not missing.
func scanWith(findings ...evidence.Finding) evidence.Record {
	record := evidence.Record{Schema: evidence.Schema, Teeth: map[evidence.FDI]evidence.Tooth{}}
	for _, position := range evidence.Positions() {
		record.Teeth[position] = evidence.Tooth{State: evidence.Present}
	}
	for i, f := range findings {
		f.ID = fmt.Sprint("f", i+1)
		if record.Findings = append(record.Findings, f); f.Label == evidence.Missing {
			record.Teeth[f.Tooth] = evidence.Tooth{State: evidence.Absent}
		}
	}
	return evidence.Project(record)
}

func at(label evidence.Label, tooth evidence.FDI) evidence.Finding {
	return evidence.Finding{Label: label, Tooth: tooth}
}

func TestWhichClausesSurvive(t *testing.T) {
	record := scanWith(at(evidence.Impacted, 48), at(evidence.Missing, 36), at(evidence.Missing, 46),
		at(evidence.Implant, 46),
		at(evidence.Missing, 18), at(evidence.EndodonticTreatment, 21), at(evidence.Periodontitis, 0))
	for field, verdicts := range map[Field]map[string]bool{
		Diagnosis: {
			"*21 status after root canal treatment.": true,
			"*22 status after root canal treatment.": false,
			"*48 impacted tooth (K01.100).":          false, // the scan has said so
			"*48 caries.":                            false,
			"*48 (K02.900)":                          false,
			"Acute pulpitis.":                        false,
			"Chronic apical periodontitis.":          false,
			"Extraction of *48.":                     false,
			"*48.":                                   false,
		},
		Plan: {
			"Extraction of *48.":                         true,
			"Elective extraction of the impacted teeth.": true,
			"Implant restoration of 36":                  true,
			"Full crown on tooth 2.1.":                   true,
			"Scaling and root planing.":                  true,
			"Extraction of *38.":                         false,
			"Extraction of *38, *48.":                    false,
			"Extraction of *36 and implant at *48.":      false,
			"Extraction.":                                false,
			"No extraction of *48.":                      false,
			"Extraction of *48?":                         false,
			"Extraction of the left impacted tooth.":     false,
			"Extraction of *48 (K01.101).":               false,
			"Extraction of *85.":                         false,
			"Implant at *46.":                            false, // it has one
			"Implant at *18.":                            false,
			"Implant 4.1*12 mm at *36.":                  false,
			"拔除*48":                                      false,
		},
		Advice: {
			"Maintain oral hygiene.":                true,
			"Return if there is any discomfort.":    true,
			"Amoxicillin three times a day.":        false,
			"Mrs Lee is to maintain oral hygiene.":  false,
			"Maintain oral hygiene of *48.":         false,
			"Regular check-ups for the implant.":    false,
			"Regular check-ups, at 13800138000.":    false,
			"Regular check-ups for existing caries": false,
		},
	} {
		for text, want := range verdicts {
			entry := complete(Evidence, record, nil, Record{field: text}).Fields[slices.Index(Fields(), field)]
			if got := slices.ContainsFunc(entry.Clauses, func(c Clause) bool { return c.Origin == Retrieved }); got != want {
				t.Errorf("%s %q: kept is %t", field, text, got)
			}
		}
	}
}

func twoCases() *Bank {
	return &Bank{
		Encoder: "e",
		Prior: Record{
			Complaint: "Pain.", Diagnosis: "*38, *48 impacted (K01.100). Gingivitis.",
			Plan:      "Extraction of *38. Extraction of *48.",
			Treatment: "Extraction of *48.", Advice: "1. Regular check-ups. 2. Maintain oral hygiene.",
		},
		Cases: []Case{
			{
				Embedding: []float32{1, 0},
				Record:    Record{Diagnosis: "gingivitis; *48 mesial impaction (K01.1)", Advice: "Maintain oral hygiene"},
			},
			{Embedding: []float32{0, 1}, Record: Record{Complaint: "A gap.", Diagnosis: "*48 impacted. *36 missing."}},
		},
	}
}

func TestTheFourAuthorities(t *testing.T) {
	const prior = "Main appeal prior Pain.|Diagnosis prior *38, *48 impacted (K01.100).|Diagnosis prior Gingivitis.|"
	const rest = "Treatment plan prior Extraction of *38.|Treatment plan prior Extraction of *48.|Handle prior " +
		"Extraction of *48.|" +
		"Doctor advices prior 1. Regular check-ups.|Doctor advices prior 2. Maintain oral hygiene.|"
	for _, c := range []struct {
		authority Authority
		embedding []float32
		want      string
	}{
		{None, []float32{1, 0}, prior + rest},
		{
			Full, []float32{0.2, 0.9},
			"Main appeal retrieved A gap.|Diagnosis retrieved *48 impacted.|Diagnosis retrieved *36 missing.|",
		},
		{Bounded, []float32{0.2, 0.9}, prior + rest},
		{Bounded, []float32{0.9, 0.2}, prior + "Diagnosis retrieved *48 mesial impaction (K01.1)|" + rest},
		{"", []float32{0.9, 0.2}, "Oral Check scan Tooth 48 is impacted or malerupted.f1|" +
			"Oral Check scan From the CBCT alone: its report says what was not assessed.|Diagnosis scan *48 impacted or " +
			"malerupted tooth (K01.1).f1|" +
			"Treatment plan prior Extraction of *48.f1|Doctor advices retrieved Maintain oral hygiene|Doctor advices prior " +
			"Regular check-ups.|"},
	} {
		completion, err := twoCases().Complete(Query{
			scanWith(at(evidence.Impacted, 48)), &Embedding{"e", c.embedding}, c.authority,
		})
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, entry := range completion.Fields {
			for _, clause := range entry.Clauses {
				got += fmt.Sprintf("%s %s %s%s|", entry.Field, clause.Origin, clause.Text, strings.Join(clause.Findings, ""))
			}
		}
		if got != c.want {
			t.Errorf("%q gives\n%s\nwant\n%s", c.authority, got, c.want)
		}
	}
}

func TestWithoutRetrievalOnlyEvidenceGoesOn(t *testing.T) {
	for cause, c := range map[string]struct {
		bank      *Bank
		embedding *Embedding
	}{
		"no bank":            {nil, nil},
		"empty":              {&Bank{Encoder: "e"}, &Embedding{"e", []float32{1, 0}}},
		"without the bank's": {twoCases(), nil},
		"another encoder":    {twoCases(), &Embedding{"other", []float32{1, 0}}},
	} {
		query := Query{Record: scanWith(at(evidence.Missing, 36)), Embedding: c.embedding}
		completion, err := c.bank.Complete(query)
		if err != nil || !strings.Contains(completion.Text(), "*36 missing") ||
			!strings.Contains(strings.Join(completion.Notes, ""), cause) {
			t.Errorf("%s: %+v, %v", cause, completion, err)
		}
		query.Authority = Full
		if _, err := c.bank.Complete(query); !errors.Is(err, ErrNoRetrieval) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: full gives %v", cause, err)
		}
	}
}

// The first feature has the larger swings, and would decide alone. The last is constant.
func TestRetrievalStandardisesByTheBank(t *testing.T) {
	cases := []Case{
		{ID: "a", Embedding: []float32{10, 1.01, 1.01, 5}}, {ID: "b", Embedding: []float32{12, 0.99, 0.99, 5}},
	}
	got, cosine := nearest(cases, []float32{10, 0.99, 0.99, 7})
	if got.ID != "b" || math.Abs(cosine-1.0/3) > 1e-4 {
		t.Errorf("got %s at %v, want b at 1/3", got.ID, cosine)
	}
}

// A planted clause knows what it names, so the properties do not rest on the code that reads clauses.
type planted struct {
	text     string
	teeth    []evidence.FDI
	code     string
	label    evidence.Label // which must hold at each tooth
	poisoned bool           // it names something that no scan shows
}

var fewTeeth = rapid.SampledFrom([]evidence.FDI{16, 36, 48})

func drawClause(t *rapid.T) planted {
	p := rapid.SampledFrom([]planted{
		{text: "@ impacted", code: "K01.1", label: evidence.Impacted},
		{text: "extraction of impacted @", label: evidence.Impacted},
		{text: "@ missing", code: "K08.1", label: evidence.Missing},
		{text: "implant placement at @", label: evidence.Missing},
		{text: "resin filling of @", code: "K02.9", label: evidence.Caries},
		{text: "@ root filled", label: evidence.EndodonticTreatment},
		{text: "@ pulpitis", code: "K04.001", poisoned: true}, {text: "@ not impacted", poisoned: true},
		{text: "amoxicillin 25 mg for @", poisoned: true}, {text: "implant 4.1*12 at @", poisoned: true},
	}).Draw(t, "clause")
	p.teeth = rapid.SliceOfNDistinct(fewTeeth, 0, 2, rapid.ID).Draw(t, "teeth")
	var names []string
	for _, tooth := range p.teeth {
		form := rapid.SampledFrom([]string{"*%d%d", "%d%d", "tooth %d.%d"}).Draw(t, "form")
		names = append(names, fmt.Sprintf(form, tooth.Quadrant(), tooth.FromMidline()))
	}
	p.text = strings.TrimSpace(strings.Replace(p.text, "@", strings.Join(names, ", "), 1))
	if p.code != "" {
		p.text += " (" + p.code + ")"
	}
	p.text += rapid.SampledFrom([]string{".", ";"}).Draw(t, "mark")
	return p
}

func drawRecord(t *rapid.T, known map[string]planted) Record {
	record := Record{}
	for _, field := range Fields() {
		for _, p := range rapid.SliceOfN(rapid.Custom(drawClause), 0, 3).Draw(t, string(field)) {
			record[field], known[p.text] = record[field]+p.text+" ", p
		}
	}
	return record
}

func TestBoundedAddsNoEntityToThePrior(t *testing.T) {
	admitted := 0
	rapid.Check(t, func(t *rapid.T) {
		known := map[string]planted{}
		prior := drawRecord(t, known)
		for range 10 {
			for _, entry := range complete(Bounded, evidence.Record{}, prior, drawRecord(t, known)).Fields {
				named := map[Origin]set[string]{FromPrior: {"": true}, Retrieved: {}}
				for _, clause := range entry.Clauses {
					named[clause.Origin][known[clause.Text].code] = true
					for _, tooth := range known[clause.Text].teeth {
						named[clause.Origin][fmt.Sprint(tooth)] = true
					}
				}
				added := named[Retrieved]
				if added.shared(named[FromPrior]) < len(added) || entry.Field != Diagnosis && len(added) > 0 {
					t.Fatalf("%s: %q became %q", entry.Field, prior[entry.Field], entry.Text())
				}
				admitted += len(added)
			}
		}
	})
	if admitted == 0 {
		t.Error("nothing was ever admitted")
	}
}

func TestBoundedAddsNoEntityWhateverTheText(t *testing.T) {
	pieces := []string{"3", "6", "36", "*", ".", " ", "-", ";", "\n", "K01", ".1", "mg", "x", "1. ", "（", "to"}
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 12), func(s []string) string {
		return strings.Join(s, "")
	})
	rapid.Check(t, func(t *rapid.T) {
		prior := Record{Diagnosis: text.Draw(t, "prior")}
		for range 30 {
			got := complete(Bounded, evidence.Record{}, prior, Record{Diagnosis: text.Draw(t, "retrieved")}).Record()[Diagnosis]
			if !entitiesOf(got).within(entitiesOf(prior[Diagnosis])) {
				t.Fatalf("%q became %q", prior[Diagnosis], got)
			}
		}
	})
}

func TestEvidenceAddsNoEntityToTheRecord(t *testing.T) {
	coded := map[string]evidence.Label{"K01.1": evidence.Impacted, "K08.1": evidence.Missing, "K02.9": evidence.Caries}
	finding := rapid.Custom(func(t *rapid.T) evidence.Finding {
		return at(rapid.SampledFrom(append(slices.Sorted(maps.Values(coded)), evidence.EndodonticTreatment)).Draw(t,
			"label"), fewTeeth.Draw(t, "tooth"))
	})
	survived := 0
	rapid.Check(t, func(t *rapid.T) {
		record, known := scanWith(rapid.SliceOfNDistinct(finding, 0, 6, fmtKey).Draw(t, "findings")...), map[string]planted{}
		holds := func(label evidence.Label, tooth evidence.FDI) bool {
			return slices.ContainsFunc(record.Findings, func(f evidence.Finding) bool {
				return (label == "" || f.Label == label) && (tooth == 0 || f.Tooth == tooth)
			})
		}
		for range 10 {
			completion := complete(Evidence, record, drawRecord(t, known), drawRecord(t, known))
			named := entitiesOf(completion.Text())
			for tooth := range named.teeth {
				if !holds("", evidence.FDI(tooth)) {
					t.Fatalf("tooth %d has no finding:\n%s", tooth, completion.Text())
				}
			}
			for code := range named.codes {
				if coded[code] == "" || !holds(coded[code], 0) {
					t.Fatalf("%s has no finding:\n%s", code, completion.Text())
				}
			}
			for _, entry := range completion.Fields {
				for _, clause := range entry.Clauses {
					p, borrowed := known[clause.Text], clause.Origin != FromScan
					unsupported := p.poisoned || !holds(p.label, 0) || slices.ContainsFunc(p.teeth, func(n evidence.FDI) bool {
						return !holds(p.label, n)
					})
					if slices.Contains([]Field{Complaint, History, Treatment}, entry.Field) ||
						borrowed && (unsupported || p.text == "" || entry.Field == OralCheck) {
						t.Fatalf("%s has %+v", entry.Field, clause)
					}
					if borrowed {
						survived++
					}
				}
			}
		}
	})
	if survived == 0 {
		t.Error("no borrowed clause ever survived")
	}
}

func fmtKey(f evidence.Finding) string { return fmt.Sprint(f.Label, f.Tooth) }
