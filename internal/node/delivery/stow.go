package delivery

import (
	"context"

	"dentinel/conf"
	"dentinel/internal/dicom/stow"
)

// stowRS is the Transport for DICOMweb's Store transaction (PS3.18 section 10.5), and is its own Session.
// It makes a request for each object, since a server that cannot take one may refuse the whole request.
type stowRS struct{ client stow.Client }

func newSTOW(s *conf.Settings, d conf.Destination) (Transport, error) {
	config, err := d.TLS.Config()
	return stowRS{stow.Client{
		URL: d.URL, TLS: config, Username: d.Username, Password: d.Password, Token: d.Token, Timeout: s.Delivery.Timeout,
	}}, err
}

func (s stowRS) Echo(ctx context.Context) error { return s.client.Ping(ctx) }

func (s stowRS) Open(ctx context.Context, _ []Object) (Session, error) { return s, ctx.Err() }

func (s stowRS) Send(ctx context.Context, o Object) error {
	results, err := s.client.Store(ctx, []stow.Instance{{UID: o.UID, Open: o.open}})
	if err != nil {
		return err
	}
	return unlessStored(results[0])
}

func (stowRS) Close() {}
