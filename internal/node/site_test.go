package node

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"dentinel/conf"
	"dentinel/internal/dicom"
	"dentinel/internal/identity"
	"dentinel/internal/node/admin"
	"dentinel/internal/node/jobs"
	"dentinel/internal/node/lifecycle"
	"dentinel/internal/results/analyze"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/nodetest"
	"dentinel/internal/testkit/peertest"
)

var alice = admin.Actor{Name: "alice", Address: "10.0.0.9"}

// site is a node in the test's own process, so that its API can be called.
type site struct {
	*nodetest.Node
	api  *admin.API
	t    *testing.T
	stop func()
}

func newSite(t *testing.T) *site { return &site{Node: newNode(t), t: t} }

// run starts the node, or starts it again.
func (s *site) run(format string, args ...any) *site {
	if s.stop != nil {
		s.stop()
	}
	s.Configure(format, args...)
	settings := must.Get(conf.Load(filepath.Join(s.Dir, "settings.yaml")))
	settings.DICOM.Listen, settings.HTTP.Listen, settings.Log.Level = conf.Address(s.Address),
		conf.Address(s.HTTP), "debug"
	if !strings.Contains(format, "delivery:") {
		settings.Delivery = conf.Delivery{RetryAfter: 100 * time.Millisecond, RetryMax: 500 * time.Millisecond}
	}
	log := must.Get(os.OpenFile(filepath.Join(s.Dir, "log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600))
	ctx, cancel := context.WithCancel(context.Background())
	n := must.Get(Open(ctx, settings, must.Get(os.Executable()), settings.Log.Logger(log)))
	stopped := make(chan error)
	go func() { stopped <- n.Run(ctx) }()
	s.api, s.stop = n.Admin(), sync.OnceFunc(func() {
		cancel()
		must.Do(errors.Join(<-stopped, log.Close()))
	})
	s.t.Cleanup(s.stop)
	return s
}

// send pushes objects of one series, and returns the scan's id.
func (s *site) send(title string, objects []*dicom.Dataset) string {
	s.t.Helper()
	push(s.t, s.Node, title, objects)
	return scanID(objects[0])
}

// reach waits for a scan or job to be in a state, with a revision of results or 0 for none.
func (s *site) reach(id string, state admin.State, revision int) (d admin.Detail) {
	s.t.Helper()
	defer func() {
		if d.State != state || d.Revision != revision {
			s.t.Logf("it is %+v", d)
		}
	}()
	peertest.Eventually(s.t, fmt.Sprintf("%s with revision %d", state, revision), func() bool {
		d = must.Get(s.api.Scans.Get(s.t.Context(), id))
		return d.State == state && d.Revision == revision
	})
	return d
}

func (s *site) sign(id string) (admin.Job, error) { return signAs(s.t.Context(), s.api, id) }

func signAs(ctx context.Context, api *admin.API, id string) (admin.Job, error) {
	return api.Scans.Sign(ctx, alice, id, drawTiny(ctx, api, true))
}

// correct returns the last of the new jobs.
func (s *site) correct(id string, right identity.Identity) (admin.Job, error) {
	reissued, err := s.api.Scans.CorrectIdentity(s.t.Context(), alice, id, right, drawTiny(s.t.Context(), s.api, false))
	if err != nil {
		return admin.Job{}, err
	}
	return reissued[len(reissued)-1], nil
}

// drawTiny writes one object, which has its request as TextValue. Its description is "signed" or "reissued draft".
func drawTiny(ctx context.Context, api *admin.API, signing bool) jobs.Draw {
	return func(from, dir string, r analyze.Request) (analyze.Outcome, error) {
		job, err := api.Scans.Job(ctx, from)
		if err != nil {
			return analyze.Outcome{}, err
		}
		description := "reissued draft"
		if signing || job.SignedBy != "" {
			description = "signed"
		}
		uid, class := dicom.DeriveUID(r.Seed, fmt.Sprint(r.Revision)), dicom.Comprehensive3DSRStorage
		object := r.Header(job.Identity().Apply(dicom.New())).Set(dicom.StudyInstanceUID, job.StudyUID).
			Set(dicom.SOPClassUID, class).Set(dicom.SOPInstanceUID, uid).Set(dicom.SeriesInstanceUID, uid+".1").
			Set(dicom.SeriesDescription, description).Set(dicom.TextValue, string(must.Get(json.Marshal(r))))
		made := analyze.Object{
			Kind: "sr", File: "sr.dcm", SOPClassUID: class, SOPInstanceUID: uid, SeriesInstanceUID: uid + ".1",
		}
		return analyze.Outcome{State: analyze.Analysed, Objects: []analyze.Object{made}},
			dicom.WriteFile(filepath.Join(dir, made.File), object, dicom.ExplicitVRLittleEndian)
	}
}

// retrieve has DCMTK ask for a study under an AE title, and returns the series descriptions that it got.
func (s *site) retrieve(title, studyUID string) (descriptions []string) {
	s.t.Helper()
	dir := s.t.TempDir()
	_, _ = peertest.Try(s.t, peertest.Tool(s.t, "getscu", "dcmtk"), "-S", "-aet", title, "-aec", "DENTINEL", "-od", dir,
		"-k", "QueryRetrieveLevel=STUDY", "-k", "StudyInstanceUID="+studyUID, "127.0.0.1", peertest.Port(s.Address))
	for _, path := range must.Get(filepath.Glob(filepath.Join(dir, "*"))) {
		descriptions = append(descriptions, must.Get(dicom.ReadFile(path)).String(dicom.SeriesDescription))
	}
	return descriptions
}

// finds reports whether DCMTK's C-FIND under an AE title matches any study.
func (s *site) finds(title string) bool {
	s.t.Helper()
	output, _ := peertest.Try(s.t, peertest.Tool(s.t, "findscu", "dcmtk"), "-S", "-aet", title, "-aec", "DENTINEL",
		"-k", "QueryRetrieveLevel=STUDY", "-k", "PatientID", "127.0.0.1", peertest.Port(s.Address))
	return strings.Contains(output, patientID)
}

// traces lists the files of the data folder that hold the patient's name or id.
func (s *site) traces() (files []string) {
	must.Do(filepath.WalkDir(filepath.Join(s.Dir, "data"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			text, _ := os.ReadFile(path) // Scratch may vanish.
			if slices.ContainsFunc(s.Secrets, func(secret string) bool {
				return bytes.Contains(bytes.ToLower(text), bytes.ToLower([]byte(secret)))
			}) {
				files = append(files, path)
			}
		}
		return nil
	}))
	return files
}

func (s *site) wantError(err, kind error, text string) {
	s.t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		s.t.Errorf("got the error %v, want %q", err, text)
	}
}

// wantTimeline checks that lines with these beginnings come in this order.
func (s *site) wantTimeline(d admin.Detail, want ...string) {
	s.t.Helper()
	for _, event := range d.Timeline {
		if len(want) > 0 && strings.HasPrefix(event.Text+": "+event.Reason, want[0]) {
			want = want[1:]
		}
	}
	if len(want) > 0 {
		s.t.Errorf("no %q in its place in %+v", want[0], d.Timeline)
	}
}

// exposed gives a scan pixels that only its seed decides.
func exposed(images []*dicom.Dataset, seed byte) []*dicom.Dataset {
	random := rand.NewChaCha8([32]byte{seed})
	for _, image := range images {
		pixels := make([]byte, len(image.Bytes(dicom.PixelData)))
		must.Get(random.Read(pixels))
		image.SetBytes(dicom.PixelData, pixels)
	}
	return images
}

func of(name, id string, images []*dicom.Dataset) []*dicom.Dataset {
	for _, image := range images {
		image.Set(dicom.PatientName, name).Set(dicom.PatientID, id)
	}
	return images
}

// scanID is that of the scan which an image starts.
func scanID(image *dicom.Dataset) string {
	return lifecycle.ScanID(image.String(dicom.StudyInstanceUID), image.String(dicom.SeriesInstanceUID),
		identity.Of(image), nil)
}
