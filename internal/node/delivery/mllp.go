package delivery

import (
	"context"

	"dentinel/conf"
	"dentinel/dimse"
	"dentinel/internal/node/hl7"
)

// mllp is the Transport for a RIS. It sends the Result of each object.
type mllp struct{ remote hl7.Remote }

func newMLLP(s *conf.Settings, d conf.Destination) (Transport, error) {
	config, err := d.TLS.Config()
	if config != nil {
		config = dimse.TLSProfile(config)
	}
	return mllp{hl7.Remote{Address: string(d.HL7), TLS: config, Timeout: s.Delivery.Timeout, Envelope: hl7.Envelope{
		From:    hl7.Party{Application: string(s.DICOM.AETitle), Facility: s.HL7.Facility},
		To:      hl7.Party{Application: d.Application, Facility: d.Facility},
		Charset: hl7.Charset(d.CharacterSet), Issuer: s.HL7.Issuer,
	}}}, err
}

func (m mllp) Echo(ctx context.Context) error { return m.remote.Probe(ctx) }

// Open makes the first message's connection, so that a RIS that is down does not count as having been offered it.
func (m mllp) Open(ctx context.Context, _ []Object) (Session, error) {
	conn, err := m.remote.Dial(ctx)
	return &mllpSession{m.remote, conn}, err
}

type mllpSession struct {
	remote hl7.Remote
	conn   *hl7.Conn // for the next message, or nil
}

func (s *mllpSession) Send(ctx context.Context, o Object) (err error) {
	if s.conn == nil {
		if s.conn, err = s.remote.Dial(ctx); err != nil {
			return err
		}
	}
	defer s.Close()
	return s.conn.Send(ctx, *o.Result)
}

func (s *mllpSession) Close() {
	if s.conn != nil {
		_ = s.conn.Close()
		s.conn = nil
	}
}
