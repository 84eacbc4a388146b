package e2e

import (
	"archive/zip"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"dentinel/internal/node/admin"
	"dentinel/internal/testkit/must"
)

func TestPatientAndBackupCommands(t *testing.T) {
	sh, out := shell{t, newNode(t)}, t.TempDir()
	sh.node.Configure("dicom: {quiet: 1h}\nmodalities: [{ae_title: CBCT1}]").Start()
	storescu(t, sh.node, stub(t))
	sh.node.Await(1, "msg=received")
	scan := sh.await(admin.Receiving).Scan

	sh.want(2, words("patient find"), "give a patient's ID")
	sh.want(0, words("patient find %s", patientID), "holds 1 scan", "^"+scan)
	sh.want(3, words("patient export nobody --out %s/nobody.zip", out), "holds nothing")
	sh.want(0, words("patient export %s --out %s/patient.zip", patientID, out), "Wrote")
	sh.want(2, words("patient export %s --out %s/patient.zip", patientID, out), "is taken")
	must.Do(must.Get(zip.OpenReader(filepath.Join(out, "patient.zip"))).Close())
	sh.want(3, words("signed --out %s/cases", t.TempDir()), "no report has been signed")
	sh.want(0, words("backup --out %s/backup.tar", out), "holds 1 scan")
	if files := filesIn(out); len(files) != 2 {
		t.Errorf("the commands left %v", files)
	}

	sh.want(2, words("patient erase %s", patientID), "cannot be undone")
	sh.want(0, words("patient erase %s --dry-run", patientID), "would remove 1 scan")
	sh.want(0, words("patient erase %s --yes", patientID), "erased 1 scan", "export patient", "up to 1 backup")
	sh.want(0, words("patient find %s", patientID), "holds nothing")

	sh.want(3, words("restore %s/backup.tar", out), "not empty")
	sh.node.Stop(syscall.SIGTERM)
	must.Do(os.RemoveAll(filepath.Join(sh.node.Dir, "data")))
	sh.want(3, words("restore %s/patient.zip", out), "no whole backup")
	sh.want(0, words("restore %s/backup.tar", out), "Restored")
	sh.node.Start()
	sh.want(0, words("patient find %s", patientID), "holds 1 scan")
}
