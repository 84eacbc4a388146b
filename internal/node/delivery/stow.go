package delivery

import (
	"bytes"
	"context"
	"io"

	"dentinel/conf"
	"dentinel/internal/dicom"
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

// Send inflates a deflated object that the server refuses, since STOW-RS has no negotiation of transfer syntaxes.
func (s stowRS) Send(ctx context.Context, o Object) error {
	err := s.store(ctx, o.UID, o.open)
	if Refused(err) && o.instance.Syntaxes[0] == dicom.DeflatedExplicitVRLittleEndian {
		return s.store(ctx, o.UID, o.openPlain)
	}
	return err
}

func (s stowRS) store(ctx context.Context, uid string, open func() (io.ReadCloser, error)) error {
	results, err := s.client.Store(ctx, []stow.Instance{{UID: uid, Open: open}})
	if err != nil {
		return err
	}
	return unlessStored(results[0])
}

func (stowRS) Close() {}

// openPlain returns the object as a file in explicit VR little endian, which is converted as it is read.
func (o Object) openPlain() (io.ReadCloser, error) {
	var meta bytes.Buffer
	if err := dicom.WriteMeta(&meta, dicom.Meta{
		SOPClassUID: o.instance.ClassUID, SOPInstanceUID: o.instance.InstanceUID,
		TransferSyntax: dicom.ExplicitVRLittleEndian,
	}); err != nil {
		return nil, err
	}
	data, err := o.instance.Open(dicom.ExplicitVRLittleEndian)
	if err != nil {
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{io.MultiReader(&meta, data), data}, nil
}
