package conf

import (
	"context"
	"net"
	"net/netip"
	"slices"
)

// HL7 is what the node's HL7 messages have in common, and how it listens for ADT. Without Listen it does not.
type HL7 struct {
	Facility string `key:"facility"` // MSH-4
	// Issuer is the assigning authority of the patient IDs that come without one.
	Issuer string `key:"issuer"`

	Listen Address    `key:"listen"`
	Hosts  []string   `key:"hosts"` // that may send, each a Host
	TLS    *ServerTLS `key:"tls"`
	// CharacterSet is that of a message that names none.
	CharacterSet string `key:"character_set" default:"utf-8" oneof:"utf-8,iso-8859-1"`
}

// Admits reports whether ADT may come from an address.
func (h HL7) Admits(ctx context.Context, ip netip.Addr) bool {
	return slices.ContainsFunc(h.Hosts, func(host string) bool { return host != "" && Host(host).Matches(ctx, ip) })
}

func (l *loader) checkHL7(h HL7) error {
	switch {
	case h.Listen == "" && (h.Hosts != nil || h.TLS != nil):
		return l.fault("hl7.listen", "is missing; add it, or remove hl7.hosts and hl7.tls")
	case h.Listen != "" && len(h.Hosts) == 0:
		return l.fault("hl7.hosts", "is missing; list the hosts that may change patients' details, such as [10.0.0.9]")
	}
	for _, host := range h.Hosts {
		if err := checkHost(host); err != nil {
			return l.fault("hl7.hosts", "names %q, which %v", host, err)
		}
	}
	if _, err := h.TLS.Config(); err != nil {
		return l.fault("hl7.tls", "%v", err)
	}
	return nil
}

// The kinds in Destination.Send that a RIS can take: the report's text, and beside it the PDF.
const reportKind, pdfKind = "text_sr", "pdf"

func (l *loader) checkRIS(key string, d *Destination) error {
	if l.values.Get(key+".send") == nil {
		d.Send = []string{reportKind}
	}
	switch host, port, _ := net.SplitHostPort(string(d.HL7)); {
	case host == "" || port == "0":
		return l.fault(key+".hl7", `%q cannot be called; give a host and a port, such as "10.0.0.9:2575"`, d.HL7)
	case d.AETitle != "" || d.Address != "" || d.Host != "" || d.URL+d.Username+d.Password+d.Token != "":
		return l.fault(key, "has an hl7 address, which uses no ae_title or host, and no other address, url or login; "+
			"remove those")
	case !slices.Contains(d.Send, reportKind) ||
		slices.ContainsFunc(d.Send, func(kind string) bool { return kind != reportKind && kind != pdfKind }):
		return l.fault(key+".send", "does not fit a RIS; choose text_sr, with or without pdf")
	case d.RejectReplaced:
		return l.fault(key+".reject_replaced", "does not apply to a RIS, where each report replaces the last; remove it")
	}
	return l.checkPeer(key, "", d.TLS)
}
