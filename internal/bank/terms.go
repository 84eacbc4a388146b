package bank

import (
	"regexp"
	"slices"
	"strings"

	"dentinel/pipeline/evidence"
)

// A term is a condition or a treatment that a clause can name, with the findings that support it.
type term struct {
	// name and code are how the scan's own diagnosis reads. A term without a name is no diagnosis.
	name, code string
	words      *regexp.Regexp
	// One of needs must hold at the tooth, or in the scan for a label that has no tooth. None of unless may.
	needs, unless []evidence.Label
}

type labels = []evidence.Label

func phrases(pattern string) *regexp.Regexp { return regexp.MustCompile(`\b(?:` + pattern + `)\b`) }

// conditions are tried in order, so a longer phrase stands before a shorter one within it.
var conditions = withDiagnoses([]*term{
	{words: phrases(`impacted(?: or malerupted)?|impaction`), needs: labels{evidence.Impacted}},
	{words: phrases(`(?:retained|residual) (?:dental )?roots?|root remnants?`), needs: labels{evidence.RootRemnant}},
	{words: phrases(`root fractures?|fractured roots?`), needs: labels{evidence.RootFracture}},
	{words: phrases(`caries|carious|decay(?:ed)?`), needs: labels{evidence.Caries}},
	{words: phrases(`tooth associated lesions?`), needs: labels{evidence.LesionRelated}},
	{
		words: phrases(`missing|absent|tooth loss|loss of teeth|dentition defects?|partial edentulism`),
		needs: labels{evidence.Missing},
	},
	{words: phrases(`(?:chronic )?periodontitis|periodontal disease`), needs: labels{evidence.Periodontitis}},
	{
		words: phrases(`(?:alveolar |ridge |bone )+atrophy|atrophy of the alveolar ridge`),
		needs: labels{evidence.AtrophyMaxilla, evidence.AtrophyMandible, evidence.AtrophySevere},
	},
	{
		words: phrases(`root filled|endodontically treated|(?:status )?after root canal (?:treatment|therapy)`),
		needs: labels{evidence.EndodonticTreatment},
	},
	{
		words: phrases(`(?:status )?after implant (?:placement|surgery)|(?:existing|osseointegrated) implants?`),
		needs: labels{evidence.Implant},
	},
})

// withDiagnoses gives each term the diagnosis and the ICD-10 code of its label.
// A label that is a diagnosis and has no term gets one, which knows only the diagnosis's own words.
func withDiagnoses(terms []*term) []*term {
	for _, label := range evidence.Labels() {
		words := strings.ToLower(strings.ReplaceAll(label.Info().Diagnosis, "-", " "))
		if words != "" && !slices.ContainsFunc(terms, func(t *term) bool { return slices.Contains(t.needs, label) }) {
			terms = append(terms, &term{words: phrases(regexp.QuoteMeta(words)), needs: labels{label}})
		}
	}
	for _, t := range terms {
		t.name, t.code = t.needs[0].Info().Diagnosis, t.needs[0].Info().ICD10
	}
	return terms
}

// treatments need the finding that would be their reason.
var treatments = []*term{
	{
		words: phrases(`extract(?:ions?)?|remov(?:e|al)`),
		needs: labels{evidence.Impacted, evidence.RootRemnant, evidence.RootFracture},
	},
	{
		words: phrases(
			`implants?(?: placement| restoration| treatment)?|(?:fixed )?bridge|(?:removable |partial )*denture` +
				`|replace(?:ment)?`),
		needs: labels{evidence.Missing}, unless: labels{evidence.Implant, evidence.ProsthesisRelated},
	},
	{words: phrases(`(?:resin |composite )?filling|fill`), needs: labels{evidence.Caries}},
	{
		words: phrases(`(?:full )?crown(?: restoration)?`), needs: labels{evidence.EndodonticTreatment},
		unless: labels{evidence.Crown, evidence.RootRemnant},
	},
	{
		words: phrases(`periodontal (?:treatment|therapy)|scaling(?: and root planing)?|root planing`),
		needs: labels{evidence.Periodontitis},
	},
}

// generalAdvice holds for anybody, so it needs no finding.
var generalAdvice = phrases(
	`(?:(?:maintain|keep|pay attention to) )?(?:good )?oral hygiene(?: instructions?| education)?` +
		`|brush(?: your)?(?: teeth)? (?:twice (?:a day|daily)|regularly)|(?:use (?:dental )?)?floss(?: daily| regularly)?` +
		`|regular (?:oral |dental )?(?:check ?ups?|reviews?|examinations?|follow ups?|visits?)` +
		`|(?:return|come back|follow up|seek medical attention)(?: promptly)? (?:if|in case of` +
		`|for) (?:there is )?(?:any )?(?:discomfort|symptoms|pain)`)

// filler lists the words that state nothing. Words for a side, a jaw, a degree or a denial do not belong here.
var filler = strings.Fields(
	`a an the of and or at in on for to with is be are it tooth teeth dental site sites position positions please
	consider recommend recommended suggest suggested elective electively`)
