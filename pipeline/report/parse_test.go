package report_test

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	. "dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

var shortLabels = map[string]Label{
	"filling": Restoration, "endo": EndodonticTreatment, "prosthesis": ProsthesisRelated, "impacted": Impacted,
	"remnant":  RootRemnant,
	"fracture": RootFracture, "lesion": LesionRelated, "partial": MaxillaPartiallyIncluded,
	"nomaxilla": MaxillaNotIncluded,
	"nosinuses": SinusesNotIncluded, "nocondyles": CondylesNotIncluded, "perio": Periodontitis, "lytic": OsteolyticLesion,
	"sclerotic": OsteoscleroticLesion, "sinus": SinusPathology, "artefact": PoorQuality, "close": ToothCloseToCanal,
	"lesionclose": LesionCloseToCanal,
	"Llingual":    LeftCanalLingual, "Lbuccal": LeftCanalBuccal, "Rlingual": RightCanalLingual,
	"Rbuccal": RightCanalBuccal,
}

// expected expands "+crown@36,37 -lytic ?caries@46" to one tuple for each place.
func expected(short string) []string {
	var all []string
	for word := range strings.FieldsSeq(short) {
		name, places, _ := strings.Cut(word[1:], "@")
		if label, ok := shortLabels[name]; ok {
			name = string(label)
		}
		for place := range strings.SplitSeq(places, ",") {
			all = append(all, strings.TrimSuffix(word[:1]+name+"@"+place, "@"))
		}
	}
	slices.Sort(all)
	return all
}

// tuples lists a reading as expected does. Of the labels of the whole scan, only the sinuses' has its side.
func tuples(r report.Reading) []string {
	var all []string
	for sign, items := range map[string][]report.Item{"+": r.Findings, "-": r.Negatives, "?": r.NotAssessed} {
		for _, i := range items {
			switch {
			case i.Label.Tooth() != 0:
				all = append(all, fmt.Sprint(sign, ToothCloseToCanal, "@", i.Label.Tooth()))
			case i.Tooth != 0:
				all = append(all, fmt.Sprint(sign, i.Label, "@", i.Tooth))
			case i.Side != "" && (i.Label == SinusPathology || i.Label.Kind() == ToothKind):
				all = append(all, fmt.Sprint(sign, i.Label, "@", i.Side))
			default:
				all = append(all, fmt.Sprint(sign, i.Label))
			}
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

type score struct{ right, found, wanted int }

func (s *score) add(t *testing.T, name, text, short string) {
	t.Helper()
	reading := report.Parse(text)
	got, want := tuples(reading), expected(short)
	wrong := slices.DeleteFunc(slices.Clone(got), func(tuple string) bool { return slices.Contains(want, tuple) })
	missed := slices.DeleteFunc(slices.Clone(want), func(tuple string) bool { return slices.Contains(got, tuple) })
	if len(wrong)+len(missed) > 0 {
		t.Logf("%s: wrong %v, missed %v", name, wrong, missed)
	}
	s.right, s.found, s.wanted = s.right+len(got)-len(wrong), s.found+len(got), s.wanted+len(want)
	spans := slices.Clone(reading.Unparsed)
	for _, item := range slices.Concat(reading.Findings, reading.Negatives, reading.NotAssessed) {
		spans = append(spans, item.Span)
	}
	for _, span := range spans {
		if span == "" || !strings.Contains(text, span) {
			t.Errorf("%s: %q is not verbatim", name, span)
		}
	}
}

func (s *score) require(t *testing.T, least float64) {
	t.Helper()
	precision, recall := float64(s.right)/float64(s.found), float64(s.right)/float64(s.wanted)
	if t.Logf("precision %.3f, recall %.3f, of %d items", precision, recall, s.wanted); precision < least ||
		recall < least || s.wanted == 0 {
		t.Fail()
	}
}

// The expected values are model-labelled.
func TestParseRealReports(t *testing.T) {
	read := func(path string) string {
		text, err := os.ReadFile("../../../shared/" + path)
		if os.IsNotExist(err) {
			t.Skip("the real reports are not here")
		} else if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	// Each of the paper's Figures 3 to 6 prints its report twice.
	figures := strings.Split(read("papers/evident-cbct.txt"), "Reference ToothFairy4 Report")
	var s score
	s.add(t, "F001", read("reference/reports/F001.txt"),
		"+missing@right +implant@36 +prosthesis@35,36,right +endo@35 -lytic -sclerotic +partial +nocondyles")
	s.add(t, "P001", read("reference/reports/P001.txt"), "-lytic -sclerotic +partial +nocondyles")
	s.add(t, "Figure 3", figures[1],
		`+missing@14,15,18,25,28,36,38 +implant@15,36 +prosthesis@15,36 +crown@24,26,35,37,45,46
		+filling@24,26,27,34,35,45,46,47,48 +endo@14,16,24,26,37,46 ?prosthesis@24,26,27
		+post@24,26,35,45,46 +partial -nosinuses -sinus +nocondyles`)
	s.add(t, "Figure 4", figures[3],
		`+atrophy_mandible +atrophy_maxilla +missing@12,14,16,17,18,24,25,26,27,28,33,35,36,37,38,44,45,46,47,48
		+endo@15,23,34,43 +crown@23,34,43 +remnant@11,13,15,21,22 +partial +nocondyles`)
	s.add(t, "Figure 5", figures[5], "+impacted@38,48 +close@38,48 +nomaxilla +nocondyles")
	s.add(t, "Figure 6", figures[7], "+impacted@38,48 +close@38,48 -lytic -sclerotic +partial +nocondyles")
	s.require(t, 0.9)
}

// Each file holds invented reports: "=== name", the text, "---" and the model-labelled tuples.
func TestParseInventedReports(t *testing.T) {
	files, err := os.ReadDir("testdata/reports")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		t.Run(file.Name(), func(t *testing.T) {
			all, err := os.ReadFile("testdata/reports/" + file.Name())
			if err != nil {
				t.Fatal(err)
			}
			var s score
			for _, one := range strings.Split(string(all), "=== ")[1:] {
				name, rest, _ := strings.Cut(one, "\n")
				text, want, _ := strings.Cut(rest, "\n---\n")
				s.add(t, name, text, want)
			}
			s.require(t, 0.95)
		})
	}
}

func TestParseSentences(t *testing.T) {
	for text, want := range map[string]string{
		"Missing 3.6, 3.7 and 4.6.":                                                     "+missing@36,37,46",
		"Teeth 34-37 are missing.":                                                      "+missing@34,35,36,37",
		"Absence of 38-48.":                                                             "+missing@38,48",
		"Absence of 14-16-17. Crowns on 24-26.":                                         "+missing@14,16,17 +crown@24,26",
		"Bridge from 12 to 22.":                                                         "+prosthesis@11,12,21,22",
		"Edentulous third quadrant.":                                                    "+missing@31,32,33,34,35,36,37,38",
		"The lower left first molar is carious.":                                        "+caries@36",
		"A lower first molar is carious.":                                               "+caries",
		"LR6 and UL4 are root filled.":                                                  "+endo@24,46",
		"#19 and #30 have crowns; #14 is missing.":                                      "+crown@36,46 +missing@26",
		"#14 is missing.":                                                               "",
		"Caries in 75 and a filling in 36.":                                             "+filling@36",
		"Implant at 36 (4.1 x 12 mm), 11 mm above the canal.":                           "+implant@36",
		"45 year old, seen on 12/11/2021. Caries, 3.6 mm deep.":                         "+caries",
		"No caries under the crown on 36.":                                              "-caries@36 +crown@36",
		"Root fracture of 21 cannot be excluded.":                                       "?fracture@21",
		"Extraction of 48 is recommended. Implant planned at 36.":                       "",
		"Caries on 36, crown on 37 and no lesion at the apex of 38":                     "+caries@36 +crown@37 -lesion@38",
		"Crown on 36. No crown on 36.":                                                  "?crown@36",
		"Not assessed (metal): caries at 36; periodontitis.":                            "?caries@36 ?perio",
		"46 has a post and core.":                                                       "+filling@46 +post@46",
		"Metal post in the root of 25, with a crown.":                                   "+post@25 +crown@25",
		"Fibre posts in 11 and 21. No post in 22.":                                      "+post@11,21 -post@22",
		"Post-retained crown on 12.":                                                    "+post@12 +crown@12",
		"Post-operative changes at 36. Status post surgery at 46.":                      "",
		"Orthodontic brackets on 13-15.":                                                "+orthodontic_appliance@13,14,15",
		"Fixed orthodontic appliance in place.":                                         "+orthodontic_appliance",
		"Bonded retainer from 33 to 31.":                                                "+orthodontic_appliance@31,32,33",
		"Previous orthodontic treatment.":                                               "",
		"Vertical bone loss at 36 and 37.":                                              "+perio +bone_loss@36,37",
		"Mild bone loss at 36.":                                                         "+perio",
		"Generalised bone loss.":                                                        "+perio",
		"Peri-implant bone loss at 36.":                                                 "",
		"Radiographic template with teeth at 35 and 36.":                                "+rootless_tooth@35,36",
		"Denture teeth at 45 and 46.":                                                   "+rootless_tooth@45,46",
		"A mesiodens lies between 11 and 21.":                                           "+extra_tooth",
		"Retained primary molar above the impacted 45.":                                 "+extra_tooth +impacted@45",
		"No supernumerary teeth.":                                                       "-extra_tooth",
		"Periapical radiolucency in position 36, to be checked.":                        "+lesion@36 +lytic",
		"Dense bone island on the left, to be checked.":                                 "+sclerotic",
		"38 is impacted (canal lingual to the roots, no bone between tooth and canal).": "+impacted@38",
		"Maxillary sinus pathology.":                                                    "+sinus",
		"No maxillary sinus pathology.":                                                 "-sinus",
	} {
		if got := tuples(report.Parse(text)); !slices.Equal(got, expected(want)) {
			t.Errorf("%q gives %v", text, got)
		}
	}
}

func TestParseLeavesALoneArticleUnparsed(t *testing.T) {
	for _, title := range []string{"", report.Report{}.Title() + "\nMandible:\n"} {
		r := report.Parse(title + "Caries at 36.\nThe")
		if r.Polarity(Caries, 36) != report.Positive {
			t.Errorf("under %q the findings are %v", title, r.Findings)
		}
		if !slices.Equal(r.Unparsed, []string{"The"}) {
			t.Errorf("under %q the unparsed text is %q", title, r.Unparsed)
		}
	}
}

func TestParseStatesAndPolarities(t *testing.T) {
	r := report.Parse("Missing teeth: 36, 38, 45. Tooth 38 is impacted. Root remnant of 45. Implant at 46, " +
		"4.1 x 10 mm. Teeth 31-33 are present.\n" +
		"No caries. Possible crown on 32. A filling in the 4th quadrant. Moderate mandibular atrophy. " +
		"The maxilla is not included. Nasal septum deviated.")
	for tooth, want := range map[FDI]State{
		36: Absent, 38: Present, 45: Present, 46: Absent, 32: Present, 37: NotAssessed, 11: NotAssessed,
	} {
		if got := r.Teeth[tooth].State; got != want {
			t.Errorf("%d is %s", tooth, got)
		}
	}
	for _, c := range []struct {
		label Label
		tooth FDI
		want  report.Polarity
	}{
		{Missing, 36, report.Positive}, {Missing, 46, report.Positive}, {Missing, 38, report.Negative},
		{Missing, 37, report.Unmentioned},
		{Caries, 33, report.Negative}, {Caries, 11, report.Unknown}, {Crown, 32, report.Unknown},
		{Crown, 33, report.Unmentioned},
		{Restoration, 44, report.Unknown}, {Restoration, 34, report.Unmentioned}, {AtrophySevere, 0, report.Negative},
		{MaxillaPartiallyIncluded, 0, report.Negative}, {Periodontitis, 0, report.Unmentioned},
	} {
		if got := r.Polarity(c.label, c.tooth); got != c.want {
			t.Errorf("%s at %d is %s", c.label, c.tooth, got)
		}
	}
	implant := r.Findings[slices.IndexFunc(r.Findings, func(i report.Item) bool { return i.Label == Implant })]
	if !reflect.DeepEqual(implant.Measurements, mm{DiameterMM: 4.1, LengthMM: 10}) ||
		implant.Span != "Implant at 46, 4.1 x 10 mm." {
		t.Errorf("the implant is %+v", implant)
	}
	if !slices.Equal(r.Unparsed, []string{"Nasal septum deviated."}) || len(r.Removed) != 2 || !r.Mentions(32) ||
		r.Mentions(37) || r.Mentions(11) {
		t.Errorf("unparsed %q, removed %v, teeth %v", r.Unparsed, r.Removed, r.Teeth)
	}
}

func TestMergeLeavesADisagreementUnknown(t *testing.T) {
	a := report.Parse("36 and 47 are missing. Caries on 35. Crown on 34. Osteolytic lesion. " +
		"Maxilla partially included. Possible fracture of the root of 33.")
	b := report.Parse("36 is present; 47 is missing. No caries. No osteolytic lesions. Maxilla not included. " +
		"Root fracture of 33.")
	for _, merged := range []report.Reading{report.Merge(a, b), report.Merge(b, a)} {
		want := "+missing@47 +crown@34 +fracture@33 -caries ?missing@36 ?caries@35 ?lytic ?partial ?nomaxilla"
		if got := tuples(merged); !slices.Equal(got, expected(want)) {
			t.Errorf("got %v", got)
		}
		if merged.Teeth[36].State != NotAssessed || merged.Polarity(Caries, 35) != report.Unknown ||
			merged.Polarity(Caries, 34) != report.Negative {
			t.Errorf("36 is %+v", merged.Teeth[36])
		}
		if got := merged.Teeth[11]; merged.Polarity(Crown, 11) == report.Negative || got.State != NotAssessed {
			t.Errorf("11 is %+v", got)
		}
	}
}
