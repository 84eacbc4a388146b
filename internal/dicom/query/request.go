package query

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"dentinel/dimse"
	"dentinel/internal/dicom"
)

// A request is the parsed identifier of a C-FIND, C-MOVE or C-GET.
type request struct {
	identifier *dicom.Dataset
	levels     []Level     // from the top down to the one asked for
	keys       []dicom.Tag // to match and to return
	ignored    bool        // some keys are not supported at this level
	filters    []filter
}

// refusal returns the error for a bad request. Its text is logged, so it must not hold the value of any key.
func refusal(format string, args ...any) error {
	return &dimse.StatusError{Status: dimse.StatusDataSetMismatch, Comment: fmt.Sprintf(format, args...)}
}

func decode(query dimse.Query) (*request, error) {
	identifier, err := dicom.Decode(bytes.NewReader(query.Identifier), query.Syntax)
	if err != nil {
		return nil, &dimse.StatusError{Status: dimse.StatusCannotUnderstand, Comment: err.Error()}
	}
	name := identifier.String(dicom.QueryRetrieveLevel)
	depth := slices.IndexFunc(Levels, func(l Level) bool { return strings.EqualFold(l.Name, name) })
	if depth < 0 {
		return nil, refusal("Query/Retrieve Level must be STUDY, SERIES or IMAGE")
	}
	return &request{identifier: identifier, levels: Levels[:depth+1]}, nil
}

func (r *request) level() Level {
	return r.levels[len(r.levels)-1]
}

// parseFind takes any key of the level or of those above it, and so answers relational queries too.
func parseFind(query dimse.Query) (*request, error) {
	r, err := decode(query)
	if err != nil {
		return nil, err
	}
	noKeys := []dicom.Tag{
		dicom.SpecificCharacterSet, dicom.QueryRetrieveLevel, dicom.RetrieveAETitle, dicom.InstanceAvailability,
	}
	for _, tag := range r.identifier.Tags() {
		groupLength := uint16(tag) == 0
		switch {
		case groupLength || slices.Contains(noKeys, tag):
		case slices.ContainsFunc(r.levels, func(l Level) bool { return slices.Contains(l.Keys(), tag) }):
			r.keys = append(r.keys, tag)
		default:
			r.ignored = true
		}
	}
	return r, r.compile()
}

// parseRetrieve takes only unique keys, and needs that of its level: an empty one must not send everything.
func parseRetrieve(query dimse.Query) (*request, error) {
	r, err := decode(query)
	if err != nil {
		return nil, err
	}
	if universal(r.identifier.String(r.level().Unique)) {
		return nil, refusal("%v is needed", r.level().Unique)
	}
	for _, level := range r.levels {
		r.keys = append(r.keys, level.Unique)
	}
	return r, r.compile()
}

func (r *request) compile() error {
	for _, tag := range r.keys {
		filter, err := newFilter(r.identifier, tag)
		if err != nil {
			return refusal("%v %v", tag, err)
		}
		if filter != nil {
			r.filters = append(r.filters, filter)
		}
	}
	return nil
}

// studies is nil unless the request names its studies.
func (r *request) studies() []string {
	if universal(r.identifier.String(dicom.StudyInstanceUID)) {
		return nil
	}
	return distinct(r.identifier.Strings(dicom.StudyInstanceUID))
}

func (r *request) matches(record record) bool {
	return !slices.ContainsFunc(r.filters, func(passes filter) bool { return !passes(record.Dataset) })
}

func (r *request) answer(match record, aeTitle string) *dicom.Dataset {
	answer := dicom.New().Set(dicom.QueryRetrieveLevel, r.level().Name).Set(dicom.RetrieveAETitle, aeTitle)
	if r.identifier.Has(dicom.InstanceAvailability) {
		answer.Set(dicom.InstanceAvailability, "ONLINE")
	}
	for _, tag := range r.keys {
		answer.Set(tag).Copy(match.Dataset, tag)
	}
	for _, level := range r.levels {
		answer.Copy(match.Dataset, level.Unique)
	}
	return answer
}
