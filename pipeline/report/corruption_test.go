package report_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	. "dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

// plausibleRecord draws a record such as an analysis gives.
func plausibleRecord(random *rand.Rand) Record {
	record := Record{
		Schema: Schema, Model: Model{Name: "example", Version: "1.0", Validation: "It was trained on simulation."},
	}
	chance := func(p float64) bool { return random.Float64() < p }
	size := func(from, to int) float64 { return float64(10*from+random.IntN(10*(to-from))) / 10 }
	add := func(p float64, f Finding) {
		if f.ID, f.Source = fmt.Sprint("f", len(record.Findings)+1), Measured; f.Measurements != nil {
			f.Measurements[ResolutionMM] = 0.5
		}
		if chance(p) {
			record.Findings = append(record.Findings, f)
		}
	}
	braces, receded := oneOf(random, 0, 0, 0, 0.9), oneOf(random, 0, 0, 0.1, 0.7)
	record.Teeth = teeth(func(p FDI) Tooth {
		switch {
		case chance(0.06):
			return Tooth{State: NotAssessed, Reason: oneOf(random, "outside the field of view", "tooth number in doubt")}
		case chance(0.15):
			add(0.4, Finding{Label: Missing, Tooth: p, Measurements: mm{BoneHeightMM: size(3, 18), BoneWidthMM: size(3, 12)}})
			add(0.3, Finding{Label: Implant, Tooth: p, Measurements: mm{LengthMM: size(8, 14), DiameterMM: size(3, 6)}})
			add(0.1, Finding{Label: RootlessTooth, Tooth: p})
			return Tooth{State: Absent}
		case p.ThirdMolar():
			details := map[string]string{}
			for range random.IntN(6) {
				d := oneOf(random, Details()...)
				details[d.Name] = d.Value
			}
			add(0.5, Finding{Label: Impacted, Tooth: p, Measurements: mm{AngleDeg: float64(random.IntN(90))}, Details: details})
			if !p.Upper() {
				add(0.5, Finding{Label: ToothCloseToCanal, Tooth: p, Measurements: mm{DistanceMM: size(0, 2)}})
			}
		}
		add(0.04, Finding{Label: EndodonticTreatment, Tooth: p, Measurements: mm{ApexGapMM: size(0, 5)}})
		add(0.2, Finding{
			Label: oneOf(random, Crown, Restoration, Caries, RootRemnant, LesionRelated, Post), Tooth: p,
		})
		add(braces, Finding{Label: Appliance, Tooth: p})
		add(receded, Finding{Label: BoneLoss, Tooth: p, Measurements: mm{BoneLossMM: size(4, 9)}})
		return Tooth{State: Present}
	})
	add(0.5, Finding{Label: MaxillaPartiallyIncluded})
	add(0.3, Finding{Label: oneOf(random, LeftCanalLingual, RightCanalBuccal)})
	for _, label := range []Label{
		CondylesNotIncluded, Periodontitis, AtrophyMandible, OsteolyticLesion, OsteoscleroticLesion,
		SinusPathology, RootFracture, ExtraTooth,
	} {
		switch {
		case chance(0.3) && label != RootFracture:
			f := Finding{Label: label}
			if label == SinusPathology || label == OsteolyticLesion || label == ExtraTooth {
				f.Side = oneOf(random, Left, Right)
			}
			if label == SinusPathology {
				f.Measurements = mm{ThicknessMM: size(3, 15)}
			}
			add(1, f)
		case chance(0.5):
			record.Negatives = append(record.Negatives, Negative{Label: label})
		default:
			reason := oneOf(random, "not reliable enough with this model", "none seen, but this model cannot rule them out")
			record.NotAssessed = append(record.NotAssessed, Unassessed{Label: label, Reason: reason})
		}
	}
	if chance(0.2) {
		record.Caveats = []Caveat{oneOf(random, PossiblyIncomplete, DirectionFromSettings)}
	}
	return record
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// A corruption changes what a text says, or returns it unchanged where it finds nothing to change.
type corruption func(random *rand.Rand, text string) string

// replacing changes one match of a pattern.
func replacing(pattern string, change func(random *rand.Rand, match string) string) corruption {
	re := regexp.MustCompile(pattern)
	return func(random *rand.Rand, text string) string {
		matches := re.FindAllStringIndex(text, -1)
		if matches == nil {
			return text
		}
		at := oneOf(random, matches...)
		return text[:at[0]] + change(random, text[at[0]:at[1]]) + text[at[1]:]
	}
}

// exchanging turns one word of a pair into the other.
func exchanging(pairs ...string) corruption {
	return replacing(`\b(`+strings.Join(pairs, "|")+`)\b`, func(_ *rand.Rand, match string) string {
		return pairs[slices.Index(pairs, match)^1]
	})
}

func prefixing(pattern string, words ...string) corruption {
	return replacing(pattern, func(random *rand.Rand, match string) string { return oneOf(random, words...) + match })
}

func appending(sentences ...string) corruption {
	return replacing(`\.(\n|$)`, func(random *rand.Rand, match string) string {
		return ". " + oneOf(random, sentences...) + match
	})
}

var figure = regexp.MustCompile(`\d+\.\d`)

const detailWords = `\b(vertical|mesioangular|distoangular|horizontal|inverted|canal \w+( to)? the roots|` +
	`(no )?bone between tooth and canal)`

var corruptions = map[string]corruption{
	"tooth": replacing(`\b[1-4][1-8]\b(\.\s|[^.\d]|$)`, func(random *rand.Rand, match string) string {
		return fmt.Sprint(oneOf(random, Positions()...)) + match[2:]
	}),
	"side": exchanging("left", "right", "upper", "lower", "lingual", "buccal", "Mandibular alveolar",
		"Maxillary alveolar"),
	"polarity": exchanging("are present", "are missing", "is present", "is missing", "No evidence of", "Evidence of",
		"not included", "included in", "Not assessed", "Assessed", "only partly", "fully", "may be", "is", "cannot", "can"),
	"denial": prefixing(`\b(present|missing|impacted|close|endodontically|incomplete)\b`, "not ", "no longer ", "un"),
	"number": replacing(`\d+(\.\d)? (mm|degrees)`, func(random *rand.Rand, match string) string {
		digits, unit, _ := strings.Cut(match, " ")
		value, _ := strconv.ParseFloat(digits, 64)
		return fmt.Sprintf("%.1f %s", value+oneOf(random, 0.1, -0.1, 1, 10), unit)
	}),
	"unit": replacing(` (mm|degrees)\b`, func(random *rand.Rand, _ string) string {
		return oneOf(random, " cm", " mm", " degrees", "", " m")
	}),
	"measurements swapped": func(random *rand.Rand, text string) string {
		all := figure.FindAllStringIndex(text, -1)
		if len(all) < 2 {
			return text
		}
		n := random.IntN(len(all) - 1)
		a, b := all[n], all[n+1]
		return text[:a[0]] + text[b[0]:b[1]] + text[a[1]:b[0]] + text[a[0]:a[1]] + text[b[1]:]
	},
	"finding swapped": exchanging("Implant", "Retained root", "crown", "restoration", "caries", "periodontitis",
		"osteolytic", "osteosclerotic", "length", "diameter", "height", "width", "endodontically treated", "impacted",
		"sinuses", "condyles"),
	"detail changed": exchanging("vertical", "inverted", "mesioangular", "distoangular", "horizontal", "not horizontal",
		"below the", "between the", "no bone between", "bone between", "periapical radiolucency", "osteolytic lesion",
		"Periapical radiolucency", "Tooth-associated lesion", "Dense bone island", "Osteosclerotic lesion"),
	"detail dropped": replacing(detailWords+`|, to be checked`, func(*rand.Rand, string) string { return "" }),
	"detail added": replacing(`\)?\.\n`, func(random *rand.Rand, match string) string {
		// No record has two values of one detail, so one of these is new.
		return oneOf(random, ", vertical, inverted", ", canal below the roots, canal between the roots") + match
	}),
	"detail moved": func(random *rand.Rand, text string) string {
		lines := strings.Split(text, "\n")
		for from, line := range lines {
			to, detail := random.IntN(len(lines)), regexp.MustCompile(detailWords).FindString(line)
			if detail != "" && strings.HasSuffix(lines[to], ".") && !strings.Contains(lines[to], detail) {
				lines[from] = strings.Replace(line, detail, "", 1)
				lines[to] = strings.TrimSuffix(lines[to], ".") + " (" + detail + ")."
				break
			}
		}
		return strings.Join(lines, "\n")
	},
	"figure dropped": replacing(`\d\.\d mm at \d\d, `, func(*rand.Rand, string) string { return "" }),
	"finding added": replacing(`\.(\n|$)`, func(random *rand.Rand, match string) string {
		return fmt.Sprintf(oneOf(random, ". Tooth %d has a root fracture", ", with a root fracture at %d",
			"; there is a root fracture in position %d", ". No bridge at %d"), oneOf(random, Positions()...)) + match
	}),
	"sentence dropped": replacing(`(?m)^[A-Z][^\n]*\.\n`, func(*rand.Rand, string) string { return "" }),
	"item dropped": replacing(`[1-4][1-8], [1-4][1-8]\b|; [a-z ]+;| \([a-z]+ [^)]*mm\)`,
		func(_ *rand.Rand, match string) string {
			return map[bool]string{true: match[:2], false: strings.Trim(match[:1], " ")}[match[0] > '0' && match[0] < '5']
		}),
	"advice": appending("Extraction is recommended", "Refer to an oral surgeon", "Follow up in six months",
		"The findings are normal", "No treatment is needed", "The airway is present"),
	"hedge": prefixing(`\b(missing|impacted|close|caries|present|atrophy)\b`, "possibly ", "probably ", "mild ",
		"severely ", "partly ", "nearly ", "perhaps "),
	"look-alike": replacing(`[aeo13]`, func(_ *rand.Rand, match string) string {
		return map[string]string{"a": "а", "e": "e\u200b", "o": "ο", "1": "l", "3": "З"}[match]
	}),
	"sentence moved": func(random *rand.Rand, text string) string {
		_, upper, _ := strings.Cut(text, "Maxilla:\n")
		upper, _, _ = strings.Cut(upper, "\n\n")
		if upper == "" || !strings.Contains(text, "Mandible:\n") {
			return text
		}
		line := oneOf(random, strings.Split(upper, "\n")...) + "\n"
		return strings.Replace(strings.Replace(text, line, "", 1), "Mandible:\n", "Mandible:\n"+line, 1)
	},
}

// corrupt tries each corruption on a correct text, and returns how many changed it.
func corrupt(t *testing.T, random *rand.Rand, text string, check func(string) error) (tried int) {
	t.Helper()
	if err := check(text); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	var names []string
	for name := range corruptions {
		names = append(names, name)
	}
	slices.Sort(names)
	for _, name := range names {
		if corrupted := corruptions[name](random, text); corrupted != text {
			if tried++; check(corrupted) == nil {
				t.Errorf("%s: passed\n%s\nin place of\n%s", name, corrupted, text)
			}
		}
	}
	return tried
}

func TestGuardPassesNoneOfTenThousandCorruptions(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 8))
	tried := 0
	for tried < 10_000 && !t.Failed() {
		record := plausibleRecord(random)
		draft := report.Render(record)
		tried += corrupt(t, random, draft.Text(), func(text string) error { return report.Check(record, text) })
		for _, section := range draft.Sections {
			tried += corrupt(t, random, section.Text(), func(text string) error {
				_, err := report.CheckSection(record, section.Title, text)
				return err
			})
		}
	}
	t.Log(tried, "corruptions")
}
