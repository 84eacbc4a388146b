package nodetest

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"dentinel/internal/dicom"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

// StoreSCU sends a folder with DCMTK, under a title. It proposes the syntax that the files have, as a scanner does.
func (n *Node) StoreSCU(t testing.TB, title, dir string, args ...string) {
	t.Helper()
	first := must.Get(os.ReadFile(must.Get(filepath.Glob(filepath.Join(dir, "*")))[0]))
	proposal := map[string]string{
		dicom.ImplicitVRLittleEndian: "-xi", dicom.ExplicitVRLittleEndian: "-xe", dicom.ExplicitVRBigEndian: "-xb",
		dicom.DeflatedExplicitVRLittleEndian: "-xd",
		dicom.JPEGLosslessSV1:                "-xs", dicom.JPEGLSLossless: "-xt", dicom.JPEG2000Lossless: "-xv",
		dicom.RLELossless: "-xr",
	}[must.Get(dicom.ReadHeader(bytes.NewReader(first))).Meta.TransferSyntax]
	call := []string{"-aet", title, "-aec", "DENTINEL", "127.0.0.1", peertest.Port(n.Address), "+sd", dir}
	if proposal == "" { // storescu has no option for the syntax.
		peertest.DCMTK(t, "dcmsend", append(call, "--decompress-never")...)
		return
	}
	peertest.DCMTK(t, "storescu", append(append(call, args...), "-R", proposal)...)
}
