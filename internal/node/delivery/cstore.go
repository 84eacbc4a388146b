package delivery

import (
	"context"

	"dentinel/conf"
	"dentinel/dimse"
)

// Remote says how this node calls a peer.
func Remote(s *conf.Settings, title conf.AETitle, address conf.Address, tls *conf.ClientTLS) (dimse.Remote, error) {
	config, err := tls.Config()
	return dimse.Remote{
		Address: string(address), CallingAE: string(s.DICOM.AETitle), CalledAE: string(title), TLS: config,
		Timeout: s.Delivery.Timeout,
	}, err
}

// CStore is the Transport for the Storage service class (PS3.4 Annex B). A session is one association.
type CStore struct{ Remote dimse.Remote }

// Echo sends a C-ECHO.
func (c CStore) Echo(ctx context.Context) error { return c.Remote.Echo(ctx) }

// Open proposes the objects' SOP classes and transfer syntaxes.
func (c CStore) Open(ctx context.Context, objects []Object) (Session, error) {
	instances := make([]dimse.Instance, len(objects))
	for i, o := range objects {
		instances[i] = o.instance
	}
	client, err := c.Remote.Dial(ctx, instances)
	if err != nil {
		return nil, err
	}
	return association{client}, nil
}

type association struct{ client *dimse.Client }

func (a association) Send(ctx context.Context, o Object) error {
	_, err := a.client.Store(ctx, o.instance)
	return unlessStored(err)
}

func (a association) Close() { _ = a.client.Close() }
