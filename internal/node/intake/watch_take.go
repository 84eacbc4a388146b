package intake

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"dentinel/internal/dicom"
	"dentinel/internal/node/store/spool"
	"dentinel/internal/volume"
)

// errSpool marks a failure of our own disk, after which the whole export is tried again.
var errSpool = errors.New("cannot store an instance")

// batch is one import.
type batch struct {
	feed                   *spool.Feed
	maxSize                int64
	stored, stray, damaged int
	unread                 int // of the damaged, those that may be fine and just cannot be read now
	lastDamage             error
}

// take imports an export. A damaged file makes its series possibly incomplete, and is looked at again only if it
// changes.
func (w *Watcher) take(ctx context.Context, files []file) error {
	sender := spool.Sender{Name: w.Folder.Name, Shadow: w.Folder.Shadow, Charset: w.Folder.CharacterSet}
	b := batch{feed: w.Spool.Feed(sender), maxSize: w.MaxSize}
	imported, kept, err := b.addAll(ctx, files)
	if err != nil {
		return err
	}
	if b.damaged > b.unread {
		w.Log.Warn("files in an export are damaged; export the scan again", "files", b.damaged-b.unread,
			"error", b.lastDamage)
	}
	if b.stored+b.stray > 0 {
		w.Log.Info("export imported", "instances", b.stored, "other_files", b.stray)
	}
	for _, f := range imported {
		if w.Folder.Delete {
			err = w.remove(f)
		}
		if !w.Folder.Delete || err != nil {
			kept = append(kept, f.fingerprint)
		}
	}
	if err != nil {
		w.Log.Warn("cannot delete imported files", "error", withoutPath(err))
	}
	if err := w.Index.AddImports(ctx, w.Folder.Name, kept); err != nil {
		return err
	}
	w.remember(kept)
	if b.unread > 0 {
		return fmt.Errorf("%d files cannot be read (%w); check that this user may read them", b.unread, b.lastDamage)
	}
	return nil
}

// remove deletes an imported file, unless it has changed since it was read.
func (w *Watcher) remove(f file) error {
	info, err := os.Lstat(f.path)
	if err != nil {
		return err
	}
	relative, err := filepath.Rel(string(w.Folder.Path), f.path)
	if err != nil || fingerprint(relative, info) != f.fingerprint {
		return err
	}
	return os.Remove(f.path)
}

// addAll returns the files whose whole content is now in the spool, and the fingerprints of the others.
func (b *batch) addAll(ctx context.Context, files []file) (imported []file, others []string, err error) {
	finished := false
	defer func() { err = errors.Join(err, b.feed.Close(finished && b.damaged == 0)) }()
	for _, f := range files {
		before := *b
		if err := b.addFile(ctx, f.path); err != nil {
			return nil, nil, err
		}
		if b.stored > before.stored && b.stray == before.stray && b.damaged == before.damaged {
			imported = append(imported, f)
		} else if b.unread == before.unread {
			others = append(others, f.fingerprint)
		}
	}
	finished = true
	return imported, others, nil
}

func (b *batch) addFile(ctx context.Context, path string) error {
	file, named := volume.Source{Path: path}, strings.EqualFold(filepath.Ext(path), ".zip")
	if !named && !file.IsZip() {
		return b.count(ctx, path, b.add(file.Open))
	}
	archive, err := zip.OpenReader(path)
	if errors.Is(err, zip.ErrFormat) && !named { // Many other files begin as a zip does.
		return b.count(ctx, path, b.add(file.Open))
	} else if err != nil {
		return b.count(ctx, path, err)
	}
	defer func() { _ = archive.Close() }()
	for _, entry := range archive.File {
		if !named && !volume.CanUnzip(entry) { // such as a viewer's own data
			b.stray++
		} else if entry.Mode().IsRegular() {
			if err := b.count(ctx, entry.Name, b.add(entry.Open)); err != nil {
				return err
			}
		}
	}
	return nil
}

// count takes the result of adding a file, and returns an error only if the import must stop.
func (b *batch) count(ctx context.Context, name string, err error) error {
	base := filepath.Base(name)
	namedDICOM := strings.EqualFold(filepath.Ext(base), ".dcm") && !strings.HasPrefix(base, ".")
	switch {
	case err == nil:
		b.stored++
	case errors.Is(err, errSpool):
		return err
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EBUSY), errors.Is(err, syscall.EIO):
		b.unread, b.damaged, b.lastDamage = b.unread+1, b.damaged+1, withoutPath(err)
	case errors.Is(err, errNoInstance), errors.Is(err, dicom.ErrNotDICOM) && !namedDICOM:
		b.stray++
	default:
		b.damaged, b.lastDamage = b.damaged+1, withoutPath(err)
	}
	return ctx.Err()
}

var errNoInstance = errors.New("a DICOM file with no image and of no series, such as a DICOMDIR")

// add first learns the file's UIDs, which its meta information may lack, and sees that it is whole.
func (b *batch) add(open func() (io.ReadCloser, error)) error {
	var header *dicom.File
	err := b.read(open, func(r io.Reader) (err error) {
		header, err = dicom.ReadHeader(r)
		return err
	})
	if err != nil {
		return err
	}
	if !dicom.IsVolumeClass(cmp.Or(header.String(dicom.SOPClassUID), header.Meta.SOPClassUID)) &&
		!header.Has(dicom.Rows) && !header.Has(dicom.SeriesInstanceUID) {
		return errNoInstance
	}
	if err := b.read(open, dicom.CheckWhole); err != nil {
		return err
	}
	return b.read(open, func(r io.Reader) error {
		meta, dataSet, _, err := dicom.ReadMeta(r)
		if err != nil {
			return err
		}
		meta = dicom.Meta{
			SOPClassUID: header.String(dicom.SOPClassUID), SOPInstanceUID: header.String(dicom.SOPInstanceUID),
			TransferSyntax: meta.TransferSyntax,
		}
		if err = b.feed.Add(meta, dataSet); err != nil && !errors.Is(err, spool.ErrIdentity) &&
			!errors.Is(err, spool.ErrUnreadable) && !errors.Is(err, spool.ErrTooManyPatients) {
			return fmt.Errorf("%w: %w", errSpool, withoutPath(err))
		}
		return err
	})
}

func (b *batch) read(open func() (io.ReadCloser, error), use func(io.Reader) error) error {
	file, err := open()
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	limited := &io.LimitedReader{R: file, N: b.maxSize + 1}
	if err := use(limited); limited.N > 0 {
		return err
	}
	return errors.New("a file is larger than dicom.max_instance_size")
}
