package delivery

import (
	"bytes"
	"context"
	"io"
	"slices"
	"testing"

	"dentinel/conf"
	"dentinel/internal/dicom"
	"dentinel/internal/node/hl7"
	"dentinel/internal/testkit/peertest"
)

// A peer is a running destination. It refuses an object that has no study.
type peer struct {
	destination conf.Destination
	held        func() []string // the SOP Instance UIDs, sorted
	stop        func()
}

// kinds starts a real peer for each implementation of Transport.
var kinds = map[string]func(*testing.T) peer{
	"C-STORE": func(t *testing.T) peer {
		pacs := peertest.StartOrthanc(t, peertest.OrthancOptions{})
		return orthancPeer(t, pacs, conf.Destination{
			AETitle: conf.AETitle(pacs.AETitle), Address: conf.Address(pacs.Address),
		})
	},
	"STOW-RS": func(t *testing.T) peer {
		pacs := peertest.StartOrthanc(t, peertest.OrthancOptions{DICOMweb: true, Users: map[string]string{"node": "secret"}})
		return orthancPeer(t, pacs, conf.Destination{URL: pacs.URL + "/dicom-web", Username: "node", Password: "secret"})
	},
	"MLLP": func(t *testing.T) peer {
		ris := peertest.StartRIS(t, "", nil)
		d := conf.Destination{HL7: conf.Address(ris.Address)}
		return peer{destination: d, stop: ris.Stop, held: func() (uids []string) {
			for _, message := range ris.Accepted(0) {
				uids = append(uids, message["OBR-21"])
			}
			return slices.Compact(slices.Sorted(slices.Values(uids)))
		}}
	},
}

func orthancPeer(t *testing.T, pacs *peertest.Orthanc, d conf.Destination) peer {
	return peer{destination: d, stop: pacs.Stop, held: func() (uids []string) {
		for _, instance := range pacs.Instances(t) {
			uids = append(uids, instance.SOPInstanceUID)
		}
		slices.Sort(uids)
		return uids
	}}
}

func object(t *testing.T, uid, study string) Object {
	t.Helper()
	data := dicom.New().Set(dicom.SOPClassUID, dicom.BasicTextSRStorage).Set(dicom.SOPInstanceUID, uid).
		Set(dicom.PatientID, "1")
	if study != "" {
		data.Set(dicom.StudyInstanceUID, study).Set(dicom.SeriesInstanceUID, study+".1")
	}
	var file bytes.Buffer
	if err := dicom.Write(&file, data, dicom.ExplicitVRLittleEndian); err != nil {
		t.Fatal(err)
	}
	o, err := NewObject(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(file.Bytes())), nil })
	if err != nil {
		t.Fatal(err)
	}
	o.Result = &hl7.Result{Key: uid, Job: uid, StudyUID: study}
	return o
}

// sendOne sends an object in a session of its own.
func sendOne(ctx context.Context, transport Transport, o Object) error {
	session, err := transport.Open(ctx, []Object{o})
	if err != nil {
		return err
	}
	defer session.Close()
	return session.Send(ctx, o)
}

func TestEachTransportKeepsTheContract(t *testing.T) {
	for kind, start := range kinds {
		t.Run(kind, func(t *testing.T) { testTransport(t, start(t)) })
	}
}

func testTransport(t *testing.T, p peer) {
	ctx, settings := t.Context(), new(conf.Settings)
	settings.DICOM.AETitle = "DENTINEL"
	transport, err := NewTransport(settings, p.destination)
	if err != nil {
		t.Fatal(err)
	}
	wantHeld := func(when string, want ...string) {
		t.Helper()
		if got := p.held(); !slices.Equal(got, want) {
			t.Fatalf("%s, the destination holds %q, want %q", when, got, want)
		}
	}
	wantBroken := func(what string, err error) {
		t.Helper()
		if err == nil || Refused(err) {
			t.Errorf("%s gives %v, want an error that is no refusal", what, err)
		}
	}
	first, second, unsent, bad := object(t, "1.2.1", "1.9"), object(t, "1.2.2", "1.9"), object(t, "1.2.3", "1.9"),
		object(t, "1.2.4", "")

	if err := transport.Echo(ctx); err != nil {
		t.Fatal(err)
	}
	session, err := transport.Open(ctx, []Object{first, second, unsent, bad})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	wantHeld("after Echo and Open")

	if err := session.Send(ctx, second); err != nil {
		t.Fatal(err)
	}
	wantHeld("as soon as Send returns", "1.2.2")
	if err := session.Send(ctx, bad); !Refused(err) {
		t.Fatalf("an object without a study gives %v, want a refusal", err)
	}
	for _, o := range []Object{first, second} {
		if err := session.Send(ctx, o); err != nil {
			t.Fatalf("after a refusal: %v", err)
		}
	}
	wantHeld("after a refusal and a repeat", "1.2.1", "1.2.2")

	ended, cancel := context.WithCancel(ctx)
	cancel()
	wantBroken("Echo with an ended context", transport.Echo(ended))
	wantBroken("sending with an ended context", sendOne(ended, transport, unsent))
	wantHeld("after an ended context", "1.2.1", "1.2.2")

	p.stop()
	wantBroken("Send after the destination has gone", session.Send(ctx, unsent))
	wantBroken("Echo of a destination that is down", transport.Echo(ctx))
	wantBroken("sending to a destination that is down", sendOne(ctx, transport, unsent))
}
