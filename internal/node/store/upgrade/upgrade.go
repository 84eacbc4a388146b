// Package upgrade brings the files of a data folder to today's format. The index migrates its own tables.
package upgrade

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"slices"

	"dentinel/conf"
	"dentinel/internal/identity"
	"dentinel/internal/node/lifecycle"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/node/store/index"
	"dentinel/internal/node/store/spool"
)

// Run must come before anything else uses the folder. After a crash or an error it is simply run again.
func Run(ctx context.Context, dir *datadir.Dir, x *index.Index, settings *conf.Settings, log *slog.Logger) error {
	if dir.Format == datadir.Format {
		return nil
	}
	log.Info("upgrading the data folder, which reads all its results once", "from", dir.Format, "to", datadir.Format)
	if err := (upgrade{dir, x, settings}).fromFormat1(ctx); err != nil {
		return fmt.Errorf("cannot upgrade the data folder (%w); check the disk and its free space, and start again", err)
	}
	return dir.Upgraded()
}

type upgrade struct {
	dir      *datadir.Dir
	index    *index.Index
	settings *conf.Settings
}

// fromFormat1 seals each job's results, and makes two scans of a series that came under two patients.
func (u upgrade) fromFormat1(ctx context.Context) error {
	jobs, err := u.index.StoredJobs(ctx)
	if err != nil {
		return err
	}
	scans, err := spool.IDs(u.dir)
	if err != nil {
		return err
	}
	for _, job := range jobs {
		scans = append(scans, job.ScanID)
	}
	folders, err := os.ReadDir(u.dir.Path(datadir.Results))
	if err != nil {
		return err
	}
	for _, folder := range folders {
		if folder.IsDir() && folder.Name() != "lost+found" {
			if err := cmp.Or(ctx.Err(), u.dir.Seal(u.dir.Path(datadir.Results, folder.Name()))); err != nil {
				return err
			}
		}
	}
	slices.Sort(scans)
	for _, id := range slices.Compact(scans) {
		if err := u.divide(ctx, id); err != nil {
			return fmt.Errorf("scan %s: %w", id, err)
		}
	}
	return nil
}

// patients names the scans into which one is divided. The first patient keeps its ID.
type patients struct {
	id    string
	known []lifecycle.Known
}

func (p *patients) scanOf(study, series string, who identity.Identity) string {
	id := p.id
	if p.known != nil {
		id = lifecycle.ScanID(study, series, who, p.known)
	}
	if k := (lifecycle.Known{ID: id, Identity: who}); !slices.Contains(p.known, k) {
		p.known = append(p.known, k)
	}
	return id
}

// divide writes the new logs, then the index, and the old log last. Until then that has all the instances.
func (u upgrade) divide(ctx context.Context, id string) error {
	jobs, err := u.jobsOfSeries(ctx, id)
	if err != nil {
		return err
	}
	p, scanOfJob := &patients{id: id}, map[string]string{}
	for _, j := range jobs {
		switch scanOfJob[j.ID] = j.ScanID; {
		case j.Header == nil:
		case j.ScanID == id:
			scanOfJob[j.ID] = p.scanOf(j.StudyUID, j.SeriesUID, j.Identity())
		default: // An earlier run has moved it.
			p.known = append(p.known, lifecycle.Known{ID: j.ScanID, Identity: j.Identity()})
		}
	}
	ids := []string{id}
	log, err := spool.ReadMixed(u.dir, id, func(v spool.Version) string {
		header := spool.Header(u.dir, v.Extent, u.settings.Scanner(v.Sender).CharacterSet)
		if header == nil {
			return id
		}
		ids = append(ids, p.scanOf(v.Study, v.Series, identity.Of(header)))
		return ids[len(ids)-1]
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, j := range jobs {
		if j.ScanID == id {
			ids = append(ids, scanOfJob[j.ID])
		}
	}
	slices.Sort(ids)
	if ids = slices.Compact(ids); len(ids) == 1 {
		return nil
	}

	shares := make([]index.Share, len(ids))
	for i, scanID := range ids {
		own := slices.DeleteFunc(slices.Clone(jobs), func(j *lifecycle.Job) bool { return scanOfJob[j.ID] != scanID })
		if shares[i] = shareOf(scanID, own, log); scanID != id && shares[i].Offsets != nil {
			if err := log.Write(scanID); err != nil {
				return err
			}
		}
	}
	if err := u.index.Divide(ctx, id, shares); err != nil || log == nil {
		return err
	}
	if log.Offsets(id) == nil { // Retention had removed the first patient's.
		return os.Remove(u.dir.Path(spool.File(id)))
	}
	return log.Write(id)
}

// jobsOfSeries lists a scan's jobs, and then those of the other scans with its UIDs.
func (u upgrade) jobsOfSeries(ctx context.Context, id string) ([]*lifecycle.Job, error) {
	study, err := u.index.StudyOf(ctx, id)
	if errors.Is(err, index.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	f, err := u.index.Facts(ctx, index.Scope{StudyUID: study})
	if err != nil {
		return nil, err
	}
	return append(f.JobsOf(id), slices.DeleteFunc(slices.Clone(f.Jobs), func(j *lifecycle.Job) bool {
		return j.ScanID == id || j.StudyUID != study || j.SeriesUID != f.Scan(id).SeriesUID
	})...), nil
}

// shareOf takes a nil log for one that retention has removed.
func shareOf(scanID string, jobs []*lifecycle.Job, log *spool.Mixed) index.Share {
	s := index.Share{ScanID: scanID, Log: spool.File(scanID), Keys: map[string]string{}}
	if log != nil {
		s.Offsets = log.Offsets(scanID)
	}
	for _, j := range jobs {
		if s.Jobs = append(s.Jobs, j.ID); s.Offsets != nil {
			s.Keys[j.ID] = log.Contents(scanID, j.LogSize).Key()
		}
	}
	return s
}
