package jobs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"dentinel/internal/dicom"
	"dentinel/internal/identity"
	"dentinel/internal/node/lifecycle"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/node/store/index"
	"dentinel/internal/node/store/spool"
	"dentinel/sr"
)

// makeNotes writes the rejection notes that are due, and adds them to the facts.
func (s *Jobs) makeNotes(f *lifecycle.Facts) error {
	for _, due := range f.NotesDue() {
		rejected := make([]sr.Object, len(due.Objects))
		for i, o := range due.Objects {
			rejected[i] = sr.Object{SOPClassUID: o.ClassUID, SOPInstanceUID: o.UID, SeriesInstanceUID: o.SeriesUID}
		}
		note, err := sr.RejectionNote(due.Job.Header, rejected, due.Code,
			sr.Options{Seed: fmt.Sprint(due.Job.ID, " ", due.Serial, " ", s.Dir.Epoch), Time: f.Now})
		if err != nil {
			return err
		}
		stored, err := s.store(due.Job, note)
		if err != nil {
			return err
		}
		f.AddNote(due, stored)
	}
	return nil
}

// store adds a note to a job's folder.
func (s *Jobs) store(job *lifecycle.Job, note sr.Object) (o lifecycle.Object, err error) {
	name := "rejection-" + note.SOPInstanceUID[max(len(note.SOPInstanceUID)-12, 0):] + ".dcm"
	sum := datadir.NewCRC()
	sum.Write(note.Data)
	o = lifecycle.Object{
		Kind: string(note.Kind), UID: note.SOPInstanceUID, ClassUID: note.SOPClassUID, SeriesUID: note.SeriesInstanceUID,
		Extent: lifecycle.Extent{
			File: filepath.Join(resultsFolder(job.ID), name), Size: int64(len(note.Data)), CRC: sum.Sum32(),
		},
	}
	// Retention or damage may have taken the folder, and a retraction must not fail for that.
	folder := s.Dir.Path(resultsFolder(job.ID))
	if err := errors.Join(os.MkdirAll(folder, 0o700), datadir.Sync(s.Dir.Path(datadir.Results))); err != nil {
		return o, err
	}
	if job.Removed {
		if err := s.Dir.Seal(folder); err != nil {
			return o, err
		}
	}
	return o, s.Dir.WriteFile(o.File, note.Data)
}

// applyRejectionNotes retracts the scans that a rejection note among the instances names. It ignores a note that a
// PACS's retention period has expired, which says nothing against the report.
func (s *Jobs) applyRejectionNotes(ctx context.Context, contents spool.Contents) error {
	for _, instance := range contents.Instances {
		if instance.Class != sr.KeyObjectSelectionStorage {
			continue
		}
		// A note is applied only once, so that it cannot undo a later release if it is sent again.
		if settled, err := s.Index.Sharing(ctx, []string{instance.UID}); err != nil {
			return err
		} else if slices.Contains(settled, contents.ID) {
			continue
		}
		note := spool.Header(s.Dir, instance.Extent, s.Settings().Scanner(instance.Sender).CharacterSet)
		if note == nil {
			s.Log.Warn("cannot read a key object selection; if it is a rejection note, retract its scan by hand",
				"series", contents.ID)
		} else if err := s.applyRejectionNote(ctx, instance, note); err != nil {
			return err
		}
	}
	return nil
}

func (s *Jobs) applyRejectionNote(ctx context.Context, from spool.Instance, note *dicom.Dataset) error {
	code, rejected, ok := sr.ReadRejectionNote(note)
	if !ok || code == sr.RetentionExpired {
		return nil
	}
	var series, instances []string
	for _, o := range rejected {
		series, instances = append(series, o.SeriesInstanceUID), append(instances, o.SOPInstanceUID)
	}
	named, err := s.Index.Reject(ctx, from.Study, series, instances)
	if err != nil {
		return err
	}
	for _, job := range named {
		if who := identity.Of(note); who.ID+who.Name != "" && job.Header != nil && !who.SamePatient(job.Identity()) {
			s.Log.Warn("a rejection note names a scan under another patient; check it, and retract it by hand if need be",
				"series", job.ScanID)
			continue
		}
		err := s.Retract(ctx, job.ID, "a rejection note from "+from.Sender+": "+code.Meaning(), code)
		if errors.Is(err, lifecycle.ErrRefusal) || errors.Is(err, index.ErrNotFound) {
			continue
		} else if err != nil {
			return err
		}
		s.Audit.Note(ctx, index.Entry{
			Actor: from.Sender, Action: "retract", Scan: job.ScanID, Job: job.ID, Detail: "by a rejection note",
		})
	}
	return nil
}
