package analyzetest

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"dentinel/internal/dicom"
	"dentinel/internal/results/analyze"
	"dentinel/internal/testkit/must"
	"dentinel/internal/volume"
	"dentinel/sr"
)

// writeTiny writes an object of each kind, and a subfolder. An object has its kind as SeriesDescription, the request as
// TextValue and pixelSum as ImageComments. InstanceNumber is the process ID, so that no two runs give the same bytes.
func writeTiny(dir string, request analyze.Request, header *dicom.Dataset) (objects []analyze.Object, err error) {
	pixels := pixelSum(request.Instances)
	for _, k := range sr.Kinds() {
		kind, class := string(k), k.SOPClassUID()
		uid := dicom.DeriveUID(request.Seed, strconv.Itoa(request.Revision), kind)
		object := dicom.New().Copy(header, dicom.StudyInstanceUID, dicom.PatientName, dicom.PatientID).
			Set(dicom.SOPClassUID, class).Set(dicom.SOPInstanceUID, uid).Set(dicom.SeriesInstanceUID, uid+".1").
			Set(dicom.Manufacturer, "Dentinel").Set(dicom.SeriesDescription, kind).SetInt(dicom.InstanceNumber, os.Getpid()).
			Set(dicom.ImageComments, pixels).Set(dicom.TextValue, string(must.Get(json.Marshal(request))))
		must.Do(dicom.WriteFile(filepath.Join(dir, kind+".dcm"), object, dicom.ExplicitVRLittleEndian))
		objects = append(objects, analyze.Object{
			Kind: kind, File: kind + ".dcm", SOPClassUID: class, SOPInstanceUID: uid, SeriesInstanceUID: uid + ".1",
		})
	}
	must.Do(os.Mkdir(filepath.Join(dir, "more"), 0o700))
	return objects, os.WriteFile(filepath.Join(dir, "more", "extra.txt"), nil, 0o600)
}

// pixelSum is the CRC-32 of the instances' pixel data, in their order.
func pixelSum(instances []volume.Source) string {
	sum := crc32.NewIEEE()
	for _, instance := range instances {
		file := must.Get(os.Open(instance.Path))
		if image, err := dicom.Read(io.NewSectionReader(file, instance.Offset, instance.Size)); err == nil {
			sum.Write(image.Bytes(dicom.PixelData))
		}
		must.Do(file.Close())
	}
	return fmt.Sprint(sum.Sum32())
}
