package node

import (
	"context"
	"crypto/tls"
	"sync"

	"dentinel/dimse"
	"dentinel/internal/node/admin/adt"
	"dentinel/internal/node/hl7"
)

// HL7Address is where the node listens for ADT messages, or "" if it does not.
func (n *Node) HL7Address() string {
	if n.hl7Listener == nil {
		return ""
	}
	return n.hl7Listener.Addr().String()
}

func (n *Node) listenHL7(ctx context.Context) (err error) {
	if n.settings.HL7.Listen == "" {
		return nil
	}
	if n.hl7Listener, err = listen(ctx, "hl7.listen", n.settings.HL7.Listen); err != nil {
		return err
	}
	secure, err := n.settings.HL7.TLS.Config()
	if secure != nil {
		n.hl7Listener = tls.NewListener(n.hl7Listener, dimse.TLSProfile(secure))
	}
	return err
}

// startADT applies the updates that were acknowledged, even if the node no longer listens for more.
func (n *Node) startADT(ctx context.Context, loops *sync.WaitGroup) {
	feed, s := adt.New(n.admin, n.reviews), n.settings
	n.newWork.Listen(feed.Kick)
	loops.Go(func() { feed.Run(ctx) })
	if n.hl7Listener == nil {
		return
	}
	server := &hl7.Server{
		Us:      hl7.Party{Application: string(s.DICOM.AETitle), Facility: s.HL7.Facility},
		Charset: hl7.Charset(s.HL7.CharacterSet), Admits: s.HL7.Admits, Handle: feed.Handle, Log: n.log,
	}
	loops.Go(func() { server.Serve(ctx, n.hl7Listener) })
}
