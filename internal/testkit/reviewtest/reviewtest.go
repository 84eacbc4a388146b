// Package reviewtest runs a node inside a test, with analyzetest in place of the model.
package reviewtest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/conf"
	"dentinel/dimse"
	"dentinel/internal/dicom"
	"dentinel/internal/identity"
	"dentinel/internal/node"
	"dentinel/internal/node/admin"
	"dentinel/internal/node/lifecycle"
	"dentinel/internal/testkit/analyzetest"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
	"dentinel/internal/volume"
)

// Main is a package's TestMain. It lets the test binary stand in for the node's child process.
func Main(m *testing.M) {
	analyzetest.Analysis{}.RunIfChild()
	os.Exit(m.Run())
}

// Admin is who acts in tests.
var Admin = admin.Actor{Name: "admin"}

// Node is a running node. Its data folder is "data" in Dir, and the modality CBCT may store.
type Node struct {
	*node.Node
	Dir string
	// Stop is also called at the end of the test.
	Stop func()

	t testing.TB
}

// Open opens a node in a folder, with more lines of settings, and does not run it.
func Open(ctx context.Context, dir, settings string, log slog.Handler) *node.Node {
	path := filepath.Join(dir, "settings.yaml")
	must.Do(os.WriteFile(path, fmt.Appendf(nil, `data_dir: %q
dicom: {listen: "127.0.0.1:0", quiet: 100ms, incomplete_after: 1h}
http: {listen: "127.0.0.1:0"}
modalities: [{ae_title: CBCT}]
%s`, filepath.Join(dir, "data"), settings), 0o600))
	return must.Get(node.Open(ctx, must.Get(conf.Load(path)), must.Get(os.Executable()), slog.New(log)))
}

// Start opens a node and runs it.
func Start(t testing.TB, dir, settings string) *Node {
	ctx, cancel := context.WithCancel(context.Background())
	n, ended := &Node{Node: Open(ctx, dir, settings, slog.NewTextHandler(t.Output(), nil)), Dir: dir, t: t},
		make(chan error)
	go func() { ended <- n.Run(ctx) }()
	n.Stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(n.Stop)
	return n
}

// Scan returns a small blank series. Its UIDs depend on the seed alone.
func Scan(seed, name, id string) []*dicom.Dataset {
	const size = 20
	grid := volume.Aligned([3]int{size, size, size}, r3.Vec{}, 1)
	images := make([]*dicom.Dataset, size)
	for k := range images {
		images[k], _ = volume.SliceImage(&volume.Volume{Grid: grid, Voxels: make([]int16, grid.Len())}, k,
			volume.SeriesOptions{Seed: seed, PatientName: name, PatientID: id})
	}
	return images
}

// Offer stores images, and leaves the association open.
func (n *Node) Offer(images []*dicom.Dataset) *dimse.Client {
	var instances []dimse.Instance
	for _, image := range images {
		var file bytes.Buffer
		must.Do(dicom.Write(&file, image, dicom.ExplicitVRLittleEndian))
		instances = append(instances, must.Get(dimse.NewInstance(func() (io.ReadCloser, error) {
			return io.NopCloser(bytes.NewReader(file.Bytes())), nil
		})))
	}
	client := must.Get(dimse.Remote{
		Address: n.DICOMAddress(), CallingAE: "CBCT", CalledAE: "DENTINEL",
	}.Dial(n.t.Context(), instances))
	for _, instance := range instances {
		must.Get(client.Store(n.t.Context(), instance))
	}
	return client
}

// Push stores images, and waits until their scan is in a state.
func (n *Node) Push(images []*dicom.Dataset, state admin.State) admin.Job {
	n.t.Helper()
	must.Do(n.Offer(images).Close())
	header := images[0]
	return n.Await(lifecycle.ScanID(header.String(dicom.StudyInstanceUID), header.String(dicom.SeriesInstanceUID),
		identity.Of(header), nil), state)
}

// Await waits until the scan that a search finds first is in a state.
func (n *Node) Await(search string, state admin.State) (job admin.Job) {
	n.t.Helper()
	peertest.Eventually(n.t, "a scan that is "+string(state), func() bool {
		for _, job = range must.Get(n.Admin().Scans.List(n.t.Context(), admin.Filter{Text: search})).Items {
			return job.State == state
		}
		return false
	})
	return job
}
