package node

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/dimse"
	"dentinel/internal/dicom"
	"dentinel/internal/results/analyze"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/nodetest"
	"dentinel/internal/testkit/peertest"
	"dentinel/internal/volume"
)

// These peers misbehave on cue, which real ones will not. Package e2e uses the real ones.

const (
	patientName = "Quillfeather^Odalys"
	patientID   = "MRN77441"
	notice      = "Dentinel: Not analysed"
)

const oneScanner = "dicom: {quiet: 100ms, incomplete_after: 400ms}\nmodalities: [{ae_title: CBCT}]\n"

func newNode(t *testing.T) *nodetest.Node {
	t.Helper()
	t.Parallel()
	return anotherNode(t)
}

func anotherNode(t *testing.T) *nodetest.Node {
	n := nodetest.New(t, must.Get(os.Executable()))
	n.Secrets = []string{"Quillfeather", "Odalys", patientID}
	return n
}

// scan returns a series of 20 mm each way. Those with the same seed are of one acquisition.
func scan(seed, description string, size int) []*dicom.Dataset {
	grid := volume.Aligned([3]int{size, size, size}, r3.Vec{}, 20/float64(size))
	v := &volume.Volume{Grid: grid, Voxels: make([]int16, grid.Len())}
	images := make([]*dicom.Dataset, size)
	for k := range images {
		image, _ := volume.SliceImage(v, k, volume.SeriesOptions{
			Seed: seed, PatientName: patientName, PatientID: patientID, Description: description,
		})
		images[k] = image.Set(dicom.SeriesInstanceUID, dicom.DeriveUID(seed, description)).
			Set(dicom.SOPInstanceUID, dicom.DeriveUID(description, image.String(dicom.SOPInstanceUID)))
	}
	return images
}

func encode(object *dicom.Dataset) []byte {
	var file bytes.Buffer
	must.Do(dicom.Write(&file, object, dicom.ExplicitVRLittleEndian))
	return file.Bytes()
}

func instanceOf(object *dicom.Dataset) dimse.Instance {
	file := encode(object)
	return must.Get(dimse.NewInstance(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(file)), nil }))
}

// offer stores the objects and leaves the association open.
func offer(ctx context.Context, n *nodetest.Node, title string, objects []*dicom.Dataset) (*dimse.Client, error) {
	var instances []dimse.Instance
	for _, object := range objects {
		instances = append(instances, instanceOf(object))
	}
	return offerInstances(ctx, n, title, instances)
}

func offerInstances(
	ctx context.Context, n *nodetest.Node, title string, instances []dimse.Instance,
) (*dimse.Client, error) {
	client, err := dimse.Remote{Address: n.Address, CallingAE: title, CalledAE: "DENTINEL"}.Dial(ctx, instances)
	if err != nil {
		return nil, err
	}
	for _, instance := range instances {
		if _, err := client.Store(ctx, instance); err != nil {
			return nil, errors.Join(err, client.Close())
		}
	}
	return client, nil
}

func push(t *testing.T, n *nodetest.Node, title string, objects []*dicom.Dataset) {
	t.Helper()
	client, err := offer(t.Context(), n, title, objects)
	if err == nil {
		err = client.Close()
	}
	if err != nil {
		t.Fatal(err)
	}
}

func abort(client *dimse.Client) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	_, _ = client.Store(ctx, dimse.Instance{})
}

type pacs struct {
	address string

	mu      sync.Mutex
	objects []*dicom.Dataset
	refuse  func(class string) error
}

// newPACS returns one that is still down.
func newPACS(t *testing.T) *pacs { return &pacs{address: peertest.FreeAddress(t)} }

func (p *pacs) start(t *testing.T) *pacs { return p.serve(t, p) }

func (p *pacs) serve(t *testing.T, store dimse.StoreHandler) *pacs {
	server := &dimse.Server{Log: slog.New(slog.DiscardHandler),
		Accept: func(context.Context, dimse.Peer) (dimse.Services, error) {
			return dimse.Services{Store: store}, nil
		}}
	listener := must.Get(new(net.ListenConfig).Listen(t.Context(), "tcp", p.address))
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Shutdown(t.Context()) })
	return p
}

func (p *pacs) entry(name, more string) string {
	return "{name: " + name + ", ae_title: " + strings.ToUpper(name) + ", address: '" + p.address + "', " + more + "}"
}

func (p *pacs) setRefusal(refuse func(class string) error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.refuse = refuse
}

func (p *pacs) answer(class string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.refuse == nil {
		return nil
	}
	return p.refuse(class)
}

func (p *pacs) Accepts(class, _ string) bool {
	return !errors.Is(p.answer(class), dimse.ErrNotAccepted)
}

func (p *pacs) Store(_ context.Context, request *dimse.StoreRequest) error {
	object, err := dicom.Decode(request.Data, request.Syntax)
	if err = errors.Join(err, p.answer(request.ClassUID)); err != nil {
		return err
	}
	p.keep(object)
	return nil
}

func (p *pacs) keep(object *dicom.Dataset) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.objects = append(p.objects, object)
}

// held lists what arrived with a series description, or with any, copies included.
func (p *pacs) held(description string) []*dicom.Dataset {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.objects), func(o *dicom.Dataset) bool {
		return description != "" && o.String(dicom.SeriesDescription) != description
	})
}

// await returns the object that makes up the count.
func (p *pacs) await(t *testing.T, count int, description string) *dicom.Dataset {
	t.Helper()
	peertest.Eventually(t, "objects in the PACS: "+description, func() bool { return len(p.held(description)) >= count })
	return p.held(description)[count-1]
}

// requestOf tells from what a pretended result was made.
func requestOf(result *dicom.Dataset) (request analyze.Request) {
	must.Do(json.Unmarshal([]byte(result.String(dicom.TextValue)), &request))
	return request
}

func follows(request analyze.Request, earlier *dicom.Dataset) bool {
	return slices.ContainsFunc(request.Predecessors, func(o analyze.Object) bool {
		return o.SOPInstanceUID == earlier.String(dicom.SOPInstanceUID)
	})
}

func says(report *dicom.Dataset, text string) bool {
	return bytes.Contains(encode(report), []byte(text))
}
