package admin

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"dentinel/conf"
	"dentinel/internal/dicom"
	"dentinel/internal/node/lifecycle"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/node/store/index"
	"dentinel/internal/node/store/spool"
	"dentinel/internal/results/picture"
)

// Scans are the series that the node has received. An id is a job's, or a scan's, which stands for its current job.
type Scans struct{ node *Parts }

// List returns a page of scans, those that are still arriving first.
func (s *Scans) List(ctx context.Context, f Filter) (Page[Job], error) {
	search := index.Search{
		Live: s.live(), Text: f.Text, Sender: f.Sender, Unsigned: f.Unsigned, Amendments: f.Amendments, Signed: f.Signed,
	}
	if len(f.States) > 0 || f.Problems || f.Doubted || f.Owed {
		search.Keep = f.keeps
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
		if !f.keeps(lifecycle.Summary{State: Receiving}) || f.Sender != "" && f.Sender != p.Sender {
			continue
		}
		if job := s.arrival(p); index.Matches(job.Job, f.Text) {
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

func (f Filter) keeps(s lifecycle.Summary) bool {
	state := s.Shown()
	if f.Amendments && s.Signed {
		state = Review
	}
	return (len(f.States) == 0 || slices.Contains(f.States, state)) && (!f.Problems || s.Problems() != nil) &&
		(!f.Doubted || s.Doubted()) && (!f.Owed || s.Owing)
}

// live leaves out the scans that are arriving.
func (s *Scans) live() index.Live {
	return index.Live{
		Analysing:    s.node.Work.Analysing(),
		Destinations: convert(s.node.Registry.Settings().Destinations, func(d conf.Destination) string { return d.Name }),
	}
}

// count returns how many scans are in each state, and how many have an identity that is in doubt.
func (s *Scans) count(ctx context.Context) (counts map[State]int, doubted int, err error) {
	live := s.live()
	live.Receiving = convert(s.node.Spool.Active(), func(p spool.Progress) string { return p.ID })
	counts = map[State]int{}
	for _, state := range States {
		counts[state] = 0
	}
	counts[Receiving] = len(live.Receiving)
	found, err := s.node.Index.Count(ctx, live)
	for summary, scans := range found {
		if counts[summary.Shown()] += scans; summary.Doubted() {
			doubted += scans
		}
	}
	return counts, doubted, err
}

// arrival describes an unsettled series as a job without an ID.
func (s *Scans) arrival(p spool.Progress) index.Listed {
	header := spool.Header(s.node.Dir, p.Sample, s.node.Registry.Settings().Scanner(p.Sender).CharacterSet)
	job := &lifecycle.Job{
		ScanID: p.ID, StudyUID: header.String(dicom.StudyInstanceUID), SeriesUID: header.String(dicom.SeriesInstanceUID),
		Header: header, Sender: p.Sender, Instances: p.Instances, Created: p.First,
	}
	if doubt := s.node.Work.Doubt(p.ID); doubt != "" {
		job.Reason = "waiting for the rest: " + doubt
	}
	return index.Listed{Job: job, Summary: lifecycle.Summary{State: Receiving}}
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
		ID: j.ID, Scan: j.ScanID, State: j.Summary.Shown(), Reason: j.Reason,
		Problems: j.Summary.Problems(), Next: j.Summary.Next(),
		Patient: Patient{
			text(dicom.PatientName), text(dicom.PatientID), text(dicom.IssuerOfPatientID), text(dicom.PatientBirthDate),
			text(dicom.PatientSex),
		},
		StudyUID: j.StudyUID, SeriesUID: j.SeriesUID, StudyDate: text(dicom.StudyDate),
		Accession: text(dicom.AccessionNumber), Description: description,
		Sender: j.Sender, Instances: j.Instances, Incomplete: j.Incomplete,
		Revision: j.Revision, Shadow: j.Shadow, SignedBy: j.SignedBy, Original: j.Original, Successor: j.Successor,
		Reissues: j.Reissues, Created: j.Created, Finished: j.Finished,
	}
}

// lookUp finds a scan that is arriving, or else a job. A series leaves the spool's list only after it has entered the
// index.
func (s *Scans) lookUp(ctx context.Context, id string) (index.Listed, error) {
	if p, ok := s.progress(id); ok {
		return s.arrival(p), nil
	}
	return s.node.Index.Find(ctx, id, s.live())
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
	job, err := s.node.Index.Find(ctx, id, s.live())
	if arriving && errors.Is(err, ErrNotFound) {
		err = Fail(ErrConflict, "the scan is still being received; wait, or complete it")
	}
	return job, err
}

// Job returns a job without the details that Get adds.
func (s *Scans) Job(ctx context.Context, id string) (Job, error) {
	job, err := s.lookUp(ctx, id)
	if err != nil {
		return Job{}, err
	}
	return show(job), nil
}

// Folder is the absolute path of a job's results, which the caller must not change. It first checks the files that the
// caller means to read against their checksums, or with no names all.
func (s *Scans) Folder(ctx context.Context, id string, names ...string) (string, error) {
	job, err := s.find(ctx, id)
	switch {
	case errors.Is(err, ErrConflict), err == nil && job.Revision == 0:
		return "", Fail(ErrNotFound, "this scan has no results")
	case err != nil:
		return "", err
	case job.Removed:
		return "", Fail(ErrNotFound, "the results have been removed, as storage.keep_results has passed")
	}
	if err := s.node.Jobs.Verify(ctx, job.ID, names...); errors.Is(err, ErrDamaged) {
		s.node.Log.Error("stored results cannot be trusted; check the disk", "job", job.ID, "error", err)
		return "", Fail(ErrDamaged, "the stored results are damaged; have the disk checked, and restore the data folder "+
			"from a backup, or analyse the scan again, which a signed report allows once it is retracted")
	} else if err != nil {
		return "", err
	}
	return s.node.Dir.Path(datadir.Results, job.ID), nil
}

// Voxels decodes the scan of a job, which takes a second or two. The caller must close them.
func (s *Scans) Voxels(ctx context.Context, id string) (*picture.Voxels, error) {
	job, err := s.find(ctx, id)
	if err != nil {
		return nil, err
	}
	voxels, err := s.node.Jobs.Voxels(ctx, job.ID, s.node.Work.Draw)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, Fail(ErrNotFound, "the node no longer has the scan")
	}
	return voxels, err
}
