package conf

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
)

// Warnings lists what is allowed, but seldom meant. Each is one line that ends with how to fix it.
func (s *Settings) Warnings() (all []string) {
	warn := func(format string, args ...any) { all = append(all, fmt.Sprintf(format, args...)) }
	if len(s.Modalities)+len(s.Folders) == 0 {
		warn("no scanner may send; add one under modalities")
	}
	if len(s.Destinations) == 0 {
		warn("results go to no PACS; add one under destinations")
	}
	if host, port, _ := net.SplitHostPort(string(s.DICOM.Listen)); Host(host).loopback() {
		if i := slices.IndexFunc(s.Modalities, func(m Modality) bool { return !m.Host.loopback() }); i >= 0 {
			warn(`%s cannot reach dicom.listen from another machine; set it to "0.0.0.0:%s"`, s.Modalities[i].AETitle, port)
		}
	}
	if host, port, _ := net.SplitHostPort(string(s.HL7.Listen)); Host(host).loopback() {
		if i := slices.IndexFunc(s.HL7.Hosts, func(h string) bool { return !Host(h).loopback() }); i >= 0 {
			warn(`%s cannot reach hl7.listen from another machine; set it to "0.0.0.0:%s"`, s.HL7.Hosts[i], port)
		}
	}
	if host, _, _ := net.SplitHostPort(string(s.HTTP.Listen)); !Host(host).loopback() && s.HTTP.TLS == nil {
		warn("other machines can reach the console without TLS; set http.tls, or put a proxy that has it in front")
	}
	return all
}

func (h Host) loopback() bool {
	ip, err := netip.ParseAddr(string(h))
	if err != nil {
		prefix, _ := netip.ParsePrefix(string(h))
		ip = prefix.Addr()
	}
	return h == "localhost" || ip.IsLoopback()
}
