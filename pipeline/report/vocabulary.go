package report

import (
	"cmp"

	"dentinel/pipeline/evidence"
)

// terms are the words for one label.
type terms struct {
	section   string // where it is said when it names no tooth; General if empty
	topic     string // after "No evidence of" and "Not assessed"
	one, many string // the finding as a noun; many is empty for what cannot be counted
	is, are   string // after "Tooth 36" and "Teeth 36 and 37"; if empty, the noun is used
}

var vocabulary = map[evidence.Label]terms{
	evidence.Missing: {
		topic: "missing teeth", one: "missing tooth", many: "missing teeth", is: "is missing", are: "are missing",
	},
	evidence.Implant: {topic: "implants", one: "implant", many: "implants"},
	evidence.Crown:   {topic: "prosthetic crowns", one: "prosthetic crown", many: "prosthetic crowns"},
	evidence.Restoration: {
		topic: "coronal restorations", one: "coronal restoration", many: "coronal restorations",
		is: "has a coronal restoration", are: "have coronal restorations",
	},
	evidence.EndodonticTreatment: {
		topic: "endodontic treatment", one: "endodontically treated tooth", many: "endodontically treated teeth",
		is: "is endodontically treated", are: "are endodontically treated",
	},
	evidence.ProsthesisRelated: {topic: "prosthetic work", one: "bridge or other prosthetic work"},
	evidence.Impacted: {
		topic: "impaction", one: "impacted or malerupted tooth", many: "impacted or malerupted teeth",
		is: "is impacted or malerupted", are: "are impacted or malerupted",
	},
	evidence.Caries: {
		topic: "caries", one: "carious tooth", many: "carious teeth", is: "shows caries", are: "show caries",
	},
	evidence.RootRemnant: {topic: "retained roots", one: "retained root", many: "retained roots"},
	evidence.RootFracture: {
		topic: "root fractures", one: "root fracture", many: "root fractures",
		is: "has a root fracture", are: "have root fractures",
	},
	evidence.LesionRelated: {
		topic: "tooth-associated lesions", one: "tooth-associated lesion", many: "tooth-associated lesions",
	},

	evidence.MaxillaPartiallyIncluded: {section: Scan, topic: "extent of the maxilla in the scan"},
	evidence.MaxillaNotIncluded:       {section: Scan, topic: "inclusion of the maxilla"},
	evidence.SinusesNotIncluded: {
		section: Scan, topic: "inclusion of the maxillary sinuses", one: "maxillary sinus", many: "maxillary sinuses",
	},
	evidence.CondylesNotIncluded: {
		section: Scan, topic: "inclusion of the mandibular condyles", one: "mandibular condyle", many: "mandibular condyles",
	},
	evidence.Periodontitis: {topic: "periodontitis", one: "signs of periodontitis"},
	evidence.AtrophyMaxilla: {
		section: Maxilla, topic: "maxillary alveolar atrophy", one: "maxillary alveolar atrophy",
	},
	evidence.AtrophyMandible: {
		section: Mandible, topic: "mandibular alveolar atrophy", one: "mandibular alveolar atrophy",
	},
	evidence.AtrophySevere:    {topic: "severe alveolar atrophy", one: "severe alveolar atrophy"},
	evidence.OsteolyticLesion: {topic: "osteolytic lesions", one: "osteolytic lesion", many: "osteolytic lesions"},
	evidence.OsteoscleroticLesion: {
		topic: "osteosclerotic lesions", one: "osteosclerotic lesion", many: "osteosclerotic lesions",
	},
	evidence.SinusPathology: {
		section: Maxilla, topic: "maxillary sinus pathology", one: "maxillary sinus pathology",
	},
	evidence.PoorQuality: {section: Scan, topic: "image degradation", one: "artefacts or poor image quality"},

	evidence.Tooth38CloseToCanal: {section: Mandible, topic: "proximity of tooth 38 to the canal"},
	evidence.Tooth48CloseToCanal: {section: Mandible, topic: "proximity of tooth 48 to the canal"},
	evidence.ToothCloseToCanal:   {section: Mandible, topic: "proximity of teeth to the canal"},
	evidence.LesionCloseToCanal:  {section: Mandible, topic: "proximity of lesions to the canal"},
	evidence.LeftCanalLingual:    {section: Mandible, topic: "lingual course of the left canal", one: "lingual"},
	evidence.LeftCanalBuccal:     {section: Mandible, topic: "buccal course of the left canal", one: "buccal"},
	evidence.RightCanalLingual:   {section: Mandible, topic: "lingual course of the right canal", one: "lingual"},
	evidence.RightCanalBuccal:    {section: Mandible, topic: "buccal course of the right canal", one: "buccal"},
}

// termsOf spells an unknown label out, so that no finding goes unsaid.
func termsOf(label evidence.Label) terms {
	return cmp.Or(vocabulary[label], terms{topic: spaced(string(label)), one: spaced(string(label))})
}

// umbrellas name a family of labels at once, where the same reason kept all of it from being assessed.
var umbrellas = []struct {
	topic  string
	labels []evidence.Label
}{
	{"alveolar atrophy", []evidence.Label{evidence.AtrophyMaxilla, evidence.AtrophyMandible, evidence.AtrophySevere}},
	{"proximity to the mandibular canals", []evidence.Label{
		evidence.Tooth38CloseToCanal, evidence.Tooth48CloseToCanal, evidence.ToothCloseToCanal, evidence.LesionCloseToCanal,
	}},
	{
		"proximity of teeth 38 and 48 to the canal",
		[]evidence.Label{evidence.Tooth38CloseToCanal, evidence.Tooth48CloseToCanal},
	},
	{"course of the mandibular canals", []evidence.Label{
		evidence.LeftCanalLingual, evidence.LeftCanalBuccal, evidence.RightCanalLingual, evidence.RightCanalBuccal,
	}},
	{"course of the left canal", []evidence.Label{evidence.LeftCanalLingual, evidence.LeftCanalBuccal}},
	{"course of the right canal", []evidence.Label{evidence.RightCanalLingual, evidence.RightCanalBuccal}},
}
