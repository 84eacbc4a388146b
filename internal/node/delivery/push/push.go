// Package push sends DICOM files from disk to the node or to a destination.
package push

import (
	"context"
	"errors"
	"fmt"

	"dentinel/dimse"
	"dentinel/internal/dicom/stow"
	"dentinel/internal/volume"
)

// Target is where files go: by STOW-RS if it has a web client, and otherwise by C-STORE.
type Target struct {
	Name string

	remote dimse.Remote
	web    *stow.Client
	mend   func(error) error // adds what to do about a failure to connect
}

// InputError says that the files are at fault. None of them was sent.
type InputError struct{ error }

// Send sends every DICOM file in a file, folder or zip over one association, and stops at the first that fails.
// It calls progress before each.
func (t Target) Send(ctx context.Context, path string, progress func(total int)) (sent int, err error) {
	input, err := volume.Discover(ctx, path)
	if err != nil {
		return 0, InputError{err}
	}
	defer input.Close()
	sources, instances, err := describe(input)
	if err != nil {
		return 0, InputError{err}
	}

	store := func(i int) error {
		results, err := t.web.Store(ctx, []stow.Instance{{UID: instances[i].InstanceUID, Open: sources[i].Open}})
		if err != nil {
			return t.mend(err)
		}
		return results[0]
	}
	if t.web == nil {
		client, err := t.remote.Dial(ctx, instances)
		if err != nil {
			return 0, t.mend(err)
		}
		defer func() { _ = client.Close() }() // Each file has had its answer.
		store = func(i int) error {
			if _, err := client.Store(ctx, instances[i]); err != nil {
				return fmt.Errorf("%w; see the receiver's log, then send them all again", err)
			}
			return nil
		}
	}
	for i, source := range sources {
		progress(len(sources))
		if err := store(i); err != nil {
			return i, fmt.Errorf("%s took %d of %d files, and not %s: %w", t.Name, i, len(sources), source.Name(), err)
		}
	}
	return len(sources), nil
}

func describe(input *volume.Input) (sources []volume.Source, instances []dimse.Instance, err error) {
	for _, series := range input.Series {
		if series.NIfTI {
			return nil, nil, errors.New(`a NIfTI file cannot be sent over DICOM; use "dentinel analyze"`)
		}
		if len(series.Damaged) > 0 {
			return nil, nil, fmt.Errorf("%w; copy or export the scan again", series.Damaged[0])
		}
		for _, source := range series.Sources {
			instance, err := dimse.NewInstance(source.Open)
			if err != nil {
				return nil, nil, fmt.Errorf("%s: %w; export it again as a DICOM file with a header", source.Name(), err)
			}
			sources, instances = append(sources, source), append(instances, instance)
		}
	}
	return sources, instances, nil
}
