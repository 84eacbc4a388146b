package sr

import (
	"slices"
	"strings"
	"unicode"

	"dentinel/internal/dicom"
	"dentinel/pipeline/evidence"
)

// An item is a node of a report's content tree (PS3.3 C.17.3).
type item struct{ *dicom.Dataset }

// The relationships of an item to its parent.
const (
	contains     = "CONTAINS"
	modifier     = "HAS CONCEPT MOD"
	observation  = "HAS OBS CONTEXT"
	inferredFrom = "INFERRED FROM"
)

func newItem(relationship, valueType string, name code) item {
	return item{dicom.New().Set(dicom.RelationshipType, relationship).Set(dicom.ValueType, valueType).
		SetItems(dicom.ConceptNameCodeSequence, name.item())}
}

func container(name code, children ...item) item {
	return item{newItem(contains, "CONTAINER", name).Set(dicom.ContinuityOfContent, "SEPARATE")}.with(children...)
}

func codeItem(relationship string, name, value code) item {
	return item{newItem(relationship, "CODE", name).SetItems(dicom.ConceptCodeSequence, value.item())}
}

func textItem(relationship string, name code, lines ...string) item {
	lines = slices.Clone(lines)
	for i, line := range lines {
		lines[i] = strings.Join(strings.FieldsFunc(line, unicode.IsControl), " ")
	}
	return item{newItem(relationship, "TEXT", name).Set(dicom.TextValue, strings.Join(lines, "\r\n"))}
}

func uidItem(name code, uid string) item {
	return item{newItem(observation, "UIDREF", name).Set(dicom.UID, uid)}
}

func numItem(name code, value float64, unit code) item {
	return item{newItem(contains, "NUM", name).SetItems(dicom.MeasuredValueSequence,
		dicom.New().SetFloat(dicom.NumericValue, value).SetItems(dicom.MeasurementUnitsCodeSequence, unit.item()))}
}

// placeItem is a POINT, or a POLYLINE through several (PS3.3 C.18.9.1.2).
func (s *resultSet) placeItem(relationship string, name code, points ...evidence.Point) item {
	graphic, data := "POINT", []float64{}
	if len(points) > 1 {
		graphic = "POLYLINE"
	}
	for _, p := range points {
		data = append(data, p[:]...)
	}
	return item{newItem(relationship, "SCOORD3D", name).Set(dicom.GraphicType, graphic).
		SetFloat(dicom.GraphicData, data...).Set(dicom.ReferencedFrameOfReferenceUID, s.frameOfReferenceUID())}
}

// with adds children to an item.
func (i item) with(children ...item) item {
	items := i.Items(dicom.ContentSequence)
	for _, child := range children {
		items = append(items, child.Dataset)
	}
	if len(items) > 0 {
		i.SetItems(dicom.ContentSequence, items...)
	}
	return i
}

func (i item) template(id string) item {
	i.SetItems(dicom.ContentTemplateSequence,
		dicom.New().Set(dicom.MappingResource, "DCMR").Set(dicom.TemplateIdentifier, id))
	return i
}

func (s *resultSet) deviceObserver() []item {
	return []item{
		codeItem(observation, codeObserverType, dcm("121007", "Device")),
		uidItem(dcm("121012", "Device Observer UID"), s.deviceUID()),
		textItem(observation, dcm("121013", "Device Observer Name"), product),
	}
}

// document returns a report whose root has the language, the observers and then the content.
func (s *resultSet) document(of series, title code, template string, content ...item) result {
	root := container(title,
		codeItem(modifier, dcm("121049", "Language of Content Item and Descendants"), code{"en", "RFC5646", "English"})).
		with(s.personObserver()...).with(s.deviceObserver()...).with(content...).template(template).
		Delete(dicom.RelationshipType)

	r := s.instance(of)
	r.Copy(root, root.Tags()...).
		Set(dicom.ReferencedPerformedProcedureStepSequence).
		Set(dicom.PerformedProcedureCodeSequence).
		Set(dicom.CompletionFlag, "COMPLETE").
		Set(dicom.CompletionFlagDescription, s.status()).
		Set(dicom.PreliminaryFlag, "PRELIMINARY").
		Set(dicom.VerificationFlag, s.verification()).
		SetItems(dicom.CodingSchemeIdentificationSequence, privateSchemeIdentification())
	if s.signed() {
		s.verify(r)
	}
	if requests := s.requests(); requests != nil {
		r.SetItems(dicom.ReferencedRequestSequence, requests...)
	}
	if sources := s.sourceInstances(); sources != nil {
		r.SetItems(dicom.CurrentRequestedProcedureEvidenceSequence,
			s.inStudy(inSeries(s.header.String(dicom.SeriesInstanceUID), sources...)))
	}
	return r
}
