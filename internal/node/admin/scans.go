package admin

import (
	"context"
	"errors"
	"slices"

	"dentinel/internal/dicom"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/node/store/index"
	"dentinel/internal/node/store/spool"
	"dentinel/internal/volume"
)

// Scans are the series that the node has received. An id is a job's, or a scan's, which stands for its current job.
type Scans struct{ node *Parts }

// List returns a page of scans, those that are still arriving first.
func (s *Scans) List(ctx context.Context, f Filter) (Page[Job], error) {
	search := index.Search{
		Live: index.Live{Analysing: s.node.Work.Analysing()}, Text: f.Text, Sender: f.Sender, Unsigned: f.Unsigned,
		Signed: f.Signed,
		States: convert(f.States, func(state State) string { return string(state) }),
	}
	for _, state := range f.States {
		if !slices.Contains(States, state) {
			return Page[Job]{}, Fail(ErrInvalid, "%q is no state; use one of %v", state, States)
		}
	}
	var arriving []index.Listed
	for _, p := range slices.Backward(s.node.Spool.Active()) {
		if f.Unsigned || f.Signed {
			break
		}
		search.Receiving = append(search.Receiving, p.ID)
		if len(f.States) > 0 && !slices.Contains(f.States, Receiving) || f.Sender != "" && f.Sender != p.Sender {
			continue
		}
		if job := s.arrival(p); job.Matches(f.Text) {
			arriving = append(arriving, job)
		}
	}
	offset, limit := window(f.Offset, f.Limit)
	first := arriving[min(offset, len(arriving)):]
	first = first[:min(limit, len(first))]
	search.Offset, search.Limit = max(offset-len(arriving), 0), limit-len(first)
	rest, total, err := s.node.Index.List(ctx, search)
	return Page[Job]{convert(slices.Concat(first, rest), show), len(arriving) + total}, err
}

func (s *Scans) count(ctx context.Context) (map[State]int, error) {
	receiving := convert(s.node.Spool.Active(), func(p spool.Progress) string { return p.ID })
	found, err := s.node.Index.Count(ctx, index.Live{Receiving: receiving, Analysing: s.node.Work.Analysing()})
	counts := map[State]int{}
	for _, state := range States {
		counts[state] = found[string(state)]
	}
	counts[Receiving] = len(receiving)
	return counts, err
}

// arrival describes an unsettled series as a job without an ID.
func (s *Scans) arrival(p spool.Progress) index.Listed {
	first := volume.Source{Path: s.node.Dir.Path(p.Sample.File), Offset: p.Sample.Offset, Size: p.Sample.Size}
	header := volume.FirstHeader([]volume.Source{first}, volume.Options{
		Charset: s.node.Registry.Settings().Scanner(p.Sender).CharacterSet,
	})
	job := index.Job{
		SeriesID: p.ID, StudyUID: header.String(dicom.StudyInstanceUID), SeriesUID: header.String(dicom.SeriesInstanceUID),
		Header: index.Header{Dataset: header}, Sender: p.Sender, Instances: p.Instances, Created: index.Time{Time: p.First},
	}
	if doubt := s.node.Work.Doubt(p.ID); doubt != "" {
		job.Reason = "waiting for the rest: " + doubt
	}
	return index.Listed{Job: job, Shown: string(Receiving)}
}

func show(j index.Listed) Job {
	text := j.Header.String
	description := text(dicom.SeriesDescription)
	if study := text(dicom.StudyDescription); description == "" {
		description = study
	} else if study != "" && study != description {
		description = study + ": " + description
	}
	return Job{
		ID: j.ID, Scan: j.SeriesID, State: State(j.Shown), Reason: j.Reason,
		Patient: Patient{
			text(dicom.PatientName), text(dicom.PatientID), text(dicom.IssuerOfPatientID), text(dicom.PatientBirthDate),
			text(dicom.PatientSex),
		},
		StudyUID: j.StudyUID, SeriesUID: j.SeriesUID, StudyDate: text(dicom.StudyDate),
		Accession: text(dicom.AccessionNumber), Description: description,
		Sender: j.Sender, Instances: j.Instances, Incomplete: j.Incomplete,
		Revision: j.Revision, Shadow: j.Shadow, SignedBy: j.SignedBy, Original: j.Original, Successor: j.Successor,
		Created: j.Created.Time, Finished: j.Finished.Time,
	}
}

// lookUp finds a scan that is arriving, or else a job. A series leaves the spool's list only after it has entered the
// index.
func (s *Scans) lookUp(ctx context.Context, id string) (index.Listed, error) {
	if p, ok := s.progress(id); ok {
		return s.arrival(p), nil
	}
	return s.node.Index.Find(ctx, id, s.node.Work.Analysing())
}

func (s *Scans) progress(seriesID string) (spool.Progress, bool) {
	active := s.node.Spool.Active()
	if i := slices.IndexFunc(active, func(p spool.Progress) bool { return p.ID == seriesID }); i >= 0 {
		return active[i], true
	}
	return spool.Progress{}, false
}

// find returns a job that the index has, though more of its scan may be arriving.
func (s *Scans) find(ctx context.Context, id string) (index.Listed, error) {
	_, arriving := s.progress(id)
	job, err := s.node.Index.Find(ctx, id, s.node.Work.Analysing())
	if arriving && errors.Is(err, ErrNotFound) {
		err = Fail(ErrConflict, "the scan is still being received; wait, or complete it")
	}
	return job, err
}

// Job returns a job without the details that Get adds.
func (s *Scans) Job(ctx context.Context, id string) (Job, error) {
	job, err := s.lookUp(ctx, id)
	return show(job), err
}

// Folder is the absolute path of a job's results, which the caller must not change.
func (s *Scans) Folder(ctx context.Context, id string) (string, error) {
	job, err := s.find(ctx, id)
	switch {
	case errors.Is(err, ErrConflict), err == nil && job.Revision == 0:
		return "", Fail(ErrNotFound, "this scan has no results")
	case err != nil:
		return "", err
	case job.Removed:
		return "", Fail(ErrNotFound, "the results have been removed, as storage.keep_results has passed")
	}
	return s.node.Dir.Path(datadir.Results, job.ID), nil
}
