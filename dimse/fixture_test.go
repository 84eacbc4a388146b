package dimse

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"dentinel/internal/dicom"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m)
}

const ct = dicom.CTImageStorage

// archive is every kind of handler, in memory. Its hooks, where set, replace the plain behaviour.
type archive struct {
	store        func(context.Context, *StoreRequest) error
	find         func(context.Context, func(Status, []byte) error) error
	instances    []Instance
	destinations map[string]Remote

	mu      sync.Mutex
	stored  map[string]stored
	commits []CommitRequest
	peers   []Peer
	endings []error
	log     bytes.Buffer
}

type stored struct {
	syntax string
	data   []byte
}

func (*archive) Accepts(class, syntax string) bool {
	return IsStorageClass(class) && strings.HasPrefix(syntax, implicitLittle)
}

func (a *archive) Store(ctx context.Context, request *StoreRequest) error {
	if a.store != nil {
		return a.store(ctx, request)
	}
	var data bytes.Buffer
	if _, err := io.Copy(&data, request.Data); err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.stored == nil {
		a.stored = map[string]stored{}
	}
	a.stored[request.InstanceUID] = stored{request.Syntax, data.Bytes()}
	return nil
}

func (a *archive) Find(ctx context.Context, _ Query, match func(Status, []byte) error) error {
	return a.find(ctx, match)
}

func (a *archive) Retrieve(context.Context, Query) ([]Instance, error) { return a.instances, nil }

func (a *archive) Destination(title string) (Remote, bool) {
	remote, ok := a.destinations[title]
	return remote, ok
}

func (a *archive) Commit(_ context.Context, request CommitRequest) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.commits = append(a.commits, request)
	return nil
}

func (a *archive) Write(line []byte) (int, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.log.Write(line)
}

func (a *archive) accept(_ context.Context, peer Peer) (Services, error) {
	if peer.CalledAE != "NODE" {
		return Services{}, fmt.Errorf("%w: expected NODE", ErrCalledAE)
	}
	if peer.CallingAE == "STRANGER" {
		return Services{}, fmt.Errorf("%w: expected SCANNER", ErrCallingAE)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.peers = append(a.peers, peer)
	services := Services{Store: a, Query: a, Commit: a, Closed: func(err error) {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.endings = append(a.endings, err)
	}}
	if peer.CallingAE == "STORE_ONLY" {
		services.Query, services.Commit = nil, nil
	}
	return services, nil
}

// wait polls, under the archive's lock, until done holds.
func (a *archive) wait(t *testing.T, what string, done func() bool) {
	t.Helper()
	peertest.Eventually(t, what, func() bool {
		a.mu.Lock()
		defer a.mu.Unlock()
		return done()
	})
}

// ending waits for the nth association, from 1, to end, and returns why.
func (a *archive) ending(t *testing.T, n int) (cause error) {
	t.Helper()
	a.wait(t, "an association to end", func() bool {
		if len(a.endings) >= n {
			cause = a.endings[n-1]
		}
		return len(a.endings) >= n
	})
	return cause
}

func (a *archive) wantLog(t *testing.T, text string) {
	t.Helper()
	a.wait(t, "the log to say "+text, func() bool { return strings.Contains(a.log.String(), text) })
}

func (a *archive) object(uid string) stored {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.stored[uid]
}

// serve runs the server, which may be nil, for the archive until the test ends, and returns its address.
func (a *archive) serve(t *testing.T, server *Server, secure *tls.Config) string {
	t.Helper()
	if server == nil {
		server = &Server{}
	}
	server.Accept, server.Log = a.accept, slog.New(slog.NewTextHandler(a, nil))
	listener := peertest.Listen(t)
	if secure != nil {
		listener = tls.NewListener(listener, TLSProfile(secure))
	}
	served := make(chan error, 1)
	go func() { served <- server.Serve(listener) }()
	t.Cleanup(func() {
		_ = server.Shutdown(t.Context()) // that context has ended, so it aborts
		if err := <-served; !errors.Is(err, ErrServerClosed) {
			t.Errorf("Serve returned %v", err)
		}
		if t.Failed() {
			t.Log(a.log.String())
		}
	})
	return listener.Addr().String()
}

func remote(address string) Remote {
	return Remote{Address: address, CallingAE: "SCANNER", CalledAE: "NODE"}
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(data)
	return data
}

// raw is an instance whose data set is any bytes.
func raw(uid string, data []byte) Instance {
	return Instance{ct, uid, []string{explicitLittle}, func(string) (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(data)), nil
	}}
}

const imageSide = 400 // an image spans several PDUs of any peer

func image(class, uid string) *dicom.Dataset {
	return dicom.New().Set(dicom.SOPClassUID, class).Set(dicom.SOPInstanceUID, uid).
		Set(dicom.PatientName, "Müller^Zoë").Set(dicom.PatientID, "1").
		Set(dicom.StudyInstanceUID, "1.2.3").Set(dicom.SeriesInstanceUID, "1.2.3.4").
		SetInt(dicom.SamplesPerPixel, 1).Set(dicom.PhotometricInterpretation, "MONOCHROME2").
		SetInt(dicom.Rows, imageSide).SetInt(dicom.Columns, imageSide).SetInt(dicom.PixelRepresentation, 0).
		SetInt(dicom.BitsAllocated, 16).SetInt(dicom.BitsStored, 16).SetInt(dicom.HighBit, 15).
		SetBytes(dicom.PixelData, noise(2*imageSide*imageSide))
}

func imageFile(t *testing.T, class, uid string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "image.dcm")
	must.Succeed(t, dicom.WriteFile(path, image(class, uid), explicitLittle))
	return path
}

func fileInstance(t *testing.T, path string) Instance {
	t.Helper()
	instance, err := FileInstance(path)
	must.Succeed(t, err)
	return instance
}

func wantImage(t *testing.T, got *dicom.Dataset) {
	t.Helper()
	if got.String(dicom.PatientName) != "Müller^Zoë" ||
		!bytes.Equal(got.Bytes(dicom.PixelData), noise(2*imageSide*imageSide)) {
		t.Errorf("the image of %q arrived changed", got.String(dicom.PatientName))
	}
}

func wantImageFile(t *testing.T, path, syntax string) {
	t.Helper()
	data, err := os.ReadFile(path)
	must.Succeed(t, err)
	file, err := dicom.Read(bytes.NewReader(data))
	must.Succeed(t, err)
	equal(t, file.Meta.TransferSyntax, syntax)
	wantImage(t, file.Dataset)
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func contains(t *testing.T, got any, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		t.Errorf("no %q in: %v", want, got)
	}
}
