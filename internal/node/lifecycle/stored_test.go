package lifecycle_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/conf"
	"dentinel/internal/dicom"
	"dentinel/internal/identity"
	"dentinel/internal/node/jobs"
	. "dentinel/internal/node/lifecycle"
	"dentinel/internal/node/metrics"
	"dentinel/internal/node/store/audit"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/node/store/index"
	"dentinel/internal/node/store/spool"
	"dentinel/internal/results/analyze"
	"dentinel/internal/testkit/must"
	"dentinel/internal/volume"
	"dentinel/sr"
)

// stored is a system with the node's own spool, index and jobs.
type stored struct {
	*jobs.Jobs
	ctx      context.Context
	root     string
	spool    *spool.Spool
	settings *conf.Settings
	made     int
	patients map[Extent]string
}

func newStored(t *testing.T) *stored {
	s := &stored{ctx: t.Context(), root: t.TempDir(), settings: new(conf.Settings), patients: map[Extent]string{}}
	s.open()
	return s
}

func (s *stored) open() {
	dir, log := must.Get(datadir.Open(s.root, 0)), slog.New(slog.DiscardHandler)
	x := must.Get(index.Open(s.ctx, dir.Path(datadir.Index)))
	s.spool = must.Get(spool.Open(s.ctx, dir, x, s.settings))
	s.Jobs = &jobs.Jobs{
		Settings: func() *conf.Settings { return s.settings }, Dir: dir, Index: x, Audit: &audit.Trail{Index: x, Log: log},
		Spool: s.spool, Metrics: metrics.New(), Log: log, Started: time.Now(), Changed: func() {},
	}
	must.Get(s.Reconcile(s.ctx))
}

func (s *stored) close() {
	if damaged := must.Get(s.Damaged(s.ctx)); damaged != nil {
		panic(fmt.Sprint("files are missing or damaged in ", damaged))
	}
	must.Do(errors.Join(s.Index.Close(), s.Dir.Close()))
}

func (s *stored) restart() {
	s.close()
	s.open()
}

func (s *stored) receive(sent sending) (scanID string) {
	series, feed := allSeries[sent.series], s.spool.Feed(spool.Sender{Name: sent.sender, Shadow: sent.shadow})
	grid := volume.Aligned([3]int{series.size, series.size, series.size}, r3.Vec{}, 20/float64(series.size))
	v, noise := &volume.Volume{Grid: grid, Voxels: make([]int16, grid.Len())}, rand.New(rand.NewPCG(1, 1))
	for i := range v.Voxels {
		v.Voxels[i] = int16(noise.IntN(1000))
	}
	for k := range sent.slices {
		image, syntax := volume.SliceImage(v, k, volume.SeriesOptions{Seed: series.study})
		uid, encoded := instanceUID(sent.series, k), new(bytes.Buffer)
		must.Do(dicom.Encode(encoded, sent.who.Apply(image).Set(dicom.StudyInstanceUID, series.study).
			Set(dicom.SeriesInstanceUID, series.uid).Set(dicom.SOPInstanceUID, uid), syntax))
		must.Do(feed.Add(dicom.Meta{SOPClassUID: dicom.CTImageStorage, SOPInstanceUID: uid, TransferSyntax: syntax}, encoded))
	}
	feed.Ended = func(id string) { scanID = id }
	must.Do(feed.Close(!sent.brokeOff))
	return scanID
}

func (s *stored) settle() {
	for _, idle := range slices.SortedFunc(slices.Values(s.spool.Idle()), func(a, b spool.Idle) int {
		return cmp.Compare(a.ID, b.ID)
	}) {
		if contents := must.Get(idle.Contents()); len(contents.Instances) > 0 {
			job, _, err := s.Plan(s.ctx, contents)
			job.Created = time.Now()
			must.Do(errors.Join(err, s.Settle(s.ctx, []jobs.Planned{{Job: job, Contents: contents}})))
		}
		idle.Settle()
	}
}

// draw gives each object a UID that depends on the request alone, and content that no other has.
func (s *stored) draw(job *Job, dir string, r analyze.Request) (outcome analyze.Outcome, err error) {
	for _, kind := range kinds {
		s.made++
		made := analyze.Object{
			Kind: kind, File: kind + ".dcm", SOPClassUID: dicom.BasicTextSRStorage,
			SOPInstanceUID: dicom.DeriveUID(r.Seed, fmt.Sprint(r.Revision), kind), SeriesInstanceUID: "1.9",
		}
		object := r.Header(job.Header).Clone().Set(dicom.SOPClassUID, made.SOPClassUID).
			Set(dicom.SOPInstanceUID, made.SOPInstanceUID).SetInt(dicom.InstanceNumber, s.made)
		err = errors.Join(err, dicom.WriteFile(filepath.Join(dir, made.File), object, dicom.ExplicitVRLittleEndian))
		outcome.Objects = append(outcome.Objects, made)
	}
	return outcome, err
}

func (s *stored) analyse(jobID string, state State) {
	if request := must.Get(s.Begin(s.ctx, jobID)); request != nil {
		dir := must.Get(os.MkdirTemp(s.Dir.Path(datadir.Work), ""))
		outcome := must.Get(s.draw(must.Get(s.Case(s.ctx, jobID)).Subject(), dir, *request))
		outcome.State = analyze.State(state)
		must.Do(s.Commit(s.ctx, jobID, *request, outcome, dir))
	}
}

func (s *stored) act(action string, job *Job, right identity.Identity, code sr.Rejection) (err error) {
	draw := func(_, dir string, r analyze.Request) (analyze.Outcome, error) { return s.draw(job, dir, r) }
	switch action {
	case "release":
		err = s.Release(s.ctx, job.ID)
	case "confirm":
		err = s.Confirm(s.ctx, job.ID)
	case "resend":
		err = s.Resend(s.ctx, job.ID, "")
	case "retract":
		err = s.Retract(s.ctx, job.ID, "", code)
	case "reanalyze":
		err = s.Reanalyze(s.ctx, job.ID)
	case "sign":
		_, err = s.Sign(s.ctx, job.ID, "ann", draw)
	case "correct":
		scanID := must.Get(s.spool.ScanID(s.ctx, spool.UIDs{Study: job.StudyUID, Series: job.SeriesUID}, right))
		_, err = s.Correct(s.ctx, job.ID, scanID, right, draw)
	case "delete":
		err = s.spool.Discard(job.ScanID, func() error { return s.Delete(s.ctx, job.ScanID) })
	}
	return err
}

func (s *stored) configure(settings *conf.Settings) {
	s.settings = settings
	must.Get(s.Reconcile(s.ctx))
}

func (s *stored) abandon(destination string) { must.Do(s.Abandon(s.ctx, destination)) }

func (s *stored) deliver(destination string, take func(*Object) bool) {
	for _, route := range []index.Route{{Destination: destination}, {Destination: destination, Forwards: true}} {
		for _, scan := range must.Get(s.Index.DueScans(s.ctx, route, 100)) {
			for _, due := range must.Get(s.Index.Due(s.ctx, route, scan)) {
				if must.Get(s.Index.Offer(s.ctx, destination, due.Object)) && take(&due.Object) {
					must.Do(s.Index.Delivered(s.ctx, destination, due.Number))
				}
			}
		}
	}
}

// facts joins those of both studies, as the index has them.
func (s *stored) facts() *Facts {
	all, errOnlyLooking := &Facts{Rules: Rules{}.With(s.settings)}, errors.New("only looking")
	scope := index.Scope{}
	for _, job := range must.Get(s.Index.StoredJobs(s.ctx)) {
		scope.Scans = append(scope.Scans, job.ScanID)
	}
	for _, scope.StudyUID = range []string{"1.1", "1.2"} {
		err := s.Index.Change(s.ctx, scope, func(f *Facts) error {
			all.Scans, all.Jobs = f.Scans, f.Jobs
			all.Objects, all.Conflicts = append(all.Objects, f.Objects...), append(all.Conflicts, f.Conflicts...)
			return errOnlyLooking
		})
		if !errors.Is(err, errOnlyLooking) {
			panic(err)
		}
	}
	return all
}

func (s *stored) patientOf(o *Object) string {
	if s.patients[o.Extent] == "" {
		s.patients[o.Extent] = spool.Header(s.Dir, datadir.Extent(o.Extent), "").String(dicom.PatientID)
	}
	return s.patients[o.Extent]
}
