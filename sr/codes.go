package sr

import (
	"cmp"
	"strings"

	"dentinel/internal/dicom"
	"dentinel/pipeline/evidence"
)

// A code is a coded concept (PS3.3 section 8).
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
	codeIllustration = dcm("121200", "Illustration of ROI")
	codeObserverType = dcm("121005", "Observer Type")
	codeFindingSite  = sct("363698007", "Finding Site")
	codeLaterality   = sct("272741003", "Laterality")
	codeAbsent       = sct("272519000", "Absent")
	codeUndetermined = sct("373068000", "Undetermined")
	codeReason       = private("REASON", "Reason not assessed")
	codeNotice       = private("NOTICE", "Notice")
	codeLimitations  = private("LIMITATIONS", "Limitations")
	codeAmendment    = loinc("55107-7", "Addendum")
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
	evidence.Absent:  labelCode(evidence.Missing),
}

// siteCodes has a code for each value of evidence.LabelInfo.Site.
var siteCodes = map[string]code{
	"tooth": codeTooth, "jaw": codeJaw, "maxilla": codeMaxilla, "mandible": codeMandible,
	"sinus": codeSinus, "canal": codeCanal, "condyle": codeCondyle,
}

var unitCodes = map[string]code{"mm": millimetres, "deg": degrees, "": noUnits}

func labelCode(label evidence.Label) code { return codeOrName(label.Info().Code, string(label)) }

func measurementCode(name string) code { return codeOrName(evidence.Measurement(name).Code, name) }

func codeOf(c evidence.Code) code { return code{c.Value, cmp.Or(c.Scheme, privateScheme), c.Meaning} }

// codeOrName spells out a label or measurement that has no code, so that none is dropped.
func codeOrName(known evidence.Code, name string) code {
	if known.Value != "" {
		return codeOf(known)
	}
	return private(longString(name), longString(strings.ReplaceAll(name, "_", " ")))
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
