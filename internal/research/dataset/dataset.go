// Package dataset writes the training set from which train/ learns a bundle's branches.
package dataset

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"

	"dentinel/internal/analysis/branches"
	"dentinel/internal/analysis/model"
	"dentinel/pipeline/evidence"
)

const (
	format      = 1
	indexFile   = "dataset.json"
	casesFolder = "cases"
	// markerFile tells a training set, finished or not, from a folder whose files must not be touched.
	markerFile = ".dentinel-dataset"
)

// ErrRefused marks a fault of the cases as a whole.
var ErrRefused = errors.New("no training set was made")

// Options say what to write.
type Options struct {
	Out     string
	Profile string // one of branches.Profiles
	// The shares of the patients that tune the thresholds, and that only judge the result.
	Validation, Test float64
	Mirror           bool // swap left and right in every scan
	// Done is called for each case, with why it was left out, if it was.
	Done func(name string, leftOut error)
}

// Check finds what is wrong with the options before any work is done.
func (o Options) Check() error {
	entries, err := os.ReadDir(o.Out)
	_, known := branches.Profiles[o.Profile]
	fits := o.Validation > 0 && o.Test >= 0 && o.Validation+o.Test < 1
	switch {
	case !known:
		return fmt.Errorf("the profile %q is unknown; give paper or small", o.Profile)
	case !fits:
		return errors.New("the share for validation must be above 0, and with that for the test under 1")
	case o.Out == "" || err != nil && !errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("cannot write into %q; give a folder for the training set", o.Out)
	case len(entries) > 0 && !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == markerFile }):
		return fmt.Errorf("%s holds files and is no training set; give a new folder", o.Out)
	}
	return nil
}

// Index describes a training set. It is written last.
type Index struct {
	Format  int                         `json:"format"`
	Profile string                      `json:"profile"`
	Views   model.Views                 `json:"views"`
	Labels  map[string][]evidence.Label `json:"labels"`
	Sides   Sides                       `json:"sides"`
	// Unparsed counts the passages of the reports that were not understood.
	Unparsed int       `json:"unparsed"`
	Cases    []Example `json:"cases"`
}

// Example is one case's labels. Its arrays lie in the folder that its ID names.
type Example struct {
	ID        string         `json:"id"`
	Split     string         `json:"split"`
	Positions []evidence.FDI `json:"positions"`
	Reported  table          `json:"reported"`
	Measured  table          `json:"measured"`
	Truth     table          `json:"truth,omitempty"`

	patient string
}

type builder struct {
	Options
	bundle *model.Bundle
	views  model.Views
	index  Index
}

// Write makes a training set, or brings one up to date: it cuts only the scans that are new or have changed,
// reads all reports again, and removes the cases that are gone.
func Write(ctx context.Context, sources []Source, bundle *model.Bundle, options Options) (Index, error) {
	if err := options.Check(); err != nil {
		return Index{}, err
	}
	b := builder{Options: options, bundle: bundle, views: branches.Profiles[options.Profile]}
	b.views.Preprocessing, b.views.EncoderSHA256 = model.ViewsVersion, bundle.EncoderSHA256()
	b.views.TeethSHA256 = bundle.TeethSHA256()
	b.index = Index{Format: format, Profile: b.Profile, Views: b.views, Labels: map[string][]evidence.Label{}}
	for kind, name := range model.BranchNames {
		b.index.Labels[name] = kind.Labels()
	}
	if err := b.begin(); err != nil {
		return Index{}, err
	}
	for _, source := range sources {
		err := b.add(ctx, source)
		if ctx.Err() != nil {
			return Index{}, ctx.Err()
		}
		if _, ok := errors.AsType[unusable](err); err != nil && !ok {
			return Index{}, fmt.Errorf("%s: %w", source.name, err)
		}
		b.Done(source.name, err)
	}
	if err := b.prune(); err != nil {
		return Index{}, err
	}
	if sides := b.index.Sides; sides.Mirrored > sides.Straight {
		return Index{}, fmt.Errorf("%w: %d statements agree with the masks mirrored and only %d as they are; "+
			"if the scans' headers are wrong, %s --mirror, or else check the bundle with 'dentinel models verify'",
			ErrRefused, sides.Mirrored, sides.Straight, map[bool]string{false: "add", true: "leave out"}[b.Mirror])
	}
	if err := split(b.index.Cases, b.Validation, b.Test); err != nil {
		return Index{}, err
	}
	return b.index, writeJSON(filepath.Join(b.Out, indexFile), b.index)
}

// begin takes the index away, and copies the bundle in, to which the trained branches will be added.
func (b *builder) begin() error {
	if err := os.MkdirAll(filepath.Join(b.Out, casesFolder), 0o700); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(b.Out, markerFile), nil, 0o600),
		os.RemoveAll(filepath.Join(b.Out, indexFile)),
		b.bundle.CopyTo(filepath.Join(b.Out, "bundle")),
	)
}

func (b *builder) add(ctx context.Context, source Source) error {
	d, err := source.describe()
	if err != nil {
		return unusable{err}
	}
	// A case's name may be a patient's.
	id := digest(source.name)
	folder := filepath.Join(b.Out, casesFolder, id)
	c, err := b.cut(ctx, folder, source, d.stamp)
	if err != nil {
		return err
	}
	example := Example{
		ID: id, Positions: append([]evidence.FDI{}, c.Positions...), patient: c.Patient,
		Reported: d.said.table(c.Positions), Measured: measured(c.Measured).table(c.Positions),
	}
	if d.truth != nil {
		example.Truth = d.truth.table(c.Positions)
		err = os.WriteFile(filepath.Join(folder, "report.txt"), []byte(d.report), 0o600)
	}
	b.index.Sides.add(d.said, c.Measured)
	b.index.Cases, b.index.Unparsed = append(b.index.Cases, example), b.index.Unparsed+d.unparsed
	return err
}

func (b *builder) prune() error {
	kept := map[string]bool{}
	for _, example := range b.index.Cases {
		kept[example.ID] = true
	}
	entries, err := os.ReadDir(filepath.Join(b.Out, casesFolder))
	for _, entry := range entries {
		if !kept[entry.Name()] {
			err = errors.Join(err, os.RemoveAll(filepath.Join(b.Out, casesFolder, entry.Name())))
		}
	}
	return err
}

// split assigns patients in the order of their digests, so that few move to another part when cases are added.
func split(examples []Example, validation, test float64) error {
	var patients []string
	for _, example := range examples {
		patients = append(patients, example.patient)
	}
	slices.Sort(patients)
	patients = slices.Compact(patients)
	count := func(share float64) int { return int(math.Ceil(share*float64(len(patients)) - 1e-9)) }
	if count(test)+count(validation) >= len(patients) {
		return fmt.Errorf("%w: %d usable cases of %d patients are too few to split; add cases, "+
			"or tell anonymised patients apart in case.json",
			ErrRefused, len(examples), len(patients))
	}
	for i := range examples {
		switch rank, _ := slices.BinarySearch(patients, examples[i].patient); {
		case rank < count(test):
			examples[i].Split = "test"
		case rank < count(test)+count(validation):
			examples[i].Split = "validation"
		default:
			examples[i].Split = "train"
		}
	}
	return nil
}

func digest(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }
