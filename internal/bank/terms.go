package bank

import (
	"regexp"
	"strings"

	"dentinel/pipeline/evidence"
)

// A term is something that a clause can name and that a scan can bear out.
type term struct {
	// name and code are how the scan's own diagnosis reads. A term without a name is no diagnosis.
	name, code string
	words      *regexp.Regexp
	// One of needs must hold at the tooth, or in the scan for a label that has no tooth. None of unless may.
	needs, unless []evidence.Label
}

type labels = []evidence.Label

func phrases(pattern string) *regexp.Regexp { return regexp.MustCompile(`\b(?:` + pattern + `)\b`) }

// conditions are tried in order, so a longer phrase stands before a shorter one within it. The codes are ICD-10's.
var conditions = []*term{
	{
		name: "impacted or malerupted tooth", code: "K01.1", words: phrases(`impacted(?: or malerupted)?|impaction`),
		needs: labels{evidence.Impacted},
	},
	{
		name: "retained root", code: "K08.3", words: phrases(`(?:retained|residual) (?:dental )?roots?|root remnants?`),
		needs: labels{evidence.RootRemnant},
	},
	{
		name: "root fracture", code: "S02.5", words: phrases(`root fractures?|fractured roots?`),
		needs: labels{evidence.RootFracture},
	},
	{name: "caries", code: "K02.9", words: phrases(`caries|carious|decay(?:ed)?`), needs: labels{evidence.Caries}},
	{name: "tooth-associated lesion", words: phrases(`tooth associated lesions?`), needs: labels{evidence.LesionRelated}},
	{
		name: "missing tooth", code: "K08.1",
		words: phrases(`missing|absent|tooth loss|loss of teeth|dentition defects?|partial edentulism`),
		needs: labels{evidence.Missing},
	},
	{
		name: "Periodontitis", code: "K05.3", words: phrases(`(?:chronic )?periodontitis|periodontal disease`),
		needs: labels{evidence.Periodontitis},
	},
	{
		name: "Alveolar atrophy", code: "K08.2",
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
