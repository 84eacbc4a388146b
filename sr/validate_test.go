package sr

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"dentinel/internal/dicom"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

var complaint = regexp.MustCompile(`(?m)^(Error|Abort|[EF]:).*`)

// check runs a validator, which must succeed and print no error.
func check(t *testing.T, tool, pkg string, args ...string) string {
	t.Helper()
	output, err := peertest.Try(t, peertest.Tool(t, tool, pkg), args...)
	if complaints := complaint.FindAllString(output, 10); err != nil || complaints != nil {
		t.Errorf("%s on %s: %v\n%s", tool, filepath.Base(args[len(args)-1]), err, strings.Join(complaints, "\n"))
	}
	return output
}

// validate checks each object in a folder against its IOD, and all of them against each other and more files.
func validate(t *testing.T, dir string, more ...string) {
	t.Helper()
	for _, path := range filesIn(t, dir) {
		check(t, "dciodvfy", "dicom3tools", "-new", path)
		if strings.HasSuffix(path, "sr.dcm") {
			check(t, "dsrdump", "dcmtk", path)
		}
	}
	check(t, "dcentvfy", "dicom3tools", append(more, filesIn(t, dir)...)...)
}

// validateTemplates runs PixelMed, the one validator that knows templates and codes. It takes seconds.
func validateTemplates(t *testing.T, path string) {
	t.Helper()
	var jars []string
	for _, jar := range [][2]string{{"pixelmed.jar", "libpixelmed-java"}, {"Saxon-HE.jar", "libsaxonhe-java"}} {
		jars = append(jars, "/usr/share/java/"+jar[0])
		if _, err := os.Stat(jars[len(jars)-1]); err != nil {
			peertest.Missing(t, jar[0], "the Debian package "+jar[1])
		}
	}
	output := check(t, "java", "default-jre-headless", "-Xmx2g", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp",
		strings.Join(jars, ":"),
		"-Djavax.xml.transform.TransformerFactory=net.sf.saxon.TransformerFactoryImpl",
		"com.pixelmed.validate.DicomSRValidator", "-checktemplateid", path)
	if !strings.Contains(output, "IOD validation complete") {
		t.Errorf("PixelMed did not finish:\n%s", output)
	}
}

func TestObjectsAreValid(t *testing.T) {
	in := everyLabel(analysis())
	scan, sourceDir := fromFiles(t, in.Scan.Volume)
	in.Scan = scan
	in.Options.Revision, in.Options.Predecessors = 2, []Object{
		{Kind: Narrative, SOPClassUID: dicom.BasicTextSRStorage, SOPInstanceUID: "2.25.1", SeriesInstanceUID: "2.25.2"},
		{Kind: Evidence, SOPClassUID: dicom.Comprehensive3DSRStorage, SOPInstanceUID: "2.25.3", SeriesInstanceUID: "2.25.4"},
		{Kind: PDF, SOPClassUID: dicom.EncapsulatedPDFStorage, SOPInstanceUID: "2.25.5", SeriesInstanceUID: "2.25.6"},
	}
	dir := save(t, build(t, in)...)
	if len(filesIn(t, dir)) != len(objectTypes) {
		t.Fatalf("got %v, want an object of each kind", filesIn(t, dir))
	}
	validate(t, dir, filesIn(t, sourceDir)...)
	refusal, err := NotAnalysed(scan.Header, "the slices have\x00 no\tspacing", in.Options)
	must.Succeed(t, err)
	refusalDir := save(t, refusal)
	validate(t, refusalDir, filesIn(t, sourceDir)...)

	validateTemplates(t, filepath.Join(dir, "sr.dcm"))
	validateTemplates(t, filepath.Join(dir, "text_sr.dcm"))
	validateTemplates(t, filepath.Join(refusalDir, "text_sr.dcm"))
}

func TestObjectsAreValidFromASloppyHeader(t *testing.T) {
	in := analysis()
	in.Scan, _ = fromFiles(t, in.Scan.Volume)
	in.Scan.Resampled, in.Record.Findings = true, nil
	in.Record.Model.Name = strings.Repeat(`long\name `, 20)
	in.Scan.Header.Delete(dicom.FrameOfReferenceUID, dicom.PatientID).
		Set(dicom.PatientBirthDate, "1970.01.02").Set(dicom.PatientSex, "female").Set(dicom.PatientAge, "45Y").
		Set(dicom.PatientWeight, "70.000000000000001").Set(dicom.PatientSize, "0").
		Set(dicom.StudyDate, "01/02/2020").Set(dicom.StudyTime, "10:20:30").Set(dicom.TimezoneOffsetFromUTC, "CET").
		Set(dicom.StudyID, "more than sixteen characters").Set(dicom.StudyDescription, "one", "two").
		Set(dicom.ReferringPhysicianName, "a^b^c^d^e^f").Set(dicom.AccessionNumber, "A1").
		Set(dicom.PatientIdentityRemoved, "YES").Set(dicom.PositionReferenceIndicator, "line\nbreak").
		SetItems(dicom.IssuerOfAccessionNumberSequence, dicom.New().Set(universalEntityID, "1.2.3")).
		SetItems(dicom.RequestAttributesSequence, dicom.New().Set(dicom.RequestedProcedureID, "R1").
			Set(dicom.RequestedProcedureDescription, strings.Repeat("x", 65)))
	objects := build(t, in)
	dir := save(t, objects...)
	validate(t, dir)

	got := read(t, objects[0])
	for tag, want := range map[dicom.Tag]string{
		dicom.PatientBirthDate: "19700102", dicom.PatientSex: "F", dicom.PatientAge: "045Y", dicom.StudyTime: "102030",
		dicom.AccessionNumber: "A1", dicom.StudyDate: "", dicom.PatientWeight: "",
	} {
		if got.String(tag) != want {
			t.Errorf("%v = %q, want %q", tag, got.String(tag), want)
		}
	}
	if order := got.Item(dicom.ReferencedRequestSequence); order.String(dicom.RequestedProcedureID) != "R1" ||
		order.String(dicom.AccessionNumber) != "A1" {
		t.Error("the report does not name its order")
	}

	refusal, err := NotAnalysed(dicom.New(), "", in.Options)
	must.Succeed(t, err)
	validate(t, save(t, refusal))
	validateTemplates(t, filepath.Join(dir, "sr.dcm")) // which has no finding
}
