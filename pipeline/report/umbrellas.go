package report

import "dentinel/pipeline/evidence"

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
