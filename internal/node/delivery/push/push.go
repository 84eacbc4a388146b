// Package push sends DICOM files from disk to the node or to a destination.
package push

import (
	"context"
	"errors"
	"fmt"

	"dentinel/internal/node/delivery"
	"dentinel/internal/volume"
)

// Target is where files go.
type Target struct {
	Name string

	transport delivery.Transport
	withHint  func(error) error // adds what to do when the target cannot be reached
}

// InputError says that the files are at fault. None of them was sent.
type InputError struct{ error }

// Send sends every DICOM file in a file, folder or zip in one session, and stops at the first that fails.
// It calls progress before each.
func (t Target) Send(ctx context.Context, path string, progress func(total int)) (sent int, err error) {
	input, err := volume.Discover(ctx, path)
	if err != nil {
		return 0, InputError{err}
	}
	defer input.Close()
	sources, objects, err := describe(input)
	if err != nil {
		return 0, InputError{err}
	}

	session, err := t.transport.Open(ctx, objects)
	if err != nil {
		return 0, t.withHint(err)
	}
	defer session.Close()
	for i, source := range sources {
		progress(len(sources))
		if err := session.Send(ctx, objects[i]); err != nil {
			err = fmt.Errorf("%s took %d of %d files, and not %s: %w", t.Name, i, len(sources), source.Name(), err)
			if delivery.Refused(err) {
				return i, fmt.Errorf("%w; see the receiver's log, then send them all again", err)
			}
			return i, t.withHint(err)
		}
	}
	return len(sources), nil
}

func describe(input *volume.Input) (sources []volume.Source, objects []delivery.Object, err error) {
	for _, series := range input.Series {
		if series.NIfTI {
			return nil, nil, errors.New(`a NIfTI file cannot be sent over DICOM; use "dentinel analyze"`)
		}
		if len(series.Damaged) > 0 {
			return nil, nil, fmt.Errorf("%w; copy or export the scan again", series.Damaged[0])
		}
		for _, source := range series.Sources {
			object, err := delivery.NewObject(source.Open)
			if err != nil {
				return nil, nil, fmt.Errorf("%s: %w; export it again as a DICOM file with a header", source.Name(), err)
			}
			sources, objects = append(sources, source), append(objects, object)
		}
	}
	return sources, objects, nil
}
