// Package query answers C-FIND, C-MOVE and C-GET over stored objects, in the Study Root information model.
package query

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"dentinel/dimse"
	"dentinel/internal/dicom"
)

// An Object is one stored DICOM file.
type Object struct {
	Attributes Attributes
	Open       func() (io.ReadCloser, error) // the whole file; it may be called after the visit has returned
}

// A Source lists the objects that one peer may see.
type Source interface {
	// Studies calls visit once with all objects of each study, and stops at its first error and returns it.
	// With uids it need list only those studies. Since visit writes to the network, hold no lock during it.
	Studies(ctx context.Context, uids []string, visit func(study []Object) error) error
}

// Handler is a dimse.QueryHandler.
type Handler struct {
	AETitle      string // ours, from which matches can be retrieved
	Source       Source
	Destinations func(aeTitle string) (dimse.Remote, bool) // where C-MOVE may send; nowhere if nil
}

// Find reports each study, series or image that matches, once.
func (h Handler) Find(ctx context.Context, query dimse.Query, match func(dimse.Status, []byte) error) error {
	r, err := parseFind(query)
	if err != nil {
		return err
	}
	status := dimse.StatusPending
	if r.ignored {
		status = dimse.StatusPendingUnsupportedKeys
	}
	return h.search(ctx, r, func(records []record) error {
		reported := map[string]bool{}
		for _, record := range records {
			uid := record.String(r.level().Unique)
			if reported[uid] {
				continue
			}
			reported[uid] = true
			var answer bytes.Buffer
			if err := dicom.Encode(&answer, r.answer(record, h.AETitle), query.Syntax); err != nil {
				return err
			}
			if err := match(status, answer.Bytes()); err != nil {
				return err
			}
		}
		return nil
	})
}

// Retrieve lists the objects under the UIDs that the query names.
func (h Handler) Retrieve(ctx context.Context, query dimse.Query) ([]dimse.Instance, error) {
	r, err := parseRetrieve(query)
	if err != nil {
		return nil, err
	}
	var instances []dimse.Instance
	err = h.search(ctx, r, func(records []record) error {
		for _, record := range records {
			instances = append(instances, record.instance())
		}
		return nil
	})
	return instances, err
}

// Destination allows C-MOVE to the configured destinations alone.
func (h Handler) Destination(aeTitle string) (dimse.Remote, bool) {
	if h.Destinations == nil {
		return dimse.Remote{}, false
	}
	return h.Destinations(aeTitle)
}

// search passes on the matching records of one study at a time, so memory does not grow with the number of studies.
func (h Handler) search(ctx context.Context, r *request, found func([]record) error) error {
	return h.Source.Studies(ctx, r.studies(), func(study []Object) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		records, err := readStudy(study)
		if err != nil {
			return fmt.Errorf("reading the index of results: %w", err)
		}
		matching := records[:0]
		for _, record := range records {
			if r.matches(record) {
				matching = append(matching, record)
			}
		}
		return found(matching)
	})
}

// instance turns a file that cannot be read into one failed sub-operation, which holds back no other.
func (r record) instance() dimse.Instance {
	instance, err := dimse.NewInstance(r.Open)
	if err == nil {
		return instance
	}
	return dimse.Instance{
		ClassUID:    r.String(dicom.SOPClassUID),
		InstanceUID: r.String(dicom.SOPInstanceUID),
		Syntaxes:    []string{dicom.ExplicitVRLittleEndian, dicom.ImplicitVRLittleEndian},
		Open:        func(string) (io.ReadCloser, error) { return nil, err },
	}
}
