package sr

import (
	"strings"

	"dentinel/internal/dicom"
	"dentinel/pipeline/evidence"
)

// A code is a coded concept.
type code struct{ value, scheme, meaning string }

// privateScheme holds the concepts for which no standard code was found.
const privateScheme = "99DENTINEL"

func dcm(value, meaning string) code     { return code{value, "DCM", meaning} }
func sct(value, meaning string) code     { return code{value, "SCT", meaning} }
func loinc(value, meaning string) code   { return code{value, "LN", meaning} }
func private(value, meaning string) code { return code{value, privateScheme, meaning} }

func (c code) item() *dicom.Dataset {
	value := dicom.CodeValue
	if len(c.value) > 16 {
		value = dicom.LongCodeValue
	}
	return dicom.New().Set(value, c.value).Set(dicom.CodingSchemeDesignator, c.scheme).Set(dicom.CodeMeaning, c.meaning)
}

func privateSchemeIdentification() *dicom.Dataset {
	return dicom.New().Set(dicom.CodingSchemeDesignator, privateScheme).
		Set(dicom.CodingSchemeUID, dicom.DeriveUID("coding scheme", privateScheme)).
		Set(dicom.CodingSchemeName, "Dentinel dental CBCT concepts").
		Set(dicom.CodingSchemeResponsibleOrganization, product)
}

var (
	codeFinding      = dcm("121071", "Finding")
	codeComment      = dcm("121106", "Comment")
	codeImpression   = dcm("121073", "Impression")
	codeObserverType = dcm("121005", "Observer Type")
	codeFindingSite  = sct("363698007", "Finding Site")
	codeLaterality   = sct("272741003", "Laterality")
	codeAbsent       = sct("272519000", "Absent")
	codeUndetermined = sct("373068000", "Undetermined")
	codeReason       = private("REASON", "Reason not assessed")
	codeNotice       = private("NOTICE", "Notice")
	codeLimitations  = private("LIMITATIONS", "Limitations")
	codeCTReport     = loinc("18748-4", "Diagnostic Imaging Report")

	codeTooth    = sct("38199008", "Tooth")
	codeJaw      = sct("661005", "Jaw region")
	codeMandible = sct("91609006", "Mandible")
	codeMaxilla  = sct("70925003", "Maxilla")
	codeSinus    = sct("15924003", "Maxillary sinus")
	codeCanal    = sct("7854005", "Structure of mandibular canal")
	codeCondyle  = sct("67183008", "Structure of condyloid process of mandible")

	millimetres = code{"mm", "UCUM", "mm"}
	degrees     = code{"deg", "UCUM", "degree"}
	percent     = code{"%", "UCUM", "Percent"}
	noUnits     = code{"1", "UCUM", "no units"}
)

var sideCodes = map[evidence.Side]code{
	evidence.Left:  sct("7771000", "Left"),
	evidence.Right: sct("24028007", "Right"),
}

var stateCodes = map[evidence.State]code{
	evidence.Present: sct("278661005", "Tooth present"),
	evidence.Absent:  sct("234948008", "Tooth absent"),
}

// labelCodes give each label a code of its own, and a site for a finding that names no tooth.
var labelCodes = map[evidence.Label]struct{ finding, site code }{
	evidence.Missing:             {stateCodes[evidence.Absent], codeJaw},
	evidence.Implant:             {sct("468993001", "Dental implant system"), codeJaw},
	evidence.Crown:               {sct("278552004", "Dental crown present"), codeJaw},
	evidence.Restoration:         {sct("109727004", "Dental restoration present"), codeTooth},
	evidence.EndodonticTreatment: {sct("718392007", "Previously initiated endodontic therapy completed"), codeTooth},
	evidence.ProsthesisRelated:   {sct("27606000", "Dental Prosthesis"), codeJaw},
	evidence.Impacted:            {sct("235104008", "Impacted tooth"), codeTooth},
	evidence.Caries:              {sct("80967001", "Dental caries"), codeTooth},
	evidence.RootRemnant:         {sct("66569006", "Retained dental root"), codeTooth},
	evidence.RootFracture:        {private("ROOT_FRACTURE", "Root fracture"), codeTooth},
	evidence.LesionRelated:       {sct("52988006", "Lesion"), codeTooth},

	evidence.MaxillaPartiallyIncluded: {private("MAXILLA_PARTIAL", "Maxilla only partly included"), codeMaxilla},
	evidence.MaxillaNotIncluded:       {private("MAXILLA_OUT", "Maxilla not included"), codeMaxilla},
	evidence.SinusesNotIncluded:       {private("SINUSES_OUT", "Maxillary sinuses not included"), codeSinus},
	evidence.CondylesNotIncluded:      {private("CONDYLES_OUT", "Mandibular condyles not included"), codeCondyle},
	evidence.Periodontitis:            {sct("41565005", "Periodontitis"), codeJaw},
	evidence.AtrophyMaxilla:           {private("ATROPHY_MAXILLA", "Maxillary alveolar atrophy"), codeMaxilla},
	evidence.AtrophyMandible:          {private("ATROPHY_MANDIBLE", "Mandibular alveolar atrophy"), codeMandible},
	evidence.AtrophySevere:            {private("ATROPHY_SEVERE", "Severe alveolar atrophy"), codeJaw},
	evidence.OsteolyticLesion:         {sct("30425001", "Osteolysis"), codeJaw},
	evidence.OsteoscleroticLesion:     {private("OSTEOSCLEROSIS", "Osteosclerotic lesion"), codeJaw},
	evidence.SinusPathology:           {private("SINUS_PATHOLOGY", "Maxillary sinus pathology"), codeSinus},
	evidence.PoorQuality:              {sct("47973001", "Artifact"), codeJaw},

	evidence.Tooth38CloseToCanal: {private("38_NEAR_CANAL", "Tooth 38 close to the left mandibular canal"), codeCanal},
	evidence.Tooth48CloseToCanal: {private("48_NEAR_CANAL", "Tooth 48 close to the right mandibular canal"), codeCanal},
	evidence.ToothCloseToCanal:   {private("TOOTH_NEAR_CANAL", "Tooth close to the mandibular canal"), codeCanal},
	evidence.LesionCloseToCanal:  {private("LESION_AT_CANAL", "Lesion close to the mandibular canal"), codeCanal},
	evidence.LeftCanalLingual:    {private("L_CANAL_LINGUAL", "Lingual course of the left mandibular canal"), codeCanal},
	evidence.LeftCanalBuccal:     {private("L_CANAL_BUCCAL", "Buccal course of the left mandibular canal"), codeCanal},
	evidence.RightCanalLingual:   {private("R_CANAL_LINGUAL", "Lingual course of the right mandibular canal"), codeCanal},
	evidence.RightCanalBuccal:    {private("R_CANAL_BUCCAL", "Buccal course of the right mandibular canal"), codeCanal},
}

var measurementCodes = map[string]code{
	evidence.DistanceMM:    dcm("121206", "Distance"),
	evidence.LengthMM:      sct("410668003", "Length"),
	evidence.BoneHeightMM:  dcm("121207", "Height"),
	evidence.BoneWidthMM:   sct("103355008", "Width"),
	evidence.AngleDeg:      private("ANGLE", "Inclination of the long axis"),
	evidence.DiameterMM:    private("DIAMETER", "Diameter"),
	evidence.WholeLengthMM: private("WHOLE_LENGTH", "Whole length of the implant"),
	evidence.SizeMM:        private("SIZE", "Greatest extent"),
	evidence.SpanMM:        private("SPAN", "Span of the bridge"),
	evidence.ResolutionMM:  private("RESOLUTION", "Resolution of the measurement"),
}

// codeOrName spells out a label or measurement that has no code, so that none is dropped.
func codeOrName(known code, name string) code {
	if known.value != "" {
		return known
	}
	return private(longString(name), longString(strings.ReplaceAll(name, "_", " ")))
}

func labelCode(label evidence.Label) code {
	return codeOrName(labelCodes[label].finding, string(label))
}

func unitOf(measurement string) code {
	switch {
	case strings.HasSuffix(measurement, "_mm"):
		return millimetres
	case strings.HasSuffix(measurement, "_deg"):
		return degrees
	}
	return noUnits
}

// toothCodes are SNOMED's, by quadrant and then from the midline.
var toothCodes = [4][8]string{
	{"422653006", "424877001", "860767006", "57826002", "36492000", "865995000", "863902006", "68085002"},
	{"424399000", "423185002", "860780009", "61897005", "23226009", "865988009", "863901004", "87704003"},
	{"425106001", "423331005", "860782001", "2400006", "24573005", "866006002", "863898000", "74344005"},
	{"424575004", "423937004", "860785004", "80140008", "8873007", "866005003", "863899008", "38994002"},
}

func toothCode(t evidence.FDI) code {
	jaw := "Mandibular "
	if t.Upper() {
		jaw = "Permanent maxillary "
	}
	return sct(toothCodes[t.Quadrant()-1][t.FromMidline()-1], jaw+string(t.Side())+" "+t.Name()+" tooth")
}
