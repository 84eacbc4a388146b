package evidence

import (
	"cmp"
	"strings"
)

var names = map[Label]string{
	Missing:             "Missing tooth",
	Implant:             "Implant",
	Crown:               "Prosthetic crown",
	Restoration:         "Filling",
	EndodonticTreatment: "Root canal treatment",
	ProsthesisRelated:   "Bridge or other prosthetic work",
	Impacted:            "Impacted or malerupted tooth",
	Caries:              "Caries",
	RootRemnant:         "Retained root",
	RootFracture:        "Root fracture",
	LesionRelated:       "Lesion at a tooth",

	MaxillaPartiallyIncluded: "Maxilla only partly in view",
	MaxillaNotIncluded:       "Maxilla not in view",
	SinusesNotIncluded:       "Maxillary sinuses not in view",
	CondylesNotIncluded:      "Condyles not in view",
	Periodontitis:            "Periodontitis",
	AtrophyMaxilla:           "Maxillary alveolar atrophy",
	AtrophyMandible:          "Mandibular alveolar atrophy",
	AtrophySevere:            "Severe alveolar atrophy",
	OsteolyticLesion:         "Osteolytic lesion",
	OsteoscleroticLesion:     "Osteosclerotic lesion",
	SinusPathology:           "Maxillary sinus pathology",
	PoorQuality:              "Artefacts or poor image quality",

	Tooth38CloseToCanal: "Tooth 38 close to the canal",
	Tooth48CloseToCanal: "Tooth 48 close to the canal",
	ToothCloseToCanal:   "Tooth close to the canal",
	LesionCloseToCanal:  "Lesion close to the canal",
	LeftCanalLingual:    "Left canal runs lingually",
	LeftCanalBuccal:     "Left canal runs buccally",
	RightCanalLingual:   "Right canal runs lingually",
	RightCanalBuccal:    "Right canal runs buccally",
}

// Name is the label in plain words, for a menu or a table.
func (l Label) Name() string { return cmp.Or(names[l], strings.ReplaceAll(string(l), "_", " ")) }
