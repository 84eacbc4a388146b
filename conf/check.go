package conf

import (
	"cmp"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
)

// check applies the rules that span several keys, and fills in the defaults that depend on others.
func (l *loader) check(s *Settings) error {
	if _, err := s.DICOM.TLS.Config(); err != nil {
		return l.fault("dicom.tls", "%v", err)
	}
	if s.Delivery.RetryMax < s.Delivery.RetryAfter {
		return l.fault("delivery.retry_max", "is shorter than delivery.retry_after; raise it to %v or more",
			s.Delivery.RetryAfter)
	}
	// "6m" is minutes, and whoever meant months would lose every scan.
	for key, keep := range map[string]time.Duration{
		"storage.keep_scans": s.Storage.KeepScans, "storage.keep_results": s.Storage.KeepResults, "audit.keep": s.Audit.Keep,
	} {
		if strings.HasSuffix(strings.TrimSpace(l.values.GetString(key)), "m") {
			return l.fault(key, "would be %v, as m means minutes; write it in days, hours or seconds, such as 180d", keep)
		}
	}
	for _, label := range s.Analysis.Assert {
		if !slices.Contains(evidence.Labels(), evidence.Label(label)) {
			return l.fault("analysis.assert", "names %q, which is no label; spell it as evidence.json does, such as %s", label,
				evidence.Implant)
		}
	}
	return cmp.Or(l.checkPeers(s), l.checkHTTP(&s.HTTP), l.checkNATS(s), l.checkRewriter(s.Rewriter),
		l.checkInstitution(s.Results.Institution), l.checkLogo(s.Results),
		l.checkAudit(s.Audit), l.checkSignIn(s), l.checkViewer(s.Viewer))
}

func (l *loader) checkPeers(s *Settings) error {
	senders, err := l.checkSenders(s)
	if err != nil {
		return err
	}
	for i := range s.Destinations {
		key, d := fmt.Sprint("destinations.", i), &s.Destinations[i]
		if slices.ContainsFunc(s.Destinations[:i], func(other Destination) bool { return other.Name == d.Name }) {
			return l.fault(key+".name", "%q is taken; give each destination its own name", d.Name)
		}
		if err := cmp.Or(l.checkRoute(key, d), l.checkChoices(key, d, senders)); err != nil {
			return err
		}
	}
	return l.checkCommitment(s)
}

// checkSenders returns the names by which a destination can choose modalities and folders.
func (l *loader) checkSenders(s *Settings) ([]string, error) {
	var names []string
	for i, m := range s.Modalities {
		key := fmt.Sprint("modalities.", i)
		if slices.Contains(names, string(m.AETitle)) {
			return nil, l.fault(key+".ae_title",
				"%q is taken; give each scanner its own title, or one entry a CIDR range", m.AETitle)
		}
		if m.TLS != nil && m.Address == "" {
			return nil, l.fault(key+".tls",
				"applies to calls to this modality's address; add that, or use dicom.tls to receive over TLS")
		}
		if err := cmp.Or(l.checkPeer(key, m.Address, m.TLS), l.checkScanner(key, m.Scanner)); err != nil {
			return nil, err
		}
		names = append(names, string(m.AETitle))
	}
	for i, f := range s.Folders {
		key := fmt.Sprint("folders.", i)
		if slices.Contains(names, f.Name) {
			return nil, l.fault(key+".name", "%q is taken by a modality or another folder; choose another", f.Name)
		}
		if overlap(f.Path, s.DataDir) || slices.ContainsFunc(s.Folders[:i], func(other Folder) bool {
			return overlap(f.Path, other.Path)
		}) {
			return nil, l.fault(key+".path", "overlaps data_dir or another watched folder; keep them apart")
		}
		if err := l.checkScanner(key, f.Scanner); err != nil {
			return nil, err
		}
		names = append(names, f.Name)
	}
	return names, nil
}

func overlap(a, b Path) bool {
	inside := func(inner, outer Path) bool {
		relative, err := filepath.Rel(string(outer), string(inner))
		return err == nil && filepath.IsLocal(relative)
	}
	return inside(a, b) || inside(b, a)
}

func (l *loader) checkScanner(key string, s Scanner) error {
	if err := (volume.Options{SliceDirection: s.SliceDirection}).Check(); err != nil {
		return l.fault(key+".slice_direction", "is wrong: %v", err)
	}
	if err := (volume.Options{Axes: volume.Axes(s.Axes)}).Check(); err != nil {
		return l.fault(key+".axes", "is wrong: %v", err)
	}
	if err := (volume.Options{Charset: s.CharacterSet}).Check(); err != nil {
		return l.fault(key+".character_set", "is wrong: %v", err)
	}
	return nil
}

// checkPeer checks what the node needs in order to call a peer.
func (l *loader) checkPeer(key string, address Address, tls *ClientTLS) error {
	if host, port, err := net.SplitHostPort(string(address)); err == nil && (host == "" || port == "0") {
		return l.fault(key+".address", `%q cannot be called; give a host and a port, such as "10.0.0.5:104"`, address)
	}
	if _, err := tls.Config(); err != nil {
		return l.fault(key+".tls", "%v", err)
	}
	return nil
}

func (l *loader) checkRoute(key string, d *Destination) error {
	switch {
	case (d.Address == "") == (d.URL == ""):
		return l.fault(key, "needs one way to be reached; give either ae_title and address, or a DICOMweb url")
	case d.URL != "":
		if err := l.checkWeb(key, d); err != nil {
			return err
		}
	case d.AETitle == "":
		return l.fault(key+".ae_title", "is missing; add the title that this destination answers to")
	case d.Username != "" || d.Password != "" || d.Token != "":
		return l.fault(key, "has a login, which only a DICOMweb url uses; remove username, password and token")
	case d.Host == "":
		host, _, _ := net.SplitHostPort(string(d.Address))
		d.Host = Host(host)
	}
	return l.checkPeer(key, d.Address, d.TLS)
}

// checkWeb never quotes the URL, which may hold a password.
func (l *loader) checkWeb(key string, d *Destination) error {
	u, ok := webAddress(d.URL)
	switch {
	case !ok:
		return l.fault(key+".url", "is not a web address; give the DICOMweb root, such as https://pacs.example.org/dicom-web")
	case u.User != nil:
		return l.fault(key+".url", "holds a login; move it to username and password")
	case d.TLS != nil && u.Scheme != "https":
		return l.fault(key+".tls", "does not apply to an http url; use https")
	case d.AETitle != "" || d.Host != "":
		return l.fault(key, "has a url, which uses no ae_title or host; to let this peer query, "+
			"add a destination with its address and send: []")
	case d.Token != "" && d.Username != "" || d.Password != "" && d.Username == "":
		return l.fault(key, "has an unclear login; give either username and password, or token")
	}
	return nil
}

func (l *loader) checkChoices(key string, d *Destination, senders []string) error {
	if d.Modalities != nil && len(d.Modalities) == 0 {
		return l.fault(key+".modalities", "is empty; list some, or remove the key to serve all")
	}
	for _, name := range d.Modalities {
		if !slices.Contains(senders, name) {
			return l.fault(key+".modalities", "names %q, which is no modality or folder; use some of %q", name, senders)
		}
	}
	return nil
}

func (l *loader) checkCommitment(s *Settings) error {
	if !s.DICOM.Commitment.Enabled {
		return nil
	}
	askers := 0
	for i, m := range s.Modalities {
		if m.Address == "" {
			continue
		}
		askers++
		if !slices.ContainsFunc(s.Destinations, func(d Destination) bool { return d.Takes(Source, string(m.AETitle)) }) {
			return l.fault(fmt.Sprint("modalities.", i),
				"may ask for storage commitment, but no destination keeps its scans; add source to a destination's send")
		}
	}
	if askers == 0 {
		return l.fault("dicom.storage_commitment.enabled",
			"has nobody to report to; give an address to each modality that asks for commitment")
	}
	return nil
}
