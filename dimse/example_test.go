package dimse_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net"
	"strings"

	"dentinel/dimse"
)

// A counter is a StoreHandler that reads each object and keeps nothing.
type counter struct{}

func (counter) Accepts(classUID, _ string) bool { return dimse.IsStorageClass(classUID) }

func (counter) Store(_ context.Context, request *dimse.StoreRequest) error {
	size, err := io.Copy(io.Discard, request.Data)
	fmt.Println("received", request.InstanceUID, "with", size, "bytes")
	return err
}

// This program starts a storage server, and sends it one object.
func Example() {
	ctx := context.Background()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	server := &dimse.Server{
		Log: slog.New(slog.DiscardHandler),
		Accept: func(_ context.Context, peer dimse.Peer) (dimse.Services, error) {
			if peer.CallingAE != "SCANNER" {
				return dimse.Services{}, dimse.ErrCallingAE
			}
			return dimse.Services{Store: counter{}}, nil
		},
	}
	go func() { _ = server.Serve(listener) }() // Serve returns ErrServerClosed after Shutdown.

	// FileInstance makes an Instance of a DICOM file. This one is a CT image that has only a patient ID.
	instance := dimse.Instance{
		ClassUID: "1.2.840.10008.5.1.4.1.1.2", InstanceUID: "2.25.1", Syntaxes: []string{"1.2.840.10008.1.2.1"},
		Open: func(string) (io.ReadCloser, error) {
			return io.NopCloser(strings.NewReader("\x10\x00\x20\x00LO\x02\x00P1")), nil
		},
	}
	remote := dimse.Remote{Address: listener.Addr().String(), CallingAE: "SCANNER", CalledAE: "ARCHIVE"}
	client, err := remote.Dial(ctx, []dimse.Instance{instance})
	if err != nil {
		log.Fatal(err)
	}
	status, err := client.Store(ctx, instance)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("stored:", status == dimse.StatusSuccess)
	fmt.Println("closed:", client.Close(), server.Shutdown(ctx))
	// Output:
	// received 2.25.1 with 10 bytes
	// stored: true
	// closed: <nil> <nil>
}
