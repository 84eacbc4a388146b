package delivery

import (
	"context"

	"dentinel/conf"
	"dentinel/dimse"
	"dentinel/internal/dicom/stow"
)

// Remote says how this node calls a peer.
func Remote(s *conf.Settings, title conf.AETitle, address conf.Address, tls *conf.ClientTLS) (dimse.Remote, error) {
	config, err := tls.Config()
	return dimse.Remote{Address: string(address), CallingAE: string(s.DICOM.AETitle), CalledAE: string(title), TLS: config}, err
}

func newLink(s *conf.Settings, d conf.Destination) (link, error) {
	if d.URL != "" {
		return newWebLink(d)
	}
	remote, err := Remote(s, d.AETitle, d.Address, d.TLS)
	return dimseLink{remote}, err
}

// link is a way to a destination.
type link interface {
	// connect prepares to send the parcels. It fails if the destination is down.
	connect(ctx context.Context, parcels []parcel) (session, error)
	echo(ctx context.Context) error
}

type session interface {
	// send returns an error for which refused holds if the session can go on.
	send(ctx context.Context, p parcel) error
	close()
}

type dimseLink struct{ remote dimse.Remote }

func (l dimseLink) connect(ctx context.Context, parcels []parcel) (session, error) {
	instances := make([]dimse.Instance, len(parcels))
	for i, p := range parcels {
		instances[i] = p.instance
	}
	client, err := l.remote.Dial(ctx, instances)
	return association{client}, err
}

func (l dimseLink) echo(ctx context.Context) error { return l.remote.Echo(ctx) }

type association struct{ client *dimse.Client }

func (a association) send(ctx context.Context, p parcel) error {
	_, err := a.client.Store(ctx, p.instance)
	return err
}

func (a association) close() { _ = a.client.Close() } // Each object has had its answer.

// webLink makes a request for each object, since a server that dislikes one may refuse the whole request.
type webLink struct{ client stow.Client }

func newWebLink(d conf.Destination) (webLink, error) {
	config, err := d.TLS.Config()
	return webLink{stow.Client{URL: d.URL, TLS: config, Username: d.Username, Password: d.Password, Token: d.Token}}, err
}

func (l webLink) connect(context.Context, []parcel) (session, error) { return l, nil }

func (l webLink) echo(ctx context.Context) error { return l.client.Ping(ctx) }

func (l webLink) send(ctx context.Context, p parcel) error {
	results, err := l.client.Store(ctx, []stow.Instance{{UID: p.UID, Open: p.open}})
	if err != nil {
		return err
	}
	return results[0]
}

func (webLink) close() {}
