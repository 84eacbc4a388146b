package volume

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"dentinel/internal/dicom"
)

// MaxFiles is the most files that Discover looks at.
const MaxFiles = 200_000

// Series is a DICOM series, or one NIfTI file.
type Series struct {
	Sources []Source
	Number  int // SeriesNumber, or 0
	NIfTI   bool
	// Damaged are the files beside it that may be more of its slices, but whose headers cannot be read.
	Damaged []error
}

// Input is what Discover found. Its sources can be read until it is closed.
type Input struct {
	Series   []*Series
	archives []io.Closer
}

// Close closes the zip files.
func (in *Input) Close() {
	for _, archive := range in.archives {
		_ = archive.Close()
	}
}

// Discover finds the series in a file, a zip or a folder, with the folders and zips in that. It goes by content, not by
// name, and passes over other files. NIfTI files count where there is no DICOM. A DICOMDIR stands for its folder.
// It returns an error if it finds nothing.
func Discover(ctx context.Context, root string) (_ *Input, err error) {
	in := &Input{}
	defer func() {
		if err != nil {
			in.Close()
		}
	}()
	sources, err := in.list(ctx, root)
	if err != nil {
		return nil, err
	}
	files := make([]sighting, len(sources))
	err = each(ctx, len(files), func(i int) error {
		files[i] = identify(sources[i])
		return nil
	})
	if err != nil {
		return nil, err
	}
	if in.Series = groupBySeries(files); len(in.Series) > 0 {
		return in, nil
	}
	for _, f := range files {
		if f.nifti {
			in.Series = append(in.Series, &Series{Sources: []Source{f.source}, NIfTI: true})
		} else if f.damage != nil {
			err = cmp.Or(err, fmt.Errorf("%w; copy or export it again", f.damage))
		}
	}
	switch {
	case len(in.Series) > 0:
		return in, nil
	case err != nil:
		return nil, err
	case len(files) == 0:
		return nil, fmt.Errorf("%s is empty; give a folder, zip or file that holds a DICOM or NIfTI scan", root)
	case len(files) == 1 && files[0].source.Path == root && files[0].class == dicom.MediaStorageDirectory:
		return Discover(ctx, filepath.Dir(root))
	case len(files) == 1 && files[0].source.Path == root && files[0].imageless:
		return nil, fmt.Errorf("%s is a DICOM file, but holds no image; give the folder of the scan's slices", root)
	case slices.ContainsFunc(files, func(f sighting) bool { return f.imageless }):
		return nil, fmt.Errorf("%s holds DICOM files, but none with an image; copy or export the whole scan", root)
	case len(files) == 1 && files[0].source.Path == root:
		return nil, fmt.Errorf("%s is not a DICOM, NIfTI or zip file; export the scan as DICOM", root)
	}
	return nil, fmt.Errorf("%s holds no DICOM or NIfTI scan among %s; export the scan as DICOM",
		root, count(len(files), "file"))
}

// list returns every regular file and zip member. Below the root it follows links to files, and not to folders.
func (in *Input) list(ctx context.Context, root string) (sources []Source, err error) {
	info, err := os.Stat(root)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		if !info.Mode().IsRegular() {
			return nil, fmt.Errorf("%s is not a file or folder", root)
		}
		return in.expand(Source{Path: root, Size: info.Size(), name: filepath.Base(root)}, true)
	}
	// The separator makes it enter a root that is a link.
	err = filepath.WalkDir(root+string(filepath.Separator), func(full string, entry fs.DirEntry, err error) error {
		name, _ := filepath.Rel(root, full)
		if errors.Is(err, fs.ErrPermission) && name != "." {
			return nil // such as lost+found on a disc
		} else if err != nil || entry.IsDir() {
			return cmp.Or(err, ctx.Err())
		}
		if info, err := os.Stat(full); err == nil && info.Mode().IsRegular() {
			members, err := in.expand(Source{Path: full, Size: info.Size(), name: name}, false)
			if sources = append(sources, members...); len(sources) > MaxFiles {
				return tooManyFiles(root)
			}
			return err
		}
		return nil
	})
	return sources, err
}

func tooManyFiles(name string) error {
	return fmt.Errorf("%s goes %w of %d files; give the folder of one scan", name, dicom.ErrLimit, MaxFiles)
}

// expand returns the members of a zip, and any other file as it is. A zip that cannot be opened is an error only if it
// was named.
func (in *Input) expand(file Source, named bool) ([]Source, error) {
	if !file.IsZip() {
		return []Source{file}, nil
	}
	archive, err := zip.OpenReader(file.Path)
	if archive == nil { // a member's odd name is an error too, but no name is used as a path
		if named {
			return nil, fmt.Errorf("%s is a truncated or damaged zip file; copy it again", file.Path)
		}
		return []Source{file}, nil
	}
	in.archives = append(in.archives, archive)
	if len(archive.File) > MaxFiles {
		return nil, cmp.Or(tooManyFiles(file.Path), err)
	}
	var members []Source
	for _, member := range archive.File {
		if !CanUnzip(member) {
			if !named {
				return []Source{file}, nil
			}
			return nil, fmt.Errorf("%s is encrypted, or compressed by a method other than deflate; unpack it first", file.Path)
		}
		if member.Mode().IsRegular() {
			members = append(members, Source{
				Size: int64(member.UncompressedSize64), name: file.name + "/" + member.Name, member: member,
			})
		}
	}
	return members, nil
}

// CanUnzip is false for a member that is encrypted, or compressed by a method other than deflate.
func CanUnzip(member *zip.File) bool {
	return member.Flags&1 == 0 && (member.Method == zip.Store || member.Method == zip.Deflate)
}

// A sighting says what kind of file one source is. For a file that is neither DICOM nor NIfTI, only the source is set.
type sighting struct {
	source                  Source
	class, series, instance string
	number                  int
	dicom, nifti            bool
	imageless               bool // It is DICOM, but of no series, as a DICOMDIR is.
	damage                  error
}

func identify(source Source) sighting {
	s := sighting{source: source}
	if quoted := strconv.Quote(source.name); quoted != `"`+source.name+`"` {
		s.source.name = quoted // keeps a message to one line
	}
	var meta dicom.Meta
	var header *dicom.Dataset
	err := source.read(func(r io.Reader) (err error) {
		if meta, r, _, err = dicom.ReadMeta(r); err == nil {
			header, err = dicom.DecodeHeader(r, meta.TransferSyntax)
		}
		return err
	})
	s.instance = cmp.Or(header.String(dicom.SOPInstanceUID), meta.SOPInstanceUID)
	s.class = cmp.Or(header.String(dicom.SOPClassUID), meta.SOPClassUID)
	slice := dicom.IsVolumeClass(s.class)
	if err == nil && slice && !header.Has(dicom.Rows) && !header.Has(dicom.SeriesInstanceUID) {
		err = dicom.ErrNoImage
	}
	switch {
	case errors.Is(err, dicom.ErrNotDICOM):
		s.nifti = source.read(func(r io.Reader) error { _, _, err := openNIfTI(r); return err }) == nil
	case err == nil:
		s.series = header.String(dicom.SeriesInstanceUID)
		s.number, _ = header.Int(dicom.SeriesNumber)
		if s.dicom = slice || s.series != "" || header.Has(dicom.Rows); s.series == "" {
			s.series, s.imageless = fmt.Sprint(path.Dir(source.name), s.number), !header.Has(dicom.Rows)
		}
	case slice || meta.TransferSyntax == "": // the latter failed before its class was known
		s.damage = fmt.Errorf("%s: %w", s.source.name, err)
	}
	return s
}

// groupBySeries orders the series by number, and then as they were found.
func groupBySeries(files []sighting) (all []*Series) {
	byUID, byFolder, seen := map[string]*Series{}, map[string][]*Series{}, map[string]bool{}
	for _, f := range files {
		if !f.dicom {
			continue
		}
		series := byUID[f.series]
		if series == nil {
			series = &Series{Number: f.number}
			byUID[f.series], all = series, append(all, series)
		}
		series.Sources = append(series.Sources, f.source)
		if folder := path.Dir(f.source.name); !slices.Contains(byFolder[folder], series) {
			byFolder[folder] = append(byFolder[folder], series)
		}
		seen[f.instance] = f.instance != ""
	}
	for _, f := range files {
		if f.damage != nil && !seen[f.instance] {
			for _, series := range byFolder[path.Dir(f.source.name)] {
				series.Damaged = append(series.Damaged, f.damage)
			}
		}
	}
	for _, series := range all {
		// Of two copies of an instance the last counts, so one that was cut short comes first.
		slices.SortStableFunc(series.Sources, func(a, b Source) int {
			return cmp.Or(cmp.Compare(a.Size, b.Size), strings.Compare(a.name, b.name))
		})
	}
	slices.SortStableFunc(all, func(a, b *Series) int { return cmp.Compare(a.Number, b.Number) })
	return all
}
