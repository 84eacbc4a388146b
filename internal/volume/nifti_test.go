package volume

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

// niftiFiles has nibabel write the test object in many forms. Those named refuse-… say after the dash what the refusal
// must mention.
const niftiFiles = `
import sys, numpy as np, nibabel as nib
from nibabel.eulerangles import euler2mat
def write(name, dtype="i2", flips=(1, 1, 1), angles=(0, 0, 0), sform=1, qform=1, kind=nib.Nifti1Image, ` +
	`order="<", unit="mm", edit=lambda image: None):
    affine = nib.affines.from_matvec(euler2mat(*angles) * np.multiply([0.7, 0.9, 0.8], flips), [3, -2, -7])
    ras = nib.affines.apply_affine(affine, np.moveaxis(np.indices((16, 17, 18)), 0, -1))
    values = np.round(700 + ras @ [-31, -17, 53])
    affine[:3] *= {"mm": 1, "meter": 1e-3}[unit]
    image = kind(values.astype(dtype if "scaled" not in name else "f8"), None, kind.header_class(endianness=order))
    image.set_data_dtype(dtype)
    image.header.set_xyzt_units(unit)
    image.header.set_qform(affine, qform)
    image.header.set_sform(affine, sform)
    edit(image)
    nib.save(image, sys.argv[1] + "/" + name)
write("ras.nii")
write("lps.nii.gz", flips=(-1, -1, 1))
write("left-handed.nii", flips=(-1, 1, 1), qform=0)
write("qform.nii", flips=(1, 1, -1), angles=(0.3, -0.5, 2), sform=0)
write("float.nii.gz", dtype="f4", angles=(1, 0.2, 0))
write("big-endian.nii", dtype="i4", order=">")
write("scaled.nii", dtype="u2")
write("metres.nii", unit="meter")
write("two.nii", kind=nib.Nifti2Image, dtype="f8", flips=(-1, 1, 1))
write("two-qform.nii", kind=nib.Nifti2Image, order=">", angles=(0.3, 0.5, 0.7), sform=0)
write("refuse-orientation.nii", sform=0, qform=0)
write("refuse-mirror.nii", edit=lambda image: image.header.set_sform(np.diag([-1, 1, 1, 1]), 1))
write("refuse-spacing.nii", qform=0, edit=lambda image: image.header.set_sform(np.diag([1, 0, 1, 1]), 1))
write("refuse-type.nii", dtype="c8")
write("refuse-truncated.nii.gz", dtype="f8")
with open(sys.argv[1] + "/refuse-truncated.nii.gz", "r+b") as f: f.truncate(f.seek(0, 2) // 2)
nib.save(nib.Nifti1Image(np.zeros((16, 16, 16, 2), "i2"), np.eye(4)), sys.argv[1] + "/refuse-3D.nii")
`

func TestNIfTIFromNibabel(t *testing.T) {
	dir := t.TempDir()
	peertest.Run(t, peertest.Python(t, "nibabel"), "-c", niftiFiles, dir)
	entries, err := os.ReadDir(dir)
	must.Succeed(t, err)
	if found := discover(t, dir); len(found) != len(entries) || len(found) == 0 || !found[0].NIfTI {
		t.Fatalf("found %d of %d files", len(found), len(entries))
	}
	for _, entry := range entries {
		t.Run(entry.Name(), func(t *testing.T) {
			scan, err := LoadNIfTI(t.Context(), Source{Path: filepath.Join(dir, entry.Name())}, Options{}, func(int) {})
			stem, _, _ := strings.Cut(entry.Name(), ".")
			if says, refuse := strings.CutPrefix(stem, "refuse-"); refuse {
				if err == nil || !strings.Contains(err.Error(), says) {
					t.Fatalf("got %v", err)
				}
				return
			}
			if must.Succeed(t, err); scan.Size != [3]int{16, 17, 18} || scan.voxelVolume() <= 0 {
				t.Fatalf("got %+v", scan.Grid)
			}
			expectObject(t, scan.Volume, 1, unchanged)
		})
	}
}
