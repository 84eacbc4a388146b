package jobs

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"dentinel/internal/dicom"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/node/store/index"
	"dentinel/internal/node/store/spool"
	"dentinel/sr"
)

// Family lists the IDs of the patient's jobs in a job's series, and of all whose results those have replaced.
func (c Case) Family() []string {
	var ids []string
	for grown := true; grown; {
		grown = false
		for _, j := range c.study {
			if !slices.Contains(ids, j.ID) &&
				(j.SeriesID == c.job.SeriesID && j.SamePatient(c.job) || slices.Contains(ids, j.Successor)) {
				ids, grown = append(ids, j.ID), true
			}
		}
	}
	return ids
}

// withdrawal lists the jobs of the family that are not yet retracted.
func (c Case) withdrawal() []string {
	return slices.DeleteFunc(c.Family(), func(id string) bool {
		return slices.ContainsFunc(c.study, func(j index.Job) bool { return j.ID == id && j.State == index.Retracted })
	})
}

// Retract withdraws a job with its family. Each destination that may have some of their results is owed a rejection
// note for those.
func (s *Jobs) Retract(ctx context.Context, jobID, reason string, code sr.Rejection) error {
	return s.change(ctx, jobID, Case.CanRetract, func(c Case) error {
		var notes []index.Routed
		err := s.Index.Retract(ctx, c.withdrawal(), reason, func(copies []index.Copy) (_ []index.Routed, err error) {
			notes, err = s.rejectionNotes(c.job, copies, code)
			return notes, err
		})
		if err == nil { // The reason is a person's text, and may name the patient.
			s.Log.Warn("job retracted", "job", jobID, "series", c.job.SeriesID, "rejection_notes", len(notes))
		}
		return err
	})
}

func (s *Jobs) rejectionNotes(job index.Job, copies []index.Copy, code sr.Rejection) ([]index.Routed, error) {
	if job.Header.Dataset == nil {
		return nil, nil // A note without its patient would make a new one in the PACS.
	}
	held := map[string][]sr.Object{}
	for _, c := range copies {
		held[c.Destination] = append(held[c.Destination], sr.Object{
			SOPClassUID: c.ClassUID, SOPInstanceUID: c.UID, SeriesInstanceUID: c.SeriesUID,
		})
	}
	var notes []index.Routed
	options := sr.Options{Seed: job.Key + job.ID + s.Dir.Epoch, Time: time.Now()}
	for destination, objects := range held {
		note, err := sr.RejectionNote(job.Header.Dataset, objects, code, options)
		if err != nil {
			return nil, err
		}
		// Two destinations with the same objects get the same note, as one may pass its copy to the other.
		if i := slices.IndexFunc(notes, func(n index.Routed) bool { return n.UID == note.SOPInstanceUID }); i >= 0 {
			notes[i].To = append(notes[i].To, destination)
			continue
		}
		stored, err := s.store(job, note)
		if err != nil {
			return nil, err
		}
		notes = append(notes, index.Routed{Object: stored, To: []string{destination}})
	}
	return notes, nil
}

// store adds a note to a job's folder.
func (s *Jobs) store(job index.Job, note sr.Object) (o index.Object, err error) {
	name := "rejection-" + note.SOPInstanceUID[max(len(note.SOPInstanceUID)-12, 0):] + ".dcm"
	sum := datadir.NewCRC()
	sum.Write(note.Data)
	o = index.Object{
		SeriesID: job.SeriesID, JobID: job.ID, Kind: string(note.Kind), Sender: job.Sender,
		UID: note.SOPInstanceUID, ClassUID: note.SOPClassUID, SeriesUID: note.SeriesInstanceUID,
		Extent: datadir.Extent{
			File: filepath.Join(resultsFolder(job.ID), name), Size: int64(len(note.Data)), CRC: sum.Sum32(),
		},
	}
	err = errors.Join(os.MkdirAll(s.Dir.Path(resultsFolder(job.ID)), 0o700), datadir.Sync(s.Dir.Path(datadir.Results)))
	if err != nil {
		return o, err
	}
	return o, s.Dir.WriteFile(o.File, note.Data)
}

// applyRejectionNotes retracts the jobs of each series that a rejection note among the instances names. It ignores a
// note that a PACS's retention period has expired, which says nothing against the report.
func (s *Jobs) applyRejectionNotes(ctx context.Context, contents spool.Contents) error {
	for _, instance := range contents.Instances {
		if instance.Class != sr.KeyObjectSelectionStorage {
			continue
		}
		note, err := s.read(instance.Extent)
		if err != nil {
			s.Log.Warn("cannot read a key object selection; if it is a rejection note, retract its scan by hand",
				"series", contents.ID)
			continue
		}
		code, rejected, ok := sr.ReadRejectionNote(note)
		if !ok || code == sr.RetentionExpired {
			continue
		}
		var uids, named []string
		for _, o := range rejected {
			uids = append(uids, o.SOPInstanceUID)
			if id := (spool.Identity{Study: instance.Study, Series: o.SeriesInstanceUID}).ID(); o.SeriesInstanceUID != "" &&
				!slices.Contains(named, id) {
				named = append(named, id)
			}
		}
		// A note is applied only once, so that it cannot undo a later release if it is sent again.
		seriesIDs, err := s.Index.Reject(ctx, contents.ID, instance.UID, named, uids)
		if err != nil {
			return err
		}
		for _, id := range seriesIDs {
			if err := s.retractSeries(ctx, id, instance.Sender, note, code); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Jobs) read(e datadir.Extent) (*dicom.Dataset, error) {
	section, err := s.Dir.Open(e)
	if err != nil {
		return nil, err
	}
	defer func() { _ = section.Close() }()
	file, err := dicom.ReadHeader(section)
	if err != nil {
		return nil, err
	}
	return file.Dataset, nil
}

// retractSeries retracts the jobs of a series. If some are of the note's patient, it leaves the others alone.
func (s *Jobs) retractSeries(
	ctx context.Context, seriesID, sender string, note *dicom.Dataset, code sr.Rejection,
) error {
	jobs, err := s.Index.SeriesJobs(ctx, seriesID)
	if err != nil {
		return err
	}
	named := index.Job{Header: index.Header{Dataset: note}}.SamePatient
	if slices.ContainsFunc(jobs, named) {
		jobs = slices.DeleteFunc(jobs, func(j index.Job) bool { return !named(j) })
	}
	for _, job := range slices.Backward(jobs) {
		err := s.Retract(ctx, job.ID, "a rejection note from "+sender+": "+code.Meaning(), code)
		if errors.Is(err, ErrConflict) || errors.Is(err, index.ErrNotFound) {
			continue
		} else if err != nil {
			return err
		}
		s.Audit.Note(ctx, index.Entry{
			Actor: sender, Action: "retract", Scan: seriesID, Job: job.ID, Detail: "by a rejection note",
		})
	}
	return nil
}
