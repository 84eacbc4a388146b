package evidence

// The labels of one position (Table 5). A finding with one of them has a Tooth, unless the position
// is in doubt: then it has at most a Side.
const (
	Missing             Label = "missing"
	Implant             Label = "implant"
	Crown               Label = "crown"
	Restoration         Label = "restoration"
	EndodonticTreatment Label = "endodontic_treatment"
	ProsthesisRelated   Label = "prosthesis_related"
	Impacted            Label = "impacted_or_disodontiasis"
	Caries              Label = "caries"
	RootRemnant         Label = "root_remnant"
	RootFracture        Label = "root_fracture"
	LesionRelated       Label = "lesion_related"
)

// The labels of the scan as a whole (Table 6).
const (
	MaxillaPartiallyIncluded Label = "maxilla_partially_included"
	MaxillaNotIncluded       Label = "maxilla_not_included"
	SinusesNotIncluded       Label = "maxillary_sinuses_not_included"
	CondylesNotIncluded      Label = "mandibular_condyles_not_included"
	Periodontitis            Label = "periodontitis_present"
	AtrophyMaxilla           Label = "atrophy_maxilla"
	AtrophyMandible          Label = "atrophy_mandible"
	AtrophySevere            Label = "atrophy_severe"
	OsteolyticLesion         Label = "osteolytic_lesion_present"
	OsteoscleroticLesion     Label = "osteosclerotic_lesion_present"
	SinusPathology           Label = "sinus_pathology_present"
	PoorQuality              Label = "poor_quality_or_artifact"
)

// The labels of relations to the mandibular (inferior alveolar) canal (Table 7).
const (
	Tooth38CloseToCanal Label = "38_close_to_left_IAC"
	Tooth48CloseToCanal Label = "48_close_to_right_IAC"
	ToothCloseToCanal   Label = "any_tooth_close_to_IAC"
	LesionCloseToCanal  Label = "lesion_close_to_IAC"
	LeftCanalLingual    Label = "left_IAC_predominantly_lingual"
	LeftCanalBuccal     Label = "left_IAC_predominantly_buccal"
	RightCanalLingual   Label = "right_IAC_predominantly_lingual"
	RightCanalBuccal    Label = "right_IAC_predominantly_buccal"
)

// The labels of one position that the paper does not have.
const (
	// RootlessTooth is a tooth of a denture or a scan template over a gap. The position is absent, and also has a
	// Missing finding. The pontic of a fixed bridge is ProsthesisRelated.
	RootlessTooth Label = "rootless_tooth"
	// Post is a post in a root canal.
	Post Label = "post"
	// Appliance is a bracket, a band or a wire. Each tooth that carries one has a finding.
	Appliance Label = "orthodontic_appliance"
	// BoneLoss is bone that lies over 4 mm below a tooth's neck.
	BoneLoss Label = "bone_loss"
)

// The label of the scan as a whole that the paper does not have.
const (
	// ExtraTooth is a retained primary tooth or a supernumerary one. It has a side and a place, but no number.
	ExtraTooth Label = "extra_tooth"
)

// The marks that several labels share.
var (
	lesionMark    = Mark{"Le", "lesion", attention}
	boneLossMark  = Mark{"B", "bone loss", attention}
	nearCanalMark = Mark{"N", "near the canal", attention}
)

// labelTable has a row for each label. The rows of one kind stand together, and a new row goes last in its kind.
var labelTable = []LabelInfo{
	{
		Label: Missing, Kind: ToothKind, Name: "Missing tooth",
		Topic: "missing teeth", One: "missing tooth", Many: "missing teeth", Is: "is missing", Are: "are missing",
		Code: sct("234948008", "Tooth absent"), Site: siteJaw,
		Mark: Mark{"×", "missing", absence}, Impression: 80, Diagnosis: "missing tooth", ICD10: "K08.1",
	},
	{
		Label: Implant, Kind: ToothKind, Name: "Implant",
		Topic: "implants", One: "implant", Many: "implants",
		Code: sct("468993001", "Dental implant system"), Site: siteJaw,
		Mark: Mark{"I", "implant", treatment}, Impression: 90,
	},
	{
		Label: Crown, Kind: ToothKind, Name: "Prosthetic crown",
		Topic: "prosthetic crowns", One: "prosthetic crown", Many: "prosthetic crowns",
		Code: sct("278552004", "Dental crown present"), Site: siteJaw,
		Mark: Mark{"C", "crown", treatment}, Impression: 100,
	},
	{
		Label: Restoration, Kind: ToothKind, Name: "Filling",
		Topic: "coronal restorations", One: "coronal restoration", Many: "coronal restorations",
		Is: "has a coronal restoration", Are: "have coronal restorations",
		Code: sct("109727004", "Dental restoration present"), Site: siteTooth,
		Mark:       Mark{"F", "filling", treatment},
		NeedsTooth: true,
	},
	{
		Label: EndodonticTreatment, Kind: ToothKind, Name: "Root canal treatment",
		Topic: "endodontic treatment", One: "endodontically treated tooth", Many: "endodontically treated teeth",
		Is: "is endodontically treated", Are: "are endodontically treated",
		Code: sct("718392007", "Previously initiated endodontic therapy completed"), Site: siteTooth,
		Mark: Mark{"E", "root-treated", treatment}, Impression: 100,
		NeedsTooth: true,
	},
	{
		Label: ProsthesisRelated, Kind: ToothKind, Name: "Bridge or other prosthetic work",
		Topic: "prosthetic work", One: "bridge or other prosthetic work",
		Code: sct("27606000", "Dental Prosthesis"), Site: siteJaw,
		Mark: Mark{"P", "prosthetic work", treatment}, Impression: 90,
	},
	{
		Label: Impacted, Kind: ToothKind, Name: "Impacted or malerupted tooth",
		Topic: "impaction", One: "impacted or malerupted tooth", Many: "impacted or malerupted teeth",
		Is: "is impacted or malerupted", Are: "are impacted or malerupted",
		Code: sct("235104008", "Impacted tooth"), Site: siteTooth,
		Mark: Mark{"U", "impacted or malerupted", attention}, Impression: 40,
		Diagnosis: "impacted or malerupted tooth", ICD10: "K01.1",
		provesTooth: true,
	},
	{
		Label: Caries, Kind: ToothKind, Name: "Caries",
		Topic: "caries", One: "carious tooth", Many: "carious teeth", Is: "shows caries", Are: "show caries",
		Code: sct("80967001", "Dental caries"), Site: siteTooth,
		Mark: Mark{"D", "caries", attention}, Impression: 60, Diagnosis: "caries", ICD10: "K02.9",
		NeedsTooth: true,
	},
	{
		Label: RootRemnant, Kind: ToothKind, Name: "Retained root",
		Topic: "retained roots", One: "retained root", Many: "retained roots",
		Code: sct("66569006", "Retained dental root"), Site: siteTooth,
		Mark: Mark{"Rr", "retained root", attention}, Impression: 50, Diagnosis: "retained root", ICD10: "K08.3",
		provesTooth: true,
	},
	{
		Label: RootFracture, Kind: ToothKind, Name: "Root fracture",
		Topic: "root fractures", One: "root fracture", Many: "root fractures", Is: "has a root fracture",
		Are:  "have root fractures",
		Code: private("ROOT_FRACTURE", "Root fracture"), Site: siteTooth,
		Mark: Mark{"Fx", "root fracture", attention}, Impression: 30, Diagnosis: "root fracture", ICD10: "S02.5",
		NeedsTooth: true,
	},
	{
		Label: LesionRelated, Kind: ToothKind, Name: "Lesion at a tooth",
		Topic: "tooth-associated lesions", One: "tooth-associated lesion", Many: "tooth-associated lesions",
		Code: sct("52988006", "Lesion"), Site: siteTooth,
		Mark: lesionMark, Impression: 20, Diagnosis: "tooth-associated lesion",
	},
	{
		Label: RootlessTooth, Kind: ToothKind, Name: "Denture or template tooth", BeyondPaper: true,
		Topic: "denture or template teeth",
		One:   "rootless denture or template tooth", Many: "rootless denture or template teeth",
		Code: private("ROOTLESS_TOOTH", "Rootless tooth of a denture or a scan template"), Site: siteJaw,
		Mark: Mark{"T", "denture or template tooth", treatment}, Impression: 90,
	},
	{
		Label: Post, Kind: ToothKind, Name: "Post", BeyondPaper: true,
		Topic: "root canal posts", One: "root canal post", Many: "root canal posts",
		Is: "has a root canal post", Are: "have root canal posts",
		Code: private("POST", "Post in a root canal"), Site: siteTooth,
		Mark: Mark{"Po", "post", treatment}, Impression: 100,
		NeedsTooth: true,
	},
	{
		Label: Appliance, Kind: ToothKind, Name: "Orthodontic appliance", BeyondPaper: true,
		Topic: "orthodontic appliances", One: "fixed orthodontic appliance",
		Is: "carries a fixed orthodontic appliance", Are: "carry a fixed orthodontic appliance",
		Code: private("ORTHO_APPLIANCE", "Fixed orthodontic appliance"), Site: siteTooth,
		Mark: Mark{"O", "orthodontic appliance", treatment}, Widespread: true,
		NeedsTooth: true,
	},
	{
		Label: BoneLoss, Kind: ToothKind, Name: "Bone loss at a tooth", BeyondPaper: true,
		Topic: "marginal bone loss", One: "marginal bone loss",
		Is: "shows marginal bone loss", Are: "show marginal bone loss",
		Code: private("BONE_LOSS", "Marginal bone loss"), Site: siteTooth,
		Mark: boneLossMark, Widespread: true, Impression: 70,
		NeedsTooth: true,
	},
	{
		Label: MaxillaPartiallyIncluded, Kind: GlobalKind, Name: "Maxilla only partly in view",
		Topic: "extent of the maxilla in the scan",
		Code:  private("MAXILLA_PARTIAL", "Maxilla only partly included"), Site: siteMaxilla, OfScan: true,
		rival: MaxillaNotIncluded,
	},
	{
		Label: MaxillaNotIncluded, Kind: GlobalKind, Name: "Maxilla not in view",
		Topic: "inclusion of the maxilla",
		Code:  private("MAXILLA_OUT", "Maxilla not included"), Site: siteMaxilla, OfScan: true,
		rival: MaxillaPartiallyIncluded,
	},
	{
		Label: SinusesNotIncluded, Kind: GlobalKind, Name: "Maxillary sinuses not in view",
		Topic: "inclusion of the maxillary sinuses", One: "maxillary sinus", Many: "maxillary sinuses",
		Code: private("SINUSES_OUT", "Maxillary sinuses not included"), Site: siteSinus, OfScan: true,
	},
	{
		Label: CondylesNotIncluded, Kind: GlobalKind, Name: "Condyles not in view",
		Topic: "inclusion of the mandibular condyles", One: "mandibular condyle", Many: "mandibular condyles",
		Code: private("CONDYLES_OUT", "Mandibular condyles not included"), Site: siteCondyle, OfScan: true,
	},
	{
		Label: Periodontitis, Kind: GlobalKind, Name: "Periodontitis",
		Topic: "periodontitis", One: "signs of periodontitis",
		Code: sct("41565005", "Periodontitis"), Site: siteJaw,
		Mark: boneLossMark, Impression: 70, Diagnosis: "Periodontitis", ICD10: "K05.3",
	},
	{
		Label: AtrophyMaxilla, Kind: GlobalKind, Name: "Maxillary alveolar atrophy",
		Topic: "maxillary alveolar atrophy", One: "maxillary alveolar atrophy",
		Code: private("ATROPHY_MAXILLA", "Maxillary alveolar atrophy"), Site: siteMaxilla,
		Mark: boneLossMark, Impression: 80, Diagnosis: "Alveolar atrophy", ICD10: "K08.2",
		hiddenBy: MaxillaNotIncluded,
	},
	{
		Label: AtrophyMandible, Kind: GlobalKind, Name: "Mandibular alveolar atrophy",
		Topic: "mandibular alveolar atrophy", One: "mandibular alveolar atrophy",
		Code: private("ATROPHY_MANDIBLE", "Mandibular alveolar atrophy"), Site: siteMandible,
		Mark: boneLossMark, Impression: 80, Diagnosis: "Alveolar atrophy", ICD10: "K08.2",
	},
	{
		Label: AtrophySevere, Kind: GlobalKind, Name: "Severe alveolar atrophy",
		Topic: "severe alveolar atrophy", One: "severe alveolar atrophy",
		Code: private("ATROPHY_SEVERE", "Severe alveolar atrophy"), Site: siteJaw,
		Mark: boneLossMark, Impression: 80, Diagnosis: "Alveolar atrophy", ICD10: "K08.2",
	},
	{
		Label: OsteolyticLesion, Kind: GlobalKind, Name: "Osteolytic lesion",
		Topic: "osteolytic lesions", One: "osteolytic lesion", Many: "osteolytic lesions",
		Code: sct("30425001", "Osteolysis"), Site: siteJaw,
		Mark: lesionMark, Impression: 10,
	},
	{
		Label: OsteoscleroticLesion, Kind: GlobalKind, Name: "Osteosclerotic lesion",
		Topic: "osteosclerotic lesions", One: "osteosclerotic lesion", Many: "osteosclerotic lesions",
		Code: private("OSTEOSCLEROSIS", "Osteosclerotic lesion"), Site: siteJaw,
		Mark: lesionMark, Impression: 10,
	},
	{
		Label: SinusPathology, Kind: GlobalKind, Name: "Maxillary sinus pathology",
		Topic: "maxillary sinus pathology", One: "maxillary sinus pathology",
		Code: private("SINUS_PATHOLOGY", "Maxillary sinus pathology"), Site: siteSinus,
		Mark: Mark{"S", "sinus pathology", attention}, Impression: 60,
		hiddenBy: SinusesNotIncluded,
	},
	{
		Label: PoorQuality, Kind: GlobalKind, Name: "Artefacts or poor image quality",
		Topic: "image degradation", One: "artefacts or poor image quality",
		Code: sct("47973001", "Artifact"), Site: siteJaw, OfScan: true,
		Impression: 100,
	},
	{
		Label: ExtraTooth, Kind: GlobalKind, Name: "Retained primary or extra tooth", BeyondPaper: true,
		Topic: "retained primary or supernumerary teeth",
		One:   "retained primary or supernumerary tooth", Many: "retained primary or supernumerary teeth",
		Code: private("EXTRA_TOOTH", "Retained primary or supernumerary tooth"), Site: siteJaw,
		Mark: Mark{"+", "primary or extra tooth", attention}, Impression: 50,
	},
	{
		Label: Tooth38CloseToCanal, Kind: RelationKind, Name: "Tooth 38 close to the canal",
		Topic: "proximity of tooth 38 to the canal",
		Code:  private("38_NEAR_CANAL", "Tooth 38 close to the left mandibular canal"), Site: siteCanal,
		Mark:  nearCanalMark,
		tooth: 38, side: Left, toothNearCanal: true,
	},
	{
		Label: Tooth48CloseToCanal, Kind: RelationKind, Name: "Tooth 48 close to the canal",
		Topic: "proximity of tooth 48 to the canal",
		Code:  private("48_NEAR_CANAL", "Tooth 48 close to the right mandibular canal"), Site: siteCanal,
		Mark:  nearCanalMark,
		tooth: 48, side: Right, toothNearCanal: true,
	},
	{
		Label: ToothCloseToCanal, Kind: RelationKind, Name: "Tooth close to the canal",
		Topic: "proximity of teeth to the canal",
		Code:  private("TOOTH_NEAR_CANAL", "Tooth close to the mandibular canal"), Site: siteCanal,
		Mark: nearCanalMark, Impression: 40,
		toothNearCanal: true,
	},
	{
		Label: LesionCloseToCanal, Kind: RelationKind, Name: "Lesion close to the canal",
		Topic: "proximity of lesions to the canal",
		Code:  private("LESION_AT_CANAL", "Lesion close to the mandibular canal"), Site: siteCanal,
		Mark: nearCanalMark, Impression: 20,
	},
	{
		Label: LeftCanalLingual, Kind: RelationKind, Name: "Left canal runs lingually",
		Topic: "lingual course of the left canal", One: "lingual",
		Code: private("L_CANAL_LINGUAL", "Lingual course of the left mandibular canal"), Site: siteCanal,
		side: Left, rival: LeftCanalBuccal,
	},
	{
		Label: LeftCanalBuccal, Kind: RelationKind, Name: "Left canal runs buccally",
		Topic: "buccal course of the left canal", One: "buccal",
		Code: private("L_CANAL_BUCCAL", "Buccal course of the left mandibular canal"), Site: siteCanal,
		side: Left, rival: LeftCanalLingual,
	},
	{
		Label: RightCanalLingual, Kind: RelationKind, Name: "Right canal runs lingually",
		Topic: "lingual course of the right canal", One: "lingual",
		Code: private("R_CANAL_LINGUAL", "Lingual course of the right mandibular canal"), Site: siteCanal,
		side: Right, rival: RightCanalBuccal,
	},
	{
		Label: RightCanalBuccal, Kind: RelationKind, Name: "Right canal runs buccally",
		Topic: "buccal course of the right canal", One: "buccal",
		Code: private("R_CANAL_BUCCAL", "Buccal course of the right mandibular canal"), Site: siteCanal,
		side: Right, rival: RightCanalLingual,
	},
}
