package dimse

import (
	"bytes"
	"crypto/tls"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"dentinel/internal/dicom"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

func target(address string, before ...string) []string {
	return slices.Concat(before, []string{"-aet", "SCANNER", "-aec", "NODE", "127.0.0.1", peertest.Port(address)})
}

func (a *archive) wantImage(t *testing.T, uid, syntax string) {
	t.Helper()
	equal(t, a.object(uid).syntax, syntax)
	got, err := dicom.Decode(bytes.NewReader(a.object(uid).data), syntax)
	must.Succeed(t, err)
	wantImage(t, got)
}

func TestDCMTKStoresToUs(t *testing.T) {
	var node archive
	address, file := node.serve(t, nil, nil), imageFile(t, ct, "1.1")
	peertest.DCMTK(t, "echoscu", target(address, "-pts", "38", "-ppc", "128")...)
	must.Succeed(t, node.ending(t, 1))
	peertest.DCMTK(t, "echoscu", target(address, "--abort")...)
	wantError(t, node.ending(t, 2), errAborted)
	for option, syntax := range map[string]string{
		"-xi": implicitLittle, "-xe": explicitLittle, "-xd": dicom.DeflatedExplicitVRLittleEndian,
	} {
		peertest.DCMTK(t, "storescu", append(target(address, option, "--max-send-pdu", "4096"), file)...)
		node.wantImage(t, "1.1", syntax)
	}
	output, _ := peertest.Try(t, peertest.Tool(t, "echoscu", "dcmtk"), "-aec", "WRONG", "127.0.0.1",
		peertest.Port(address))
	contains(t, output, "Called AE Title Not Recognized")
}

func TestWeStoreToDCMTK(t *testing.T) {
	instance := fileInstance(t, imageFile(t, ct, "1.1"))
	for option, syntax := range map[string]string{"+xe": explicitLittle, "+xi": implicitLittle} {
		pacs := peertest.StartStoreSCP(t, "", option, "--max-pdu", "4096")
		must.Succeed(t, remote(pacs.Address).Echo(t.Context()))
		must.Succeed(t, storing(t.Context(), instance)(remote(pacs.Address)))
		wantImageFile(t, pacs.Files()[0], syntax)
	}
	refusing := peertest.StartStoreSCP(t, "", "--refuse")
	contains(t, storing(t.Context(), instance)(remote(refusing.Address)), "rejected")
	aborting := peertest.StartStoreSCP(t, "", "--abort-after")
	wantError(t, storing(t.Context(), instance)(remote(aborting.Address)), errAborted)
}

func TestAwkwardFilesReachDCMTK(t *testing.T) {
	pacs, plain := peertest.StartStoreSCP(t, ""), imageFile(t, ct, "1.1") // it takes no compressed syntax
	compressed := filepath.Join(t.TempDir(), "compressed.dcm")
	peertest.DCMTK(t, "dcmcjpeg", plain, compressed)
	altered := func(path, from, to string) Instance {
		data, err := os.ReadFile(path)
		must.Succeed(t, err)
		equal(t, bytes.Count(data, []byte(from)), 1)
		data = bytes.Replace(data, []byte(from), []byte(to), 1)
		instance, err := NewInstance(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil })
		must.Succeed(t, err)
		return instance
	}
	const samples = "\x28\x00\x02\x00US\x02\x00"
	colour := altered(compressed, samples+"\x01", samples+"\x03")
	client, err := remote(pacs.Address).Dial(t.Context(), []Instance{colour})
	must.Succeed(t, err)
	_, err = client.Store(t.Context(), colour)
	wantError(t, err, ErrNotAccepted)
	for _, instance := range []Instance{fileInstance(t, compressed), altered(plain, "LO\x02\x001 ", "LO\x01\x001")} {
		_, err = client.Store(t.Context(), instance)
		must.Succeed(t, err)
		wantImageFile(t, pacs.Files()[0], explicitLittle)
		must.Succeed(t, os.Remove(pacs.Files()[0]))
	}
	must.Succeed(t, client.Close())
}

func TestTLSWithDCMTK(t *testing.T) {
	ours, strangers, file := peertest.NewCertificates(t), peertest.NewCertificates(t), imageFile(t, ct, "1.1")
	echoscu := peertest.Tool(t, "echoscu", "dcmtk")
	anonymous := []string{"--anonymous-tls", "--add-cert-file", ours.CAFile}

	t.Run("as SCP", func(t *testing.T) {
		var node archive
		peertest.DCMTK(t, "echoscu", target(node.serve(t, nil, ours.Config()), anonymous...)...)
		strict := ours.Config()
		strict.ClientAuth = tls.RequireAndVerifyClientCert
		address := node.serve(t, nil, strict)
		peertest.DCMTK(t, "storescu", append(target(address, ours.DCMTKArgs()...), file)...)
		node.wantImage(t, "1.1", explicitLittle)
		must.Succeed(t, node.ending(t, 2))
		equal(t, node.peers[1].TLS.PeerCertificates[0].Subject.CommonName, "localhost")
		for log, args := range map[string][]string{
			"the peer does not":     nil,
			"provide a certificate": anonymous,
			"unknown authority":     append(strangers.DCMTKArgs(), "--add-cert-file", ours.CAFile),
		} {
			_, err := peertest.Try(t, echoscu, target(address, args...)...)
			equal(t, err != nil, true)
			node.wantLog(t, log)
		}
	})

	t.Run("as SCU", func(t *testing.T) {
		pacs := peertest.StartStoreSCP(t, "", append(ours.DCMTKArgs(), "--require-peer-cert")...)
		r := remote(pacs.Address)
		r.TLS = ours.Config()
		must.Succeed(t, storing(t.Context(), fileInstance(t, file))(r))
		wantImageFile(t, pacs.Files()[0], explicitLittle)
		r.TLS = strangers.Config()
		contains(t, r.Echo(t.Context()), "unknown authority")
		r.TLS = &tls.Config{RootCAs: ours.Pool}
		equal(t, r.Echo(t.Context()) != nil, true)
	})

	t.Run("weak ciphers", func(t *testing.T) {
		var node archive
		lax := ours.Config()
		lax.MinVersion = tls.VersionTLS10
		address := node.serve(t, nil, lax)
		for _, weak := range []*tls.Config{
			{RootCAs: ours.Pool, MinVersion: tls.VersionTLS10, MaxVersion: tls.VersionTLS11},
			{RootCAs: ours.Pool, MaxVersion: tls.VersionTLS12, CipherSuites: []uint16{tls.TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA}},
		} {
			_, err := (&tls.Dialer{Config: weak}).DialContext(t.Context(), "tcp", address)
			contains(t, err, "remote error: tls")
		}
	})
}

// commitFirst waits for a request, and commits its first instance and no other.
func (a *archive) commitFirst(t *testing.T, to Remote) {
	t.Helper()
	a.wait(t, "a commitment request", func() bool { return len(a.commits) > 0 })
	request := a.commits[0]
	report := CommitReport{TransactionUID: request.TransactionUID, Committed: request.Instances[:1]}
	for _, reference := range request.Instances[1:] {
		report.Failed = append(report.Failed, Failure{reference, StatusNoSuchInstance})
	}
	must.Succeed(t, to.ReportCommitment(t.Context(), report))
}

func TestPynetdicomStoresAndAsksForCommitment(t *testing.T) {
	python := peertest.Python(t, "pynetdicom")
	var node archive
	own, output := peertest.FreeAddress(t), make(chan string, 1)
	args := []string{
		filepath.Join("testdata", "peer.py"), peertest.Port(node.serve(t, nil, nil)), peertest.Port(own),
		imageFile(t, ct, "1.1"), imageFile(t, ct, "1.2"),
	}
	go func() {
		text, _ := peertest.Try(t, python, args...)
		output <- text
	}()
	node.commitFirst(t, Remote{Address: own, CallingAE: "NODE", CalledAE: "SCANNER"})
	equal(t, <-output, "contexts 128\necho 0\nstore 0\nstore 0\naction 0\nevent 2 9.9\ncommitted 1.1\nfailed 1.2 0112\n")
	node.wantImage(t, "1.2", implicitLittle)
}

func TestOrthancStoresAndAsksForCommitment(t *testing.T) {
	var node archive
	orthanc := peertest.StartOrthanc(t, peertest.OrthancOptions{
		Modalities: map[string]string{"NODE": node.serve(t, nil, nil)},
	})
	pacs := Remote{Address: orthanc.Address, CallingAE: "NODE", CalledAE: orthanc.AETitle}
	must.Succeed(t, storing(t.Context(), fileInstance(t, imageFile(t, ct, "1.1")))(pacs))
	orthanc.JSON(t, "/modalities/NODE/store", []string{orthanc.Instances(t)[0].ID}, nil)
	node.wantImage(t, "1.1", explicitLittle)

	var transaction struct{ Path string }
	orthanc.JSON(t, "/modalities/NODE/storage-commitment",
		map[string]any{"DicomInstances": [][]string{{ct, "1.1"}, {ct, "1.2"}}}, &transaction)
	node.commitFirst(t, pacs)
	var result struct {
		Success, Failures []struct {
			SOPInstanceUID string
			FailureReason  Status
		}
	}
	orthanc.JSON(t, transaction.Path, nil, &result)
	contains(t, result, "[{1.1 0000 (success)}] [{1.2 0112 (no such instance)}]")
}
